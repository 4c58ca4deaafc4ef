//! Fits the scales and biases that turn ProTrans's similarities into probabilities. Classes are weighted equally, so a
//! probability carries no data set's prevalence.

use protrans::{Calibration, Config};

use super::evaluation::{comparer, judge};
use crate::Result;
use crate::method::{Context, Parts, Subset};

pub fn fit(model: &Parts<Config>, subsets: &[&Subset], context: Context) -> Result<Calibration> {
    let (mut progressions, mut presences) = (Vec::new(), Vec::new());
    let comparer = comparer(model, context)?;
    for subset in subsets {
        let outcomes = judge(model, subset, context)?.into_iter();
        progressions.extend(outcomes.map(|outcome| (outcome.evidence.progression, outcome.row.progression as usize)));
        // Each study beside itself, because pairs.csv leaves out the patients who have nothing.
        presences.extend(context.in_batches("Calibrating", &subset.cases, |batch| {
            let features = context.features.load_plain(batch)?;
            let evidence = comparer.weigh(&features.iter().map(|image| [image; 2]).collect::<Vec<_>>())?;
            let labelled = batch.iter().zip(evidence).flat_map(|(&case, evidence)| {
                let shown = move |finding| context.corpus.cases[case].shows(finding).map(usize::from);
                evidence.into_iter().filter_map(move |evidence| Some((evidence.presence[1], shown(evidence.finding)?)))
            });
            Ok(labelled.collect())
        })?);
    }
    let neutral = Calibration::default();
    let (progression_scale, stable_bias) =
        best_fit::<_, 3>(&progressions, |(progression_scale, stable_bias), logits| {
            Calibration { progression_scale, stable_bias, ..neutral }.progression(logits)
        });
    let (presence_scale, presence_bias) = best_fit::<_, 2>(&presences, |(presence_scale, presence_bias), logit| {
        let present = Calibration { presence_scale, presence_bias, ..neutral }.presence(logit);
        [1.0 - present, present]
    });
    Ok(Calibration { progression_scale, stable_bias, presence_scale, presence_bias })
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
