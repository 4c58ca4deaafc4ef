//! Degrees for real pairs. A mined label comes and goes with what a report happened to mention, and says nothing of how
//! much there is or where. So sight grades the two aligned films, and the label has a vote and a veto.

use clinical::{Finding, Progression};
use protrans::FindingLabel;
use sight::{Degree, Degrees, sigmoid};

use super::made::maps_of_air;

/// In log-odds: a finding has changed from the first step on, and is stable below the second.
const STEPS: [f32; 2] = [0.6, 0.25];
/// What a label that came or went adds to the step.
const VOTE: f32 = 0.3;
/// A step in the share of the lungs that is white counts as this many log-odds.
const WHITENESS: f32 = 10.0;
/// Under this margin on both films, a finding is too faint to have a course.
const FAINT: f32 = -0.7;

/// `label` is what the data set says of `finding`.
pub fn grade(label: &mut FindingLabel, finding: Finding, films: &[Degrees; 2]) {
    let [Some(before), Some(now)] =
        films.each_ref().map(|film| film.findings.iter().find(|it| it.finding == finding.name()))
    else {
        return;
    };
    // A radiologist's box says more than sight does.
    if label.region.is_some() {
        return;
    }
    let air = (finding.on_film() == Finding::Opacity).then(|| air_lost(films));
    let step = match &air {
        Some((_, whitening)) => (now.margin - before.margin).midpoint(WHITENESS * whitening),
        None => now.margin - before.margin,
    };
    let told = match label.progression {
        Some(Progression::Worsened) => 1.0,
        Some(Progression::Improved) => -1.0,
        _ => 0.0,
    };
    let (vote, [changed, same], is_faint) = (step + VOTE * told, STEPS, before.margin.max(now.margin) < FAINT);
    let progression = match vote {
        _ if is_faint || vote * told < 0.0 => None,
        vote if vote >= changed => Some(Progression::Worsened),
        vote if vote <= -changed => Some(Progression::Improved),
        _ => (step.abs() < same && told == 0.0).then_some(Progression::Stable),
    };
    label.progression = progression;
    label.present = [0, 1].map(|time| is_present([before, now][time].margin, label.present[time]));
    label.drawn = match air {
        Some((air, _)) if finding == Finding::Opacity => maps_of_air(&air),
        _ if is_faint || progression.is_some() => maps_of_finding([before, now], progression),
        _ => Default::default(),
    };
}

/// What each patch of the lungs has lost on each film, and by what share of them they have grown whiter.
fn air_lost(films @ [before, now]: &[Degrees; 2]) -> ([Vec<f32>; 2], f32) {
    // A lung that has turned white is less surely lung.
    let lung: Vec<_> = before.lung.iter().zip(&now.lung).map(|(one, other)| one.max(*other)).collect();
    let lost =
        films.each_ref().map(|film| film.opacity.iter().zip(&lung).map(|(lost, lung)| lost * lung).collect::<Vec<_>>());
    let [before, now, all] = [&lost[0], &lost[1], &lung].map(|patches| patches.iter().sum::<f32>());
    (lost, (now - before) / all.max(1.0))
}

fn is_present(margin: f32, labelled: Option<bool>) -> Option<bool> {
    let vote = margin + labelled.map_or(0.0, |it| if it { 2.0 * VOTE } else { 0.0 });
    (vote > 0.0).then_some(true).or((labelled != Some(true)).then_some(false))
}

/// Only the map of the finding's course is warm, where the film that has more of it shows it.
fn maps_of_finding([before, now]: [&Degree; 2], progression: Option<Progression>) -> [Option<Vec<f32>>; 3] {
    let amount = |film: &Degree, patch: usize| film.mask[patch].sqrt() * sigmoid(2.0 * (film.margin - FAINT));
    Progression::ALL.map(|class| {
        let heat = |patch: usize| match (class, amount(before, patch), amount(now, patch)) {
            _ if Some(class) != progression => 0.0,
            (Progression::Improved, before, now) => before - now / 2.0,
            (Progression::Stable, before, now) => before.min(now),
            (Progression::Worsened, before, now) => now - before / 2.0,
        };
        Some((0..now.mask.len()).map(|patch| (1.2 * heat(patch)).clamp(0.0, 1.0)).collect())
    })
}
