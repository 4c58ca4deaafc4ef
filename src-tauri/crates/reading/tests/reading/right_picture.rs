//! Copies, corrections, presentation states and rejection notes, and the film that is read after them.

use std::fs;

use dicom_core::VR;
use dicom_dictionary_std::{tags, uids};
use image::imageops;
use reading::*;

use crate::desk::*;

pub const STUDY: &str = "2.25.1";

pub fn image(number: u32) -> Film {
    Film::new(STUDY, "20240101").with(tags::SOP_INSTANCE_UID, &format!("{STUDY}.{number}"))
}

fn reference(number: u32) -> Film {
    Film::empty().with(tags::REFERENCED_SOP_INSTANCE_UID, &format!("{STUDY}.{number}"))
}

fn document(class: &str, uid: &str) -> Film {
    let document = Film::empty().with(tags::SOP_CLASS_UID, class).with(tags::SOP_INSTANCE_UID, uid);
    document.with(tags::STUDY_INSTANCE_UID, STUDY).with(tags::PATIENT_ID, "7").with(tags::PATIENT_NAME, "Sample^Alma")
}

fn state(rotation: u16, flip: &str, created: &str) -> Film {
    document(uids::GRAYSCALE_SOFTCOPY_PRESENTATION_STATE_STORAGE, &format!("2.25.9.{created}"))
        .with_item(
            tags::REFERENCED_SERIES_SEQUENCE,
            Film::empty().with_item(tags::REFERENCED_IMAGE_SEQUENCE, reference(1)),
        )
        .with_value(tags::IMAGE_ROTATION, VR::US, rotation.into())
        .with(tags::IMAGE_HORIZONTAL_FLIP, flip)
        .with(tags::PRESENTATION_CREATION_DATE, created)
}

pub fn rejection() -> Film {
    document(uids::KEY_OBJECT_SELECTION_DOCUMENT_STORAGE, "2.25.8")
        .with_item(tags::CONCEPT_NAME_CODE_SEQUENCE, Film::empty().with(tags::CODE_VALUE, "113038"))
        .with_item(tags::CONTENT_SEQUENCE, Film::empty().with_item(tags::REFERENCED_SOP_SEQUENCE, reference(1)))
}

async fn shown(desk: &Desk) -> Vec<u16> {
    desk.viewer.pixels(desk.first_image(StudyId(1)).await, 0).await.unwrap().values
}

async fn observed(desk: &Desk) -> serde_json::Value {
    serde_json::json!(desk.inference.observe(StudyId(1), &ObserveOptions::default()).await.unwrap().observation)
}

async fn with(films: &[Film]) -> Desk {
    let desk = Desk::new().await;
    for film in films {
        assert_eq!(desk.import_film(film).await.failed, []);
    }
    desk
}

#[tokio::test]
async fn the_original_frontal_chest_is_read_whatever_is_numbered_before_it() {
    let film = image(2).showing(&chest(1)).with(tags::IMAGE_TYPE, "DERIVED\\PRIMARY");
    let expected = observed(&with(std::slice::from_ref(&film)).await).await;
    for (other, at) in [
        image(1).with(tags::IMAGE_TYPE, "DERIVED\\SECONDARY"),
        image(1).with(tags::SERIES_DESCRIPTION, "PA edge enhanced"),
        image(1).with(tags::BODY_PART_EXAMINED, "ABDOMEN"),
        image(1).showing(&imageops::rotate90(&chest(0))),
    ]
    .into_iter()
    .zip(0..)
    {
        assert!(observed(&with(&[other, film.clone()]).await).await == expected, "{at}");
    }
}

#[tokio::test]
async fn a_presentation_state_turns_its_film_whether_it_comes_before_or_after() {
    let upright = with(&[image(1).showing(&chest(1))]).await;
    let mirrored = imageops::flip_horizontal(&chest(1));
    for (stored, rotation, flip) in [
        (mirrored.clone(), 0, "Y"),
        (imageops::rotate270(&chest(1)), 90, "N"),
        (imageops::rotate90(&mirrored), 270, "Y"),
        (imageops::rotate180(&chest(1)), 180, "N"),
    ] {
        let (film, state) = (image(1).showing(&stored), state(rotation, flip, "20240102"));
        for files in [[film.clone(), state.clone()], [state.clone(), film.clone()]] {
            assert!(shown(&with(&files).await).await == shown(&upright).await, "{rotation} {flip}");
        }
    }

    let film = image(1).showing(&mirrored);
    let desk = with(std::slice::from_ref(&film)).await;
    let (as_stored, _) = (shown(&desk).await, observed(&desk).await);
    let points = vec![[10.0, 20.0], [50.0, 20.0]];
    let drawn = Annotation { uid: "a".into(), tool: Tool::Length, points, label: String::new() };
    desk.viewer.save_measurement(ImageId(1), drawn).await.unwrap();
    desk.import_film(&state(0, "Y", "20240102")).await;
    assert!(observed(&desk).await == observed(&upright).await);
    let moved = &desk.viewer.measurements(ImageId(1)).await.unwrap()[0].annotation;
    assert_eq!(moved.points[0], [f64::from(mirrored.width()) - 10.0, 20.0]);
    let again = desk.import_film(&film).await;
    assert_eq!((again.duplicates, again.corrections), (1, vec![]));

    // The latest state counts, and a rebuild forgets none.
    desk.import_film(&state(0, "N", "20240101")).await;
    let desk = desk.rebuilt().await;
    assert!(shown(&desk).await == shown(&upright).await);
    desk.import_film(&state(0, "N", "20240103")).await;
    assert!(shown(&desk).await == as_stored);
}

#[tokio::test]
async fn an_image_that_comes_again_with_another_header_waits_to_be_taken() {
    let right = image(1).with(tags::ACCESSION_NUMBER, "A2");
    let wrong = image(1).with(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME1").with(tags::VIEW_POSITION, "LL");
    let desk = with(std::slice::from_ref(&wrong)).await;
    let before = shown(&desk).await;
    for take in [false, true] {
        let said = desk.import_film(&right).await.corrections.remove(0).reason;
        assert!(
            said.contains("MONOCHROME1, ViewPosition LL") && said.contains("MONOCHROME2, ViewPosition PA"),
            "{said}"
        );
        assert_eq!(desk.patients.settle_corrections(StudyId(1), take).await.unwrap()[0].what, Correctable::Header);
        assert_eq!(shown(&desk).await == before, !take);
    }
    assert!(observed(&desk).await == observed(&with(std::slice::from_ref(&right)).await).await);
    let search = WorklistQuery { search: "A2".into(), ..Default::default() };
    assert_eq!(desk.patients.worklist(&search).await.unwrap().rows.len(), 1);
    for known in [&wrong, &right] {
        assert_eq!(desk.import_film(known).await.corrections, []);
    }
    let moved = desk.import_film(&right.with(tags::STUDY_INSTANCE_UID, "2.25.2")).await;
    assert!(moved.failed[0].reason.contains("another study"));
}

#[tokio::test]
async fn a_withdrawn_film_is_questioned_at_signing_and_marked_in_the_report() {
    let desk = with(&[image(1), Film::new("2.25.2", "20240201")]).await;
    let later = StudyId(2);
    desk.reports.save_report(later, 0, &desk.reports.report(later).await.unwrap().content).await.unwrap();
    let is_questioned = async |study| {
        let checks = desk.reports.check_report(study, &Seen::default()).await.unwrap();
        checks.iter().any(|check| check.kind == CheckKind::WithdrawnFilm)
    };
    for is_withdrawn in [false, true] {
        assert_eq!([is_questioned(StudyId(1)).await, is_questioned(later).await], [is_withdrawn; 2]);
        assert_eq!(desk.exporter.export_report(StudyId(1)).await.unwrap().contains("withdrawn"), is_withdrawn);
        desk.import_film(&rejection()).await;
    }
}

#[tokio::test]
async fn withdrawing_a_prior_questions_the_signed_reports_that_compared_with_it_until_an_addendum_answers() {
    let later = ["20240111", "20240121", "20240201", "20240301"].into_iter().zip(2..);
    let later = later.map(|(date, number)| Film::new(&format!("2.25.{number}"), date));
    let desk = with(&Vec::from_iter([image(1)].into_iter().chain(later))).await;
    for (study, comparison, findings) in [
        (2, "Yesterday.", "The effusion is larger."),
        (3, "Radiograph of 11 Jan 2024 (PA).", "The effusion is larger."),
        (4, "Radiograph of 1 Jan 2024 (PA).", "Clear."),
        (5, "None.", "Clear."),
    ] {
        let mut content = ReportContent::default();
        (content.text.comparison, content.text.findings) = (comparison.into(), findings.into());
        desk.archive().save_report(StudyId(study), 0, &content).await.unwrap();
        desk.archive().sign_report(StudyId(study), 1, Stage::Final, READER).await.unwrap();
    }
    let questioned = async |desk: &Desk| desk.viewer.hanging(StudyId(5)).await.unwrap().compare_with_withdrawn;
    assert_eq!(questioned(&desk).await, []);
    let said = format!("{:?}", desk.import_film(&rejection()).await);
    assert_eq!(
        [2, 3, 4, 5].map(|number| said.contains(&format!("report of 2.25.{number}"))),
        [true, false, true, false]
    );
    assert_eq!(questioned(&desk).await, [StudyId(2), StudyId(4)]);

    desk.archive().add_addendum(StudyId(2), "There is no prior.", READER).await.unwrap();
    desk.import_film(&rejection()).await;
    assert_eq!(questioned(&desk.rebuilt().await).await, [StudyId(4)]);
}

#[tokio::test]
async fn only_a_film_that_takes_the_place_of_a_withdrawn_one_before_the_report_is_begun_clears_it() {
    for (other, is_begun, is_marked) in [
        (image(2), false, false),
        (image(2), true, true),
        (image(2).with(tags::VIEW_POSITION, "LL"), false, true),
        (image(2).with(tags::BODY_PART_EXAMINED, "ABDOMEN"), false, true),
        (image(2).with(tags::SOP_CLASS_UID, uids::SECONDARY_CAPTURE_IMAGE_STORAGE), false, true),
    ] {
        let desk = with(&[image(1), other]).await;
        if is_begun {
            desk.reports.save_report(StudyId(1), 0, &ReportContent::default()).await.unwrap();
        }
        desk.import_film(&rejection()).await;
        let desk = desk.rebuilt().await;
        let checks = desk.reports.check_report(StudyId(1), &Seen::default()).await.unwrap();
        assert_eq!(checks.iter().any(|check| check.kind == CheckKind::WithdrawnFilm), is_marked);
        assert_eq!(desk.exporter.export_report(StudyId(1)).await.unwrap().contains("withdrawn"), is_marked);
    }
}

#[tokio::test]
async fn a_warped_prior_says_that_it_is_withdrawn() {
    let desk = with(&[image(1), Film::new("2.25.2", "20240201")]).await;
    let aligned = desk.inference.align_studies(StudyId(1), StudyId(2)).await.unwrap();
    let warped = async || {
        let png = desk.exporter.warped_prior(aligned.images, aligned.alignment.as_ref().unwrap()).await.unwrap();
        image::load_from_memory(&png).unwrap().into_luma8()
    };
    let plain = warped().await;
    desk.import_film(&rejection()).await;
    // The mark is the same, ten letters further to the right.
    let words = |picture, letters: u32| imageops::crop_imm(picture, 2 + 7 * letters, 0, 84, 18).to_image();
    let marked = warped().await;
    assert!(words(&marked, 10) == words(&plain, 0) && words(&marked, 0) != words(&plain, 0));
    assert!(words(&marked, 0).iter().any(|&grey| grey > 200));
}

#[tokio::test]
async fn another_time_zone_issuer_or_burnt_in_name_is_no_silent_duplicate() {
    let first =
        image(1).with(tags::STUDY_TIME, "1200").with(tags::TIMEZONE_OFFSET_FROM_UTC, "+0000").issued_by("NORTH", "");
    for (again, waits) in [
        (first.clone().with(tags::TIMEZONE_OFFSET_FROM_UTC, "-0400"), true),
        (first.clone().issued_by("SOUTH", ""), true),
        (first.clone().with(tags::BURNED_IN_ANNOTATION, "YES"), true),
        (first.clone().issued_by("NORTH", "2.999.1").with(tags::TIMEZONE_OFFSET_FROM_UTC, ""), false),
    ] {
        let desk = with(std::slice::from_ref(&first)).await;
        assert_eq!(desk.import_film(&again).await.corrections.len(), usize::from(waits));
        let taken = desk.patients.settle_corrections(StudyId(1), true).await.unwrap();
        let offset = if taken.iter().any(|it| it.resent.contains("-0400")) { -240 } else { 0 };
        assert_eq!(desk.archive().study(StudyId(1)).await.unwrap().details.utc_offset, Some(offset));
    }
}

#[tokio::test]
async fn a_table_says_so_when_it_corrects_a_view_or_a_patient_or_leaves_out_a_file() {
    let desk = Desk::new().await;
    for (name, number) in [("a", 1), ("b", 2), ("c", 3)] {
        desk.write(&format!("set/{name}.dcm"), image(number).bytes());
    }
    let import = async |rows: &str| {
        desk.write("set/studies.csv", format!("patient_id,study_id,image,view\n{rows}"));
        desk.import_path(desk.path("set")).await
    };
    let first = import("1,a,a.dcm,PA\n1,b,b.dcm,PA").await;
    assert!(counts(&first) == [2, 0, 1, 0] && first.skipped[0].path.ends_with("c.dcm"), "{first:?}");

    let second = import("1,a,a.dcm,lateral\n2,b,b.dcm,PA\n2,c,c.dcm,").await;
    assert!(counts(&second) == [1, 1, 0, 1] && second.failed[0].reason.contains("another patient"), "{second:?}");
    assert!(second.corrections[0].reason.contains("view LATERAL"));
    desk.patients.settle_corrections(StudyId(1), true).await.unwrap();
    assert!(desk.viewer.images(StudyId(1)).await.unwrap()[0].details.lateral);
    assert_eq!(import("1,a,a.dcm,\n1,b,b.dcm,pa").await.corrections, []);
}

#[tokio::test]
async fn notes_states_and_reports_are_stored_as_they_came_and_go_with_their_patient() {
    let elsewhere = with(&[image(1)]).await;
    let mut content = ReportContent::default();
    content.text.findings = "Clear.".into();
    elsewhere.archive().save_report(StudyId(1), 0, &content).await.unwrap();
    elsewhere.archive().sign_report(StudyId(1), 1, Stage::Final, READER).await.unwrap();
    let request =
        ExportRequest { study: StudyId(1), format: ExportFormat::Sr, prior: None, finding: None, force: false };
    let report = elsewhere.exporter.export(&request).await.unwrap();

    let files = [rejection().bytes(), state(0, "Y", "20240102").bytes(), image(1).bytes(), report];
    let desk = Desk::new().await;
    for file in &files {
        desk.import_path(desk.write("file.dcm", file)).await;
        assert!(desk.archive().store().read(&archive::FileHash::of(file)).unwrap() == *file);
    }
    // They alone bring back the report and the withdrawal.
    desk.archive().close().await;
    fs::remove_dir_all(desk.path("data/ledger")).unwrap();
    let desk = desk.rebuilt().await;
    assert_eq!(desk.reports.report(StudyId(1)).await.unwrap().content.text.findings, "Clear.");
    assert_eq!(desk.viewer.images(StudyId(1)).await.unwrap()[0].details.drawback, Some(Drawback::Withdrawn));

    // As a killed import leaves it: in the store, and in no row.
    let stray = image(2).bytes();
    let path = desk.archive().store().path(&archive::FileHash::of(&stray));
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, stray)).unwrap();
    desk.patients.delete_patient(PatientId(1)).await.unwrap();
    for file in walkdir::WalkDir::new(desk.path("data")).into_iter().flatten().filter(|it| it.path().is_file()) {
        assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains("Alma"), "{file:?}");
    }
}
