//! What a receiver answers, in original and in enhanced mode.

use chrono::Utc;

use super::{Error, Message, Party, Segment, Value, timestamp};

/// Of MSA-3. ERR-8 has the whole cause.
const SHORT_CAUSE: usize = 80;

/// A message's MSH segment.
#[derive(Clone, Debug, Default)]
pub struct Header(pub(super) Segment);

/// Why a message was not taken. The cause holds nothing of a patient.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    pub condition: Condition,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Malformed,
    MissingField,
    BadValue,
    UnknownValue,
    UnsupportedType,
    UnknownOrder,
    UnlistedSender,
    /// The fault is ours, such as a full disk, so the same message may be sent again.
    NotStored,
}

impl Refusal {
    pub fn new(condition: Condition, cause: impl Into<String>) -> Refusal {
        Refusal { condition, cause: cause.into() }
    }
}

impl Condition {
    /// From HL7 table 0357.
    fn coded(self) -> [&'static str; 3] {
        let (code, name) = match self {
            Condition::Malformed => ("100", "Segment sequence error"),
            Condition::MissingField => ("101", "Required field missing"),
            Condition::BadValue => ("102", "Data type error"),
            Condition::UnknownValue => ("103", "Table value not found"),
            Condition::UnsupportedType => ("200", "Unsupported message type"),
            Condition::UnknownOrder => ("204", "Unknown key identifier"),
            Condition::UnlistedSender | Condition::NotStored => ("207", "Application internal error"),
        };
        [code, name, "HL70357"]
    }
}

impl Header {
    /// The sending application.
    pub fn sender(&self) -> &str {
        let application = self.0.value(3);
        Some(application.component(1)).filter(|name| !name.is_empty()).unwrap_or(application.component(2))
    }

    pub fn control_id(&self) -> &str {
        self.0.text(10)
    }

    /// `None` where the sender has asked for none. A sender that asks for both kinds gets the accept acknowledgement
    /// alone: it would take a second answer on the connection for that of its next message.
    pub fn acknowledgement(&self, us: &Party, refusal: Option<&Refusal>) -> Option<String> {
        use Condition::*;
        let is_wanted = |field| match self.0.text(field) {
            "NE" => false,
            "ER" => refusal.is_some(),
            "SU" => refusal.is_none(),
            "" => field == 16,
            _ => true,
        };
        let code = match (is_wanted(15), refusal.map(|refusal| refusal.condition)) {
            (true, None) => "CA",
            (true, Some(UnsupportedType | UnlistedSender)) => "CR",
            (true, Some(_)) => "CE",
            _ if !is_wanted(16) => return None,
            (false, None) => "AA",
            (false, Some(UnsupportedType | UnlistedSender | NotStored)) => "AR",
            (false, Some(_)) => "AE",
        };
        let versions = ["2.2", "2.3", "2.3.1", "2.4", "2.5", "2.5.1", "2.6", "2.7", "2.7.1", "2.8", "2.8.1", "2.8.2"];
        let version = versions.into_iter().find(|known| *known == self.0.text(12)).unwrap_or("2.5.1");
        let or = |text, default| Some(text).filter(|text: &&str| !text.is_empty()).unwrap_or(default);
        let header = Segment::new("MSH")
            .with(3, us.application.as_str())
            .with(4, us.facility.as_str())
            .with(5, self.0.value(3).clone())
            .with(6, self.0.value(4).clone())
            .with(7, timestamp(Utc::now()))
            .with(9, Value::of(["ACK", self.0.value(9).component(2), if version > "2.3" { "ACK" } else { "" }]))
            .with(10, format!("{:016X}", rand::random::<u64>()).as_str())
            .with(11, or(self.0.text(11), "P"))
            .with(12, version);
        let mut answer = Segment::new("MSA").with(1, code).with(2, or(self.control_id(), "UNKNOWN"));
        let mut errors = String::new();
        if let Some(Refusal { condition, cause }) = refusal {
            if version < "2.7" {
                answer = answer.with(3, String::from_iter(cause.chars().take(SHORT_CAUSE)).as_str());
            }
            let coded = condition.coded();
            let error = match version < "2.5" {
                true => {
                    Segment::new("ERR").with(1, Value(vec![vec![], vec![], vec![], coded.map(String::from).into()]))
                }
                false => Segment::new("ERR").with(3, Value::of(coded)).with(4, "E").with(8, cause.as_str()),
            };
            errors = error.to_string();
        }
        Some(header.heading(&format!("{answer}{errors}")))
    }
}

impl Segment {
    /// The message of this header and the other segments. Plain ASCII declares no character set, which suits old systems.
    pub(crate) fn heading(self, rest: &str) -> String {
        let is_ascii = self.to_string().is_ascii() && rest.is_ascii();
        format!("{}{rest}", if is_ascii { self } else { self.with(18, "UNICODE UTF-8") })
    }
}

/// Only a positive acknowledgement that names the control ID will do.
pub(super) fn check(answer: &[u8], control_id: &str) -> Result<(), Error> {
    let message = Message::read(answer).map_err(|refusal| Error::NoAcknowledgement(refusal.cause))?;
    let answer = message.segment("MSA").ok_or(Error::NoAcknowledgement("It has no MSA segment.".into()))?;
    let (code, named) = (answer.text(1), answer.text(2));
    match code {
        "AA" | "CA" if named == control_id => Ok(()),
        // A receiver that could not read the message cannot name it.
        "AE" | "AR" | "CE" | "CR" if named == control_id || named.is_empty() => {
            let error = message.segment("ERR").cloned().unwrap_or_default();
            let causes =
                [error.text(8), answer.text(3), error.value(3).component(2), error.value(1).subcomponent(4, 2)];
            let cause = causes.into_iter().find(|cause| !cause.is_empty()).unwrap_or("no cause given");
            Err(Error::Refused { code: code.to_owned(), cause: cause.chars().take(300).collect() })
        }
        _ if named != control_id => Err(Error::NoAcknowledgement("It names another message's control ID.".into())),
        _ => Err(Error::NoAcknowledgement("Its MSA-1 is no acknowledgement code.".into())),
    }
}
