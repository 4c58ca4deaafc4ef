use serde_json::json;

use super::*;

#[test]
fn import_reports_each_file_and_studies_lists_patients_oldest_first() {
    let app = App::new();
    let names = ["issuer_north_current", "issuer_south", "issuer_north_prior", "empty_id_a", "truncated_native"];
    let files: Vec<_> = names.iter().map(|name| case(&format!("{name}.dcm"))).chain([case("not_dicom.txt")]).collect();
    let import: Vec<_> = ["import"].into_iter().chain(files.iter().map(String::as_str)).collect();
    let summary = app.json(1, &import);
    assert_eq!([&summary["imported"], &summary["duplicates"]], [4, 0]);
    assert_eq!(
        [&summary["failed"][0]["path"], &summary["skipped"][0]["path"]],
        [&files[4], &files[5]].map(String::as_str)
    );

    let listed = app.studies();
    let columns = ["patient", "patient_id", "patient_name", "study_date", "status"];
    assert_eq!(
        json!(listed.iter().map(|study| columns.map(|column| &study[column])).collect::<Vec<_>>()),
        json!([
            [1, "100200", "Sample^Alma", "2022-01-10", "unread"],
            [1, "100200", "Sample^Alma", "2024-05-22", "unread"],
            [2, "100200", "Specimen^Boris", "2023-03-01", "unread"],
            [3, null, "Dummy^Cora", "2023-09-11", "unread"],
        ])
    );
    assert_eq!(app.json(1, &import)["duplicates"], 4);
    assert_eq!(app.studies(), listed);
    assert_eq!(app.json(0, &["studies", "--patient", "100200"]), json!(listed[..3]));
}

#[test]
fn the_demo_is_synthetic_has_something_to_read_and_loads_once() {
    let app = App::new();
    let imported = app.json(0, &["demo", "--no-window", "--if-empty"])["imported"].clone();
    let studies = app.studies();
    assert_eq!(imported, studies.len());
    for timeline in studies.chunk_by(|one, other| one["patient"] == other["patient"]) {
        let (latest, priors) = timeline.split_last().unwrap();
        assert!(latest["status"] == "unread" && latest["synthetic"] == true && latest["patient_name"].is_string());
        assert!(!priors.is_empty() && priors.iter().all(|prior| prior["status"] == "final"));
    }
    assert_eq!(app.json(0, &["demo", "--no-window"])["duplicates"], imported);
    assert_eq!(app.studies(), studies);

    let in_use = App::new();
    in_use.import_set("ward", 1);
    assert_eq!(in_use.json(0, &["demo", "--no-window", "--if-empty"])["imported"], 0);
}

#[test]
fn patients_are_merged_separated_and_deleted_only_when_asked() {
    let app = App::new();
    app.import_set("north", 1);
    app.import_set("south", 1);
    let patients = || json!(app.studies().iter().map(|study| &study["patient"]).collect::<Vec<_>>());
    app.run(0, &["patient", "merge", "2", "--into", "1"]);
    assert_eq!(patients(), json!([1, 1]));
    app.run(0, &["patient", "unmerge", "2"]);
    assert!(app.error(1, &["patient", "delete", "2"]).contains("--yes"));
    assert_eq!(patients(), json!([1, 2]));
    app.run(0, &["patient", "delete", "2", "--yes"]);
    assert_eq!(patients(), json!([1]));
    let newest = &app.json(0, &["audit"])[0];
    assert_eq!([&newest["actor"], &newest["action"], &newest["patient_identifier"]], ["reader1", "deleted", "south"]);
}

#[test]
fn a_backup_restores_what_the_doctor_finds_damaged() {
    let app = App::new();
    app.import_set("ward", 2);
    app.run(0, &["report", "sign", "ward-0", "--findings", "Clear lungs.", "--acknowledge"]);
    assert_eq!(app.json(0, &["backup", "backup"])["files"], 2);
    assert!(app.error(1, &["backup", "backup"]).contains("already holds an archive"));

    let shard = fs::read_dir(app.path("data/images")).unwrap().next().unwrap().unwrap().path();
    fs::write(fs::read_dir(shard).unwrap().next().unwrap().unwrap().path(), "rotten").unwrap();
    assert_eq!(app.json(1, &["doctor"])["damaged"].as_array().unwrap().len(), 1);

    app.run(1, &["restore", "backup"]);
    app.run(0, &["--data-dir", "new", "restore", "backup"]);
    app.run(0, &["--data-dir", "new", "doctor"]);
    for command in [&["studies"][..], &["report", "show", "ward-0"]] {
        assert_eq!(app.json(0, &[&["--data-dir", "new"], command].concat()), app.json(0, command));
    }
}
