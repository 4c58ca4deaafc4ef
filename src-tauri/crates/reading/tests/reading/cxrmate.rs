//! Drafts by a small CXRMate with random weights. Its words mean nothing, but they change with all that it reads.

use std::fs;
use std::path::Path;

use dicom_dictionary_std::tags;
use image::GrayImage;
use reading::*;
use serde_json::{Value, json};

use crate::desk::*;
use crate::report::{final_signature, write};

const PUBLISHED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/parity/references/cxrmate");

/// On small pictures, where few tokens let each move its words.
async fn desk_with(published: &Path) -> Desk {
    let desk = Desk::new().await;
    let folder = desk.path("cxrmate");
    cxrmate::convert(published.to_str().unwrap(), &folder, &|_, _| ()).unwrap();
    let config = fs::read_to_string(folder.join("config.json")).unwrap();
    fs::write(folder.join("config.json"), config.replace("\"image_size\": 384", "\"image_size\": 48")).unwrap();
    let model = desk.models.add(&folder).await.unwrap();
    desk.models.choose(&model.name).await.unwrap();
    desk
}

/// With a model that writes the second of each pair of `words` for the first.
async fn respelling(words: &[(&str, &str)]) -> Desk {
    let (scratch, read) = (Desk::new().await, |name| fs::read(Path::new(PUBLISHED).join(name)).unwrap());
    let mut tokenizer: Value = serde_json::from_slice(&read("tokenizer.json")).unwrap();
    let respell = |&(word, as_this)| json!({"type": "Replace", "pattern": {"String": word}, "content": as_this});
    let decoders = Vec::from_iter([tokenizer["decoder"].take()].into_iter().chain(words.iter().map(respell)));
    tokenizer["decoder"] = json!({"type": "Sequence", "decoders": decoders});
    scratch.write("respelled/tokenizer.json", tokenizer.to_string());
    for name in ["config.json", "model.safetensors"] {
        scratch.write(&format!("respelled/{name}"), read(name));
    }
    desk_with(&scratch.path("respelled")).await
}

/// Without what the plan makes of it, which reads more than CXRMate does.
async fn draft(desk: &Desk, study: StudyId) -> Draft {
    unchecked(desk.inference.draft(study, &DraftOptions::default()).await.unwrap())
}

fn unchecked(mut draft: Draft) -> Draft {
    draft.warnings.retain(|warning| warning.kind != WarningKind::AgainstPlan);
    for sentence in &mut draft.sentences {
        (sentence.objections, sentence.subject, sentence.accept_singly) = Default::default();
    }
    draft
}

async fn is_stale(desk: &Desk, study: StudyId) -> bool {
    desk.inference.latest_draft(study).await.unwrap().unwrap().stale
}

async fn sign(desk: &Desk, study: StudyId, findings: &str) {
    let revision = write(desk, study, findings, "").await;
    desk.reports.sign(SignRequest { acknowledged: true, ..final_signature(study, revision) }).await.unwrap();
}

fn compares(draft: &Draft) -> bool {
    draft.sentences.iter().any(|sentence| language::compares(&sentence.text))
}

#[tokio::test]
async fn it_reads_the_latest_signed_report_and_turns_stale_when_that_changes() {
    let desk = desk_with(PUBLISHED.as_ref()).await;
    let study = desk.add(Film::new("1.3", "20240522")).await;
    let alone = draft(&desk, study).await;
    assert!(alone.model == "cxrmate" && alone.warnings.is_empty() && !alone.sentences.is_empty() && !compares(&alone));

    let oldest = desk.add(Film::new("1.1", "20240301").showing(&chest(1))).await;
    let latest = desk.add(Film::new("1.2", "20240401").showing(&chest(2))).await;
    write(&desk, latest, "Mild edema.", "").await;
    let unreported = draft(&desk, study).await;
    assert!(unreported.history.is_empty(), "unsigned text is not read");
    assert_eq!(unreported.sentences, alone.sentences);
    assert!(unreported.warnings[0].message.contains("no signed report"));

    sign(&desk, oldest, "No effusion.").await;
    assert!(is_stale(&desk, study).await);
    let after_oldest = draft(&desk, study).await;
    assert!(after_oldest.history == [oldest] && compares(&after_oldest));
    assert_eq!(after_oldest.warnings, unreported.warnings);

    sign(&desk, latest, "Mild edema.").await;
    let after_latest = draft(&desk, study).await;
    assert!(after_latest.history == [latest] && after_latest.warnings.is_empty() && !is_stale(&desk, study).await);
    assert_ne!(after_latest.sentences, after_oldest.sentences);

    desk.reports.add_addendum(latest, "Heart size is normal.", None, false).await.unwrap();
    assert!(is_stale(&desk, study).await);
    assert_ne!(draft(&desk, study).await.sentences, after_latest.sentences);

    let withheld =
        desk.inference.draft(study, &DraftOptions { no_history: true, ..DraftOptions::default() }).await.unwrap();
    let withheld = unchecked(withheld);
    assert!(withheld.history.is_empty() && withheld.warnings.is_empty() && withheld.sentences == alone.sentences);
}

#[tokio::test]
async fn it_reads_a_lateral_view_too_but_nothing_that_is_no_chest() {
    let desk = desk_with(PUBLISHED.as_ref()).await;
    let film = || Film::new("1.1", "20240301");
    let lateral =
        |number| film().with(tags::SOP_INSTANCE_UID, &format!("1.1.{number}")).with(tags::VIEW_POSITION, "LL");
    let study = desk.add(lateral(2).with(tags::BODY_PART_EXAMINED, "HIP").showing(&chest(2))).await;
    assert_eq!(code(desk.inference.draft(study, &DraftOptions::default()).await), ErrorCode::Refused);

    desk.add(film()).await;
    desk.add(lateral(3).showing(&GrayImage::new(224, 224))).await;
    let elsewhere = desk.add(Film::new("2.1", "20240301").with(tags::PATIENT_ID, "8")).await;
    let frontal_alone = draft(&desk, elsewhere).await.sentences;
    assert_eq!(draft(&desk, study).await.sentences, frontal_alone);

    desk.add(lateral(4).showing(&image::imageops::rotate90(&chest(1)))).await;
    assert!(is_stale(&desk, study).await);
    assert_ne!(draft(&desk, study).await.sentences, frontal_alone);
}

#[tokio::test]
async fn a_list_number_or_a_title_is_no_sentence_of_its_own() {
    let desk = respelling(&[("Mild", "1."), ("Heart", "Dr."), ("The", "agrees.")]).await;
    let sentences = draft(&desk, desk.add(Film::new("1.1", "20240301")).await).await.sentences;
    assert!(sentences[0].text.starts_with("1. Dr. normal") && sentences[0].text.ends_with("agrees."), "{sentences:?}");
}

#[tokio::test]
async fn it_is_offered_until_it_is_installed_and_answers_to_its_hub_name() {
    let desk = Desk::new().await;
    assert_eq!(desk.models.offers().await.unwrap()[0].name, "aehrc/cxrmate");
    assert_eq!(code(desk.models.add("aehrc/cxrmat".as_ref()).await), ErrorCode::Invalid);
    for _ in 0..2 {
        let model = desk.models.add(PUBLISHED.as_ref()).await.unwrap();
        assert!(model.published && model.role == ModelRole::Report && !model.in_use && model.evaluations.is_empty());
    }
    assert!(desk.models.offers().await.unwrap().is_empty());
    desk.models.choose("aehrc/cxrmate").await.unwrap();
    assert_eq!(desk.models.model_for(ModelRole::Report, None).await.unwrap().name(), "cxrmate");
    desk.models.remove("aehrc/cxrmate").await.unwrap();
    assert_eq!(desk.models.model_for(ModelRole::Report, None).await.unwrap().name(), "hergen-starter");
    assert_eq!(desk.models.offers().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_finding_that_the_plan_denies_is_disputed_and_kept_out_of_accept_all() {
    let desk = respelling(&[("Heart", "pneumothorax")]).await;
    let study = desk.add(Film::new("1.1", "20240301")).await;
    let Draft { sentences, warnings, .. } = desk.inference.draft(study, &DraftOptions::default()).await.unwrap();
    let objection = "The image models see no pneumothorax.";
    assert!(sentences[0].objections.iter().any(|it| it == objection) && sentences[0].accept_singly, "{sentences:?}");
    assert!(warnings[0].kind == WarningKind::AgainstPlan && warnings[0].message.matches(objection).count() == 1);
}

#[tokio::test]
async fn the_verdicts_are_the_same_plans_whichever_model_drafts() {
    let mut comparisons = Vec::new();
    for desk in [Desk::new().await, desk_with(PUBLISHED.as_ref()).await] {
        let prior = desk.add(Film::new("1.1", "20240301")).await;
        let current = desk.add(Film::new("1.2", "20240401").showing(&chest(1))).await;
        comparisons.push(desk.inference.compare(prior, current, &CompareOptions::default()).await.unwrap());
    }
    assert!(!comparisons[1].plan.is_empty() && comparisons[0] == comparisons[1]);
}
