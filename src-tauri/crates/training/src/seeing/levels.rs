//! What validation patients allow a model to say of a finding: whether it may be stated, doubted and denied, and from where.

use std::collections::HashMap;

use scoring::Ranked;
use sight::{ABNORMAL, Calibration, Observer, Thresholds, logit, sigmoid};

use super::labels::{Label, Labels, film_of};
use crate::Result;
use crate::companions::scores;
use crate::corpus::Subset;
use crate::method::Context;

/// How often a statement must be right by radiologists, and by mined labels, which are often wrong themselves. Each comes with
/// the fewest statements that can show it.
const LEAST_PRECISION: [(bool, f32, usize); 2] = [(true, 0.5, 10), (false, 1.0 / 3.0, 25)];
/// The share of true cases that may lie under the threshold for ruling out, and how many standard deviations under the mean
/// of a normal distribution that is.
const MISSED: (f32, f32) = (0.03, 1.88);
/// With fewer true cases than the first a finding is never denied. From the second on, radiologists' cases are enough by
/// themselves, and are taken alone: the lowest mined ones are mostly wrong labels.
const LEAST_CASES: [usize; 2] = [15, 50];
/// The share of the films without a finding on which it may be possible, beyond those on which it is present.
const MOST_DOUBTS: f32 = 0.05;
/// A finished model's threshold moves only if so many validation films lie between the old and the new one.
const LEAST_MOVED: usize = 10;
/// Of the films that a higher threshold no longer calls, the share that may have the finding.
const MOST_LOST: f32 = 0.2;
/// A new finding is called possible only if that was right on so many validation films.
const LEAST_DOUBTED: f32 = 2.0;
/// In standard deviations: chance reaches this once in twenty times.
const BEYOND_CHANCE: f64 = 1.645;

/// One finding on the validation films of every data set, each film once by radiologists and once as mined: its score and
/// its label.
pub struct HeldOut(pub Vec<(f32, Label)>);

impl HeldOut {
    /// One for each of [`sight::Config::judged`].
    pub fn gather(observer: &Observer, subsets: &[&Subset], context: Context) -> Result<Vec<HeldOut>> {
        let (corpus, judged) = (context.corpus, observer.config().judged());
        let cases: Vec<_> = subsets.iter().flat_map(|subset| subset.cases.iter().copied()).collect();
        let (scores, labels) = (scores(observer, &cases, context)?, Labels::new(judged.iter().copied(), corpus));
        let held_out = |finding: usize| {
            let mut films = HashMap::new();
            for (case, scores) in cases.iter().map(|&case| &corpus.cases[case]).zip(&scores) {
                // What reassures is "no acute abnormality", which an old fracture or a scar does not make wrong.
                let is_chronic = || plan::findings(&[]).into_iter().all(|it| case.shows(it) != Some(true));
                let label =
                    labels.own(case, finding).filter(|it| !(judged[finding] == ABNORMAL && it.present && is_chronic()));
                films.extend(label.map(|label| ((film_of(case), label.by_radiologist), (scores[finding], label))));
            }
            let mut films: Vec<_> = films.into_values().collect();
            films.sort_by(|a, b| a.0.total_cmp(&b.0));
            HeldOut(films)
        };
        Ok((0..judged.len()).map(held_out).collect())
    }

    fn standing(&self) -> impl Iterator<Item = &(f32, Label)> {
        self.0.iter().filter(|(_, label)| !label.outranked)
    }

    pub fn cases(&self) -> usize {
        self.standing().filter(|(_, label)| label.present).count()
    }

    pub fn has_enough_cases(&self) -> bool {
        self.cases() >= LEAST_CASES[0]
    }

    /// Whether films with the finding score higher than those without, by the Mann-Whitney test.
    pub fn beats_chance(&self) -> bool {
        let (with, without) = (self.cases() as f64, (self.standing().count() - self.cases()) as f64);
        let auc = Ranked::new(self.standing().map(|&(score, label)| (score, Some(label.present)))).auc();
        auc.is_some_and(|auc| auc - 0.5 >= BEYOND_CHANCE * ((with + without + 1.0) / (12.0 * with * without)).sqrt())
    }

    /// The probability from which a new finding is possible. `None` unless the films above it have the finding often enough
    /// for a draft to voice that.
    pub fn doubts(&self, calibration: Calibration) -> Option<f32> {
        let films: Vec<_> = self.standing().map(|it| (calibration.probability(it.0), it.1.present)).collect();
        let clear: Vec<_> = films.iter().filter(|it| !it.1).map(|it| it.0).collect();
        let unstated = clear.partition_point(|&it| it < calibration.threshold);
        let highest_unsaid = clear.get(unstated.checked_sub(1 + (MOST_DOUBTS * clear.len() as f32) as usize)?)?;
        let possible = highest_unsaid.next_up();
        let doubted = films.iter().filter(|it| (possible..calibration.threshold).contains(&it.0));
        let (count, right) = (doubted.clone().count() as f32, doubted.filter(|it| it.1).count() as f32);
        let prevalence = self.cases() as f32 / films.len() as f32;
        (right >= LEAST_DOUBTED && right / count >= LEAST_PRECISION[1].1.max(prevalence)).then_some(possible)
    }

    /// Whether the films whose call would change are many enough to judge, and speak for moving `kept`'s threshold to `wanted`.
    pub fn bears_out(&self, kept: Calibration, wanted: f32) -> bool {
        let between = kept.threshold.min(wanted)..kept.threshold.max(wanted);
        let moved: Vec<_> =
            self.standing().filter(|it| between.contains(&kept.probability(it.0))).map(|it| it.1).collect();
        let share = moved.iter().filter(|label| label.present).count() as f32 / moved.len() as f32;
        let (_, least, _) = LEAST_PRECISION[usize::from(moved.iter().all(|label| !label.by_radiologist))];
        let is_better = if wanted < kept.threshold { share >= least } else { share <= MOST_LOST };
        self.has_enough_cases() && moved.len() >= LEAST_MOVED && is_better
    }

    /// Of a finished model's threshold for ruling out and the one that was `measured` here. Few cases can only lower it.
    pub fn ruled_out(&self, kept: f32, measured: f32) -> f32 {
        match self.cases() {
            cases if cases < LEAST_CASES[0] => kept,
            cases if cases < LEAST_CASES[1] && kept > 0.0 => kept.min(measured),
            _ => measured,
        }
    }

    /// Raises `calibration`'s threshold until a statement is right often enough, and sets the two below it. Mined labels miss
    /// much that radiologists see, so where no higher threshold has the films to show that, radiologists may bear out a lower one.
    /// A finding that `was_stated` stays so where these films are too few to judge.
    pub fn bound(&self, calibration: Calibration, was_stated: bool) -> Calibration {
        let films: Vec<_> = self.0.iter().map(|&(score, label)| (calibration.probability(score), label)).collect();
        let is_right = |threshold: f32, (by_radiologist, least, fewest): (bool, f32, usize)| {
            let said = films.iter().filter(|(it, label)| *it >= threshold && label.by_radiologist == by_radiologist);
            let (count, right) = (said.clone().count(), said.filter(|(_, label)| label.present).count());
            (count >= fewest).then_some(right as f32 >= least * count as f32)
        };
        let by_either = |threshold| LEAST_PRECISION.into_iter().filter_map(|it| is_right(threshold, it)).max();
        let steps = || (0..100_u8).map(|step| f32::from(step) / 100.0);
        let mut higher = steps().map(|step| calibration.threshold + step).take_while(|&it| it < Thresholds::NEVER);
        let mut lower = steps().map(|step| calibration.threshold - step).take_while(|&it| it > 0.0);
        let threshold = higher
            .find(|&it| by_either(it).unwrap_or(was_stated))
            .or_else(|| lower.find(|&it| is_right(it, LEAST_PRECISION[0]) == Some(true)));
        let calibration = Calibration { threshold: threshold.unwrap_or(Thresholds::NEVER), ..calibration };

        // The films are sorted, and so are these.
        let those = |wanted: fn(Label) -> bool| {
            Vec::from_iter(films.iter().filter(|it| !it.1.outranked && wanted(it.1)).map(|it| it.0))
        };
        let (sure, clear) = (those(|it| it.present && it.by_radiologist), those(|it| !it.present));
        let cases = if sure.len() >= LEAST_CASES[1] { sure } else { those(|it| it.present) };
        if cases.len() < LEAST_CASES[0] {
            return calibration;
        }
        let under_most = cases[(cases.len() - 1) / 2].min(calibration.thresholds().possible);
        let unstated = clear.partition_point(|&it| it < calibration.threshold);
        let doubted = unstated.saturating_sub((MOST_DOUBTS * clear.len() as f32) as usize);
        let possible = clear.get(doubted).map_or(under_most, |&it| it.max(under_most));
        Calibration { possible: Some(possible), ruled_out: lowest_but_few(&cases), ..calibration }
    }
}

/// Of sorted probabilities. A new case falls under the k-th of n with a chance of k in n + 1. Where even the first is too high
/// for that, a normal distribution of their log-odds may reach further down.
fn lowest_but_few(cases: &[f32]) -> f32 {
    let ((missed, deviations), count) = (MISSED, cases.len() as f32);
    let mean = cases.iter().map(|&it| logit(it)).sum::<f32>() / count;
    let variance = cases.iter().map(|&it| (logit(it) - mean).powi(2)).sum::<f32>() / (count - 1.0);
    match (missed * (count + 1.0)) as usize {
        0 => cases[0].min(sigmoid(mean - deviations * variance.sqrt())),
        rank => cases[rank - 1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Films with evenly spaced probabilities, of which `has_it` says which have the finding.
    fn bounded(films: u16, by_radiologist: bool, has_it: impl Fn(u16) -> bool) -> Thresholds {
        let film = |at: u16| {
            (
                logit((f32::from(at) + 0.5) / f32::from(films)),
                Label { present: has_it(at), by_radiologist, outranked: false },
            )
        };
        let calibration = Calibration { threshold: 0.2, ..Calibration::default() };
        HeldOut((0..films).map(film).collect()).bound(calibration, false).thresholds()
    }

    #[test]
    fn a_statement_must_be_right_half_of_the_time_by_radiologists_and_a_third_by_mined_labels() {
        let [by_radiologists, mined] = [true, false].map(|it| bounded(100, it, |at| at >= 80).present);
        assert!((by_radiologists - 0.6).abs() < 0.011 && (mined - 0.4).abs() < 0.011, "{by_radiologists} {mined}");
        assert!(!bounded(100, false, |at| at % 10 == 0).can_state());
        let faint = |at: u8| {
            (logit(0.1 + f32::from(at) / 1000.0), Label { present: at > 3, by_radiologist: true, outranked: false })
        };
        let lowered = HeldOut((0..12).map(faint).collect()).bound(Calibration::default(), false).threshold;
        assert!((0.085..0.105).contains(&lowered), "{lowered}");
        assert!(!bounded(5, true, |_| true).can_state(), "five films show nothing");
    }

    #[test]
    fn a_finished_threshold_moves_only_where_enough_films_speak_for_it() {
        let moves = |films: u16, has_it: &dyn Fn(u16) -> bool, wanted: f32| {
            let label = |at| Label { present: has_it(100 * at / films), by_radiologist: true, outranked: false };
            let film = |at: u16| (logit((f32::from(at) + 0.5) / f32::from(films)), label(at));
            HeldOut((0..films).map(film).collect()).bears_out(Calibration::default(), wanted)
        };
        let both_ways = |films, has_it: &dyn Fn(u16) -> bool| [0.3, 0.7].map(|wanted| moves(films, has_it, wanted));
        assert_eq!(both_ways(100, &|at| at >= 30), [true, false]);
        assert_eq!(both_ways(100, &|at| at >= 70), [false, true]);
        assert_eq!(both_ways(40, &|at| at >= 30), [false; 2], "eight films lie between");
        assert_eq!(both_ways(100, &|at| at >= 90), [false; 2], "ten films have it");
    }

    #[test]
    fn most_cases_are_at_least_possible_unless_that_doubts_too_many_films() {
        let (apart, mixed) = (bounded(200, true, |at| at >= 20), bounded(200, false, |at| at % 10 == 0));
        assert!((apart.possible - 0.12).abs() < 0.01 && (mixed.possible - 0.95).abs() < 0.01, "{apart:?} {mixed:?}");
    }

    #[test]
    fn about_three_in_a_hundred_cases_are_ruled_out_and_none_where_cases_are_few() {
        assert!((bounded(200, true, |_| true).ruled_out - 5.5 / 200.0).abs() < 1e-4);
        assert!((0.3..0.8).contains(&bounded(100, true, |at| at >= 80).ruled_out));
        assert_eq!(bounded(100, true, |at| at >= 90).ruled_out, 0.0);
    }
}
