//! Prior and current side by side with one finding's map, as a picture that can leave the workstation.

use clinical::Progression;
use image::{GrayImage, Rgb, RgbImage};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::document::document;
use crate::blocking::blocking;
use crate::pictures::{decode, encode_png, with_file};
use crate::wire::progression;
use crate::{Comparison, Exporter, FindingChange, MAP_THRESHOLD, Map, NOTICE, Result};

const PANEL: u32 = 640;
const LINE: u32 = 24;
const MARGIN: u32 = 8;
/// At the top of the map's scale. Any more would hide the lung.
const MAX_WASH: f32 = 0.3;
/// In pixels.
const OUTLINE: f32 = 2.0;
const TEXT: [u8; 3] = [230, 230, 230];

/// The map that is shown of `change`, with its colour and that colour's name. The colours are Okabe and Ito's, which
/// colour-blind readers can tell apart, and evidence that the verdict does not bear out has none.
fn shown(change: &FindingChange) -> (Progression, [u8; 3], &'static str) {
    match progression(change.verdict) {
        Some(Progression::Improved) => (Progression::Improved, [86, 180, 233], "blue"),
        Some(Progression::Stable) => (Progression::Stable, [204, 121, 167], "purple"),
        Some(Progression::Worsened) => (Progression::Worsened, [230, 159, 0], "orange"),
        None => (change.probabilities.likeliest(), [255; 3], "white"),
    }
}

impl Exporter {
    /// The figure as a PNG, noted in the audit log.
    pub async fn comparison_figure(&self, comparison: &Comparison, change: &FindingChange) -> Result<Vec<u8>> {
        let png = encode_png(self.draw_comparison(comparison, change).await?.0.into())?;
        self.note_exported(comparison.current).await?;
        Ok(png)
    }

    /// The map of `change` with dates, warnings and no identity, and the words below it.
    pub(super) async fn draw_comparison(
        &self,
        comparison: &Comparison,
        change: &FindingChange,
    ) -> Result<(RgbImage, String)> {
        let (progression, tint, tint_name) = shown(change);
        let mut panels = Vec::new();
        for (title, study, image, maps) in [
            ("PRIOR", comparison.prior, comparison.prior_image, &change.prior_maps),
            ("CURRENT", comparison.current, comparison.current_image, &change.maps),
        ] {
            let date = self.archive.study(study).await?.details.date;
            let title = date.map_or(format!("{title}  date unknown"), |date| format!("{title}  {date}"));
            let picture =
                with_file(&self.archive, image, |store, file| Ok(decode(store, file)?.thumbnail(PANEL))).await?;
            panels.push((title, picture, maps.get(progression).clone()));
        }
        let is_empty = change.maps.get(progression).iter().flatten().all(|&heat| heat < MAP_THRESHOLD);
        let legend = if is_empty { "No place stands out in".to_owned() } else { format!("In {tint_name}:") };
        let caption = format!(
            "{}: {}. {legend} the evidence for '{progression}', by {}.",
            change.finding.0,
            change.verdict,
            super::model_in_words(&comparison.model)
        );
        let warnings = comparison.warnings.iter().map(|warning| warning.message.clone());
        let stage = document(&self.archive, comparison.current).await?.stage();
        let standing = format!("Model output, and no part of the report (which is {stage}). {NOTICE}");
        let lines: Vec<_> = [caption].into_iter().chain(warnings).chain([standing]).collect();
        let drawing = blocking(move || {
            let mut figure =
                RgbImage::new(2 * PANEL + 3 * MARGIN, PANEL + (1 + lines.len() as u32) * LINE + 3 * MARGIN);
            for ((title, picture, map), left) in panels.iter().zip([MARGIN, PANEL + 2 * MARGIN]) {
                write(&mut figure, title, [left, MARGIN]);
                paint(&mut figure, picture, map, tint, [left, MARGIN + LINE]);
            }
            for (line, top) in lines.iter().zip((PANEL + LINE + 2 * MARGIN..).step_by(LINE as usize)) {
                write(&mut figure, line, [MARGIN, top]);
            }
            Ok((figure, lines.join(" ")))
        });
        drawing.await
    }
}

/// Scales the picture to fit a panel, and outlines and washes what reaches the threshold.
fn paint(figure: &mut RgbImage, picture: &GrayImage, map: &Map, tint: [u8; 3], [left, top]: [u32; 2]) {
    let (columns, rows) = (picture.width() as usize, picture.height() as usize);
    let scale = PANEL as f32 / columns.max(rows) as f32;
    let (width, height) = ((columns as f32 * scale) as u32, (rows as f32 * scale) as u32);
    let (left, top) = (left + (PANEL - width) / 2, top + (PANEL - height) / 2);
    let (greys, cells) = (picture.as_raw(), [map.first().map_or(0, Vec::len), map.len()]);
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let at = [(x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32];
        let grey = sample([columns, rows], at, |column, row| f32::from(greys[row * columns + column]));
        let heat = |[right, down]: [f32; 2]| {
            sample(cells, [at[0] + right / width as f32, at[1] + down / height as f32], |column, row| map[row][column])
        };
        let around = [[OUTLINE, 0.0], [-OUTLINE, 0.0], [0.0, OUTLINE], [0.0, -OUTLINE]];
        let opacity = match heat([0.0; 2]) {
            ..MAP_THRESHOLD => 0.0,
            _ if around.into_iter().any(|step| heat(step) < MAP_THRESHOLD) => 1.0,
            heat => MAX_WASH * heat,
        };
        figure.put_pixel(left + x, top + y, blend([grey as u8; 3], tint, opacity));
    }
}

/// Bilinear, between cell centres, at a point given in fractions of the grid.
fn sample(size: [usize; 2], at: [f32; 2], value: impl Fn(usize, usize) -> f32) -> f32 {
    let neighbours = |axis: usize| {
        let position = (at[axis] * size[axis] as f32 - 0.5).clamp(0.0, (size[axis] - 1) as f32);
        (position as usize, position.ceil() as usize, position.fract())
    };
    let ((left, right, across), (top, bottom, down)) = (neighbours(0), neighbours(1));
    let row = |row| value(left, row) * (1.0 - across) + value(right, row) * across;
    row(top) * (1.0 - down) + row(bottom) * down
}

pub(super) fn write(figure: &mut RgbImage, text: &str, [left, top]: [u32; 2]) {
    let (weight, size) = (FontWeight::Regular, RasterHeight::Size16);
    let glyphs = text.chars().filter_map(|letter| get_raster(letter, weight, size).or(get_raster('?', weight, size)));
    for (glyph, left) in glyphs.zip((left..).step_by(get_raster_width(weight, size))) {
        for (row, y) in glyph.raster().iter().zip(top..) {
            for (&coverage, x) in row.iter().zip(left..) {
                if let Some(pixel) = figure.get_pixel_mut_checked(x, y) {
                    *pixel = blend(pixel.0, TEXT, f32::from(coverage) / 255.0);
                }
            }
        }
    }
}

fn blend(under: [u8; 3], over: [u8; 3], opacity: f32) -> Rgb<u8> {
    let mix = |channel: usize| (f32::from(under[channel]) * (1.0 - opacity) + f32::from(over[channel]) * opacity) as u8;
    Rgb([mix(0), mix(1), mix(2)])
}
