//! What a message asks for: orders (ORM, OMI), and updates and merges of patients (ADT).

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{Condition, Message, Refusal, Segment, Value};

const MAX_REQUESTS: usize = 100;
const MAX_IDENTIFIERS: usize = 32;
const MAX_NAME: usize = 250;
const MAX_INDICATION: usize = 4000;

/// Fields of an order that its result repeats, by the name that they have there, such as `OBR-16`.
pub type Echo = BTreeMap<String, Vec<Vec<String>>>;

#[derive(Clone, Debug)]
pub enum Request {
    Order(Box<Order>),
    Update(Person),
    Merge { former: Vec<Identifier>, into: Person },
}

/// One repetition of PID-3. What it leaves out is empty.
#[derive(Clone, Debug, Default)]
pub struct Identifier {
    pub id: String,
    /// The assigning authority's local name.
    pub issuer: String,
    pub universal_issuer: String,
    /// Such as `MR`, for a medical record number.
    pub kind: String,
}

#[derive(Clone, Debug, Default)]
pub struct Person {
    pub identifiers: Vec<Identifier>,
    /// In DICOM's form.
    pub name: Option<String>,
    pub birth_date: Option<NaiveDate>,
    pub sex: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OrderControl {
    New,
    Change,
    Cancel,
}

/// What is `None` stays as an earlier message had it. Empty text erases that.
#[derive(Clone, Debug)]
pub struct Order {
    pub control: OrderControl,
    /// Has no identifier where a change or a cancellation names only the order.
    pub person: Person,
    pub placer: Option<String>,
    pub filler: Option<String>,
    pub accession: Option<String>,
    /// Stands in for the accession number of an order that never gives one.
    pub usual_accession: Option<String>,
    pub procedure: Option<String>,
    pub indication: Option<String>,
    pub urgent: Option<bool>,
    /// In DICOM's form.
    pub referrer: Option<String>,
    pub ward: Option<String>,
    pub echo: Echo,
}

impl Message {
    /// `accession_field` is the field of OBR in which the site keeps accession numbers, if that is not the usual one.
    pub fn requests(&self, accession_field: Option<u8>) -> Result<Vec<Request>, Refusal> {
        if self.header.control_id().is_empty() {
            return Err(missing("MSH-10 has no control ID."));
        }
        let kind = self.header.0.value(9);
        let event = filled(kind.component(2)).or(self.segment("EVN").map(|event| event.text(1)));
        let requests = match (kind.component(1), event.unwrap_or_default()) {
            ("ORM" | "OMI", _) => self.orders(accession_field)?,
            ("ADT", "A08" | "A31") => vec![Request::Update(identified(self.segment("PID"))?)],
            ("ADT", "A40" | "A18" | "A34" | "A47") => self.merges()?,
            // A feed of admissions has dozens of events, and a refusal would hold it up.
            ("ADT", _) => Vec::new(),
            _ => {
                return Err(Refusal::new(Condition::UnsupportedType, "MSH-9 must name an ORM, OMI or ADT message."));
            }
        };
        if requests.len() > MAX_REQUESTS {
            return Err(bad(format!("The message has more than {MAX_REQUESTS} orders or merges.")));
        }
        Ok(requests)
    }

    fn merges(&self) -> Result<Vec<Request>, Refusal> {
        let merge = |group: &[Segment]| {
            let former = identifiers(find(group, "MRG").repetitions(1))?;
            if former.is_empty() {
                return Err(missing("MRG-1 has no former patient ID."));
            }
            Ok(Request::Merge { former, into: identified(group.first())? })
        };
        let merges: Vec<_> =
            groups(&self.segments, "PID").take(MAX_REQUESTS + 1).map(merge).collect::<Result<_, _>>()?;
        if merges.is_empty() { Err(missing("The message has no PID segment.")) } else { Ok(merges) }
    }

    fn orders(&self, accession_field: Option<u8>) -> Result<Vec<Request>, Refusal> {
        if all(&self.segments, "PID").count() > 1 {
            return Err(Refusal::new(
                Condition::Malformed,
                "The orders of one message must be one patient's, with one PID.",
            ));
        }
        let person = self.segment("PID").map(person).transpose()?.unwrap_or_default();
        let first = self.segments.iter().position(|segment| segment.name == "ORC");
        let common = &self.segments[..first.ok_or_else(|| missing("The order has no ORC segment."))?];
        let mut orders = Vec::new();
        for group in groups(&self.segments, "ORC") {
            // Some senders put several OBR segments under one ORC.
            let details = Vec::from_iter(groups(group, "OBR"));
            for detail in if details.is_empty() { vec![group] } else { details } {
                let order = order(&person, [common, group, detail], accession_field)?;
                let mut accessions = Vec::from_iter(all(detail, "IPC").filter_map(|step| filled(step.text(1))));
                accessions.dedup();
                if accessions.is_empty() || accession_field.is_some() {
                    orders.push(order);
                } else {
                    for accession in accessions.into_iter().take(MAX_REQUESTS + 1) {
                        orders.push(Order { accession: Some(short(accession, "IPC-1")?), ..order.clone() });
                    }
                }
                if orders.len() > MAX_REQUESTS {
                    return Err(bad(format!("The message has more than {MAX_REQUESTS} orders.")));
                }
            }
        }
        Ok(orders.into_iter().map(|order| Request::Order(Box::new(order))).collect())
    }
}

/// `common` is what precedes the orders, `group` an ORC with all that follows it, and `detail` one OBR's part of that.
fn order(person: &Person, [common, group, detail]: [&[Segment]; 3], field: Option<u8>) -> Result<Order, Refusal> {
    let (orc, obr, visit) = (&group[0], find(detail, "OBR"), find(common, "PV1"));
    let control = match orc.text(1) {
        "CA" | "OC" | "CR" | "DC" | "OD" | "DR" | "RP" | "RU" | "RQ" => OrderControl::Cancel,
        "SC" | "XO" | "XX" if matches!(orc.text(5), "CA" | "DC") => OrderControl::Cancel,
        "NW" | "RO" | "SN" | "PA" | "CH" => OrderControl::New,
        "XO" | "XX" | "XR" | "SC" | "NA" | "OK" | "HD" | "OH" | "HR" | "RL" | "OE" | "OR" => OrderControl::Change,
        _ => return Err(Refusal::new(Condition::UnknownValue, "ORC-1 must be a code such as NW, XO, SC, CA or DC.")),
    };
    if control == OrderControl::New && person.identifiers.is_empty() {
        return Err(missing("PID-3 has no patient ID."));
    }
    let (placer, filler) = (first([obr.value(2), orc.value(2)]), first([obr.value(3), orc.value(3)]));
    let number = |value: &Value, field| filled(value.component(1)).map(|number| short(number, field)).transpose();
    let accession = number(obr.value(field.unwrap_or(18).max(1).into()), "The accession number")?;
    let (placer_number, filler_number) = (number(placer, "ORC-2")?, number(filler, "ORC-3")?);
    if [&accession, &placer_number, &filler_number] == [&None; 3] && find(detail, "IPC").text(1).is_empty() {
        return Err(missing("The order has no number in ORC-2, ORC-3, OBR-18 or IPC-1."));
    }

    let coded = |value: &Value| Some(value.prose(2)).filter(|text| !text.is_empty()).unwrap_or_else(|| value.prose(1));
    let reasons = obr.repetitions(31).iter().map(coded).chain(obr.repetitions(13).iter().map(coded));
    let diagnoses = all(detail, "DG1").map(|it| filled(it.text(4)).map_or_else(|| coded(it.value(3)), str::to_owned));
    let notes = all(detail, "NTE").flat_map(|note| note.repetitions(3)).map(|line| line.prose(1));
    let indication = [joined(reasons), coded(orc.value(16)), joined(diagnoses), joined(notes)];
    let indication = indication.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
    let indication = indication.replace("\r\n", "\n").replace(['\r', '\x0B'], "\n");
    if indication.chars().count() > MAX_INDICATION {
        return Err(bad(format!("The reason for the study is longer than {MAX_INDICATION} characters.")));
    }
    let priorities = [find(group, "TQ1").text(9), orc.value(7).component(6), obr.value(27).component(6), obr.text(5)];
    let is_urgent = |code: &&str| ["S", "A", "STAT", "ASAP"].iter().any(|urgent| urgent.eq_ignore_ascii_case(code));

    let (referrer, place) = (first([obr.value(16), orc.value(12), visit.value(8)]), visit.value(3));
    let ward = filled(place.component(1)).unwrap_or(place.component(9));
    let echoed = [
        ("OBR-2", placer),
        ("OBR-3", filler),
        ("OBR-4", obr.value(4)),
        ("OBR-16", referrer),
        ("PV1-2", visit.value(2)),
        ("PV1-3", place),
        ("PV1-19", visit.value(19)),
        ("PID-18", find(common, "PID").value(18)),
    ];
    let mut echo = Echo::new();
    for (field, value) in echoed.into_iter().filter(|(_, value)| !value.is_empty() || value.is_null()) {
        short(&value.0.concat().concat(), field)?;
        echo.insert(field.to_owned(), if value.is_null() { Vec::new() } else { value.0.clone() });
    }
    let stated = |text: String, is_null: bool| Some(text).filter(|text| !text.is_empty() || is_null);
    Ok(Order {
        control,
        person: person.clone(),
        usual_accession: filler_number.clone().or(placer_number.clone()).filter(|_| field.is_none()),
        placer: placer_number,
        filler: filler_number,
        accession,
        procedure: stated(coded(obr.value(4)), false),
        indication: stated(indication, obr.value(31).is_null() || obr.value(13).is_null()),
        urgent: priorities.iter().any(|code| !code.is_empty()).then(|| priorities.iter().any(is_urgent)),
        referrer: stated(name(referrer, 2).unwrap_or(referrer.component(1).to_owned()), referrer.is_null()),
        ward: stated(ward.to_owned(), place.is_null()),
        echo,
    })
}

fn identified(segment: Option<&Segment>) -> Result<Person, Refusal> {
    let person = person(segment.ok_or_else(|| missing("The message has no PID segment."))?)?;
    if person.identifiers.is_empty() { Err(missing("PID-3 has no patient ID.")) } else { Ok(person) }
}

fn person(pid: &Segment) -> Result<Person, Refusal> {
    let mut ids = identifiers(pid.repetitions(3))?;
    if ids.is_empty() {
        ids = identifiers(pid.repetitions(2))?;
    }
    let legal = pid.repetitions(5).iter().find(|name| name.component(7) == "L").unwrap_or(pid.value(5));
    let born = String::from_iter(pid.text(7).chars().filter(|letter| *letter != '-').take(8));
    let birth_date = NaiveDate::parse_from_str(&born, "%Y%m%d").ok().filter(|_| born.len() == 8);
    // A year or a month alone, or zeros for what is unknown, contradict no date.
    let is_partial = born.bytes().all(|it| it.is_ascii_digit()) && (born.len() < 8 || born.ends_with("00"));
    if birth_date.is_none() && !is_partial {
        return Err(bad("PID-7 is not a date of birth in the form YYYYMMDD."));
    }
    Ok(Person {
        identifiers: ids,
        name: name(legal, 1).map(|name| short(&name, "PID-5")).transpose()?,
        birth_date,
        sex: ["F", "M", "O"].into_iter().find(|sex| sex.eq_ignore_ascii_case(pid.text(8))).map(str::to_owned),
    })
}

fn identifiers(values: &[Value]) -> Result<Vec<Identifier>, Refusal> {
    if values.len() > MAX_IDENTIFIERS {
        return Err(bad(format!("The patient has more than {MAX_IDENTIFIERS} IDs.")));
    }
    // The number of an account or a visit may be another patient's ID.
    let is_personal = |value: &&Value| !value.component(1).is_empty() && !matches!(value.component(5), "AN" | "VN");
    let identifier = |value: &Value| {
        let part = |component, number| short(value.subcomponent(component, number), "A patient ID");
        Ok(Identifier { id: part(1, 1)?, issuer: part(4, 1)?, universal_issuer: part(4, 2)?, kind: part(5, 1)? })
    };
    values.iter().filter(is_personal).map(identifier).collect()
}

/// From the component `family` on. HL7 puts the suffix before the prefix, and DICOM after.
fn name(value: &Value, family: usize) -> Option<String> {
    let parts = [0, 1, 2, 4, 3].map(|offset| value.component(family + offset).replace(['^', '=', '\\'], " "));
    filled(parts.join("^").trim_end_matches('^')).map(str::to_owned)
}

/// Each run of segments that begins with one called `name`.
fn groups<'a>(segments: &'a [Segment], name: &'a str) -> impl Iterator<Item = &'a [Segment]> {
    segments.chunk_by(move |_, next| next.name != name).filter(move |group| group[0].name == name)
}

fn all<'a>(segments: &'a [Segment], name: &'a str) -> impl Iterator<Item = &'a Segment> {
    segments.iter().filter(move |segment| segment.name == name)
}

/// One without fields if there is none.
fn find<'a>(segments: &'a [Segment], name: &'a str) -> &'a Segment {
    static ABSENT: Segment = Segment { name: String::new(), fields: Vec::new() };
    all(segments, name).next().unwrap_or(&ABSENT)
}

/// The first that says something, or else the first.
fn first<const N: usize>(values: [&Value; N]) -> &Value {
    values.into_iter().find(|value| !value.is_empty()).unwrap_or(values[0])
}

fn joined(texts: impl Iterator<Item = String>) -> String {
    let mut texts = Vec::from_iter(texts.filter(|text| !text.is_empty()));
    texts.dedup();
    texts.join("; ")
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn short(text: &str, field: &str) -> Result<String, Refusal> {
    match text.chars().count() {
        0..=MAX_NAME => Ok(text.to_owned()),
        _ => Err(bad(format!("{field} is longer than {MAX_NAME} characters."))),
    }
}

fn missing(cause: &str) -> Refusal {
    Refusal::new(Condition::MissingField, cause)
}

fn bad(cause: impl Into<String>) -> Refusal {
    Refusal::new(Condition::BadValue, cause)
}
