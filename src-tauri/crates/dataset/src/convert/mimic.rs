//! MIMIC-CXR-JPG, which also holds the images of Chest ImaGenome and MS-CXR-T.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clinical::Observation;

use super::{Converted, Progress, sections};
use crate::{Error, Row, Split, Study, Table, dates};

/// Every image as a study of its own, by its `dicom_id`.
pub(super) type Images = BTreeMap<String, Study>;

/// Curates as HERGen does: one frontal image for each study whose report has a Findings section.
pub(super) fn convert(mimic: &Path, reports: &Path, into: &mut Converted, progress: Progress) -> Result<(), Error> {
    let studies = frontal_studies(&images(mimic)?, into);
    for study in described(studies, mimic, reports, into, progress)? {
        if study.findings.is_empty() {
            into.leave_out("studies whose report has no Findings section");
        } else {
            into.set.studies.push(study);
        }
    }
    Ok(())
}

/// Longitudinal MIMIC-CXR: the patients who have at least two studies.
pub(super) fn keep_series(converted: &mut Converted) {
    let mut visits = HashMap::<_, usize>::new();
    for study in &converted.set.studies {
        *visits.entry(study.patient_id.clone()).or_default() += 1;
    }
    for _ in converted.set.studies.extract_if(.., |study| visits[&study.patient_id] < 2).collect::<Vec<_>>() {
        converted.leave_out("patients with a single study");
    }
}

pub(super) fn images(mimic: &Path) -> Result<Images, Error> {
    let columns = ["dicom_id", "subject_id", "study_id", "ViewPosition", "StudyDate", "StudyTime"];
    let metadata = table(mimic, "metadata", &columns)?;
    let mut images = Images::new();
    for (row, moment) in metadata.rows().zip(dates::read_column(&metadata, "StudyDate")?) {
        let (image_id, patient, study) = (row.id("dicom_id")?, row.id("subject_id")?, row.id("study_id")?);
        let path = study_path(mimic, patient, study).join(format!("{image_id}.jpg"));
        // The time is HHMMSS as a number, which orders the studies of one day.
        let time = row.optional_number("StudyTime")?;
        let study = Study {
            date: moment.map(|moment| moment.date),
            order: time.map(|time| time as i64),
            view: row.code("ViewPosition"),
            ..Study::new(patient, study, path)
        };
        images.insert(image_id.to_owned(), study);
    }
    Ok(images)
}

/// Each study's PA image, or else its AP image, by patient and date.
pub(super) fn frontal_studies(images: &Images, into: &mut Converted) -> Vec<Study> {
    let mut by_study = BTreeMap::<_, Vec<_>>::new();
    for image in images.values() {
        by_study.entry((&image.patient_id, &image.study_id)).or_default().push(image);
    }
    let mut studies = Vec::new();
    for views in by_study.into_values() {
        let first = |view| views.iter().find(|image| image.view.as_deref() == Some(view));
        match first("PA").or_else(|| first("AP")) {
            Some(&image) => studies.push(image.clone()),
            None => into.leave_out("studies with no PA or AP image"),
        }
    }
    studies.sort_by_cached_key(|study| (study.patient_id.clone(), study.date, study.order));
    studies
}

/// Gives `studies` their official split, their CheXpert labels and their report.
pub(super) fn described(
    studies: Vec<Study>,
    mimic: &Path,
    reports: &Path,
    into: &mut Converted,
    progress: Progress,
) -> Result<Vec<Study>, Error> {
    let (splits, mut labels) = (splits(mimic)?, labels(mimic)?);
    let total = studies.len();
    let mut described = Vec::new();
    for (done, study) in studies.into_iter().enumerate() {
        progress(done, total);
        let Some(&split) = splits.get(&study.patient_id) else {
            into.leave_out("studies of patients who are in no official split");
            continue;
        };
        let path = study_path(reports, &study.patient_id, &study.study_id).with_extension("txt");
        let report = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                into.leave_out("studies with no report file (files/pNN/pSUBJECT/sSTUDY.txt in the reports folder)");
                continue;
            }
            text => sections::read(&text.map_err(Error::reading(&path))?),
        };
        let labels = labels.remove(&study.study_id).unwrap_or_default();
        described.push(Study { findings: report.findings, impression: report.impression, labels, split, ..study });
    }
    Ok(described)
}

fn splits(mimic: &Path) -> Result<HashMap<String, Split>, Error> {
    let table = table(mimic, "split", &["subject_id", "split"])?;
    table.rows().map(|row| Ok((row.id("subject_id")?.to_owned(), row.word("split")?))).collect()
}

/// Each study's positive CheXpert observations. Uncertain ones are not among them.
fn labels(mimic: &Path) -> Result<HashMap<String, Vec<String>>, Error> {
    let columns: Vec<_> = ["study_id"].into_iter().chain(Observation::ALL.map(Observation::name)).collect();
    let labels = |row: Row| {
        let positives = row.positive_observations()?.into_iter().map(|observation| observation.to_string());
        Ok((row.id("study_id")?.to_owned(), positives.collect()))
    };
    table(mimic, "chexpert", &columns)?.rows().map(labels).collect()
}

/// One of the download's tables, gzipped as published or unpacked. Version 2.1.0 kept the names of 2.0.0.
fn table(mimic: &Path, name: &str, required: &[&str]) -> Result<Table, Error> {
    let unpacked = mimic.join(format!("mimic-cxr-2.0.0-{name}.csv"));
    Table::open(&if unpacked.exists() { unpacked } else { unpacked.with_extension("csv.gz") }, required)
}

/// Patients are grouped in folders by the first two digits of their id.
fn study_path(root: &Path, patient: &str, study: &str) -> PathBuf {
    root.join(format!("files/p{patient:.2}/p{patient}/s{study}"))
}
