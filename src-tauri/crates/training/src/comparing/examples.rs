//! What is known of a pair of cases, in the form that ProTrans's losses take.

use dataset::{Finding, Progression};
use protrans::{Config, Example, FindingLabel, Transition};

use crate::corpus::{Case, whole_text};
use crate::shown::Shown;

/// Which image of a pair, 0 for the prior and 1 for the current, shows the finding at its fullest.
pub fn fuller_image(progression: Progression) -> usize {
    usize::from(progression != Progression::Improved)
}

/// The change that two labels imply, by the rule that weakly labelled sets use for their own pairs.
pub fn implied_transitions(prior: &Case, current: &Case, findings: &[Finding]) -> Vec<Transition> {
    let transition = |finding: Finding| {
        let progression = match (prior.shows(finding)?, current.shows(finding)?) {
            (false, false) => return None,
            (false, true) => Progression::Worsened,
            (true, true) => Progression::Stable,
            (true, false) => Progression::Improved,
        };
        Some(Transition { finding, position: None, progression })
    };
    findings.iter().copied().filter_map(transition).collect()
}

/// `described` is the one of `transitions` that becomes the pair's transition text.
pub fn example(images: [Shown; 2], transitions: &[Transition], described: usize, config: &Config) -> Example {
    let label = |finding: Finding| {
        let about = || transitions.iter().filter(|transition| transition.finding == finding);
        // Rows on parts of the chest speak for the whole only if they agree.
        let agreed = about().next().filter(|first| about().all(|other| other.progression == first.progression));
        let progression = about().find(|transition| transition.position.is_none()).or(agreed).map(|it| it.progression);
        let mut present = images.each_ref().map(|image| image.case.shows(finding));
        if about().next().is_some() && present == [Some(false); 2] {
            // The pair's row and the studies' labels contradict each other.
            present = [None; 2];
        }
        let region = progression.and_then(|progression| {
            images[fuller_image(progression)].patch_weights(finding.name(), config.encoder.grid())
        });
        FindingLabel { present, progression, region }
    };
    let reports = images.each_ref().map(|image| whole_text(&image.case.report));
    Example {
        reports,
        transition: transitions[described].clone(),
        findings: config.findings.iter().copied().map(label).collect(),
    }
}
