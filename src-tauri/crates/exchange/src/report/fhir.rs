//! A FHIR R4 DiagnosticReport that contains what it refers to, so that it needs nothing on the server that takes it.

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::SecondsFormat;
use serde_json::{Value, json};

use super::sr_writing::{FINDINGS, REPORT};
use super::{Document, NOTICE, Placement, Signature, TITLE};

const LOINC: &str = "http://loinc.org";
const TERMINOLOGY: &str = "http://terminology.hl7.org/CodeSystem";

impl Document {
    pub fn fhir(&self, placement: &Placement) -> String {
        let (status, findings_status) = match self.signature {
            Signature::Missing { .. } => ("partial", "preliminary"),
            Signature::Preliminary(_) => ("preliminary", "preliminary"),
            _ if self.body.addenda.is_empty() => ("final", "final"),
            _ => ("appended", "final"),
        };
        let subject = json!({ "reference": "#patient", "display": self.patient_name() });
        let findings = (!self.body.findings.trim().is_empty()).then(|| {
            json!({
                "resourceType": "Observation",
                "id": "findings",
                "status": findings_status,
                "code": { "coding": [{ "system": LOINC, "code": FINDINGS.0 }], "text": FINDINGS.2 },
                "subject": subject,
                "valueString": self.body.findings,
                "note": [{ "text": self.assistance() }, { "text": NOTICE }],
            })
        });
        let study = (!placement.images.is_empty()).then(|| {
            json!({
                "resourceType": "ImagingStudy",
                "id": "study",
                "identifier": [{ "system": "urn:dicom:uid", "value": format!("urn:oid:{}", placement.study_uid) }],
                "status": "available",
                "subject": subject,
            })
        });
        let [reader, first_reader] = [("reader", self.signed()), ("preliminary-reader", self.preliminary.as_ref())]
            .map(|(id, act)| {
                act.map(|act| json!({ "resourceType": "Practitioner", "id": id, "name": [{ "text": act.person }] }))
            });
        let order = self.study.accession.as_ref().map(|accession| {
            let kind = json!({ "coding": [{ "system": format!("{TERMINOLOGY}/v2-0203"), "code": "ACSN" }] });
            json!({ "type": "ServiceRequest", "identifier": { "type": kind, "value": accession } })
        });
        let test_data =
            self.synthetic.then(|| json!({ "system": format!("{TERMINOLOGY}/v3-ActReason"), "code": "HTEST" }));
        // Whoever reads only the conclusion must not miss a correction.
        let addenda = self.body.addenda.iter().map(|(act, text)| format!("\n\nAddendum by {act}: {text}"));
        let link = |resource: &Option<Value>| {
            resource.as_ref().and_then(|it| it["id"].as_str()).map(|id| json!({ "reference": format!("#{id}") }))
        };
        let version = self.version_uid(placement).ok();
        let version = version.map(|uid| json!({ "system": "urn:dicom:uid", "value": format!("urn:oid:{uid}") }));
        let report = json!({
            "resourceType": "DiagnosticReport",
            "meta": { "security": [test_data] },
            "text": { "status": "additional", "div": self.narrative() },
            "contained": [self.fhir_patient(), findings, study, reader, first_reader],
            "identifier": [version],
            "basedOn": [order],
            "status": status,
            "category": [{ "coding": [{ "system": format!("{TERMINOLOGY}/v2-0074"), "code": "RAD" }] }],
            "code": { "coding": [{ "system": LOINC, "code": REPORT.0 }], "text": TITLE },
            "subject": subject,
            "effectiveDateTime": self.study.date,
            "issued": self.issued().to_rfc3339_opts(SecondsFormat::Secs, true),
            "resultsInterpreter": [link(&reader), link(&first_reader)],
            "result": [link(&findings)],
            "imagingStudy": [link(&study)],
            "conclusion": self.body.impression.clone() + &addenda.collect::<String>(),
            "presentedForm": [{
                "contentType": "text/plain; charset=utf-8",
                "data": BASE64_STANDARD.encode(self.plain_text()),
                "title": TITLE,
            }],
        });
        format!("{:#}\n", pruned(report))
    }

    fn fhir_patient(&self) -> Value {
        let patient = &self.patient;
        let names = patient.name.iter().flat_map(|name| name.split('=')).map(|script| {
            let parts: Vec<_> = script.split('^').collect();
            let part = |index: usize| parts.get(index);
            json!({ "family": part(0), "given": [part(1), part(2)], "prefix": [part(3)], "suffix": [part(4)] })
        });
        let gender = patient.sex.as_deref().map(|sex| match sex {
            "M" => "male",
            "F" => "female",
            _ => "other",
        });
        json!({
            "resourceType": "Patient",
            "id": "patient",
            "identifier": [{ "value": patient.id, "assigner": { "display": patient.issuer } }],
            "name": names.collect::<Vec<_>>(),
            "gender": gender,
            "birthDate": patient.birth_date,
        })
    }

    fn narrative(&self) -> String {
        let facts = self.facts().map(|(label, value)| format!("<tr><th>{label}</th><td>{}</td></tr>", escaped(&value)));
        let sections = self
            .sections(super::Act::to_string)
            .map(|(title, text)| format!("<h2>{}</h2><p>{}</p>", escaped(&title), escaped(&text)));
        format!(
            r#"<div xmlns="http://www.w3.org/1999/xhtml"><h1>{TITLE}</h1><table>{}</table>{}<p>{NOTICE}</p></div>"#,
            facts.collect::<String>(),
            sections.collect::<String>()
        )
    }
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "<br/>")
}

/// FHIR allows no nulls, nothing empty and no character that XML lacks. What is left of nothing is null.
fn pruned(value: Value) -> Value {
    let unless_empty = |empty: bool, value: Value| if empty { Value::Null } else { value };
    match value {
        Value::String(text) => {
            let is_control = |letter: char| letter.is_control() && !"\n\r\t".contains(letter);
            let text = text.replace(is_control, " ").replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
            unless_empty(text.trim().is_empty(), text.trim().into())
        }
        Value::Array(items) => {
            let items: Vec<_> = items.into_iter().map(pruned).filter(|item| !item.is_null()).collect();
            unless_empty(items.is_empty(), items.into())
        }
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(name, value)| (name, pruned(value)));
            let fields: serde_json::Map<_, _> = fields.filter(|(_, value)| !value.is_null()).collect();
            unless_empty(fields.is_empty(), fields.into())
        }
        other => other,
    }
}
