use scoring::{ModelComparison, Outcome, Score, quotient};

/// A mean over patients who differ far more among themselves than two models do.
fn score(name: &str, patients: usize, shift: impl Fn(usize) -> f64) -> Score {
    let names: Vec<_> = (0..patients).map(|patient| patient.to_string()).collect();
    let rows = names.iter().enumerate().map(|(at, name)| (name.as_str(), [(at % 7) as f64 / 7.0 + shift(at), 1.0]));
    quotient(name, &rows.collect::<Vec<_>>(), 0.0).unwrap()
}

fn model_comparison(patients: usize, shifts: &[(&str, f64)]) -> ModelComparison {
    let side = |share: f64| Vec::from_iter(shifts.iter().map(|(name, it)| score(name, patients, |_| share * it)));
    ModelComparison::new(&side(1.0), &side(0.0), patients)
}

#[test]
fn a_small_gain_on_every_patient_shows_although_the_two_intervals_overlap() {
    let [new, former] = [0.01, 0.0].map(|shift| score("rouge_l", 40, |_| shift));
    assert!(new.interval[0] < former.interval[1]);
    let found = model_comparison(40, &[("rouge_l", 0.01)]);
    assert!(found.gains[0].interval.iter().all(|end| (end - 0.01).abs() < 1e-9), "{found:?}");
    assert_eq!(found.outcome, Outcome::Better);
    assert!(
        found.summary.starts_with("On 40 held-out patients, the new model is better than the former one at follow")
    );
}

#[test]
fn gains_that_go_both_ways_and_too_few_patients_decide_nothing() {
    let uneven = score("rouge_l", 40, |patient| if patient % 2 == 0 { 0.3 } else { -0.28 });
    let found = ModelComparison::new(&[uneven], &[score("rouge_l", 40, |_| 0.0)], 40);
    assert!(found.outcome == Outcome::Undecided && found.gains[0].value > 0.0, "{found:?}");
    assert_eq!(model_comparison(40, &[("rouge_l", 0.0)]).outcome, Outcome::Undecided);
    assert!(
        model_comparison(19, &[("rouge_l", 0.2)])
            .summary
            .ends_with("from the former one. It takes at least 20 to show a difference.")
    );
}

#[test]
fn better_wording_does_not_make_up_for_worse_findings_and_a_larger_error_is_worse() {
    let found = model_comparison(40, &[("plan_macro_f1", -0.1), ("finding_macro_f1", 0.1), ("bleu_4", 0.2)]);
    assert_eq!(found.outcome, Outcome::Worse);
    assert!(found.summary.ends_with("at stating the right findings, though better at using the reports' phrases."));
    assert_eq!(
        [0.01, -0.01].map(|it| model_comparison(40, &[("ratio_error", it)]).outcome),
        [Outcome::Worse, Outcome::Better]
    );
}
