use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;
use crate::report::{checks, final_signature, write};

pub async fn sign(desk: &Desk, study: StudyId, findings: &str) {
    let revision = write(desk, study, findings, "As above.").await;
    desk.reports.sign(SignRequest { acknowledged: true, ..final_signature(study, revision) }).await.unwrap();
}

/// Nobody has measured it on the next film.
pub async fn assert_is_carried_without_its_figures(desk: &Desk, study: StudyId) {
    let [item] = &desk.reports.standing_items(study, "").await.unwrap()[..] else { panic!("one item") };
    let is_left_over = |words: &str| item.unchanged.contains(words);
    assert!(!item.unchanged.contains(char::is_numeric), "{item:?}");
    assert!(!["detector", "calibrated", "previously", "also", "comparable"].into_iter().any(is_left_over), "{item:?}");
}

#[tokio::test]
async fn tip_to_carina_writes_its_sentence_and_one_below_it_must_be_communicated() {
    let desk = Desk::new().await;
    let calibrated = Film::new("1.1", "")
        .with(tags::PIXEL_SPACING, r"0.7\0.1")
        .with(tags::PIXEL_SPACING_CALIBRATION_TYPE, "GEOMETRY");
    let detector = Film::new("1.2", "").with(tags::IMAGER_PIXEL_SPACING, r"0.2\0.2");
    for (film, tip, label, expected) in [
        (calibrated.clone(), 20.0, "", "Endotracheal tube with its tip 4.2 cm above the carina."),
        (calibrated, 100.0, "", "Endotracheal tube with its tip 1.4 cm below the carina."),
        (
            detector,
            30.0,
            "tracheostomy",
            "Tracheostomy with its tip 1.0 cm above the carina (measured at the detector).",
        ),
        (Film::new("1.3", ""), 30.0, "", "Endotracheal tube with its tip 50 pixels above the carina (uncalibrated)."),
    ] {
        let study = desk.import_film(&film).await.last_study.unwrap_or(StudyId(1));
        let points = vec![[110.0, tip], [110.0, 80.0]];
        let drawn = Annotation { uid: "tube".into(), tool: Tool::TipToCarina, points, label: label.into() };
        let Measurement { sentence, .. } =
            desk.viewer.save_measurement(desk.first_image(study).await, drawn).await.unwrap();
        assert_eq!(sentence, expected);
        write(&desk, study, &sentence, "As above.").await;
        let questions = if expected.contains("below") { &[CheckKind::CriticalUntold][..] } else { &[] };
        assert_eq!(checks(&desk, study).await, questions, "{sentence}");
        assert_is_carried_without_its_figures(&desk, study).await;
    }
}

#[tokio::test]
async fn devices_come_and_go_as_the_signed_reports_say() {
    let desk = Desk::new().await;
    // A day has `#` for there, `?` for not mentioned and `x` for gone.
    let cases: [(&[&str], &[&str]); 8] = [
        (
            &[
                "Tubes and lines: None.",
                "Tubes and lines: ETT 4 cm above the carina. Right IJ line.",
                "Lines and tubes are unchanged.",
                "Extubated. No pneumothorax.",
                "Reintubated. The central line has been removed.",
                "Tubes and lines: None.",
            ],
            &["Endotracheal tube  ##x#x", "Right central line  ##?x "],
        ),
        (
            &["Bilateral chest drains.", "The left chest drain has been removed.", "The drain is unchanged."],
            &["Right chest drain #?#", "Left chest drain #x "],
        ),
        (
            &["Bilateral chest drains.", "The chest drain has been removed."],
            &["Right chest drain #?", "Left chest drain #?"],
        ),
        (&["Left PICC.", "The central line is unchanged."], &["Left PICC ##"]),
        (&["Left PICC.", "New right central line. No other lines."], &["Left PICC #?", "Right central line  #"]),
        (&["Nasogastric tube. The tube ends in the stomach.", "The tube has been removed."], &["Enteric tube #x"]),
        (
            &["Endotracheal tube.", "The ET tube was removed and a tracheostomy placed."],
            &["Endotracheal tube #x", "Tracheostomy  #"],
        ),
        (
            &["No chest drain. Lines and tubes: see below.", "The right chest drain has been removed."],
            &["Right chest drain  x"],
        ),
    ];
    for (patient, (reports, expected)) in cases.into_iter().enumerate() {
        let film = |day: usize| {
            let film = Film::new(&format!("1.{patient}.{day}"), &format!("2024030{}", day + 1));
            film.with(tags::PATIENT_ID, &format!("P{patient}")).showing(&speck((10 * patient + day) as u8))
        };
        let mut studies = Vec::new();
        for (day, report) in reports.iter().enumerate() {
            studies.push(desk.add(film(day)).await);
            sign(&desk, studies[day], report).await;
        }
        let unsigned = desk.add(film(reports.len())).await;
        write(&desk, unsigned, "New pacemaker. All tubes have been removed.", "").await;
        let drawn = |DeviceCourse { name, points }: DeviceCourse| {
            assert!(points.iter().all(|point| point.study != unsigned));
            let day = |study: &StudyId| match points.iter().find(|it| it.study == *study).map(|it| it.state) {
                Some(DeviceState::Present) => '#',
                Some(DeviceState::Unmentioned) => '?',
                Some(DeviceState::Gone) => 'x',
                None => ' ',
            };
            format!("{name} {}", String::from_iter(studies.iter().map(day)))
        };
        let courses = desk.viewer.device_courses(unsigned).await.unwrap();
        assert_eq!(Vec::from_iter(courses.into_iter().map(drawn)), expected, "{reports:?}");
    }
}
