//! These run the starter models, and assert nothing that depends on what those have learned.

use std::fs;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use clinical::Finding;
use dicom_dictionary_std::tags;
use image::GrayImage;
use rand::{Rng, SeedableRng};
use reading::*;
use tokio::sync::broadcast::Receiver;

use crate::desk::*;
use crate::report::checks;

const FORCED_DRAFT: DraftOptions = DraftOptions { model: None, no_history: false, force: true };

impl Desk {
    async fn plain_draft(&self, study: StudyId) -> Result<Draft> {
        self.inference.draft(study, &DraftOptions::default()).await
    }

    async fn plain_comparison(&self, prior: StudyId, current: StudyId) -> Result<Comparison> {
        self.inference.compare(prior, current, &CompareOptions::default()).await
    }

    /// A copy of a starter's folder, under another name.
    fn model_folder(&self, starter: &str, name: &str) -> std::path::PathBuf {
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../models").join(starter)).unwrap() {
            let file = file.unwrap();
            self.write(&format!("{name}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        self.path(name)
    }
}

fn kinds(warnings: &[Warning]) -> Vec<WarningKind> {
    warnings.iter().map(|warning| warning.kind).collect()
}

async fn until_jobs(events: &mut Receiver<Event>, wanted: impl Fn(&[Job]) -> bool) {
    while !matches!(events.recv().await, Ok(Event::Jobs { jobs }) if wanted(&jobs)) {}
}

#[tokio::test]
async fn a_draft_reads_earlier_studies_only_and_turns_stale_with_its_history() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.3", "20240522")).await;
    assert_eq!(desk.inference.latest_draft(study).await.unwrap(), None);
    let alone = desk.plain_draft(study).await.unwrap();
    assert!(alone.history.is_empty() && !alone.sentences.is_empty());
    assert!(alone.sentences.iter().all(|sentence| !language::compares(&sentence.text)));
    assert!(alone.sentences.iter().all(|sentence| sentence.accept_singly == language::reassures(&sentence.text)));
    assert_eq!(desk.reports.report(study).await.unwrap().status, Status::Unread);

    desk.add(Film::new("1.4", "20240601").showing(&chest(2))).await;
    assert_eq!(desk.plain_draft(study).await.unwrap(), alone, "a later study changes nothing");

    let content = desk.reports.review_draft(alone.id, Review::Accept(0), ReportContent::default()).await.unwrap();
    desk.reports.save_report(study, 0, &content).await.unwrap();
    assert_eq!(checks(&desk, study).await, [CheckKind::EmptyImpression]);

    let prior = desk.add(Film::new("1.1", "20240301").showing(&chest(1))).await;
    desk.add(Film::new("1.2", "20240401").showing(&GrayImage::new(64, 64))).await;
    desk.add(Film::new("1.5", "")).await;
    assert!(desk.inference.latest_draft(study).await.unwrap().unwrap().stale);
    assert!(checks(&desk, study).await.contains(&CheckKind::StaleDraft));
    let renewed = desk.plain_draft(study).await.unwrap();
    assert_eq!((&renewed.history[..], renewed.stale), (&[prior][..], false));
    assert_eq!(kinds(&renewed.warnings), [WarningKind::HistoryIncomplete; 2], "one undated, and one blank");
    assert_eq!(desk.reports.report(study).await.unwrap().content, content, "a new draft leaves the text alone");

    let withheld =
        desk.inference.draft(study, &DraftOptions { no_history: true, ..DraftOptions::default() }).await.unwrap();
    assert_eq!(withheld.sentences, alone.sentences);

    let patient = desk.viewer.hanging(study).await.unwrap().patient.id;
    let other = desk.add(Film::new("2.1", "20250101").with(tags::PATIENT_ID, "8")).await;
    desk.patients.merge_patients(patient, desk.viewer.hanging(other).await.unwrap().patient.id).await.unwrap();
    assert!(desk.inference.latest_draft(study).await.unwrap().unwrap().stale);
    desk.patients.unmerge_patient(patient).await.unwrap();
    assert!(!desk.inference.latest_draft(study).await.unwrap().unwrap().stale);
}

#[tokio::test]
async fn a_stale_drafts_sentence_is_flagged_after_a_new_draft_unless_that_says_it_too_or_it_is_deleted() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.3", "20240522")).await;
    let fresh = desk.plain_draft(study).await.unwrap();
    for (revision, text, is_flagged) in [(0, &*fresh.sentences[0].text, false), (2, "The nodule is new.", true)] {
        let mut record = desk.archive().draft(fresh.id).await.unwrap().unwrap();
        (record.inputs, record.sentences[0].text) = (format!("history {revision}"), text.into());
        desk.archive().add_draft(&record, "reader").await.unwrap();
        let stale = desk.inference.latest_draft(study).await.unwrap().unwrap().id;
        let mut content = desk.reports.review_draft(stale, Review::Accept(0), ReportContent::default()).await.unwrap();
        desk.reports.save_report(study, revision, &content).await.unwrap();
        assert!(checks(&desk, study).await.contains(&CheckKind::StaleDraft));
        assert_eq!(desk.plain_draft(study).await.unwrap(), fresh);
        assert_eq!(checks(&desk, study).await.contains(&CheckKind::StaleDraft), is_flagged, "{text}");
        content.text.findings.clear();
        desk.reports.save_report(study, revision + 1, &content).await.unwrap();
        assert!(!checks(&desk, study).await.contains(&CheckKind::StaleDraft));
    }
}

#[tokio::test]
async fn the_guards_refuse_what_is_no_frontal_chest_radiograph() {
    let desk = Desk::new().await;
    let chest = desk.add(Film::new("1.0", "20240101")).await;
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let noise = GrayImage::from_fn(200, 200, |_, _| [random.random()].into());
    let film = |study| Film::new(study, "20240522");
    let mut refused = chest;
    for (film, reason) in [
        (film("1.1").with(tags::MODALITY, "CT"), "modality is CT"),
        (film("1.2").with(tags::BODY_PART_EXAMINED, "HIP"), "body part is HIP"),
        (film("1.3").showing(&GrayImage::from_pixel(64, 64, [90].into())), "blank"),
        (film("1.4").showing(&noise), "noise"),
        (film("1.5").with(tags::VIEW_POSITION, "LL"), "only lateral"),
    ] {
        refused = desk.add(film).await;
        for error in [
            desk.plain_draft(refused).await.unwrap_err(),
            desk.plain_comparison(chest, refused).await.unwrap_err(),
            desk.plain_comparison(refused, chest).await.unwrap_err(),
        ] {
            assert!(error.code() == ErrorCode::Refused && error.to_string().contains(reason), "{error}");
        }
    }
    assert_eq!(desk.inference.draft(refused, &FORCED_DRAFT).await.unwrap().warnings[0].kind, WarningKind::Forced);
    assert_eq!(code(desk.plain_draft(refused).await), ErrorCode::Refused, "though a draft is stored");

    let force = CompareOptions { force: true, ..CompareOptions::default() };
    assert_eq!(kinds(&desk.inference.compare(chest, refused, &force).await.unwrap().warnings), [WarningKind::Forced]);
    let stranger = desk.add(film("2.1").with(tags::PATIENT_ID, "8")).await;
    assert_eq!(code(desk.inference.compare(chest, stranger, &force).await), ErrorCode::DifferentPatients);
}

#[tokio::test]
async fn a_comparison_warns_of_what_makes_it_hard() {
    let desk = Desk::new().await;
    let old = desk.add(Film::new("1.1", "20190101").with(tags::VIEW_POSITION, "AP")).await;
    let prior = desk.add(Film::new("1.2", "20240519")).await;
    let current = desk.add(Film::new("1.3", "20240522").showing(&chest(1))).await;
    let undated = desk.add(Film::new("1.4", "")).await;

    let plain = desk.plain_comparison(prior, current).await.unwrap();
    assert_eq!(
        plain.findings.iter().map(|change| change.finding.0).collect::<Vec<_>>(),
        Finding::benchmarked()
            .chain([Finding::Opacity, Finding::Atelectasis, Finding::Cardiomegaly, Finding::Nodule])
            .collect::<Vec<_>>()
    );
    assert_eq!(plain.warnings, []);
    assert_eq!(desk.plain_comparison(prior, current).await.unwrap(), plain, "from the cache");

    let against_old = desk.plain_comparison(old, current).await.unwrap().warnings;
    assert_eq!(kinds(&against_old), [WarningKind::NewerPrior, WarningKind::ViewsDiffer, WarningKind::OldPrior]);
    let backwards = desk.plain_comparison(current, prior).await.unwrap();
    assert_eq!(kinds(&backwards.warnings), [WarningKind::OrderReversed]);
    for (forth, back) in plain.findings.iter().zip(&backwards.findings) {
        assert!((forth.probabilities.worsened - back.probabilities.improved).abs() < 1e-3);
    }
    assert_eq!(kinds(&desk.plain_comparison(undated, current).await.unwrap().warnings), [WarningKind::OrderUnknown]);
}

/// Plants the change model's answer, so that it is surely wrong.
#[tokio::test]
async fn a_named_model_states_no_change_that_the_plan_does_not_bear_out() {
    let desk = Desk::new().await;
    let films = [Film::new("1.1", "20240519"), Film::new("1.3", "20240522")];
    let (prior, current) = (desk.add(films[0].clone()).await, desk.add(films[1].clone()).await);
    let folder = desk.model_folder("protrans-starter", "ward");
    let model = desk.models.open(folder.to_str().unwrap()).await.unwrap();
    let maps = vec![vec![vec![0.9; 4]; 2]; 3];
    let judgements = serde_json::json!([{
        "finding": "pneumothorax", "stated": "worsened", "in_prior": 0.1, "in_current": 0.9,
        "probabilities": [0.05, 0.05, 0.9], "maps": maps, "prior_maps": maps,
    }]);
    let files = films.map(|film| archive::FileHash::of(&film.bytes()));
    let models = [model.hash(), sight::starter().unwrap().hash()].concat();
    let key = archive::ResultKind::named("judgements").of(files.each_ref(), &models);
    desk.archive().add_result(key, &judgements).await.unwrap();

    let by_name = CompareOptions { model: Some(folder.display().to_string()), force: false };
    let Comparison { findings, plan, .. } = desk.inference.compare(prior, current, &by_name).await.unwrap();
    assert_eq!((findings[0].probabilities.worsened, findings[0].new), (0.9, false));
    assert_eq!((plan.len(), findings[0].verdict), (plan::findings(&[]).len(), Verdict::Uncertain));
}

#[tokio::test]
async fn a_finding_s_course_spans_the_timeline_and_prefers_the_reader_s_verdict() {
    let desk = Desk::new().await;
    desk.write("set/0.png", png(&chest(0)));
    desk.write("set/1.png", png(&chest(1)));
    desk.write("set/studies.csv", "patient_id,study_id,image,order\n1,a,0.png,1\n1,b,1.png,2\n1,c,0.png,3\n");
    desk.import_path(desk.path("set")).await;
    let [a, b, c] = [1, 2, 3].map(StudyId);
    assert!(desk.inference.courses(c).await.unwrap().iter().all(|course| course.points.is_empty()));

    let edema = TrackedFinding(Finding::Edema);
    desk.inference.confirm_verdict(b, c, edema, Some(Verdict::Improved)).await.unwrap();
    let course = desk.inference.trace_courses(c).await.unwrap().remove(3);
    let judged =
        desk.plain_comparison(a, b).await.unwrap().plan.into_iter().find(|row| row.finding == edema.0).unwrap();
    let points: Vec<_> = course.points.iter().map(|point| (point.study, point.verdict, point.confirmed)).collect();
    assert_eq!(points, [(a, None, false), (b, Some(judged.verdict), false), (c, Some(Verdict::Improved), true)]);
    assert_eq!((course.finding, course.points[1].coverage), (edema.0, judged.coverages[1]));
    assert_eq!(desk.plain_comparison(b, c).await.unwrap().findings[1].confirmed, Some(Verdict::Improved));
    assert_eq!(fs::read_dir(desk.path("data/cache")).unwrap().count(), 2, "one folder a picture");
}

#[tokio::test]
async fn the_open_study_goes_first_and_other_jobs_can_be_cancelled() {
    let desk = Desk::new().await;
    desk.add(Film::new("1.1", "20240101").showing(&chest(1))).await;
    let left = desk.add(Film::new("1.2", "20240522")).await;
    let opened = desk.add(Film::new("2.1", "20240522").with(tags::PATIENT_ID, "8")).await;

    // Each is driven until it is queued and no further, so that it stays ahead of what comes next.
    let mut events = desk.activity.subscribe();
    let (mut draft, mut courses) = (pin!(desk.plain_draft(left)), pin!(desk.inference.trace_courses(left)));
    tokio::select! { _ = &mut draft => unreachable!(), () = until_jobs(&mut events, |jobs| jobs.len() == 1) => {} }
    tokio::select! { _ = &mut courses => unreachable!(), () = until_jobs(&mut events, |jobs| jobs.len() == 2) => {} }

    desk.viewer.open_study(opened).await.unwrap();
    assert_eq!(code(courses.await), ErrorCode::Cancelled);
    let overtaking = tokio::time::timeout(Duration::from_secs(120), desk.plain_draft(opened));
    assert_eq!(overtaking.await.expect("it waits behind the other study").unwrap().study, opened);
    desk.inference.cancel_jobs(left);
    assert_eq!(code(draft.await), ErrorCode::Cancelled);
}

#[tokio::test]
async fn the_next_unread_study_is_prepared_in_the_background() {
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.1", "20240101")).await;
    crate::report::write(&desk, prior, "Begun.", "").await;
    let next = desk.add(Film::new("1.2", "20240201")).await;
    let opened = desk.add(Film::new("2.1", "20240522").with(tags::PATIENT_ID, "8")).await;
    let mut events = desk.activity.subscribe();
    desk.viewer.open_study(opened).await.unwrap();
    let preparing = async {
        until_jobs(&mut events, |jobs| jobs.iter().any(|job| job.kind == JobKind::Compare && job.background)).await;
        until_jobs(&mut events, <[Job]>::is_empty).await;
    };
    let watched = tokio::time::timeout(Duration::from_secs(120), preparing);
    let (prepared, watched) = tokio::join!(desk.inference.prepare_next(opened), watched);
    watched.expect("nothing was prepared");
    assert_eq!(prepared.unwrap(), Some(next));
    assert!(desk.inference.latest_draft(next).await.unwrap().is_some());
    assert_eq!(desk.inference.courses(next).await.unwrap()[0].points.len(), 2);
}

#[tokio::test]
async fn models_are_added_used_and_removed() {
    let desk = Desk::new().await;
    let in_use = async || -> Vec<String> {
        desk.models.list().await.unwrap().into_iter().filter(|model| model.in_use).map(|model| model.name).collect()
    };
    let added = desk.models.add(&desk.model_folder("hergen-starter", "ward")).await.unwrap();
    assert_eq!((&*added.name, added.role, added.starter, added.in_use), ("ward", ModelRole::Report, false, false));
    fs::remove_dir_all(desk.path("ward")).unwrap();
    desk.models.choose("ward").await.unwrap();
    assert_eq!(in_use().await, ["protrans-starter", "sight-starter", "ward"]);
    assert_eq!(
        code(desk.models.model_for(ModelRole::Change, Some("ward")).await.map(drop)),
        ErrorCode::ModelUnavailable
    );

    assert_eq!(code(desk.models.add(&desk.model_folder("protrans-starter", "ward")).await), ErrorCode::Invalid);
    let broken = desk.model_folder("protrans-starter", "broken");
    fs::write(broken.join("model.safetensors"), "").unwrap();
    assert_eq!(code(desk.models.add(&broken).await), ErrorCode::ModelUnavailable);
    for name in ["hergen-starter", "..", "../images", "broken"] {
        desk.models.remove(name).await.expect_err(name);
    }
    desk.models.remove("ward").await.unwrap();
    assert_eq!(in_use().await, ["hergen-starter", "protrans-starter", "sight-starter"]);
}
