//! Chooses, on the validation patients, how readily a draft states a finding.

use hergen::Config;
use scoring::{ReportCase, Tally};

use super::evaluation::{History, draft_cases};
use crate::Result;
use crate::run::{Context, Parts, Subset};

/// See `DecodingConfig::negation_penalty`.
const NEGATION_PENALTIES: [f32; 5] = [0.0, 0.5, 1.0, 1.5, 2.0];
/// The steps of a bisection, in logits.
const SHIFT_STEPS: [f32; 5] = [1.6, 0.8, 0.4, 0.2, 0.1];
/// The balance that is aimed at. Seeking each finding's best F1 would fit a few dozen cases' luck.
const FALSE_ALARMS_PER_MISS: f64 = 1.5;
/// With fewer cases of a finding, its shift stays as it is.
const LEAST_CASES: f64 = 10.0;

pub fn calibrate(model: &mut Parts<Config>, subsets: &[&Subset], context: Context) -> Result<()> {
    let drafts = |model: &Parts<Config>| -> Result<Vec<Vec<ReportCase>>> {
        subsets.iter().map(|subset| draft_cases(model, subset, History::Own, context)).collect()
    };
    let mut best = (f64::MIN, 0.0, Vec::new());
    for penalty in NEGATION_PENALTIES {
        model.config.decoding.negation_penalty = penalty;
        let drafts = drafts(model)?;
        let f1 = drafts.iter().map(|cases| scoring::finding_f1(cases)).sum::<f64>() / subsets.len() as f64;
        context.place.monitor.note(&format!("negation penalty {penalty}: finding F1 {f1:.3}"));
        if f1 > best.0 {
            best = (f1, penalty, drafts.concat());
        }
    }
    let (_, penalty, mut cases) = best;
    model.config.decoding.negation_penalty = penalty;
    if model.config.projection.finding_width == 0 {
        return Ok(());
    }

    for step in SHIFT_STEPS {
        let directions: Vec<f32> = scoring::tally_findings(&cases).into_iter().map(direction).collect();
        if directions.iter().all(|&direction| direction == 0.0) {
            break;
        }
        for (shift, direction) in model.config.decoding.finding_shifts.iter_mut().zip(directions) {
            *shift += direction * step;
        }
        cases = drafts(model)?.concat();
        context
            .place
            .monitor
            .note(&format!("findings shifted by {step}: finding F1 {:.3}", scoring::finding_f1(&cases)));
    }
    Ok(())
}

/// One to state a finding more readily, minus one for less, and zero to leave it.
fn direction(Tally { found, missed, false_alarms }: Tally) -> f32 {
    let wanted = FALSE_ALARMS_PER_MISS * missed - false_alarms;
    // One case more or less cannot bring the balance nearer than this.
    if found + missed < LEAST_CASES || wanted.abs() <= FALSE_ALARMS_PER_MISS { 0.0 } else { wanted.signum() as f32 }
}
