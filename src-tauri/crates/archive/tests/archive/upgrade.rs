//! Rows of format 1 that the fixtures lack, written into a copy of one before it is opened.

use std::path::Path;

use super::*;

async fn upgraded(rows: &'static str) -> Scratch {
    let root = TempDir::new().unwrap();
    let folder = root.path().join("data");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/archive-format-1");
    restore(&fixture, &folder, |_, _| ()).await.unwrap();
    let mut old = SqliteConnection::connect(folder.join("archive.sqlite3").to_str().unwrap()).await.unwrap();
    sqlx::query(rows).execute(&mut old).await.unwrap();
    old.close().await.unwrap();
    Scratch { archive: Archive::open(&folder).await.unwrap(), root }
}

#[tokio::test]
async fn the_chosen_models_are_carried_over_and_the_starters_stay_unnamed() {
    let archive = upgraded(
        r#"UPDATE settings SET value = '{"reader": "Reader Two", "report_model": "[1]", "change_model": null,
                                        "caption_model": "wörds", "device": "cpu", "text_size": 120}'"#,
    )
    .await;
    let models = [("report", "[1]"), ("caption", "wörds")].map(|(role, name)| (role.into(), name.into())).into();
    let expected = Settings { models, device: "cpu".into(), text_size: 120, follow_ups: false };
    let own = archive::Account { account: archive::account().into(), name: "Reader Two".into(), role: None };
    assert_eq!(archive.accounts().await.unwrap(), [own]);
    assert_eq!(archive.settings().await.unwrap(), expected);
}

#[tokio::test]
async fn what_the_models_said_is_left_to_be_recomputed() {
    let archive = upgraded(r#"INSERT INTO comparisons VALUES ('a', 'b', 'f1', '["verdicts"]', '["maps"]')"#).await;
    let counts = sqlx::query_as("SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM drafts)");
    assert_eq!(counts.fetch_one(&mut archive.raw().await).await.ok(), Some((0, 1)));
}

#[tokio::test]
async fn studies_under_a_placeholder_id_get_a_patient_each_and_keep_a_readers_merge() {
    let archive = upgraded(
        "INSERT INTO patients (id, issuer, identifier, synthetic, search_text) VALUES (90, '', 'real', 0, '');
         UPDATE patients SET identifier = 'UNKNOWN', merged_into = 90 WHERE id != 90; UPDATE studies SET patient = 90",
    )
    .await;
    for _ in 0..2 {
        archive.part_strangers(|_| None).await.unwrap();
    }
    let merged = archive.patients_merged_into(PatientId(90)).await.unwrap();
    assert_eq!((merged.len(), archive.studies_of(PatientId(90)).await.unwrap().0.len()), (2, 2));
    archive.unmerge_patient(merged[1].id, "Reader").await.unwrap();
    assert_eq!(archive.studies_of(merged[1].id).await.unwrap().0.len(), 1);
}

#[tokio::test]
async fn the_reports_that_were_signed_before_can_be_searched() {
    let archive = upgraded(
        "INSERT INTO addenda (study, text, author, at) SELECT study, 'Apical bulla.', author, at FROM signed_reports",
    )
    .await;
    let query = ReportQuery { words: "bulla".into(), offset: 0, limit: 10 };
    assert!(!archive.search_reports(&query, READER).await.unwrap().reports.is_empty());
}
