use scoring::{Contender, ModelComparison, Outcome, Score, Scoreboard, mean_over_seeds, proportion, quotient};

/// Each side has its scores and its findings.
fn compare(sides: [(&[Score], &[&str]); 2], patients: usize) -> ModelComparison {
    let findings = sides.map(|(_, findings)| Vec::from_iter(findings.iter().map(ToString::to_string)));
    let [new, former] = [0, 1].map(|side| Contender { scores: sides[side].0, findings: &findings[side] });
    ModelComparison::new(&Scoreboard::new(new, Some(former), patients))
}

/// A mean over patients who differ far more among themselves than two models do.
fn score(name: &str, patients: usize, shift: impl Fn(usize) -> f64) -> Score {
    let names: Vec<_> = (0..patients).map(|patient| patient.to_string()).collect();
    let rows = names.iter().enumerate().map(|(at, name)| (name.as_str(), [(at % 7) as f64 / 7.0 + shift(at), 1.0]));
    quotient(name, &rows.collect::<Vec<_>>(), 0.0).unwrap()
}

fn model_comparison(patients: usize, shifts: &[(&str, f64)]) -> ModelComparison {
    let side = |share: f64| Vec::from_iter(shifts.iter().map(|(name, it)| score(name, patients, |_| share * it)));
    compare([(&side(1.0), &[]), (&side(0.0), &[])], patients)
}

#[test]
fn a_small_gain_on_every_patient_shows_although_the_two_intervals_overlap() {
    let [new, former] = [0.01, 0.0].map(|shift| score("rouge_l", 40, |_| shift));
    assert!(new.interval[0] < former.interval[1]);
    let found = model_comparison(40, &[("rouge_l", 0.01)]);
    assert!(found.gains[0].interval.iter().all(|end| (end - 0.01).abs() < 1e-9), "{found:?}");
    assert_eq!(found.outcome, Outcome::Better);
    assert!(found.summary.starts_with("On 40 patients, the new model is better than the former one at follow"));
}

#[test]
fn gains_that_go_both_ways_and_too_few_patients_decide_nothing() {
    let uneven = score("rouge_l", 40, |patient| if patient % 2 == 0 { 0.3 } else { -0.28 });
    let found = compare([(&[uneven], &[]), (&[score("rouge_l", 40, |_| 0.0)], &[])], 40);
    assert!(found.outcome == Outcome::Undecided && found.gains[0].value > 0.0, "{found:?}");
    assert_eq!(model_comparison(40, &[("rouge_l", 0.0)]).outcome, Outcome::Undecided);
    assert!(
        model_comparison(19, &[("rouge_l", 0.2)])
            .summary
            .ends_with("from the former one. It takes at least 20 patients to show a difference.")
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
    with_findings(shares, [&["pneumothorax", "effusion"]; 2])
}

/// `findings` are the former model's and the new one's.
fn with_findings(shares: &[(&str, usize, [usize; 2])], findings: [&[&str]; 2]) -> ModelComparison {
    let side = |model: usize| {
        let share = |&(name, cases, held): &(&str, usize, [usize; 2])| {
            let patients: Vec<_> = (0..cases).map(|patient| patient.to_string()).collect();
            proportion(name, patients.iter().enumerate().map(|(at, it)| (it.as_str(), at < held[model])), 0.0).unwrap()
        };
        Vec::from_iter(shares.iter().map(share).chain([score("plan_macro_f1", 60, |_| 0.1 * model as f64)]))
    };
    compare([(&side(1), findings[1]), (&side(0), findings[0])], 60)
}

#[test]
fn a_better_mean_hides_no_harm() {
    for (name, held, meaning) in [
        ("plan_sensitivity_effusion", [27, 2], "finding effusion"),
        ("plan_false_alarms_effusion", [2, 20], "avoiding false alarms of effusion"),
        ("denied_when_present_pneumothorax", [0, 12], "avoiding false denials of pneumothorax"),
        ("sensitivity_pneumothorax", [30, 10], "finding pneumothorax"),
        ("changes_stated", [30, 0], "stating real changes"),
        ("reassured_when_ill", [1, 14], "not reassuring on ill films"),
    ] {
        let found = with_shares(&[(name, 40, held)]);
        assert!(found.outcome == Outcome::Worse && found.summary.contains(&format!("former one at {meaning}, though")));
        assert_eq!(with_shares(&[(name, 40, [held[1], held[0]])]).outcome, Outcome::Better);
    }
    let both =
        with_shares(&[("plan_sensitivity_effusion", 40, [27, 2]), ("plan_sensitivity_pneumothorax", 40, [27, 2])]);
    assert!(both.summary.contains("former one at finding pneumothorax, effusion, though"), "{both:?}");
}

#[test]
fn harm_on_too_few_cases_is_named_and_keeps_a_model_from_being_called_better() {
    let judged = [
        ("plan_sensitivity_effusion", 40, [20, 25]),
        ("plan_false_alarms_effusion", 20, [2, 2]),
        ("reassured_when_ill", 55, [1, 1]),
    ];
    let harms = [("alarms_on_normal", 5, [0, 4]), ("plan_sensitivity_pneumothorax", 9, [3, 1])];
    let found = with_shares(&[&judged[..], &harms].concat());
    assert_eq!(found.outcome, Outcome::Undecided);
    assert_eq!(
        found.summary,
        "On 60 patients, the new model gains at stating the right findings, but cannot yet be called better than the former one. \
         It may be worse at leaving normal films alone (by 4 of 5 cases) and at finding pneumothorax (by 2 of 9 cases). \
         There were under 20 cases, too few to judge, of pneumothorax, normal films."
    );
    for harm in harms {
        assert_eq!(with_shares(&[harm]).outcome, Outcome::Undecided, "{harm:?}");
    }
    let changes = with_shares(&[("changes_stated", 30, [9, 9])]);
    assert!(changes.summary.ends_with("effusion, pairs of normal films."), "{changes:?}");
    let sound = with_shares(&[&judged[..], &[("alarms_on_normal", 30, [3, 4])]].concat());
    assert!(sound.outcome == Outcome::Better && sound.summary.ends_with("too few to judge, of pneumothorax."));
}

#[test]
fn a_finding_that_one_model_alone_knows_is_new_or_lost() {
    let shares = [("plan_sensitivity_pleural_plaque", 12, [0, 7]), ("plan_false_alarms_pleural_plaque", 48, [0, 20])];
    let taught = with_findings(&shares, [&[], &["pleural_plaque"]]);
    assert_eq!(taught.outcome, Outcome::Better);
    let novelty =
        "Only the new model knows pleural plaque: it finds 7 of 12 cases, with a false alarm on 20 of 48 without it.";
    assert!(taught.summary.ends_with(novelty), "{taught:?}");

    let lost = with_findings(&[], [&["nodule"], &[]]);
    assert!(lost.outcome == Outcome::Worse && lost.summary.contains("at finding nodule, which it does not know"));
    assert_eq!(with_findings(&[], [&["consolidation"], &["opacity"]]).outcome, Outcome::Better);
}

#[test]
fn a_gain_that_one_lucky_seed_makes_decides_nothing() {
    let over_seeds = |shifts: [f64; 3], stream| {
        let runs = shifts.map(|shift| [score("rouge_l", 40, |_| shift)]);
        mean_over_seeds(&runs.each_ref().map(|run| &run[..]), stream)
    };
    let former = over_seeds([-0.01, 0.0, 0.01], 1);
    let [lucky, steady] = [[0.15, 0.0, 0.0], [0.04, 0.05, 0.06]].map(|it| over_seeds(it, 0));
    assert!((lucky[0].seeds[0] - lucky[0].seeds[1] - 0.15).abs() < 1e-9);
    let [lucky, steady] = [lucky, steady].map(|new| compare([(&new, &[]), (&former, &[])], 40));
    assert!([&lucky, &steady].iter().all(|it| (it.gains[0].value - 0.05).abs() < 1e-9), "{lucky:?}");
    assert_eq!([lucky.outcome, steady.outcome], [Outcome::Undecided, Outcome::Better]);
}
