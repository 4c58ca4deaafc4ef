//! The report as an HL7 v2.5.1 result, ORU^R01.

use sha2::{Digest, Sha256};

use super::{Document, Signature};
use crate::hl7::{Echo, Identifier, Party, Person, Segment, Value, timestamp};

/// The longest that MSH-10 may be.
const CONTROL_ID_LENGTH: usize = 20;
/// In characters. Even with every one escaped, a line stays within the 64 KB that an OBX-5 may have.
const LINE_LENGTH: usize = 12_000;
const IMAGING_STUDY: [&str; 3] = ["18748-4", "Diagnostic imaging study", "LN"];

/// The order that a result answers.
#[derive(Clone, Debug)]
pub struct Ordered {
    pub person: Person,
    pub accession: Option<String>,
    pub echo: Echo,
}

#[derive(Clone, Debug)]
pub struct Observation {
    /// Follows from the rest of the message.
    pub control_id: String,
    pub message: String,
}

impl Document {
    /// Of a signed report. `None` when neither the order nor the study has a patient ID, without which no record takes it.
    /// Each of the `orders`, which are one patient's, is answered with the whole report.
    pub fn oru(&self, from: &Party, to: &Party, orders: &[Ordered]) -> Option<Observation> {
        let mut segments = self.answer(orders.first(), 1)?;
        for (order, place) in orders.iter().zip(1..).skip(1) {
            segments.extend(self.answer(Some(order), place)?.into_iter().skip_while(|segment| segment.name != "ORC"));
        }
        let header = Segment::new("MSH")
            .with(3, from.application.as_str())
            .with(4, from.facility.as_str())
            .with(5, to.application.as_str())
            .with(6, to.facility.as_str())
            .with(7, timestamp(self.issued()))
            .with(9, Value::of(["ORU", "R01", "ORU_R01"]))
            .with(11, "P")
            .with(12, "2.5.1");
        let rest: String = segments.iter().map(Segment::to_string).collect();
        let digest = Sha256::digest(format!("{header}{rest}"));
        let control_id: String = digest.iter().take(CONTROL_ID_LENGTH / 2).map(|byte| format!("{byte:02X}")).collect();
        Some(Observation { message: header.with(10, control_id.as_str()).heading(&rest), control_id })
    }

    /// The patient, the order at this `place` in the message, and the report.
    fn answer(&self, order: Option<&Ordered>, place: u32) -> Option<Vec<Segment>> {
        let echo =
            |field: &str| order.and_then(|it| it.echo.get(field).cloned()).map(Value).filter(|it| !it.is_empty());
        let echoed = |field| echo(field).unwrap_or_default();
        let accession = order.and_then(|it| it.accession.as_deref()).or(self.study.accession.as_deref());
        let number = accession.or(self.study.uid.as_deref()).unwrap_or_default();
        let (placer, filler) = (echoed("OBR-2"), echo("OBR-3").unwrap_or_else(|| number.into()));
        let status = match self.signature {
            Signature::Preliminary(_) => "P",
            _ if self.body.addenda.is_empty() => "F",
            _ => "C",
        };
        let procedure = match &self.study.description {
            Some(description) => Value::of(["", description.as_str()]),
            None => Value::of(IMAGING_STUDY),
        };
        let taken = self.study.date.map(|date| match self.study.time {
            Some(time) => date.and_time(time).format("%Y%m%d%H%M%S").to_string(),
            None => date.format("%Y%m%d").to_string(),
        });
        let author = self.signed().or(self.body.addenda.last().map(|(act, _)| act));
        let [author, first_author] = [author, self.preliminary.as_ref()]
            .map(|act| act.map(|act| Value(vec![vec![String::new(), act.person.clone()]])));

        let mut segments = vec![
            patient(&order.map_or_else(|| self.person(), |order| order.person.clone()))?.with(18, echoed("PID-18")),
            Segment::new("PV1")
                .with(1, "1")
                .with(2, echo("PV1-2").unwrap_or_else(|| "U".into()))
                .with(3, echoed("PV1-3"))
                .with(19, echoed("PV1-19")),
            Segment::new("ORC")
                .with(1, "RE")
                .with(2, placer.clone())
                .with(3, filler.clone())
                .with(12, echoed("OBR-16")),
            Segment::new("OBR")
                .with(1, place.to_string().as_str())
                .with(2, placer)
                .with(3, filler)
                .with(4, echo("OBR-4").unwrap_or(procedure))
                .with(7, taken.as_deref().unwrap_or_default())
                .with(16, echoed("OBR-16"))
                .with(18, accession.unwrap_or_default())
                .with(22, timestamp(self.issued()))
                .with(24, "RAD")
                .with(25, status)
                .with(32, author.unwrap_or_default())
                .with(33, first_author.unwrap_or_default()),
        ];
        // One segment for each line is the form that every receiver shows as lines.
        for (line, number) in lines(&self.plain_text()).into_iter().zip(1..) {
            let number = format!("{number}");
            let observation =
                Segment::new("OBX").with(1, number.as_str()).with(2, "TX").with(3, Value::of(IMAGING_STUDY));
            let flag = if self.body.critical.is_some() { "AA" } else { "" };
            segments.push(observation.with(4, number.as_str()).with(5, line.as_str()).with(8, flag).with(11, status));
        }
        Some(segments)
    }

    fn person(&self) -> Person {
        let imaging::Patient { id, issuer, name, birth_date, sex } = self.patient.clone();
        let identifier = id.map(|id| Identifier { id, issuer: issuer.unwrap_or_default(), ..Identifier::default() });
        Person { identifiers: Vec::from_iter(identifier), name, birth_date, sex }
    }
}

fn patient(Person { identifiers, name, birth_date, sex }: &Person) -> Option<Segment> {
    identifiers.first()?;
    let with_id = |segment: Segment, identifier: &Identifier| {
        let Identifier { id, issuer, universal_issuer, kind } = identifier.clone();
        let is_oid = universal_issuer.contains('.') && universal_issuer.bytes().all(|it| b"0123456789.".contains(&it));
        let authority = vec![issuer, universal_issuer, if is_oid { "ISO" } else { "" }.to_owned()];
        segment.with(3, Value(vec![vec![id], vec![], vec![], authority, vec![kind]]))
    };
    let script = name.iter().flat_map(|name| name.split('=')).find(|script| script.contains(char::is_alphanumeric));
    let parts = Vec::from_iter(script.unwrap_or("Unknown").split('^'));
    // DICOM puts the prefix before the suffix, and HL7 after.
    let name = Value::of([0, 1, 2, 4, 3].map(|part| parts.get(part).copied().unwrap_or_default()));
    let born = birth_date.map(|date| date.format("%Y%m%d").to_string()).unwrap_or_default();
    let segment = identifiers.iter().fold(Segment::new("PID").with(1, "1"), with_id);
    Some(segment.with(5, name).with(7, born.as_str()).with(8, sex.as_deref().unwrap_or_default()))
}

fn lines(text: &str) -> Vec<String> {
    let pieces = |line: &str| match &Vec::from_iter(line.chars())[..] {
        [] => vec![String::new()],
        letters => letters.chunks(LINE_LENGTH).map(String::from_iter).collect(),
    };
    text.lines().flat_map(|line| line.split('\r')).flat_map(pieces).collect()
}
