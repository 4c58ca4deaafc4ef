//! The rival that ProTrans has to beat: how much sight sees on the current film, less what it sees on the prior. No answer is
//! used to fit it.

use clinical::{Finding, Progression};
use scoring::{PairCase, ToldPair};
use sight::{Level, Observation};

use super::evaluation::{Outcome, rows};
use super::examples::fuller_image;
use crate::Result;
use crate::companions::Eyes;
use crate::method::Context;
use crate::pointing::{covers, peak};

/// Its answers to the questions that ProTrans's `cases` and `told` answer.
pub fn answers(
    outcomes: &[Outcome],
    (cases, told): (&[PairCase], &[ToldPair]),
    eyes: &Eyes,
    context: Context,
) -> Result<(Vec<PairCase>, Vec<ToldPair>)> {
    let steps = rows(outcomes).map(|(outcome, row)| Ok(step(&eyes.glances(outcome.cases)?, row.finding)));
    let steps = steps.collect::<Result<Vec<f32>>>()?;
    // It calls the third of the rows that moved least stable, as the balanced classes ask.
    let least = nth_smallest(steps.iter().map(|step| step.abs()), steps.len() / 3);
    let mut cases = cases.to_vec();
    for ((case, (outcome, row)), step) in cases.iter_mut().zip(rows(outcomes)).zip(steps) {
        case.probabilities = [-step, least, step];
        if case.peak_in_region.is_some() {
            let fuller = eyes.features.load_plain(&[outcome.cases[fuller_image(row.truth)]])?;
            let seen = eyes.observer.observe(&fuller[0])?;
            case.peak_in_region = Some(seen.finding(row.finding).is_some_and(|it| covers(&row.boxes, peak(&it.map))));
        }
    }

    // Of the findings that sight calls on either film, it states as many changes as ProTrans does, and as many stable.
    let mut steps = Vec::new();
    for outcome in outcomes {
        let seen = eyes.glances(outcome.cases)?;
        let called_step = |finding| seen.iter().any(|film| is_called(film, finding)).then(|| step(&seen, finding));
        steps.extend(outcome.known(context.corpus).map(|(_, finding, _)| called_step(finding)));
    }
    let said = || told.iter().flat_map(|pair| &pair.findings).filter_map(|told| told.said);
    let stable = said().filter(|&said| said == Progression::Stable).count();
    let sizes = || steps.iter().flatten().map(|step| step.abs());
    let (under, over) = (nth_smallest(sizes(), stable), -nth_smallest(sizes().map(|it| -it), said().count() - stable));
    let mut told = told.to_vec();
    for (told, step) in told.iter_mut().flat_map(|pair| &mut pair.findings).zip(&steps) {
        told.said = step.and_then(|step| match step.abs() {
            size if size > over => Some(if step > 0.0 { Progression::Worsened } else { Progression::Improved }),
            size => (size < under).then_some(Progression::Stable),
        });
    }
    Ok((cases, told))
}

fn step([prior, current]: &[Observation; 2], finding: Finding) -> f32 {
    current.step_from(prior, finding.on_film())
}

/// Counted from zero, and infinite past the last.
pub fn nth_smallest(values: impl Iterator<Item = f32>, number: usize) -> f32 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(number).copied().unwrap_or(f32::INFINITY)
}

pub fn is_called(film: &Observation, finding: Finding) -> bool {
    film.finding(finding).is_some_and(|it| it.level >= Level::Possible)
}
