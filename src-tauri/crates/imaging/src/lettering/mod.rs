//! Finds text that is burnt into a picture, without reading it: rows of thin, sharp marks of one height, light or dark,
//! level or upright, at each halving of the picture. `scripts/burnt_in_text.py` measures it.

mod area;
mod glyphs;
mod plane;
mod rows;

use rayon::prelude::*;

use self::area::Area;
use self::plane::Plane;
use self::rows::Row;
use crate::Viewport;

/// A shorter picture is not halved, because its ribs would become as fine as print.
const SHORTEST_HALVED: usize = 400;
/// A picture with more rows of text is nothing else.
const MOST_ROWS: usize = 2000;

impl Viewport {
    /// Covers burnt-in text with the picture's darkest value. Returns the share of the picture that was covered.
    pub fn black_out_text(&mut self) -> f32 {
        let (width, height) = (self.width as usize, self.height as usize);
        let (darkest, brightest) =
            self.values.iter().fold((u16::MAX, 0), |(low, high), &value| (low.min(value), high.max(value)));
        let least_noise = (f32::from(brightest.saturating_sub(darkest)) / 255.0).max(1.0);
        let rows = rows_of(Plane { width, height, values: self.values.clone() }, least_noise);
        let mut covered = vec![rows.iter().filter(|row| row.is_text).count() > MOST_ROWS; self.values.len()];
        if !covered.contains(&true) {
            let pixels = text_among(rows).into_iter().flat_map(|area| area.pixels([width, height]));
            pixels.for_each(|(x, y)| covered[y * width + x] = true);
        }
        let hidden = self.values.iter_mut().zip(&covered).filter(|(_, is_covered)| **is_covered);
        hidden.map(|(value, _)| *value = darkest).count() as f32 / covered.len() as f32
    }
}

fn rows_of(picture: Plane, least_noise: f32) -> Vec<Row> {
    let can_halve = |it: &&Plane| it.width.max(it.height) >= SHORTEST_HALVED && it.width.min(it.height) >= 16;
    let pyramid: Vec<_> =
        std::iter::successors(Some(picture), |last| Some(last).filter(can_halve).map(Plane::halved)).collect();
    let bright_rows = |picture: &Plane, scale| {
        let ink = glyphs::ink(picture, least_noise);
        let glyphs = glyphs::glyphs(picture, &ink, least_noise);
        [0, 1].map(|along| rows::rows(&glyphs, &ink, along, scale))
    };
    let of_level = |(level, picture): (usize, &Plane)| {
        let both = [bright_rows(picture, 1 << level), bright_rows(&picture.inverted(), 1 << level)];
        both.into_iter().flatten().flatten()
    };
    pyramid.par_iter().enumerate().flat_map_iter(of_level).collect()
}

/// The lines of text, and the doubtful rows of like print beside them, such as an initial or a short second line.
fn text_among(mut rows: Vec<Row>) -> Vec<Area> {
    rows.sort_by(|one, other| other.is_text.cmp(&one.is_text).then(other.evidence.total_cmp(&one.evidence)));
    let (mut lines, mut areas) = (Vec::<&Row>::new(), Vec::new());
    for row in &rows {
        let is_beside = |line: &&Row| {
            row.glyphs.share_in(line.line.padded([line.height as usize; 2])) > 0.0
                && row.edge > 0.3 * line.edge
                && row.height < 2.0 * line.height
        };
        // One text is found several times over, and only the best find gets margins.
        if row.is_text && lines.iter().all(|line| row.glyphs.share_in(line.line) <= 0.3) {
            lines.push(row);
            areas.push(row.line);
        } else if row.is_text || lines.iter().any(is_beside) {
            areas.push(row.glyphs);
        }
    }
    areas
}
