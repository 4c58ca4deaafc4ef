use clinical::Finding;
use scoring::{ModelComparison, Outcome, Score, proportion, quotient};

/// A mean over patients who differ far more among themselves than two models do.
fn score(name: &str, patients: usize, shift: impl Fn(usize) -> f64) -> Score {
    let names: Vec<_> = (0..patients).map(|patient| patient.to_string()).collect();
    let rows = names.iter().enumerate().map(|(at, name)| (name.as_str(), [(at % 7) as f64 / 7.0 + shift(at), 1.0]));
    quotient(name, &rows.collect::<Vec<_>>(), 0.0).unwrap()
}

fn model_comparison(patients: usize, shifts: &[(&str, f64)]) -> ModelComparison {
    let side = |share: f64| Vec::from_iter(shifts.iter().map(|(name, it)| score(name, patients, |_| share * it)));
    ModelComparison::new(&side(1.0), &side(0.0), patients, &[])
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
    let found = ModelComparison::new(&[uneven], &[score("rouge_l", 40, |_| 0.0)], 40, &[]);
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

/// Two models, of which the new one has the better F1. Each share has its name, its cases, and how many hold by the former and
/// by the new model.
fn with_shares(shares: &[(&str, usize, [usize; 2])]) -> ModelComparison {
    let side = |model: usize| {
        let share = |&(name, cases, held): &(&str, usize, [usize; 2])| {
            let patients: Vec<_> = (0..cases).map(|patient| patient.to_string()).collect();
            proportion(name, patients.iter().enumerate().map(|(at, it)| (it.as_str(), at < held[model])), 0.0).unwrap()
        };
        Vec::from_iter(shares.iter().map(share).chain([score("plan_macro_f1", 60, |_| 0.1 * model as f64)]))
    };
    ModelComparison::new(&side(1), &side(0), 60, &[Finding::Pneumothorax, Finding::Effusion])
}

#[test]
fn a_better_mean_hides_no_harm() {
    for (name, held, meaning) in [
        ("plan_sensitivity_effusion", [27, 2], "finding effusion"),
        ("plan_false_alarms_effusion", [2, 20], "avoiding false alarms of effusion"),
        ("denied_when_present_pneumothorax", [0, 12], "avoiding false denials of pneumothorax"),
        ("reassured_when_ill", [1, 14], "not reassuring on ill films"),
    ] {
        let found = with_shares(&[(name, 40, held)]);
        assert!(found.outcome == Outcome::Worse && found.summary.contains(&format!("former one at {meaning}, though")));
        assert_eq!(with_shares(&[(name, 40, [held[1], held[0]])]).outcome, Outcome::Better);
    }
}

#[test]
fn harm_on_too_few_cases_is_named_and_keeps_a_model_from_being_called_better() {
    let effusion = ("plan_sensitivity_effusion", 40, [20, 25]);
    let found = with_shares(&[effusion, ("alarms_on_normal", 5, [0, 4]), ("plan_sensitivity_pneumothorax", 9, [3, 1])]);
    assert_eq!(found.outcome, Outcome::Undecided);
    assert!(found.summary.ends_with(
        "too few to judge, of pneumothorax, normal films. It may be worse at finding pneumothorax (by 2 of 9 cases) \
         and at leaving normal films alone (by 4 of 5 cases)."
    ));
    let sound = with_shares(&[effusion, ("alarms_on_normal", 30, [3, 4])]);
    assert!(sound.outcome == Outcome::Better && sound.summary.ends_with("too few to judge, of pneumothorax."));
}
