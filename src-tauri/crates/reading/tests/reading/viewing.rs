use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

#[tokio::test]
async fn a_study_hangs_beside_its_latest_frontal_prior() {
    let desk = Desk::new().await;
    let at = |study, date, time| Film::new(study, date).with(tags::STUDY_TIME, time);
    let later = desk.add(Film::new("1.6", "20240601")).await;
    let current = desk.add(at("1.5", "20240522", "1800").with(tags::VIEW_POSITION, "LL")).await;
    desk.add(at("1.5", "20240522", "1800").with(tags::SOP_INSTANCE_UID, "1.5.2")).await;
    let lateral = desk
        .add(at("1.4", "20240522", "1200").with(tags::VIEW_POSITION, "").with(tags::SERIES_DESCRIPTION, "Chest lat"))
        .await;
    let portable = desk.add(at("1.3", "20240522", "0600").with(tags::VIEW_POSITION, "AP")).await;
    let upright = desk.add(Film::new("1.2", "20240519")).await;
    let undated = desk.add(Film::new("1.1", "")).await;

    let hanging = desk.viewer.open_study(current).await.unwrap();
    let timeline: Vec<_> = hanging.timeline.iter().map(|entry| (entry.study.id, entry.days_since_previous)).collect();
    let same_day = Some(0);
    assert_eq!(
        timeline,
        [
            (undated, None),
            (upright, None),
            (portable, Some(3)),
            (lateral, same_day),
            (current, same_day),
            (later, Some(10))
        ]
    );
    assert_eq!(hanging.earlier, [upright, portable, lateral]);
    assert_eq!((hanging.prior, hanging.same_view_prior), (Some(portable), Some(upright)));
    assert_eq!(hanging.timeline[4].images.iter().map(|image| image.details.lateral).collect::<Vec<_>>(), [false, true]);
    assert_eq!(desk.viewer.hanging(undated).await.unwrap().prior, None);

    let viewed = desk.audit_log.entries(&Default::default(), 0, 10).await.unwrap().pop().unwrap();
    assert_eq!((viewed.action, &*viewed.actor, viewed.study_uid.as_deref()), (Action::Viewed, READER, Some("1.5")));
}

#[tokio::test]
async fn a_data_set_s_order_places_what_dates_do_not() {
    let desk = Desk::new().await;
    desk.write("set/x.png", png(&chest(0)));
    let rows =
        ["e,,5", "d,2020-02-01,4", "c,2020-02-01,3", "b,,2", "a,2020-01-01,1"].map(|row| format!("1,x.png,{row}\n"));
    desk.write("set/studies.csv", format!("patient_id,image,study_id,study_date,order\n{}", rows.concat()));
    desk.import_path(desk.path("set")).await;
    assert_eq!(desk.uids().await, ["a", "b", "c", "d", "e"]);
    assert_eq!(desk.viewer.hanging(desk.patients.find_study("e").await.unwrap()).await.unwrap().earlier.len(), 4);
}

#[tokio::test]
async fn an_image_gives_its_pixels_thumbnail_and_header() {
    let desk = Desk::new().await;
    let image = desk.first_image(desk.add(Film::new("1.1", "")).await).await;
    let Pixels { display, values } = desk.viewer.pixels(image, 0).await.unwrap();
    assert_eq!((display.width, display.height), chest(0).dimensions());
    assert_eq!(values.len(), chest(0).len());
    let thumbnail = image::load_from_memory(&desk.viewer.thumbnail(image).await.unwrap()).unwrap();
    assert_eq!(thumbnail.width().max(thumbnail.height()), 160);
    assert!(
        desk.viewer
            .header(image)
            .await
            .unwrap()
            .iter()
            .any(|line| line.tag == "(0010,0010)" && line.value == "Sample^Alma")
    );

    let stored = desk.archive().store().path(&desk.archive().image(image).await.unwrap().file);
    std::fs::write(stored, Film::new("1.1", "").showing(&chest(1)).bytes()).unwrap();
    assert_eq!(code(desk.viewer.pixels(image, 0).await.map(drop)), ErrorCode::DamagedImage);
}

#[tokio::test]
async fn a_preview_holds_the_means_of_the_stored_pixels() {
    let desk = Desk::new().await;
    let picture = image::GrayImage::from_fn(1201, 3, |x, y| [(x % 2 * 100 + y * 20) as u8].into());
    let image = desk.first_image(desk.add(Film::new("1.1", "").showing(&picture)).await).await;
    let Pixels { display, values } = desk.viewer.preview(image, 0).await.unwrap();
    assert_eq!((display.width, display.height, display.step), (1201, 3, 2));
    assert_eq!(values, [vec![60; 600], vec![10], vec![90; 600], vec![40]].concat());
    assert_eq!(desk.viewer.pixels(image, 0).await.unwrap().display.step, 1);
}

/// A prior, a current image that lies further right, and by what share of its width.
async fn moved_pair(desk: &Desk) -> (ImageId, ImageId, f32) {
    let (picture, shift) = (chest(0), 10);
    let moved_right =
        image::GrayImage::from_fn(picture.width(), picture.height(), |x, y| picture[(x.saturating_sub(shift), y)]);
    let prior = desk.first_image(desk.add(Film::new("1.1", "")).await).await;
    let current = desk.first_image(desk.add(Film::new("1.2", "").showing(&moved_right)).await).await;
    (prior, current, shift as f32 / picture.width() as f32)
}

#[tokio::test]
async fn an_alignment_leads_from_each_image_to_the_other_and_warps_a_film_of_the_series() {
    let desk = Desk::new().await;
    let (prior, current, shift) = moved_pair(&desk).await;
    let Alignment { to_prior, to_current, .. } = desk.viewer.align(prior, current).await.unwrap().unwrap();
    assert!((to_prior.at([0.5; 2])[0] - (0.5 - shift)).abs() < 0.005);
    assert!((to_current.at([0.5; 2])[0] - (0.5 + shift)).abs() < 0.005);

    let film = async |image, onto| {
        image::load_from_memory(&desk.viewer.aligned_film(image, onto).await.unwrap()).unwrap().into_luma8()
    };
    let reference = film(current, current).await;
    let apart = |film: image::GrayImage| -> u32 {
        let inner = film.enumerate_pixels().filter(|&(x, ..)| x > 20);
        inner.map(|(x, y, grey)| u32::from(grey[0].abs_diff(reference[(x, y)][0]))).sum()
    };
    assert!(5 * apart(film(prior, current).await) < apart(film(prior, prior).await));
}

#[tokio::test]
async fn the_reader_s_points_overrule_the_alignment_until_they_are_discarded() {
    let desk = Desk::new().await;
    let (prior, current, shift) = moved_pair(&desk).await;
    let aligned = async || desk.viewer.align(prior, current).await.unwrap().unwrap();
    let marked = |right: f32| [[0.3, 0.2], [0.7, 0.7]].map(|[x, y]| [[x, y], [x + right, y]]);

    desk.viewer.align_by_points(prior, current, &marked(shift + 0.015)).await.unwrap();
    assert!((aligned().await.to_current.at([0.5; 2])[0] - (0.5 + shift)).abs() < 0.005, "rough clicks are refined");
    desk.viewer.align_by_points(prior, current, &marked(-0.1)).await.unwrap();
    assert!((aligned().await.to_current.at([0.5; 2])[0] - 0.4).abs() < 0.005, "the reader has the last word");

    let crossed = [[[0.3, 0.2], [0.7, 0.7]], [[0.7, 0.7], [0.3, 0.2]]];
    for refused in [&crossed[..], &marked(0.0)[..1], &marked(f32::NAN), &marked(0.5)] {
        assert_eq!(code(desk.viewer.align_by_points(prior, current, refused).await), ErrorCode::Invalid);
    }
    assert_eq!(aligned().await.points, marked(-0.1));
    assert!(desk.viewer.align(current, prior).await.unwrap().unwrap().points.is_empty());

    desk.viewer.align_by_points(prior, current, &[]).await.unwrap();
    assert!((aligned().await.to_current.at([0.5; 2])[0] - (0.5 + shift)).abs() < 0.005);
    let patient = desk.viewer.hanging(StudyId(1)).await.unwrap().patient.id;
    desk.viewer.align_by_points(prior, current, &marked(0.0)).await.unwrap();
    desk.patients.delete_patient(patient).await.unwrap();
    assert!(desk.archive().landmarks([prior, current]).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_film_s_measures_are_sight_s_until_the_reader_measures_the_ratio() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.1", "").with(tags::VIEW_POSITION, "AP")).await;
    let image = desk.first_image(study).await;
    let seen = desk.inference.observe(study, &ObserveOptions::default()).await.unwrap().observation;
    let expected = FilmMeasures {
        right: seen.opacity.right,
        left: seen.opacity.left,
        ratio: seen.cardiothoracic_ratio,
        ratio_is_readers: false,
        projection: Some("AP"),
    };
    assert_eq!(desk.inference.film_measures(image).await.unwrap().as_ref(), Some(&expected));
    let ratio = drawn(Tool::CardiothoracicRatio, &[[50.0, 90.0], [200.0, 90.0], [10.0, 150.0], [210.0, 150.0]]);
    desk.viewer.save_measurement(image, ratio).await.unwrap();
    let measured = FilmMeasures { ratio: Some(0.75), ratio_is_readers: true, ..expected };
    assert_eq!(desk.inference.film_measures(image).await.unwrap(), Some(measured));

    let lateral = desk.first_image(desk.add(Film::new("1.2", "").with(tags::VIEW_POSITION, "LL")).await).await;
    assert_eq!(desk.inference.film_measures(lateral).await.unwrap(), None);
}

fn drawn(tool: Tool, points: &[[f64; 2]]) -> Annotation {
    Annotation { uid: format!("{tool:?}"), tool, points: points.to_vec(), label: String::new() }
}

#[tokio::test]
async fn a_length_says_where_its_unit_comes_from() {
    let desk = Desk::new().await;
    let calibrated = Film::new("1.1", "")
        .with(tags::PIXEL_SPACING, r"0.4\0.1")
        .with(tags::PIXEL_SPACING_CALIBRATION_TYPE, "GEOMETRY");
    let detector = Film::new("1.2", "").with(tags::IMAGER_PIXEL_SPACING, r"0.2\0.2");
    for (film, expected, cautions) in [
        (calibrated, "16.3 mm", false),
        (detector, "10.0 mm at the detector", true),
        (Film::new("1.3", ""), "50 px", true),
    ] {
        let image = desk.first_image(desk.add(film).await).await;
        let length = desk.viewer.measure(image, drawn(Tool::Length, &[[0.0, 0.0], [30.0, 40.0]])).await.unwrap();
        assert_eq!((&*length.reading, length.caution.is_some()), (expected, cautions));
        assert!(desk.viewer.measurements(image).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn measurements_are_kept_with_their_image() {
    let desk = Desk::new().await;
    let film = Film::new("1.1", "").with(tags::VIEW_POSITION, "AP").with(tags::IMAGER_PIXEL_SPACING, r"0.2\0.1");
    let image = desk.first_image(desk.add(film).await).await;
    let ratio =
        |heart| drawn(Tool::CardiothoracicRatio, &[[60.0, 90.0], [60.0 + heart, 130.0], [210.0, 150.0], [10.0, 152.0]]);
    desk.viewer.save_measurement(image, ratio(90.0)).await.unwrap();
    desk.viewer.save_measurement(image, drawn(Tool::Angle, &[[20.0, 0.0], [0.0, 0.0], [20.0, 10.0]])).await.unwrap();
    let nodule = Annotation {
        label: "Nodule".into(),
        ..drawn(Tool::Ellipse, &[[0.0, 5.0], [60.0, 5.0], [9.0, 0.0], [9.0, 40.0]])
    };
    desk.viewer.save_measurement(image, nodule).await.unwrap();
    desk.viewer.save_measurement(image, ratio(110.0)).await.unwrap();

    let kept = desk.viewer.measurements(image).await.unwrap();
    assert_eq!(
        kept.iter().map(|measurement| &*measurement.sentence).collect::<Vec<_>>(),
        [
            "The cardiothoracic ratio is 0.55 on this AP view.",
            "The marked angle measures 45°.",
            "Nodule, 8 × 6 mm at the detector."
        ]
    );
    assert!(kept[0].caution.as_ref().unwrap().contains("AP"));
    desk.viewer.delete_measurement(image, "Angle").await.unwrap();
    assert_eq!(desk.viewer.measurements(image).await.unwrap().len(), 2);
    for incomplete in [drawn(Tool::Angle, &[[0.0; 2]; 2]), drawn(Tool::CardiothoracicRatio, &[[1.0; 2]; 4])] {
        assert_eq!(code(desk.viewer.save_measurement(image, incomplete).await), ErrorCode::Invalid);
    }
}

#[tokio::test]
async fn the_referrer_and_the_ward_come_from_the_header() {
    let desk = Desk::new().await;
    let referral = async |film: Film| {
        let hanging = desk.viewer.hanging(desk.add(film).await).await.unwrap();
        let entry = hanging.timeline.iter().find(|entry| entry.study.id == hanging.study).unwrap();
        let Referral { referrer, ward, .. } = desk.viewer.referral(entry.images[0].id).await.unwrap();
        [referrer, ward]
    };
    let requested = |study| {
        Film::new(study, "20240101").with(tags::REQUESTING_PHYSICIAN, "Roe^Rae").with(tags::REQUESTING_SERVICE, "ICU")
    };
    let placed =
        requested("1.1").with(tags::REFERRING_PHYSICIAN_NAME, "Doe^Jo").with(tags::CURRENT_PATIENT_LOCATION, "Ward 4B");
    assert_eq!(referral(placed).await, [Some("Doe^Jo".into()), Some("Ward 4B".into())]);
    let nameless = requested("1.2").with(tags::REFERRING_PHYSICIAN_NAME, "^^^^");
    assert_eq!(referral(nameless).await, [Some("Roe^Rae".into()), Some("ICU".into())]);
    let former = Film::empty().with(tags::REFERRING_PHYSICIAN_NAME, "Wrong^Will");
    let corrected = Film::new("1.3", "20240101").with_item(tags::ORIGINAL_ATTRIBUTES_SEQUENCE, former);
    assert_eq!(referral(corrected).await, [None, None]);
}
