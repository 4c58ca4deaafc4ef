use clinical::{Finding, Progression};
use reading::*;

use crate::desk::*;

#[tokio::test]
async fn a_film_without_a_prior_has_the_rows_that_its_draft_states_and_no_change() {
    let desk = Desk::new().await;
    desk.importer.load_demo().await.unwrap();
    let study = desk.patients.find_study("SYN-DEMO-5-5").await.unwrap();
    let file = desk.archive().image(desk.first_image(study).await).await.unwrap().file;
    let picture = imaging::Radiograph::from_bytes(&desk.archive().store().read(&file).unwrap()).unwrap().thumbnail(448);
    let alone = desk.add(Film::new("1.1", "20240101").showing(&picture)).await;

    let FilmFindings { plan, not_assessed, .. } = desk.inference.film_findings(alone, false).await.unwrap();
    let draft = desk.inference.draft(alone, &DraftOptions::default()).await.unwrap();
    let present: Vec<_> = plan.iter().filter(|row| row.in_current).collect();
    assert!(!present.is_empty());
    for row in present {
        assert!(!row.subject.region.is_empty() && draft.sentences.iter().any(|it| it.subject == row.subject));
    }
    assert!(plan.iter().all(|row| !row.in_prior && row.subject.change.is_none() && row.judged_as.is_none()));
    assert_eq!(not_assessed, NotAssessed::beside(plan.iter().map(|row| row.finding)));
}

#[test]
fn what_is_not_assessed_follows_from_what_the_models_know() {
    let usual = plan::findings(&[]);
    let NotAssessed { chief, others } = NotAssessed::beside(usual.clone());
    assert_eq!(chief, ["tubes and lines", "bones", "the mediastinum"]);
    assert_eq!((others.first(), others.last()), (Some(&"diaphragmatic rupture"), Some(&"signs of surgery")));
    assert!(others.contains(&"free air") && !others.contains(&"consolidation") && !others.contains(&"mass"));

    let another = usual.into_iter().filter(|&it| it != Finding::Pneumothorax).chain([Finding::Hernia, Finding::Cavity]);
    let NotAssessed { chief, others } = NotAssessed::beside(another);
    assert_eq!(chief, ["pneumothorax", "tubes and lines", "bones"]);
    assert!(others.contains(&"aneurysm") && !others.contains(&"hiatal hernia") && !others.contains(&"cavity"));
}

/// A finding with this verdict, of which the model is this sure, and whose maps peak at `peak`.
fn judged(finding: Finding, verdict: Verdict, sure: f32, peak: f32) -> (FindingChange, PlanRow) {
    let (is_there, maps) = (verdict != Verdict::Absent, ByProgression::from([(); 3].map(|()| vec![vec![0.0, peak]])));
    let change = FindingChange {
        finding: TrackedFinding(finding),
        verdict,
        probabilities: [sure, sure, if verdict == Verdict::Worsened { sure } else { 0.0 }].into(),
        in_prior: 0.5,
        in_current: 0.5,
        new: false,
        side: None,
        confirmed: None,
        prior_maps: maps.clone(),
        maps,
        zone: None,
    };
    let row = PlanRow {
        finding,
        verdict,
        in_prior: is_there,
        in_current: is_there,
        level: if is_there { sight::Level::Present } else { sight::Level::RuledOut },
        probabilities: [0.5; 2],
        coverages: [0.0; 2],
        subject: Subject::default(),
        other_side: None,
        judged_as: Some(change.finding),
    };
    (change, row)
}

#[test]
fn every_row_has_a_map_and_the_strongest_stated_change_opens() {
    use Finding::{Atelectasis, Cardiomegaly, Edema, Effusion, Opacity, Pneumothorax};
    use Progression::{Improved, Stable, Worsened};
    let (mut changes, mut rows): (Vec<_>, Vec<_>) = [
        judged(Cardiomegaly, Verdict::Absent, 0.99, 1.0),
        judged(Pneumothorax, Verdict::Stable, 0.99, 1.0),
        judged(Atelectasis, Verdict::Uncertain, 0.4, 1.0),
        judged(Edema, Verdict::Worsened, 0.95, 0.3),
        judged(Opacity, Verdict::Worsened, 0.7, 1.0),
        judged(Effusion, Verdict::Improved, 0.9, 1.0),
    ]
    .into_iter()
    .unzip();
    rows[4].other_side = Some(Subject::default());
    let offered = |changes: &[FindingChange]| {
        let maps = OfferedMap::ranked(changes, &rows).into_iter();
        Vec::from_iter(maps.map(|map| (map.finding.0, map.directions, map.stated, map.opens)))
    };
    assert_eq!(
        offered(&changes),
        [
            (Effusion, vec![Improved], true, true),
            (Opacity, vec![Worsened, Improved], true, false),
            (Edema, vec![Worsened], true, false),
            (Atelectasis, vec![Improved], false, false),
            (Pneumothorax, vec![Stable], true, false),
            (Cardiomegaly, vec![Improved], false, false),
        ]
    );

    changes[5].confirmed = Some(Verdict::Stable);
    assert_eq!(offered(&changes)[0], (Opacity, vec![Worsened, Improved], true, true));
    changes[3..].iter_mut().for_each(|change| change.confirmed = Some(Verdict::Stable));
    assert!(offered(&changes).iter().all(|(_, directions, _, opens)| !opens && directions.len() == 1));
}
