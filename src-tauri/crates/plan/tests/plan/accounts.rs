use clinical::{Finding, Side, Zone};
use plan::{Account, Geometry, Plan};
use sight::{Level, Part, Place};

use crate::{Film, PA, block, first_sentence, worded};

const NORMAL_HEART: &str = "Heart size is normal, cardiothoracic ratio 0.47.";

#[test]
fn a_normal_film_is_called_normal() {
    let findings = format!("{NORMAL_HEART} The lungs are clear. No pleural effusion or pneumothorax.");
    assert_eq!(worded(&Film::normal().alone()), [&findings, "No acute cardiopulmonary abnormality."]);
}

#[test]
fn only_what_is_ruled_out_is_denied() {
    let rest =
        |finding| worded(&Film::normal().with(finding, 0.1, Side::Left, None).alone())[0].replace(NORMAL_HEART, "");
    assert_eq!(rest(Finding::Pneumothorax), " The lungs are clear. No pleural effusion.");
    assert_eq!(rest(Finding::Nodule), " No consolidation, pulmonary edema, pleural effusion or pneumothorax.");
    assert_eq!(rest(Finding::Opacity), " No pulmonary edema, pleural effusion or pneumothorax.");
}

#[test]
fn the_impression_is_left_to_the_reader_unless_anything_abnormal_is_ruled_out() {
    let [mut unsure, mut older] = [Film::normal(), Film::normal()];
    (unsure.0.abnormal.as_mut().unwrap().ruled_out, older.0.abnormal) = (false, None);
    let doubtful = Film::normal().with(Finding::Effusion, 0.25, Side::Left, None);
    for film in [unsure, older, doubtful, Film::normal().zones([0.0, 0.35, 0.0], [0.0; 3])] {
        assert!(film.alone().entries.is_empty() && worded(&film.alone())[1].is_empty());
    }
}

#[test]
fn a_doubt_is_voiced_only_of_a_pneumothorax_and_a_nodule() {
    let impression =
        |finding| worded(&Film::normal().with(finding, 0.2, Side::Left, Some(Zone::Upper)).alone())[1].clone();
    assert_eq!(impression(Finding::Pneumothorax), "Possible left pneumothorax.");
    assert_eq!(impression(Finding::Nodule), "Possible mass in the left upper zone.");
    assert_eq!(impression(Finding::Opacity), "");
}

#[test]
fn the_gravest_finding_leads_and_the_impression_keeps_three() {
    let film = Film::normal()
        .with(Finding::Atelectasis, 0.9, Side::Left, Some(Zone::Lower))
        .with(Finding::Nodule, 0.2, Side::Right, Some(Zone::Middle))
        .with(Finding::Effusion, 0.6, Side::Left, Some(Zone::Lower))
        .with(Finding::Pneumothorax, 0.35, Side::Right, Some(Zone::Upper));
    let [findings, impression] = worded(&film.alone());
    assert_eq!(impression, "Possible right pneumothorax. Small left pleural effusion. Left lower zone atelectasis.");
    assert!(findings.starts_with(&format!("{impression} Possible mass in the right middle zone.")), "{findings}");
}

#[test]
fn the_mask_gives_the_place_and_the_region() {
    let opacity = |blocks: &[[f32; 4]]| Film::normal().outlined(Finding::Opacity, 0.6, blocks);
    let [right_top, right_low, left_low] = [[0.1, 0.1, 0.4, 0.5], [0.1, 0.35, 0.4, 0.7], [0.7, 0.55, 0.8, 0.7]];
    assert_eq!(first_sentence(opacity(&[left_low])), "Left lower zone airspace opacity.");
    assert_eq!(first_sentence(opacity(&[right_top])), "Airspace opacity in the right upper and middle zones.");
    assert_eq!(
        first_sentence(opacity(&[right_low, left_low])),
        "Airspace opacity in the middle and lower zones of both lungs."
    );
    assert_eq!(first_sentence(opacity(&[right_top, left_low])), "Airspace opacity in both lungs.");
    let planned = opacity(&[left_low]).alone().entries.remove(0);
    assert_eq!(planned.region, [block(left_low)]);
    assert_eq!(planned.places, [Place::zones(Part::LeftLung, Zone::Lower, Zone::Lower)]);
}

#[test]
fn a_white_zone_is_reported_whatever_the_label_says_unless_it_is_an_effusion() {
    let white = |zone| Film::normal().with(Finding::Opacity, 0.02, Side::Right, Some(zone));
    assert_eq!(
        first_sentence(white(Zone::Upper).zones([0.8, 0.2, 0.0], [0.0; 3])),
        "Dense right upper zone consolidation."
    );
    let wet =
        white(Zone::Lower).with(Finding::Effusion, 0.8, Side::Right, None).zones([0.0, 0.1, 0.9], [0.0; 3]).alone();
    assert!(wet.entry(Finding::Opacity).is_none() && !wet.absent.contains(&Finding::Opacity));
}

#[test]
fn an_effusion_is_sized_by_its_outline() {
    let said = |blocks: &[[f32; 4]]| first_sentence(Film::normal().outlined(Finding::Effusion, 0.8, blocks));
    let [small, moderate, large] = [0.65, 0.55, 0.3].map(|top| [0.1, top, 0.45, 0.7]);
    assert_eq!(said(&[small]), "Small right pleural effusion.");
    assert_eq!(said(&[moderate]), "Moderate right pleural effusion.");
    assert_eq!(said(&[large]), "Large right pleural effusion.");
    assert_eq!(said(&[small, [0.6, 0.65, 0.9, 0.7]]), "Small bilateral pleural effusions.");
    assert_eq!(said(&[large, [0.6, 0.65, 0.9, 0.7]]), "Bilateral pleural effusions.");
}

#[test]
fn a_nodule_is_given_no_size_and_is_a_mass_from_three_centimetres() {
    let said = |millimetres| {
        let film = Film::normal().outlined(Finding::Nodule, 0.6, &[[0.2, 0.15, 0.23, 0.19]]);
        first_sentence(Film(film.0, Geometry { millimetres, ..PA }))
    };
    assert_eq!(said(None), "Nodule in the right upper zone.");
    assert_eq!(said(Some([400.0; 2])), "Nodule in the right upper zone.");
    assert_eq!(said(Some([580.0; 2])), "Nodule in the right upper zone.");
    assert_eq!(said(Some([620.0; 2])), "Mass in the right upper zone.");
}

#[test]
fn one_shadow_is_one_finding_and_its_other_name_is_not_denied() {
    let plan = |zone| {
        let film = Film::normal().with(Finding::Opacity, 0.4, Side::Left, Some(Zone::Lower));
        film.with(Finding::Atelectasis, 0.8, Side::Left, Some(zone)).alone()
    };
    let (one, two) = (plan(Zone::Lower), plan(Zone::Upper));
    assert_eq!(worded(&one)[1], "Left lower zone atelectasis.");
    assert!(!one.absent.contains(&Finding::Opacity) && two.entries.len() == 2);
}

#[test]
fn the_heart_is_never_worded_against_its_ratio_which_only_a_pa_film_gives() {
    let heart = |probability, ratio, is_pa| {
        let film = Film::normal().with(Finding::Cardiomegaly, probability, Side::Both, None).ratio(ratio);
        first_sentence(Film(film.0, Geometry { is_pa, ..PA }))
    };
    assert_eq!(heart(0.8, Some(0.6), true), "The heart is enlarged, cardiothoracic ratio 0.60.");
    assert_eq!(heart(0.8, Some(0.45), true), "Cardiothoracic ratio 0.45.");
    assert_eq!(heart(0.02, Some(0.6), true), "Cardiothoracic ratio 0.60.");
    assert_eq!(heart(0.1, Some(0.47), true), "Cardiothoracic ratio 0.47.");
    assert_eq!(heart(0.02, None, true), "The lungs are clear.");
    assert_eq!(heart(0.8, Some(0.6), false), "The heart is enlarged.");
    assert_eq!(heart(0.02, Some(0.45), false), "Heart size is normal.");
    assert_eq!(heart(0.02, Some(0.6), false), "The lungs are clear.");
}

#[test]
fn a_pneumothorax_that_the_mask_does_not_place_has_no_side() {
    let first = |side| first_sentence(Film::normal().with(Finding::Pneumothorax, 0.4, side, None));
    assert_eq!([first(Side::Left), first(Side::Both)], ["Possible left pneumothorax.", "Possible pneumothorax."]);
}

#[test]
fn the_history_can_tip_a_call_either_way_but_rules_nothing_out() {
    let film =
        Film::normal().with(Finding::Effusion, 0.25, Side::Left, None).with(Finding::Edema, 0.35, Side::Both, None);
    let account = Account::new(&film.0, PA, &[], |finding| if finding == Finding::Effusion { 0.5 } else { -2.5 });
    let stated: Vec<_> = Plan::new(&account, None).entries.iter().map(|planned| planned.entry.finding).collect();
    assert_eq!((stated, account.level(Finding::Edema)), (vec![Finding::Effusion], Level::NotRuledOut));
}
