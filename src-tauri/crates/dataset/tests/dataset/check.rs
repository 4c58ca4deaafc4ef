use clinical::{Finding, Progression};
use dataset::{Split, check};

use crate::{assert_says, folder_with, put};

const HEADER: &str = "patient_id,study_id,image,order,labels,findings,split\n";

#[test]
fn a_sound_set_passes_with_its_class_balance() {
    let rows = "p,a,1,0,Edema,Wet.,train\np,b,2,1,Edema|Effusion,,train\nq,c,3,,,,val\nr,d,4,,,,test";
    let folder = folder_with(&["1", "2", "3", "4"].map(|image| (image, "")));
    put(folder.path(), "studies.csv", format!("{HEADER}{rows}"));
    put(folder.path(), "pairs.csv", "prior_study_id,current_study_id,finding,progression\na,b,effusion,worsened");
    let check = check(folder.path()).unwrap();
    assert!(check.passed() && check.warnings.is_empty(), "{check:?}");
    let train = &check.splits[&Split::Train];
    assert_eq!((train.patients, train.studies, train.with_prior, train.with_report), (1, 2, 1, 1));
    assert_eq!((train.findings[&Finding::Edema], train.findings[&Finding::Effusion]), (2, 1));
    assert_eq!(Progression::ALL.map(|class| train.pairs[&Finding::Effusion][&class]), [0, 0, 1]);
    assert!(check.splits[&Split::Val].pairs.is_empty());
}

#[test]
fn every_fault_is_reported_in_one_run() {
    let rows = "p,a,1,0,,,train\np,b,1,1,,,test\nq,c,1,,,,test\nq,d,gone,,,,train";
    let folder = folder_with(&[
        ("studies.csv", &*format!("{HEADER}{rows}")),
        ("pairs.csv", "prior_study_id,current_study_id,finding,progression\nb,a,edema,stable"),
        ("boxes.csv", "study_id,finding"),
        ("1", ""),
    ]);
    let check = check(folder.path()).unwrap();
    assert!(!check.passed());
    assert_eq!(check.missing_images, [folder.path().join("gone")]);
    assert_eq!(check.errors.len(), 3);
    for (error, expected) in check.errors.iter().zip(["`p` is in two splits", "`q` is in two splits", "boxes.csv"]) {
        assert_says(error, expected);
    }
    assert_eq!(check.warnings.len(), 4);
    for (warning, expected) in check.warnings.iter().zip(["patients: val.", "sequence: q.", "study: a.", "split: c."]) {
        assert_says(warning, expected);
    }
}
