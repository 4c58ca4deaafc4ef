//! What is known of a pair of cases, in the form that ProTrans's losses take.

use std::collections::{BTreeMap, BTreeSet};

use clinical::{Finding, Progression};
use protrans::{Config, Example, FindingLabel, Overlay, Transition};

use crate::corpus::{Case, CasePair, whole_text};
use crate::shown::Shown;

/// Which image of a pair, 0 for the prior and 1 for the current, shows the finding at its fullest.
pub fn fuller_image(progression: Progression) -> usize {
    usize::from(progression != Progression::Improved)
}

/// The change that two labels imply, by the rule that weakly labelled sets use for their own pairs.
pub fn implied(shown: [bool; 2]) -> Option<Progression> {
    match shown {
        [false, false] => None,
        [false, true] => Some(Progression::Worsened),
        [true, true] => Some(Progression::Stable),
        [true, false] => Some(Progression::Improved),
    }
}

pub fn implied_transitions(prior: &Case, current: &Case, findings: &[Finding]) -> Vec<Transition> {
    let transition = |finding: Finding| {
        let progression = implied([prior.shows(finding)?, current.shows(finding)?])?;
        Some(Transition { finding, position: None, progression })
    };
    findings.iter().copied().filter_map(transition).collect()
}

pub fn transition_of(row: &dataset::Pair) -> Transition {
    Transition { finding: row.finding, position: row.position.clone(), progression: row.progression }
}

/// One transition for each finding and way, which lists all of its positions.
pub fn merged(transitions: &[Transition]) -> Vec<Transition> {
    let mut places = BTreeMap::<_, BTreeSet<&str>>::new();
    for Transition { finding, position, progression } in transitions {
        places.entry((*finding, *progression)).or_default().extend(position.as_deref());
    }
    let transition = |((finding, progression), places): (_, BTreeSet<&str>)| {
        let position = (!places.is_empty()).then(|| Vec::from_iter(places).join(","));
        Transition { finding, position, progression }
    };
    places.into_iter().map(transition).collect()
}

/// What a pair's rows say of `findings`. Opacity takes in consolidation and pneumonia: it changed as they did, unless they
/// disagree.
pub fn labelled_transitions(pair: &CasePair, findings: &[Finding]) -> Vec<Transition> {
    let opaque = || pair.rows.iter().filter(|row| row.finding.on_film() == Finding::Opacity);
    let places: BTreeSet<_> = opaque().map(|row| &row.position).collect();
    let opacities = places.into_iter().filter_map(|position| {
        let ways = opaque().filter(|row| row.position == *position).map(|row| row.progression);
        let mut ways = ways.filter(|&way| way != Progression::Stable);
        let progression = ways.next().unwrap_or(Progression::Stable);
        let agreed = ways.all(|way| way == progression);
        agreed.then(|| Transition { finding: Finding::Opacity, position: position.clone(), progression })
    });
    let others = pair.rows.iter().filter(|row| row.finding != Finding::Opacity).map(transition_of);
    others.chain(opacities).filter(|transition| findings.contains(&transition.finding)).collect()
}

/// A finding's course over the whole chest. Rows on parts of it speak for the whole only if they agree.
fn overall(transitions: &[Transition], finding: Finding) -> Option<Progression> {
    let about = || transitions.iter().filter(|transition| transition.finding == finding);
    let agreed = about().next().filter(|first| about().all(|other| other.progression == first.progression));
    about().find(|transition| transition.position.is_none()).or(agreed).map(|it| it.progression)
}

/// What is known of a finding between two cases: its course, or `Some(None)` if neither shows it. `rows` are the pair's, if it
/// has any. Without one on the finding, a label on one study alone says that it came or went.
pub fn course(cases: [&Case; 2], rows: Option<&CasePair>, finding: Finding) -> Option<Option<Progression>> {
    if let Some(progression) = rows.and_then(|pair| overall(&labelled_transitions(pair, &[finding]), finding)) {
        return Some(Some(progression));
    }
    let course = implied([cases[0].shows(finding)?, cases[1].shows(finding)?]);
    (course != Some(Progression::Stable) || cases.iter().all(|case| !case.study.has_report())).then_some(course)
}

/// `described` become the pair's transition text. Regions lie on the current image.
pub fn example(
    (images, overlay): (&[Shown; 2], Option<&Overlay>),
    transitions: &[Transition],
    described: Vec<Transition>,
    config: &Config,
) -> Example {
    let label = |finding: Finding| {
        let progression = overall(transitions, finding);
        let mut present = images.each_ref().map(|image| image.case.shows(finding));
        if transitions.iter().any(|it| it.finding == finding) && present == [Some(false); 2] {
            // The pair's row and the studies' labels contradict each other.
            present = [None; 2];
        }
        let region = progression.and_then(|progression| {
            let fuller = fuller_image(progression);
            let weights = images[fuller].patch_weights(finding.name(), config.encoder.grid())?;
            let Some(carried) = overlay.filter(|_| fuller == 0).map(|it| it.carry(1, &weights)) else {
                return Some(weights);
            };
            let total: f32 = carried.iter().sum();
            (total > 0.0).then(|| carried.into_iter().map(|weight| weight / total).collect())
        });
        FindingLabel { present, progression, region, ..FindingLabel::default() }
    };
    let reports = images.each_ref().map(|image| whole_text(&image.case.report));
    Example {
        reports,
        transitions: if described.is_empty() { vec![unchanged(config.findings[0])] } else { described },
        findings: config.findings.iter().copied().map(label).collect(),
    }
}

pub fn unchanged(finding: Finding) -> Transition {
    Transition { finding, position: None, progression: Progression::Stable }
}
