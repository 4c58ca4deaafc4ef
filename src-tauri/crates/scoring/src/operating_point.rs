//! Balances each finding's misses against its false alarms.

use crate::Tally;

/// The steps of a bisection, in logits.
const STEPS: [f32; 5] = [1.6, 0.8, 0.4, 0.2, 0.1];
/// The balance that is aimed at. Seeking each finding's best F1 would fit a few dozen cases' luck.
const FALSE_ALARMS_PER_MISS: f64 = 1.5;
/// With fewer cases of a finding, its shift stays as it is.
const LEAST_CASES: f64 = 10.0;

/// Searches from `start` for the shifts that balance the findings best, where a higher shift states one more readily.
/// `tally` gives each finding's outcome under some shifts. A finding that no shift helps keeps its own.
pub fn balance<E>(start: &[f32], mut tally: impl FnMut(&[f32]) -> Result<Vec<Tally>, E>) -> Result<Vec<f32>, E> {
    let mut shortfalls_at = |shifts: &[f32]| Ok(tally(shifts)?.into_iter().map(shortfall).collect::<Vec<_>>());
    let (mut shifts, mut shortfalls) = (start.to_vec(), shortfalls_at(start)?);
    let (mut best, mut least) = (start.to_vec(), shortfalls.clone());
    for step in STEPS {
        if shortfalls.iter().all(|&shortfall| shortfall == 0.0) {
            break;
        }
        for (shift, shortfall) in shifts.iter_mut().zip(shortfalls).filter(|(_, shortfall)| *shortfall != 0.0) {
            *shift += step.copysign(shortfall as f32);
        }
        shortfalls = shortfalls_at(&shifts)?;
        for (finding, &shortfall) in shortfalls.iter().enumerate().take(start.len()) {
            if shortfall.abs() < least[finding].abs() {
                (best[finding], least[finding]) = (shifts[finding], shortfall);
            }
        }
    }
    Ok(best)
}

/// How many false alarms the balance lacks; negative where there are too many.
fn shortfall(Tally { found, missed, false_alarms }: Tally) -> f64 {
    let lacking = FALSE_ALARMS_PER_MISS * missed - false_alarms;
    // One case more or less cannot bring the balance nearer than this.
    if found + missed < LEAST_CASES || lacking.abs() <= FALSE_ALARMS_PER_MISS { 0.0 } else { lacking }
}
