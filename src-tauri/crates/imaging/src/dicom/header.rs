//! Who and what an image is of.

use std::iter;

use chrono::FixedOffset;
use dicom_core::Tag;
use dicom_dictionary_std::{tags, uids};

use super::data_set::DataSet;
use super::pixels::{Layout, Photometric};
use crate::{Derivation, Format, Header, Orientation, Patient, Referral, Spacing, SpacingSource, Study};

/// No detector has pixels further from square; a ratio past this is a typing error.
const MAX_ASPECT: f64 = 10.0;

/// Retired, but still written by many devices.
const STUDY_PRIORITY_ID: Tag = Tag(0x0032, 0x000C);
const REASON_FOR_STUDY: Tag = Tag(0x0032, 0x1030);

/// Their Pixel Spacing is measured in the patient by definition.
const SECTIONAL_MODALITIES: [&str; 4] = ["CT", "MR", "PT", "US"];

/// Views of CID 4010, by their SNOMED CT and older SNOMED RT codes.
const CODED_VIEWS: [([&str; 2], &str); 5] = [
    (["272479007", "R-10214"], "PA"),
    (["399348003", "R-10206"], "AP"),
    (["399173006", "R-10236"], "LL"),
    (["399198007", "R-10232"], "RL"),
    (["399067008", "R-102CD"], "LATERAL"),
];

pub(super) fn read(data_set: &DataSet, layout: &Layout) -> Header {
    let class = data_set.text(tags::SOP_CLASS_UID).unwrap_or_default();
    Header {
        format: Format::Dicom,
        width: layout.width,
        height: layout.height,
        colour: !matches!(layout.photometric, Photometric::Monochrome1 | Photometric::Monochrome2),
        patient: patient(data_set),
        universal_issuer: universal_issuer(data_set),
        age: data_set.code(tags::PATIENT_AGE).and_then(|age| years(&age)),
        study: study(data_set),
        referral: referral(data_set),
        series_uid: data_set.text(tags::SERIES_INSTANCE_UID),
        series_number: data_set.number(tags::SERIES_NUMBER).map(|number| number as i32),
        series_description: data_set.text(tags::SERIES_DESCRIPTION),
        sop_instance_uid: data_set.text(tags::SOP_INSTANCE_UID),
        instance_number: data_set.number(tags::INSTANCE_NUMBER).map(|number| number as i32),
        modality: data_set.code(tags::MODALITY),
        body_part: data_set.code(tags::BODY_PART_EXAMINED),
        view: data_set.code(tags::VIEW_POSITION).or_else(|| coded_view(data_set)),
        capture: class.starts_with(uids::SECONDARY_CAPTURE_IMAGE_STORAGE),
        for_processing: class == uids::DIGITAL_X_RAY_IMAGE_STORAGE_FOR_PROCESSING
            || data_set.code(tags::PRESENTATION_INTENT_TYPE).as_deref() == Some("FOR PROCESSING"),
        derivation: derivation(data_set),
        orientation: orientation(data_set),
        spacing: spacing(data_set),
        pixel_aspect: pixel_aspect(data_set),
    }
}

pub(super) fn patient(data_set: &DataSet) -> Patient {
    Patient {
        id: data_set.text(tags::PATIENT_ID),
        issuer: data_set.text(tags::ISSUER_OF_PATIENT_ID).or_else(|| universal_issuer(data_set)),
        name: data_set.text(tags::PATIENT_NAME).map(|name| trim_name(&name)).filter(|name| !name.is_empty()),
        birth_date: data_set.date(tags::PATIENT_BIRTH_DATE),
        sex: data_set.code(tags::PATIENT_SEX).filter(|sex| ["M", "F", "O"].contains(&sex.as_str())),
    }
}

/// The institution's department is the one that took the film, so it does not count as the ward.
fn referral(data_set: &DataSet) -> Referral {
    let first = |tags: &[Tag]| {
        tags.iter().filter_map(|&tag| data_set.text(tag)).find(|text| text.contains(char::is_alphanumeric))
    };
    Referral {
        referrer: first(&[tags::REFERRING_PHYSICIAN_NAME, tags::REQUESTING_PHYSICIAN]),
        ward: first(&[tags::CURRENT_PATIENT_LOCATION, tags::PATIENT_INSTITUTION_RESIDENCE, tags::REQUESTING_SERVICE]),
    }
}

fn universal_issuer(data_set: &DataSet) -> Option<String> {
    data_set.items(tags::ISSUER_OF_PATIENT_ID_QUALIFIERS_SEQUENCE).first()?.text(tags::UNIVERSAL_ENTITY_ID)
}

/// `045Y`, or the same in months, weeks or days. Zero is a default.
fn years(age: &str) -> Option<u32> {
    let units = [('M', 12), ('W', 52), ('D', 365)];
    let in_a_year = units.into_iter().find(|&(unit, _)| age.ends_with(unit)).map_or(1, |(_, count)| count);
    age.trim_end_matches(['Y', 'M', 'W', 'D']).parse::<u32>().ok().filter(|&age| age > 0).map(|age| age / in_a_year)
}

fn derivation(data_set: &DataSet) -> Derivation {
    let kind = data_set.code(tags::IMAGE_TYPE).unwrap_or_default();
    let described = format!("{kind} {}", data_set.code(tags::SERIES_DESCRIPTION).unwrap_or_default());
    match kind.starts_with("DERIVED") {
        _ if ["ENHANC", "SUPPRESS", "SUBTRACT"].iter().any(|word| described.contains(word)) => Derivation::Altered,
        true if kind.contains("SECONDARY") => Derivation::Secondary,
        true => Derivation::Primary,
        false => Derivation::Original,
    }
}

/// Trailing empty components and groups do not change a name (PS3.5 6.2.1).
fn trim_name(name: &str) -> String {
    let groups: Vec<_> = name.split('=').map(|group| group.trim_end_matches(['^', ' '])).collect();
    groups.join("=").trim_end_matches('=').to_owned()
}

pub(super) fn study(data_set: &DataSet) -> Study {
    let orders = || iter::once(data_set).chain(data_set.items(tags::REQUEST_ATTRIBUTES_SEQUENCE));
    let reasons = [
        tags::REASON_FOR_THE_REQUESTED_PROCEDURE,
        REASON_FOR_STUDY,
        tags::ADMITTING_DIAGNOSES_DESCRIPTION,
        tags::ADDITIONAL_PATIENT_HISTORY,
    ];
    let priorities = [tags::REQUESTED_PROCEDURE_PRIORITY, tags::REPORTING_PRIORITY, STUDY_PRIORITY_ID];
    Study {
        uid: data_set.text(tags::STUDY_INSTANCE_UID),
        date: data_set.date(tags::STUDY_DATE),
        time: data_set.time(tags::STUDY_TIME),
        utc_offset: data_set
            .text(tags::TIMEZONE_OFFSET_FROM_UTC)
            .and_then(|offset| Some(offset.parse::<FixedOffset>().ok()?.local_minus_utc() / 60)),
        accession: data_set.text(tags::ACCESSION_NUMBER),
        description: data_set.text(tags::STUDY_DESCRIPTION),
        indication: reasons.into_iter().find_map(|tag| orders().find_map(|order| order.text(tag))),
        urgent: orders()
            .flat_map(|order| priorities.map(|tag| order.code(tag)))
            .any(|priority| matches!(priority.as_deref(), Some("STAT" | "HIGH"))),
    }
}

/// Of an oblique direction, the first letter is the main one.
fn orientation(data_set: &DataSet) -> Orientation {
    let directions = data_set.decode(data_set.bytes(tags::PATIENT_ORIENTATION)).to_uppercase();
    let main: Vec<_> = directions.split('\\').filter_map(|direction| direction.trim().chars().next()).collect();
    if let [row, column] = main[..] { Orientation::of(row, column) } else { Orientation::default() }
}

fn coded_view(data_set: &DataSet) -> Option<String> {
    let view = data_set.items(tags::VIEW_CODE_SEQUENCE).first()?;
    let code = view.code(tags::CODE_VALUE).unwrap_or_default();
    let known = CODED_VIEWS.iter().find(|(codes, _)| codes.contains(&code.as_str()));
    known.map(|(_, name)| (*name).to_owned()).or_else(|| view.code(tags::CODE_MEANING))
}

/// PS3.3 10.7.1: Pixel Spacing is calibrated when it says so, or when it differs from the detector's.
fn spacing(data_set: &DataSet) -> Option<Spacing> {
    let detector =
        sides(data_set, tags::IMAGER_PIXEL_SPACING).or_else(|| sides(data_set, tags::NOMINAL_SCANNED_PIXEL_SPACING));
    let stated = sides(data_set, tags::PIXEL_SPACING);
    let calibrated = stated.is_some_and(|stated| {
        data_set.code(tags::PIXEL_SPACING_CALIBRATION_TYPE).is_some()
            || detector.is_some_and(|detector| (stated[0] / detector[0] - 1.0).abs() > 1e-3)
            || data_set.code(tags::MODALITY).is_some_and(|modality| SECTIONAL_MODALITIES.contains(&modality.as_str()))
    });
    let [between_rows, between_columns] = stated.or(detector)?;
    let source = if calibrated { SpacingSource::Calibrated } else { SpacingSource::Detector };
    Some(Spacing { between_rows, between_columns, source })
}

pub(super) fn pixel_aspect(data_set: &DataSet) -> f64 {
    let measured = spacing(data_set).map(|spacing| [spacing.between_rows, spacing.between_columns]);
    measured.or_else(|| sides(data_set, tags::PIXEL_ASPECT_RATIO)).map_or(1.0, |[height, width]| height / width)
}

/// A pixel's height and width.
fn sides(data_set: &DataSet, tag: Tag) -> Option<[f64; 2]> {
    data_set
        .number_pair(tag)
        .filter(|&[height, width]| height.min(width) > 0.0 && height.max(width) / height.min(width) <= MAX_ASPECT)
}
