use super::*;

fn query(words: &str) -> ReportQuery {
    ReportQuery { words: words.into(), offset: 0, limit: 10 }
}

async fn found(archive: &Archive, words: &str) -> Vec<String> {
    let reports = archive.search_reports(&query(words), READER).await.unwrap().reports;
    reports.into_iter().map(|report| report.study.details.uid).collect()
}

/// Not in the order of their dates.
async fn three_reports() -> Scratch {
    let archive = Scratch::new().await;
    for (uid, date, findings) in [
        ("middle", "2023-05-01", "Small left pleural effusions. Swan-Ganz catheter."),
        ("new", "2024-05-01", "Left nodule. NOT a pleural plaque, and no effusion."),
        ("old", "2022-05-01", "Épanchement. Right pleural effusion."),
    ] {
        let study = archive.add_study(&person(uid, ""), StudyDetails { date: date.parse().ok(), ..study(uid) }).await;
        archive.sign(study.id, findings, Stage::Final).await;
    }
    archive
}

#[tokio::test]
async fn words_and_phrases_find_reports_newest_first_and_nothing_typed_is_an_operator() {
    let archive = three_reports().await;
    for (words, expected) in [
        ("EFFUSION", &["new", "middle", "old"][..]),
        ("effusion, left", &["new", "middle"]),
        ("\"pleural effusion\"", &["middle", "old"]),
        ("left “pleural effusion”", &["middle"]),
        ("\"pleural effusion", &["middle", "old"]),
        ("epanchement", &["old"]),
        ("swan-ganz", &["middle"]),
        ("NOT effusion", &["new"]),
        ("nodule OR catheter", &[]),
        ("findings:nodule", &[]),
        ("nod*", &[]),
        ("(nodule ^ -left) * {} ' \0", &["new"]),
        ("\"\" * \"", &[]),
        ("", &[]),
    ] {
        assert_eq!(found(&archive, words).await, expected, "{words}");
    }
    for (offset, more) in [(1, true), (2, false)] {
        let page =
            archive.search_reports(&ReportQuery { offset, limit: 1, ..query("effusion") }, READER).await.unwrap();
        assert_eq!((page.reports.len(), page.more), (1, more));
    }
}

#[tokio::test]
async fn the_snippet_marks_the_match_and_nothing_else() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await;
    let findings = format!("{}Two \u{2}chest\ndrains.{}", "Clear. ".repeat(60), " Clear.".repeat(60));
    archive.sign(study.id, &findings, Stage::Final).await;
    let snippet = archive.search_reports(&query("\"chest drain\""), READER).await.unwrap().reports.remove(0).snippet;
    let matches = Vec::from_iter(snippet.iter().filter(|part| part.is_match).map(|part| &part.text));
    assert_eq!(matches, ["chest drains"]);
    assert!(snippet.iter().map(|part| part.text.len()).sum::<usize>() < 200);
}

#[tokio::test]
async fn the_index_follows_signatures_addenda_dates_a_rebuild_and_a_deletion() {
    let archive = three_reports().await;
    let study = archive.add(&person("7", ""), "undated").await;
    archive.save_report(study.id, 0, &content("Unsigned effusion.")).await.unwrap();
    assert!(found(&archive, "unsigned").await.is_empty());
    archive.sign(study.id, "Doubtful effusion.", Stage::Preliminary).await;
    assert_eq!(found(&archive, "doubtful").await, ["undated"]);
    archive.sign(study.id, "Large effusion.", Stage::Final).await;
    archive.add_addendum(study.id, "It is loculated.", READER).await.unwrap();
    assert!(found(&archive, "doubtful").await.is_empty());
    assert_eq!(found(&archive, "large loculated").await, ["undated"]);
    assert_eq!(found(&archive, "effusion").await, ["new", "middle", "old", "undated"]);

    let redate = sqlx::query("UPDATE studies SET date = '2025-01-01' WHERE uid = 'old'");
    redate.execute(&mut archive.raw().await).await.unwrap();
    assert_eq!(found(&archive, "effusion").await, ["old", "new", "middle", "undated"]);

    archive.close().await;
    std::fs::remove_file(archive.folder().join("archive.sqlite3")).unwrap();
    let (archive, _) = Archive::open_to_rebuild(archive.folder(), READER).await.unwrap();
    assert_eq!(found(&archive, "effusion").await, ["old", "new", "middle", "undated"]);
    assert_eq!(found(&archive, "loculated").await, ["undated"]);
    archive.delete_patient(study.patient, &[], READER).await.unwrap();
    assert_eq!(found(&archive, "effusion").await, ["old", "new", "middle"]);
}
