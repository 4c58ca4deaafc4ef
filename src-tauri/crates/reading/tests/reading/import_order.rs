//! Any set of files, in any order and however often, gives the same archive.
//!
//! The sets leave out only what no rule can make independent of order: two values for one thing, of which the first
//! stands until a correction is taken, and a file that could be of several people who share an ID.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dicom_dictionary_std::{tags, uids};
use rand::prelude::*;
use reading::*;

use crate::desk::*;

const SETS: u64 = 24;

fn random_files(random: &mut StdRng) -> Vec<Vec<u8>> {
    let mut files = vec![b"no image".to_vec(), png(&speck(0))];
    for person in 0..random.random_range(1..=4) {
        // The first two share an ID, so their files say in full who they are.
        let (id, may_omit) = if person < 2 { ("shared".to_owned(), 0.0) } else { (format!("P{person}"), 0.4) };
        let (studies, issuer) = (random.random_range(1..=3), *["", "NORTH"].choose(random).unwrap());
        for study in 0..studies {
            let uid = format!("2.25.{person}{study}");
            let date = format!("2024010{}", random.random_range(1..4));
            for image in 0..random.random_range(1..=4) {
                let mut often = |chance: f64, value: &str| {
                    if random.random_bool(chance) { String::new() } else { value.to_owned() }
                };
                let sex = Some(often(may_omit, "F")).filter(|sex| !sex.is_empty()).unwrap_or("O".into());
                let film = Film::new(&uid, &often(0.3, &date))
                    .with(tags::SOP_INSTANCE_UID, &format!("{uid}.{image}"))
                    .with(tags::PATIENT_ID, &id)
                    .with(tags::ISSUER_OF_PATIENT_ID, &often(if studies == 1 { may_omit } else { 0.0 }, issuer))
                    .with(tags::PATIENT_NAME, &often(may_omit, &format!("Sample^Number{person}")))
                    .with(tags::PATIENT_BIRTH_DATE, &often(may_omit, &format!("195{person}0101")))
                    .with(tags::PATIENT_SEX, &sex)
                    .with(tags::STUDY_TIME, &often(0.3, &format!("0{study}3000")))
                    .with(tags::ACCESSION_NUMBER, &often(0.5, &format!("A{person}{study}")))
                    .with(tags::STUDY_DESCRIPTION, &often(0.5, "Chest"))
                    .with(tags::REQUESTED_PROCEDURE_PRIORITY, &often(0.8, "STAT"))
                    .with(tags::PRESENTATION_INTENT_TYPE, &often(0.8, "FOR PROCESSING"))
                    .with(tags::PATIENT_ORIENTATION, &often(0.8, "R\\F"))
                    .with(tags::INSTANCE_NUMBER, &often(0.5, &(9 - image).to_string()))
                    .with(tags::VIEW_POSITION, ["PA", "PA", "AP", "LL", ""].choose(random).unwrap())
                    .showing(&speck(random.random()));
                let is_capture = random.random_bool(0.1);
                let film = if is_capture {
                    film.with(tags::SOP_CLASS_UID, uids::SECONDARY_CAPTURE_IMAGE_STORAGE)
                } else {
                    film
                };
                files.push(film.bytes());
            }
        }
    }
    files.push(files[files.len() - 1].clone());
    files.push(files[2][..files[2].len() - 5].to_vec());
    files
}

/// All that a reader could tell archives apart by, which leaves out their keys.
async fn contents(desk: &Desk) -> BTreeMap<String, String> {
    let mut contents = BTreeMap::new();
    for WorklistRow { study, patient } in desk.patients.studies(None).await.unwrap() {
        let hanging = desk.viewer.hanging(study.id).await.unwrap();
        let uid_of = |id: &StudyId| &hanging.timeline.iter().find(|it| it.study.id == *id).unwrap().study.details.uid;
        let mut timeline: Vec<_> = hanging.timeline.iter().map(|entry| &entry.study.details.uid).collect();
        let mut earlier: Vec<_> = hanging.earlier.iter().map(uid_of).collect();
        [&mut timeline, &mut earlier].into_iter().for_each(|uids| uids.sort());
        let images = desk.viewer.images(study.id).await.unwrap();
        let images: Vec<_> = images.iter().map(|image| (&image.file, &image.details)).collect();
        let search =
            WorklistQuery { search: study.details.accession.clone().unwrap_or_default(), ..Default::default() };
        assert!(desk.patients.worklist(&search).await.unwrap().rows.iter().any(|row| row.study.id == study.id));
        let all =
            (&patient.identity, patient.conflicted, &study.details, timeline, earlier, images, &hanging.corrections);
        assert_eq!(contents.insert(study.details.uid.clone(), format!("{all:?}")), None, "a study was split");
    }
    let checkup = desk.archive().check(|_, _| ()).await.unwrap();
    assert!(checkup.is_sound() && checkup.unused.is_empty());
    contents
}

#[tokio::test]
async fn any_files_in_any_order_and_twice_give_the_same_archive() {
    for seed in 0..SETS {
        let mut random = StdRng::seed_from_u64(seed);
        let (files, mut first) = (random_files(&mut random), None);
        for _ in 0..3 {
            let desk = Desk::new().await;
            let mut paths: Vec<PathBuf> =
                files.iter().zip(0..).map(|(bytes, at)| desk.write(&format!("{at}"), bytes)).collect();
            for expected in [files.len() - 4, 0] {
                paths.shuffle(&mut random);
                let mut imported = 0;
                for batch in paths.chunks(random.random_range(1..=paths.len())) {
                    let request = ImportRequest { paths: batch.to_vec(), ..ImportRequest::default() };
                    imported += desk.importer.import(request).await.unwrap().imported as usize;
                }
                let found = contents(&desk).await;
                assert_eq!((imported, &found), (expected, &*first.get_or_insert(found.clone())), "seed {seed}");
            }
        }
    }
}
