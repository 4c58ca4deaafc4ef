//! Builds DICOM objects that are valid whatever text they are given.

use chrono::{DateTime, Local, NaiveDate, NaiveTime, Utc};
use dicom_core::dictionary::{DataDictionary, DataDictionaryEntry};
use dicom_core::value::DataSetSequence;
use dicom_core::{DataElement, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{StandardDataDictionary, tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use sha2::{Digest, Sha256};

/// The limits of PS3.5 6.2. They count characters, but many readers count bytes, and so do we, except in a name.
pub(crate) const SHORT_BYTES: usize = 16;
pub(crate) const LONG_BYTES: usize = 64;
const LONG_TEXT_BYTES: usize = 10_240;

/// A DICOM file (PS3.10) in Explicit VR Little Endian.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The SOP Class UID.
    pub class: String,
    /// The SOP Instance UID.
    pub uid: String,
    pub bytes: Vec<u8>,
}

/// A UID under DICOM's root for 128-bit numbers (PS3.5 B.2) that is always the same for one seed.
pub fn derived_uid(seed: &(impl AsRef<[u8]> + ?Sized)) -> String {
    let digest = Sha256::digest(seed);
    format!("2.25.{}", u128::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes")))
}

/// A coded concept: its value, its scheme and its meaning.
#[derive(Clone, Copy)]
pub(crate) struct Code(pub &'static str, pub &'static str, pub &'static str);

#[derive(Clone, Default)]
pub(crate) struct Attributes(Vec<DataElement<InMemDicomObject>>);

impl Attributes {
    pub fn new() -> Attributes {
        Attributes::default()
    }

    /// One value, made to fit the attribute's value representation.
    pub fn text(self, tag: Tag, value: impl AsRef<str>) -> Attributes {
        self.texts(tag, [value])
    }

    pub fn texts(self, tag: Tag, values: impl IntoIterator<Item = impl AsRef<str>>) -> Attributes {
        let vr = representation(tag);
        let values: Vec<_> = values.into_iter().map(|value| fitted(value.as_ref(), vr)).collect();
        self.with(tag, vr, values.join("\\").into())
    }

    /// An attribute of type 2, which stands empty when its value is unknown.
    pub fn or_empty(self, tag: Tag, value: Option<impl AsRef<str>>) -> Attributes {
        self.texts(tag, value)
    }

    /// An attribute of type 3, which is left out when its value is unknown.
    pub fn if_known(self, tag: Tag, value: Option<impl AsRef<str>>) -> Attributes {
        value.into_iter().fold(self, |attributes, value| attributes.text(tag, value))
    }

    pub fn date(self, tag: Tag, date: Option<NaiveDate>) -> Attributes {
        self.or_empty(tag, date.map(|date| date.format("%Y%m%d").to_string()))
    }

    pub fn time(self, tag: Tag, time: Option<NaiveTime>) -> Attributes {
        self.or_empty(tag, time.map(|time| time.format("%H%M%S").to_string()))
    }

    pub fn made_at(self, at: DateTime<Utc>) -> Attributes {
        let at = at.with_timezone(&Local);
        self.date(tags::CONTENT_DATE, Some(at.date_naive())).time(tags::CONTENT_TIME, Some(at.time()))
    }

    pub fn items(mut self, tag: Tag, items: impl IntoIterator<Item = Attributes>) -> Attributes {
        let items: Vec<_> = items.into_iter().map(|item| InMemDicomObject::from_element_iter(item.0)).collect();
        self.0.push(DataElement::new(tag, VR::SQ, DataSetSequence::from(items)));
        self
    }

    pub fn codes(self, tag: Tag, codes: impl IntoIterator<Item = Code>) -> Attributes {
        let item = |Code(value, scheme, meaning)| {
            Attributes::new()
                .text(tags::CODE_VALUE, value)
                .text(tags::CODING_SCHEME_DESIGNATOR, scheme)
                .text(tags::CODE_MEANING, meaning)
        };
        self.items(tag, codes.into_iter().map(item))
    }

    /// The Image Pixel module but for the pixels, which are unsigned and fill their cells.
    pub fn pixel_layout(self, photometric: &str, [columns, rows]: [u16; 2], samples: u16, bits: u16) -> Attributes {
        let numbers = [
            (tags::SAMPLES_PER_PIXEL, samples),
            (tags::ROWS, rows),
            (tags::COLUMNS, columns),
            (tags::BITS_ALLOCATED, bits),
            (tags::BITS_STORED, bits),
            (tags::HIGH_BIT, bits - 1),
            (tags::PIXEL_REPRESENTATION, 0),
        ];
        let interleaved = (samples > 1).then_some((tags::PLANAR_CONFIGURATION, 0));
        let layout = self.text(tags::PHOTOMETRIC_INTERPRETATION, photometric);
        numbers.into_iter().chain(interleaved).fold(layout, |all, (tag, number)| all.with(tag, VR::US, number.into()))
    }

    pub fn with(mut self, tag: Tag, vr: VR, value: PrimitiveValue) -> Attributes {
        self.0.push(DataElement::new(tag, vr, value));
        self
    }

    /// The same for the same attributes and different for any others, so a server that has the UID has the content.
    pub fn content_uid(&self) -> String {
        derived_uid(&self.clone().into_instance("2.25.0", "2.25.0".into()).bytes)
    }

    pub fn into_instance(self, class: &str, uid: String) -> Instance {
        let complete = self
            .text(tags::SPECIFIC_CHARACTER_SET, "ISO_IR 192")
            .text(tags::SOP_CLASS_UID, class)
            .text(tags::SOP_INSTANCE_UID, &uid);
        let meta = FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN);
        let file = InMemDicomObject::from_element_iter(complete.0).with_meta(meta).expect("both UIDs are there");
        let mut bytes = Vec::new();
        file.write_all(&mut bytes).expect("every value has been made to fit");
        Instance { class: class.to_owned(), uid, bytes }
    }
}

fn representation(tag: Tag) -> VR {
    StandardDataDictionary.by_tag(tag).expect("only standard attributes are written").vr().relaxed()
}

pub(crate) fn fitted(value: &str, vr: VR) -> String {
    let one_line = || value.replace(|letter: char| letter.is_control() || letter == '\\', " ");
    let within = |text: &str, bytes| text[..text.floor_char_boundary(bytes)].to_owned();
    match vr {
        VR::UT => {
            let lines = value.lines().map(|line| line.replace(char::is_control, " "));
            lines.collect::<Vec<_>>().join("\r\n")
        }
        VR::PN => {
            let name = one_line();
            let groups = name.split('=').take(3).map(|group| group.split('^').take(5).collect::<Vec<_>>().join("^"));
            // Each script has 64 characters of its own. A PACS would take a shorter name for another person's.
            groups.map(|group| group.chars().take(LONG_BYTES).collect::<String>()).collect::<Vec<_>>().join("=")
        }
        VR::LT => within(&value.replace(char::is_control, " "), LONG_TEXT_BYTES),
        VR::CS => {
            let letters = value.to_uppercase();
            within(&letters.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != ' ', "_"), SHORT_BYTES)
        }
        VR::SH => within(&one_line(), SHORT_BYTES),
        VR::UI => within(&value.replace(|letter: char| !letter.is_ascii_graphic(), ""), LONG_BYTES),
        _ => within(&one_line(), LONG_BYTES),
    }
}
