use scoring::{Ranked, Rankings};

fn ranked(cases: &[(f32, bool)]) -> Ranked {
    Ranked::new(cases.iter().map(|&(score, truth)| (score, Some(truth))))
}

#[test]
fn the_area_counts_each_pair_and_a_tie_as_half() {
    assert_eq!(ranked(&[(0.1, false), (0.4, false), (0.35, true), (0.8, true)]).auc(), Some(0.75));
    assert_eq!(ranked(&[(0.5, false), (0.5, true), (0.9, true)]).auc(), Some(0.75));
    assert_eq!(ranked(&[(0.5, true)]).auc(), None);
    assert_eq!(Ranked::new([(0.1, Some(false)), (0.0, None), (0.2, Some(true))].into_iter()).auc(), Some(1.0));
}

#[test]
fn a_paired_interval_sees_a_gain_that_two_separate_ones_hide() {
    let patients: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    let reader = |skill: f32| {
        let case = |number: usize| ((number * 37 % 101) as f32 / 101.0 + skill * (number % 2) as f32, number % 2 == 1);
        [ranked(&(0..200).map(case).collect::<Vec<_>>())]
    };
    let (rankings, better, worse) = (Rankings::new(patients.iter().map(String::as_str)), reader(0.25), reader(0.2));
    let [high, low] = [&better, &worse].map(|reader| rankings.macro_auc("auc", reader).unwrap());
    let gain = rankings.gain("gain", &better, &worse).unwrap();
    assert!(high.interval[0] < low.interval[1] && gain.interval[0] > 0.0, "{gain:?}");
    assert!((gain.value - (high.value - low.value)).abs() < 1e-12);
}

#[test]
fn the_curves_pass_tied_cases_together_and_leave_out_the_unknown() {
    let cases = [(0.75, Some(true)), (0.5, Some(true)), (0.5, Some(false)), (0.25, Some(false)), (1.0, None)];
    let ranked = Ranked::new(cases.into_iter());
    assert_eq!(ranked.roc(), [[0.0, 0.0], [0.0, 0.5], [0.5, 1.0], [1.0, 1.0]]);
    assert_eq!(ranked.calibration(3), [[0.5, 0.5]]);
    let apart = Ranked::new((0..8_u8).map(|case| (f32::from(case) / 8.0, Some(case >= 5))));
    assert_eq!(apart.calibration(4), [[0.1875, 0.0], [0.6875, 0.75]]);
}
