//! What survives the database.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

/// What is computed again, or matters only to a running process. Every other table belongs in the ledger.
const UNRECORDED: &[&str] = &[
    "_sqlx_migrations",
    "arrivals",
    "changes",
    "discarded_files",
    "ledger",
    "referrals_due",
    "results",
    "suspicions",
    "totals",
    "unchecked_patients",
    "unrecorded",
];

async fn rebuilt(archive: Scratch) -> (Scratch, Recovered) {
    let (rebuilt, recovered) = Archive::open_to_rebuild(archive.folder(), READER).await.unwrap();
    (Scratch { archive: rebuilt, root: archive.root }, recovered.unwrap())
}

/// Closes the archive with everything in the one file.
async fn closed(archive: &Scratch) -> PathBuf {
    archive.close().await;
    let mut raw = archive.raw().await;
    sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut raw).await.unwrap();
    raw.close().await.unwrap();
    archive.folder().join("archive.sqlite3")
}

fn replace_in(file: &Path, old: &str, new: &str) {
    let mut bytes = fs::read(file).unwrap();
    while let Some(at) = bytes.windows(old.len()).position(|part| part == old.as_bytes()) {
        bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    fs::write(file, bytes).unwrap();
}

#[tokio::test]
async fn every_table_that_cannot_be_computed_again_is_in_the_ledger() {
    let unwatched = sqlx::query_scalar(
        "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
         AND 'record_' || name || '_insert' NOT IN (SELECT name FROM sqlite_schema) ORDER BY name",
    );
    let archive = Scratch::new().await;
    let unwatched: Vec<String> = unwatched.fetch_all(&mut archive.raw().await).await.unwrap();
    assert_eq!(unwatched, UNRECORDED);
}

#[tokio::test]
async fn a_rebuilt_archive_has_the_reports_drawings_settings_and_log_of_the_lost_one() {
    let archive = Scratch::new().await;
    let mut studies = Vec::new();
    for number in 0..70 {
        studies.push(archive.add(&person(&(number % 3 + 1).to_string(), "Sample"), &number.to_string()).await.id);
    }
    let (signed, begun, image) = (studies[40], studies[69], ImageId(41));
    let drawn =
        |uid: &str| Annotation { uid: uid.into(), tool: Tool::Length, points: vec![[0.1, 2.0]; 2], label: "".into() };
    archive.save_annotation(image, &drawn("signed")).await.unwrap();
    archive.sign(signed, "First.", Stage::Preliminary).await;
    archive.sign(signed, "Second.", Stage::Final).await;
    archive.save_annotation(image, &drawn("later")).await.unwrap();
    archive.add_addendum(signed, "Third.", READER).await.unwrap();
    archive.save_report(begun, 0, &content("Half")).await.unwrap();
    archive.delete_template("Chest").await.unwrap();
    let contents = async |archive: &Archive| {
        let reports = (archive.report(signed).await, archive.report(begun).await, archive.count_studies().await);
        let drawings = (archive.annotations(image).await, archive.signed_annotations(image).await);
        format!("{:?}", (reports, drawings, archive.templates().await, archive.worklist(&words("sample")).await))
    };
    let (before, log) = (contents(&archive).await, archive.audit_log(&Default::default(), 0, 99).await.unwrap());

    fs::remove_file(closed(&archive).await).unwrap();
    let (archive, recovered) = rebuilt(archive).await;
    assert_eq!((recovered.images, recovered.reports), (70, 1));
    assert_eq!((contents(&archive).await, archive.audit_log(&Default::default(), 1, 99).await.unwrap()), (before, log));
    assert!(archive.check(|_, _| ()).await.unwrap().is_sound());
}

#[tokio::test]
async fn signed_text_that_has_changed_in_the_database_is_found_never_copied_and_mended() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await.id;
    archive.sign(study, "Left nodule.", Stage::Final).await;
    replace_in(&closed(&archive).await, "Left nodule.", "Lxft nodule.");

    let archive = Scratch { archive: Archive::open(archive.folder()).await.unwrap(), root: archive.root };
    archive.add_addendum(study, "Later.", READER).await.unwrap();
    assert!(archive.check(|_, _| ()).await.unwrap().database[0].contains("not what was signed"));
    let backup = archive.root.path().join("backup");
    assert!(matches!(archive.back_up(&backup, READER, |_, _| ()).await, Err(Error::Damaged)) && !backup.exists());
    archive.close().await;
    let report = rebuilt(archive).await.0.report(study).await.unwrap();
    assert_eq!([&report.signed[0].content.text.findings, &report.addenda[0].text], ["Left nodule.", "Later."]);
    assert_eq!(report.content.unwrap().text.findings, "Left nodule.");
}

#[tokio::test]
async fn a_database_that_has_gone_back_in_time_is_refused_and_no_restore_goes_over_what_a_crash_left() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await.id;
    let backup = archive.root.path().join("backup");
    archive.back_up(&backup, READER, |_, _| ()).await.unwrap();
    archive.sign(study, "After the backup.", Stage::Final).await;
    let database = closed(&archive).await;

    fs::remove_file(&database).unwrap();
    assert!(matches!(restore(&backup, archive.folder(), |_, _| ()).await, Err(Error::Remains(_))));
    let only_a_log = TempDir::new().unwrap();
    fs::write(only_a_log.path().join("archive.sqlite3-wal"), "later work").unwrap();
    assert!(matches!(restore(&backup, only_a_log.path(), |_, _| ()).await, Err(Error::Remains(_))));

    fs::copy(backup.join("archive.sqlite3"), &database).unwrap();
    assert!(matches!(Archive::open(archive.folder()).await, Err(Error::LostDatabase(_))));
    assert_eq!(rebuilt(archive).await.0.report(study).await.unwrap().status, Status::Final);
}

#[tokio::test]
async fn a_damaged_sheet_is_found_and_costs_only_what_is_on_it() {
    let archive = Scratch::new().await;
    let studies = [archive.add(&person("7", "Sample"), "a").await, archive.add(&person("8", "Sample"), "b").await];
    archive.sign(studies[0].id, "Clear.", Stage::Final).await;
    let sheet = archive.folder().join("ledger/patients-0.txt");
    replace_in(&sheet, "Sample", "Simple");
    assert_eq!(archive.check(|_, _| ()).await.unwrap().ledger, std::slice::from_ref(&sheet));
    let (mended, recovered) = Archive::open_to_rebuild(archive.folder(), READER).await.unwrap();
    assert!(recovered.is_none() && mended.check(|_, _| ()).await.unwrap().is_sound());
    mended.close().await;

    fs::remove_file(closed(&archive).await).unwrap();
    replace_in(&sheet, "Sample", "Simple");
    let (archive, recovered) = rebuilt(archive).await;
    assert_eq!((recovered.damaged.len(), recovered.reports), (1, 1));
    assert_eq!(archive.patient(studies[0].patient).await.unwrap().identity, Identity::default());
    assert_eq!(archive.uids_of(studies[1].patient).await, ["b"]);
}

#[tokio::test]
async fn an_earlier_releases_archive_gets_its_ledger_when_it_is_first_opened() {
    let root = TempDir::new().unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/archive-format-1-with-models");
    restore(&fixture, root.path(), |_, _| ()).await.unwrap();
    let archive = Scratch { archive: Archive::open(root.path()).await.unwrap(), root };
    let reports = async |archive: &Archive| {
        let mut reports = Vec::new();
        for row in archive.all_studies(None).await.unwrap() {
            reports.push((row.patient, archive.report(row.study.id).await.unwrap()));
        }
        reports
    };
    let before = reports(&archive).await;
    assert!(before.iter().any(|(_, report)| !report.signed.is_empty()));
    fs::remove_file(closed(&archive).await).unwrap();
    assert_eq!(reports(&rebuilt(archive).await.0).await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_beside_a_deletion_is_of_the_moment_after() {
    let archive = Scratch::new().await;
    let doomed = archive.add(&person("7", "Vanishing"), "a").await.patient;
    archive.add(&person("7", "Vanishing"), "b").await;
    archive.add(&person("7", "Vanishing"), "c").await;
    archive.add(&person("8", "Sample"), "d").await;
    let delete = std::sync::Once::new();
    let progress = |_, _| {
        let deleting = archive.delete_patient(doomed, &[], READER);
        delete.call_once(|| {
            tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(deleting)).unwrap()
        });
    };
    let backup = archive.root.path().join("backup");
    let copied = archive.back_up(&backup, READER, progress).await.unwrap();
    assert_eq!((copied.files, copied.damaged, files_under(&backup.join("images")).len()), (1, 0, 1));
    assert_eq!(Archive::open(&backup).await.unwrap().count_studies().await.unwrap().0, 1);
}

#[tokio::test]
async fn a_held_signature_is_made_once_when_its_process_has_gone_unless_it_was_taken_back() {
    let archive = Scratch::new().await;
    let (mut studies, window) = (Vec::new(), Archive::open(archive.folder()).await.unwrap());
    for uid in ["crashed", "taken back", "made", "edited", "addended"] {
        let study = archive.add(&person("7", ""), uid).await.id;
        archive.save_report(study, 0, &content("Clear.")).await.unwrap();
        let report = Signable::Report { stage: Stage::Preliminary, revision: 1 };
        window.hold_signature(study, report, "Reader Two").await.unwrap();
        studies.push(study);
    }
    window.release_signature(studies[1]).unwrap();
    window.sign_report(studies[2], 1, Stage::Preliminary, "Reader Two").await.unwrap();
    archive.save_report(studies[3], 1, &content("Other.")).await.unwrap();
    archive.sign(studies[4], "Clear.", Stage::Final).await;
    let critical = Some(CriticalResult::of_words("Ward 4", chrono::Utc::now()));
    let unsigned = UnsignedAddendum { text: "More.".into(), critical };
    window.save_unsigned_addendum(studies[4], Some(&unsigned)).await.unwrap();
    window.hold_signature(studies[4], Signable::Addendum("More.".into()), "Reader Two").await.unwrap();
    let at_the_next_start = async || {
        let (opened, mut made) = (Archive::open(archive.folder()).await.unwrap(), Vec::new());
        for &study in &studies {
            let report = opened.report(study).await.unwrap();
            made.push(report.signed.iter().filter(|it| it.author == "Reader Two").count() + report.addenda.len());
        }
        (made, opened.unsigned_addendum(studies[4]).await.unwrap())
    };
    assert_eq!(at_the_next_start().await, (vec![0, 0, 1, 0, 0], Some(unsigned)));
    drop(window);
    for _ in 0..2 {
        assert_eq!(at_the_next_start().await, (vec![1, 0, 1, 0, 1], None));
    }
}
