//! Temporal subtraction: the current picture minus the warped prior, at one exposure and within the chest.

mod exposure;
mod grid;

use std::f32::consts::TAU;

use image::GrayImage;
use image::imageops::{self, FilterType};

use crate::{Alignment, Point};
pub use exposure::ToneCurve;
use grid::Grid;

/// Pixels along the longer side. The lengths below are in these, and a rib is about seven wide.
const SIDE: f32 = 256.0;
/// A median over this radius drops what is narrower than a rib, such as the edges of one that is slightly out of
/// place, and keeps the border of anything wider.
const RIB_RADIUS: usize = 4;
/// A border that both films show, such as the diaphragm's, may lie this far out of place.
const SLACK: usize = 2;
/// Blurs the ribs away and leaves such borders.
const BORDER_BLUR: usize = 6;
/// Outlines are drawn a little inside the ribs, where an effusion begins.
const MARGIN: usize = 3;
/// The prior's own edge is often a collimator's or a frame's.
const PRIOR_EDGE: f32 = 0.01;
/// How much a pixel within the outlines counts towards the exposure. They hold the darkest greys, so they must count
/// for something; at full weight, a whitening of both lungs would be taken for exposure.
const ORGAN_WEIGHT: f32 = 0.08;
/// The centre and the radii of each lung on a well-centred film.
const USUAL_LUNGS: [[Point; 2]; 2] = [[[0.3, 0.48], [0.17, 0.34]], [[0.7, 0.48], [0.17, 0.34]]];

/// A polygon around a lung or the heart.
pub type Outline = Vec<Point>;

#[derive(Clone, Debug, PartialEq)]
pub struct Subtraction {
    pub width: u32,
    pub height: u32,
    /// Row by row over the current picture, in its grey levels. Above 0 it has become denser; outside the chest it is 0.
    pub differences: Vec<i8>,
    pub exposure: ToneCurve,
}

/// Subtracts two `Radiograph::picture`s. The chest is what the `outlines` of either enclose, the prior's first, since
/// the outline of a lung shrinks as it whitens. With none, the lungs are taken to lie where they usually do.
pub fn subtract(
    prior: &GrayImage,
    current: &GrayImage,
    alignment: &Alignment,
    outlines: [&[Outline]; 2],
) -> Subtraction {
    let current = reduced(current);
    let size @ [width, height] = [current.width(), current.height()];
    let (before, now) = (Grid::of(&alignment.to_prior.resample(&reduced(prior), size)), Grid::of(&current));
    let covered = Grid::from_fn(size, |point| {
        alignment.to_prior.at(point).iter().all(|at| (PRIOR_EDGE..1.0 - PRIOR_EDGE).contains(at)).into()
    });
    let organs = Grid::inside(size, &on_current(outlines, alignment)).grown(MARGIN);

    let weights = organs.with(&covered, |organ, covered| covered * if organ > 0.0 { ORGAN_WEIGHT } else { 1.0 });
    let exposure = ToneCurve::fit(&before.blurred(2), &now.blurred(2), &weights);
    // Where the prior does not reach, the current picture stands in for it.
    let matched = before.with(&covered, |grey, covered| covered * exposure.at(grey));
    let matched = matched.with(&now.with(&covered, |grey, covered| (1.0 - covered) * grey), |one, other| one + other);
    let chest = organs.spanned().with(&covered, f32::min).blurred(MARGIN);
    let shown = difference(&matched, &now).with(&chest, |it, share| it * share);
    Subtraction { width, height, differences: shown.values.iter().map(|it| it.round() as i8).collect(), exposure }
}

/// Without ribs, and less what a slight shift of a border could explain.
fn difference(before: &Grid, now: &Grid) -> Grid {
    let [one, other] = [before, now].map(|film| film.blurred(BORDER_BLUR).spread(SLACK));
    let explained = one.with(&other, |one, other| one.min(other) / 2.0);
    let whole = now.with(before, |now, before| now - before).median(RIB_RADIUS).blurred(2);
    whole.with(&explained, |it, explained| it - it.clamp(-explained, explained)).blurred(1)
}

fn reduced(picture: &GrayImage) -> GrayImage {
    let scale = SIDE / picture.width().max(picture.height()) as f32;
    let [width, height] = [picture.width(), picture.height()].map(|side| ((side as f32 * scale).round() as u32).max(1));
    imageops::resize(picture, width, height, FilterType::Triangle)
}

fn on_current([prior, current]: [&[Outline]; 2], alignment: &Alignment) -> Vec<Outline> {
    let carried = prior.iter().map(|outline| outline.iter().map(|&point| alignment.to_current.at(point)).collect());
    let found: Vec<Outline> = carried.chain(current.iter().cloned()).filter(|outline| !outline.is_empty()).collect();
    if found.is_empty() { USUAL_LUNGS.map(ellipse).into() } else { found }
}

fn ellipse([[x, y], [across, down]]: [Point; 2]) -> Outline {
    let turns = (0..48_u8).map(|step| (TAU * f32::from(step) / 48.0).sin_cos());
    turns.map(|(sine, cosine)| [x + across * cosine, y + down * sine]).collect()
}
