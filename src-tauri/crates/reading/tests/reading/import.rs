use std::fs;
use std::path::Path;

use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

#[tokio::test]
async fn a_folder_goes_in_once_and_bad_files_are_named() {
    let desk = Desk::new().await;
    let good = Film::new("1.1", "20240522").bytes();
    desk.write("in/a/cut.dcm", &good[..good.len() - 100]);
    desk.write("in/b/good", &good);
    desk.write("in/notes.txt", "Not an image.");
    desk.write("in/empty", "");

    let summary = desk.import_path(desk.path("in")).await;
    assert_eq!(counts(&summary), [1, 0, 2, 1]);
    assert!(summary.failed[0].path.ends_with("cut.dcm") && summary.failed[0].reason.contains("cut short"));
    let image = desk.archive().image(desk.first_image(summary.last_study.unwrap()).await).await.unwrap();
    assert!(fs::read(desk.archive().store().path(&image.file)).unwrap() == good);

    let changes = desk.archive().change_count().await.unwrap();
    assert_eq!(counts(&desk.import_path(desk.root.path()).await), [0, 1, 2, 1], "the data folder is not imported");
    assert_eq!(desk.archive().change_count().await.unwrap(), changes);
    assert_eq!(counts(&desk.import_path(desk.path("missing")).await), [0, 0, 0, 1]);
}

#[tokio::test]
async fn a_known_instance_is_never_overwritten() {
    let desk = Desk::new().await;
    let film = Film::new("1.1", "20240522");
    desk.add(film.clone()).await;
    assert_eq!(counts(&desk.import_film(&film.clone().with(tags::STATION_NAME, "RESENT")).await), [0, 1, 0, 0]);
    let other_pixels = desk.import_film(&film.clone().showing(&chest(1))).await;
    assert!(other_pixels.failed[0].reason.contains("other pixels"));
    let other_patient = desk.import_film(&film.with(tags::PATIENT_ID, "8")).await;
    assert!(other_patient.failed[0].reason.contains("another patient"));
    assert_eq!(desk.uids().await, ["1.1"]);
}

#[tokio::test]
async fn the_same_id_with_another_name_is_reported_and_can_be_merged() {
    let desk = Desk::new().await;
    let earlier = desk.add(Film::new("1.1", "20230101")).await;
    let summary = desk.import_film(&Film::new("1.2", "20240101").with(tags::PATIENT_NAME, "Specimen^Alma")).await;
    assert_eq!((counts(&summary), summary.conflicts.len()), ([1, 0, 0, 0], 1));

    let apart = desk.viewer.hanging(summary.last_study.unwrap()).await.unwrap();
    assert_eq!(apart.prior, None);
    desk.patients.merge_patients(apart.conflicts[0].id, apart.patient.id).await.unwrap();
    let merged = desk.viewer.hanging(apart.study).await.unwrap();
    assert_eq!((merged.prior, merged.conflicts.len(), merged.merged.len()), (Some(earlier), 0, 1));
}

#[tokio::test]
async fn a_plain_picture_waits_until_someone_says_whose_it_is() {
    let desk = Desk::new().await;
    let path = desk.write("in/chest.png", png(&chest(0)));
    assert_eq!(counts(&desk.import_path(&path).await), [0, 0, 0, 1]);
    let in_folder = desk.import_path(desk.path("in")).await;
    assert_eq!((counts(&in_folder), &in_folder.unidentified), ([0, 0, 1, 0], &vec![path]));

    let picture = PictureDetails { patient_id: " 7 ".into(), patient_name: None, date: None, view: Some("ap".into()) };
    let request = ImportRequest { paths: in_folder.unidentified, picture: Some(picture), ..Default::default() };
    assert_eq!(counts(&desk.importer.import(request.clone()).await.unwrap()), [1, 0, 0, 0]);
    assert_eq!(counts(&desk.importer.import(request).await.unwrap()), [0, 1, 0, 0]);
    assert_eq!(desk.patients.studies(Some("7")).await.unwrap()[0].study.details.date, None);
}

#[tokio::test]
async fn a_data_set_brings_its_reports_and_is_its_own_issuer() {
    let desk = Desk::new().await;
    let table =
        "patient_id,study_id,image,findings,impression\n1,a,x.png,Clear lungs.,Normal.\n1,b,x.png,,\n1,c,gone.png,,\n";
    for set in ["north", "south"] {
        desk.write(&format!("sets/{set}/x.png"), png(&chest(0)));
        desk.write(&format!("sets/{set}/studies.csv"), table);
    }
    assert_eq!(counts(&desk.import_path(desk.path("sets/north/studies.csv")).await), [2, 0, 0, 1]);
    let reported = desk.reports.report(desk.patients.find_study("a").await.unwrap()).await.unwrap();
    assert_eq!((reported.status, &*reported.content.text.findings), (Status::Final, "Clear lungs."));
    assert!(reported.signed[0].imported);
    assert_eq!(desk.reports.report(desk.patients.find_study("b").await.unwrap()).await.unwrap().status, Status::Unread);

    assert_eq!(counts(&desk.import_path(desk.path("sets")).await), [2, 2, 0, 2]);
    let choices = desk.patients.find_study("a").await.unwrap_err().to_string();
    assert!(choices.contains("@1 (patient 1 of north)") && choices.contains("@3 (patient 1 of south)"), "{choices}");
    assert_eq!(desk.patients.find_study("@3").await.unwrap(), StudyId(3));

    let as_north =
        ImportRequest { paths: vec![desk.path("sets/south")], issuer: Some("north".into()), ..Default::default() };
    assert_eq!(counts(&desk.importer.import(as_north).await.unwrap()), [0, 2, 0, 1]);
}

#[tokio::test]
async fn a_table_outranks_the_headers_of_its_files() {
    let desk = Desk::new().await;
    desk.write("set/own.dcm", Film::new("1.1", "20240522").bytes());
    desk.write(
        "set/anonymised.dcm",
        Film::new("1.2", "19000101").with(tags::PATIENT_ID, "ANON").with(tags::PATIENT_NAME, "Anon").bytes(),
    );
    desk.write("set/studies.csv", "patient_id,study_id,image,order\n7,a,own.dcm,1\n7,b,anonymised.dcm,2\n");
    desk.import_path(desk.path("set")).await;
    let rows = desk.patients.studies(None).await.unwrap();
    assert_eq!(rows[0].patient, rows[1].patient);
    assert_eq!(rows[0].patient.identity.name.as_deref(), Some("Sample^Alma"));
    assert_eq!([rows[0].study.details.date, rows[1].study.details.date], ["2024-05-22".parse().ok(), None]);
}

#[tokio::test]
async fn a_dicomdir_brings_its_files_and_none_from_outside_its_folder() {
    let desk = Desk::new().await;
    let disc = Path::new(env!("CARGO_MANIFEST_DIR")).join("../imaging/tests/cases/disc_lowercase");
    assert_eq!(counts(&desk.import_path(disc.join("DICOMDIR")).await), [2, 0, 0, 0]);

    let mut index = fs::read(disc.join("DICOMDIR")).unwrap();
    let listed = index.windows(11).position(|name| name == br"IMAGES\IM01").unwrap();
    index[listed..listed + 11].copy_from_slice(br"..\OUT\IM01");
    desk.write("OUT/IM01", Film::new("1.1", "").bytes());
    desk.write("disc/images/im02", fs::read(disc.join("images/im02")).unwrap());
    assert_eq!(counts(&desk.import_path(desk.write("disc/DICOMDIR", index)).await), [0, 1, 0, 1]);
}

#[tokio::test]
async fn a_cancelled_import_keeps_what_went_in() {
    let desk = Desk::new().await;
    for number in 0..20 {
        desk.write(&format!("in/{number}"), Film::new(&format!("1.{number}"), "").bytes());
    }
    let mut events = desk.activity.subscribe();
    let cancelling = async {
        while events.recv().await.unwrap() != (Event::ImportProgress { done: 2, total: 20 }) {}
        desk.importer.cancel_import();
    };
    let (summary, ()) = tokio::join!(desk.import_path(desk.path("in")), cancelling);
    let imported = summary.imported as usize;
    assert!(summary.cancelled && (2..20).contains(&imported), "{summary:?}");
    assert_eq!(counts(&desk.import_path(desk.path("in")).await), [20 - imported, imported, 0, 0]);
}

#[tokio::test]
async fn another_process_s_import_is_announced() {
    let desk = Desk::new().await;
    let other =
        Workstation::open(Options { data_folder: Some(desk.path("data")), ..Options::default() }).await.unwrap();
    let mut events = other.activity.subscribe();
    desk.add(Film::new("1.1", "")).await;
    tokio::select! {
        event = events.recv() => assert_eq!(event.unwrap(), Event::Changed { topics: vec![Topic::Studies] }),
        () = other.activity.watch_archive() => unreachable!(),
    }
}

#[tokio::test]
async fn a_rebuild_remembers_what_the_watched_folder_has_brought() {
    let (desk, digest) = (Desk::new().await, archive::FileHash::of(b"a path, a size and a time"));
    desk.archive().note_watched_file(&digest).await.unwrap();
    assert_eq!(desk.rebuilt().await.archive().watched_files().await.unwrap(), [digest]);
}
