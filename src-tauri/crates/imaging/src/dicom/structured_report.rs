//! The content tree of a structured report (PS3.3 C.17), with no view on what its items mean.

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::data_set::DataSet;
use super::{Context, DicomFile, context};
use crate::Error;

#[derive(Clone, Debug)]
pub struct StructuredReport {
    pub context: Context,
    /// It is marked as partial or as preliminary.
    pub unfinished: bool,
    /// The last person who verified it.
    pub verifier: Option<String>,
    /// By its writer's clock.
    pub written: Option<NaiveDateTime>,
    pub root: ContentItem,
}

#[derive(Clone, Debug)]
pub struct ContentItem {
    /// To its parent: `CONTAINS`, `HAS OBS CONTEXT` and so on.
    pub relationship: String,
    /// The code value of its concept name, and what that means. Empty if it has no name.
    pub code: String,
    pub meaning: String,
    /// A text, a person's name, a code's meaning, a date or time, or a number with its unit.
    pub value: Option<String>,
    pub observed: Option<DateTime<Utc>>,
    pub children: Vec<ContentItem>,
}

/// `None` for a DICOM object of another kind.
pub fn structured_report(bytes: &[u8]) -> Result<Option<StructuredReport>, Error> {
    let file = DicomFile::parse(bytes)?;
    let data_set = file.data_set()?;
    let says = |tag, value| data_set.code(tag).as_deref() == Some(value);
    let verifiers = data_set.items(tags::VERIFYING_OBSERVER_SEQUENCE);
    let time = data_set.time(tags::CONTENT_TIME).unwrap_or_default();
    Ok(says(tags::VALUE_TYPE, "CONTAINER").then(|| StructuredReport {
        context: context::read(&data_set),
        unfinished: says(tags::COMPLETION_FLAG, "PARTIAL") || says(tags::PRELIMINARY_FLAG, "PRELIMINARY"),
        verifier: verifiers.last().and_then(|verifier| verifier.text(tags::VERIFYING_OBSERVER_NAME)),
        written: data_set.date(tags::CONTENT_DATE).map(|date| date.and_time(time)),
        root: item(&data_set),
    }))
}

fn item(data_set: &DataSet) -> ContentItem {
    let name = |tag| first_text(data_set, tags::CONCEPT_NAME_CODE_SEQUENCE, tag).unwrap_or_default();
    // Unlike other attributes, a report's text has no limit of length.
    let text = Some(data_set.decode(data_set.bytes(tags::TEXT_VALUE))).filter(|text| !text.is_empty());
    ContentItem {
        relationship: data_set.code(tags::RELATIONSHIP_TYPE).unwrap_or_default(),
        code: name(tags::CODE_VALUE),
        meaning: name(tags::CODE_MEANING),
        value: text
            .or_else(|| data_set.text(tags::PERSON_NAME))
            .or_else(|| data_set.date(tags::DATE).map(|date| date.to_string()))
            .or_else(|| [tags::DATE, tags::DATE_TIME, tags::TIME].into_iter().find_map(|tag| data_set.text(tag)))
            .or_else(|| first_text(data_set, tags::CONCEPT_CODE_SEQUENCE, tags::CODE_MEANING))
            .or_else(|| measured(data_set.items(tags::MEASURED_VALUE_SEQUENCE).first()?)),
        observed: data_set.text(tags::OBSERVATION_DATE_TIME).and_then(|text| moment(&text)),
        children: data_set.items(tags::CONTENT_SEQUENCE).iter().map(item).collect(),
    }
}

fn first_text(data_set: &DataSet, sequence: Tag, tag: Tag) -> Option<String> {
    data_set.items(sequence).first()?.text(tag)
}

fn measured(value: &DataSet) -> Option<String> {
    let number = value.text(tags::NUMERIC_VALUE)?;
    // UCUM's unit of a plain number is `1`.
    let unit = first_text(value, tags::MEASUREMENT_UNITS_CODE_SEQUENCE, tags::CODE_VALUE).filter(|unit| unit != "1");
    Some(unit.map_or(number.clone(), |unit| format!("{number} {unit}")))
}

/// One that names no offset is taken for this computer's time.
fn moment(text: &str) -> Option<DateTime<Utc>> {
    let local = || NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M%S%.f").ok()?.and_local_timezone(Local).earliest();
    let stated = DateTime::parse_from_str(text, "%Y%m%d%H%M%S%.f%z").ok();
    stated.map(|moment| moment.to_utc()).or_else(|| local().map(|moment| moment.to_utc()))
}
