use super::*;

#[tokio::test]
async fn a_report_passes_through_every_status() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await.id;
    let status = async || archive.study(study).await.unwrap().status;
    assert_eq!(status().await, Status::Unread);
    archive.save_report(study, 0, &content("First.")).await.unwrap();
    assert_eq!(status().await, Status::Draft);
    archive.sign(study, "Second.", Stage::Preliminary).await;
    assert_eq!(status().await, Status::Preliminary);
    assert!(matches!(archive.add_addendum(study, "Early.", READER).await, Err(Error::NotFinal)));
    archive.sign(study, "Third.", Stage::Final).await;
    assert_eq!(status().await, Status::Final);
    archive.add_addendum(study, "Late.", READER).await.unwrap();
    assert_eq!(status().await, Status::Addended);

    let report = archive.report(study).await.unwrap();
    let signed: Vec<_> = report.signed.iter().map(|it| (it.stage, &*it.content.text.findings, &*it.author)).collect();
    assert_eq!(signed, [(Stage::Preliminary, "Second.", READER), (Stage::Final, "Third.", READER)]);
    let actions: Vec<_> =
        archive.audit_log(&Default::default(), 0, 10).await.unwrap().iter().map(|entry| entry.action).collect();
    assert_eq!(actions, [Action::Addended, Action::Signed, Action::SignedPreliminary]);
}

#[tokio::test]
async fn an_editor_that_is_behind_neither_saves_nor_signs() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await.id;
    archive.save_report(study, 0, &content("Mine.")).await.unwrap();
    assert!(matches!(archive.save_report(study, 0, &content("Theirs.")).await, Err(Error::Conflict)));
    assert!(matches!(archive.sign_report(study, 0, Stage::Final, READER).await, Err(Error::Conflict)));
    assert_eq!(archive.report(study).await.unwrap().content, Some(content("Mine.")));
}

#[tokio::test]
async fn the_database_itself_refuses_to_change_what_is_signed() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", ""), "a").await.id;
    archive.sign(study, "Signed.", Stage::Final).await;
    archive.add_addendum(study, "Added.", READER).await.unwrap();
    let before = archive.report(study).await.unwrap();
    assert!(matches!(archive.save_report(study, 1, &content("Other.")).await, Err(Error::AlreadySigned)));

    let mut raw = archive.raw().await;
    for sql in [
        "UPDATE signed_reports SET author = 'Someone'",
        "DELETE FROM signed_reports",
        "REPLACE INTO signed_reports SELECT id, study, stage, '{}', author, at, imported, account FROM signed_reports",
        "INSERT INTO signed_reports SELECT NULL, study, stage, '{}', author, at, imported, account FROM signed_reports",
        "UPDATE reports SET content = '{}'",
        "REPLACE INTO reports SELECT study, revision, '{}', writer FROM reports",
        "DELETE FROM reports",
        "UPDATE addenda SET text = 'Other.'",
        "REPLACE INTO addenda SELECT id, study, 'Other.', author, at, account FROM addenda",
        "DELETE FROM addenda",
        "DELETE FROM studies",
        "UPDATE audit SET actor = 'Someone'",
        "REPLACE INTO audit SELECT id, at, 'Someone', action, NULL, NULL, NULL, NULL FROM audit",
        "DELETE FROM audit",
    ] {
        let refusal = sqlx::query(sql).execute(&mut raw).await.expect_err(sql).to_string();
        assert!(refusal.contains("never changes") || refusal.contains("only grows"), "{sql}: {refusal}");
    }
    assert_eq!(archive.report(study).await.unwrap(), before);
}

#[tokio::test]
async fn one_template_is_the_default() {
    let archive = Scratch::new().await;
    let own = Template { name: "Ward".into(), findings: "[x]".into(), impression: String::new(), is_default: true };
    archive.save_template(&own).await.unwrap();
    let templates = archive.templates().await.unwrap();
    assert_eq!(templates.iter().filter(|template| template.is_default).collect::<Vec<_>>(), [&own]);
    archive.delete_template("Ward").await.unwrap();
    assert_eq!(archive.templates().await.unwrap(), templates[1..]);
}
