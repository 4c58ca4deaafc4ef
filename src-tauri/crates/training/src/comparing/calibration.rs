//! Fits the scales and biases that turn ProTrans's similarities into probabilities. Classes are weighted equally, so a
//! probability carries no data set's prevalence.

use clinical::Progression;
use protrans::{Calibration, Config, TwoQuestions};
use sight::sigmoid;

use super::evaluation::{Outcome, judge, rows};
use super::made::is_sharp;
use super::subtraction::is_called;
use crate::Result;
use crate::corpus::Subset;
use crate::method::{Context, Parts};
use crate::pairing::Pairing;

/// Nothing is stated on less than this difference of similarities, over the temperature, however quiet the validation
/// pairs are. Mined labels flatten the probabilities, so those alone cannot say what is worth stating.
const LEAST_LEAD: f32 = 1.0;
/// "Unchanged" reassures, and so needs more.
const STABLE_LEAD: f32 = 2.0;

pub fn fit(model: &Parts<Config>, subsets: &[&Subset], context: Context) -> Result<Calibration> {
    let (mut progressions, mut presences) = (Vec::new(), Vec::new());
    let mut leads_on_normal = Vec::new();
    for subset in subsets {
        // With the quiet pairs, because pairs.csv leaves out the patients who have nothing.
        let (outcomes, pairing) = judge(model, subset, true, context)?;
        let is_normal = |case: &usize| context.corpus.cases[*case].is_normal() && is_sharp(*case, context);
        for outcome in outcomes.iter().filter(|outcome| outcome.cases.iter().all(is_normal)) {
            leads_on_normal.push(greatest_lead(outcome, &pairing)?);
        }
        progressions.extend(rows(&outcomes).map(|(it, row)| (it.evidence[row.number].progression, row.truth as usize)));
        for (outcome, time) in outcomes.iter().flat_map(|outcome| [(outcome, 0), (outcome, 1)]) {
            let shown = |finding| context.corpus.cases[outcome.cases[time]].shows(finding).map(usize::from);
            presences.extend(outcome.evidence.iter().filter_map(|it| Some((it.presence[time], shown(it.finding)?))));
        }
    }
    let mut fitted = Calibration::default();
    (fitted.presence_scale, fitted.presence_bias) =
        best_fit(&presences, |(scale, bias), logit| yes_or_no(logit * scale + bias));
    if model.config.most_false_changes > 0.0 {
        leads_on_normal.sort_by(|one, other| other.total_cmp(one));
        let allowed = (model.config.most_false_changes * leads_on_normal.len() as f32) as usize;
        let least_lead = leads_on_normal.get(allowed).map_or(LEAST_LEAD, |lead| lead.max(LEAST_LEAD));
        fitted.questions = Some(two_questions(&progressions, least_lead));
    } else {
        (fitted.progression_scale, fitted.stable_bias) =
            best_fit(&progressions, |(progression_scale, stable_bias), logits| {
                Calibration { progression_scale, stable_bias, ..fitted }.progression(logits)
            });
    }
    Ok(fitted)
}

/// The surest direction of a finding that a plan could state, which is one that sight calls on either film.
fn greatest_lead(outcome: &Outcome, pairing: &Pairing) -> Result<f32> {
    let seen = pairing.glances(outcome.cases)?;
    let called = outcome.evidence.iter().filter(|evidence| seen.iter().all(|seen| is_called(seen, evidence.finding)));
    Ok(called.map(|evidence| TwoQuestions::logits(evidence.progression)[1].abs()).fold(0.0, f32::max))
}

fn yes_or_no(logit: f32) -> [f32; 2] {
    [sigmoid(-logit), sigmoid(logit)]
}

fn two_questions(samples: &[([f32; 3], usize)], least_lead: f32) -> TwoQuestions {
    let (stable, worsened) = (Progression::Stable as usize, Progression::Worsened as usize);
    let answers = || samples.iter().map(|&(logits, class)| (TwoQuestions::logits(logits), class));
    let changes: Vec<_> = answers().map(|([change, _], class)| (change, usize::from(class != stable))).collect();
    let (change_scale, even_bias) = best_fit(&changes, |(scale, bias), logit| yes_or_no(logit * scale + bias));
    let directions = answers().filter(|(_, class)| *class != stable);
    let directions: Vec<_> = directions.map(|([_, way], class)| (way, usize::from(class == worsened))).collect();
    let (direction_scale, _) = best_fit(&directions, |(scale, _), logit| yes_or_no(logit * scale));
    let direction_from = sigmoid(least_lead * direction_scale);
    // Two of the three equal classes are changes.
    let change_bias = even_bias + std::f32::consts::LN_2;
    let stable_from = sigmoid(STABLE_LEAD * change_scale - change_bias);
    TwoQuestions { change_scale, change_bias, direction_scale, direction_from, stable_from }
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
