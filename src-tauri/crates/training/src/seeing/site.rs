//! Moves a finished model's calibration to a site. Probabilities follow the site's prevalence. Each threshold goes on calling
//! as many of the site's films as it did, unless enough validation films speak for another.

use std::collections::BTreeMap;

use nn::ModelFolder;
use sight::{ABNORMAL, Calibration, Config, Observer, Thresholds, logit};

use super::added::new_findings;
use super::calibration::{Sample, best_scale, with_thresholds};
use super::labels::Labels;
use super::levels::HeldOut;
use super::{Model, observer};
use crate::Result;
use crate::companions::{Eyes, observe, scores};
use crate::corpus::{Corpus, Subset, spread};
use crate::method::Context;

/// More films would hardly change a prevalence.
const MOST_FILMS: usize = 3000;
/// What the model expected before counts as much as this many of the site's films.
const FORMER_FILMS: f32 = 40.0;
/// How far a site's scale is expected to lie from the former one.
const SCALE_DEVIATION: f32 = 0.15;
/// The outline as it was counts as much as this many of the readers' ratios.
const FORMER_RATIOS: f32 = 5.0;
/// Readers who differ from the outline by more than this share are measuring something else.
const MOST_WIDENING: f32 = 0.15;
/// A threshold is lowered only where the site has this many normal films, and at most this share of them is newly called.
const NORMAL_FILMS: (usize, f32) = (15, 0.02);

/// Some of a site's films, and the new model's scores of each.
struct Films {
    /// The validation films that were read whole, then the training films that were, then the rest. A verdict alone speaks of a
    /// film because it has the finding, which would raise the prevalence.
    cases: Vec<usize>,
    held_out: usize,
    read: usize,
    scores: Vec<Vec<f32>>,
}

/// `site` is the validation films of the site's data set, and `former` the model that the run started from.
pub fn adapt(
    model: &mut Model,
    former: &ModelFolder,
    site: &Subset,
    bounds: &[HeldOut],
    context: Context,
) -> Result<()> {
    let (corpus, now) = (context.corpus, observer(model, context)?);
    let (config, training) = (now.config(), corpus.training(site.set));
    let films = Films::new(&now, [&site.cases, &training], context)?;
    let eyes = Eyes::of(former, corpus, &films.cases, context.place)?;
    let (before, new) = (eyes.observer.config(), new_findings(config));
    let former_scores = scores(&eyes.observer, &films.cases, Context { features: &eyes.features, ..context })?;
    // Then only the new findings have learned, and the others need nothing.
    let only_adds = !new.is_empty() && before.encoder.key() == config.encoder.key();
    let mut samples = films.samples(config, corpus);
    samples.retain(|(_, sample)| !only_adds || new.iter().any(|it| it == sample.name));
    let fitted = films.fit(&samples, bounds, config, before);

    let (mut moved, mut too_few) = (Vec::new(), Vec::new());
    for (index, (name, held_out)) in config.judged().into_iter().zip(bounds).enumerate() {
        let (own, place) = (fitted.get(name).copied(), before.judged().iter().position(|it| *it == name));
        // One that the former model reported beside its drafts has thresholds to carry over, like any other.
        let is_new = new.iter().any(|it| it == name);
        if is_new && before.reported(name).is_none() {
            model.config.calibration.insert(name.to_owned(), introduce(name, own, held_out, context));
        } else if let Some((was, place)) = before.reported(name).zip(place).filter(|_| is_new || !only_adds) {
            let column = |scores: &[Vec<f32>], at: usize| Vec::from_iter(scores.iter().map(|film| film[at]));
            let mut kept =
                carried(was, own.unwrap_or(was), [column(&former_scores, place), column(&films.scores, index)]);
            if let Some((own, (_, sample))) = own.zip(samples.iter().find(|(at, _)| *at == index)) {
                if held_out.bears_out(kept, own.threshold) && spares_normal_films(sample, kept, own.threshold) {
                    kept.threshold = own.threshold;
                    moved.extend((name != ABNORMAL).then_some(name));
                } else if !held_out.has_enough_cases() && name != ABNORMAL {
                    too_few.push(format!("{name} ({})", held_out.cases()));
                }
                kept.ruled_out = held_out.ruled_out(kept.ruled_out, own.ruled_out);
            }
            model.config.calibration_mut().insert(name.to_owned(), kept);
        }
    }
    if !moved.is_empty() {
        context.place.monitor.note(&format!("The validation films moved the threshold of {}.", moved.join(", ")));
    }
    if !too_few.is_empty() {
        context.place.monitor.note(&format!("Too few validation cases to move a threshold: {}.", too_few.join(", ")));
    }
    if !only_adds {
        model.config.heart_widening = heart_widening(&now, &training, context)?;
    }
    Ok(())
}

impl Films {
    fn new(observer: &Observer, splits: [&[usize]; 2], context: Context) -> Result<Films> {
        let [(held_out, unread), (training, others)]: [(Vec<_>, Vec<_>); 2] = splits.map(|cases| {
            spread(cases, MOST_FILMS).into_iter().partition(|&it| context.corpus.cases[it].findings.is_some())
        });
        let cases = [&held_out[..], &training, &unread, &others].concat();
        let scores = scores(observer, &cases, context)?;
        Ok(Films { cases, held_out: held_out.len(), read: held_out.len() + training.len(), scores })
    }

    /// Each finding that the model reports and the site labels, with its place among [`Config::judged`].
    fn samples<'a>(&self, config: &'a Config, corpus: &Corpus) -> Vec<(usize, Sample<'a>)> {
        let (labels, new) = (Labels::new(config.judged(), corpus), new_findings(config));
        let sample = |(index, name): (usize, &'a str)| {
            let film = |(&case, scores): (&usize, &Vec<f32>)| {
                let case = &corpus.cases[case];
                let is_unsettled = name.parse().is_ok_and(|it| case.study.unconfirmed.contains(&it));
                let present = labels.own(case, index).map(|it| it.present).or(is_unsettled.then_some(false))?;
                Some((scores[index], present, case.is_normal()))
            };
            let films: Vec<_> = self.cases[..self.read].iter().zip(&self.scores).map(film).collect::<Option<_>>()?;
            let former = config.reported(name).filter(|_| !films.is_empty())?;
            let (count, found) = (films.len() as f32, films.iter().filter(|film| film.1).count() as f32);
            let sample = Sample { name, films, prevalence: 0.0 };
            let weight = if new.iter().any(|it| it == name) { 0.0 } else { FORMER_FILMS };
            let expected = sample.probabilities(former).sum::<f32>() / count;
            Some((index, Sample { prevalence: (found + weight * expected) / (count + weight), ..sample }))
        };
        config.judged().into_iter().enumerate().filter_map(sample).collect()
    }

    /// As if the model were new. The training films count towards a prevalence, but not towards the scale: the model is too sure of them.
    fn fit(
        &self,
        samples: &[(usize, Sample)],
        bounds: &[HeldOut],
        config: &Config,
        before: &Config,
    ) -> BTreeMap<String, Calibration> {
        let scales: Vec<_> =
            before.judged().into_iter().filter_map(|name| Some(before.reported(name)?.scale)).collect();
        let former_scale = scales.iter().sum::<f32>() / scales.len().max(1) as f32;
        let scale = best_scale(|scale| {
            let loss = |(_, sample): &(usize, Sample)| {
                Sample { films: sample.films[..self.held_out].to_vec(), ..*sample }.loss(sample.at_scale(scale))
            };
            samples.iter().map(loss).sum::<f32>() + ((scale - former_scale) / SCALE_DEVIATION).powi(2) / 2.0
        });
        let new = new_findings(config);
        let was_stated = |name: &str| {
            !new.iter().any(|it| it == name) && before.reported(name).is_some_and(|it| it.thresholds().can_state())
        };
        let bounds: Vec<_> = samples.iter().map(|(index, sample)| (&bounds[*index], was_stated(sample.name))).collect();
        with_thresholds(&Vec::from_iter(samples.iter().map(|(_, sample)| sample.clone())), &bounds, scale, config)
    }
}

/// `now`, with thresholds above which as many films lie as lay above those of `was`. `scores` are the films' before and after the run.
fn carried(was: Calibration, now: Calibration, mut scores: [Vec<f32>; 2]) -> Calibration {
    scores.iter_mut().for_each(|scores| scores.sort_by(f32::total_cmp));
    let [before, after] = &scores;
    let carry = |threshold: f32| {
        if threshold <= 0.0 || threshold >= Thresholds::NEVER {
            return threshold;
        }
        let score = (logit(threshold) - was.bias) / was.scale;
        let above = before.partition_point(|&it| it < score);
        let point = |rank: usize| before.get(rank).zip(after.get(rank));
        let score = match (above.checked_sub(1).and_then(point), point(above)) {
            (Some((low, to_low)), Some((high, to_high))) => to_low + (score - low) / (high - low) * (to_high - to_low),
            (Some((end, to_end)), None) | (None, Some((end, to_end))) => score + to_end - end,
            (None, None) => score,
        };
        now.probability(score).min(Thresholds::NEVER.next_down())
    };
    let Thresholds { present, possible, ruled_out } = was.thresholds();
    Calibration { threshold: carry(present), possible: Some(carry(possible)), ruled_out: carry(ruled_out), ..now }
}

fn spares_normal_films(sample: &Sample, kept: Calibration, wanted: f32) -> bool {
    let ((least, share), normal) = (NORMAL_FILMS, sample.films.iter().filter(|film| film.2));
    let newly_called =
        normal.clone().filter(|film| (wanted..kept.threshold).contains(&kept.probability(film.0))).count();
    wanted >= kept.threshold || normal.clone().count() >= least && newly_called as f32 <= share * normal.count() as f32
}

/// A new finding's calibration. Nothing is said of one that the validation films do not bear out.
fn introduce(name: &str, fitted: Option<Calibration>, held_out: &HeldOut, context: Context) -> Calibration {
    let never = Thresholds::NEVER;
    let calibration = match fitted {
        Some(it) if held_out.beats_chance() => {
            Calibration { possible: held_out.doubts(it).or(Some(it.threshold)), ..it }
        }
        _ => Calibration { threshold: never, possible: Some(never), ruled_out: 0.0, ..fitted.unwrap_or_default() },
    };
    let (thresholds, cases) = (calibration.thresholds(), held_out.cases());
    let name = name.replace('_', " ");
    context.place.monitor.note(&match (thresholds.can_state(), thresholds.possible < never) {
        (true, _) => format!("Drafts can now state {name}. Its threshold rests on {cases} validation cases."),
        (_, true) => format!("Drafts will call {name} possible at most. Its {cases} validation cases do not show that a statement would be right often enough."),
        _ => format!("Warning: no draft will name {name}. Its {cases} validation cases do not show that it was learned. Label more films."),
    });
    calibration
}

/// By the median of the readers' ratios over the model's, which one slip of the mouse cannot move.
fn heart_widening(observer: &Observer, training: &[usize], context: Context) -> Result<f32> {
    let signed = |case: usize| context.corpus.cases[case].study.signed_ratio;
    let cases: Vec<_> = training.iter().copied().filter(|&case| signed(case).is_some()).take(MOST_FILMS).collect();
    let seen = cases.iter().zip(observe(observer, &cases, context)?);
    let mut factors: Vec<f32> = seen.filter_map(|(&case, it)| Some(signed(case)? / it.cardiothoracic_ratio?)).collect();
    factors.sort_by(f32::total_cmp);
    let (median, count) = (factors.get(factors.len() / 2).copied().unwrap_or(1.0), factors.len() as f32);
    let factor = (1.0 + observer.config().heart_widening) * median.powf(count / (count + FORMER_RATIOS));
    Ok((factor - 1.0).clamp(-MOST_WIDENING, MOST_WIDENING))
}
