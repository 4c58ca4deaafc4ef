use clinical::Finding;
use dicom_dictionary_std::tags;
use image::GrayImage;
use reading::*;

use crate::desk::*;
use crate::devices::{assert_is_carried_without_its_figures, sign};
use crate::report::write;

const NAME: &str = "Right upper zone nodule";

fn calibrated(film: Film) -> Film {
    film.with(tags::PIXEL_SPACING, r"0.5\0.5").with(tags::PIXEL_SPACING_CALIBRATION_TYPE, "GEOMETRY")
}

fn at_the_detector(film: Film, view: &str) -> Film {
    film.with(tags::IMAGER_PIXEL_SPACING, r"0.5\0.5").with(tags::VIEW_POSITION, view)
}

/// A level line of this many pixels, whose middle is at `[x, 60]`.
fn line(name: &str, x: f64, pixels: f64) -> Annotation {
    let points = vec![[x - pixels / 2.0, 60.0], [x + pixels / 2.0, 60.0]];
    Annotation { uid: format!("{name} {x}"), tool: Tool::Length, points, label: name.into() }
}

async fn add(desk: &Desk, film: Film) -> (StudyId, ImageId) {
    let study = desk.add(film).await;
    (study, desk.first_image(study).await)
}

#[tokio::test]
async fn a_lesion_is_proposed_through_the_alignment_and_its_sentence_compares() {
    let (desk, picture) = (Desk::new().await, chest(0));
    let moved = GrayImage::from_fn(picture.width(), picture.height(), |x, y| picture[(x.saturating_sub(12), y)]);
    let (_, march) = add(&desk, calibrated(Film::new("1.2", "20240303"))).await;
    let (study, june) = add(&desk, calibrated(Film::new("1.3", "20240610").showing(&moved))).await;
    let (_, before) = add(&desk, calibrated(Film::new("1.1", "20231120").showing(&moved))).await;
    let first = desk.viewer.save_measurement(march, line(NAME, 70.0, 18.4)).await.unwrap();
    assert_eq!(first.sentence, "Right upper zone nodule, 9 mm.");
    assert_eq!(desk.viewer.proposed_lesions(march).await.unwrap(), []);

    for (image, measured) in [(june, "9 mm on 3 March"), (before, "9 mm on 3 March 2024")] {
        let [ProposedLesion { name, place: Some(ring), measured: Some(told) }] =
            &desk.viewer.proposed_lesions(image).await.unwrap()[..]
        else {
            panic!("one placed proposal")
        };
        assert_eq!((&**name, &**told), (NAME, measured));
        assert!((ring.centre[0] - 82.0).hypot(ring.centre[1] - 60.0) < 2.0 && ring.radius > 9.2, "{ring:?}");
    }
    assert_eq!(desk.viewer.nodule_at(june, &[[80.0, 58.0], [86.0, 62.0]]).await.unwrap().name, NAME);
    assert_eq!(desk.viewer.measurements(june).await.unwrap(), [], "a proposal is no measurement");

    let second = desk.viewer.save_measurement(june, line(" right upper zone nodule.", 82.0, 28.0)).await.unwrap();
    assert_eq!(second.sentence, "Right upper zone nodule, 14 mm, previously 9 mm on 3 March.");
    assert_eq!(desk.viewer.proposed_lesions(june).await.unwrap(), []);
    let desk = desk.rebuilt().await;
    assert_eq!(desk.viewer.measurements(june).await.unwrap(), [second]);
    assert_eq!(desk.viewer.measurements(march).await.unwrap(), [first], "a later film is never called previous");
    let [course] = &desk.viewer.lesion_courses(study).await.unwrap()[..] else { panic!("one lesion") };
    let sizes = course.points.iter().map(|it| (it.millimetres.map(|size| (size * 10.0).round()), it.scale));
    assert_eq!(Vec::from_iter(sizes), [(Some(92.0), Some("Calibrated")), (Some(140.0), Some("Calibrated"))]);
}

#[tokio::test]
async fn sizes_are_compared_only_on_one_scale() {
    let desk = Desk::new().await;
    let film = |day: u8| Film::new(&format!("1.{day}"), &format!("2024030{day}"));
    let apart = |day| format!("also seen on {day} March; the sizes are not comparable.");
    for (pixels, (film, expected)) in (10..).step_by(2).zip([
        (at_the_detector(film(1), "PA"), "5 mm at the detector.".to_owned()),
        (at_the_detector(film(2), "AP"), format!("6 mm at the detector, {}", apart(1))),
        (calibrated(film(3)), format!("7 mm, {}", apart(2))),
        (film(4), format!("16 pixels (uncalibrated), {}", apart(3))),
        (film(5), format!("18 pixels (uncalibrated), {}", apart(4))),
        (at_the_detector(film(6), ""), format!("10 mm at the detector, {}", apart(5))),
        (at_the_detector(film(7), ""), format!("11 mm at the detector, {}", apart(6))),
        (at_the_detector(film(8), "PA"), "12 mm at the detector, previously 5 mm on 1 March.".to_owned()),
        (calibrated(film(9)).with(tags::VIEW_POSITION, "LL"), "13 mm.".to_owned()),
    ]) {
        let (study, image) = add(&desk, film).await;
        let measured = desk.viewer.save_measurement(image, line(NAME, 70.0, pixels.into())).await.unwrap();
        assert_eq!(measured.sentence, format!("{NAME}, {expected}"));
        assert_eq!(measured.caution.is_some_and(|it| it.starts_with("Not compared")), expected.contains("also seen"));
        assert_eq!(language::affirmed(&measured.sentence), [Finding::Nodule], "{expected}");
        assert_eq!(measured.headings, ["Lungs"]);
        write(&desk, study, &measured.sentence, "").await;
        assert_is_carried_without_its_figures(&desk, study).await;
    }
}

#[tokio::test]
async fn two_lesions_cannot_share_a_name_and_a_new_nodule_is_named_for_its_place() {
    let desk = Desk::new().await;
    let (_, first) = add(&desk, Film::new("1.1", "20240301")).await;
    let (_, second) = add(&desk, Film::new("1.2", "20240401")).await;
    let (_, other_patient) = add(&desk, Film::new("1.3", "20240401").with(tags::PATIENT_ID, "8")).await;
    let name_at = async |point| desk.viewer.nodule_at(first, &[point]).await.unwrap().name;
    assert_eq!([name_at([70.0, 45.0]).await, name_at([175.0, 160.0]).await], [NAME, "Left lower zone nodule"]);

    desk.viewer.save_measurement(first, line(NAME, 70.0, 10.0)).await.unwrap();
    desk.viewer.save_measurement(first, line(NAME, 70.0, 12.0)).await.unwrap();
    assert_eq!(name_at([85.0, 40.0]).await, "Right upper zone nodule B");
    assert_eq!(code(desk.viewer.save_measurement(first, line(NAME, 50.0, 10.0)).await), ErrorCode::Invalid);
    assert_eq!(code(desk.viewer.save_measurement(second, line(NAME, 170.0, 10.0)).await), ErrorCode::Invalid);
    assert_eq!(desk.viewer.proposed_lesions(other_patient).await.unwrap(), []);
    assert_eq!(code(desk.viewer.nodule_at(first, &[]).await), ErrorCode::Invalid);
}

#[tokio::test]
async fn a_lesion_is_proposed_until_a_signed_report_calls_it_gone() {
    let desk = Desk::new().await;
    let (_, first) = add(&desk, Film::new("1.1", "20240301")).await;
    let (_, last) = add(&desk, Film::new("1.4", "20240601")).await;
    desk.viewer.save_measurement(first, line(NAME, 70.0, 10.0)).await.unwrap();
    sign(&desk, desk.add(Film::new("1.2", "20240401")).await, "The left nodule is no longer seen.").await;
    assert_eq!(desk.viewer.proposed_lesions(last).await.unwrap().len(), 1);
    sign(&desk, desk.add(Film::new("1.3", "20240501")).await, "The right nodule is no longer seen.").await;
    assert_eq!(desk.viewer.proposed_lesions(last).await.unwrap(), []);
}
