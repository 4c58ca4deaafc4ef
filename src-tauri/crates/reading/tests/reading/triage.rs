//! The worklist's order by suspicion, and what it shows of each study.

use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

async fn sorting(desk: &Desk, models: ModelUse) {
    desk.habits.save(&Habits { order: WorklistOrder::Suspicion, models, ..Habits::default() }).await.unwrap();
}

async fn listed(desk: &Desk, offset: u32, limit: u32) -> Vec<i64> {
    let query = WorklistQuery { offset, limit: Some(limit), ..WorklistQuery::default() };
    desk.patients.worklist(&query).await.unwrap().rows.iter().map(|row| row.study.id.0).collect()
}

/// Of a patient of its own. Higher numbers are newer.
fn film(number: u8) -> Film {
    Film::new(&format!("1.{number}"), &format!("2024050{number}")).with(tags::PATIENT_ID, &format!("P{number}"))
}

#[tokio::test]
async fn a_possible_pneumothorax_leads_and_neither_a_stat_request_nor_an_unassessed_film_sinks() {
    let desk = Desk::new().await;
    for number in 1..=8 {
        desk.add(film(number).showing(&speck(number))).await;
    }
    desk.alter(
        r#"INSERT INTO suspicions VALUES
           (1, '', '{"kind":"scored","probability":0.01}'),
           (2, '', '{"kind":"critical","finding":"pneumothorax","probability":0.1}'),
           (3, '', '{"kind":"scored","probability":0.9}'),
           (4, '', '{"kind":"critical","finding":"pneumothorax","probability":0.3}'),
           (5, '', '{"kind":"not_assessed","reason":"Refused."}'),
           (6, '', '{"kind":"scored","probability":0.2}'),
           (7, '', '{"kind":"scored","probability":0.1}')"#,
    )
    .await;
    desk.patients.set_urgent(StudyId(1), true).await.unwrap();
    let by_date = [1, 8, 7, 6, 5, 4, 3, 2];
    assert_eq!(listed(&desk, 0, 100).await, by_date);

    sorting(&desk, ModelUse::AtOnce).await;
    assert_eq!(listed(&desk, 0, 100).await, [1, 4, 2, 8, 5, 3, 6, 7]);
    assert_eq!([listed(&desk, 0, 3).await, listed(&desk, 3, 3).await], [[1, 4, 2], [8, 5, 3]]);
    let next = async |after: Option<i64>| desk.patients.next_unread(after.map(StudyId)).await.unwrap().unwrap().0;
    assert_eq!([next(None).await, next(Some(1)).await], [1, 4]);

    // What was made of a study says nothing of its new image.
    desk.add(film(4).with(tags::SOP_INSTANCE_UID, "1.4.2").showing(&speck(40))).await;
    assert_eq!(listed(&desk, 0, 100).await, [1, 2, 8, 3, 5, 4, 6, 7]);
    sorting(&desk, ModelUse::Off).await;
    assert_eq!(listed(&desk, 0, 100).await, by_date);
}

#[tokio::test]
async fn an_old_prior_stays_behind_and_one_that_may_await_its_report_does_not() {
    let desk = Desk::new().await;
    for (number, patient) in [(1, "P9"), (5, "P5"), (8, "P9"), (9, "P9")] {
        desk.add(film(number).with(tags::PATIENT_ID, patient).showing(&speck(number))).await;
    }
    for uid in ["1.1", "1.8"] {
        desk.archive().note_fetched_prior(StudyId(4), uid).await.unwrap();
    }
    assert_eq!(listed(&desk, 0, 100).await, [3, 4, 2, 1]);
    assert_eq!(desk.patients.next_unread(Some(StudyId(3))).await.unwrap(), Some(StudyId(4)));
    let due = desk.archive().unassessed("any", SORTED).await.unwrap();
    assert_eq!(Vec::from_iter(due.iter().map(|it| it.study.0)), [4, 3, 2]);
}

#[tokio::test]
async fn the_order_is_by_what_sight_says_and_a_refused_film_has_no_score() {
    let desk = Desk::new().await;
    let chest = desk.add(film(1)).await;
    desk.add(film(2).with(tags::BODY_PART_EXAMINED, "HAND").showing(&speck(2))).await;
    sorting(&desk, ModelUse::AtOnce).await;
    desk.inference.assess_unread(|_, _| ()).await.unwrap();
    let mut rows = desk.patients.worklist(&WorklistQuery::default()).await.unwrap().rows;
    rows.sort_by_key(|row| row.study.id.0);

    let seen = desk.inference.observe(chest, &ObserveOptions::default()).await.unwrap().observation;
    let air = seen.finding(clinical::Finding::Pneumothorax).unwrap();
    let expected = match air.level >= sight::Level::Possible {
        true => Suspicion::Critical { finding: "pneumothorax".into(), probability: air.probability },
        false => Suspicion::Scored { probability: seen.abnormal.unwrap().probability },
    };
    assert_eq!(rows[0].suspicion, Some(expected));
    assert_eq!(
        rows[1].suspicion,
        Some(Suspicion::NotAssessed { reason: "The body part is HAND, not the chest.".into() })
    );
    desk.inference.assess_unread(|_, _| panic!("nothing is left to look at")).await.unwrap();
}

#[tokio::test]
async fn a_row_has_the_ward_of_the_header_also_after_an_upgrade_and_waits_from_when_it_was_taken() {
    let desk = Desk::new().await;
    let taken = film(1).with(tags::STUDY_TIME, "0830").with(tags::TIMEZONE_OFFSET_FROM_UTC, "+0200");
    desk.add(taken.clone().showing(&speck(1))).await;
    let placed = taken.with(tags::CURRENT_PATIENT_LOCATION, "4B").with(tags::REFERRING_PHYSICIAN_NAME, "Doe^Jo");
    desk.add(placed.with(tags::SOP_INSTANCE_UID, "1.1.2").showing(&speck(2))).await;
    desk.add(film(2).with(tags::REQUESTING_SERVICE, "ICU").with(tags::REQUESTING_PHYSICIAN, "Roe^Rae")).await;
    let rows = async |desk: &Desk| desk.patients.worklist(&WorklistQuery::default()).await.unwrap().rows;
    let referral =
        |row: &WorklistEntry| [&row.study.details.ward, &row.study.details.referrer].map(|it| it.clone().unwrap());
    let [dated, timed] = &rows(&desk).await[..] else { panic!("not two rows") };
    assert_eq!([referral(timed), referral(dated)], [["4B", "Doe^Jo"], ["ICU", "Roe^Rae"]]);
    assert_eq!([timed.waiting_since, dated.waiting_since], ["2024-05-01T06:30:00Z".parse().ok(), None]);

    desk.alter(
        "UPDATE studies SET ward = 'Ordered', referrer = NULL WHERE id = 2; INSERT INTO referrals_due VALUES (2)",
    )
    .await;
    desk.archive().close().await;
    assert_eq!(referral(&rows(&Desk::at(desk.root).await).await[0]), ["Ordered", "Roe^Rae"]);
}
