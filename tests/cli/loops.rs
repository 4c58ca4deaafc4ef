use serde_json::json;

use super::*;

/// One patient, with the studies `first` and `second`, three months apart.
fn patient() -> App {
    let app = App::new();
    app.write_set("ward", 2);
    let table = "patient_id,study_id,image,study_date\n7,first,0.png,2024-01-01\n7,second,1.png,2024-04-01\n";
    fs::write(app.path("ward/studies.csv"), table).unwrap();
    app.run(0, &["import", "ward"]);
    app
}

fn sign(app: &App, status: i32, study: &str, text: &str, more: &[&str]) -> Value {
    app.json(status, &[&["report", "sign", study, "--findings", text, "--impression", text], more].concat())
}

fn each(rows: Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_result_that_was_signed_untold_stays_listed_until_the_call_is_signed_into_the_report() {
    let app = patient();
    let signed = sign(&app, 0, "first", "Right pneumothorax.", &["--acknowledge", "--preliminary"]);
    assert_eq!(each(signed["loops"].clone(), "words"), json!(["Right pneumothorax."]));
    sign(&app, 0, "first", "Right pneumothorax.", &["--acknowledge"]);
    fs::write(app.path("data/archive.sqlite3"), "").unwrap();
    app.run(0, &["rebuild"]);
    assert_eq!(each(app.json(0, &["calls"]), "kind"), json!(["critical"]));
    assert!(app.text(&["report", "show", "first"]).contains("OUTSTANDING CALL 1: Right pneumothorax."));

    app.run(1, &["calls", "record", "first", " "]);
    assert_eq!(
        app.json(0, &["calls", "record", "first", "Ward 4", "--told-by", "telephone", "--read-back"]),
        json!([])
    );
    let told = "Critical result told to Ward 4 (by telephone, read back) on ";
    assert!(app.text(&["report", "export", "first"]).contains(told));
    assert!(app.json(0, &["calls", "--all"])[0]["outcome"].as_str().unwrap().starts_with(told));

    app.run(0, &["report", "addendum", "first", "There is also free air under the diaphragm.", "--acknowledge"]);
    app.run(1, &["calls", "dismiss", "2", ""]);
    assert_eq!(app.json(0, &["calls", "dismiss", "2", "It follows the operation."]), json!([]));
    assert_eq!(app.json(0, &["audit"])[0]["action"], "dismissed_call");
}

#[test]
fn the_call_that_told_the_preliminary_report_does_not_tell_its_reversal() {
    let app = patient();
    sign(&app, 0, "first", "Right pneumothorax.", &["--preliminary", "--acknowledge"]);
    assert_eq!(app.json(0, &["calls", "record", "first", "Ward 4", "--told-by", "in-person"]), json!([]));
    assert!(app.text(&["report", "export", "first"]).contains("Told to Ward 4 (in person, not read back)"));

    let refusal = sign(&app, 1, "first", "No pneumothorax.", &[]);
    assert!(
        refusal["error"].as_str().unwrap().contains("said \"Right pneumothorax\", and this says \"No pneumothorax\"")
    );
    sign(&app, 0, "first", "No pneumothorax.", &["--preliminary", "--acknowledge"]);
    sign(&app, 0, "first", "No pneumothorax.", &[]);
    assert_eq!(each(app.json(0, &["calls"]), "kind"), json!(["discrepancy"]));
}

#[test]
fn a_recommendation_is_confirmed_falls_due_and_is_closed_by_a_later_study() {
    let app = patient();
    let text = "Left basal opacity. Repeat in six weeks.";
    sign(&app, 0, "first", text, &["--preliminary"]);
    assert_eq!(app.json(0, &["follow-ups", "on"]), json!([]));
    assert!(sign(&app, 1, "first", text, &[])["error"].as_str().unwrap().contains("due on 12 Feb 2024"));
    sign(&app, 0, "first", text, &["--acknowledge"]);
    assert_eq!(each(app.json(0, &["follow-ups", "--overdue"]), "due"), json!(["2024-02-12"]));
    assert_eq!(each(app.json(0, &["follow-ups", "move", "1", "2999-01-01"]), "overdue"), json!([false]));
    assert_eq!(app.json(0, &["follow-ups", "--overdue"]), json!([]));

    assert!(app.text(&["report", "show", "second"]).contains("app follow-ups close 1 --by second"));
    app.run(1, &["follow-ups", "close", "1", "--by", "first"]);
    assert_eq!(app.json(0, &["follow-ups", "close", "1", "--by", "second"]), json!([]));
    assert_eq!(app.json(0, &["follow-ups", "--all"])[0]["outcome"], "Answered by the study of 1 Apr 2024.");

    let text = "Left basal opacity. CT is advised.";
    sign(&app, 0, "second", text, &["--preliminary", "--follow-up-due", "2024-04-15", "--acknowledge"]);
    assert_eq!(each(app.json(0, &["follow-ups"]), "due"), json!(["2024-04-15"]));
    sign(&app, 0, "second", text, &["--no-follow-up"]);
    assert_eq!(app.json(0, &["follow-ups"]), json!([]));
}
