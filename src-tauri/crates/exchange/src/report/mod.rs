//! A report in the forms that leave the workstation. Each says whether it is final, which model helped, and that the
//! software is for research.

mod fhir;
mod headings;
mod objects;
mod oru;
mod pdf;
mod sr_reading;
mod sr_writing;
mod text;

use chrono::{DateTime, Local, NaiveDate, Utc};
use imaging::{Patient, Study};

pub use objects::{MAP_SERIES, MEASUREMENT_SERIES, Placement};
pub use oru::{Observation, Ordered};
pub use pdf::{KeyImage, Mark};
pub use sr_reading::{PROSE_CLASSES, Received, UNNAMED_AUTHOR, Unusable};

/// Stands in the window and on everything that leaves it.
pub const NOTICE: &str = "Interval is for research and is not a medical device.";

const TITLE: &str = "Radiology report";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No font is installed, so no PDF was made. Install Noto Sans (Debian: fonts-noto-core), or export text.")]
    NoFonts,
    #[error(
        "No installed font has {0}, so no PDF was made. Install a font for that script \
         (Debian: fonts-noto-core and fonts-noto-cjk), or export text."
    )]
    MissingLetters(String),
    #[error(
        "The font {0} cannot be embedded, so no PDF was made. Install another for its script \
         (Debian: fonts-noto-core and fonts-noto-cjk), or export text."
    )]
    UnusableFont(String),
    #[error("The PDF could not be made: {0}. Export text instead.")]
    Pdf(String),
    #[error("The patient's ID does not fit DICOM, which allows 64 characters and no backslash. Export a PDF or text.")]
    UnfitPatientId,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub patient: Patient,
    /// A phantom, not a person.
    pub synthetic: bool,
    /// Its `uid` is the archive's name for it, which in a data set is no DICOM UID.
    pub study: Study,
    pub body: Body,
    pub signature: Signature,
    /// The last preliminary version that someone other than the signer wrote.
    pub preliminary: Option<Act>,
    /// The text began on another workstation, which alone knows whether a model helped.
    pub began_elsewhere: bool,
    /// The models from whose drafts the reader took sentences.
    pub models: Vec<String>,
    /// The reader took over words of the prior report.
    pub carries_over: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub indication: String,
    pub technique: String,
    pub comparison: String,
    pub findings: String,
    pub impression: String,
    /// Who was told of a critical result.
    pub critical: Option<Act>,
    /// Oldest first.
    pub addenda: Vec<(Act, String)>,
}

/// Who, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Act {
    pub person: String,
    pub at: DateTime<Utc>,
}

#[derive(Clone, Debug)]
pub enum Signature {
    /// `changed`: it was signed as preliminary with another text.
    Missing {
        as_of: DateTime<Utc>,
        changed: bool,
    },
    Preliminary(Act),
    Final(Act),
    /// Final, and written elsewhere.
    Imported {
        source: String,
        at: DateTime<Utc>,
    },
}

impl Document {
    fn is_final(&self) -> bool {
        matches!(self.signature, Signature::Final(_) | Signature::Imported { .. })
    }

    fn signed(&self) -> Option<&Act> {
        match &self.signature {
            Signature::Preliminary(act) | Signature::Final(act) => Some(act),
            Signature::Missing { .. } | Signature::Imported { .. } => None,
        }
    }

    /// When it came to read as it does.
    fn issued(&self) -> DateTime<Utc> {
        let at = match &self.signature {
            Signature::Missing { as_of: at, .. } | Signature::Imported { at, .. } => *at,
            Signature::Preliminary(act) | Signature::Final(act) => act.at,
        };
        self.body.addenda.last().map_or(at, |(act, _)| act.at.max(at))
    }

    /// In a word or two.
    pub fn stage(&self) -> &'static str {
        match self.signature {
            Signature::Missing { .. } => "NOT SIGNED",
            Signature::Preliminary(_) => "PRELIMINARY",
            _ if self.body.addenda.is_empty() => "FINAL",
            _ => "FINAL, ADDENDED",
        }
    }

    fn status(&self) -> String {
        self.status_with(Act::to_string)
    }

    fn status_with(&self, worded: fn(&Act) -> String) -> String {
        let status = match &self.signature {
            Signature::Missing { changed: false, .. } => "NOT SIGNED".to_owned(),
            Signature::Missing { changed: true, .. } => "NOT SIGNED: changed since the preliminary report".to_owned(),
            Signature::Preliminary(act) => format!("PRELIMINARY, signed by {}", worded(act)),
            Signature::Final(act) => format!("Final, signed by {}", worded(act)),
            Signature::Imported { source, .. } => format!("Final, imported with {source}"),
        };
        status
            + &self.preliminary.iter().map(|act| format!("; preliminary report by {}", worded(act))).collect::<String>()
    }

    fn assistance(&self) -> String {
        let carried = " Devices or findings were carried over from the prior report and reviewed.";
        let models = match (&self.signature, &self.models[..]) {
            (Signature::Imported { .. }, _) => "Written elsewhere. Whether a model helped is not recorded.".to_owned(),
            (_, []) if self.began_elsewhere => {
                "Begun on another workstation. The preliminary report says whether a model helped.".to_owned()
            }
            (_, []) => "No sentence was taken from a model's draft.".to_owned(),
            (_, models) => format!("Sentences were taken from a draft by {}.", models.join(" and by ")),
        };
        models + if self.carries_over { carried } else { "" }
    }

    /// `Family Given`, with each script of the name.
    fn patient_name(&self) -> Option<String> {
        self.patient.name.as_deref().map(readable_name)
    }

    /// Those that have text, under their headings. The newest addendum leads, so that no correction is missed.
    fn sections(&self, worded: fn(&Act) -> String) -> impl Iterator<Item = (String, String)> {
        let Body { indication, technique, comparison, findings, impression, critical, addenda } = &self.body;
        let fixed = [
            ("INDICATION", indication),
            ("TECHNIQUE", technique),
            ("COMPARISON", comparison),
            ("FINDINGS", findings),
            ("IMPRESSION", impression),
        ];
        let fixed = fixed.into_iter().map(|(heading, text)| (heading.to_owned(), text.trim().to_owned()));
        let critical =
            critical.iter().map(move |told| ("CRITICAL RESULT".to_owned(), format!("Told to {}.", worded(told))));
        let addenda = addenda
            .iter()
            .rev()
            .map(move |(act, text)| (format!("ADDENDUM by {}", worded(act)), text.trim().to_owned()));
        addenda.chain(fixed).chain(critical).filter(|(_, text)| !text.is_empty())
    }
}

impl std::fmt::Display for Act {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} on {}", self.person, self.at.with_timezone(&Local).format("%-d %b %Y %H:%M %:z"))
    }
}

/// The month is a word, so that no reader takes it for the day.
pub fn day(date: NaiveDate) -> String {
    date.format("%-d %b %Y").to_string()
}

fn readable_name(name: &str) -> String {
    let scripts = name.split('=').map(|script| script.split('^').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    scripts.filter(|parts| !parts.is_empty()).map(|parts| parts.join(" ")).collect::<Vec<_>>().join(" / ")
}
