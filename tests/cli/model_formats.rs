//! Model folders of format 1 must give the same results for ever. Never make these fixtures again: add others.

use super::*;

const FIXTURE: &str = "tests/fixtures/models-format-1";

#[test]
fn models_of_format_1_give_the_results_that_they_always_gave() {
    let app = App::new();
    app.import_set("ward", 2);
    // The models name their backbone as a folder beside them.
    let run = |arguments: &[&str]| -> Value {
        let output = expect(0, app.command(arguments).arg("--json").current_dir(in_repository(FIXTURE)));
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let expected: Value =
        serde_json::from_slice(&fs::read(in_repository(&format!("{FIXTURE}/expected.json"))).unwrap()).unwrap();

    let draft = run(&["draft", "ward-1", "--model", "hergen", "--force"]);
    assert_eq!([&draft["findings"], &draft["impression"]], [&expected["findings"], &expected["impression"]]);
    // It writes freely, and is read against the plan.
    assert!(draft["warnings"].to_string().contains("image models"), "{draft}");

    let change = &run(&["compare", "ward-0", "ward-1", "--model", "protrans", "--finding", "effusion", "--force"])["findings"]
        [0];
    let figures = expected["effusion"].as_object().unwrap();
    assert_eq!(figures.len(), 6);
    for (path, figure) in figures {
        let found = change.pointer(path).unwrap().as_f64().unwrap();
        assert!((found - figure.as_f64().unwrap()).abs() < 2e-3, "{path} is {found}, not {figure}");
    }
}

#[test]
fn a_hergen_of_format_1_with_finding_maps_gives_the_draft_that_it_always_gave() {
    let app = App::new();
    app.import_set("ward", 2);
    let archive = in_repository("tests/fixtures/archive-format-1-with-models");
    let expected: Value = serde_json::from_slice(&fs::read(format!("{archive}/expected.json")).unwrap()).unwrap();
    let model = format!("{archive}/models/hergen-maps");
    expect(0, app.command(&["draft", "ward-1", "--model", &model, "--force"]).current_dir(in_repository(FIXTURE)));

    let shown = app.json(0, &["report", "show", "ward-1"]);
    let [found, expected] = [&shown["draft"]["sentences"], &expected["sentences"]].map(|it| it.as_array().unwrap());
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!([&found["section"], &found["text"]], [&expected["section"], &expected["text"]]);
        // The finding shifts show in the confidences even where they change no word.
        let difference = found["confidence"].as_f64().unwrap() - expected["confidence"].as_f64().unwrap();
        assert!(difference.abs() < 2e-3, "{found} is not {expected}");
    }
}
