use clinical::Finding;
use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

pub async fn write(desk: &Desk, study: StudyId, findings: &str, impression: &str) -> u32 {
    let Report { revision, mut content, .. } = desk.reports.report(study).await.unwrap();
    (content.text.findings, content.text.impression) = (findings.into(), impression.into());
    desk.reports.save_report(study, revision, &content).await.unwrap()
}

pub async fn checks(desk: &Desk, study: StudyId) -> Vec<CheckKind> {
    desk.reports.check_report(study, &Seen::default()).await.unwrap().iter().map(|check| check.kind).collect()
}

pub fn final_signature(study: StudyId, revision: u32) -> SignRequest {
    SignRequest { study, revision, stage: Stage::Final, seen: Seen::default(), acknowledged: false }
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
    assert_eq!(desk.reports.comparison_text(study, Some(first)).await.unwrap(), "Radiograph of 1 Mar 2024 (PA).");
    assert_eq!(desk.reports.comparison_text(study, Some(undated)).await.unwrap(), "Undated radiograph 1.4 (PA).");
    assert_eq!(desk.reports.report(second).await.unwrap().content.text.technique, "AP view.");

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
        ("Left effusion. Right pneumonia.", "Right pneumonia and left effusion.", &[]),
        ("Bilateral effusions.", "Effusions, most on the right.", &[]),
        ("The effusion is unchanged.", "Effusion.", compares),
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
    content.critical = Some(CriticalResult::of_words("Ward 4", chrono::Utc::now()));
    let corrected = desk.reports.save_report(study, revision, &content).await.unwrap();
    assert!(desk.exporter.export_report(study).await.unwrap().contains("Status: NOT SIGNED"));
    assert_eq!(code(desk.reports.sign(final_signature(study, revision)).await), ErrorCode::Conflict);
    let signed = desk.reports.sign(final_signature(study, corrected)).await.unwrap();
    assert_eq!((&signed.signed[1].content, &*signed.signed[1].author), (&content, READER));
    assert_eq!(code(desk.reports.save_report(study, corrected, &content).await), ErrorCode::AlreadySigned);

    assert_eq!(code(desk.reports.add_addendum(study, " \n", None, true).await), ErrorCode::Invalid);
    desk.reports.add_addendum(study, "A drain was placed.", None, false).await.unwrap();
    let exported = desk.exporter.export_report(study).await.unwrap();
    for part in ["Patient: Sample Alma", "Final, signed by Reader One", "Told to Ward 4", "A drain was placed.", NOTICE]
    {
        assert!(exported.contains(part), "{part} in {exported}");
    }
    assert_eq!(desk.audit_log.entries(&Default::default(), 0, 1).await.unwrap()[0].action, Action::Exported);
}

#[tokio::test]
async fn a_signature_needs_a_name() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "")).await;
    let revision = write(&desk, study, "Clear lungs.", "Normal.").await;
    let options = Options { data_folder: Some(desk.path("data")), ..Options::default() };
    let nameless = Workstation::open(Options { reader: Some(" ".into()), ..options.clone() }).await.unwrap();
    assert_eq!(code(nameless.reports.sign(final_signature(study, revision)).await), ErrorCode::ReaderUnnamed);
    let shared = Workstation::open(options).await.unwrap();
    let named = |name: &str| Account { account: archive::account().into(), name: name.into(), role: None };
    assert_eq!(code(shared.reader.save_account(&named(" ")).await), ErrorCode::Invalid);
    shared.reader.save_account(&named("Reader Two")).await.unwrap();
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

#[tokio::test]
async fn accepted_sentences_keep_the_drafts_order_and_enter_the_text_once() {
    use Review::*;
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "")).await;
    let sentence = |section: &str, text: &str| {
        let singly = text.starts_with("No ");
        serde_json::json!({"section": section, "text": text, "confidence": 1, "unsure": false, "accept_singly": singly})
    };
    let findings = ["Edema.", "No effusion.", "Atelectasis."].map(|text| sentence("findings", text));
    let sentences = findings.into_iter().chain([sentence("impression", "Edema.")]).collect();
    let record = DraftRecord {
        study,
        model: "made-up".into(),
        model_hash: String::new(),
        inputs: String::new(),
        history: Vec::new(),
        history_withheld: false,
        sentences: serde_json::from_value(sentences).unwrap(),
    };
    let (draft, _) = desk.archive().add_draft(&record, READER).await.unwrap();
    for (before, reviews, findings, impression) in [
        ("", &[AcceptAll][..], "Edema. Atelectasis.", "Edema."),
        ("", &[Accept(2), Accept(0), Edit(1), Accept(1)], "Edema. No effusion. Atelectasis.", ""),
        ("", &[Drop(0), Drop(3), Accept(0), AcceptAll], "Atelectasis.", ""),
        ("Clear.  ", &[Accept(0)], "Clear. Edema.", ""),
        ("Clear.\n", &[Accept(0)], "Clear.\nEdema.", ""),
        ("Tubes: none.", &[Accept(0)], "Tubes: none.\nEdema.", ""),
        ("Größer", &[Accept(0)], "Größer\nEdema.", ""),
        ("Clear. Edema.", &[Accept(0)], "Clear. Edema.", ""),
        ("No Edema.", &[Accept(0)], "No Edema. Edema.", ""),
    ] {
        let mut content = ReportContent::default();
        content.text.findings = before.into();
        for &review in reviews {
            content = desk.reports.review_draft(draft, review, content).await.unwrap();
        }
        assert_eq!([content.text.findings, content.text.impression], [findings, impression], "{before} {reviews:?}");
    }
    for index in [4, u32::MAX] {
        let reviewed = desk.reports.review_draft(draft, Accept(index), ReportContent::default()).await;
        assert_eq!(code(reviewed), ErrorCode::NotFound);
    }
}

fn in_window(images: &[ImageId]) -> Seen {
    Seen { prior: None, images: Some(images.to_vec()) }
}

#[tokio::test]
async fn a_report_is_held_against_itself_its_prior_and_what_was_on_screen() {
    use CheckKind::*;
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.1", "20240521")).await;
    let film = Film::new("1.2", "20240522").with(tags::STUDY_DESCRIPTION, "XR CHEST PORTABLE");
    let study = desk.add(film.clone()).await;
    let lateral = film.with(tags::SOP_INSTANCE_UID, "1.2.2").with(tags::VIEW_POSITION, "LL").showing(&chest(1));
    desk.add(lateral).await;
    assert_eq!(desk.reports.report(study).await.unwrap().content.text.technique, "PA and lateral views, portable.");
    let images: Vec<_> = desk.viewer.images(study).await.unwrap().iter().map(|image| image.id).collect();
    let revision = write(&desk, prior, "Left chest drain.", "Drained.").await;
    desk.reports.sign(final_signature(prior, revision)).await.unwrap();
    assert_eq!(desk.reports.standing_items(prior, "").await.unwrap()[0].unchanged, "Left chest drain, unchanged.");

    for (findings, impression, shown, expected) in [
        (
            "Left drain. No pneumothorax.",
            "Large right pneumothorax.",
            2,
            &[SideConflict, Contradiction, CriticalUntold][..],
        ),
        ("Tubes and lines: None.", "Clear.", 2, &[DroppedFromPrior]),
        ("Tubes and lines: [describe, or none]\nClear.", "Clear.", 2, &[UnfilledPrompt, DroppedFromPrior]),
        ("The right chest drain is unchanged.", "Clear.", 2, &[ChangedSides]),
        ("The drain has been removed.", "Clear.", 1, &[ImageNotShown]),
        ("The drain has been removed.", "Clear.", 2, &[]),
        ("The drain has been removed.", " ", 2, &[EmptyImpression]),
    ] {
        write(&desk, study, findings, impression).await;
        let found = desk.reports.check_report(study, &in_window(&images[..shown])).await.unwrap();
        assert_eq!(found.iter().map(|check| check.kind).collect::<Vec<_>>(), expected, "{findings}");
    }
    let on_the_command_line = final_signature(study, desk.reports.report(study).await.unwrap().revision);
    let in_the_window = SignRequest { seen: in_window(&images), ..on_the_command_line.clone() };
    for request in [&on_the_command_line, &in_the_window] {
        assert_eq!(code(desk.reports.sign(request.clone()).await), ErrorCode::ChecksFailed);
    }
    desk.reports.sign(SignRequest { acknowledged: true, ..on_the_command_line }).await.unwrap();

    let missed = "There is a right pneumothorax.";
    let told = |told: &str| Some(CriticalResult::of_words(told, chrono::Utc::now()));
    assert_eq!(desk.reports.check_addendum(study, missed, None).await.unwrap()[0].kind, CriticalUntold);
    for nobody in [None, told(" ")] {
        assert_eq!(code(desk.reports.add_addendum(study, missed, nobody, false).await), ErrorCode::ChecksFailed);
    }
    desk.reports.add_addendum(study, missed, told("Ward 4"), false).await.unwrap();
    let exported = desk.exporter.export_report(study).await.unwrap();
    let places = ["ADDENDUM", "Critical result told to Ward 4", "TECHNIQUE", "FINDINGS"]
        .map(|part| exported.find(part).unwrap());
    assert!(places.is_sorted(), "{exported}");
}

#[tokio::test]
async fn a_measurement_is_checked_against_its_drawing_and_fixed_by_the_signature() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "20240522")).await;
    let image = desk.first_image(study).await;
    let ratio = |uid: &str, heart: f64| Annotation {
        uid: uid.into(),
        tool: Tool::CardiothoracicRatio,
        points: vec![[0.0, 9.0], [heart, 9.0], [0.0, 20.0], [100.0, 20.0]],
        label: String::new(),
    };
    let Measurement { sentence, reading, .. } = desk.viewer.save_measurement(image, ratio("a", 42.0)).await.unwrap();
    let text = ReportText { findings: sentence.clone(), impression: "Clear.".into(), ..ReportText::default() };
    let quoted = vec![QuotedMeasurement { image, uid: "a".into(), sentence, reading }];
    desk.reports.save_report(study, 0, &ReportContent { text, quoted, ..ReportContent::default() }).await.unwrap();
    desk.viewer.save_measurement(image, ratio("a", 58.0)).await.unwrap();
    assert_eq!(checks(&desk, study).await, [CheckKind::StaleMeasurement]);
    desk.viewer.save_measurement(image, ratio("a", 42.0)).await.unwrap();
    desk.reports.sign(final_signature(study, 1)).await.unwrap();

    assert_eq!(code(desk.viewer.save_measurement(image, ratio("a", 58.0)).await), ErrorCode::AlreadySigned);
    assert_eq!(code(desk.viewer.delete_measurement(image, "a").await), ErrorCode::AlreadySigned);
    desk.viewer.save_measurement(image, ratio("later", 58.0)).await.unwrap();
    let signed: Vec<_> = desk.viewer.measurements(image).await.unwrap().iter().map(|it| it.signed).collect();
    assert_eq!(signed, [true, false]);
}

#[tokio::test]
async fn a_signature_that_can_be_taken_back_is_already_history_for_the_next_draft() {
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.1", "20240521")).await;
    let study = desk.add(Film::new("1.2", "20240522")).await;
    let draft = async || desk.inference.draft(study, &DraftOptions::default()).await.unwrap().id;
    let revision = write(&desk, prior, "Left effusion.", "Effusion.").await;
    let intent = Intent::Report { stage: Stage::Final, revision, seen: Seen::default() };
    let hold = async || desk.reports.hold_signature(prior, intent.clone()).await;
    let unsigned = draft().await;

    hold().await.unwrap();
    let pending = draft().await;
    assert_ne!(pending, unsigned);
    desk.reports.release_signature(prior).unwrap();
    assert!(desk.inference.is_stale(pending).await.unwrap());
    assert_eq!(draft().await, unsigned);

    hold().await.unwrap();
    desk.reports.sign(final_signature(prior, revision)).await.unwrap();
    desk.reports.release_signature(prior).unwrap();
    assert_eq!(draft().await, pending);

    let addendum = UnsignedAddendum { text: "It is on the right.".into(), critical: None };
    desk.reports.hold_signature(prior, Intent::Addendum(addendum.clone())).await.unwrap();
    let corrected = draft().await;
    assert_ne!(corrected, pending);
    desk.reports.add_addendum(prior, &addendum.text, None, false).await.unwrap();
    assert_eq!(draft().await, corrected);
}

#[tokio::test]
async fn a_signature_that_outlives_the_program_owes_the_calls_that_the_reader_was_shown() {
    for (hung, calls) in [(0, 1), (1, 0)] {
        let desk = Desk::new().await;
        let mut priors = Vec::new();
        for (uid, day, text) in [("1.1", "20240520", "Clear lungs."), ("1.2", "20240521", "Small left pneumothorax.")] {
            let prior = desk.add(Film::new(uid, day)).await;
            let revision = write(&desk, prior, text, text).await;
            desk.reports.sign(SignRequest { acknowledged: true, ..final_signature(prior, revision) }).await.unwrap();
            priors.push(prior);
        }
        let study = desk.add(Film::new("1.3", "20240522")).await;
        let revision = write(&desk, study, "Small left pneumothorax, unchanged.", "No change.").await;
        let seen = Seen { prior: Some(priors[hung]), images: None };
        desk.reports.hold_signature(study, Intent::Report { stage: Stage::Final, revision, seen }).await.unwrap();

        let desk = desk.restarted().await;
        assert!(desk.reports.report(study).await.unwrap().status.is_final());
        assert_eq!(desk.reports.loops(Some(study), false).await.unwrap().len(), calls);
    }
}

#[tokio::test]
async fn each_choice_of_the_templates_is_read_as_it_is_meant_and_is_spelt_right() {
    let desk = Desk::new().await;
    let templates = desk.reports.templates().await.unwrap();
    let by_system = &templates.iter().find(|it| it.name == "Chest, by system").unwrap().findings;
    let (_, systems) = by_system.split_once('\n').unwrap();
    assert!(templates.iter().any(|it| it.name == "Intensive care" && it.findings.ends_with(systems)));
    let mut affirmed = Vec::new();
    for (heading, choices) in systems.lines().map(|line| line.trim_end_matches(']').split_once('[').unwrap()) {
        for line in choices.split('|').map(|choice| format!("{heading}{choice}")) {
            assert_eq!(desk.reports.misspellings(&line).unwrap(), []);
            affirmed.extend(language::affirmed(&line));
        }
    }
    use Finding::*;
    assert_eq!(affirmed, [Atelectasis, Edema, Opacity, Effusion, Effusion, Effusion, Cardiomegaly, WideMediastinum]);
}
