//! What radiologists' outlines, or a phantom's boxes, say of a pair: how much of a finding each film has, and so where it changed.

use std::collections::HashSet;

use clinical::{Finding, Progression};
use protrans::{FindingLabel, Overlay};

use super::made::maps_of_air;
use crate::corpus::{Case, CasePair, Corpus};
use crate::shown::Shown;

/// A finding has changed once one film has this many times the other's area, and this share of the picture more.
const CHANGED: (f32, f32) = (1.5, 0.01);
/// It is stable while neither has more than this many times the other's.
const SAME: f32 = 1.25;
/// A film is paired with at most this many of its priors.
const REACH: usize = 3;
/// Outlines are measured at this many cells a side.
const AREA_SIDE: usize = 64;

/// Outlined films are few, but any two of a patient make a pair. These are the pairs among the sorted `cases` that pairs.csv
/// lacks, with rows from their outlines' areas.
pub fn further_pairs(corpus: &Corpus, cases: &[usize], findings: &[Finding]) -> Vec<CasePair> {
    let listed: HashSet<_> = corpus.pairs_among(cases).map(|(_, pair)| pair.cases()).collect();
    // The heart's area follows the view more than the disease.
    let measured = || findings.iter().copied().filter(|&it| it == it.on_film() && it != Finding::Cardiomegaly);
    let pair = |[prior, current]: [usize; 2]| {
        let (before, now) = (&corpus.cases[prior], &corpus.cases[current]);
        let row = |finding| {
            let areas = [area(before, finding)?, area(now, finding)?];
            let progression = by_area(areas).filter(|_| areas[0].max(areas[1]) >= CHANGED.1)?;
            let [prior, current] = [before, now].map(|case| case.study.study_id.clone());
            Some(dataset::Pair { prior, current, finding, progression, position: None })
        };
        Some(CasePair { prior, current, rows: measured().filter_map(row).collect() }).filter(|it| !it.rows.is_empty())
    };
    let with_priors = |&case: &usize| (1..=corpus.cases[case].priors.min(REACH)).map(move |gap| [case - gap, case]);
    let outlined = cases.iter().filter(|&&case| corpus.is_outlined(case));
    outlined.flat_map(with_priors).filter(|cases| !listed.contains(cases)).filter_map(pair).collect()
}

/// As a share of the picture. `None` if the film may show the finding, and nobody outlined it.
fn area(case: &Case, finding: Finding) -> Option<f32> {
    if !case.shows(finding)? {
        return Some(0.0);
    }
    let outlines = case.boxes_of(finding).into_iter().filter(|region| region.is_outline());
    let outlines: Vec<_> = outlines.map(|region| region.outline.clone()).collect();
    let inside = (!outlines.is_empty()).then(|| sight::filled(&outlines, [AREA_SIDE; 2]))?;
    Some(inside.iter().filter(|&&cell| cell).count() as f32 / inside.len() as f32)
}

/// `label` is what the data set's tables say of `finding`. Maps lie on the current image.
pub fn outline(
    label: &mut FindingLabel,
    finding: Finding,
    (images, overlay): (&[Shown; 2], Option<&Overlay>),
    grid: usize,
) {
    let mask = |image: &Shown| match image.case.shows(finding.on_film())? {
        true if image.case.study.synthetic => image.boxed_mask(finding.on_film().name(), grid),
        true => image.mask(finding.on_film().name(), grid),
        false => Some(vec![0.0; grid * grid]),
    };
    let Some((before, now)) = mask(&images[0]).zip(mask(&images[1])) else { return };
    let areas = [&before, &now].map(|mask| mask.iter().sum::<f32>() / mask.len() as f32);
    let is_own_row = (finding == finding.on_film() || images[1].case.study.synthetic)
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
