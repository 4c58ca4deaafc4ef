use std::fs;

use clinical::Observation;
use scoring::{ChexbertLabels, write_chexbert_input};

use crate::{assert_score, cases};

#[test]
fn a_users_labels_are_matched_by_text_and_only_positives_count() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("reports.csv");
    let cases = cases(&[("Alpha, one.", "Beta."), ("Gamma.", "Gamma."), ("Gamma.", "")]);
    write_chexbert_input(&path, &cases, "Beta.").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "Report Impression\n\"Alpha, one.\"\nBeta.\nGamma.\n");

    let header = Observation::ALL.map(Observation::name).join(",");
    let labels = format!("Report Impression,{header}\nGamma.,,1.0,0.0\n\"Alpha, one.\",,1.0,1.0\nBeta.,,-1.0,1.0\n");
    fs::write(&path, &labels).unwrap();
    let scores = ChexbertLabels::open(&path).unwrap().score(&cases, "Beta.").unwrap();
    assert_score(&scores, "chexbert_macro_recall", (1.0 / 3.0 + 1.0) / 2.0, 0.5);
    assert_score(&scores, "chexbert_micro_precision", 1.0, 1.0 / 3.0);

    let unlabelled = ChexbertLabels::open(&path).unwrap().score(&cases, "Delta.").unwrap_err();
    assert!(unlabelled.to_string().contains("has no labels"), "{unlabelled}");
    fs::write(&path, labels.replace("-1.0", "3")).unwrap();
    let unknown = ChexbertLabels::open(&path).err().unwrap();
    assert!(unknown.to_string().contains("row 4: `3` in `Cardiomegaly` is not a label"), "{unknown}");
}
