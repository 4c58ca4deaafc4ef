//! The options of `app eval`, and the picture that `app train` leaves.

use std::collections::HashSet;

use super::discs::{PATIENTS, brief};
use super::*;

fn with_hergen() -> App {
    let app = App::with_discs();
    app.train_briefly("hergen", &["model.plan=false", "model.max_tokens=32", "model.projection.tokens=4"]);
    app
}

/// The discs are easy to read. Labels that have nothing to do with them can be learned only by a leak.
fn check_probe(app: &App, method: &str, tested: usize) {
    let scores = app.scores(method, "all", &["--probe", "--predictions", "probed.jsonl"]);
    let accuracy = &scores["macro_accuracy_effusion"];
    assert!(accuracy["value"] == 1.0 && accuracy["count"] == tested, "{accuracy}");
    assert!(accuracy["baseline"].as_f64() < Some(0.34) && accuracy["interval"][0] == 1.0, "{accuracy}");
    let rows = app.json_lines("probed.jsonl");
    assert_eq!(rows.iter().map(|row| &row["current"]).collect::<HashSet<_>>().len(), tested);
    assert_eq!(rows.iter().map(|row| &row["fold"]).collect::<HashSet<_>>().len(), 10 * tested / PATIENTS);

    app.label_pairs(|patient| patient / 3 % 3);
    let accuracy = &app.scores(method, "all", &["--probe"])["accuracy"];
    assert!(accuracy["value"].as_f64() < Some(0.6), "{accuracy}");
}

#[test]
fn the_linear_probe_tests_a_fifth_of_the_patients() {
    let app = with_hergen();
    // MS-CXR-T has no reports.
    let table = fs::read_to_string(app.path("discs/studies.csv")).unwrap();
    fs::write(app.path("discs/studies.csv"), table.replace("findings,impression", "unread,ignored")).unwrap();
    check_probe(&app, "hergen", PATIENTS / 5);
}

#[test]
fn the_svm_tests_every_patient_once_and_all_their_pairs_together() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    check_probe(&app, "protrans", PATIENTS);

    let reversed: String = (0..PATIENTS).map(|patient| format!("{patient}-1,{patient}-0,effusion,stable\n")).collect();
    let table = fs::read_to_string(app.path("discs/pairs.csv")).unwrap();
    fs::write(app.path("discs/pairs.csv"), table.clone() + &reversed).unwrap();
    app.scores("protrans", "all", &["--probe", "--predictions", "probed.jsonl"]);
    let rows = app.json_lines("probed.jsonl");
    let folds: HashSet<_> =
        rows.iter().map(|row| (row["prior"].as_str().unwrap().split('-').next(), &row["fold"])).collect();
    assert_eq!((rows.len(), folds.len()), (2 * PATIENTS, PATIENTS));

    fs::write(app.path("discs/pairs.csv"), table.lines().take(4).collect::<Vec<_>>().join("\n")).unwrap();
    let command = ["eval", "protrans", "--model", "protrans", "--data", "discs", "--split", "all"];
    assert!(app.error(1, &[&command[..], &["--probe"]].concat()).contains("of 10 patients, and has 3"));
    assert!(app.error(2, &[&command[..], &["--section", "findings"]].concat()).contains("only hergen"));
    app.run(2, &[&command[..], &["--probe", "--record"]].concat());
}

#[test]
fn one_section_is_scored_and_exported_and_chexbert_labels_come_back() {
    let app = with_hergen();
    assert_eq!(app.scores("hergen", "test", &[])["rouge_l"]["count"], 30);
    let scores = app.scores("hergen", "test", &["--section", "findings", "--predictions", "out/run.jsonl"]);
    assert!(scores["rouge_l"]["count"] == 24 && scores["rouge_l"]["baseline"] == 1.0, "{}", scores["rouge_l"]);
    for file in ["out/run.references.txt", "out/run.blind.txt"] {
        assert_eq!(app.lines(file), ["There is an effusion. No edema."; 24]);
    }
    let drafts = app.json_lines("out/run.jsonl");
    let drafts =
        drafts.iter().map(|row| row["prediction"].as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" "));
    assert_eq!(app.lines("out/run.candidates.txt"), drafts.collect::<Vec<_>>());

    // A stand-in for CheXbert that finds an effusion in every text, so only a draft without words misses it.
    const OBSERVATIONS: &str = "Pleural Effusion,Enlarged Cardiomediastinum,Cardiomegaly,Lung Opacity,Lung Lesion,Edema,\
        Consolidation,Pneumonia,Atelectasis,Pneumothorax,Pleural Other,Fracture,Support Devices,No Finding";
    let texts = dataset::Table::open(&app.path("out/run.chexbert.csv"), &["Report Impression"]).unwrap();
    let rows = texts.rows().map(|row| row.required("Report Impression").unwrap().replace('"', "\"\""));
    let rows: String = rows.map(|text| format!("\"{text}\",1.0{}\n", ",".repeat(13))).collect();
    fs::write(app.path("labels.csv"), format!("Report Impression,{OBSERVATIONS}\n{rows}")).unwrap();
    let scores = app.scores("hergen", "test", &["--section", "findings", "--chexbert", "labels.csv"]);
    let worded = app.lines("out/run.candidates.txt").iter().filter(|text| text.contains(char::is_alphanumeric)).count();
    let recall = &scores["chexbert_micro_recall"];
    assert!((recall["value"].as_f64().unwrap() - worded as f64 / 24.0).abs() < 1e-9, "{recall}");
    assert_eq!(recall["baseline"], 1.0);
    let other_texts =
        ["eval", "hergen", "--model", "hergen", "--data", "discs", "--split", "test", "--chexbert", "labels.csv"];
    assert!(app.error(1, &other_texts).contains("has no labels here"));
}

#[test]
fn models_are_found_by_name_and_by_use_and_must_be_of_the_method() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    let eval = |status, method, more: &[&str]| {
        app.json(status, &[&["eval", method, "--data", "discs", "--split", "test"], more].concat())
    };
    let by_folder = eval(0, "protrans", &["--model", "protrans", "--record"]);
    assert!(app.lines("protrans/README.md").contains(&"### discs, test (real)".to_owned()));
    app.run(0, &["model", "add", "protrans"]);
    app.run(0, &["model", "use", "protrans"]);
    fs::remove_dir_all(app.path("protrans")).unwrap();
    assert_eq!(eval(0, "protrans", &[]), by_folder);
    app.train(0, "protrans", "further", &[brief("protrans"), vec!["--from=protrans".into()]].concat());

    for (method, more, cause) in [
        ("hergen", &["--model", "protrans"][..], "Choose a HERGen model"),
        ("protrans", &["--model", "protrans", "--record"], "the path of its folder"),
        ("captioner", &[], "No captioner is installed"),
    ] {
        assert!(eval(1, method, more)["error"].as_str().unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn the_curves_show_every_stage_and_number_of_the_log() {
    let app = with_hergen();
    let picture = fs::read_to_string(app.path("hergen/curves.svg")).unwrap();
    assert!(picture.starts_with("<svg") && picture.trim_end().ends_with("</svg>"));
    for line in app.json_lines("hergen/metrics.jsonl") {
        let (kind, numbers) =
            ["losses", "validation"].into_iter().find_map(|kind| Some((kind, line[kind].as_object()?))).unwrap();
        assert!(picture.contains(&format!("{}: {kind}", line["stage"].as_str().unwrap())));
        assert!(numbers.keys().all(|name| picture.contains(&format!("\n{name}\n"))), "{line}");
    }
}
