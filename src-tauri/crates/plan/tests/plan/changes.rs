use dataset::{Finding, Side};
use plan::{Change, Past, Plan};

use crate::{Film, worded};

const WORSE: [f32; 3] = [0.1, 0.2, 0.7];
const BETTER: [f32; 3] = [0.7, 0.2, 0.1];
const SAME: [f32; 3] = [0.1, 0.8, 0.1];
const UNSURE: [f32; 3] = [0.33, 0.34, 0.33];

fn effusion(probability: f32, side: Side) -> Film {
    Film::normal().with(Finding::Effusion, probability, side, None)
}

fn change(plan: &Plan, finding: Finding) -> Option<Change> {
    plan.entry(finding)?.entry.change
}

#[test]
fn a_change_is_told_only_when_sight_and_protrans_both_bear_it_out() {
    let (none, faint, plain) = (Film::normal(), effusion(0.17, Side::Left), effusion(0.8, Side::Left));
    let cases = [
        (&none, &plain, WORSE, Some(Change::New)),
        (&none, &plain, BETTER, None),
        (&faint, &effusion(0.32, Side::Left), WORSE, None),
        (&effusion(0.25, Side::Left), &plain, WORSE, None),
        (&plain, &none, BETTER, Some(Change::Resolved)),
        (&plain, &none, UNSURE, None),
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
fn an_opacity_changes_by_its_zones() {
    let lobe = |density| Film::normal().zones([density, 0.1, 0.0], [0.0; 3]);
    let plan = lobe(0.8).after(&lobe(0.75), None, UNSURE);
    assert!(worded(&plan)[0].starts_with("Dense opacity in the right upper zone, unchanged."), "{:?}", worded(&plan));
    let spread = Film::normal().zones([0.8, 0.7, 0.6], [0.0; 3]);
    assert_eq!(change(&spread.after(&lobe(0.8), None, [0.3, 0.3, 0.4]), Finding::Opacity), Some(Change::Worsened));
    assert_eq!(change(&spread.after(&lobe(0.8), None, [0.4, 0.3, 0.3]), Finding::Opacity), None);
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
    assert!(findings.ends_with("No pleural effusion.") && impression == "No definite acute abnormality.", "{findings}");
}

#[test]
fn the_heart_is_compared_only_between_like_views_and_nothing_without_protrans() {
    let film = Film::normal().with(Finding::Cardiomegaly, 0.8, Side::Both, None).ratio(Some(0.6));
    let (account, judged) = (film.account(), [(Finding::Edema, UNSURE)]);
    let told = |judged, views_differ| {
        change(
            &Plan::new(&account, Some(Past { account: &account, report: None, judged, views_differ })),
            Finding::Cardiomegaly,
        )
    };
    assert_eq!(
        [told(&judged[..], false), told(&judged, true), told(&[], false)],
        [Some(Change::Unchanged), None, None]
    );
}
