//! A finding is one row of the table and its words, and a site's words are a file in its data folder.

use super::*;

/// The files under `folder` whose text has `word`, in any case.
fn naming(folder: &Path, word: &str) -> Vec<String> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("tests") {
            files.extend(naming(&path, word));
        } else if fs::read_to_string(&path).is_ok_and(|text| text.to_lowercase().contains(word)) {
            files.push(path.file_name().unwrap().to_string_lossy().into_owned());
        }
    }
    files.sort();
    files
}

#[test]
fn a_finding_that_only_the_table_and_the_terms_name_is_seen_drafted_compared_and_scored() {
    let sources = ["src-tauri/crates", "src-tauri/src", "ui/src"].map(in_repository);
    assert_eq!(sources.map(|folder| naming(folder.as_ref(), "adenopathy")).concat(), ["table.rs", "terms.toml"]);

    let app = App::with_discs();
    for table in ["discs/studies.csv", "discs/pairs.csv"].map(|table| app.path(table)) {
        let text = fs::read_to_string(&table).unwrap().replace("an effusion", "hilar lymphadenopathy");
        fs::write(table, text.replace("Effusion", "Adenopathy").replace("effusion", "adenopathy")).unwrap();
    }
    assert!(app.text(&["dataset", "check", "discs"]).contains("  adenopathy"));
    let five = r#""consolidation", "edema", "effusion", "pneumonia", "pneumothorax""#;
    let findings = format!(r#"model.findings=[{five}, "opacity", "atelectasis", "cardiomegaly", "adenopathy"]"#);
    app.train_briefly("sight", &[&findings]);
    // Two steps teach nothing, so it is made to call the finding on every film.
    let mut config: Value = serde_json::from_slice(&fs::read(app.path("sight/config.json")).unwrap()).unwrap();
    config["model"]["calibration"]["adenopathy"] = serde_json::json!({"scale": 1.0, "bias": 20.0, "threshold": 0.5});
    fs::write(app.path("sight/config.json"), config.to_string()).unwrap();
    let planned = r#"model.findings=["pneumothorax", "opacity", "edema", "effusion", "adenopathy"]"#;
    app.train_briefly("hergen", &[planned, "--sight=sight", "model.max_tokens=32", "model.projection.tokens=4"]);
    app.train_briefly("protrans", &[&findings, "--sight=sight"]);
    for model in ["sight", "hergen", "protrans"] {
        app.run(0, &["model", "add", model]);
        app.run(0, &["model", "use", model]);
    }
    app.import_set("ward", 2);

    let own = |rows: &Value| rows.as_array().unwrap().iter().find(|it| it["finding"] == "adenopathy").cloned();
    assert_eq!(own(&app.json(0, &["observe", "ward-1", "--force"])["findings"]).unwrap()["call"], "present");
    let sentence = own(&app.json(0, &["draft", "ward-1", "--force"])["sentences"]).unwrap();
    assert!(sentence["text"].as_str().unwrap().to_lowercase().contains("lymphadenopathy"), "{sentence}");
    // The panel has one row for each of the plan's, and the map of the finding that it is judged as.
    let comparison = app.json(0, &["compare", "ward-0", "ward-1", "--force"]);
    let row = own(&comparison["plan"]).unwrap();
    assert!(row["in_current"] == true && row["judged_as"] == "adenopathy" && own(&comparison["findings"]).is_some());

    assert_eq!(app.scores("protrans", "test", &[])["accuracy_adenopathy"]["count"], 15);
    let scores = app.scores("hergen", "test", &[]);
    assert!(scores["f1_adenopathy"]["value"] == 1.0 && scores["plan_f1_adenopathy"]["value"] == 1.0, "{scores}");
}

#[test]
fn findings_that_are_added_to_sight_are_drafted_in_plain_words_until_the_decoder_has_them() {
    let app = App::with_discs();
    let table = app.path("discs/studies.csv");
    let text = fs::read_to_string(&table).unwrap().replace(",split\n", ",labels,split\n");
    fs::write(table, text.replace("Effusion.,", "Effusion.,Fracture|Pleural Plaque,")).unwrap();
    assert!(app.text(&["dataset", "check", "discs"]).contains("other label: pleural plaque"));
    let sampled = app.json(0, &["dataset", "sample", "discs", "--films", "21", "--out", "few"]);
    assert_eq!(sampled["studies"], serde_json::json!({"train": 11, "val": 5, "test": 5}));
    app.run(0, &["dataset", "check", "few"]);
    assert!(app.error(1, &["dataset", "sample", "few", "--films", "8", "--out", "discs"]).contains("already holds"));

    app.train_briefly("sight", &[]);
    let adding = ["--from=sight", "--add-finding=fracture", "--add-finding=Pleural Plaque", "stages.site.steps=2"];
    app.train(0, "sight", "taught", &adding);
    // Two steps teach nothing, so it is made to call both on every film.
    let mut config: Value = serde_json::from_slice(&fs::read(app.path("taught/config.json")).unwrap()).unwrap();
    for finding in ["fracture", "pleural plaque"] {
        config["model"]["calibration"][finding] = serde_json::json!({"scale": 1.0, "bias": 20.0, "threshold": 0.5});
    }
    fs::write(app.path("taught/config.json"), config.to_string()).unwrap();
    let refusal = |finding: &str| {
        let refused = app.train(1, "hergen", "worded", &[format!("--add-finding={finding}")]);
        String::from_utf8(refused.stderr).unwrap()
    };
    assert!(refusal("fracture").contains("Add it there first") && refusal("pleural plaque").contains("sight alone"));
    app.run(0, &["model", "add", "taught"]);
    app.run(0, &["model", "use", "taught"]);
    app.import_set("ward", 1);

    let draft = app.json(0, &["draft", "ward-0", "--force"]);
    for finding in ["fracture", "pleural plaque"] {
        let own = draft["sentences"].as_array().unwrap().iter().find(|it| it["finding"] == finding).unwrap();
        let text = own["text"].as_str().unwrap();
        assert!(text.to_lowercase().contains(finding), "{own}");
        assert!(draft["warnings"].to_string().contains(&format!("could not word \\\"{text}")), "{draft}");
    }
    assert!(!draft["sentences"].to_string().contains("No acute") && !draft.to_string().contains("lungs are clear"));

    app.train_briefly("hergen", &["model.max_tokens=16", "model.projection.tokens=4"]);
    let adding = ["--from=hergen", "--add-finding=fracture", "stages.site.steps=1", "growth.max_tokens=16"];
    app.train(0, "hergen", "worded", &[&adding[..], &["data.validation_patients=1"]].concat());
    let config: Value = serde_json::from_slice(&fs::read(app.path("worded/config.json")).unwrap()).unwrap();
    assert_eq!(config["findings"][7], "fracture");
}

#[test]
fn a_site_adds_its_own_words_and_is_told_the_line_of_a_fault() {
    let app = App::new();
    app.import_set("ward", 1);
    let edit = ["report", "edit", "ward-0", "--findings", "Kl. Pneu li. Pleuraerguss: nix.", "--impression", "Erguss."];
    let kinds = || Vec::from_iter(app.json(0, &edit)["checks"].as_array().unwrap().iter().map(|it| it["kind"].clone()));
    assert_eq!(kinds(), [Value::Null; 0]);

    let terms = "[abbreviations]\r\n\"pneu\" = \"pneumothorax\"\r\n\r\n[findings]\r\neffusion = [\"Pleuraerguss\", \"erguss*\"]\r\n\
                 [cues.absent]\r\nafter = [\"nix\"]\r\n";
    let as_notepad_saves_it: Vec<_> = format!("\u{feff}{terms}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [terms.as_bytes(), &as_notepad_saves_it] {
        fs::write(app.path("data/terms.toml"), bytes).unwrap();
        assert_eq!(kinds(), ["contradiction", "critical_untold"]);
    }
    for (sound, faulty, line, cause) in [
        ("effusion =", "efusion =", 5, "`efusion` is not a known finding"),
        ("erguss*", "e*", 5, "needs 3 letters"),
        ("\"nix\"]", "\"@none\"]", 7, "No list under [words] is called `none`"),
        ("[cues.absent]", "[cues.missing]", 6, "`missing` is not a meaning of a cue"),
        ("[findings]", "[finding]", 4, "unknown field `finding`"),
        ("\"pneumothorax\"", "pneumothorax", 2, "quoted"),
    ] {
        fs::write(app.path("data/terms.toml"), terms.replace(sound, faulty)).unwrap();
        let error = app.error(1, &edit);
        assert!(error.contains(&format!("terms.toml has a fault on line {line}:")) && error.contains(cause), "{error}");
    }
    for command in
        [&["backup", "backup"][..], &["studies"], &["import", "ward"], &["rebuild"], &["report", "export", "ward-0"]]
    {
        app.run(0, command);
    }
    assert_eq!(app.json(1, &["doctor"])["files"], 1);
}

#[test]
fn what_can_wait_a_day_is_asked_for_in_other_words_than_what_cannot() {
    let app = App::new();
    app.import_set("ward", 1);
    let findings = "Cavity at the right apex, likely active TB. The NG tube is coiled in the oesophagus.";
    let checks =
        app.json(0, &["report", "edit", "ward-0", "--findings", findings, "--impression", "As above."])["checks"]
            .take();
    let [tube, cavity] = [0, 1].map(|place| checks[place]["message"].as_str().unwrap());
    assert!(tube.contains("oesophagus.\" is a critical finding"), "{tube}");
    assert!(cavity.contains("TB.\" must be communicated within the day"), "{cavity}");
}
