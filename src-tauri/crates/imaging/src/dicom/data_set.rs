//! Typed reading of attributes. An absent, empty or malformed value is `None`, so one bad attribute stops nothing.

use std::ops::{Range, RangeInclusive};

use chrono::{Datelike, NaiveDate, NaiveTime};
use dicom_core::dictionary::{DataDictionary, DataDictionaryEntry};
use dicom_core::{Tag, VR};
use dicom_dictionary_std::StandardDataDictionary;

use super::charset::Charset;

/// Years outside these are placeholders, such as 00010101 and 99991231.
const REAL_YEARS: RangeInclusive<i32> = 1850..=2500;
/// What explicit VR can hold for the attributes that are read as text.
const MAX_TEXT_BYTES: usize = u16::MAX as usize;
/// No real attribute lies outside these, and within them no arithmetic on attributes can overflow.
const REAL_MAGNITUDES: Range<f64> = 1e-30..1e30;

pub(super) struct DataSet<'a> {
    pub elements: Vec<Element<'a>>,
    pub charset: Charset,
    pub big_endian: bool,
}

pub(super) struct Element<'a> {
    pub tag: Tag,
    pub vr: VR,
    pub value: Value<'a>,
}

pub(super) enum Value<'a> {
    Bytes(&'a [u8]),
    Items(Vec<DataSet<'a>>),
    Fragments(Vec<&'a [u8]>),
}

pub(super) fn dictionary_vr(tag: Tag) -> VR {
    StandardDataDictionary.by_tag(tag).map_or(VR::UN, |entry| entry.vr().relaxed())
}

impl<'a> DataSet<'a> {
    pub fn element(&self, tag: Tag) -> Option<&Element<'a>> {
        self.elements.iter().find(|element| element.tag == tag)
    }

    pub fn contains(&self, tag: Tag) -> bool {
        self.element(tag).is_some()
    }

    pub fn items(&self, tag: Tag) -> &[DataSet<'a>] {
        match self.element(tag) {
            Some(Element { value: Value::Items(items), .. }) => items,
            _ => &[],
        }
    }

    pub fn bytes(&self, tag: Tag) -> &'a [u8] {
        match self.element(tag) {
            Some(Element { value: Value::Bytes(bytes), .. }) => bytes,
            _ => &[],
        }
    }

    /// The values of a US, SS or OW attribute, as they are stored.
    pub fn words(&self, tag: Tag) -> Vec<u16> {
        words(self.bytes(tag), self.big_endian)
    }

    pub fn word(&self, tag: Tag) -> Option<u16> {
        words(self.bytes(tag).get(..2)?, self.big_endian).pop()
    }

    /// The whole value, without its padding.
    pub fn text(&self, tag: Tag) -> Option<String> {
        let bytes = Some(self.bytes(tag)).filter(|bytes| bytes.len() <= MAX_TEXT_BYTES)?;
        Some(self.decode(bytes)).filter(|text| !text.is_empty())
    }

    pub fn decode(&self, bytes: &[u8]) -> String {
        self.charset.decode(bytes).replace('\0', "").trim().to_owned()
    }

    /// A code string in upper case, as it should have been written.
    pub fn code(&self, tag: Tag) -> Option<String> {
        self.text(tag).map(|code| code.to_uppercase())
    }

    pub fn texts(&self, tag: Tag) -> Vec<String> {
        self.text(tag).map_or_else(Vec::new, |text| text.split('\\').map(|value| value.trim().to_owned()).collect())
    }

    /// Each value of a DS or IS attribute in its place. Some devices write their locale's decimal comma.
    pub fn numbers(&self, tag: Tag) -> Vec<Option<f64>> {
        let is_real = |&number: &f64| number == 0.0 || REAL_MAGNITUDES.contains(&number.abs());
        let number = |text: &String| text.replace(',', ".").parse().ok().filter(is_real);
        self.texts(tag).iter().map(number).collect()
    }

    pub fn number(&self, tag: Tag) -> Option<f64> {
        *self.numbers(tag).first()?
    }

    pub fn number_pair(&self, tag: Tag) -> Option<[f64; 2]> {
        match self.numbers(tag)[..] {
            [Some(first), Some(second)] => Some([first, second]),
            _ => None,
        }
    }

    /// `YYYYMMDD`, or the same with separators as before DICOM 3.0. Any other order would be a guess.
    pub fn date(&self, tag: Tag) -> Option<NaiveDate> {
        let text = self.text(tag)?;
        let fields = match text.split(['.', '-', '/']).collect::<Vec<_>>()[..] {
            [digits] if digits.len() == 8 => [digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?],
            [year, month, day] => [year, month, day],
            _ => return None,
        };
        let [year, month, day] = fields.map(whole_number);
        NaiveDate::from_ymd_opt(year?.try_into().ok()?, month?, day?).filter(|date| REAL_YEARS.contains(&date.year()))
    }

    /// `HH[MM[SS[.FFFFFF]]]`, with or without colons, to the second.
    pub fn time(&self, tag: Tag) -> Option<NaiveTime> {
        let digits = self.text(tag)?.split('.').next()?.replace(':', "");
        if ![2, 4, 6].contains(&digits.len()) {
            return None;
        }
        let time = whole_number(&format!("{digits:0<6}"))?;
        // 60 is a leap second.
        let second = if time % 100 == 60 { 59 } else { time % 100 };
        NaiveTime::from_hms_opt(time / 10_000, time / 100 % 100, second)
    }
}

pub(super) fn words(bytes: &[u8], big_endian: bool) -> Vec<u16> {
    let pairs = bytes.as_chunks().0.iter().copied();
    if big_endian { pairs.map(u16::from_be_bytes).collect() } else { pairs.map(u16::from_le_bytes).collect() }
}

fn whole_number(digits: &str) -> Option<u32> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}
