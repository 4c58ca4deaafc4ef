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
async fn each_row_of_the_comparisons_becomes_a_result_of_its_own_kind() {
    let archive = upgraded(
        r#"DELETE FROM comparisons;
           INSERT INTO comparisons VALUES
               ('a', 'b', 'f1', '["verdicts"]', '["maps"]'), ('a', 'a', 'f1', '["same"]', '["flat"]'),
               ('a', 'b', 'f2', '"Less fluid."', 'null'),
               ('a', 'a', 'guard 1', 'null', 'null'), ('b', 'b', 'guard 1', '"Blank."', 'null')"#,
    )
    .await;
    let rows = sqlx::query_scalar(
        "SELECT printf('%s (%s,%s) %s: %s', kind, first_file, second_file, model_hash, value) FROM results ORDER BY 1",
    );
    let rows: Vec<String> = rows.fetch_all(&mut archive.raw().await).await.unwrap();
    let expected = [
        r#"caption (a,b) f2: "Less fluid.""#,
        r#"comparison (a,a) f1: ["same"]"#,
        r#"comparison (a,b) f1: ["verdicts"]"#,
        r#"comparison_maps (a,a) f1: ["flat"]"#,
        r#"comparison_maps (a,b) f1: ["maps"]"#,
        "guard_verdict (a,) guard 1: null",
        r#"guard_verdict (b,) guard 1: "Blank.""#,
    ];
    assert_eq!(rows, expected);
}
