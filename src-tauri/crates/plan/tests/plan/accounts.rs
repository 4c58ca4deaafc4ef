use clinical::{Finding, Side, Zone};
use plan::{Account, Plan};
use sight::{Part, Place};

use crate::{Film, block, worded};

#[test]
fn a_normal_film_is_called_normal_and_a_doubtful_finding_is_left_unsaid() {
    assert_eq!(
        worded(&Film::normal().alone()),
        [
            "Heart size is normal, cardiothoracic ratio RATIO. The lungs are clear. No pleural effusion or pneumothorax.",
            "No acute cardiopulmonary abnormality."
        ]
    );
    let doubtful =
        Film::normal().with(Finding::Effusion, 0.25, Side::Left, None).with(Finding::Edema, 0.25, Side::Both, None);
    assert_eq!(
        worded(&doubtful.alone()),
        ["Heart size is normal, cardiothoracic ratio RATIO. No pneumothorax.", "No definite acute abnormality."]
    );
}

#[test]
fn the_gravest_finding_leads_and_the_impression_keeps_two() {
    let film = Film::normal()
        .with(Finding::Atelectasis, 0.9, Side::Left, Some(Zone::Lower))
        .with(Finding::Effusion, 0.6, Side::Left, Some(Zone::Lower))
        .with(Finding::Pneumothorax, 0.35, Side::Right, Some(Zone::Upper));
    let [findings, impression] = worded(&film.alone());
    assert!(
        findings.starts_with(
            "Possible right pneumothorax. Small left pleural effusion. Atelectasis in the left lower zone."
        ),
        "{findings}"
    );
    assert_eq!(impression, "Possible right pneumothorax. Left pleural effusion.");
}

#[test]
fn white_zones_are_reported_whatever_the_label_says_and_give_the_place() {
    let opacity = |film: Film| {
        let plan = film.alone();
        (
            worded(&plan)[0].split('.').next().unwrap().to_owned(),
            plan.entry(Finding::Opacity).map(|it| it.places.clone()),
        )
    };
    let (sentence, places) = opacity(Film::normal().zones([0.8, 0.2, 0.0], [0.0; 3]));
    assert_eq!(sentence, "Dense opacity in the right upper zone");
    assert_eq!(places.unwrap(), [Place::zones(Part::RightLung, Zone::Upper, Zone::Upper)]);
    assert_eq!(opacity(Film::normal().zones([0.9; 3], [0.7, 0.9, 0.9])).0, "Dense opacity in both lungs");
    assert_eq!(opacity(Film::normal().zones([0.0, 0.1, 0.55], [0.0, 0.1, 0.5])).0, "Opacity in both lower zones");

    let hazy = Film::normal().zones([0.0, 0.35, 0.0], [0.0; 3]).alone();
    assert!(hazy.entries.is_empty() && !worded(&hazy)[0].contains("clear"));
}

#[test]
fn an_effusion_is_not_reported_a_second_time_as_opacity_and_is_sized_by_the_other_lung() {
    let mut film = Film::normal().with(Finding::Effusion, 0.8, Side::Right, None).zones([0.0, 0.1, 0.9], [0.0; 3]);
    assert!(worded(&film.alone())[0].starts_with("Right pleural effusion. Heart"), "{:?}", worded(&film.alone()));
    film.0.outlines.right_lung = block([0.1, 0.1, 0.45, 0.35]);
    assert!(worded(&film.alone())[0].starts_with("Large right pleural effusion."));
}

#[test]
fn the_heart_is_never_worded_against_its_ratio() {
    let heart = |probability, ratio| {
        let plan = Film::normal().with(Finding::Cardiomegaly, probability, Side::Both, None).ratio(ratio).alone();
        worded(&plan)[0].split('.').next().unwrap().to_owned()
    };
    assert_eq!(heart(0.8, Some(0.6)), "The heart is enlarged, cardiothoracic ratio RATIO");
    assert_eq!(heart(0.8, Some(0.45)), "Cardiothoracic ratio RATIO");
    assert_eq!(heart(0.02, Some(0.6)), "Cardiothoracic ratio RATIO");
    assert_eq!(heart(0.02, Some(0.45)), "Heart size is normal, cardiothoracic ratio RATIO");
    assert_eq!(heart(0.02, None), "The lungs are clear");
}

#[test]
fn an_opacity_is_placed_in_one_zone_or_two_and_else_in_its_lung() {
    let place =
        |right, left| worded(&Film::normal().zones(right, left).alone())[0].split('.').next().unwrap().to_owned();
    assert_eq!(place([0.6, 0.5, 0.1], [0.0; 3]), "Opacity in the right upper and middle zones");
    assert_eq!(place([0.1, 0.5, 0.6], [0.0, 0.5, 0.5]), "Opacity in the middle and lower zones of both lungs");
    assert_eq!(place([0.0; 3], [0.6, 0.1, 0.6]), "Opacity in the left lung");
    assert_eq!(place([0.6, 0.5, 0.1], [0.0, 0.0, 0.6]), "Opacity in both lungs");
}

#[test]
fn a_pneumothorax_that_the_map_does_not_place_has_no_side() {
    let first = |side| worded(&Film::normal().with(Finding::Pneumothorax, 0.4, side, None).alone())[0].clone();
    assert!(first(Side::Left).starts_with("Possible left pneumothorax."));
    assert!(first(Side::Both).starts_with("Possible pneumothorax."));
}

#[test]
fn the_history_can_tip_a_call_either_way() {
    let film =
        Film::normal().with(Finding::Effusion, 0.25, Side::Left, None).with(Finding::Edema, 0.35, Side::Both, None);
    let account = Account::new(&film.0, &[], |finding| if finding == Finding::Effusion { 0.5 } else { -0.5 });
    let stated: Vec<_> = Plan::new(&account, None).entries.iter().map(|planned| planned.entry.finding).collect();
    assert_eq!(stated, [Finding::Effusion]);
}
