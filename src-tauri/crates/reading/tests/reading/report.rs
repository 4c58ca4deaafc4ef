use dataset::Finding;
use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

pub async fn write(desk: &Desk, study: StudyId, findings: &str, impression: &str) -> u32 {
    let Report { revision, mut content, .. } = desk.reports.report(study).await.unwrap();
    (content.text.findings, content.text.impression) = (findings.into(), impression.into());
    desk.reports.save_report(study, revision, &content).await.unwrap()
}

pub async fn checks(desk: &Desk, study: StudyId) -> Vec<CheckKind> {
    desk.reports.check_report(study, None).await.unwrap().iter().map(|check| check.kind).collect()
}

pub fn final_signature(study: StudyId, revision: u32) -> SignRequest {
    SignRequest { study, revision, stage: Stage::Final, prior: None, acknowledged: false }
}

#[tokio::test]
async fn a_new_report_starts_from_the_template_and_cannot_be_signed_so() {
    let desk = Desk::new().await;
    let first = desk.add(Film::new("1.1", "20240301")).await;
    let second = desk.add(Film::new("1.2", "20240519").with(tags::VIEW_POSITION, "AP")).await;
    let study = desk.add(Film::new("1.3", "20240522").with(tags::REASON_FOR_THE_REQUESTED_PROCEDURE, "Cough")).await;

    let text = desk.reports.report(study).await.unwrap().content.text;
    assert_eq!((&*text.indication, &*text.comparison), ("Cough", "Radiograph of 19 May 2024 (AP)."));
    assert!(text.findings.starts_with("Tubes and lines: ["));
    assert_eq!(desk.reports.report(first).await.unwrap().content.text.comparison, "None.");
    let undated = desk.add(Film::new("1.4", "")).await;
    let all = desk.reports.comparison_text(&[second, undated, first, second]).await.unwrap();
    assert_eq!(all, "Radiographs of 19 May 2024 (AP), 1 Mar 2024 (PA). Undated radiograph 1.4 (PA).");

    assert_eq!(checks(&desk, study).await, [CheckKind::Empty, CheckKind::UnfilledPrompt]);
    let anyway = SignRequest { acknowledged: true, ..final_signature(study, 0) };
    assert_eq!(code(desk.reports.sign(anyway).await), ErrorCode::ChecksFailed);
    assert_eq!(desk.reports.report(study).await.unwrap().status, Status::Unread);
}

#[tokio::test]
async fn the_checks_find_sides_in_conflict_and_comparisons_with_nothing() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "20240522")).await;
    let (sides, compares) = (&[CheckKind::SideConflict][..], &[CheckKind::ComparisonWithoutPrior][..]);
    for (findings, impression, expected) in [
        ("Small left pleural effusion. The right lung is clear.", "Right effusion.", sides),
        ("A nodule in the LEFT apex.", "Right apical nodule.", sides),
        ("Left effusion. Right pneumothorax.", "Right pneumothorax and left effusion.", &[]),
        ("Bilateral effusions.", "Effusions, most on the right.", &[]),
        ("The effusion is unchanged.", "", compares),
    ] {
        write(&desk, study, findings, impression).await;
        assert_eq!(checks(&desk, study).await, expected, "{findings}");
    }

    let prior = desk.add(Film::new("1.0", "20240101")).await;
    assert_eq!(checks(&desk, study).await, []);
    let effusion = TrackedFinding(Finding::Effusion);
    for (verdict, expected) in [
        (Some(Verdict::Worsened), &[CheckKind::DisagreesWithVerdict][..]),
        (Some(Verdict::Absent), &[CheckKind::DisagreesWithVerdict]),
        (Some(Verdict::Stable), &[]),
        (None, &[]),
    ] {
        desk.inference.confirm_verdict(prior, study, effusion, verdict).await.unwrap();
        assert_eq!(checks(&desk, study).await, expected, "{verdict:?}");
    }
}

#[tokio::test]
async fn signing_records_who_and_when_and_closes_the_text() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "20240522")).await;
    let revision = write(&desk, study, "Left pneumothorax.", "Right pneumothorax.").await;
    assert_eq!(code(desk.reports.sign(final_signature(study, revision)).await), ErrorCode::ChecksFailed);
    let preliminary = SignRequest { stage: Stage::Preliminary, acknowledged: true, ..final_signature(study, revision) };
    assert_eq!(desk.reports.sign(preliminary).await.unwrap().status, Status::Preliminary);

    let Report { mut content, .. } = desk.reports.report(study).await.unwrap();
    content.text.impression = "Left pneumothorax.".into();
    content.critical = Some(CriticalResult { told: "Ward 4".into(), at: chrono::Utc::now() });
    let corrected = desk.reports.save_report(study, revision, &content).await.unwrap();
    assert!(desk.exporter.export_report(study).await.unwrap().contains("Status: NOT SIGNED"));
    assert_eq!(code(desk.reports.sign(final_signature(study, revision)).await), ErrorCode::Conflict);
    let signed = desk.reports.sign(final_signature(study, corrected)).await.unwrap();
    assert_eq!((&signed.signed[1].content, &*signed.signed[1].author), (&content, READER));
    assert_eq!(code(desk.reports.save_report(study, corrected, &content).await), ErrorCode::AlreadySigned);

    assert_eq!(code(desk.reports.add_addendum(study, " \n").await), ErrorCode::Invalid);
    desk.reports.add_addendum(study, "A drain was placed.").await.unwrap();
    let exported = desk.exporter.export_report(study).await.unwrap();
    for part in ["Patient: Sample Alma", "Final, signed by Reader One", "Told to Ward 4", "A drain was placed.", NOTICE]
    {
        assert!(exported.contains(part), "{part} in {exported}");
    }
    assert_eq!(desk.preferences.audit_log(0, 1).await.unwrap()[0].action, Action::Exported);
}

#[tokio::test]
async fn a_signature_needs_a_name() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "")).await;
    let revision = write(&desk, study, "Clear lungs.", "").await;
    let shared =
        Workstation::open(Options { data_folder: Some(desk.path("data")), ..Options::default() }).await.unwrap();
    shared.preferences.save_settings(&Settings { reader: " ".into(), ..Settings::default() }).await.unwrap();
    assert_eq!(code(shared.reports.sign(final_signature(study, revision)).await), ErrorCode::ReaderUnnamed);
    shared.preferences.save_settings(&Settings { reader: "Reader Two".into(), ..Settings::default() }).await.unwrap();
    assert_eq!(shared.reports.sign(final_signature(study, revision)).await.unwrap().signed[0].author, "Reader Two");

    for wrong in
        [Settings { device: "tpu".into(), ..Settings::default() }, Settings { text_size: 5, ..Settings::default() }]
    {
        assert_eq!(code(shared.preferences.save_settings(&wrong).await), ErrorCode::Invalid);
    }
}

#[tokio::test]
async fn a_report_past_the_limit_is_refused_and_the_saved_text_stays() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "")).await;
    let mut content = ReportContent::default();
    content.text.findings = "é".repeat(100_000);
    desk.reports.save_report(study, 0, &content).await.unwrap();
    let mut longer = content.clone();
    longer.text.impression.push('.');
    assert!(desk.reports.save_report(study, 1, &longer).await.unwrap_err().to_string().contains("limit of 100000"));
    assert!(desk.reports.report(study).await.unwrap().content == content);
}
