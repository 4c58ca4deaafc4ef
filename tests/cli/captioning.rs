//! A captioner's way from training to `app compare`, with the parity tests' tiny Llama as its language model.

use nn::ModelFolder;

use super::*;

const CAPTIONS: [&str; 3] = ["The effusion has improved.", "The effusion is unchanged.", "The effusion has worsened."];

/// The discs, a ProTrans model of them, and a language model in the folder `llama`.
fn prepared() -> App {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    fs::create_dir(app.path("llama")).unwrap();
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        fs::copy(in_repository(&format!("tests/parity/references/llama/{file}")), app.path("llama").join(file))
            .unwrap();
    }
    app
}

fn train(app: &App, status: i32, out: &str, settings: &[&str]) -> String {
    let usual = [
        "--from=protrans",
        "model.language_model.source=llama",
        "model.language_model.sha256=",
        "model.prompt=What changed:",
        "model.max_tokens=8",
        "model.hidden=64",
        "model.grid=4",
        "stages.projector.steps=2",
    ];
    String::from_utf8(app.train(status, "captioner", out, &[&usual, settings].concat()).stderr).unwrap()
}

#[test]
fn the_projector_alone_learns_to_make_a_frozen_model_say_what_changed() {
    let app = prepared();
    train(&app, 0, "captioner", &["stages.projector.steps=400", "optimizer.weight_decay=0.01", "model.beams=2"]);
    let scores = app.scores("captioner", "test", &["--predictions", "captions.jsonl"]);
    let accuracy = &scores["comparison_accuracy"];
    assert!(accuracy["interval"][0].as_f64() > accuracy["baseline"].as_f64(), "{accuracy}");
    let rows = app.json_lines("captions.jsonl");
    let row = |patient: usize| rows.iter().find(|row| row["prior"] == format!("{patient}-0")).unwrap();
    assert!((0..15).all(|patient| row(patient)["reference"] == CAPTIONS[patient % 3]));
    let [worsened, improved] = [2, 3].map(|patient| row(patient)["prediction"].as_str().unwrap());
    let [before, after] =
        ["protrans", "captioner"].map(|name| ModelFolder::open(&app.path(name)).unwrap().tensors().unwrap());
    for (name, tensor) in before {
        let [before, after] = [&tensor, &after[&name]].map(|it| it.flatten_all().unwrap().to_vec1::<f32>().unwrap());
        assert_eq!(before, after, "{name} should be frozen");
    }

    app.run(0, &["import", "discs"]);
    let compare = |prior, current| app.json(0, &["compare", prior, current, "--model", "protrans", "--force"]);
    assert!(compare("2-0", "2-1")["caption"].is_null());
    assert!(app.text(&["model", "add", "captioner"]).contains("captions change  in use"));
    assert_eq!([&compare("2-0", "2-1")["caption"], &compare("3-0", "3-1")["caption"]], [worsened, improved]);
    let printed = app.text(&["compare", "2-0", "2-1", "--model", "protrans", "--force"]);
    assert!(printed.contains(&format!("Written by the model captioner: \"{worsened}\"")), "{printed}");
    // The image models see no effusion on discs, so the plan bears out none of it.
    assert!(printed.contains(&format!("Warning: The caption says \"{worsened}\" The image models")), "{printed}");

    // Without its language model a known caption is remembered, and a new pair still gets its verdicts.
    fs::remove_dir_all(app.path("llama")).unwrap();
    assert_eq!(compare("2-0", "2-1")["caption"], worsened);
    let compared = compare("4-0", "4-1");
    assert!(compared["caption"].is_null() && compared["findings"][0].is_object());
    assert!(compared["warnings"].to_string().contains("There is no caption"), "{}", compared["warnings"]);
    app.run(0, &["model", "remove", "captioner"]);
    assert!(compare("2-0", "2-1")["caption"].is_null());
}

#[test]
fn a_written_caption_wins_and_the_rest_are_composed() {
    let app = prepared();
    train(&app, 0, "captioner", &[]);
    let mut set = dataset::DataSet::open(&app.path("discs")).unwrap();
    set.studies[1].caption = "Less fluid.".into();
    let row =
        |finding, position: &str| dataset::Pair { finding, position: Some(position.into()), ..set.pairs[1].clone() };
    set.pairs.extend([row(clinical::Finding::Effusion, "left base"), row(clinical::Finding::Edema, "right lung")]);
    set.pairs.retain(|pair| !["2-1", "3-1"].contains(&pair.current.as_str()));
    for study in &mut set.studies[4..6] {
        (study.findings, study.impression) = ("No effusion.".into(), String::new());
    }
    set.write_tables().unwrap();

    app.scores("captioner", "test", &["--predictions", "captions.jsonl"]);
    let rows = app.json_lines("captions.jsonl");
    let caption =
        |study: &str| rows.iter().find(|row| row["current"] == study).and_then(|row| row["reference"].as_str());
    assert_eq!(caption("0-1"), Some("Less fluid."));
    assert_eq!(caption("1-1"), Some("The edema in the right lung is unchanged. The effusion is unchanged."));
    assert_eq!(caption("2-1"), Some("Neither study shows a tracked finding."));
    assert_eq!(caption("3-1"), None, "it has an effusion, and nothing says how that changed");
}

#[test]
fn a_run_repeats_goes_on_from_a_captioner_and_refuses_what_cannot_work() {
    let app = prepared();
    let weights = |model: &str| fs::read(app.path(model).join("model.safetensors")).unwrap();
    for out in ["first", "again"] {
        train(&app, 0, out, &[]);
    }
    app.train(
        0,
        "captioner",
        "further",
        &["--from=first", "stages.projector.steps=2", "stages.projector.objective.judge_by=bleu4"],
    );
    assert!(weights("first") == weights("again") && weights("first") != weights("further"));

    assert!(train(&app, 1, "bad", &["model.grid=5"]).contains("The grid must be from 1 to 4"));
    assert!(train(&app, 1, "bad", &["model.prompt="]).contains("The prompt must not be empty"));
    assert!(train(&app, 1, "bad", &["model.beam=2"]).contains("Did you mean `model.beams`?"));
    // The paper's recipe is sound up to its weights, which this folder lacks.
    let paper =
        app.train(1, "captioner", "bad", &["--recipe=paper", "--from=protrans", "model.language_model.source=llama"]);
    assert!(String::from_utf8(paper.stderr).unwrap().contains("pytorch_model.bin"));
    fs::remove_file(app.path("discs/pairs.csv")).unwrap();
    assert!(train(&app, 1, "bad", &[]).contains("has no later frontal study with a caption"));
}
