//! What a page holds, and how krilla draws it. Our heights count from the page's foot, and krilla's from its head.

use krilla::color::rgb;
use krilla::geom::{Path, PathBuilder, Point, Rect, Size, Transform};
use krilla::image::Image;
use krilla::paint::{Fill, FillRule, Paint, Stroke};
use krilla::surface::Surface;

use super::fonts::Line;

pub(super) const PAGE: [f32; 2] = [595.3, 841.9];
pub(super) const STROKE_WIDTH: f32 = 0.9;

/// A frame is its left edge, bottom, width and height.
pub(super) enum Shape {
    /// With the left end of its baseline.
    Text(Line, [f32; 2]),
    Block {
        frame: [f32; 4],
        colour: [f32; 3],
    },
    Strokes {
        strokes: Vec<Vec<[f32; 2]>>,
        frame: [f32; 4],
        colour: [f32; 3],
    },
    Picture {
        image: Image,
        jpeg: Vec<u8>,
        frame: [f32; 4],
    },
}

impl Shape {
    /// `None` for a shape with no extent, which is left out.
    pub fn draw(&self, surface: &mut Surface) -> Option<()> {
        match self {
            Shape::Text(line, [left, baseline]) => {
                fill_with(surface, line.style.colour);
                for run in &line.runs {
                    let start = Point::from_xy(left + run.left, PAGE[1] - baseline);
                    surface.draw_glyphs(start, &run.glyphs, run.font.clone(), &line.text, line.style.size, false);
                }
            }
            Shape::Block { frame, colour } => {
                fill_with(surface, *colour);
                surface.draw_path(&outline(*frame)?);
            }
            Shape::Strokes { strokes, frame, colour } => {
                let mut path = PathBuilder::new();
                for (&[x, y], rest) in strokes.iter().filter_map(|stroke| stroke.split_first()) {
                    path.move_to(x, PAGE[1] - y);
                    rest.iter().for_each(|&[x, y]| path.line_to(x, PAGE[1] - y));
                }
                let path = path.finish()?;
                surface.push_clip_path(&outline(*frame)?, &FillRule::NonZero);
                surface.set_fill(None);
                surface.set_stroke(Some(Stroke { paint: paint(*colour), width: STROKE_WIDTH, ..Stroke::default() }));
                surface.draw_path(&path);
                surface.pop();
            }
            Shape::Picture { image, frame: [left, bottom, width, height], .. } => {
                let size = Size::from_wh(*width, *height)?;
                surface.push_transform(&Transform::from_translate(*left, PAGE[1] - bottom - height));
                surface.draw_image(image.clone(), size);
                surface.pop();
            }
        }
        Some(())
    }
}

fn fill_with(surface: &mut Surface, colour: [f32; 3]) {
    surface.set_stroke(None);
    surface.set_fill(Some(Fill { paint: paint(colour), ..Fill::default() }));
}

fn paint(colour: [f32; 3]) -> Paint {
    let [red, green, blue] = colour.map(|share| (share * 255.0).round() as u8);
    rgb::Color::new(red, green, blue).into()
}

fn outline([left, bottom, width, height]: [f32; 4]) -> Option<Path> {
    let mut path = PathBuilder::new();
    path.push_rect(Rect::from_xywh(left, PAGE[1] - bottom - height, width, height)?);
    path.finish()
}
