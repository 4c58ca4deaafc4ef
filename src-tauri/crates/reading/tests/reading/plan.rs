//! The starters on the demo patients, whose findings are known: one account, and the prior's report as the truth.

use clinical::Finding;
use plan::Reported;
use reading::*;

use crate::desk::*;
use crate::report::{checks, write};

async fn demo() -> (Desk, Vec<StudyId>) {
    let desk = Desk::new().await;
    desk.importer.load_demo().await.unwrap();
    let studies = desk.patients.studies(None).await.unwrap().iter().map(|row| row.study.id).collect();
    (desk, studies)
}

fn stated(draft: &Draft) -> Vec<&Subject> {
    let findings = draft.sentences.iter().filter(|sentence| sentence.section == Section::Findings);
    findings.map(|sentence| &sentence.subject).filter(|subject| subject.finding.is_some()).collect()
}

/// Of the doubts that the panel shows, the draft voices two.
fn is_drafted(row: &PlanRow) -> bool {
    let is_hedged =
        row.level == sight::Level::Possible && [Finding::Pneumothorax, Finding::Nodule].contains(&row.finding);
    row.in_current || is_hedged || row.subject.change.is_some()
}

#[tokio::test]
async fn the_draft_its_regions_and_the_verdicts_are_one_account() {
    let ((desk, studies), mut changes) = (demo().await, 0);
    for study in studies {
        let draft = desk.inference.draft(study, &DraftOptions::default()).await.unwrap();
        for DraftSentence { text, subject, plain, .. } in &draft.sentences {
            assert!(!plain && !subject.region.is_empty(), "{text}");
            let middle =
                |polygon: &Vec<[f32; 2]>| polygon.iter().map(|point| point[0]).sum::<f32>() / polygon.len() as f32;
            match subject.side.as_deref() {
                Some("right") => assert!(
                    text.to_lowercase().contains("right") && subject.region.iter().all(|it| middle(it) < 0.5),
                    "{text}"
                ),
                Some("left") => assert!(
                    text.to_lowercase().contains("left") && subject.region.iter().all(|it| middle(it) > 0.5),
                    "{text}"
                ),
                _ => {}
            }
        }
        let Some(&prior) = draft.history.last() else { continue };
        let comparison = desk.inference.compare(prior, study, &CompareOptions::default()).await.unwrap();
        let by_name = CompareOptions { model: Some(comparison.model.clone()), force: false };
        assert_eq!(desk.inference.compare(prior, study, &by_name).await.unwrap(), comparison);
        let mut rows: Vec<_> = comparison
            .plan
            .iter()
            .filter(|row| is_drafted(row))
            .flat_map(|row| [&row.subject].into_iter().chain(&row.other_side))
            .collect();
        // The heart's sentence stands after the others.
        rows.sort_by_key(|subject| subject.finding.as_deref() == Some("cardiomegaly"));
        assert_eq!(rows, stated(&draft));
        changes += rows.iter().filter(|subject| subject.change.is_some()).count();

        let said = Reported::read(&draft.text(Section::Findings));
        for change in &comparison.findings {
            let row = comparison.plan.iter().find(|row| row.finding == change.finding.0.on_film()).unwrap();
            assert_eq!(
                is_drafted(row) && row.subject.change.as_deref() != Some("resolved"),
                said.described(row.finding).is_some()
            );
            assert!(
                change.verdict == row.verdict
                    || change.verdict == Verdict::Uncertain && row.judged_as != Some(change.finding)
            );
        }
    }
    assert!(changes >= 5, "{changes}");
}

#[tokio::test]
async fn signing_the_prior_makes_its_report_the_truth_about_it() {
    let (source, studies) = demo().await;
    let mut films = None;
    for study in studies {
        let draft = source.inference.draft(study, &DraftOptions::default()).await.unwrap();
        if stated(&draft)
            .iter()
            .any(|it| (it.finding.as_deref(), it.change.as_deref()) == (Some("effusion"), Some("new")))
        {
            films = Some([*draft.history.last().unwrap(), study]);
        }
    }
    let picture = |file: &_| {
        imaging::Radiograph::from_bytes(&source.archive().store().read(file).unwrap()).unwrap().thumbnail(448)
    };
    let (desk, mut pair) = (Desk::new().await, Vec::new());
    for (study, date) in films.expect("a demo patient has a new effusion").into_iter().zip(["20240101", "20240102"]) {
        let file = source.archive().image(source.first_image(study).await).await.unwrap().file;
        pair.push(desk.add(Film::new(&format!("1.{date}"), date).showing(&picture(&file))).await);
    }
    let change_in_effusion = async || {
        let draft = desk.inference.draft(pair[1], &DraftOptions::default()).await.unwrap();
        let plan = desk.inference.compare(pair[0], pair[1], &CompareOptions::default()).await.unwrap().plan;
        let row = plan.into_iter().find(|row| row.finding == Finding::Effusion).unwrap();
        assert!(stated(&draft).contains(&&row.subject));
        row.subject.change
    };
    assert_eq!(change_in_effusion().await.as_deref(), Some("new"));
    let file = source.archive().image(source.first_image(films.unwrap()[0]).await).await.unwrap().file;
    let undated = desk.add(Film::new("1.9", "").showing(&picture(&file))).await;
    let unordered = desk.inference.compare(undated, pair[1], &CompareOptions::default()).await.unwrap();
    assert!(unordered.findings.iter().all(|it| matches!(it.verdict, Verdict::Absent | Verdict::Uncertain)));
    write(&desk, pair[1], "No pleural effusion.", "").await;
    assert!(!checks(&desk, pair[1]).await.contains(&CheckKind::DisagreesWithVerdict), "only a model disagrees");

    write(&desk, pair[0], "There is a pleural effusion.", "Effusion.").await;
    assert_eq!(change_in_effusion().await.as_deref(), Some("new"), "unsigned text is never read");
    let revision = desk.reports.report(pair[0]).await.unwrap().revision;
    desk.reports
        .sign(SignRequest { study: pair[0], revision, stage: Stage::Final, seen: Seen::default(), acknowledged: true })
        .await
        .unwrap();
    assert!(desk.inference.latest_draft(pair[1]).await.unwrap().unwrap().stale);
    assert_ne!(change_in_effusion().await.as_deref(), Some("new"));
}

#[tokio::test]
async fn the_drafts_ratio_is_a_measurement_that_is_stored_only_once_the_reader_takes_it() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "20240101")).await;
    let (image, draft) =
        (desk.first_image(study).await, desk.inference.draft(study, &DraftOptions::default()).await.unwrap());
    let proposed = desk.inference.anatomy(image).await.unwrap().unwrap().ratio.unwrap();
    assert!(draft.text(Section::Findings).contains(&format!("ardiothoracic ratio {}.", proposed.reading)), "{draft:?}");
    assert_eq!(desk.viewer.measurements(image).await.unwrap(), []);
    desk.viewer.save_measurement(image, proposed.annotation.clone()).await.unwrap();
    let stored = desk.viewer.measurements(image).await.unwrap();
    assert_eq!(Vec::from_iter(stored.iter().map(|it| &it.sentence)), [&proposed.sentence]);
}
