//! These run the starter models, and ask no more of them than to know a chest and a demo patient's plain findings.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use super::*;

/// An archive with one phantom patient, and the first two of their studies.
fn with_phantom() -> (App, [String; 2]) {
    let app = App::new();
    app.run(0, &["dataset", "phantoms", "--out", "set", "--patients", "1", "--seed", "1", "--size", "224"]);
    let mut set = dataset::DataSet::open(&app.path("set")).unwrap();
    for study in &mut set.studies {
        (study.findings, study.impression) = Default::default();
    }
    set.write_tables().unwrap();
    app.run(0, &["import", "set"]);
    let studies = app.studies();
    (app, [0, 1].map(|index| studies[index]["study"].as_str().unwrap().to_owned()))
}

fn lines(output: Output) -> Vec<Value> {
    String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn any_model_with_a_plan_keeps_its_reassurance_out_of_accept_all() {
    let (app, [study, _]) = with_phantom();
    fs::create_dir(app.path("ward")).unwrap();
    for file in fs::read_dir(in_repository("models/hergen-starter")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), app.path("ward").join(file.file_name())).unwrap();
    }
    app.run(0, &["model", "add", "ward"]);
    app.run(0, &["model", "use", "ward"]);
    assert_eq!(app.json(0, &["draft", &study])["model"], "ward");
    let shown = app.json(0, &["report", "show", &study]);
    let sentences = shown["draft"]["sentences"].as_array().unwrap();
    let reassuring: Vec<_> = sentences.iter().filter(|it| language::reassures(it["text"].as_str().unwrap())).collect();
    assert!(!reassuring.is_empty() && reassuring.iter().all(|it| it["accept_singly"] == true), "{sentences:?}");
}

#[test]
fn a_draft_names_its_history_and_enters_the_report_when_accepted() {
    let (app, [first, second]) = with_phantom();
    let drafts = lines(app.run(1, &["draft", &first, "nothing", &second, "--json"]));
    assert_eq!([&drafts[0]["history"], &drafts[2]["history"]], [&json!([]), &json!([first])]);
    assert_eq!([&drafts[1]["study"], &drafts[2]["study"], &drafts[2]["model"]], ["nothing", &second, "hergen-starter"]);
    assert!(drafts[1]["error"].is_string() && drafts[2]["impression"].is_string() && drafts[2]["warnings"].is_array());

    let shown = app.json(0, &["report", "show", &second]);
    let sentence = shown["draft"]["sentences"][0]["text"].as_str().unwrap();
    assert!(shown["status"] == "unread" && drafts[2]["findings"].as_str().unwrap().starts_with(sentence));
    let edited = app.json(0, &["report", "edit", &second, "--findings", "No tubes.", "--accept", "1"]);
    assert_eq!(edited["findings"], format!("No tubes. {sentence}"));
    let kinds: Vec<_> = edited["checks"].as_array().unwrap().iter().map(|check| &check["kind"]).collect();
    assert_eq!(kinds, ["empty_impression"], "the sentences that are left raise no check");
    assert!(app.error(1, &["report", "edit", &second, "--accept", "999"]).contains("no sentence 999"));

    let signed = app.json(0, &["report", "sign", &second, "--accept-all", "--acknowledge"]);
    let reviews = signed["signed"][0]["content"]["reviews"].as_array().unwrap();
    let sentences = shown["draft"]["sentences"].as_array().unwrap();
    assert_eq!(reviews.len() - 1, sentences[1..].iter().filter(|it| it["accept_singly"] == false).count());
    assert_eq!(app.json(0, &["draft", &second, "--no-history"])["history"], json!([]));
}

#[test]
fn compare_gives_verdicts_maps_and_a_figure() {
    let (app, [prior, current]) = with_phantom();
    let compared = app.json(0, &["compare", &prior, &current]);
    let findings = compared["findings"].as_array().unwrap();
    let names: Vec<_> = findings.iter().map(|change| &change["finding"]).collect();
    assert_eq!(names[..5], ["consolidation", "edema", "effusion", "pneumonia", "pneumothorax"]);
    assert_eq!(names[5..], ["opacity", "atelectasis", "cardiomegaly", "nodule"]);
    let swapped = app.json(0, &["compare", &current, &prior]);
    for (change, swapped) in findings.iter().zip(swapped["findings"].as_array().unwrap()) {
        assert_eq!(change["probabilities"]["worsened"], swapped["probabilities"]["improved"]);
        assert_eq!([&change["maps"]["worsened"][0][0], &change["prior_maps"]["stable"][0][0]], [0.0; 2]);
    }
    for change in findings {
        let classes = ["improved", "stable", "worsened"];
        let total: f64 = classes.iter().map(|class| change["probabilities"][class].as_f64().unwrap()).sum();
        assert!((total - 1.0).abs() < 1e-3 && classes.iter().all(|class| change["maps"][class][1][1].is_number()));
    }

    let one = app.json(0, &["compare", &prior, &current, "--finding", "Effusion", "--out", "change.png"]);
    assert_eq!(one["findings"], json!([findings[2]]));
    assert!(image::open(app.path("change.png")).unwrap().width() > 1000);
    assert_eq!(app.json(0, &["audit"])[0]["action"], "exported");

    app.import_set("other", 1);
    let refusal = app.json(1, &["compare", "other-0", &current, "--force"]);
    assert!(refusal["error"].as_str().unwrap().contains("two patients"));
    let wrong_model = app.json(1, &["compare", &prior, &current, "--model", &in_repository("models/hergen-starter")]);
    assert!(wrong_model["error"].as_str().unwrap().contains("ProTrans"));
}

/// With an empty download cache, any use of the encoder or of the network would arrive at the listener.
#[test]
fn known_images_need_neither_the_encoder_nor_the_network() {
    let (app, [prior, current]) = with_phantom();
    app.run(0, &["draft", &current]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    for arguments in [
        &["compare", &prior, &current][..],
        &["draft", &prior],
        &["import", "set"],
        &["report", "sign", &prior, "--findings", "Clear lungs.", "--acknowledge"],
        &["model", "list"],
        &["backup", "backup"],
    ] {
        let mut command = app.command(arguments);
        command.envs(["HF_HOME", "HF_HUB_CACHE"].map(|name| (name, app.path("hub"))));
        command.envs(["HF_ENDPOINT", "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &address)));
        assert_eq!(expect(0, &mut command).stderr, b"", "a log line could hold patient data");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_guard_lists_what_it_would_refuse_and_can_be_fitted_anew() {
    let app = App::new();
    app.write_set("ramps", 1);
    let screened = &app.json(0, &["guard", "check", "ramps"])["studies"][0];
    assert_eq!((&screened["study"], &screened["refused"]), (&json!("ramps-0"), &json!(true)));

    app.write_set("few", 4);
    let fit = |status, splits: [&str; 4]| {
        let rows = splits.iter().enumerate().map(|(at, split)| format!("{at},{at},{at}.png,{split}\n"));
        let table = "patient_id,study_id,image,split\n".to_owned() + &rows.collect::<String>();
        fs::write(app.path("few/studies.csv"), table).unwrap();
        app.json(status, &["guard", "fit", "--data", "few", "--out", "fitted"])
    };
    assert!(fit(1, ["train"; 4])["error"].as_str().unwrap().contains("`val`"));
    let least = fit(0, ["train", "train", "val", "val"])["least_likeness"].as_f64().unwrap();
    app.run(0, &["model", "add", "fitted"]);
    app.run(0, &["model", "use", "fitted"]);
    let in_use = app.json(0, &["guard", "check", "few"])["least_likeness"].as_f64().unwrap();
    assert!(least > 0.5 && (in_use - least).abs() < 1e-6, "{least}");
}

#[test]
fn observe_gives_findings_zones_and_outlines_and_refuses_what_is_no_chest() {
    let (app, [study, _]) = with_phantom();
    app.import_set("ramps", 1);
    let [seen, refused] = <[Value; 2]>::try_from(lines(app.run(1, &["observe", &study, "ramps-0", "--json"]))).unwrap();
    assert_eq!([&seen["study"], &seen["model"], &seen["view"]], [&study, "sight-starter", "frontal"]);
    for finding in clinical::Finding::headline() {
        let row = seen["findings"].as_array().unwrap().iter().find(|row| row["finding"] == finding.name()).unwrap();
        assert_eq!(row["call"] == "present", row["probability"].as_f64() >= row["threshold"].as_f64(), "{finding}");
        assert!(row["map"][1][1].is_number() && row["side"].is_null() == (finding.name() == "cardiomegaly"));
    }
    assert!(["right", "left"].iter().all(|lung| seen["opacity"][lung].as_array().unwrap().len() == 3));
    let span = |part: &str| {
        let across = seen["outlines"][part].as_array().unwrap().iter().map(|point| point[0].as_f64().unwrap());
        [across.clone().fold(1.0, f64::min), across.fold(0.0, f64::max)]
    };
    let [right, left, heart] = ["right_lung", "left_lung", "heart"].map(span);
    let ratio = (heart[1] - heart[0]) / (left[1] - right[0]);
    assert!(right[1] < left[1] && (seen["cardiothoracic_ratio"].as_f64().unwrap() - ratio).abs() < 1e-4, "{ratio}");

    assert!(refused["study"] == "ramps-0" && refused["error"].as_str().unwrap().contains("frontal chest"));
    let forced = app.json(0, &["observe", "ramps-0", "--force"]);
    assert!(forced["view"] != "frontal" && forced["warnings"][0].is_string());
    assert!(app.text(&["observe", &study]).contains("effusion"));
}

#[test]
fn a_drafts_sentences_are_its_text_with_their_regions_and_agree_with_compare() {
    let app = App::new();
    app.run(0, &["demo", "--no-window"]);
    let draft = app.json(0, &["draft", "SYN-DEMO-1-4"]);
    let sentences = draft["sentences"].as_array().unwrap();
    for section in ["findings", "impression"] {
        let texts = sentences.iter().filter(|it| it["section"] == section).map(|it| it["text"].as_str().unwrap());
        assert_eq!(draft[section], texts.collect::<Vec<_>>().join(" "));
    }
    assert!(sentences.iter().all(|it| it["region"][0][2][1].is_number()), "{draft}");

    let subject = |it: &Value| ["finding", "side", "zone", "change", "region"].map(|key| it[key].clone());
    let plan = app.json(0, &["compare", "SYN-DEMO-1-3", "SYN-DEMO-1-4"])["plan"].take();
    let planned = plan.as_array().unwrap().iter().map(|row| &row["subject"]).filter(|it| it["finding"].is_string());
    let stated: Vec<_> =
        sentences.iter().filter(|it| it["section"] == "findings" && it["finding"].is_string()).collect();
    assert!(!stated.is_empty(), "the patient has pneumonia");
    assert_eq!(stated.into_iter().map(subject).collect::<Vec<_>>(), planned.map(subject).collect::<Vec<_>>());
}

#[test]
fn a_sight_model_is_trained_scored_and_put_to_use() {
    let app = App::with_discs();
    app.train_briefly("sight", &[]);
    let scores =
        app.json(0, &["eval", "sight", "--data", "discs", "--split", "test", "--model", "sight"])["scores"].take();
    assert!(
        scores.as_array().unwrap().iter().any(|it| it["name"] == "expected_over_observed" && it["baseline"] == 1.0),
        "{scores}"
    );
    app.run(0, &["model", "add", "sight"]);
    app.run(0, &["model", "use", "sight"]);
    app.import_set("ward", 1);
    assert_eq!(app.json(0, &["observe", "ward-0", "--force"])["model"], "sight");
    assert!(app.json(1, &["draft", "ward-0", "--force", "--model", "sight"])["error"].is_string());
}
