use std::collections::BTreeMap;

use clinical::Finding;
use scoring::{ReportCase, bleu4, comparison_accuracy, constant_report, finding_f1, score_reports};
use serde::Deserialize;

use crate::{assert_score, cases, named};

#[derive(Deserialize)]
struct Reference {
    cases: Vec<(String, String)>,
    scores: BTreeMap<String, f64>,
}

#[test]
fn text_overlap_equals_pycocoevalcap_and_nltk() {
    let references: Vec<Reference> =
        serde_json::from_str(include_str!("../../../../../tests/reference/text_overlap.json")).unwrap();
    assert_eq!(references.len(), 4);
    for reference in references {
        let cases = cases(&reference.cases.iter().map(|(truth, draft)| (&**truth, &**draft)).collect::<Vec<_>>());
        let scores = score_reports(&cases, &[], "");
        for (name, expected) in &reference.scores {
            assert!((named(&scores, name).value - expected).abs() < 1e-9, "{expected}: {:?}", named(&scores, name));
        }
        assert_eq!(bleu4(&cases), named(&scores, "bleu_4").value);
    }
}

#[test]
fn findings_are_scored_against_always_saying_yes() {
    let mut cases = cases(&[
        ("Effusion. Edema.", "Effusion. No edema."),
        ("Effusion.", "No effusion."),
        ("No effusion.", "Effusion. Pneumothorax."),
        ("Effusion.", "Effusion."),
    ]);
    let scores = score_reports(&cases, &[], "Normal.");
    assert_score(&scores, "f1_effusion", 2.0 / 3.0, 6.0 / 7.0);
    assert_score(&scores, "sensitivity_edema", 0.0, 0.0);
    assert_score(&scores, "precision_effusion", 2.0 / 3.0, 0.75);
    assert_score(&scores, "finding_macro_f1", 1.0 / 3.0, (6.0 / 7.0 + 0.4) / 2.0);
    assert_eq!(named(&scores, "f1_effusion").count, 3);
    assert!(scores.iter().all(|score| score.name != "f1_pneumothorax"));
    // True: three effusions, one edema and one "no finding". The constant report gets only the last.
    assert_score(&scores, "observation_micro_f1", 4.0 / 10.0, 2.0 / 9.0);
    assert_score(&scores, "observation_macro_recall", 2.0 / 9.0, 1.0 / 3.0);

    cases[0].truth = Some(vec![Finding::Effusion]);
    assert!((finding_f1(&cases) - 2.0 / 3.0).abs() < 1e-9);
}

#[test]
fn a_comparison_is_right_only_with_the_same_finding_and_change() {
    let cases = cases(&[
        ("The effusion is larger. The edema is new.", "The effusion is larger. The edema is increased."),
        ("The effusion is larger.", "The pneumothorax is larger."),
        ("The edema has resolved.", "No edema."),
        ("No edema.", "No edema."),
    ]);
    let scores = score_reports(&cases, &[], "No edema.");
    assert_score(&scores, "comparison_accuracy", 0.25, 0.5);
    assert_score(&scores, "temporal_f1", (0.5 + 1.0 + 0.0 + 1.0) / 4.0, 0.25);
    assert_score(&scores, "distinct_reports", 3.0, 1.0);
    assert_eq!(comparison_accuracy("none", &cases[3..]), None);
}

#[test]
fn the_constant_report_is_the_best_single_answer_and_scores_its_own_baseline() {
    let training = [
        "Large right pneumothorax.",
        "The heart is normal. The lungs are clear. Old fracture.",
        "",
        "The heart is normal. The lungs are clear. No effusion.",
        "The heart is large. The lungs are clear. No effusion.",
        "Large right pneumothorax.",
    ];
    let constant = constant_report(training);
    let as_answer =
        |answer| cases(&training.iter().filter(|it| !it.is_empty()).map(|&it| (it, answer)).collect::<Vec<_>>());
    assert_eq!(constant, training[3]);
    assert!(training.iter().all(|&other| bleu4(&as_answer(other)) <= bleu4(&as_answer(constant))));

    let scores = score_reports(&as_answer(constant), &[], constant);
    for name in ["bleu_1", "bleu_4", "meteor", "rouge_l", "temporal_f1", "observation_macro_f1", "distinct_reports"] {
        assert_score(&scores, name, named(&scores, name).baseline, named(&scores, name).value);
    }
    assert_eq!(constant_report([]), "");
    assert!(score_reports(&[], &[], "").is_empty());
}

#[test]
fn intervals_resample_patients_not_studies() {
    let half_right = cases(&[("Edema.", "Edema."), ("Edema.", "No edema.")].repeat(50));
    let interval = |cases: &[ReportCase]| named(&score_reports(cases, &[], ""), "sensitivity_edema").interval;

    // The binomial interval of 50 in 100 is 0.5 ± 0.098.
    let [low, high] = interval(&half_right);
    assert!((low - 0.402).abs() < 0.015 && (high - 0.598).abs() < 0.015, "{low} {high}");

    // Four equal studies of each patient say no more than one.
    let repeated: Vec<_> = half_right.iter().rev().flat_map(|case| vec![case.clone(); 4]).collect();
    assert_eq!(interval(&repeated), [low, high]);
}
