//! Which image of a study hangs, and which way round.

use dicom_dictionary_std::tags;
use image::imageops;
use reading::*;

use crate::desk::*;

/// Leaves the rows of images as the first release wrote them.
const AS_FIRST_RELEASED: &str =
    "UPDATE images SET turn = NULL, drawback = NULL, series_number = NULL, instance_number = NULL";

fn film(study: &str, date: &str, picture: &image::GrayImage, orientation: &str) -> Film {
    Film::new(study, date).showing(picture).with(tags::PATIENT_ORIENTATION, orientation)
}

#[tokio::test]
async fn a_turned_film_is_shown_read_and_compared_as_the_upright_one() {
    let mut seen = Vec::new();
    for (orientation, stored) in
        [("L\\F", chest(1)), ("R\\F", imageops::flip_horizontal(&chest(1))), ("H\\L", imageops::rotate90(&chest(1)))]
    {
        let desk = Desk::new().await;
        let prior = desk.add(Film::new("2.25.1", "20240101")).await;
        let current = desk.add(film("2.25.2", "20240201", &stored, orientation)).await;
        let image = desk.first_image(current).await;
        let Pixels { display, values } = desk.viewer.pixels(image, 0).await.unwrap();
        assert_eq!(display.edges, Some(Edges { left: 'R', right: 'L', assumed: false }));
        assert_eq!(display.rehung, orientation != "L\\F");
        let observed = desk.inference.observe(current, &ObserveOptions::default()).await.unwrap();
        let compared = desk.inference.compare(prior, current, &CompareOptions::default()).await.unwrap();
        let aligned = desk.viewer.align(desk.first_image(prior).await, image).await.unwrap();
        let thumbnail = desk.viewer.thumbnail(image).await.unwrap();
        seen.push((values, thumbnail, observed.observation, serde_json::json!([compared, aligned])));
    }
    assert!(seen[0] == seen[1] && seen[0] == seen[2]);
}

#[tokio::test]
async fn sides_are_assumed_only_of_a_frontal_chest() {
    let desk = Desk::new().await;
    let assumed = Some(Edges { left: 'R', right: 'L', assumed: true });
    for (uid, tag, value, edges) in [
        ("2.25.1", tags::VIEW_POSITION, "AP", assumed),
        ("2.25.2", tags::VIEW_POSITION, "LL", None),
        ("2.25.3", tags::BODY_PART_EXAMINED, "HAND", None),
    ] {
        let image = desk.first_image(desk.add(Film::new(uid, "20240101").with(tag, value)).await).await;
        assert_eq!(desk.viewer.pixels(image, 0).await.unwrap().display.edges, edges, "{value}");
    }
}

#[tokio::test]
async fn an_earlier_releases_measurement_stays_on_its_anatomy_and_its_results_are_made_again() {
    let desk = Desk::new().await;
    let upright = imageops::crop_imm(&chest(1), 0, 0, 180, 200).to_image();
    let stored =
        film("2.25.2", "20240201", &imageops::rotate90(&upright), "H\\L").with(tags::PIXEL_SPACING, "0.5\\0.25");
    let (prior, current) = (desk.add(Film::new("2.25.1", "20240101")).await, desk.add(stored).await);
    let (image, forced) = (desk.first_image(current).await, CompareOptions { model: None, force: true });
    let compare = async || serde_json::json!(desk.inference.compare(prior, current, &forced).await.unwrap());
    let (before, thumbnail) = (compare().await, desk.viewer.thumbnail(image).await.unwrap());

    // That release knew only the stored grid, so all that it kept of this film is wrong for the hung one.
    desk.alter("UPDATE images SET turn = 0").await;
    let old_draft = desk.inference.draft(current, &DraftOptions { force: true, ..Default::default() }).await.unwrap();
    let file = desk.archive().image(image).await.unwrap().file;
    desk.archive().store().cache(&file, "thumbnail 1", b"of the stored grid");
    desk.alter(AS_FIRST_RELEASED).await;
    desk.alter(
        r#"UPDATE images SET width = 200, height = 180, pixel_aspect = 2,
                             spacing = '{"x": 0.25, "y": 0.5, "source": "detector"}' WHERE id = 2;
           INSERT INTO annotations VALUES (2, 'old', 'length', '[[10, 20], [50, 20]]', '', 0);
           UPDATE results SET value = '[]' WHERE kind IN ('judgements', 'pair_plan')"#,
    )
    .await;

    for _ in 0..2 {
        let [measured] = &desk.viewer.measurements(image).await.unwrap()[..] else { panic!("not one measurement") };
        assert_eq!(measured.annotation.points, [[20.0, 190.0], [20.0, 150.0]]);
        assert_eq!(measured.reading, "10.0 mm at the detector");
    }
    let details = desk.archive().image(image).await.unwrap().details;
    assert_eq!((details.width, details.height, details.pixel_aspect), (180, 200, 0.5));
    assert!(desk.inference.is_stale(old_draft.id).await.unwrap());
    assert!(compare().await == before && desk.viewer.thumbnail(image).await.unwrap() == thumbnail);
}

#[tokio::test]
async fn an_earlier_releases_images_are_ranked_again() {
    let desk = Desk::new().await;
    let raw = Film::new("2.25.1", "20240101").with(tags::PRESENTATION_INTENT_TYPE, "FOR PROCESSING");
    let lateral = Film::new("2.25.1", "20240101")
        .with(tags::SOP_INSTANCE_UID, "2.25.1.2")
        .with(tags::VIEW_POSITION, "Left Lateral");
    let study = desk.add(raw).await;
    desk.add(lateral).await;
    desk.add(Film::new("2.25.1", "20240101").with(tags::SOP_INSTANCE_UID, "2.25.1.3")).await;
    desk.alter(AS_FIRST_RELEASED).await;
    desk.alter("UPDATE images SET lateral = FALSE").await;
    let images = desk.viewer.images(study).await.unwrap();
    assert_eq!(
        Vec::from_iter(images.iter().map(|it| (it.id.0, it.details.lateral))),
        [(3, false), (1, false), (2, true)]
    );
}

#[tokio::test]
async fn a_reader_chooses_the_image_that_is_read_and_what_was_said_of_the_other_turns_stale() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("2.25.1", "20240101")).await;
    desk.add(Film::new("2.25.1", "20240101").with(tags::SOP_INSTANCE_UID, "2.25.1.2").showing(&chest(2))).await;
    let later = desk.add(Film::new("2.25.2", "20240201").showing(&chest(1))).await;
    let mut drafts = Vec::new();
    for study in [study, later] {
        drafts.push(desk.inference.draft(study, &DraftOptions::default()).await.unwrap().id);
    }
    for (choice, read) in [(Some(ImageId(2)), 2), (Some(ImageId(2)), 2), (None, 1)] {
        desk.viewer.choose_image(study, choice).await.unwrap();
        let compared = desk.inference.compare(study, later, &CompareOptions::default()).await.unwrap();
        assert_eq!([desk.first_image(study).await, compared.prior_image], [ImageId(read); 2]);
        for &draft in &drafts {
            assert_eq!(desk.inference.is_stale(draft).await.unwrap(), choice.is_some());
        }
    }
    let audit = desk.audit_log.entries(&Default::default(), 0, 100).await.unwrap();
    let choices =
        audit.iter().filter(|it| it.action == Action::ChoseImage).map(|it| (&*it.actor, it.detail.as_deref()));
    assert_eq!(Vec::from_iter(choices), [(READER, Some("by the rules")), (READER, Some("2.25.1.2"))]);

    desk.archive().withdraw(&["2.25.1.2".into()]).await.unwrap();
    for refused in [2, 3, 99] {
        assert_eq!(code(desk.viewer.choose_image(study, Some(ImageId(refused))).await), ErrorCode::Invalid);
    }
}
