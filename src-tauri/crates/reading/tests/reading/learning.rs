//! What the archive offers for training, and what readers made of drafts. No model runs here.

use clinical::{Finding, Progression};
use dataset::{DataSet, Split};
use reading::*;

use crate::desk::{Desk, Film, chest, png};

const DRAFTED: [&str; 3] = ["There is an effusion.", "The heart is enlarged.", "No edema."];

impl Desk {
    /// Imports `rows` of `patient_id,study_id,order,view,findings,split`, each with a picture of its own.
    async fn import_rows(&self, set: &str, rows: &[&str]) {
        let mut table = "image,patient_id,study_id,order,view,findings,split\n".to_owned();
        for (index, row) in rows.iter().enumerate() {
            let mut picture = image::GrayImage::new(64, 4);
            (*picture)[..row.len()].copy_from_slice(row.as_bytes());
            self.write(&format!("{set}/{index}.png"), png(&picture));
            table += &format!("{index}.png,{row}\n");
        }
        let summary = self.import_path(self.write(&format!("{set}/studies.csv"), table)).await;
        assert_eq!(summary.imported as usize, rows.len(), "{summary:?}");
    }

    async fn study(&self, name: &str) -> Study {
        self.archive().study(self.patients.find_study(name).await.unwrap()).await.unwrap()
    }

    /// Offers a draft by `model`, and signs `findings` after these reviews of its sentences.
    async fn answer(&self, name: &str, model: &str, outcomes: &[ReviewOutcome], findings: &str, stage: Stage) {
        let study = self.study(name).await.id;
        let sentence = |text: &str| DraftSentence {
            subject: Subject::default(),
            plain: false,
            objections: Vec::new(),
            section: Section::Findings,
            text: text.into(),
            confidence: 1.0,
            unsure: false,
            accept_singly: false,
        };
        let record = archive::DraftRecord {
            study,
            model: model.into(),
            model_hash: model.into(),
            inputs: String::new(),
            history: Vec::new(),
            history_withheld: false,
            sentences: DRAFTED.map(sentence).into(),
        };
        let (draft, _) = self.archive().add_draft(&record, "").await.unwrap();
        let reviews = outcomes.iter().zip(0..).map(|(&outcome, sentence)| SentenceReview { draft, sentence, outcome });
        let text = ReportText { findings: findings.into(), ..ReportText::default() };
        let content = ReportContent { text, reviews: reviews.collect(), ..ReportContent::default() };
        let revision = self.reports.save_report(study, 0, &content).await.unwrap();
        self.reports
            .sign(SignRequest { study, revision, stage, seen: Seen::default(), acknowledged: true })
            .await
            .unwrap();
    }

    /// The studies whose reports would be learned from or scored, by name, each with its split.
    async fn taught(&self, include_accepted: bool) -> Vec<String> {
        let (set, _) = self.learning.training_set(ModelRole::Report, include_accepted).await.unwrap();
        let mut names = Vec::new();
        for study in set.studies.iter().filter(|study| study.has_report()) {
            names.push(format!("{} {}", self.study(&study.study_id).await.details.uid, study.split));
        }
        names.sort();
        names
    }

    async fn left_out(&self) -> Vec<String> {
        let data = self.learning.training_data(ModelRole::Report, false).await.unwrap();
        data.left_out.iter().map(|(reason, count)| format!("{count} {reason}")).collect()
    }
}

#[tokio::test]
async fn only_final_reports_that_a_reader_worked_on_are_learned_from() {
    use ReviewOutcome::{Accepted, AcceptedWithAll as All, Dropped};
    let desk = Desk::new().await;
    let names = ["whole", "added", "changed", "dropped", "singly", "ignored", "preliminary", "amended"];
    let rows = names.map(|name| format!("{name},{name},0,PA,,train"));
    desk.import_rows("ward", &rows.each_ref().map(String::as_str)).await;
    desk.import_rows("old", &["a,imported,0,PA,Clear.,train", "b,side,0,LL,Clear.,train", "c,unread,0,PA,,train"])
        .await;
    let drafted = DRAFTED.join(" ");
    for (name, model, outcomes, findings) in [
        ("whole", "one", &[All, All, Accepted][..], format!("Tubes and lines: None.\n{drafted}")),
        ("added", "one", &[All; 3], format!("{drafted} Small pneumothorax.")),
        ("changed", "one", &[All; 3], drafted.replace("an eff", "a left eff")),
        ("dropped", "two", &[All, All, Dropped], DRAFTED[..2].join(" ")),
        ("singly", "two", &[Accepted; 3], drafted.clone()),
        ("ignored", "two", &[], "Clear.".into()),
        ("amended", "two", &[], "Clear.".into()),
    ] {
        desk.answer(name, model, outcomes, &findings, Stage::Final).await;
    }
    desk.answer("preliminary", "three", &[Accepted; 3], &drafted, Stage::Preliminary).await;
    desk.reports.add_addendum(desk.study("amended").await.id, "There is a rib fracture.", None, true).await.unwrap();

    let reviewed = ["added", "changed", "dropped", "ignored", "imported", "singly"].map(|name| format!("{name} train"));
    assert_eq!(desk.taught(false).await, reviewed);
    assert_eq!(desk.taught(true).await, [&reviewed[..], &["whole train".into()]].concat());
    let reasons = ["1 amended by an addendum", "1 not of a frontal chest film", "1 only accepted whole"];
    assert_eq!(desk.left_out().await, reasons);
    let uptake = |model: &str, drafts, kept| DraftUptake { model: model.into(), drafts, sentences: 3 * drafts, kept };
    assert_eq!(desk.learning.draft_uptake().await.unwrap(), [uptake("one", 3, 8), uptake("two", 4, 5)]);
}

#[tokio::test]
async fn nobody_held_out_is_ever_trained_on() {
    let desk = Desk::new().await;
    desk.import_rows("ward", &["a,a1,1,PA,Clear.,train", "b,b1,2,PA,Clear.,test", "c,c1,3,PA,Clear.,val"]).await;
    desk.import_rows("ward", &["b,b2,4,PA,Clear.,train"]).await;
    let apart = ["a1 train", "b1 test", "b2 test", "c1 val"];
    assert_eq!(desk.taught(false).await, apart);
    // Nothing showed that the second table was of the same people.
    desk.patients.merge_patients(desk.study("b2").await.patient, desk.study("b1").await.patient).await.unwrap();

    let [a, b, c] = [desk.study("a1").await.patient, desk.study("b1").await.patient, desk.study("c1").await.patient];
    for (from, into, together) in
        [(a, b, &["c1 val"][..]), (b, a, &["c1 val"]), (c, b, &["a1 train", "b1 val", "b2 val", "c1 val"])]
    {
        desk.patients.merge_patients(from, into).await.unwrap();
        assert_eq!(desk.taught(false).await, together);
        desk.patients.unmerge_patient(from).await.unwrap();
        assert_eq!(desk.taught(false).await, apart);
    }

    desk.import_rows("twin", &["d,d1,1,PA,Clear.,test"]).await;
    let table = "image,patient_id,study_id,findings,split\n0.png,e,e1,Clear.,train\n";
    desk.import_path(desk.write("twin/studies.csv", table)).await;
    assert_eq!(desk.left_out().await, ["1 of patients who share a picture with a held-out one"]);
}

#[tokio::test]
async fn a_patient_without_a_stated_split_has_the_same_one_in_any_archive() {
    for order in [["7", "8", "9", "10"], ["10", "9", "8", "7"]] {
        let desk = Desk::new().await;
        for (id, index) in order.into_iter().zip(1..) {
            let film = Film::new(&format!("1.{id}"), &format!("2025010{index}"));
            desk.add(film.with(dicom_dictionary_std::tags::PATIENT_ID, id).showing(&chest(index))).await;
            desk.answer(&format!("1.{id}"), "one", &[], "Clear.", Stage::Final).await;
        }
        assert_eq!(
            desk.taught(false).await,
            ["10", "7", "8", "9"].map(|id| format!("1.{id} {}", Split::of_patient(id)))
        );
    }
}

#[tokio::test]
async fn a_readers_verdict_overrules_the_change_that_a_report_states() {
    let desk = Desk::new().await;
    let stated = "a,now,2,PA,Larger effusion. Improved edema. New pneumonia.,train";
    desk.import_rows("ward", &["a,unplaced,,PA,Clear.,train", "a,then,1,PA,,train", stated]).await;
    let changes = |set: DataSet| Vec::from_iter(set.pairs.iter().map(|pair| (pair.finding, pair.progression)));
    let set = async || desk.learning.training_set(ModelRole::Change, false).await.unwrap().0;
    let (edema, pneumonia) = ((Finding::Edema, Progression::Improved), (Finding::Pneumonia, Progression::Worsened));
    assert_eq!(changes(set().await), [edema, (Finding::Effusion, Progression::Worsened), pneumonia]);

    let (then, now) = (desk.study("then").await.id, desk.study("now").await.id);
    for (finding, verdict) in [(Finding::Effusion, Verdict::Stable), (Finding::Pneumonia, Verdict::Absent)] {
        desk.inference.confirm_verdict(then, now, TrackedFinding(finding), Some(verdict)).await.unwrap();
    }
    let set = set().await;
    assert_eq!(Vec::from_iter(set.studies.iter().map(|study| &study.ruled_out[..])), [[Finding::Pneumonia]; 2]);
    assert_eq!(changes(set), [edema, (Finding::Effusion, Progression::Stable)]);
    assert_eq!(desk.left_out().await, ["1 not known to precede the next study"]);
}

#[tokio::test]
async fn phantoms_are_learned_from_only_where_there_are_no_patients() {
    let desk = Desk::new().await;
    phantoms::write_data_set(&desk.path("set"), &phantoms::Options { patients: 2, seed: 1, size: 64 }, &|_| ())
        .unwrap();
    desk.import_path(desk.path("set")).await;
    let phantoms = desk.learning.training_data(ModelRole::Report, false).await.unwrap();
    assert!(phantoms.synthetic && phantoms.shortfall.is_some(), "{phantoms:?}");
    desk.import_rows("ward", &["a,a1,1,PA,Clear.,train"]).await;
    assert_eq!(desk.taught(false).await, ["a1 train"]);
    assert_eq!(desk.left_out().await, [format!("{} of phantoms", phantoms.examples)]);
}

#[tokio::test]
async fn verdicts_and_signed_ratios_teach_sight_what_each_film_shows() {
    let desk = Desk::new().await;
    desk.import_rows("ward", &["a,then,1,PA,,train", "a,now,2,PA,,train"]).await;
    let [then, now] = [desk.study("then").await.id, desk.study("now").await.id];
    let verdicts = [
        (Finding::Consolidation, Verdict::Improved),
        (Finding::Edema, Verdict::Worsened),
        (Finding::Effusion, Verdict::Stable),
        (Finding::Pneumothorax, Verdict::Absent),
    ];
    for (finding, verdict) in verdicts {
        desk.inference.confirm_verdict(then, now, TrackedFinding(finding), Some(verdict)).await.unwrap();
    }
    let films = async || desk.learning.training_set(ModelRole::Sight, false).await.unwrap();
    let (set, summary) = films().await;
    assert!(summary.examples == 2 && set.studies.iter().all(|study| study.ruled_out == [Finding::Pneumothorax]));
    assert_eq!(set.studies[0].confirmed, [Finding::Consolidation, Finding::Effusion]);
    assert_eq!(set.studies[1].confirmed, [Finding::Edema, Finding::Effusion]);

    let images = desk.archive().teaching().await.unwrap().images;
    let image = images.iter().find(|image| image.study == now).unwrap().id;
    let points = vec![[20.0, 2.0], [50.0, 2.0], [5.0, 3.0], [55.0, 3.0]];
    let ratio = Annotation { uid: "ratio".into(), tool: Tool::CardiothoracicRatio, points, label: String::new() };
    desk.viewer.save_measurement(image, ratio).await.unwrap();
    assert_eq!(films().await.0.studies[1].signed_ratio, None, "it is not signed yet");
    desk.answer("now", "any", &[], "The heart is large.", Stage::Final).await;
    assert_eq!(films().await.0.studies[1].signed_ratio, Some(0.6));
}

#[tokio::test]
async fn a_readers_outlines_become_training_data_outlast_a_rebuild_and_go_with_the_patient() {
    let desk = Desk::new().await;
    // It is stored mirrored, and hangs the other way round.
    let mirrored = Film::new("1", "20240101").with(dicom_dictionary_std::tags::PATIENT_ORIENTATION, "R\\F");
    let study = desk.add(mirrored.showing(&chest(0))).await;
    let (image, drawn) = (desk.first_image(study).await, vec![[0.125, 0.25], [0.25, 0.25], [0.25, 0.5]]);
    let [fracture, effusion, nodule] = [Finding::Fracture, Finding::Effusion, Finding::Nodule].map(TrackedFinding);
    desk.viewer.save_outlines(image, fracture, Some(vec![drawn.clone()])).await.unwrap();
    desk.viewer.save_outlines(image, effusion, Some(Vec::new())).await.unwrap();
    desk.viewer.save_outlines(image, nodule, Some(vec![drawn.clone()])).await.unwrap();
    desk.viewer.save_outlines(image, nodule, None).await.unwrap();
    for faulty in [drawn[..2].to_vec(), vec![[0.1, 0.1], [0.2, f32::NAN], [0.3, 0.1]], vec![[12.0, 40.0]; 3]] {
        let refusal = desk.viewer.save_outlines(image, fracture, Some(vec![faulty])).await.unwrap_err();
        assert!(refusal.to_string().contains("Draw it again"), "{refusal}");
    }

    let desk = desk.rebuilt().await;
    let shown = desk.viewer.lesion_outlines(image).await.unwrap().into_iter().filter(|it| it.by_reader);
    let mut shown: Vec<_> = shown.map(|it| (it.finding.0, it.polygons)).collect();
    shown.sort_by_key(|(finding, _)| *finding);
    assert_eq!(shown, [(Finding::Effusion, Vec::new()), (Finding::Fracture, vec![drawn])]);
    let (set, summary) = desk.learning.training_set(ModelRole::Sight, false).await.unwrap();
    let on_stored_grid = vec![[0.875, 0.25], [0.75, 0.25], [0.75, 0.5]];
    assert_eq!(set.regions, [dataset::Region::outlined(&set.studies[0].study_id, "fracture", on_stored_grid)]);
    let dataset::Study { confirmed, ruled_out, .. } = &set.studies[0];
    assert_eq!(
        (&confirmed[..], &ruled_out[..], summary.examples),
        (&[Finding::Fracture][..], &[Finding::Effusion][..], 1)
    );

    desk.patients.delete_patient(desk.archive().study(study).await.unwrap().patient).await.unwrap();
    assert!(desk.archive().teaching().await.unwrap().outlines.is_empty());
}
