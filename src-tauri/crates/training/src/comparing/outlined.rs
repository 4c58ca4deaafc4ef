//! What radiologists' outlines say of a pair: how much of a finding each film has, and so where it changed.

use clinical::{Finding, Progression};
use protrans::{FindingLabel, Overlay};

use super::made::maps_of_air;
use crate::shown::Shown;

/// A finding has changed once one film has this many times the other's area, and this share of the picture more.
const CHANGED: (f32, f32) = (1.5, 0.01);
/// It is stable while neither has more than this many times the other's.
const SAME: f32 = 1.25;

/// `label` is what the data set's tables say of `finding`. Maps lie on the current image.
pub fn outline(
    label: &mut FindingLabel,
    finding: Finding,
    (images, overlay): (&[Shown; 2], Option<&Overlay>),
    grid: usize,
) {
    let mask = |image: &Shown| match image.case.shows(finding.on_film())? {
        true => image.mask(finding.on_film().name(), grid),
        false => Some(vec![0.0; grid * grid]),
    };
    let Some((before, now)) = mask(&images[0]).zip(mask(&images[1])) else { return };
    let areas = [&before, &now].map(|mask| mask.iter().sum::<f32>() / mask.len() as f32);
    let is_own_row = finding == finding.on_film()
        && label.progression.is_some()
        && images[0].case.patient() == images[1].case.patient();
    if !is_own_row {
        label.progression = by_area(areas);
    }
    let before = overlay.map_or(before.clone(), |overlay| overlay.carry(1, &before));
    // Two outlines of one lesion never quite agree, which is no change.
    let before = if label.progression == Some(Progression::Stable) { now.clone() } else { before };
    (label.drawn, label.region) = (maps_of_air(&[before, now]), None);
}

fn by_area([before, now]: [f32; 2]) -> Option<Progression> {
    let (less, more) = (before.min(now), before.max(now));
    if more >= CHANGED.0 * less && (more - less >= CHANGED.1 || less == 0.0 && more > 0.0) {
        Some(if now > before { Progression::Worsened } else { Progression::Improved })
    } else {
        (less > 0.0 && more <= SAME * less).then_some(Progression::Stable)
    }
}
