//! Fits the scales and biases that turn ProTrans's similarities into probabilities. Classes are weighted equally, so a
//! probability carries no data set's prevalence.

use dataset::Progression;
use protrans::{Calibration, Config, TwoQuestions};
use sight::sigmoid;

use super::evaluation::{judge, rows};
use crate::Result;
use crate::method::{Context, Parts, Subset};

/// A share that is right is not trusted on fewer directions than this.
const FEWEST_STATED: usize = 20;

pub fn fit(model: &Parts<Config>, subsets: &[&Subset], context: Context) -> Result<Calibration> {
    let (mut progressions, mut presences) = (Vec::new(), Vec::new());
    for subset in subsets {
        // With the quiet pairs, because pairs.csv leaves out the patients who have nothing.
        let (outcomes, _) = judge(model, subset, true, context)?;
        progressions.extend(rows(&outcomes).map(|(it, row)| (it.evidence[row.number].progression, row.truth as usize)));
        for (outcome, time) in outcomes.iter().flat_map(|outcome| [(outcome, 0), (outcome, 1)]) {
            let shown = |finding| context.corpus.cases[outcome.cases[time]].shows(finding).map(usize::from);
            presences.extend(outcome.evidence.iter().filter_map(|it| Some((it.presence[time], shown(it.finding)?))));
        }
    }
    let mut fitted = Calibration::default();
    (fitted.presence_scale, fitted.presence_bias) =
        best_fit(&presences, |(scale, bias), logit| yes_or_no(logit * scale + bias));
    if model.config.least_right > 0.0 {
        fitted.questions = Some(two_questions(&progressions, model.config.least_right));
    } else {
        (fitted.progression_scale, fitted.stable_bias) =
            best_fit(&progressions, |(progression_scale, stable_bias), logits| {
                Calibration { progression_scale, stable_bias, ..fitted }.progression(logits)
            });
    }
    Ok(fitted)
}

fn yes_or_no(logit: f32) -> [f32; 2] {
    [sigmoid(-logit), sigmoid(logit)]
}

fn two_questions(samples: &[([f32; 3], usize)], least_right: f32) -> TwoQuestions {
    let (stable, worsened) = (Progression::Stable as usize, Progression::Worsened as usize);
    let answers = || samples.iter().map(|&(logits, class)| (TwoQuestions::logits(logits), class));
    let changes: Vec<_> = answers().map(|([change, _], class)| (change, usize::from(class != stable))).collect();
    let (change_scale, even_bias) = best_fit(&changes, |(scale, bias), logit| yes_or_no(logit * scale + bias));
    let directions = answers().filter(|(_, class)| *class != stable);
    let mut directions: Vec<_> = directions.map(|([_, way], class)| (way, usize::from(class == worsened))).collect();
    let (direction_scale, _) = best_fit(&directions, |(scale, _), logit| yes_or_no(logit * scale));

    // The most directions, from the surest down, of which enough are right.
    directions.sort_by(|one, other| other.0.abs().total_cmp(&one.0.abs()));
    let (mut right, mut direction_from) = (0, least_right);
    for (stated, (logit, worse)) in (1..).zip(directions) {
        right += usize::from(usize::from(logit > 0.0) == worse);
        if stated >= FEWEST_STATED && right as f32 >= least_right * stated as f32 {
            direction_from = sigmoid(logit.abs() * direction_scale).min(least_right);
        }
    }
    // Two of the three equal classes are changes.
    TwoQuestions { change_scale, change_bias: even_bias + std::f32::consts::LN_2, direction_scale, direction_from }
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
