//! Marks that could be letters: thin, and with edges that are sharper than the picture around them.

use super::area::Area;
use super::plane::Plane;

/// In pixels. Taller letters, and strokes of over twice the radius, are found once the picture is halved.
pub(super) const TALLEST: usize = 30;
const STROKE_RADIUS: usize = 3;
/// A pixel is held against the strokes within so many pixels.
const INK_RADIUS: usize = 4;
/// The side of the squares whose noise is measured.
const TILE: usize = 32;
/// The contrast of a stroke is at least so many times the noise.
const ABOVE_NOISE: f32 = 4.0;
/// No letter has a longer straight stroke.
const LONGEST_STROKE: usize = 36;
/// A glyph is held against the picture within so many pixels.
const SURROUNDINGS: usize = 10;
const LEAST_SALIENCE: f32 = 2.0;
const LEAST_SHARPNESS: f32 = 0.4;

/// Connected ink.
pub(super) struct Glyph {
    pub area: Area,
    /// How often a line of pixels along each axis enters it, summed over those lines.
    pub entries: [usize; 2],
    /// The mean step in brightness across its outline.
    pub edge: f32,
    /// That step over the usual one in its surroundings.
    pub salience: f32,
    /// That step over the glyph's contrast. Print has nearly 1, and a shadow much less.
    pub sharpness: f32,
}

/// The contrast of each pixel that belongs to a thin bright stroke, and 0 elsewhere. `least_noise` stands in where the
/// picture is flat.
pub(super) fn ink(picture: &Plane, least_noise: f32) -> Plane {
    // The top-hat transform.
    let ground = picture.filtered(STROKE_RADIUS, u16::min).filtered(STROKE_RADIUS, u16::max);
    let mut ink = picture.with(picture.values.iter().zip(&ground.values).map(|(value, ground)| value - ground));
    let peaks = ink.filtered(INK_RADIUS, u16::max);
    let is_strong = |contrast: u16, at: usize| f32::from(contrast) > 0.45 * f32::from(peaks.values[at]);
    // Print has one grey. That finds the faint part of a letter that lies across a border in the picture.
    let strong = (0..ink.values.len()).map(|at| if is_strong(ink.values[at], at) { picture.values[at] } else { 0 });
    let greys = picture.with(strong).filtered(INK_RADIUS, u16::max);
    for top in (0..picture.height).step_by(TILE) {
        for left in (0..picture.width).step_by(TILE) {
            let tile = Area { start: [left, top], end: [left + TILE, top + TILE] };
            let least = ABOVE_NOISE * (picture.usual_step(tile, 0.33) + least_noise);
            tile.pixels(picture.size()).map(|(x, y)| y * picture.width + x).for_each(|at| {
                let contrast = ink.values[at];
                let full = f32::from(greys.values[at].saturating_sub(ground.values[at]));
                let is_ink = f32::from(peaks.values[at]) >= least && is_strong(contrast, at)
                    || f32::from(contrast) >= least && f32::from(contrast) > 0.6 * full;
                ink.values[at] = if is_ink { contrast } else { 0 };
            });
        }
    }
    erase_lines(&mut ink);
    ink
}

/// A frame, an underline or the collimator's edge would join the letters that touch it.
fn erase_lines(Plane { width, height, values }: &mut Plane) {
    for row in values.chunks_mut(*width) {
        row.split_mut(|&it| it == 0).filter(|run| run.len() > LONGEST_STROKE).for_each(|run| run.fill(0));
    }
    let mut runs = vec![0; *width];
    for y in 0..=*height {
        for (x, run) in runs.iter_mut().enumerate() {
            let goes_on = y < *height && values[y * *width + x] != 0;
            if !goes_on && *run > LONGEST_STROKE {
                (y - *run..y).for_each(|y| values[y * *width + x] = 0);
            }
            *run = if goes_on { *run + 1 } else { 0 };
        }
    }
}

pub(super) fn glyphs(picture: &Plane, ink: &Plane, least_noise: f32) -> Vec<Glyph> {
    let mut unseen = Vec::from_iter(ink.values.iter().map(|&contrast| contrast > 0));
    let (mut glyphs, mut pixels) = (Vec::new(), Vec::new());
    for start in 0..unseen.len() {
        if !std::mem::take(&mut unseen[start]) {
            continue;
        }
        pixels.clear();
        pixels.push((start % ink.width, start / ink.width));
        let mut done = 0;
        while let Some(&(x, y)) = pixels.get(done) {
            let around = Area::of_pixel(x, y).padded([1, 1]).pixels(ink.size());
            pixels.extend(around.filter(|(x, y)| std::mem::take(&mut unseen[y * ink.width + x])));
            done += 1;
        }
        glyphs.extend(glyph(&pixels, picture, ink, least_noise));
    }
    glyphs
}

fn glyph(pixels: &[(usize, usize)], picture: &Plane, ink: &Plane, least_noise: f32) -> Option<Glyph> {
    let area = pixels.iter().map(|&(x, y)| Area::of_pixel(x, y)).reduce(Area::joined)?;
    if pixels.len() < 3 || area.length(0).min(area.length(1)) > TALLEST {
        return None;
    }
    let (mut sides, mut steps, mut contrast) = ([0_usize; 2], 0.0, 0.0);
    for &(x, y) in pixels {
        let neighbours = [(x.wrapping_sub(1), y), (x, y.wrapping_sub(1)), (x + 1, y), (x, y + 1)];
        for (side, (u, v)) in neighbours.into_iter().enumerate() {
            if u < ink.width && v < ink.height && ink.at(u, v) == 0 {
                steps += f32::from(picture.at(x, y)) - f32::from(picture.at(u, v));
                sides[side % 2] += 1;
            }
        }
        contrast += f32::from(ink.at(x, y)) / pixels.len() as f32;
    }
    let edge = steps / (sides[0] + sides[1]).max(1) as f32;
    let sharpness = Some(edge / contrast).filter(|&it| it >= LEAST_SHARPNESS)?;
    let salience = edge / (picture.usual_step(area.padded([SURROUNDINGS; 2]), 0.4) + least_noise);
    let entries = sides.map(|both| both.div_ceil(2));
    (salience >= LEAST_SALIENCE).then_some(Glyph { area, entries, edge, salience, sharpness })
}
