//! Reads one file, proves that it can be shown, and says whose it is.

use archive::{Clues, FileHash, NewImage, Origin, Owner, Store};
use chrono::Datelike;
use exchange::dicom::derived_uid;
use exchange::report::{MAP_SERIES, MEASUREMENT_SERIES, Received};
use imaging::{Format, Header};

use super::documents::{Instruction, InstructionKind};
use super::sources::{Source, TableRow};
use crate::report::check_length;
use crate::survey::{described_image_details, image_details, study_details};
use crate::{Identity, ImportRequest, PictureDetails, ReportText, Result, StudyDetails};

/// Anonymisers give everyone who is older the same age.
const OLDEST_TRUE_AGE: u32 = 88;

pub(super) enum Prepared {
    Image(Box<NewImage>),
    Report(Box<Received>, FileHash),
    Instruction(Box<Instruction>),
    Skipped(String),
    Failed(String),
    /// A plain picture, and nobody has said whose.
    Unidentified,
}

/// An error is the archive's, not the file's.
pub(super) fn prepare(source: &Source, request: &ImportRequest, store: &Store) -> Result<Prepared> {
    let refused = |error: imaging::Error| match error.is_not_an_image() && source.row.is_none() {
        true => Prepared::Skipped(error.to_string()),
        false => Prepared::Failed(error.to_string()),
    };
    let bytes = match imaging::read_file(&source.path) {
        Ok(bytes) => bytes,
        Err(error) => return Ok(refused(error)),
    };
    let header = match imaging::inspect(&bytes) {
        Ok(header) => header,
        Err(imaging::Error::NoImage) if source.row.is_none() => {
            return Ok(match instruction(&bytes) {
                Ok(Some((kind, owner))) => {
                    Prepared::Instruction(Box::new(Instruction { kind, owner, file: store.stage(bytes)? }))
                }
                Ok(None) => report(&bytes).unwrap_or_else(refused),
                Err(error) => refused(error),
            });
        }
        Err(error) => return Ok(refused(error)),
    };
    if header.series_description.as_deref() == Some(MAP_SERIES) {
        return Ok(Prepared::Skipped("This is a change map that Interval drew, not a radiograph.".into()));
    }
    if header.series_description.as_deref() == Some(MEASUREMENT_SERIES) {
        return Ok(Prepared::Skipped("This is a picture of measurements that Interval drew, not a radiograph.".into()));
    }
    if header.format != Format::Dicom && source.row.is_none() && request.picture.is_none() {
        return Ok(Prepared::Unidentified);
    }

    let file = store.stage(bytes)?;
    let issuer = filled(request.issuer.as_deref());
    let description = match (&source.row, &request.picture) {
        (Some(row), _) => from_table(row, &header, file.hash(), issuer),
        (None, Some(picture)) if header.format != Format::Dicom => from_user(picture, file.hash(), issuer),
        _ => from_header(&header, file.hash(), issuer),
    };
    let Description { identity, study, view, mut origin } = description;
    if let Origin::Dicom { clues, .. } = &mut origin {
        clues.is_stray = source.is_stray;
    }
    if let Origin::Described { report: Some(report), .. } = &origin
        && let Err(error) = check_length([&report.findings, &report.impression])
    {
        return Ok(Prepared::Failed(error.to_string()));
    }
    let image = if source.row.is_some() { described_image_details(header, view) } else { image_details(header, view) };
    Ok(Prepared::Image(Box::new(NewImage { identity, study, image, origin, file })))
}

fn instruction(bytes: &[u8]) -> Result<Option<(InstructionKind, Owner)>, imaging::Error> {
    let kind = match imaging::rejection_note(bytes)? {
        Some(note) => Some(InstructionKind::Rejection(note)),
        None => imaging::presentation_state(bytes)?.map(InstructionKind::Presentation),
    };
    let imaging::Context { patient, study, .. } = imaging::context(bytes)?.unwrap_or_default();
    Ok(kind.map(|kind| (kind, Owner::Named { study_uid: study.uid, patient_identifier: patient.id })))
}

fn report(bytes: &[u8]) -> Result<Prepared, imaging::Error> {
    let report = imaging::structured_report(bytes)?.ok_or(imaging::Error::NoImage)?;
    Ok(match Received::try_from(report) {
        Ok(received) => Prepared::Report(Box::new(received), FileHash::of(bytes)),
        Err(reason) => Prepared::Skipped(reason.to_string()),
    })
}

struct Description {
    identity: Identity,
    study: StudyDetails,
    view: Option<String>,
    origin: Origin,
}

fn from_header(header: &Header, file: &FileHash, issuer: Option<String>) -> Description {
    let patient = header.patient.clone();
    let age = header.age.filter(|&age| age <= OLDEST_TRUE_AGE);
    let birth_year = header.study.date.zip(age).map(|(date, age)| date.year() - age as i32);
    let clues = Clues { universal_issuer: header.universal_issuer.clone(), birth_year, is_stray: false };
    Description {
        identity: Identity {
            identifier: patient.id,
            issuer: patient.issuer.or(issuer).unwrap_or_default(),
            name: patient.name,
            birth_date: patient.birth_date,
            sex: patient.sex,
            synthetic: false,
        },
        study: study_details(header, file),
        view: header.view.clone(),
        origin: Origin::Dicom { instance_uid: header.sop_instance_uid.clone(), clues },
    }
}

/// The table decides. A header adds to it only when it is about the same patient, since a data set's files often
/// carry whatever an anonymiser left in them.
fn from_table(row: &TableRow, header: &Header, file: &FileHash, issuer: Option<String>) -> Description {
    let listed = &row.study;
    let (mut identity, mut study) = (Identity::default(), StudyDetails::default());
    if header.patient.id.as_ref() == Some(&listed.patient_id) {
        Description { identity, study, .. } = from_header(header, file, None);
    }
    if row.overrules_clock {
        (study.date, study.time, study.utc_offset) = (None, None, None);
    }
    let date = listed.date.or(study.date);
    let report = ReportText {
        indication: study.indication.clone().unwrap_or_default(),
        findings: listed.findings.clone(),
        impression: listed.impression.clone(),
        ..ReportText::default()
    };
    Description {
        identity: Identity {
            identifier: Some(listed.patient_id.clone()),
            issuer: issuer.unwrap_or_else(|| row.data_set.clone()),
            synthetic: listed.synthetic,
            ..identity
        },
        study: StudyDetails {
            uid: listed.study_id.clone(),
            date,
            time: study.time.filter(|_| date == study.date),
            sequence: listed.order,
            ..study
        },
        view: listed.view.clone().or_else(|| header.view.clone()),
        origin: Origin::Described {
            report: Some(report).filter(|report| !report.findings.is_empty() || !report.impression.is_empty()),
            split: Some(listed.split.name()),
        },
    }
}

/// Each picture is a study of its own.
fn from_user(picture: &PictureDetails, file: &FileHash, issuer: Option<String>) -> Description {
    let (identifier, issuer) = (picture.patient_id.trim(), issuer.unwrap_or_default());
    let date = picture.date.map(|date| date.to_string()).unwrap_or_default();
    let uid = derived_uid(&format!("{file}\n{identifier}\n{issuer}\n{date}"));
    Description {
        identity: Identity {
            identifier: Some(identifier.to_owned()),
            issuer,
            name: filled(picture.patient_name.as_deref()),
            ..Identity::default()
        },
        study: StudyDetails { uid, date: picture.date, ..StudyDetails::default() },
        view: filled(picture.view.as_deref()).map(|view| view.to_uppercase()),
        origin: Origin::Described { report: None, split: None },
    }
}

fn filled(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
