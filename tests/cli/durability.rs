//! Nothing that was acknowledged is lost to a kill, a full disk or another process.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::*;

/// For each kind of work. `INTERVAL_TEST_KILLS` asks for a longer run.
fn kills() -> u32 {
    std::env::var("INTERVAL_TEST_KILLS").map_or(20, |kills| kills.parse().unwrap())
}

/// Kills commands at random moments of their work.
struct Killer {
    random: StdRng,
    /// When the program has loaded, and when an undisturbed run of such a command ends.
    window: [Duration; 2],
    kills: u32,
}

impl Killer {
    fn after_rehearsing(app: &App, arguments: &[&str]) -> Killer {
        let window = [&["--version"], arguments].map(|arguments| {
            let start = Instant::now();
            app.run(0, arguments);
            start.elapsed()
        });
        Killer { random: StdRng::seed_from_u64(7), window: [window[0].min(window[1]) / 2, window[1]], kills: 0 }
    }

    fn has_more(&self) -> bool {
        self.kills < kills()
    }

    /// Whether the command acknowledged its work first. The archive must be sound either way.
    fn interrupt(&mut self, app: &App, arguments: &[&str]) -> bool {
        let mut child = app.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(self.random.random_range(self.window[0]..=self.window[1]));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        // The window follows the machine's load, so that kills keep landing on both sides of the end.
        let factor = if output.status.success() { 0.8 } else { 1.05 };
        self.window = self.window.map(|edge| edge.mul_f64(factor));
        self.kills += u32::from(!output.status.success());
        if app.path("data").exists() {
            app.run(0, &["doctor"]);
        }
        !output.stdout.is_empty()
    }
}

#[test]
fn a_kill_while_the_archive_is_created_leaves_one_that_opens() {
    let mut killer = Killer::after_rehearsing(&App::new(), &["studies"]);
    while killer.has_more() {
        let app = App::new();
        killer.interrupt(&app, &["studies"]);
        assert!(app.studies().is_empty());
    }
}

#[test]
fn a_kill_during_an_upgrade_loses_nothing() {
    /// Rows enough that the migrations take most of the command's time.
    const MORE: &str = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 300)
        INSERT INTO patients (issuer, identifier, name, synthetic, search_text)
        SELECT 'more', n, 'Synthetic^Case' || n, true, 'synthetic case' || n FROM numbers;
        INSERT INTO studies (patient, imported_as, uid, urgent, accession_search, search_text)
        SELECT id, id, 'more' || id, false, '', search_text FROM patients WHERE issuer = 'more'";
    let released = App::new();
    released.run(0, &["restore", &in_repository("tests/fixtures/archive-format-1-with-models")]);
    released.query(MORE);
    let copy = || {
        let app = App::new();
        copy_folder(&released.path("data"), &app.path("data"));
        app
    };
    let contents = |app: &App| {
        let tables = ["signed_reports", "addenda", "annotations", "drafts", "results", "audit"];
        let counts = tables.map(|table| app.query(&format!("SELECT count(*) FROM {table}")));
        let found = app.query("SELECT count(*) FROM study_search WHERE study_search MATCH 'synthetic'");
        (app.studies(), counts, found, app.query("SELECT sum(length(content)) FROM signed_reports"))
    };
    let (undisturbed, listing) = (copy(), ["studies", "--patient", "nobody"]);
    let mut killer = Killer::after_rehearsing(&undisturbed, &listing);
    let expected = contents(&undisturbed);
    assert!(expected.0.len() > 300 && expected.2 >= Some(300), "{} studies, {:?} found", expected.0.len(), expected.2);
    while killer.has_more() {
        let app = copy();
        killer.interrupt(&app, &listing);
        assert!(contents(&app) == expected);
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

impl App {
    /// Runs SQL on the database, and returns the first number that it gives.
    fn query(&self, sql: &str) -> Option<i64> {
        use sqlx::Connection;
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let file = self.path("data/archive.sqlite3");
            let mut database = sqlx::SqliteConnection::connect(file.to_str().unwrap()).await.unwrap();
            let numbers = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_all(&mut database).await.unwrap();
            database.close().await.unwrap();
            numbers.into_iter().next().flatten()
        })
    }
}

#[test]
fn a_kill_during_an_import_loses_nothing_and_the_import_can_be_run_again() {
    const SIZE: u32 = 6;
    let app = App::new();
    app.import_set("first", SIZE);
    app.write_set("second", SIZE);
    let mut killer = Killer::after_rehearsing(&app, &["import", "second"]);
    let (mut sets, mut present) = (2, 2 * SIZE as usize);
    while killer.has_more() {
        let name = format!("set{sets}");
        app.write_set(&name, SIZE);
        let acknowledged = killer.interrupt(&app, &["import", &name]);
        let now = app.studies().len();
        assert!(now >= present + if acknowledged { SIZE as usize } else { 0 });
        (sets, present) = (sets + 1, now);
    }
    assert_eq!(app.json(0, &["import", "."])["duplicates"], present);
    assert_eq!(app.studies().len(), sets * SIZE as usize);
}

#[test]
fn a_kill_during_a_save_leaves_the_old_text_or_the_new() {
    let app = App::new();
    app.import_set("ward", 1);
    let mut stored = "First.".to_owned();
    let mut killer = Killer::after_rehearsing(&app, &["report", "edit", "ward-0", "--findings", &stored]);
    while killer.has_more() {
        let typed = format!("{stored} More.");
        let acknowledged = killer.interrupt(&app, &["report", "edit", "ward-0", "--findings", &typed]);
        let found = app.json(0, &["report", "show", "ward-0"])["findings"].as_str().unwrap().to_owned();
        assert!(found == typed || (found == stored && !acknowledged), "{found}");
        stored = found;
    }
}

#[test]
fn a_kill_during_signing_leaves_a_whole_signature_or_none() {
    let app = App::new();
    app.import_set("ward", 4 * kills());
    let mut killer =
        Killer::after_rehearsing(&app, &["report", "sign", "ward-0", "--findings", "Clear lungs.", "--acknowledge"]);
    let mut signatures = 1;
    while killer.has_more() {
        let study = format!("ward-{signatures}");
        let acknowledged =
            killer.interrupt(&app, &["report", "sign", &study, "--findings", "Clear lungs.", "--acknowledge"]);
        let report = app.json(0, &["report", "show", &study]);
        let is_signed = report["signed"][0]["content"]["text"]["findings"] == "Clear lungs.";
        assert!((report["status"] == "final") == is_signed && (is_signed || !acknowledged), "{report}");
        signatures += usize::from(is_signed);
    }
    let audit = app.json(0, &["audit", "--limit", "100000"]);
    assert_eq!(audit.as_array().unwrap().iter().filter(|entry| entry["action"] == "signed").count(), signatures);
}

/// A limit on file size stands in for the full disk, which a test may not make: writes fail part-way in the same way.
#[cfg(unix)]
#[test]
fn a_full_disk_is_reported_and_loses_nothing() {
    let app = App::new();
    app.import_set("ward", 2);
    app.run(0, &["report", "sign", "ward-0", "--findings", "Clear lungs.", "--acknowledge"]);
    app.run(0, &["report", "edit", "ward-1", "--findings", "Half written."]);
    app.write_set("many", 30);
    let mut random = StdRng::seed_from_u64(7);
    image::GrayImage::from_fn(600, 600, |_, _| [random.random()].into()).save(app.path("large.png")).unwrap();

    let long = "Long. ".repeat(16_000);
    for arguments in [
        &["import", "large.png", "--patient-id", "7"][..],
        &["import", "many"],
        &["report", "edit", "ward-1", "--findings", &long],
        &["backup", "backup"],
    ] {
        let mut shell = app.program("sh");
        shell
            .args(["-c", r#"trap "" XFSZ; ulimit -f 160; exec "$@""#, "sh", env!("CARGO_BIN_EXE_app")])
            .args(arguments);
        let output = expect(1, &mut shell);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("free space"), "{said}");
        app.run(0, &["doctor"]);
    }
    let findings = |study| app.json(0, &["report", "show", study])["findings"].clone();
    assert_eq!([findings("ward-0"), findings("ward-1")], ["Clear lungs.", "Half written."]);
    assert!(app.error(1, &["--data-dir", "new", "restore", "backup"]).contains("not a finished backup"));
    app.run(0, &["backup", "backup"]);
    app.run(0, &["import", "many"]);
    assert_eq!(app.studies().len(), 32);
}

#[test]
fn imports_a_reader_and_a_backup_share_one_archive() {
    let app = App::new();
    app.import_set("ward", 5);
    app.write_set("many", 100);
    let imported: u64 = std::thread::scope(|scope| {
        let imports = [(); 2].map(|()| scope.spawn(|| app.json(0, &["import", "many"])["imported"].as_u64().unwrap()));
        for study in 0..5 {
            app.run(0, &["report", "sign", &format!("ward-{study}"), "--findings", "Clear lungs.", "--acknowledge"]);
            app.run(0, &["backup", &format!("backup{study}")]);
        }
        imports.into_iter().map(|import| import.join().unwrap()).sum()
    });
    assert_eq!((imported, app.studies().len()), (100, 105));
    for folder in ["data", "backup0", "backup4"] {
        app.run(0, &["--data-dir", folder, "doctor"]);
    }
}
