//! A Basic Text SR after the Basic Diagnostic Imaging Report template (PS3.16 TID 2000).

use chrono::{DateTime, Local, Utc};
use dicom_dictionary_std::{tags, uids};

use super::objects::STRUCTURED;
use super::{Act, Body, Document, Error, NOTICE, Placement, Signature};
use crate::dicom::{Attributes, Code, Instance};

pub(super) const REPORT: Code = Code("18748-4", "LN", "Diagnostic Imaging Report");
pub(super) const INDICATIONS: Code = Code("18785-6", "LN", "Indications for Procedure");
pub(super) const CURRENT_PROCEDURES: Code = Code("55111-9", "LN", "Current Procedure Descriptions");
pub(super) const PRIOR_PROCEDURES: Code = Code("55114-3", "LN", "Prior Procedure Descriptions");
pub(super) const FINDINGS: Code = Code("59776-5", "LN", "Findings");
pub(super) const IMPRESSIONS: Code = Code("19005-8", "LN", "Impressions");
pub(super) const CRITICAL_RESULTS: Code = Code("73568-8", "LN", "Communication of Critical Results");
pub(super) const ADDENDUM: Code = Code("55107-7", "LN", "Addendum");
pub(super) const HISTORY: Code = Code("11329-0", "LN", "History");
pub(super) const FINDING: Code = Code("121071", "DCM", "Finding");
pub(super) const IMPRESSION: Code = Code("121073", "DCM", "Impression");
pub(super) const OBSERVER_TYPE: Code = Code("121005", "DCM", "Observer Type");
pub(super) const OBSERVER_NAME: Code = Code("121008", "DCM", "Person Observer Name");
const PERSON: Code = Code("121006", "DCM", "Person");
pub(super) const PROCEDURE: Code = Code("121065", "DCM", "Procedure Description");
pub(super) const TOLD: Code = Code("121291", "DCM", "Results communicated");
pub(super) const COMMENT: Code = Code("121106", "DCM", "Comment");

const CONTAINS: &str = "CONTAINS";
const CONTEXT: &str = "HAS OBS CONTEXT";

impl Document {
    pub fn structured_report(&self, placement: &Placement) -> Result<Instance, Error> {
        let mut attributes = self.version(placement)?;
        let uid = attributes.content_uid();
        let mut earlier = self.clone();
        if earlier.body.addenda.pop().is_some() {
            let series = placement.series_uid(STRUCTURED);
            let replaced = in_series(&series, uids::BASIC_TEXT_SR_STORAGE, &earlier.version_uid(placement)?);
            attributes = attributes.items(tags::PREDECESSOR_DOCUMENTS_SEQUENCE, [in_study(placement, vec![replaced])]);
        }
        Ok(attributes.into_instance(uids::BASIC_TEXT_SR_STORAGE, uid))
    }

    /// The structured report's SOP Instance UID.
    pub(super) fn version_uid(&self, placement: &Placement) -> Result<String, Error> {
        Ok(self.version(placement)?.content_uid())
    }

    /// All of the structured report but what follows from the rest: its UID and its predecessor's.
    fn version(&self, placement: &Placement) -> Result<Attributes, Error> {
        let (completion, stage) = if self.is_final() { ("COMPLETE", "FINAL") } else { ("PARTIAL", "PRELIMINARY") };
        let mut attributes = placement
            .attributes(STRUCTURED, self.version_number())?
            .made_at(self.issued())
            .items(tags::REFERENCED_PERFORMED_PROCEDURE_STEP_SEQUENCE, [])
            .items(tags::PERFORMED_PROCEDURE_CODE_SEQUENCE, [])
            .text(tags::COMPLETION_FLAG, completion)
            .text(tags::PRELIMINARY_FLAG, stage)
            .text(tags::VALUE_TYPE, "CONTAINER")
            .codes(tags::CONCEPT_NAME_CODE_SEQUENCE, [REPORT])
            .text(tags::CONTINUITY_OF_CONTENT, "SEPARATE")
            .items(tags::CONTENT_SEQUENCE, self.content());

        attributes = match &self.signature {
            Signature::Final(signed) => {
                let signatories = [signed].into_iter().chain(self.body.addenda.iter().map(|(act, _)| act));
                attributes
                    .text(tags::VERIFICATION_FLAG, "VERIFIED")
                    .items(tags::VERIFYING_OBSERVER_SEQUENCE, signatories.map(|act| verifier(act, placement)))
            }
            _ => attributes.text(tags::VERIFICATION_FLAG, "UNVERIFIED"),
        };
        if let Some(preliminary) = &self.preliminary {
            let authors = [preliminary].into_iter().chain(self.signed());
            attributes = attributes.items(tags::AUTHOR_OBSERVER_SEQUENCE, authors.map(|act| author(act, placement)));
        }
        let images: Vec<_> = (placement.images.iter())
            .filter_map(|it| {
                Some(in_series(it.series_uid.as_ref()?, it.class_uid.as_ref()?, it.instance_uid.as_ref()?))
            })
            .collect();
        if !images.is_empty() {
            attributes =
                attributes.items(tags::CURRENT_REQUESTED_PROCEDURE_EVIDENCE_SEQUENCE, [in_study(placement, images)]);
        }
        Ok(attributes)
    }

    fn content(&self) -> Vec<Attributes> {
        let Body { indication, technique, comparison, findings, impression, critical, addenda } = &self.body;
        let mut items = self.signed().map(|act| observer(&act.person)).unwrap_or_default();
        // Another workstation orders the preliminary versions by this, so it states its time zone.
        if let Signature::Preliminary(act) = &self.signature {
            items = items.into_iter().map(|item| observed(item, act.at)).collect();
        }
        for (Act { person, at }, words) in addenda {
            items.push(observed(container(ADDENDUM, [observer(person), vec![text(ADDENDUM, words)]].concat()), *at));
        }
        for (heading, element, words) in [
            (INDICATIONS, HISTORY, indication),
            (CURRENT_PROCEDURES, PROCEDURE, technique),
            (PRIOR_PROCEDURES, PROCEDURE, comparison),
            (FINDINGS, FINDING, findings),
            (IMPRESSIONS, IMPRESSION, impression),
        ] {
            items.extend((!words.trim().is_empty()).then(|| container(heading, vec![text(element, words)])));
        }
        if let Some(Act { person, at }) = critical.as_ref().filter(|told| !told.person.trim().is_empty()) {
            items.push(observed(container(CRITICAL_RESULTS, vec![text(TOLD, person)]), *at));
        }
        // Many viewers show the tree and none of the flags.
        items.push(text(COMMENT, &format!("{}.\n{}\n{NOTICE}", self.status(), self.assistance())));
        items
    }
}

fn item(relationship: &str, value_type: &str, name: Code) -> Attributes {
    Attributes::new()
        .text(tags::RELATIONSHIP_TYPE, relationship)
        .text(tags::VALUE_TYPE, value_type)
        .codes(tags::CONCEPT_NAME_CODE_SEQUENCE, [name])
}

fn container(name: Code, items: Vec<Attributes>) -> Attributes {
    item(CONTAINS, "CONTAINER", name).text(tags::CONTINUITY_OF_CONTENT, "SEPARATE").items(tags::CONTENT_SEQUENCE, items)
}

fn text(name: Code, words: &str) -> Attributes {
    item(CONTAINS, "TEXT", name).text(tags::TEXT_VALUE, words.trim())
}

fn observed(item: Attributes, at: DateTime<Utc>) -> Attributes {
    item.text(tags::OBSERVATION_DATE_TIME, date_time(at))
}

fn observer(name: &str) -> Vec<Attributes> {
    vec![
        item(CONTEXT, "CODE", OBSERVER_TYPE).codes(tags::CONCEPT_CODE_SEQUENCE, [PERSON]),
        item(CONTEXT, "PNAME", OBSERVER_NAME).text(tags::PERSON_NAME, name),
    ]
}

fn author(act: &Act, placement: &Placement) -> Attributes {
    Attributes::new()
        .text(tags::OBSERVER_TYPE, "PSN")
        .text(tags::PERSON_NAME, &act.person)
        .items(tags::PERSON_IDENTIFICATION_CODE_SEQUENCE, [])
        .or_empty(tags::INSTITUTION_NAME, placement.context.institution.as_ref())
        .items(tags::INSTITUTION_CODE_SEQUENCE, [])
}

fn verifier(act: &Act, placement: &Placement) -> Attributes {
    Attributes::new()
        .text(tags::VERIFYING_OBSERVER_NAME, &act.person)
        .items(tags::VERIFYING_OBSERVER_IDENTIFICATION_CODE_SEQUENCE, [])
        .text(tags::VERIFYING_ORGANIZATION, placement.context.institution.as_deref().unwrap_or("Not stated"))
        .text(tags::VERIFICATION_DATE_TIME, date_time(act.at))
}

fn date_time(at: DateTime<Utc>) -> String {
    at.with_timezone(&Local).format("%Y%m%d%H%M%S%z").to_string()
}

pub(super) fn reference(class: &str, instance: &str) -> Attributes {
    Attributes::new().text(tags::REFERENCED_SOP_CLASS_UID, class).text(tags::REFERENCED_SOP_INSTANCE_UID, instance)
}

fn in_series(series: &str, class: &str, instance: &str) -> Attributes {
    Attributes::new()
        .text(tags::SERIES_INSTANCE_UID, series)
        .items(tags::REFERENCED_SOP_SEQUENCE, [reference(class, instance)])
}

fn in_study(placement: &Placement, series: Vec<Attributes>) -> Attributes {
    Attributes::new()
        .text(tags::STUDY_INSTANCE_UID, &placement.study_uid)
        .items(tags::REFERENCED_SERIES_SEQUENCE, series)
}
