//! How often each kind of statement on change is made, and how often it is then right.

use clinical::Progression;

use crate::Score;
use crate::bootstrap::{mean, proportion};

/// What was said of one pair of studies.
#[derive(Clone, Debug)]
pub struct ToldPair {
    pub patient: String,
    /// Neither study shows anything.
    pub is_normal: bool,
    pub findings: Vec<Told>,
}

/// One finding whose course is known.
#[derive(Clone, Copy, Debug)]
pub struct Told {
    /// `None` where neither study has the finding.
    pub truth: Option<Progression>,
    /// `None` where no course was stated.
    pub said: Option<Progression>,
}

fn is_change(course: Option<Progression>) -> bool {
    matches!(course, Some(Progression::Improved | Progression::Worsened))
}

/// Each baseline is that of a blind guesser who speaks as often, or for how often one speaks, that of the labels.
pub fn score_verdicts(pairs: &[ToldPair]) -> Vec<Score> {
    let told = || pairs.iter().flat_map(|pair| pair.findings.iter().map(move |told| (pair.patient.as_str(), *told)));
    let rate = |holds: &dyn Fn(Told) -> bool| mean(told().map(|(_, told)| f64::from(holds(told)))).unwrap_or(0.0);
    let score = |name: &str, among: &dyn Fn(Told) -> bool, holds: &dyn Fn(Told) -> bool, baseline: f64| {
        let outcomes = told().filter(|(_, told)| among(*told)).map(|(patient, told)| (patient, holds(told)));
        proportion(name, outcomes, baseline)
    };
    let (has_changed, says_so) = (|it: Told| is_change(it.truth), |it: Told| is_change(it.said));
    let is_right = |it: Told| it.said == it.truth;
    let tells_change = |pair: &ToldPair| pair.findings.iter().copied().any(says_so);
    let normal = pairs.iter().filter(|pair| pair.is_normal).map(|pair| (pair.patient.as_str(), tells_change(pair)));
    let telling = mean(pairs.iter().map(|pair| f64::from(tells_change(pair)))).unwrap_or(0.0);

    let mut scores = vec![
        score("changes_stated", &has_changed, &says_so, rate(&says_so)),
        score("stated_right", &|it| has_changed(it) && says_so(it), &is_right, 0.5),
        proportion("false_changes", normal, telling),
    ];
    for course in Progression::ALL {
        let (is_said, prevalence) = (|it: Told| it.said == Some(course), rate(&|it| it.truth == Some(course)));
        scores.push(score(&format!("said_{course}"), &|_| true, &is_said, prevalence));
        scores.push(score(&format!("right_when_{course}"), &is_said, &is_right, prevalence));
    }
    scores.into_iter().flatten().collect()
}
