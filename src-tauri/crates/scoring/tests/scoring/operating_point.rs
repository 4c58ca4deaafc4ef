use scoring::{Tally, balance};

/// Positives score evenly from `-2 + bias` to `3 + bias`, and half as many again negatives from `-3 + bias` to
/// `2 + bias`. So without a bias, there are three false alarms for every two misses.
fn tally(positives: usize, bias: f32) -> Tally {
    let stated = |cases: usize, lowest: f32| {
        (0..cases).filter(|&case| lowest + 5.0 * (case as f32 + 0.5) / cases as f32 + bias > 0.0).count() as f64
    };
    let found = stated(positives, -2.0);
    Tally { found, missed: positives as f64 - found, false_alarms: stated(positives * 3 / 2, -3.0) }
}

#[test]
fn each_finding_is_shifted_against_its_own_bias_unless_it_is_rare_or_does_not_respond() {
    let tallies = |shifts: &[f32]| {
        let [shy, eager, rare, _] = shifts.try_into().unwrap();
        Ok::<_, ()>(vec![tally(100, shy - 1.3), tally(100, eager + 2.1), tally(8, rare - 1.3), tally(100, -1.3)])
    };
    let [shy, eager, rare, deaf] = balance(&[0.0, 0.0, 0.5, 0.5], tallies).unwrap().try_into().unwrap();
    assert!((shy - 1.3).abs() < 0.11 && (eager + 2.1).abs() < 0.11, "{shy} {eager}");
    assert_eq!((rare, deaf), (0.5, 0.5));
}
