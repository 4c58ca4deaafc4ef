//! De-identification after the Basic Application Level Confidentiality Profile (PS3.15 E.2), with the options that
//! keep modified dates and patient characteristics.
//!
//! No file is edited. Each image is written anew from its decoded pixels and a short list of values, so whatever is not
//! on that list cannot pass: private attributes, sequences, overlays, icons, the preamble, or a codec's comments.

mod image;
mod patterns;
mod spelling;
mod strangers;
mod text;
mod unknown;

use chrono::{Datelike, Days, NaiveDate, NaiveTime};
use rand::Rng;

pub use self::image::{Error, Image, has_burnt_in_text, known_view};
pub use self::text::{Identifiers, Scrubber};
use crate::dicom::derived_uid;

/// From one year to ten.
const DAYS_BACK: std::ops::RangeInclusive<u64> = 366..=3652;
/// So few people are older that their age would single them out.
const OLDEST_AGE: u32 = 90;

/// A patient's stand-in within one export. It is drawn at random and kept nowhere, so nothing leads back from it.
#[derive(Clone)]
pub struct Alias {
    pub id: String,
    shift: Days,
}

/// What may be said about one study.
#[derive(Clone)]
pub struct Visit {
    pub id: String,
    /// Already shifted.
    pub date: Option<NaiveDate>,
    time: Option<NaiveTime>,
    patient: String,
    sex: Option<String>,
    age: Option<u32>,
}

impl Alias {
    pub fn random() -> Alias {
        let mut random = rand::rng();
        Alias {
            id: format!("anon-{:012x}", random.random::<u64>() >> 16),
            shift: Days::new(random.random_range(DAYS_BACK)),
        }
    }

    /// The patient's study of this number. Only whole days are taken off, so that intervals stay to the second.
    pub fn visit(&self, number: usize, patient: &imaging::Patient, study: &imaging::Study) -> Visit {
        let age = study.date.zip(patient.birth_date).and_then(|(date, born)| date.years_since(born));
        Visit {
            id: format!("{}-{number:02}", self.id),
            date: study.date.and_then(|date| date.checked_sub_days(self.shift)).filter(|date| date.year() > 0),
            time: study.time,
            patient: self.id.clone(),
            sex: patient.sex.clone(),
            age: age.map(|age| age.min(OLDEST_AGE)),
        }
    }
}

impl Visit {
    fn uid(&self, of: &str) -> String {
        derived_uid(&format!("{}\n{of}", self.id))
    }
}
