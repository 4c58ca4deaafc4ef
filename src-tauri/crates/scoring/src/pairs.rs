//! The scores of progression verdicts and their maps.

use clinical::{Finding, Progression};

use crate::Score;
use crate::bootstrap::{Bootstrap, mean, share, totals};
use crate::confusion::Metric;

/// Counts for one finding: right and all cases, for each true class.
const PER_FINDING: usize = 2 * Progression::ALL.len();

/// One finding's verdict on one pair of studies.
#[derive(Clone, Debug)]
pub struct PairCase {
    pub patient: String,
    pub finding: Finding,
    pub truth: Progression,
    /// In the order of [`Progression::ALL`].
    pub probabilities: [f32; 3],
    /// Whether the map peaks inside the changed region, where that is known.
    pub peak_in_region: Option<bool>,
    /// The same for a point chosen without looking at the images.
    pub blind_peak_in_region: Option<bool>,
}

impl PairCase {
    fn probability(&self, class: Progression) -> f32 {
        self.probabilities[class as usize]
    }

    /// The credit for ranking the truth above its `rivals`. A tie shares it, as a coin would.
    fn credit(&self, rivals: &[Progression]) -> f64 {
        let own = self.probability(self.truth);
        if !rivals.iter().all(|&rival| self.probability(rival) <= own) {
            return 0.0;
        }
        1.0 / rivals.iter().filter(|&&rival| self.probability(rival) == own).count() as f64
    }

    fn direction(&self) -> Option<f64> {
        (self.truth != Progression::Stable).then(|| self.credit(&[Progression::Improved, Progression::Worsened]))
    }

    fn counts(&self) -> [f64; PER_FINDING * Finding::ALL.len()] {
        let mut counts = [0.0; _];
        let at = self.finding as usize * PER_FINDING + 2 * self.truth as usize;
        counts[at..at + 2].copy_from_slice(&[self.credit(&Progression::ALL), 1.0]);
        counts
    }
}

/// The mean recall of the three classes, over all findings together. Quick enough for early stopping.
pub fn macro_accuracy(cases: &[PairCase]) -> f64 {
    totals(&cases.iter().map(PairCase::counts).collect::<Vec<_>>()).and_then(|sums| pooled(&sums)).unwrap_or(0.0)
}

/// Every progression metric that is defined on `cases`.
///
/// The baselines know which finding is asked about, and give the one answer for it that scores best on the `known` rows,
/// which should be training rows.
pub fn score_pairs(cases: &[PairCase], known: &[(Finding, Progression)]) -> Vec<Score> {
    let bootstrap = Bootstrap::new(cases.iter().map(|case| case.patient.as_str()));
    let counts = |cases: &[PairCase]| cases.iter().map(PairCase::counts).collect::<Vec<_>>();
    let mut sizes = [[0.0; 3]; Finding::ALL.len()];
    known.iter().for_each(|&(finding, class)| sizes[finding as usize][class as usize] += 1.0);
    let guessed = |weights: [f32; 3]| -> Vec<_> {
        let guess = |finding: Finding| std::array::from_fn(|class| sizes[finding as usize][class] * weights[class]);
        cases.iter().map(|case| PairCase { probabilities: guess(case.finding), ..case.clone() }).collect()
    };
    let commonest = guessed([1.0; 3]);
    let balanced = guessed([0, 1, 2].map(|class| sizes.iter().map(|it| it[class]).sum::<f32>().max(1.0).recip()));
    let (rows, commonest_rows, balanced_rows) = (counts(cases), counts(&commonest), counts(&balanced));
    let score = |name: &str, metric: &dyn Fn(&[f64]) -> Option<f64>, blind: &[_], count: usize| {
        Some(bootstrap.estimate(&rows, metric)?.named(name, metric(&totals(blind)?)?, count))
    };

    let mut scores = Vec::new();
    scores.extend(score("macro_accuracy", &pooled, &balanced_rows, cases.len()));
    scores.extend(score("accuracy", &accuracy, &commonest_rows, cases.len()));
    let changed = cases.iter().filter_map(PairCase::direction).count();
    let direction = bootstrap.estimate(&shares(cases, PairCase::direction), share);
    let blind_direction = mean(commonest.iter().filter_map(PairCase::direction));
    scores.extend(direction.zip(blind_direction).map(|(it, baseline)| it.named("direction", baseline, changed)));

    let metrics = [("macro_accuracy", mean_recall as Metric, &balanced_rows), ("accuracy", accuracy, &commonest_rows)];
    for (name, metric, blind) in metrics {
        let averaged = |sums: &[f64]| mean(sums.chunks(PER_FINDING).filter_map(metric));
        scores.extend(score(&format!("finding_mean_{name}"), &averaged, blind, cases.len()));
        for finding in Finding::ALL {
            let own = |sums: &[f64]| metric(&sums[finding as usize * PER_FINDING..][..PER_FINDING]);
            let count = cases.iter().filter(|case| case.finding == finding).count();
            scores.extend(score(&format!("{name}_{finding}"), &own, blind, count));
        }
    }
    scores.extend(pointing(cases, &bootstrap));
    scores
}

/// By how much `own` answers beat those of a `rival` to the same cases, with paired intervals.
pub fn gains_over(rival_name: &str, own: &[PairCase], rival: &[PairCase]) -> Vec<Score> {
    let bootstrap = Bootstrap::new(own.iter().map(|case| case.patient.as_str()));
    let gain = |name: &str, counts: &dyn Fn(&PairCase) -> Vec<f64>, metric: Metric| {
        let rows: Vec<_> = own.iter().zip(rival).map(|(own, rival)| [counts(own), counts(rival)].concat()).collect();
        let difference = |sums: &[f64]| Some(metric(&sums[..sums.len() / 2])? - metric(&sums[sums.len() / 2..])?);
        let count = rows.iter().filter(|row| row.iter().any(|count| *count > 0.0)).count();
        Some(bootstrap.estimate(&rows, difference)?.named(format!("gain_{name}_over_{rival_name}"), 0.0, count))
    };
    let direction = |case: &PairCase| case.direction().map_or([0.0; 2], |credit| [credit, 1.0]).into();
    [gain("macro_accuracy", &|case| case.counts().into(), pooled), gain("direction", &direction, share)]
        .into_iter()
        .flatten()
        .collect()
}

fn pointing(cases: &[PairCase], bootstrap: &Bootstrap) -> Option<Score> {
    let located = || cases.iter().filter(|case| case.peak_in_region.is_some());
    let baseline = mean(located().filter_map(|case| case.blind_peak_in_region).map(f64::from)).unwrap_or(0.0);
    let estimate = bootstrap.estimate(&shares(cases, |case| case.peak_in_region.map(f64::from)), share)?;
    Some(estimate.named("pointing", baseline, located().count()))
}

/// Rows for [`share`], from the credit of each case that has one.
fn shares(cases: &[PairCase], credit: impl Fn(&PairCase) -> Option<f64>) -> Vec<[f64; 2]> {
    cases.iter().map(|case| credit(case).map_or([0.0; 2], |credit| [credit, 1.0])).collect()
}

fn accuracy(findings: &[f64]) -> Option<f64> {
    share(&totals(&findings.chunks(2).collect::<Vec<_>>())?)
}

fn mean_recall(finding: &[f64]) -> Option<f64> {
    mean(finding.chunks(2).filter_map(share))
}

fn pooled(findings: &[f64]) -> Option<f64> {
    mean_recall(&totals(&findings.chunks(PER_FINDING).collect::<Vec<_>>())?)
}
