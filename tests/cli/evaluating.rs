//! Comparing models, the page that shows it, and the export for Python.

use serde_json::json;

use super::discs::{PATIENTS, brief};
use super::*;

const LABELS: [&str; 4] = ["Effusion", "Pneumothorax", "Pleural plaque", "No Finding"];
/// Follows each study's number in its ID.
const MARKUP: &str = "<script>&</svg>";
const PRACTICE: &str = "data.practice={outlined=6, taught=6, strange=4}";

/// The discs as 120 patients, who have each of the labels in turn, and a tiny sight model of them.
fn with_sight() -> App {
    let app = App::with_discs();
    let (mut studies, mut regions) =
        ("patient_id,study_id,image,labels,split\n".to_owned(), "study_id,finding,polygon\n".to_owned());
    for film in 0..2 * PATIENTS {
        let (label, split) = (LABELS[film % 4], ["test", "test", "test", "test", "val", "train"][film / 20]);
        studies += &format!("{film},{film}{MARKUP},{}-{}.png,{label},{split}\n", film / 2, film % 2);
        if label != "No Finding" {
            regions += &format!("{film}{MARKUP},{label},0.25 0.25 0.5 0.25 0.5 0.5\n");
        }
    }
    fs::write(app.path("discs/studies.csv"), studies).unwrap();
    fs::write(app.path("discs/regions.csv"), regions).unwrap();
    fs::remove_file(app.path("discs/pairs.csv")).unwrap();
    app.train_briefly("sight", &["model.further_findings=[\"pleural_plaque\"]", PRACTICE]);
    app
}

#[derive(Clone, Copy)]
enum Always {
    States,
    Denies,
}

/// A copy of the sight model whose thresholds fix what it says of `findings`. It is silent on the other common ones.
fn copy_that(app: &App, name: &str, findings: &[(&str, Always)]) {
    fs::create_dir(app.path(name)).unwrap();
    for file in ["model.safetensors", "README.md"] {
        fs::copy(app.path(&format!("sight/{file}")), app.path(&format!("{name}/{file}"))).unwrap();
    }
    let mut config: Value = serde_json::from_slice(&fs::read(app.path("sight/config.json")).unwrap()).unwrap();
    let at = |threshold: f32, ruled_out: f32| json!({"scale": 0.01, "bias": 0.0, "threshold": threshold, "possible": threshold, "ruled_out": ruled_out});
    let common = config["model"]["findings"].as_array().unwrap().iter().map(|it| it.as_str().unwrap().to_owned());
    let mut calibration: serde_json::Map<_, _> = common.map(|finding| (finding, at(1.0, 0.0))).collect();
    for &(finding, always) in findings {
        calibration.insert(finding.into(), if let Always::States = always { at(0.01, 0.0) } else { at(1.0, 1.0) });
    }
    config["model"]["calibration"] = calibration.into();
    fs::write(app.path(&format!("{name}/config.json")), config.to_string()).unwrap();
}

fn eval<'a>(method: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["eval", method, "--data", "discs", "--split", "test"], more].concat()
}

fn named<'a>(scores: &'a Value, name: &str) -> &'a Value {
    scores.as_array().unwrap().iter().find(|score| score["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
fn every_harm_reaches_the_verdict_and_the_page() {
    let app = with_sight();
    copy_that(&app, "former", &[("pneumothorax", Always::States)]);
    let said = [("effusion", Always::States), ("pneumothorax", Always::Denies), ("pleural_plaque", Always::States)];
    copy_that(&app, "new", &said);
    let command = eval("sight", &["--model", "new", "--against", "former", "--page", "pages/new.html"]);
    let compared = app.json(0, &command);
    let rivalry = &compared["former"]["rivalry"];
    assert_eq!(rivalry["outcome"], "worse");
    for (name, value) in [
        ("plan_sensitivity_pneumothorax", -1.0),
        ("denied_when_present_pneumothorax", 1.0),
        ("plan_false_alarms_effusion", 1.0),
    ] {
        let gain = named(&rivalry["gains"], name);
        assert!(gain["value"] == value && gain["outcome"] == "worse", "{gain}");
    }
    assert_eq!(named(&compared["differences"], "macro_auc")["interval"], json!([0.0, 0.0]));

    let text = app.text(&command);
    let row = text.lines().find(|line| line.starts_with("Pneumothorax: found")).unwrap();
    assert!(row.contains("20 of 20") && row.contains(" 0 of 20") && row.ends_with("worse"), "{text}");
    let novelty =
        "Only the new model knows pleural plaque: it finds 20 of 20 cases, with a false alarm on 60 of 60 without it.";
    assert!(text.contains(novelty) && text.lines().count() <= 12, "{text}");
    let unjudged = text.lines().find(|line| line.contains("too few to judge")).unwrap();
    assert!(unjudged.contains("cardiomegaly") && !unjudged.contains("effusion"), "{unjudged}");
    let reversed = app.text(&eval("sight", &["--model", "former", "--against", "new"]));
    assert!(reversed.contains("at finding pleural plaque, which it does not know"), "{reversed}");

    let page = fs::read_to_string(app.path("pages/new.html")).unwrap();
    let parts = [
        "The new model is worse.",
        novelty,
        "Image-blind",
        "<polyline",
        "data:image/jpeg",
        "<polygon class=\"reference\"",
    ];
    assert!(parts.map(|part| page.find(part).unwrap_or_else(|| panic!("no {part}"))).is_sorted());
    assert!(page.contains("&lt;script&gt;&amp;&lt;/svg&gt;") && !page.contains("<script") && !page.contains("://"));
    assert!(page.contains("<polygon class=\"said\"") && page.contains("Denied, or called normal"));
}

#[test]
fn false_reassurance_is_a_harm() {
    let app = with_sight();
    for (name, findings) in [("former", &[][..]), ("new", &[("abnormal", Always::Denies)])] {
        copy_that(&app, name, findings);
        // No zone reads as opaque, so the score for anything abnormal alone decides.
        let path = app.path(&format!("{name}/config.json"));
        let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        config["model"]["opacity_shift"] = json!(-50.0);
        fs::write(path, config.to_string()).unwrap();
    }
    let text = app.text(&eval("sight", &["--model", "new", "--against", "former"]));
    assert!(text.contains("the new model is worse than the former one at not reassuring on ill films."), "{text}");
}

#[test]
fn a_run_ends_with_a_dozen_lines_and_keeps_pictures_out_of_the_model() {
    let app = with_sight();
    let tune = ["--recipe=fine-tune", "--from=sight", "stages.site.steps=2", "stages.site.batch=2"];
    for page in ["--page=tuned/page.html", "--page=sight/pages/../page.html"] {
        let refused = app.train(1, "sight", "tuned", &[&tune[..], &[page]].concat());
        assert!(String::from_utf8(refused.stderr).unwrap().contains("must not travel with a model"));
    }
    assert!(
        app.error(1, &eval("sight", &["--model=sight", "--page=data/page.html"])).contains("outlive a deleted patient")
    );

    let text = String::from_utf8(app.train(0, "sight", "tuned", &tune).stdout).unwrap();
    assert!(text.starts_with("Wrote tuned. It has the weights of step 2 of 2 (stage: site).\n"), "{text}");
    assert!(text.contains("tuned against sight, on 80 real patients") && text.lines().count() <= 13, "{text}");
    let page = Path::new(text.trim_end().rsplit_once("worst cases: ").unwrap().1);
    assert!(page.starts_with(app.path("cache")) && fs::read_to_string(page).unwrap().contains("data:image/jpeg"));
    for file in fs::read_dir(app.path("tuned")).unwrap() {
        let content = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!content.contains("data:image") && !content.contains("script&") && !content.contains(MARKUP));
    }
}

#[test]
fn seeds_are_averaged_and_probes_are_compared() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    let further = |seed: &str| [brief("protrans"), vec!["--from=protrans".into(), format!("seed={seed}")]].concat();
    let alone = ["2", "3"].map(|seed| {
        app.train(0, "protrans", seed, &further(seed));
        named(&app.json(0, &eval("protrans", &["--model", seed]))["scores"], "said_stable")["value"].as_f64().unwrap()
    });
    let sides = ["--model", "2", "--model", "3", "--against", "protrans"];
    let compared = app.json(0, &eval("protrans", &[&sides[..], &["--page", "page.html"]].concat()));
    let [mean, former, difference] = [&compared["scores"], &compared["former"]["scores"], &compared["differences"]]
        .map(|it| named(it, "said_stable"));
    let value = |score: &Value| score["value"].as_f64().unwrap();
    assert!(mean["seeds"] == json!(alone) && (value(mean) - alone[0].midpoint(alone[1])).abs() < 1e-9, "{mean}");
    assert!((value(difference) - (value(mean) - value(former))).abs() < 1e-9);
    assert!(fs::read_to_string(app.path("page.html")).unwrap().contains("The mean of 2 seeds (2, 3) against protrans"));

    let probed = app.json(0, &eval("protrans", &[&sides[..], &["--probe"]].concat()));
    assert_eq!(named(&probed["differences"], "accuracy_effusion")["count"], 15);
    assert!(app.error(2, &eval("protrans", &[&sides[..], &["--record"]].concat())).contains("Give --model once"));
}

#[cfg(unix)]
#[test]
fn the_manual_s_python_reads_what_was_scored() {
    let app = with_sight();
    app.run(0, &eval("sight", &["--model=sight", "--tensors=test.safetensors", "--predictions=test.jsonl"]));
    let manual = fs::read_to_string(in_repository("docs/evaluating.md")).unwrap();
    let example = manual.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    let printed = python::python(example, app.root.path());
    let predictions = app.json_lines("test.jsonl");
    assert_eq!((printed.lines().count(), predictions.len()), (80, 80));
    for (line, prediction) in printed.lines().zip(&predictions) {
        let effusion =
            prediction["findings"].as_array().unwrap().iter().find(|it| it["finding"] == "effusion").unwrap();
        let words: Vec<_> = line.split(' ').collect();
        assert!(prediction["study"] == words[0] && effusion["reference"] == (words[2] == "1.0"), "{line}");
        assert!((words[1].parse::<f64>().unwrap() - effusion["probability"].as_f64().unwrap()).abs() < 1e-6, "{line}");
        assert_eq!(words[3], "(96,)");
    }
}

/// Every patient's first disc is alike, and the second tells the progression.
#[cfg(unix)]
#[test]
fn embeddings_of_series_and_of_pairs_belong_to_their_studies() {
    const NEIGHBOURS: &str = "
import json, numpy as np
from safetensors import safe_open
file = safe_open('out.safetensors', 'numpy')
ids, vectors = json.loads(file.metadata()['study_ids']), file.get_tensor('embeddings')
assert len(ids) == len(vectors) == len(file.get_tensor('probabilities'))
later = [row for row, study in enumerate(ids) if study.endswith('-1')]
distances = np.linalg.norm(vectors[later, None] - vectors[later], axis=2) + np.diag([np.inf] * len(later))
courses = np.array([int(ids[row].split('-')[0]) % 3 for row in later])
print(len(ids), (courses[distances.argmin(1)] == courses).sum(), *sorted(file.metadata()))";
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    app.train_briefly("hergen", &["model.plan=false", "model.max_tokens=32", "model.projection.tokens=4"]);
    for (method, expected) in [
        ("protrans", "15 15 findings labels patient_ids prior_ids study_ids\n"),
        ("hergen", "30 15 labels patient_ids study_ids\n"),
    ] {
        app.run(0, &eval(method, &["--model", method, "--tensors", "out.safetensors"]));
        assert_eq!(python::python(NEIGHBOURS, app.root.path()), expected);
    }
}
