use clinical::Finding::{self, Edema, Effusion};
use clinical::Progression::{self, Improved, Stable, Worsened};
use scoring::{PairCase, Told, ToldPair, gains_over, macro_accuracy, score_pairs, score_verdicts};

use crate::{assert_score, named};

fn case(patient: usize, finding: Finding, truth: Progression, probabilities: [f32; 3]) -> PairCase {
    PairCase {
        patient: patient.to_string(),
        finding,
        truth,
        probabilities,
        peak_in_region: None,
        blind_peak_in_region: None,
    }
}

#[test]
fn verdicts_are_scored_by_class_by_finding_and_by_direction() {
    let mut cases = [
        case(0, Effusion, Stable, [0.1, 0.8, 0.1]),
        case(1, Effusion, Stable, [0.1, 0.8, 0.1]),
        case(2, Effusion, Stable, [0.7, 0.2, 0.1]),
        case(3, Effusion, Worsened, [0.1, 0.6, 0.3]),
        case(4, Edema, Improved, [0.6, 0.3, 0.1]),
        case(5, Edema, Worsened, [0.5, 0.1, 0.4]),
    ];
    for (case, (peak, blind)) in cases[2..].iter_mut().zip([(true, true), (true, false), (true, false), (false, false)])
    {
        (case.peak_in_region, case.blind_peak_in_region) = (Some(peak), Some(blind));
    }
    let known: Vec<_> = cases.iter().map(|case| (case.finding, case.truth)).collect();
    let scores = score_pairs(&cases, &known);
    // Blind, "stable" for effusion and "improved" for edema get two classes wholly right.
    assert_score(&scores, "macro_accuracy", (1.0 + 2.0 / 3.0 + 0.0) / 3.0, 2.0 / 3.0);
    assert_score(&scores, "accuracy", 0.5, 4.0 / 6.0);
    assert_score(&scores, "direction", 2.0 / 3.0, 2.0 / 3.0);
    assert_score(&scores, "macro_accuracy_effusion", 1.0 / 3.0, 0.5);
    assert_score(&scores, "finding_mean_macro_accuracy", (1.0 / 3.0 + 0.5) / 2.0, 0.5);
    assert_score(&scores, "accuracy_effusion", 0.5, 0.75);
    assert_score(&scores, "finding_mean_accuracy", 0.5, (0.75 + 0.5) / 2.0);
    assert_score(&scores, "pointing", 0.75, 0.25);
    assert_eq!(named(&scores, "pointing").count, 4);
    assert_eq!(macro_accuracy(&cases), named(&scores, "macro_accuracy").value);
}

#[test]
fn a_model_that_cannot_decide_scores_chance_and_a_broken_one_nothing() {
    let all = |probabilities| Progression::ALL.map(|truth| case(truth as usize, Edema, truth, probabilities));
    let scores = score_pairs(&all([0.25; 3]), &[]);
    assert_score(&scores, "macro_accuracy", 1.0 / 3.0, 1.0 / 3.0);
    assert_score(&scores, "direction", 0.5, 0.5);
    assert!(scores.iter().all(|score| score.name != "pointing"));
    assert_eq!(macro_accuracy(&all([f32::NAN; 3])), 0.0);
    assert!(score_pairs(&[], &[]).is_empty());
}

#[test]
fn a_blind_guess_learns_from_the_training_rows_and_not_from_the_answers() {
    let cases = [0, 1, 2].map(|patient| case(patient, Edema, Worsened, [0.1, 0.1, 0.8]));
    let scores = score_pairs(&cases, &[(Edema, Improved), (Edema, Improved), (Edema, Worsened)]);
    assert_score(&scores, "accuracy", 1.0, 0.0);
    assert_score(&scores, "direction", 1.0, 0.0);
}

#[test]
fn a_gain_over_a_rival_is_paired() {
    let answers = |right: usize| -> Vec<_> {
        let odds = |patient| if patient < right { [0.1, 0.1, 0.8] } else { [0.8, 0.1, 0.1] };
        (0..10).map(|patient| case(patient, Edema, Worsened, odds(patient))).collect()
    };
    assert_score(&gains_over("rival", &answers(7), &answers(4)), "gain_direction_over_rival", 0.3, 0.0);
    assert!(gains_over("rival", &answers(5), &answers(5)).iter().all(|gain| gain.interval == [0.0; 2]));
}

#[test]
fn each_kind_of_statement_is_counted_and_is_wrong_where_neither_film_has_the_finding() {
    let told = [
        (Some(Worsened), Some(Worsened)),
        (Some(Worsened), Some(Worsened)),
        (Some(Improved), Some(Worsened)),
        (Some(Improved), None),
        (Some(Stable), Some(Stable)),
        (None, Some(Worsened)),
        (None, None),
        (None, None),
    ];
    let pair = |((truth, said), patient): ((Option<_>, _), u8)| ToldPair {
        patient: patient.to_string(),
        is_normal: truth.is_none(),
        findings: vec![Told { truth, said }],
    };
    let scores = score_verdicts(&told.into_iter().zip(0..).map(pair).collect::<Vec<_>>());
    assert_score(&scores, "changes_stated", 0.75, 0.5);
    assert_score(&scores, "stated_right", 2.0 / 3.0, 0.5);
    assert_score(&scores, "false_changes", 1.0 / 3.0, 0.5);
    assert_score(&scores, "said_worsened", 0.5, 0.25);
    assert_score(&scores, "right_when_worsened", 0.5, 0.25);
    assert!(scores.iter().all(|score| score.name != "right_when_improved"));
}
