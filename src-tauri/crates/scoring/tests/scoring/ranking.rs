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
