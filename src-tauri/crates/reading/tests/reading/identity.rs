//! Two records are one patient only on evidence, and a merge can always be undone.

use std::fs;

use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;

fn film(study: u32) -> Film {
    Film::new(&format!("2.25.{study}"), &format!("2024010{study}")).showing(&speck(study as u8))
}

/// Who has which studies, after the films were imported one by one.
async fn patients(films: impl IntoIterator<Item = Film>) -> Vec<String> {
    let desk = Desk::new().await;
    for film in films {
        desk.add(film).await;
    }
    listing(&desk).await
}

async fn listing(desk: &Desk) -> Vec<String> {
    let rows = desk.patients.studies(None).await.unwrap();
    let mut patients = Vec::from_iter(rows.chunk_by(|one, other| one.patient.id == other.patient.id).map(|rows| {
        let studies = rows.iter().map(|row| row.study.details.uid.trim_start_matches("2.25."));
        format!("{}: {}", rows[0].patient.identity.issuer, Vec::from_iter(studies).join(" "))
    }));
    patients.sort();
    patients
}

#[tokio::test]
async fn a_placeholder_joins_nobody_and_a_pseudonym_does() {
    for (id, is_placeholder) in [
        ("ANONYMOUS", true),
        ("Anónimo", true),
        ("n/a", true),
        ("000000", true),
        ("No ID", true),
        ("???", true),
        ("XXXX", true),
        ("-1", true),
        ("New Patient", true),
        ("ANON0042", false),
        ("100", false),
    ] {
        let found = patients([1, 2].map(|study| film(study).with(tags::PATIENT_ID, id))).await;
        assert_eq!(found, if is_placeholder { &[": 1", ": 2"][..] } else { &[": 1 2"] }, "{id}");
    }
    let anonymous = film(1).with(tags::PATIENT_ID, "ANON");
    assert_eq!(patients([anonymous.clone(), anonymous.with(tags::SOP_INSTANCE_UID, "2.25.1.2")]).await, [": 1"]);
}

#[tokio::test]
async fn strangers_whom_an_earlier_release_joined_by_a_placeholder_are_parted_and_their_reports_questioned() {
    let desk = Desk::new().await;
    for (study, name) in [(1, ""), (2, "Sample^Alma"), (3, "")] {
        let study = desk.add(film(study).with(tags::PATIENT_ID, "000000").with(tags::PATIENT_NAME, name)).await;
        desk.archive().save_report(study, 0, &ReportContent::default()).await.unwrap();
    }
    desk.add(film(4)).await;
    desk.add(film(5)).await;
    desk.alter(
        "UPDATE studies SET patient = 1, imported_as = 1 WHERE id <= 3; DELETE FROM patients WHERE id IN (2, 3);
         UPDATE patients SET name = 'Sample^Alma' WHERE id = 1; INSERT INTO unchecked_patients VALUES (1), (4)",
    )
    .await;
    assert_eq!(listing(&desk).await, [": 1 2 3", ": 4 5"]);
    desk.archive().close().await;

    let desk = Desk::at(desk.root).await.rebuilt().await;
    assert_eq!(listing(&desk).await, [": 1", ": 2", ": 3", ": 4 5"]);
    for (study, is_named, is_questioned) in [(1, false, false), (2, true, true), (3, false, true)] {
        let hanging = desk.viewer.hanging(StudyId(study)).await.unwrap();
        assert_eq!((hanging.patient.identity.name.is_some(), hanging.questioned.len() == 1), (is_named, is_questioned));
    }
}

#[tokio::test]
async fn many_people_under_one_study_uid_each_keep_their_own_images() {
    let desk = Desk::new().await;
    for (image, person) in (0..40).chain(0..40).enumerate() {
        let film = film(1).with(tags::SOP_INSTANCE_UID, &format!("2.25.1.{image}"));
        let (id, name) =
            if person % 2 == 0 { ("ANON".into(), format!("N{person}")) } else { (format!("P{person}"), String::new()) };
        let study = desk.add(film.with(tags::PATIENT_ID, &id).with(tags::PATIENT_NAME, &name)).await;
        assert_eq!(study, StudyId(person + 1));
    }
}

#[tokio::test]
async fn ages_that_no_one_person_has_are_two_patients() {
    let aged = |(age, study)| film(study).with(tags::PATIENT_AGE, age);
    assert_eq!(patients(["023Y", "081Y", "024Y", "080Y"].into_iter().zip(1..).map(aged)).await, [": 1 3", ": 2 4"]);
    assert_eq!(patients(["000Y", "070Y", "", "120Y"].into_iter().zip(1..).map(aged)).await, [": 1 2 3 4"]);
}

#[tokio::test]
async fn an_issuer_is_one_by_its_name_its_universal_id_or_both_in_any_order() {
    let namings = [("NORTH", ""), ("", "2.999.1"), ("NORTH", "2.999.1")];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let studies = order.map(|at| film(at as u32 + 1).issued_by(namings[at].0, namings[at].1));
        assert_eq!(patients(studies).await, ["NORTH: 1 2 3"], "{order:?}");
        let images = order.map(|at| film(1).with(tags::SOP_INSTANCE_UID, &format!("2.25.1.{at}")));
        let images = images.into_iter().zip(order).map(|(film, at)| film.issued_by(namings[at].0, namings[at].1));
        assert_eq!(patients(images).await, ["NORTH: 1"], "{order:?}");
    }
    let namesakes = [film(1).issued_by("RIS", "2.999.1"), film(2).issued_by("RIS", "2.999.2")];
    assert_eq!(patients(namesakes).await, ["RIS (2.999.2): 2", "RIS: 1"]);
}

#[tokio::test]
async fn another_set_in_the_same_folder_is_other_people_even_with_the_same_study_ids() {
    let desk = Desk::new().await;
    for (studies, shade, is_apart) in [("a", 0, false), ("b", 0, true), ("ac", 100, true), ("abd", 0, false)] {
        let rows = studies.chars().map(|study| {
            desk.write(&format!("data/{study}.png"), png(&speck(shade + study as u8)));
            format!("1,{study},{study}.png\n")
        });
        desk.write("data/studies.csv", "patient_id,study_id,image\n".to_owned() + &String::from_iter(rows));
        let summary = desk.import_path(desk.path("data")).await;
        assert_eq!((summary.conflicts.len(), summary.failed.len()), (is_apart.into(), 0), "{studies}");
    }
    assert_eq!(listing(&desk).await, ["data (2): b d", "data (3): a c", "data: a"]);
}

#[tokio::test]
async fn a_tables_order_outranks_only_the_header_times_that_contradict_it() {
    for (times, kept) in [(["1500", "0900"], false), (["0900", "1500"], true)] {
        let desk = Desk::new().await;
        for (time, study) in times.into_iter().zip(1..) {
            let film = film(study).with(tags::STUDY_DATE, "20240101").with(tags::STUDY_TIME, time);
            desk.write(&format!("set/{study}.dcm"), film.bytes());
        }
        let rows = "7,morning,1.dcm,2024-01-01 08:00\n7,evening,2.dcm,2024-01-01 20:00\n";
        desk.import_path(desk.write("set/studies.csv", format!("patient_id,study_id,image,study_date\n{rows}"))).await;
        assert_eq!(desk.uids().await, ["morning", "evening"]);
        assert_eq!(desk.patients.studies(None).await.unwrap()[0].study.details.time.is_some(), kept);
    }
}

#[tokio::test]
async fn a_merge_is_undone_after_a_late_issuer_and_questions_the_reports_that_were_written_meanwhile() {
    let desk = Desk::new().await;
    desk.add(film(2)).await;
    let mut others = Vec::new();
    for study in [1, 3, 4, 5, 6] {
        others.push(desk.add(film(study).with(tags::PATIENT_ID, "8")).await);
    }
    let [earlier, signed_before, signed, begun, _unread] = others[..] else { unreachable!() };
    let write = async |study, is_signed| {
        let content = desk.reports.report(study).await.unwrap().content;
        desk.reports.save_report(study, 0, &content).await.unwrap();
        if is_signed {
            desk.archive().sign_report(study, 1, Stage::Final, READER).await.unwrap();
        }
    };
    write(signed_before, true).await;
    desk.patients.merge_patients(PatientId(1), PatientId(2)).await.unwrap();
    desk.add(film(2).with(tags::SOP_INSTANCE_UID, "2.25.2.2").issued_by("NORTH", "")).await;
    for (study, is_signed) in [(earlier, true), (signed, true), (begun, false)] {
        write(study, is_signed).await;
    }

    assert_eq!(desk.patients.unmerge_patient(PatientId(1)).await.unwrap(), [signed, begun]);
    assert_eq!(listing(&desk).await, [": 1 3 4 5 6", ": 2"]);
    let checks = desk.reports.check_report(begun, &Seen::default()).await.unwrap();
    assert!(checks.iter().any(|check| check.kind == CheckKind::UndoneMerge));
    desk.archive().add_addendum(signed, "The comparison was another patient's.", READER).await.unwrap();
    assert_eq!(desk.viewer.hanging(signed).await.unwrap().questioned, [begun]);
    desk.patients.merge_patients(PatientId(1), PatientId(2)).await.unwrap();
    assert_eq!(desk.viewer.hanging(signed).await.unwrap().questioned, []);
}

#[tokio::test]
async fn with_no_ledger_a_rebuild_joins_only_those_whose_name_and_birth_date_agree() {
    let desk = Desk::new().await;
    for (study, issuer, id, born) in
        [(1, "North", "7", ""), (2, "South", "7", ""), (3, "North", "8", "19500101"), (4, "North", "8", "19500101")]
    {
        let film = film(study).with(tags::PATIENT_ID, id).with(tags::PATIENT_BIRTH_DATE, born);
        let paths = vec![desk.write("film.dcm", film.bytes())];
        desk.importer.import(ImportRequest { paths, issuer: Some(issuer.into()), ..Default::default() }).await.unwrap();
    }
    desk.archive().close().await;
    fs::remove_dir_all(desk.path("data/ledger")).unwrap();
    let desk = desk.rebuilt().await;
    assert_eq!(listing(&desk).await, [": 1", ": 2", ": 3 4"]);
}
