//! Disks that take nothing more, or nothing at all.

use std::process::Stdio;

use super::judges::assert_has;
use super::*;

const APP: &str = env!("CARGO_BIN_EXE_app");

impl App {
    /// The program, held to the permissions of files even where the tests run as root.
    fn unprivileged(&self, status: i32, arguments: &[&str]) -> Output {
        let script = r#"[ "$(id -u)" != 0 ] || exec setpriv --bounding-set=-dac_override "$@"; exec "$@""#;
        expect(status, self.program("sh").args(["-c", script, "sh", APP]).args(arguments))
    }

    fn while_read_only(&self, folder: &str, work: impl FnOnce()) {
        self.tool("chmod", &["-R", "a-w", folder]);
        work();
        self.tool("chmod", &["-R", "u+w", folder]);
    }
}

fn listed(output: Output) -> Vec<Value> {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_backup_that_the_doctor_has_checked_is_restored_from_read_only_media() {
    let app = App::new();
    app.import_set("ward", 2);
    app.run(0, &["model", "add", &in_repository("tests/fixtures/models-format-1/hergen")]);
    app.run(0, &["backup", "backup"]);
    app.run(0, &["--data-dir", "backup", "doctor"]);
    app.while_read_only("backup", || {
        app.unprivileged(0, &["--data-dir", "backup", "doctor"]);
        app.unprivileged(0, &["--data-dir", "new", "restore", "backup"]);
    });
    app.unprivileged(0, &["--data-dir", "new", "model", "remove", "hergen"]);
    assert_eq!(app.json(0, &["--data-dir", "new", "studies"]), app.json(0, &["studies"]));
}

#[test]
fn an_archive_that_cannot_be_written_is_listed_and_backed_up_with_what_a_crash_left_in_its_log() {
    let app = App::new();
    app.import_set("ward", 2);
    // While this runs the log is never folded in, and its end leaves the log behind.
    let mut other = app.command(&["pacs", "serve"]).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(other.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    app.sign("ward-0", "Only in the log.", &[]);
    other.kill().and_then(|()| other.wait()).unwrap();
    fs::remove_file(app.path("data/archive.sqlite3-shm")).unwrap();
    assert!(fs::metadata(app.path("data/archive.sqlite3-wal")).unwrap().len() > 0);

    app.while_read_only("data", || {
        assert_eq!(listed(app.unprivileged(0, &["studies", "--json"]))[0]["status"], "final");
        let said = |status, arguments| String::from_utf8(app.unprivileged(status, arguments).stderr).unwrap();
        assert_has(&said(0, &["backup", "backup"]), &["only for reading"]);
        assert_has(&said(1, &["report", "edit", "ward-1", "--findings", "Lost?"]), &["full or read-only"]);
        app.unprivileged(0, &["report", "show", "ward-0"]);
        for format in ["text", "pdf", "sr", "fhir"] {
            app.unprivileged(0, &["report", "export", "ward-0", "--format", format, "--out", format]);
        }
    });
    // No entry could be written at the time.
    let log = app.json(0, &["audit"]);
    let actions = ["exported", "exported", "exported", "exported", "viewed", "backed_up", "signed"];
    assert_eq!([0, 1, 2, 3, 4, 5, 6].map(|entry| &log[entry]["action"]), actions);
    for folder in ["data", "backup"] {
        assert_eq!(app.json(0, &["--data-dir", folder, "report", "show", "ward-0"])["findings"], "Only in the log.");
    }
}

#[test]
fn reading_a_backup_on_read_only_media_is_in_the_audit_log_of_its_archive_and_of_no_other() {
    let app = App::new();
    app.import_set("ward", 1);
    app.run(0, &["backup", "backup"]);
    app.while_read_only("backup", || drop(app.unprivileged(0, &["--data-dir", "backup", "report", "show", "ward-0"])));
    assert_eq!(app.json(0, &["--data-dir", "other", "audit"]), serde_json::json!([]));
    for _ in 0..2 {
        let log = app.json(0, &["audit"]);
        assert_eq!([&log[0]["action"], &log[0]["study_uid"], &log[1]["action"]], ["viewed", "ward-0", "backed_up"]);
    }
}

/// Only what is there already can be written over, as on a full disk.
#[test]
fn what_leaves_an_archive_that_cannot_grow_is_in_the_audit_log_afterwards() {
    let app = App::new();
    app.import_set("ward", 1);
    app.sign("ward-0", "Clear.", &[]);
    let size = || fs::metadata(app.path("data/audit.reserve")).unwrap().len();
    let before = size();
    app.while_read_only("data", || {
        app.tool("chmod", &["u+w", "data/audit.reserve"]);
        app.unprivileged(0, &["report", "export", "ward-0", "--out", "report.txt"]);
        app.unprivileged(0, &["backup", "backup"]);
    });
    assert_eq!(size(), before);
    // As if a crash had come between entering them and clearing the reserve.
    let reserve = fs::read(app.path("data/audit.reserve")).unwrap();
    for _ in 0..2 {
        let log = app.json(0, &["audit"]);
        assert_eq!([0, 1, 2].map(|entry| &log[entry]["action"]), ["backed_up", "exported", "signed"]);
        assert_eq!(
            [&log[1]["study_uid"], &log[1]["patient_identifier"], &log[1]["actor"]],
            ["ward-0", "ward", "reader1"]
        );
        fs::write(app.path("data/audit.reserve"), &reserve).unwrap();
    }
}

/// A limit on file size stands in for the full disk, which a test may not make.
#[test]
fn a_full_archive_is_listed_even_where_there_is_no_room_to_upgrade_it() {
    let app = App::new();
    app.run(0, &["restore", &in_repository("tests/fixtures/archive-format-1")]);
    let on_a_full_disk = || {
        let script = r#"trap "" XFSZ; ulimit -f 0; exec "$@""#;
        listed(expect(0, app.program("sh").args(["-c", script, "sh", APP, "studies", "--json"])))
    };
    let (before_the_upgrade, studies) = (on_a_full_disk(), app.studies());
    assert!(!studies.is_empty() && before_the_upgrade == studies && on_a_full_disk() == studies);
}
