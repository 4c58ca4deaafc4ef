//! Sight's judgement of the view, on PNG files, which have no header to give them away.

use dicom_dictionary_std::tags;
use image::GrayImage;
use image::imageops::{FilterType, crop_imm, overlay, resize, rotate90};
use reading::*;

use crate::desk::*;
use crate::outside_data::outside_data;

const FORCED: DraftOptions = DraftOptions { model: None, no_history: false, force: true };

impl Desk {
    /// One patient's studies, oldest first, in an archive that is empty.
    async fn add_pictures<const N: usize>(&self, pictures: [GrayImage; N]) -> [StudyId; N] {
        let mut table = "patient_id,study_id,image,order\n".to_owned();
        for (number, picture) in pictures.iter().enumerate() {
            self.write(&format!("set/{number}.png"), png(picture));
            table += &format!("1,{number},{number}.png,{number}\n");
        }
        self.import_path(self.write("set/studies.csv", table)).await;
        std::array::from_fn(|index| StudyId(index as i64 + 1))
    }

    async fn assert_refused(&self, chest: StudyId, other: StudyId) {
        for error in [
            self.inference.draft(other, &DraftOptions::default()).await.unwrap_err(),
            self.inference.compare(chest, other, &CompareOptions::default()).await.unwrap_err(),
            self.inference.compare(other, chest, &CompareOptions::default()).await.unwrap_err(),
        ] {
            assert!(error.code() == ErrorCode::Refused && error.to_string().contains("does not look like"), "{error}");
        }
    }
}

fn chessboard() -> GrayImage {
    GrayImage::from_fn(224, 224, |x, y| [if (x / 28 + y / 28) % 2 == 0 { 40 } else { 220 }].into())
}

#[tokio::test]
async fn what_does_not_look_like_a_frontal_chest_is_refused_and_a_badly_framed_chest_is_not() {
    let desk = Desk::new().await;
    let mut framed = GrayImage::new(280, 240);
    overlay(&mut framed, &resize(&chest(0), 200, 200, FilterType::Triangle), 55, 10);
    let shoulder = crop_imm(&chest(0), 0, 0, 96, 96).to_image();
    let [framed, others @ ..] = desk.add_pictures([framed, shoulder, rotate90(&chest(0)), chessboard()]).await;
    assert_eq!(desk.inference.draft(framed, &DraftOptions::default()).await.unwrap().warnings, []);
    for other in others {
        desk.assert_refused(framed, other).await;
    }
}

#[tokio::test]
async fn an_override_stays_on_its_draft_and_a_refused_prior_is_left_out_with_a_warning() {
    let desk = Desk::new().await;
    let [odd, odder, last] = desk.add_pictures([chessboard(), rotate90(&chest(0)), chest(1)]).await;
    let forced = desk.inference.draft(odder, &FORCED).await.unwrap();
    assert_eq!((&forced.history[..], forced.warnings[0].kind), (&[odd][..], WarningKind::Forced));
    std::fs::remove_dir_all(desk.path("data/cache")).unwrap();
    assert_eq!(desk.inference.latest_draft(odder).await.unwrap(), Some(forced));

    let Draft { history, warnings, .. } = desk.inference.draft(last, &FORCED).await.unwrap();
    assert_eq!((history.len(), warnings.len(), warnings[0].kind), (0, 1, WarningKind::HistoryIncomplete));
    assert!(desk.inference.trace_courses(last).await.unwrap().iter().all(|course| course.points.is_empty()));
}

#[tokio::test]
#[ignore = "needs outside data"]
async fn a_real_hip_a_leg_and_a_ct_slice_are_refused_and_a_real_chest_passes_in_outside_data() {
    let folder = outside_data("dicom/public");
    let desk = Desk::new().await;
    let picture = |name| imaging::Radiograph::open(&folder.join(name)).unwrap().thumbnail(512);
    let files = ["RG1_J2KI.dcm", "RG2_JPLY.dcm", "RG3_J2KI.dcm", "CTImage_jpeg_baseline.dcm"];
    let [chest, others @ ..] = desk.add_pictures(files.map(picture)).await;
    assert_eq!(desk.inference.draft(chest, &DraftOptions::default()).await.unwrap().warnings, []);
    for other in others {
        desk.assert_refused(chest, other).await;
    }
}

#[tokio::test]
#[ignore = "needs outside data"]
async fn where_the_headers_are_silent_sight_picks_the_frontal_film_whatever_came_first_in_outside_data() {
    let folder = outside_data("data/iu-lateral/images");
    let lateral = imaging::Radiograph::open(&folder.join("iu-0004-0.jpg")).unwrap().render();
    for pictures in [[&lateral, &chest(0)], [&chest(0), &lateral]] {
        let (desk, mut study) = (Desk::new().await, StudyId(0));
        for (picture, uid) in pictures.into_iter().zip(["1.1.1", "1.1.2"]) {
            let film = Film::new("1.1", "20240101").with(tags::VIEW_POSITION, "").with(tags::SOP_INSTANCE_UID, uid);
            study = desk.add(film.showing(picture)).await;
        }
        let draft = desk.inference.draft(study, &DraftOptions::default()).await.unwrap();
        assert!(draft.warnings.is_empty() && !draft.stale);
        let hung = &desk.viewer.hanging(study).await.unwrap().timeline[0].images[0].details;
        assert_eq!((hung.width, hung.height), chest(0).dimensions());
    }
}
