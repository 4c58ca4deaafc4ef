//! What both protocols ask in a search (PS3.4 C.6.2).

use chrono::NaiveDate;
use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::Listing;

/// An attribute, and the value to match; an empty one only asks for the attribute.
pub(super) type Key = (Tag, String);

/// No study has more series, nor more objects that we could use.
pub(super) const MAX_PARTS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub study_uid: Option<String>,
    /// Matched whole, as the accession number is.
    pub patient_id: Option<String>,
    /// The start of the family name; after `^` or a comma, that of the given name.
    pub patient_name: Option<String>,
    pub accession: Option<String>,
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub limit: usize,
}

#[derive(Debug, Default)]
pub struct Matches {
    pub listings: Vec<Listing>,
    /// The list was cut short, by our limit or by the server's.
    pub more: bool,
}

impl Query {
    pub(super) fn keys(&self) -> Vec<Key> {
        let day = |date: Option<NaiveDate>| date.map(|date| date.format("%Y%m%d").to_string()).unwrap_or_default();
        let dates = self.from.or(self.to).map(|_| format!("{}-{}", day(self.from), day(self.to)));
        let name = self
            .patient_name
            .as_ref()
            .map(|name| name.split(['^', ',']).map(|start| literal(start.trim()) + "*").collect::<Vec<_>>().join("^"));
        let matched = [
            (tags::PATIENT_ID, self.patient_id.as_deref().map(literal)),
            (tags::PATIENT_NAME, name),
            (tags::ACCESSION_NUMBER, self.accession.as_deref().map(literal)),
            (tags::STUDY_DATE, dates),
            (tags::STUDY_INSTANCE_UID, self.study_uid.clone()),
        ];
        let asked = asking_for(&[
            tags::STUDY_TIME,
            tags::STUDY_DESCRIPTION,
            tags::MODALITIES_IN_STUDY,
            tags::NUMBER_OF_STUDY_RELATED_INSTANCES,
            tags::ISSUER_OF_PATIENT_ID,
            tags::PATIENT_BIRTH_DATE,
            tags::PATIENT_SEX,
        ]);
        matched.into_iter().map(|(tag, value)| (tag, value.unwrap_or_default())).chain(asked).collect()
    }

    /// In any of its scripts, whatever the case.
    pub(super) fn fits_name(&self, found: &Listing) -> bool {
        let [wanted, found] =
            [&self.patient_name, &found.patient.name].map(|name| name.as_deref().unwrap_or_default().to_lowercase());
        found.split('=').any(|script| {
            let mut parts = script.split('^');
            wanted.split(['^', ',']).all(|start| parts.next().unwrap_or_default().starts_with(start.trim()))
        })
    }

    /// Drops what matched only through a wildcard of [`literal`], or because the server ignored a key.
    pub(super) fn narrow(&self, mut matches: Matches) -> Matches {
        let fits = |wanted: &Option<String>, found: &Option<String>| {
            wanted.as_ref().is_none_or(|wanted| found.as_ref().is_some_and(|found| found.eq_ignore_ascii_case(wanted)))
        };
        matches.listings.retain(|found| {
            fits(&self.patient_id, &found.patient.id)
                && fits(&self.accession, &found.study.accession)
                && fits(&self.study_uid, &found.study.uid)
        });
        matches
    }
}

pub(super) fn series_keys() -> Vec<Key> {
    asking_for(&[tags::SERIES_INSTANCE_UID, tags::MODALITY, tags::BODY_PART_EXAMINED])
}

pub(super) fn asking_for(tags: &[Tag]) -> Vec<Key> {
    tags.iter().map(|&tag| (tag, String::new())).collect()
}

/// DICOM cannot escape its wildcards and separators, so each becomes the wildcard for one character.
fn literal(text: &str) -> String {
    text.replace(['*', '\\', ','], "?")
}
