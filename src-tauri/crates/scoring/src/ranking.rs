//! The area under the ROC curve: how often a case with a finding scores above one without.

use crate::Score;
use crate::bootstrap::{Bootstrap, mean, ratio};

/// A finding with fewer cases is left out of a mean over findings, unless all have fewer.
const LEAST_CASES: usize = 10;
const CHANCE: f64 = 0.5;

/// One finding's scores on some cases.
pub struct Ranked {
    /// Each case's number, score and truth, lowest score first.
    cases: Vec<(usize, f32, bool)>,
}

/// Scores the [`Ranked`] findings of one list of cases, all on the same resamples.
pub struct Rankings {
    bootstrap: Bootstrap,
    cases: usize,
}

impl Ranked {
    /// Each case's score and, if it is known, whether it has the finding.
    pub fn new(cases: impl Iterator<Item = (f32, Option<bool>)>) -> Ranked {
        let mut cases: Vec<_> =
            cases.enumerate().filter_map(|(case, (score, truth))| Some((case, score, truth?))).collect();
        cases.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ranked { cases }
    }

    pub fn positives(&self) -> usize {
        self.cases.iter().filter(|(.., truth)| *truth).count()
    }

    /// Whether there are enough cases for the area to mean something.
    pub fn is_common(&self) -> bool {
        self.positives() >= LEAST_CASES
    }

    /// `None` unless there are cases of both kinds.
    pub fn auc(&self) -> Option<f64> {
        self.weighted(&|_| 1.0)
    }

    /// The false alarm rate and the sensitivity at each threshold, from the highest down.
    pub fn roc(&self) -> Vec<[f64; 2]> {
        let (all, mut passed) = ([self.cases.len() - self.positives(), self.positives()], [0_u32; 2]);
        let points = self.cases.chunk_by(|a, b| a.1 == b.1).rev().map(|tied| {
            tied.iter().for_each(|&(.., truth)| passed[usize::from(truth)] += 1);
            [0, 1].map(|kind| ratio(passed[kind].into(), all[kind] as f64).unwrap_or(0.0))
        });
        std::iter::once([0.0; 2]).chain(points).collect()
    }

    /// The mean score and the share that has the finding, in at most ten equal groups of at least `least` cases.
    pub fn calibration(&self, least: usize) -> Vec<[f64; 2]> {
        let (cases, groups) = (self.cases.len(), (self.cases.len() / least).clamp(1, 10));
        let point = |number: usize| {
            let group = self.cases[number * cases / groups..(number + 1) * cases / groups].iter();
            Some([mean(group.clone().map(|it| it.1.into()))?, mean(group.map(|it| it.2.into()))?])
        };
        (0..groups).filter_map(point).collect()
    }

    pub fn macro_auc(findings: &[Ranked]) -> Option<f64> {
        weighted_mean(findings, &|_| 1.0)
    }

    fn weighted(&self, weight: &dyn Fn(usize) -> f64) -> Option<f64> {
        let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
        for tied in self.cases.chunk_by(|a, b| a.1 == b.1) {
            let [without, with] =
                [false, true].map(|kind| tied.iter().filter(|it| it.2 == kind).map(|it| weight(it.0)).sum::<f64>());
            wins += with * (negatives + without / 2.0);
            (negatives, positives) = (negatives + without, positives + with);
        }
        ratio(wins, negatives * positives)
    }
}

fn weighted_mean(findings: &[Ranked], weight: &dyn Fn(usize) -> f64) -> Option<f64> {
    let any_common = findings.iter().any(Ranked::is_common);
    mean(findings.iter().filter(|it| it.is_common() || !any_common).filter_map(|it| it.weighted(weight)))
}

impl Rankings {
    pub fn new<'a>(patient_of_case: impl Iterator<Item = &'a str> + Clone) -> Rankings {
        Rankings { cases: patient_of_case.clone().count(), bootstrap: Bootstrap::new(patient_of_case) }
    }

    pub fn auc(&self, name: &str, finding: &Ranked) -> Option<Score> {
        let estimate = self.bootstrap.weighted(|weights| finding.weighted(&|case| weights[case]))?;
        Some(estimate.named(name, CHANCE, finding.positives()))
    }

    pub fn macro_auc(&self, name: &str, findings: &[Ranked]) -> Option<Score> {
        let estimate = self.bootstrap.weighted(|weights| weighted_mean(findings, &|case| weights[case]))?;
        Some(estimate.named(name, CHANCE, self.cases))
    }

    /// How far the macro AUC of `findings` lies above that of `rivals`, with a paired interval.
    pub fn gain(&self, name: &str, findings: &[Ranked], rivals: &[Ranked]) -> Option<Score> {
        let gain = |weights: &[f64]| {
            let [own, rival] = [findings, rivals].map(|it| weighted_mean(it, &|case| weights[case]));
            Some(own? - rival?)
        };
        Some(self.bootstrap.weighted(gain)?.named(name, 0.0, self.cases))
    }
}
