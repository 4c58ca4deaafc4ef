//! Flows text and pictures down A4 pages. Lengths are in points, and heights count from a page's foot.

use image::GrayImage;
use image::codecs::jpeg::JpegEncoder;
use krilla::Document;
use krilla::image::Image;
use krilla::metadata::Metadata;
use krilla::page::PageSettings;

use super::fonts::{Fonts, Line, Style};
use super::shapes::{PAGE, Shape};
use crate::report::Error;

pub(super) const LEFT: f32 = 56.0;
pub(super) const WIDTH: f32 = PAGE[0] - 2.0 * LEFT;
const TOP: f32 = PAGE[1] - 52.0;
/// Below this lies the footer.
pub(super) const BOTTOM: f32 = 78.0;
/// In multiples of the type's size.
const LEADING: f32 = 1.45;
const JPEG_QUALITY: u8 = 90;

/// Text in a column of its own.
pub(super) struct Cell<'a> {
    pub text: &'a str,
    pub style: Style,
    pub left: f32,
    pub width: f32,
}

pub(super) struct Pages {
    fonts: Fonts,
    /// Drawn only at the end, when each page's footer knows how many there are.
    pages: Vec<Vec<Shape>>,
    /// The page being drawn on, and the height at which the next thing starts.
    pub current: usize,
    pub height: f32,
}

impl Pages {
    pub fn new() -> Result<Pages, Error> {
        Ok(Pages { fonts: Fonts::load()?, pages: vec![Vec::new()], current: 0, height: TOP })
    }

    pub fn count(&self) -> usize {
        self.pages.len()
    }

    /// Turns the page unless this much room is left on it.
    pub fn need(&mut self, room: f32) {
        if self.height - room < BOTTOM {
            self.pages.push(Vec::new());
            (self.current, self.height) = (self.pages.len() - 1, TOP);
        }
    }

    /// Sets the cells side by side, on shared baselines, over as many pages as they take.
    pub fn row(&mut self, cells: &[Cell]) -> Result<(), Error> {
        let size = cells.iter().map(|cell| cell.style.size).fold(0.0, f32::max);
        let columns = cells.iter().map(|cell| self.fonts.lines(cell.text, cell.style, cell.width));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        for number in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            self.need(size * LEADING);
            for (cell, line) in cells.iter().zip(&columns).filter_map(|(cell, lines)| Some((cell, lines.get(number)?)))
            {
                self.show(line, [cell.left, self.height - size]);
            }
            self.height -= size * LEADING;
        }
        Ok(())
    }

    /// As much of the text as one line of this width holds.
    pub fn first_line(&mut self, text: &str, style: Style, width: f32) -> Result<Line, Error> {
        Ok(self.fonts.lines(text, style, width)?.swap_remove(0))
    }

    pub fn show(&mut self, line: &Line, at: [f32; 2]) {
        self.pages[self.current].push(Shape::Text(line.clone(), at));
    }

    pub fn fill(&mut self, frame: [f32; 4], colour: [f32; 3]) {
        self.pages[self.current].push(Shape::Block { frame, colour });
    }

    /// Draws lines through points, clipped to a frame.
    pub fn stroke(&mut self, strokes: &[Vec<[f32; 2]>], frame: [f32; 4], colour: [f32; 3]) {
        self.pages[self.current].push(Shape::Strokes { strokes: strokes.to_vec(), frame, colour });
    }

    pub fn picture(&mut self, picture: &GrayImage, frame: [f32; 4]) -> Result<(), Error> {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(picture).expect("a key image fits a JPEG");
        let image = Image::from_jpeg(jpeg.clone().into(), false).map_err(Error::Pdf)?;
        self.pages[self.current].push(Shape::Picture { image, jpeg, frame });
        Ok(())
    }

    pub fn svg(&self) -> Vec<String> {
        self.pages.iter().map(|shapes| super::svg::page(shapes, self.fonts.family())).collect()
    }

    pub fn finish(self, title: &str) -> Result<Vec<u8>, Error> {
        let mut document = Document::new();
        document.set_metadata(Metadata::new().title(title.to_owned()).creator("Interval".to_owned()));
        for shapes in &self.pages {
            let mut page = document.start_page_with(PageSettings::from_wh(PAGE[0], PAGE[1]).expect("A4 is a size"));
            let mut surface = page.surface();
            for shape in shapes {
                shape.draw(&mut surface);
            }
        }
        document.finish().map_err(|error| self.fonts.explain(&error))
    }
}
