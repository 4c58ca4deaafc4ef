//! Chooses, on the validation patients, how readily a draft states a finding.

use hergen::Config;
use scoring::ReportCase;

use super::evaluation::{History, draft_cases};
use crate::Result;
use crate::corpus::Subset;
use crate::method::{Context, Parts};

/// See `DecodingConfig::negation_penalty`.
const NEGATION_PENALTIES: [f32; 5] = [0.0, 0.5, 1.0, 1.5, 2.0];
/// A finished model keeps its operating point unless so many validation studies have a finding, and so many have none.
const LEAST_STUDIES: usize = 30;

pub fn calibrate(model: &mut Parts<Config>, is_finished: bool, subsets: &[&Subset], context: Context) -> Result<()> {
    let cases = || subsets.iter().flat_map(|subset| &subset.cases).map(|&case| &context.corpus.cases[case]);
    let ill = cases().filter(|case| model.config.findings.iter().any(|&it| case.shows(it) == Some(true))).count();
    let normal = cases().filter(|case| case.is_normal()).count();
    if is_finished && ill.min(normal) < LEAST_STUDIES {
        context.place.monitor.note(&format!(
            "The operating point stays as it was. Moving it takes {LEAST_STUDIES} ill and {LEAST_STUDIES} normal validation \
             studies, and there are {ill} and {normal}."
        ));
        return Ok(());
    }
    let drafts = |model: &Parts<Config>| -> Result<Vec<Vec<ReportCase>>> {
        subsets.iter().map(|subset| draft_cases(model, subset, History::Own, context)).collect()
    };
    let mut best = (f64::MIN, 0.0);
    for penalty in NEGATION_PENALTIES {
        model.config.decoding.negation_penalty = penalty;
        let f1 = drafts(model)?.iter().map(|cases| scoring::finding_f1(cases)).sum::<f64>() / subsets.len() as f64;
        context.place.monitor.note(&format!("negation penalty {penalty}: finding F1 {f1:.3}"));
        if f1 > best.0 {
            best = (f1, penalty);
        }
    }
    model.config.decoding.negation_penalty = best.1;

    if model.config.projection.finding_width > 0 {
        let mut start = model.config.decoding.finding_shifts.clone();
        start.resize(model.config.findings.len(), 0.0);
        let tally = |shifts: &[f32]| -> Result<_> {
            model.config.decoding.finding_shifts = shifts.into();
            let cases = drafts(model)?.concat();
            let f1 = scoring::finding_f1(&cases);
            context.place.monitor.note(&format!("finding shifts {shifts:.1?}: finding F1 {f1:.3}"));
            Ok(scoring::tally_findings(&cases, &model.config.findings))
        };
        model.config.decoding.finding_shifts = scoring::balance(&start, tally)?;
    }
    Ok(())
}
