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
    let expected = Settings { reader: "Reader Two".into(), models, device: "cpu".into(), text_size: 120 };
    assert_eq!(archive.settings().await.unwrap(), expected);
}

#[tokio::test]
async fn what_the_models_said_is_left_to_be_recomputed() {
    let archive = upgraded(r#"INSERT INTO comparisons VALUES ('a', 'b', 'f1', '["verdicts"]', '["maps"]')"#).await;
    let counts = sqlx::query_as("SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM drafts)");
    assert_eq!(counts.fetch_one(&mut archive.raw().await).await.ok(), Some((0, 1)));
}
