//! Turns sight's scores into probabilities at a data set's prevalence, and chooses when a finding is called present.

use std::collections::BTreeMap;

use scoring::Ranked;
use sight::{ABNORMAL, Calibration, Config, Observer};

use super::levels::HeldOut;
use crate::Result;
use crate::companions::scores;
use crate::corpus::{Case, Subset};
use crate::method::Context;

/// Nothing is called present on a smaller probability than the first or, if it is rare, than the second times its prevalence.
const LEAST_THRESHOLD: [f32; 2] = [0.15, 3.0];

/// One finding on some films.
#[derive(Clone)]
pub struct Sample<'a> {
    pub name: &'a str,
    /// Each film's score, whether it has the finding, and whether it is normal.
    pub films: Vec<(f32, bool, bool)>,
    pub prevalence: f32,
}

/// `natural` sets the probabilities, and `held_out` bounds what may be said.
pub fn fit(
    observer: &Observer,
    natural: &Subset,
    held_out: &[HeldOut],
    context: Context,
) -> Result<BTreeMap<String, Calibration>> {
    let (config, corpus) = (observer.config(), context.corpus);
    let cases: Vec<_> = natural.cases.iter().copied().filter(|&case| corpus.cases[case].findings.is_some()).collect();
    let (scores, training) = (scores(observer, &cases, context)?, corpus.training(natural.set));
    let (mut samples, mut bounds) = (Vec::new(), Vec::new());
    for ((index, name), held_out) in config.learned().enumerate().zip(held_out) {
        let shows = |case: &Case| case.shows_label(name) == Some(true);
        let films: Vec<_> = cases
            .iter()
            .map(|&case| &corpus.cases[case])
            .zip(&scores)
            .map(|(case, scores)| (scores[index], shows(case), case.is_normal()))
            .collect();
        let ranked = Ranked::new(held_out.0.iter().map(|&(score, it)| (score, (!it.outranked).then_some(it.present))));
        let share = |cases: &[usize]| {
            (cases.iter().filter(|&&case| shows(&corpus.cases[case])).count() as f32 + 0.5) / (cases.len() + 1) as f32
        };
        // A rare finding has only a handful of validation cases, so the training films have an equal say.
        let prevalence = share(&cases).midpoint(share(if training.is_empty() { &cases } else { &training }));
        if index < config.findings.len() || ranked.is_common() && ranked.auc() >= Some(config.least_auc) {
            samples.push(Sample { name, films, prevalence });
            bounds.push((held_out, false));
        }
        if let Some(auc) = ranked.auc() {
            context.place.monitor.note(&format!("{name}: AUC {auc:.3} on {} cases", ranked.positives()));
        }
    }

    let scale = best_scale(|scale| samples.iter().map(|sample| sample.loss(sample.at_scale(scale))).sum());
    Ok(with_thresholds(&samples, &bounds, scale, config))
}

/// One scale for all findings, since a scale of its own would fit a rare finding's luck.
pub fn best_scale(loss: impl Fn(f32) -> f32) -> f32 {
    let scales = (4..=30_u8).map(|step| f32::from(step) / 20.0);
    scales.map(|it| (loss(it), it)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |best| best.1)
}

/// `samples` are of the same films. Each has one of `bounds`: its held-out films, and whether it was stated before.
pub fn with_thresholds(
    samples: &[Sample],
    bounds: &[(&HeldOut, bool)],
    scale: f32,
    config: &Config,
) -> BTreeMap<String, Calibration> {
    let (fitted, mut calibrations): (Vec<_>, _) = (samples.iter().map(|it| it.at_scale(scale)).collect(), Vec::new());
    for price in (0..100_u8).map(|step| f32::from(step) / 20.0) {
        let bounded = samples.iter().zip(&fitted).zip(bounds).map(|((sample, &it), (held_out, was_stated))| {
            held_out.bound(Calibration { threshold: sample.threshold(it, price), ..it }, *was_stated)
        });
        calibrations = bounded.collect();
        let is_alarming =
            |name: &str| name != ABNORMAL && config.findings.iter().any(|it| it == name) || config.is_added(name);
        let alarming = samples.iter().zip(&calibrations).filter(|(sample, _)| is_alarming(sample.name));
        if alarms_on_normal(&alarming.collect::<Vec<_>>()) <= config.most_alarms {
            break;
        }
    }
    samples.iter().map(|sample| sample.name.to_owned()).zip(calibrations).collect()
}

impl Sample<'_> {
    pub fn probabilities(&self, calibration: Calibration) -> impl Iterator<Item = f32> + Clone {
        self.films.iter().map(move |&(score, ..)| calibration.probability(score))
    }

    /// With the bias under which the mean probability is the prevalence.
    pub fn at_scale(&self, scale: f32) -> Calibration {
        let mut calibration = Calibration { scale, ..Calibration::default() };
        for halvings in 0..16 {
            let excess = self.probabilities(calibration).sum::<f32>() - self.prevalence * self.films.len() as f32;
            calibration.bias -= (8.0 * 0.5_f32.powi(halvings)).copysign(excess);
        }
        calibration
    }

    pub fn loss(&self, calibration: Calibration) -> f32 {
        let likelihoods =
            self.probabilities(calibration).zip(&self.films).map(|(it, film)| if film.1 { it } else { 1.0 - it });
        -likelihoods.map(|likelihood| likelihood.max(1e-6).ln()).sum::<f32>()
    }

    /// The threshold with the best F1, less `price` times the share of films that it calls wrongly. Both are expected from
    /// the probabilities and not counted from the labels, whose luck it would otherwise fit.
    fn threshold(&self, calibration: Calibration, price: f32) -> f32 {
        let worth = |threshold: f32| {
            let called = self.probabilities(calibration).filter(|&probability| probability >= threshold);
            let (found, said, all) = (called.clone().sum::<f32>(), called.count() as f32, self.films.len() as f32);
            2.0 * found / (said + self.prevalence * all) - price * (said - found) / all
        };
        let least = (100.0 * LEAST_THRESHOLD[0].min(LEAST_THRESHOLD[1] * self.prevalence)).ceil();
        let thresholds = (0..=50_u8).map(|step| (least + f32::from(step)) / 100.0);
        thresholds.map(|it| (-worth(it), it)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.5, |best| best.1)
    }
}

fn alarms_on_normal(findings: &[(&Sample, &Calibration)]) -> f64 {
    let films = findings.iter().take(1).flat_map(|(sample, _)| sample.films.iter().enumerate());
    let normal: Vec<_> = films.filter(|(_, film)| film.2).map(|(number, _)| number).collect();
    let is_alarm =
        |&&film: &&usize| findings.iter().any(|(sample, it)| it.probability(sample.films[film].0) >= it.threshold);
    normal.iter().filter(is_alarm).count() as f64 / normal.len().max(1) as f64
}
