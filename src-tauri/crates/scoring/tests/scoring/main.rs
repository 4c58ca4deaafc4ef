mod chexbert;
mod model_comparison;
mod operating_point;
mod pairs;
mod ranking;
mod reports;
mod text;

use scoring::{ReportCase, Score};

/// One patient for each reference and draft.
fn cases(texts: &[(&str, &str)]) -> Vec<ReportCase> {
    let case = |(patient, &(reference, predicted)): (usize, &(&str, &str))| ReportCase {
        patient: patient.to_string(),
        reference: reference.to_owned(),
        predicted: predicted.to_owned(),
        truth: None,
    };
    texts.iter().enumerate().map(case).collect()
}

#[track_caller]
fn named<'a>(scores: &'a [Score], name: &str) -> &'a Score {
    scores.iter().find(|score| score.name == name).unwrap_or_else(|| panic!("no score is named {name}"))
}

#[track_caller]
fn assert_score(scores: &[Score], name: &str, value: f64, baseline: f64) {
    let score = named(scores, name);
    assert!((score.value - value).abs() < 1e-9 && (score.baseline - baseline).abs() < 1e-9, "{score:?}");
}
