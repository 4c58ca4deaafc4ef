//! Precision, recall and F1 over several yes-or-no labels.

use std::collections::BTreeSet;

use clinical::{Finding, Observation};

use crate::Score;
use crate::bootstrap::{Bootstrap, mean, ratio, totals};

/// Counts for one label: cases both true and said, cases true, and cases said.
pub(crate) const PER_LABEL: usize = 3;

pub(crate) type Metric = fn(&[f64]) -> Option<f64>;

/// One case's counts, from whether each label is true and whether it was said.
pub(crate) fn counts(labels: impl Iterator<Item = (bool, bool)>) -> Vec<f64> {
    labels.flat_map(|(truth, said)| [truth && said, truth, said]).map(f64::from).collect()
}

/// Zero, not undefined, when the label is never said, as in scikit-learn.
pub(crate) fn precision(label: &[f64]) -> Option<f64> {
    Some(ratio(label[0], label[2]).unwrap_or(0.0))
}

pub(crate) fn recall(label: &[f64]) -> Option<f64> {
    ratio(label[0], label[1])
}

pub(crate) fn f1(label: &[f64]) -> Option<f64> {
    ratio(2.0 * label[0], label[1] + label[2])
}

/// The mean of `metric` over the labels that are ever true.
pub(crate) fn macro_average(labels: &[f64], metric: Metric) -> Option<f64> {
    mean(labels.chunks(PER_LABEL).filter(|label| label[1] > 0.0).filter_map(metric))
}

/// `metric` of all labels' counts together.
fn micro_average(labels: &[f64], metric: Metric) -> Option<f64> {
    metric(&totals(&labels.chunks(PER_LABEL).collect::<Vec<_>>())?)
}

/// Macro and micro precision, recall and F1 over the 14 observations, given each case's true and said ones.
pub(crate) fn score_observations(
    prefix: &str,
    bootstrap: &Bootstrap,
    cases: &[(BTreeSet<Observation>, BTreeSet<Observation>)],
    constant: &BTreeSet<Observation>,
) -> Vec<Score> {
    let row = |truth: &BTreeSet<_>, said: &BTreeSet<_>| {
        counts(Observation::ALL.iter().map(|it| (truth.contains(it), said.contains(it))))
    };
    let rows: Vec<_> = cases.iter().map(|(truth, said)| row(truth, said)).collect();
    let Some(blind) = totals(&cases.iter().map(|(truth, _)| row(truth, constant)).collect::<Vec<_>>()) else {
        return Vec::new();
    };
    let mut scores = Vec::new();
    for (averaging, average) in [("macro", macro_average as fn(&[f64], Metric) -> _), ("micro", micro_average)] {
        for (name, metric) in [("precision", precision as Metric), ("recall", recall), ("f1", f1)] {
            let baseline = average(&blind, metric).unwrap_or(0.0);
            let estimate = bootstrap.estimate(&rows, |sums| average(sums, metric));
            scores.extend(estimate.map(|it| it.named(format!("{prefix}_{averaging}_{name}"), baseline, cases.len())));
        }
    }
    scores
}

/// Macro F1, overall precision, and each label's F1 and precision, given each case's patient and whether each of `labels` is
/// true and was said. The baselines always say yes.
pub fn score_calls(prefix: &str, labels: &[Finding], cases: &[(&str, Vec<(bool, bool)>)]) -> Vec<Score> {
    let bootstrap = Bootstrap::new(cases.iter().map(|(patient, _)| *patient));
    let rows: Vec<_> = cases.iter().map(|(_, labels)| counts(labels.iter().copied())).collect();
    let Some(blind) = always_yes(&rows) else { return Vec::new() };
    let mut scores = Vec::new();
    let overall: [(_, Metric); 2] =
        [("macro_f1", |sums| macro_average(sums, f1)), ("precision", |sums| micro_average(sums, precision))];
    for (name, metric) in overall {
        let estimate = bootstrap.estimate(&rows, metric).zip(metric(&blind));
        scores.extend(estimate.map(|(it, baseline)| it.named(format!("{prefix}_{name}"), baseline, cases.len())));
    }
    scores.extend(score_each(&format!("{prefix}_"), &["f1", "precision"], labels.iter().copied(), &rows, &bootstrap));
    scores
}

/// The summed counts of the same cases, had every label always been said.
pub(crate) fn always_yes(rows: &[Vec<f64>]) -> Option<Vec<f64>> {
    Some(totals(rows)?.chunks(PER_LABEL).flat_map(|label| [label[1], label[1], rows.len() as f64]).collect())
}

/// Those that are `wanted` of the F1, sensitivity and precision of each of `labels` that is ever true.
pub(crate) fn score_each(
    prefix: &str,
    wanted: &[&str],
    labels: impl Iterator<Item = Finding>,
    rows: &[Vec<f64>],
    bootstrap: &Bootstrap,
) -> Vec<Score> {
    let (all, mut scores) = (rows.len() as f64, Vec::new());
    for (index, label) in labels.enumerate() {
        let rows: Vec<_> = rows.iter().map(|row| &row[index * PER_LABEL..][..PER_LABEL]).collect();
        let Some(&[_, positives @ (1.0..), said]) = totals(&rows).as_deref() else { continue };
        // Always saying yes has a sensitivity of 1, so that baseline is to say yes as often as the cases do, at random.
        let metrics = [
            ("f1", f1 as Metric, 2.0 * positives / (positives + all)),
            ("sensitivity", recall, said / all),
            ("precision", precision, positives / all),
        ];
        for (name, metric, baseline) in metrics.into_iter().filter(|(name, ..)| wanted.contains(name)) {
            let estimate = bootstrap.estimate(&rows, metric);
            scores.extend(estimate.map(|it| it.named(format!("{prefix}{name}_{label}"), baseline, positives as usize)));
        }
    }
    scores
}
