use clinical::{Change, Finding, Progression, Side, Zone};
use plan::{Judged, Past, Plan};

use crate::{Film, worded};

const WORSE: Option<Progression> = Some(Progression::Worsened);
const BETTER: Option<Progression> = Some(Progression::Improved);
const SAME: Option<Progression> = Some(Progression::Stable);
const UNSURE: Option<Progression> = None;

fn effusion(probability: f32, side: Side) -> Film {
    Film::normal().with(Finding::Effusion, probability, side, None)
}

fn change(plan: &Plan, finding: Finding) -> Option<Change> {
    plan.entry(finding)?.entry.change
}

#[test]
fn a_change_is_told_when_protrans_states_it_and_sight_does_not_contradict_it() {
    let (none, faint, plain) = (Film::normal(), effusion(0.17, Side::Left), effusion(0.8, Side::Left));
    let cases = [
        (&none, &plain, WORSE, Some(Change::New)),
        (&none, &plain, BETTER, None),
        (&faint, &effusion(0.32, Side::Left), UNSURE, None),
        (&effusion(0.25, Side::Left), &plain, WORSE, Some(Change::New)),
        (&plain, &effusion(0.35, Side::Left), SAME, None),
        (&plain, &none, BETTER, Some(Change::Resolved)),
        (&plain, &none, UNSURE, None),
        (&plain, &effusion(0.1, Side::Left), BETTER, Some(Change::Improved)),
        (&plain, &effusion(0.25, Side::Left), BETTER, Some(Change::Improved)),
        (&plain, &plain, WORSE, Some(Change::Worsened)),
        (&plain, &effusion(0.35, Side::Left), WORSE, None),
        (&plain, &plain, SAME, Some(Change::Unchanged)),
        (&plain, &plain, UNSURE, None),
        (&effusion(0.8, Side::Right), &plain, SAME, None),
        (&plain, &effusion(0.8, Side::Both), SAME, None),
        (&plain, &effusion(0.9, Side::Both), WORSE, Some(Change::Worsened)),
    ];
    for (number, (prior, current, odds, expected)) in cases.into_iter().enumerate() {
        assert_eq!(change(&current.after(prior, None, odds), Finding::Effusion), expected, "case {number}");
    }
}

#[test]
fn a_model_of_five_findings_speaks_for_opacity_unless_the_zones_contradict_it() {
    let lobe = |density| {
        Film::normal().with(Finding::Opacity, 0.5, Side::Right, Some(Zone::Upper)).zones([density, 0.1, 0.0], [0.0; 3])
    };
    let plan = lobe(0.8).after(&lobe(0.75), None, SAME);
    assert!(worded(&plan)[0].starts_with("Dense right upper zone consolidation, unchanged."), "{:?}", worded(&plan));
    let spread = lobe(0.8).zones([0.8, 0.7, 0.6], [0.0; 3]);
    let told = [WORSE, SAME, BETTER, UNSURE].map(|way| change(&spread.after(&lobe(0.8), None, way), Finding::Opacity));
    assert_eq!(told, [Some(Change::Worsened), None, None, None]);
}

#[test]
fn what_the_prior_report_describes_is_never_new_and_what_it_denies_never_persists() {
    let (none, plain) = (Film::normal(), effusion(0.8, Side::Left));
    for odds in [WORSE, BETTER, SAME, UNSURE] {
        for prior in [&none, &plain] {
            let told = |report| change(&plain.after(prior, Some(report), odds), Finding::Effusion);
            assert_ne!(told("Blunted angle from a small left effusion."), Some(Change::New));
            assert!(matches!(told("No pleural effusion."), None | Some(Change::New)));
            assert_eq!(change(&none.after(prior, Some("No pleural effusion."), odds), Finding::Effusion), None);
        }
    }
    assert_eq!(change(&plain.after(&none, Some("No pleural effusion."), WORSE), Finding::Effusion), Some(Change::New));
    let opaque = Film::normal().zones([0.8, 0.0, 0.0], [0.0; 3]);
    assert_eq!(change(&opaque.after(&opaque, Some("The lungs are clear."), SAME), Finding::Opacity), None);
    assert_eq!(
        change(&opaque.after(&opaque, Some("Right upper lobe pneumonia."), SAME), Finding::Opacity),
        Some(Change::Unchanged)
    );
}

#[test]
fn what_the_reader_signed_and_the_models_missed_is_neither_resolved_nor_denied() {
    let plan = Film::normal().after(&Film::normal(), Some("Small right apical pneumothorax."), BETTER);
    assert!(plan.entries.is_empty());
    let [findings, impression] = worded(&plan);
    assert!(findings.ends_with("No pleural effusion.") && impression.is_empty(), "{findings}");
}

#[test]
fn the_heart_is_compared_only_between_like_views_and_when_its_ratio_agrees() {
    let heart = |ratio| Film::normal().with(Finding::Cardiomegaly, 0.8, Side::Both, None).ratio(Some(ratio)).account();
    let told = |ratio, way, views_differ| {
        let past = Past {
            account: &heart(0.6),
            report: None,
            judged: &[Judged { finding: Finding::Cardiomegaly, way, worsening_side: None }],
            views_differ,
        };
        change(&Plan::new(&heart(ratio), Some(past)), Finding::Cardiomegaly)
    };
    for (ratio, way, expected) in [
        (0.61, SAME, Some(Change::Unchanged)),
        (0.66, WORSE, Some(Change::Worsened)),
        (0.54, BETTER, Some(Change::Improved)),
        (0.61, WORSE, None),
        (0.66, SAME, None),
        (0.66, UNSURE, None),
    ] {
        assert_eq!([told(ratio, way, false), told(ratio, way, true)], [expected, None], "{ratio} {way:?}");
    }
}

#[test]
fn where_one_side_worsens_and_the_other_improves_each_has_its_sentence_and_its_outline() {
    let now = Film::normal().outlined(Finding::Effusion, 0.8, &[[0.1, 0.3, 0.45, 0.7], [0.6, 0.65, 0.9, 0.7]]);
    let after = |before: Side| {
        let judged = [Judged { finding: Finding::Effusion, way: None, worsening_side: Some(Side::Right) }];
        let past =
            Past { account: &effusion(0.8, before).account(), report: None, judged: &judged, views_differ: false };
        Plan::new(&now.account(), Some(past))
    };
    let plan = after(Side::Both);
    assert!(
        worded(&plan)[0].starts_with("Large right pleural effusion, larger. Small left pleural effusion, smaller.")
    );
    let lefts: Vec<_> = plan.findings().iter().filter_map(|piece| Some(plan.behind(piece)?.region[0][0][0])).collect();
    assert_eq!(lefts, [0.1, 0.6]);
    assert!(plan.objections("The left effusion is smaller.").is_empty());
    assert_eq!([Side::Left, Side::Right].map(|it| change(&after(it), Finding::Effusion)), [Some(Change::New), None]);
}
