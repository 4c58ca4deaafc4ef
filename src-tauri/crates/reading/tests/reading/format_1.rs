//! The archives in `tests/fixtures` are backups written by the first version. They are never regenerated.

use std::fs;
use std::path::{Path, PathBuf};

use reading::*;
use serde_json::Value;
use tempfile::TempDir;

/// Its models' backbone and language model are not at hand here, so whatever they say comes from stored rows.
const WITH_MODELS: &str = "archive-format-1-with-models";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures").join(name)
}

async fn restored(name: &str) -> (Workstation, TempDir) {
    let folder = TempDir::new().unwrap();
    archive::restore(&fixture(name), folder.path(), |_, _| ()).await.unwrap();
    let options = Options { data_folder: Some(folder.path().to_owned()), ..Options::default() };
    (Workstation::open(options).await.unwrap(), folder)
}

/// What the first version printed of the archive with models.
fn expected() -> Value {
    serde_json::from_slice(&fs::read(fixture(WITH_MODELS).join("expected.json")).unwrap()).unwrap()
}

#[tokio::test]
async fn an_archive_of_format_1_opens_with_everything_in_it() {
    let (workstation, _folder) = restored("archive-format-1").await;
    assert!(workstation.archive().check(|_, _| ()).await.unwrap().is_sound());
    assert_eq!(workstation.preferences.settings().await.unwrap().text_size, 110);
    assert_eq!(
        workstation.audit_log.entries(&Default::default(), 0, 100).await.unwrap().last().unwrap().action,
        Action::Merged
    );

    let found = workstation
        .patients
        .worklist(&WorklistQuery { search: "alma".into(), ..WorklistQuery::default() })
        .await
        .unwrap();
    let hanging = workstation.viewer.hanging(found.rows[0].study.id).await.unwrap();
    assert_eq!(hanging.merged[0].identity.name.as_deref(), Some("Synthetic^Älma"));
    assert_eq!(hanging.timeline[1].days_since_previous, Some(82));
    let image = hanging.timeline[1].images[0].id;
    assert_eq!(workstation.viewer.pixels(image, 0).await.unwrap().values.len(), 64 * 60);
    assert_eq!(workstation.viewer.measurements(image).await.unwrap()[0].sentence, "Nodule, 25 mm at the detector.");
    let confirmed = workstation.archive().confirmed_verdicts(hanging.patient.id).await.unwrap();
    assert_eq!((&*confirmed[0].finding, confirmed[0].verdict), ("effusion", Verdict::Improved));

    let Report { status, signed, addenda, .. } = workstation.reports.report(hanging.prior.unwrap()).await.unwrap();
    assert_eq!((status, &*addenda[0].text), (Status::Addended, "It is small."));
    let signed: Vec<_> = signed.iter().map(|signed| (signed.stage, &*signed.content.text.findings)).collect();
    assert_eq!(signed, [(Stage::Preliminary, "Left effusion."), (Stage::Final, "Left effusion.")]);

    let draft = workstation.inference.latest_draft(hanging.study).await.unwrap().unwrap();
    assert_eq!((&draft.history[..], draft.stale), (hanging.prior.as_slice(), true));
    let Report { revision, content, .. } = workstation.reports.report(hanging.study).await.unwrap();
    assert_eq!((&content.text.findings, content.reviews[0].draft), (&draft.sentences[0].text, draft.id));
    assert_eq!((&*content.text.impression, &*content.critical.unwrap().told), ("Half writt", "Ward 4"));
    let request =
        SignRequest { study: hanging.study, revision, stage: Stage::Final, seen: Seen::default(), acknowledged: true };
    assert_eq!(workstation.reports.sign(request).await.unwrap().signed[0].author, "Reader One");
}

#[tokio::test]
async fn its_chosen_models_stay_in_use_and_their_drafts_are_kept_as_stale() {
    let (workstation, _folder) = restored(WITH_MODELS).await;
    let Workstation { models, patients, inference, .. } = &workstation;
    assert!(workstation.archive().check(|_, _| ()).await.unwrap().is_sound());
    assert!(models.check().await.unwrap().iter().all(|model| model.fault.is_none()));
    for (role, name) in
        [(ModelRole::Report, "hergen-maps"), (ModelRole::Change, "protrans"), (ModelRole::Caption, "captioner")]
    {
        assert_eq!(models.model_for(role, None).await.unwrap().name(), name);
    }

    let study = patients.find_study("ward-1").await.unwrap();
    let stored = inference.latest_draft(study).await.unwrap().unwrap();
    let sentences: Vec<DraftSentence> = serde_json::from_value(expected()["sentences"].take()).unwrap();
    assert_eq!((&stored.sentences, stored.stale), (&sentences, true));

    let from_report = inference.latest_draft(patients.find_study("ward-2").await.unwrap()).await.unwrap().unwrap();
    assert_eq!((&*from_report.model, from_report.stale), ("cxrmate", true));
}
