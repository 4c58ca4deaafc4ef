//! Joins glyphs into rows, and weighs how much each row looks like writing.

use super::area::Area;
use super::glyphs::{Glyph, TALLEST};
use super::plane::Plane;

/// In heights of a letter.
const WIDEST_SPACE: f32 = 1.2;
/// A glyph may follow any of a row's last few, since some are accents and commas.
const LOOK_BACK: usize = 4;
/// A side marker, such as R, has fewer.
const FEWEST_STROKES: f32 = 4.0;
/// From this much evidence a row is text, and from the second it is followed into fainter ink.
const ENOUGH: f32 = 4.5;
const SURE: f32 = 5.0;
/// With less it is not even part of a neighbouring text.
const SLIGHT: f32 = 1.0;

/// In the pixels of the whole picture.
pub(super) struct Row {
    pub glyphs: Area,
    /// With the letters that may have been missed at its ends, and room for accents.
    pub line: Area,
    pub height: f32,
    pub edge: f32,
    pub evidence: f32,
    pub is_text: bool,
}

/// Those that run along an axis. Each pixel of `ink` is `scale` of the whole picture's.
pub(super) fn rows(glyphs: &[Glyph], ink: &Plane, along: usize, scale: usize) -> Vec<Row> {
    chains(glyphs, along).iter().filter_map(|chain| row(chain, ink, along, scale)).collect()
}

fn chains(glyphs: &[Glyph], along: usize) -> Vec<Vec<&Glyph>> {
    let mut glyphs: Vec<_> = glyphs.iter().filter(|it| (3..=TALLEST).contains(&it.area.length(1 - along))).collect();
    glyphs.sort_by_key(|glyph| glyph.area.start[along]);
    let (mut open, mut closed) = (Vec::<Vec<&Glyph>>::new(), Vec::new());
    for glyph in glyphs {
        let is_near = |other: &&Glyph| other.area.end[along] + 2 * TALLEST >= glyph.area.start[along];
        closed.extend(open.extract_if(.., |chain| !chain.iter().rev().take(LOOK_BACK).any(is_near)));
        let leads = |other: &&Glyph| follows(glyph, other, along);
        let fitting = open.iter_mut().filter(|chain| chain.iter().rev().take(LOOK_BACK).any(leads));
        match fitting.max_by_key(|chain| chain.len()) {
            Some(chain) => chain.push(glyph),
            None => open.push(vec![glyph]),
        }
    }
    closed.extend(open);
    closed
}

fn follows(glyph: &Glyph, other: &Glyph, along: usize) -> bool {
    let [height, others] = [glyph, other].map(|it| it.area.length(1 - along));
    let space = glyph.area.start[along].saturating_sub(other.area.end[along]);
    2 * glyph.area.shared_length(other.area, 1 - along) >= height.min(others)
        && space as f32 <= WIDEST_SPACE * height.max(others) as f32
        && glyph.edge.max(other.edge) <= 3.0 * glyph.edge.min(other.edge)
}

fn row(chain: &[&Glyph], ink: &Plane, along: usize, scale: usize) -> Option<Row> {
    let height_of = |glyph: &Glyph| glyph.area.length(1 - along) as f32;
    // Strokes are counted, and not glyphs, because small print and some scripts join their letters.
    let strokes_of = |it: &Glyph| if height_of(it) < 4.0 { 0.0 } else { it.entries[along] as f32 / height_of(it) };
    let strokes = Some(chain.iter().map(|it| strokes_of(it)).sum::<f32>()).filter(|&strokes| strokes >= 1.5)?;
    let mean = |of: &dyn Fn(&Glyph) -> f32| chain.iter().map(|it| strokes_of(it) * of(it)).sum::<f32>() / strokes;
    let (area, height) = (chain.iter().map(|it| it.area).reduce(Area::joined)?, mean(&height_of));

    let salience = mean(&|it| it.salience.ln()).min(2.0);
    let sharpness = (mean(&|it| it.sharpness) - 0.45) / 0.3;
    let evenness = 1.0 - mean(&|it| (height_of(it) - height).abs()) / height;
    let density = strokes * height / area.length(along) as f32;
    // Ribs and leads make tall rows. Tall text is met again, smaller, in the halved picture.
    let smallness = 11.0 / height;
    let likeness: f32 = [sharpness, evenness, density, smallness].map(|it| it.clamp(0.0, 1.0)).into_iter().product();
    let evidence = Some(strokes * salience * likeness).filter(|&evidence| evidence >= SLIGHT)?;

    let edge = mean(&|it| it.edge);
    let line = if evidence < SURE { area } else { followed(area, ink, along, height, 0.35 * edge) };
    let margins = [0, 1].map(|axis| (height * if axis == along { 0.8 } else { 0.35 }) as usize + 2);
    Some(Row {
        glyphs: area.padded([2, 2]).scaled(scale),
        line: line.padded(margins).scaled(scale),
        height: height * scale as f32,
        edge,
        evidence,
        is_text: evidence >= ENOUGH && strokes >= FEWEST_STROKES,
    })
}

/// Lengthens a row for as long as ink of this `contrast` goes on, to take in letters that fade or that touch a wire.
fn followed(row: Area, ink: &Plane, along: usize, height: f32, contrast: f32) -> Area {
    let (space, reach) = ((WIDEST_SPACE * height) as usize, row.length(along) * 3 / 2);
    let has_ink = |&at: &usize| {
        let mut slice = row;
        (slice.start[along], slice.end[along]) = (at, at + 1);
        (row.start[along].saturating_sub(reach)..row.end[along] + reach).contains(&at)
            && slice.pixels(ink.size()).filter(|&(x, y)| f32::from(ink.at(x, y)) > contrast).count() >= 2
    };
    let mut line = row;
    while let Some(at) = (line.start[along].saturating_sub(space)..line.start[along]).find(has_ink) {
        line.start[along] = at;
    }
    while let Some(at) = (line.end[along]..line.end[along] + space).rfind(has_ink) {
        line.end[along] = at + 1;
    }
    line
}
