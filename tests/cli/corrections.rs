//! A study that is sent again with something corrected is no mere duplicate.

use serde_json::json;

use super::judges::assert_has;
use super::*;

#[cfg(unix)]
#[test]
fn a_corrected_date_is_shown_and_taken_only_when_asked() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["StudyDate=20240101"]);
    let other = app.import_film("other.dcm", &["StudyDate=20240601"]);
    app.tool("dcmodify", &["-nb", "-m", "StudyDate=20250101", "film.dcm"]);
    let order = || app.studies().iter().map(|it| it["study"].clone()).collect::<Vec<_>>();

    let shown = app.json(0, &["import", "film.dcm"]);
    assert_has(&shown["corrections"][0]["reason"].to_string(), &["date", "2024-01-01", "2025-01-01"]);
    assert_eq!((&shown["duplicates"], order()), (&json!(1), vec![json!(study), json!(other)]));

    assert_eq!(app.json(0, &["import", "film.dcm", "--take-corrections"])["corrected"], 1);
    assert_eq!(order(), [json!(other), json!(study)]);
    let entry = &app.json(0, &["audit"])[0];
    assert_eq!(
        [&entry["action"], &entry["actor"], &entry["detail"]],
        ["corrected", "reader1", "date from 2024-01-01 to 2025-01-01"]
    );
    assert_eq!(app.json(0, &["import", "film.dcm"])["corrections"], json!([]));
}

#[cfg(unix)]
#[test]
fn a_correction_under_a_new_instance_uid_waits_to_be_taken_or_dismissed() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["StudyDate=20240101"]);
    let resend = |date: &str| {
        app.tool("dcmodify", &["-nb", "-gin", "-m", &format!("StudyDate={date}"), "film.dcm"]);
        app.json(0, &["import", "film.dcm"])
    };
    let date = || app.studies()[0]["study_date"].clone();
    assert_eq!(resend("20240101")["corrections"], json!([]));
    assert_has(&resend("20250101")["corrections"].to_string(), &["2024-01-01", "2025-01-01"]);
    let waiting =
        json!([{"study": 1, "study_uid": study, "what": "date", "stored": "2024-01-01", "resent": "2025-01-01"}]);
    assert_eq!(app.json(0, &["corrections"]), waiting);

    assert_eq!((app.json(0, &["corrections", &study, "--dismiss"]), date()), (waiting, json!("2024-01-01")));
    assert_eq!(app.json(0, &["audit"])[0]["action"], "dismissed_correction");
    assert_has(&app.error(1, &["corrections", &study, "--take"]), &["No correction waits"]);

    resend("20260101");
    app.run(0, &["corrections", &study, "--take"]);
    assert_eq!(date(), "2026-01-01");
    resend("20270101");
    assert_eq!(app.json(0, &["import", "film.dcm", "--take-corrections"])["corrected"], 1);
    assert_eq!((date(), app.json(0, &["corrections"])), (json!("2027-01-01"), json!([])));
}

#[test]
fn a_corrected_table_amends_an_imported_report_and_never_one_that_was_signed_here() {
    let app = App::new();
    app.write_set("ward", 2);
    let import = |first: &str, second: &str, flags: &[&str]| {
        let table = format!("patient_id,study_id,image,findings\n1,a,0.png,{first}\n1,b,1.png,{second}\n");
        fs::write(app.path("ward/studies.csv"), table).unwrap();
        app.json(0, &[&["import", "ward"], flags].concat())
    };
    import("Left pneumothorax.", "", &[]);
    app.sign("b", "Signed here.", &[]);
    let mut summary = import("Right pneumothorax.", "From the table.", &[]);
    assert_has(&summary["skipped"].to_string(), &["1.png", "another report"]);
    let shown = summary["corrections"].take();
    assert_eq!(shown.as_array().unwrap().len(), 1);
    assert_has(&shown[0]["reason"].to_string(), &["Left pneumothorax.", "Right pneumothorax."]);

    for corrected in [1, 0] {
        assert_eq!(import("Right pneumothorax.", "From the table.", &["--take-corrections"])["corrected"], corrected);
    }
    let [amended, own] = ["a", "b"].map(|study| app.json(0, &["report", "show", study]));
    assert_eq!([&amended["findings"], &amended["status"]], ["Left pneumothorax.", "addended"]);
    assert!(amended["addenda"][0]["text"].as_str().unwrap().ends_with("Right pneumothorax."));
    assert_eq!([&own["findings"], &own["status"]], ["Signed here.", "final"]);
}

#[test]
fn two_data_sets_in_folders_of_one_name_keep_their_patients_apart() {
    let app = App::new();
    let import = |site: &str, studies: &[&str]| {
        let folder = app.path(&format!("{site}/data"));
        fs::create_dir_all(&folder).unwrap();
        fs::copy(case("plain_dx.dcm"), folder.join("film.dcm")).unwrap();
        let rows = String::from_iter(studies.iter().map(|study| format!("1,{study},film.dcm\n")));
        fs::write(folder.join("studies.csv"), format!("patient_id,study_id,image\n{rows}")).unwrap();
        app.json(0, &["import", folder.to_str().unwrap()])
    };
    import("north", &["n1"]);
    assert_has(&import("south", &["s1"])["conflicts"].to_string(), &["data (2)", "--issuer"]);
    // A set is known again by its studies, wherever it lies.
    assert_eq!(import("moved", &["s1", "s2"])["conflicts"], json!([]));
    assert_eq!(import("north", &["n1", "n2"])["conflicts"], json!([]));
    let issuers: Vec<_> =
        app.studies().iter().map(|it| format!("{} {}", it["study"], it["issuer"]).replace('"', "")).collect();
    assert_eq!(issuers, ["n1 data", "n2 data", "s1 data (2)", "s2 data (2)"]);
}
