//! The learning loop, on the discs: sign, fine-tune from the archive, and draft for someone new.

use super::*;

const FINDINGS: &str = "Beidseits Winkelerguss, Zwerchfell glatt.";
const IMPRESSION: &str = "Verlaufskontrolle empfohlen.";
/// Of the discs' patients: two to test on, two to validate on and eight to train on.
const SIGNED: [usize; 12] = [0, 1, 15, 16, 30, 31, 32, 33, 34, 35, 36, 37];

/// The discs, imported without their reports, and a tiny model of `method` in use.
fn ward(method: &str, settings: &[&str]) -> App {
    let app = App::with_discs();
    app.train_briefly(method, settings);
    fs::remove_dir_all(app.path("cache")).unwrap();
    app.run(0, &["model", "add", method]);
    app.run(0, &["model", "use", method]);
    app
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn reports_signed_in_a_house_style_give_a_model_that_drafts_in_it() {
    // Spelled in that model's own vocabulary, the house's report would not fit.
    let app = ward("hergen", &["model.plan=false", "model.max_tokens=16", "model.projection.tokens=4"]);
    let table = fs::read_to_string(app.path("discs/studies.csv")).unwrap();
    fs::write(app.path("discs/studies.csv"), table.replace("findings,impression", "unread,ignored")).unwrap();
    app.run(0, &["import", "discs"]);
    let train = ["train", "hergen", "--data", "archive", "--out", "house", "--set", "stages.site.steps=40"];
    assert!(app.error(1, &train).contains("0 are for training, 0 for validation and 0 for testing"));
    for patient in SIGNED {
        let (study, name) = (format!("{patient}-0"), if patient == 30 { " Frau Meier." } else { "" });
        let impression = format!("{IMPRESSION}{name}");
        app.run(0, &["report", "sign", &study, "--findings", FINDINGS, "--impression", &impression, "--acknowledge"]);
    }
    let draft = || app.json(0, &["draft", "59-0", "--force"]);
    assert_ne!(draft()["findings"], FINDINGS);

    let tested = app.json(0, &train)["evaluations"][1].take();
    app.run(0, &["model", "add", "house"]);
    app.run(0, &["model", "use", "house"]);
    let drafted = draft();
    assert_eq!([&drafted["findings"], &drafted["impression"], &drafted["model"]], [FINDINGS, IMPRESSION, "house"]);

    let bleu = |of: &Value| of["scores"].as_array().unwrap().iter().find(|it| it["name"] == "bleu_4").unwrap().clone();
    let (new, former) = (bleu(&tested), bleu(&tested["former"]));
    assert!(new["value"].as_f64() > Some(0.99) && former["value"].as_f64() < Some(0.1), "{new} {former}");
    assert!(tested["split"] == "test" && tested["former"]["patients"] == 2 && former["count"] == 2, "{tested}");
    let eval = ["eval", "hergen", "--data", "archive", "--split", "test", "--predictions", "drafts.jsonl"];
    assert_eq!(bleu(&app.json(0, &eval)), new);
    assert_eq!(app.json(0, &["audit"])[0]["action"], "exported");
    let read = |file: &str| fs::read_to_string(app.path(file)).unwrap();
    assert!(read("house/README.md").contains("**This model has learned from an archive's patients, and may contain"));
    assert!(read("house/tokenizer.json").contains("Winkelerguss") && !read("house/tokenizer.json").contains("Meier"));
    assert!(app.json(0, &["audit"]).as_array().unwrap().iter().any(|entry| entry["action"] == "trained"));
}

#[test]
fn imported_reports_teach_change_and_a_deletion_leaves_nothing_of_the_run() {
    let app = ward("protrans", &[]);
    let table = fs::read_to_string(app.path("discs/studies.csv")).unwrap();
    fs::write(app.path("discs/studies.csv"), table.replace(",Effusion.,", ",The effusion is larger.,")).unwrap();
    app.run(0, &["import", "discs"]);
    let train = ["train", "protrans", "--data", "archive", "--out", "house", "--set", "stages.site.steps=2"];
    let tested = app.json(0, &train)["evaluations"][1].take();
    assert!(tested["former"]["model"] == "protrans" && tested["scores"][0]["count"] == 15, "{tested}");

    // The index of hashes is written only for films that have lain unchanged for a while.
    let entries = files_under(&app.path("data/cache")).into_iter().filter(|path| !path.ends_with("files.index"));
    assert_eq!([files_under(&app.path("cache")).len(), entries.count()], [0, 120]);
    let scored = app.text(&["eval", "protrans", "--data", "archive", "--split", "test"]);
    let page = Path::new(scored.trim_end().rsplit_once("worst cases: ").unwrap().1);
    assert!(fs::read_to_string(page).unwrap().contains("data:image/jpeg"));
    app.run(0, &["patient", "delete", "1", "--yes"]);
    assert!(!page.exists());
    assert_eq!(files_under(&app.path("data/cache")).len(), 0);
}
