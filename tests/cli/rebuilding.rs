//! An archive that has lost its database, or never had one.

use serde_json::json;

use super::judges::assert_has;
use super::*;

/// The files of the data folder whose names begin so.
fn files(app: &App, start: &str) -> usize {
    let names = fs::read_dir(app.path("data")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(start)).count()
}

#[test]
fn a_lost_database_is_no_empty_archive_and_is_rebuilt_with_its_reports() {
    let (app, empty) = (App::new(), App::new());
    app.import_film("prior.dcm", &["StudyDate=20240101"]);
    let study = app.import_film("film.dcm", &["StudyDate=20240201"]);
    app.sign(&study, "Signed.", &[]);
    let (database, studies) = (app.path("data/archive.sqlite3"), app.json(0, &["studies"]));
    empty.studies();
    let losses = [Some(Vec::new()), None, fs::read(empty.path("data/archive.sqlite3")).ok(), Some(vec![7; 9000])];
    for (left, kept_aside) in losses.into_iter().zip([0, 0, 1, 2]) {
        left.map_or_else(|| fs::remove_file(&database), |bytes| fs::write(&database, bytes)).unwrap();
        for command in [&["doctor"][..], &["studies"], &["backup", "backup"]] {
            assert_has(&app.error(1, command), &["database", "app restore", "app rebuild"]);
        }
        assert_eq!(app.json(0, &["rebuild"])["imported"], 2);
        assert_eq!((&app.json(0, &["studies"]), files(&app, "damaged-")), (&studies, kept_aside));
        assert_eq!(app.json(0, &["doctor"])["unused"], json!([]));
        assert_eq!(app.json(0, &["audit"])[0]["action"], "rebuilt");
        assert_eq!(app.json(0, &["report", "show", &study])["findings"], "Signed.");
    }
}

#[test]
fn rebuilding_names_what_it_cannot_bring_back_and_takes_nothing_from_a_sound_archive() {
    let app = App::new();
    let study = app.import_film("film.dcm", &[]);
    app.import_film("other.dcm", &[]);
    app.import_set("ward", 2);
    app.sign(&study, "Signed.", &[]);
    assert_eq!(app.json(0, &["rebuild"])["imported"], 0);
    assert_eq!(app.json(0, &["report", "show", &study])["findings"], "Signed.");

    let other = ::archive::FileHash::of(&fs::read(app.path("other.dcm")).unwrap()).to_string();
    fs::copy(case("mono1_cr.dcm"), app.path(&format!("data/images/{}/{other}", &other[..2]))).unwrap();
    fs::write(app.path("data/archive.sqlite3"), "").unwrap();
    assert_has(&app.json(1, &["rebuild"])["failed"].to_string(), &["bytes have changed"]);
    assert_eq!(app.studies().len(), 4);

    // An earlier release kept no ledger.
    fs::remove_dir_all(app.path("data/ledger")).unwrap();
    fs::write(app.path("data/archive.sqlite3"), "").unwrap();
    let summary = app.json(1, &["rebuild"]);
    assert_eq!((&summary["imported"], summary["skipped"].as_array().unwrap().len()), (&json!(1), 2));
    assert_has(&summary.to_string(), &["Import its data set", "bytes have changed"]);
    app.run(0, &["import", "ward", "other.dcm"]);
    assert_eq!((app.studies().len(), app.json(0, &["doctor"])["unused"].take()), (4, json!([])));
}

#[test]
fn a_data_folder_that_never_existed_is_not_made_backed_up_or_called_sound() {
    let app = App::new();
    assert_has(&app.error(1, &["backup", "backup"]), &["holds no archive"]);
    assert_has(&app.error(1, &["rebuild"]), &["holds no archive"]);
    let said = String::from_utf8(app.run(1, &["doctor"]).stdout).unwrap();
    assert!(said.contains("does not exist") && !said.contains("are sound"), "{said}");
    assert!(!app.path("data").exists() && !app.path("backup").exists());

    // On a new machine it is run for the device and the models.
    let mut fresh = app.command(&["doctor", "--json"]);
    let health = expect(0, fresh.env_remove("INTERVAL_DATA_DIR").env("XDG_DATA_HOME", app.path("home"))).stdout;
    assert_has(serde_json::from_slice::<Value>(&health).unwrap()["no_archive"].as_str().unwrap(), &["does not exist"]);
    assert!(!app.path("home").exists());
}
