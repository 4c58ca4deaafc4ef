//! Fits the scales and biases that turn ProTrans's similarities into probabilities. Classes are weighted equally, so a
//! probability carries no data set's prevalence.

use std::collections::HashSet;

use clinical::Progression;
use protrans::{Calibration, Config, Evidence, TwoQuestions};
use sight::sigmoid;

use super::evaluation::judge;
use super::made::is_sharp;
use super::outlined::further_pairs;
use super::subtraction::{is_called, nth_smallest};
use crate::Result;
use crate::corpus::Subset;
use crate::method::{Context, Parts};

/// Nothing is stated on less than this difference of similarities, over the temperature, however quiet the validation
/// pairs are. Mined labels flatten the probabilities, so those alone cannot say what is worth stating.
const LEAST_LEAD: f32 = 1.0;
/// "Unchanged" reassures, and so needs more.
const STABLE_LEAD: f32 = 2.0;
/// Fewer of the radiologists' rows than this cannot stand in for the mined ones.
const LEAST_ROWS: usize = 60;
/// Of the radiologists' stable rows, the share on which a change may be stated.
const MOST_UNFOUNDED: f32 = 0.1;
/// However quiet those rows are, a stated direction must be likelier than all else together.
const LEAST_CHANGE: f32 = 0.5;
/// How often "unchanged" must be right, were changes and no change equally common.
const UNCHANGED_RIGHT: f32 = 0.9;
/// The patients on whom that must have been right. A threshold that rested on a dozen was wrong three times as often on others.
const LEAST_UNCHANGED: usize = 30;
/// A finished model keeps its calibration unless each class has so many validation rows, and so many pairs are quiet.
const LEAST_TO_MOVE: usize = 25;

/// One labelled change, before calibration.
#[derive(Clone, Copy)]
struct Sample {
    logits: [f32; 3],
    step: f32,
    /// Whether sight sees the finding on the prior, and on the current film.
    called: [bool; 2],
    truth: Progression,
    /// The number of the patient's first case.
    patient: usize,
}

pub fn fit(model: &Parts<Config>, is_finished: bool, subsets: &[&Subset], context: Context) -> Result<Calibration> {
    let (mut by_radiologists, mut samples, mut presences) = (Vec::new(), Vec::new(), Vec::new());
    // For each pair of normal films, every finding.
    let mut normal = Vec::<Vec<_>>::new();
    for subset in subsets {
        let further = further_pairs(context.corpus, &subset.cases, &model.config.findings);
        // With the quiet pairs, because pairs.csv leaves out the patients who have nothing.
        let (outcomes, pairing) = judge(model, subset, &further, true, context)?;
        let is_normal = |case: &usize| context.corpus.cases[*case].is_normal() && is_sharp(*case, context);
        for outcome in &outcomes {
            let seen = pairing.glances(outcome.cases)?;
            let sample = |evidence: &Evidence, truth| Sample {
                logits: evidence.progression,
                step: evidence.step,
                called: [0, 1].map(|film| seen.as_ref().is_none_or(|seen| is_called(&seen[film], evidence.finding))),
                truth,
                patient: outcome.cases[1] - context.corpus.cases[outcome.cases[1]].priors,
            };
            if outcome.cases.iter().all(is_normal) {
                normal.push(outcome.evidence.iter().map(|it| sample(it, Progression::Stable)).collect());
            }
            let own = outcome.rows.iter().map(|row| sample(&outcome.evidence[row.number], row.truth));
            samples.extend(own.clone());
            by_radiologists.extend(own.filter(|_| context.corpus.sets[subset.set].outlined));
            for time in 0..2 {
                let shown = |finding| context.corpus.cases[outcome.cases[time]].shows(finding).map(usize::from);
                presences
                    .extend(outcome.evidence.iter().filter_map(|it| Some((it.presence[time], shown(it.finding)?))));
            }
        }
    }
    let is_outlined = by_radiologists.len() >= LEAST_ROWS;
    let deciding = if is_outlined { &by_radiologists } else { &samples };
    let classes = Progression::ALL.map(|class| deciding.iter().filter(|it| it.truth == class).count());
    let needs_normal = !is_outlined && model.config.most_false_changes > 0.0;
    if is_finished && classes.into_iter().chain(needs_normal.then_some(normal.len())).any(|it| it < LEAST_TO_MOVE) {
        let ([improved, stable, worsened], normal) = (classes, normal.len());
        context.place.monitor.note(&format!(
            "The thresholds stay as they were. Moving them takes {LEAST_TO_MOVE} validation cases of each kind, and there are \
             {improved} improved, {stable} stable and {worsened} worsened, and {normal} pairs of normal films."
        ));
        return Ok(model.config.calibration);
    }
    let mut fitted = Calibration::default();
    (fitted.presence_scale, fitted.presence_bias) =
        best_fit(&presences, |(scale, bias), logit| yes_or_no(logit * scale + bias));
    if model.config.most_false_changes == 0.0 {
        let samples: Vec<_> = samples.iter().map(|it| (it.logits, it.truth as usize)).collect();
        (fitted.progression_scale, fitted.stable_bias) =
            best_fit(&samples, |(progression_scale, stable_bias), logits| {
                Calibration { progression_scale, stable_bias, ..fitted }.progression(logits, 0.0)
            });
        return Ok(fitted);
    }

    let mut questions = two_questions(deciding, is_outlined);
    let calibration = Calibration { questions: Some(questions), ..fitted };
    // A plan tells a change only of what the fuller film shows.
    let surest = |sample: &Sample| {
        let [improved, _, worsened] = calibration.progression(sample.logits, sample.step);
        (improved * f32::from(sample.called[0])).max(worsened * f32::from(sample.called[1]))
    };
    if is_outlined {
        let stable = by_radiologists.iter().filter(|it| it.truth == Progression::Stable);
        questions.change_from = exceeded_by(MOST_UNFOUNDED, stable.map(surest)).max(LEAST_CHANGE);
        (questions.direction_from, questions.stable_from) = (0.5, unchanged_from(&by_radiologists, &calibration));
    } else {
        // Only for want of better: many films that mined labels call normal are not.
        let on_normal = normal.iter().map(|findings| findings.iter().map(surest).fold(0.0, f32::max));
        questions.change_from = exceeded_by(model.config.most_false_changes, on_normal);
    }
    Ok(Calibration { questions: Some(questions), ..fitted })
}

/// What at most `share` of `values` lie above.
fn exceeded_by(share: f32, values: impl Iterator<Item = f32> + Clone) -> f32 {
    let above = (share * values.clone().count() as f32) as usize;
    (-nth_smallest(values.map(|value| -value), above)).max(0.0)
}

/// The lowest probability of no change above which that is right often enough, or else 1.
fn unchanged_from(samples: &[Sample], calibration: &Calibration) -> f32 {
    let is_sound = |&threshold: &f32| {
        let is_said =
            |it: &&Sample| it.called == [true; 2] && calibration.progression(it.logits, it.step)[1] > threshold;
        let rows = |is_stable: bool| samples.iter().filter(move |it| (it.truth == Progression::Stable) == is_stable);
        let share = |is_stable| rows(is_stable).filter(is_said).count() as f32 / rows(is_stable).count().max(1) as f32;
        let patients: HashSet<_> = rows(true).filter(is_said).map(|it| it.patient).collect();
        patients.len() >= LEAST_UNCHANGED && share(true) >= UNCHANGED_RIGHT * (share(true) + share(false))
    };
    (50..100_u8).map(|percent| f32::from(percent) / 100.0).find(is_sound).unwrap_or(1.0)
}

fn yes_or_no(logit: f32) -> [f32; 2] {
    [sigmoid(-logit), sigmoid(logit)]
}

/// Sight's step gets a say only `with_steps`: mined labels would fit it to their noise.
fn two_questions(samples: &[Sample], with_steps: bool) -> TwoQuestions {
    let answers =
        || samples.iter().map(|it| (TwoQuestions::logits(it.logits), it.step * f32::from(with_steps), it.truth));
    let changes = answers().map(|([change, _], step, truth)| ([change, step.abs(), 1.0], truth != Progression::Stable));
    let [change_scale, change_step, even_bias] = logistic(&changes.collect::<Vec<_>>());
    let directions = answers().filter(|(.., truth)| *truth != Progression::Stable);
    let directions = directions.map(|([_, way], step, truth)| ([way, step, 0.0], truth == Progression::Worsened));
    let [direction_scale, direction_step, _] = logistic(&directions.collect::<Vec<_>>());
    // Two of the three equal classes are changes.
    let change_bias = even_bias + std::f32::consts::LN_2;
    TwoQuestions {
        change_scale,
        change_bias,
        direction_scale,
        direction_from: sigmoid(LEAST_LEAD * direction_scale),
        stable_from: sigmoid(STABLE_LEAD * change_scale - change_bias),
        step_scales: [change_step, direction_step],
        change_from: 0.0,
    }
}

/// Two scales and a bias by logistic regression, with both classes weighted alike. The first scale stays above zero, and the
/// second does not fall under it. Neutral if a class has no sample.
fn logistic(samples: &[([f32; 3], bool)]) -> [f32; 3] {
    const BOUNDS: [[f32; 2]; 3] = [[0.05, 3.0], [0.0, 3.0], [-6.0, 6.0]];
    const RATE: f32 = 0.05;
    let counts = [false, true].map(|class| samples.iter().filter(|sample| sample.1 == class).count() as f32);
    let mut weights = [1.0, 0.0, 0.0];
    for _ in (0..4000).filter(|_| !counts.contains(&0.0)) {
        let mut slopes = [0.0; 3];
        for &(inputs, truth) in samples {
            let said = sigmoid(inputs.iter().zip(weights).map(|(input, weight)| input * weight).sum());
            let error = (said - f32::from(truth)) / counts[usize::from(truth)];
            slopes.iter_mut().zip(inputs).for_each(|(slope, input)| *slope += error * input);
        }
        weights = std::array::from_fn(|at| (weights[at] - RATE * slopes[at]).clamp(BOUNDS[at][0], BOUNDS[at][1]));
    }
    weights
}

/// The scale and bias, on a grid, under which `samples` are likeliest. Neutral if a class has no sample.
fn best_fit<Logits: Copy, const CLASSES: usize>(
    samples: &[(Logits, usize)],
    probabilities: impl Fn((f32, f32), Logits) -> [f32; CLASSES],
) -> (f32, f32) {
    const NEUTRAL: (f32, f32) = (1.0, 0.0);
    let counts: [usize; CLASSES] =
        std::array::from_fn(|class| samples.iter().filter(|sample| sample.1 == class).count());
    if counts.contains(&0) {
        return NEUTRAL;
    }
    let loss = |setting: (f32, f32)| -> f32 {
        samples
            .iter()
            .map(|&(logits, class)| -probabilities(setting, logits)[class].max(1e-6).ln() / counts[class] as f32)
            .sum()
    };
    let grid =
        (1..=30_u8).flat_map(|scale| (-20..=20_i8).map(move |bias| (f32::from(scale) / 20.0, f32::from(bias) / 10.0)));
    grid.map(|setting| (loss(setting), setting))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(NEUTRAL, |(_, setting)| setting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unchanged_needs_enough_patients_on_whom_it_was_right_and_few_on_whom_it_was_not() {
        let sample = |patient, truth, stable| Sample {
            logits: [0.0, stable, 0.0],
            step: 0.0,
            called: [true; 2],
            truth,
            patient,
        };
        let threshold = |patients: usize, misread: usize| {
            let stable = (0..60).map(|row| sample(row % patients, Progression::Stable, 3.0));
            let changed = (0..60).map(|row| sample(row, Progression::Worsened, if row < misread { 3.0 } else { -3.0 }));
            unchanged_from(&stable.chain(changed).collect::<Vec<_>>(), &Calibration::default())
        };
        assert_eq!([threshold(30, 6), threshold(29, 0), threshold(30, 7)], [0.5, 1.0, 1.0]);
    }
}
