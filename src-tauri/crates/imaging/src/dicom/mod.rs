//! Reads DICOM files as hospitals have them, which is not always as the standard wants them.

mod attributes;
mod charset;
mod context;
mod data_set;
mod dicomdir;
mod header;
mod listing;
mod overlay;
mod parser;
mod pixels;
mod presentation;
mod presentation_state;
mod rejection_note;
mod structured_report;

use std::borrow::Cow;
use std::io::Read;

use dicom_dictionary_std::{tags, uids};
use flate2::bufread::DeflateDecoder;

pub use attributes::{Attribute, attributes};
pub use context::{Context, context};
pub use dicomdir::dicomdir_files;
pub use listing::Listing;
pub(crate) use parser::first_element;
pub(crate) use pixels::Layout;
pub use presentation_state::{PresentationState, presentation_state, turned};
pub use rejection_note::{RejectionNote, rejection_note};
pub use structured_report::{ContentItem, StructuredReport, structured_report};

use crate::{Error, Header, Limit, MAX_FILE_BYTES, Orientation, Radiograph, Turn};
use data_set::DataSet;
use pixels::Frame;

/// The storage classes of CR and DX, CT, MR and secondary capture, each with its subclasses.
const IMAGE_CLASSES: [&str; 4] = [
    uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE,
    uids::CT_IMAGE_STORAGE,
    uids::MR_IMAGE_STORAGE,
    uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
];

pub(crate) struct DicomFile<'a> {
    /// Empty when the file is a bare data set.
    meta: DataSet<'a>,
    transfer_syntax: String,
    /// The encoded data set, inflated if it was deflated.
    body: Cow<'a, [u8]>,
    /// Of a copy that a presentation state has [`turned`].
    presented: Option<Turn>,
}

impl<'a> DicomFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let start = first_element(bytes).ok_or(Error::UnknownFormat)?;
        let (meta, body) = parser::file_meta(&bytes[start..])?;
        let transfer_syntax = meta.text(tags::TRANSFER_SYNTAX_UID).unwrap_or_default();
        let deflated = transfer_syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN;
        let body = if deflated { Cow::Owned(inflate(body)?) } else { Cow::Borrowed(body) };
        Ok(Self { meta, transfer_syntax, body, presented: presentation_state::presented_turn(bytes) })
    }

    pub fn inspect(&self) -> Result<Header, Error> {
        let (data_set, layout) = self.image()?;
        presentation::display(&data_set, &layout)?;
        Frame::read(&data_set, &layout, &self.transfer_syntax)?;
        Ok(self.header_of(&data_set, &layout))
    }

    pub fn header(&self) -> Result<Header, Error> {
        let (data_set, layout) = self.image()?;
        Ok(self.header_of(&data_set, &layout))
    }

    pub fn decode(&self) -> Result<Radiograph, Error> {
        let (data_set, layout) = self.image()?;
        Ok(Radiograph {
            display: presentation::display(&data_set, &layout)?,
            levels: Frame::read(&data_set, &layout, &self.transfer_syntax)?.into_levels(&layout),
            shutter: presentation::shutter(&data_set, &layout),
            overlay: overlay::marks(&data_set, &layout),
            shows_overlay: false,
            header: self.header_of(&data_set, &layout),
        })
    }

    fn header_of(&self, data_set: &DataSet, layout: &Layout) -> Header {
        let mut header = header::read(data_set, layout);
        // Where the two disagree, one of them is wrong about the patient's sides.
        if let Some(turn) = self.presented.filter(|&turn| turn != header.orientation.turn) {
            header.orientation = Orientation { turn, edges: None };
        }
        header
    }

    fn data_set(&self) -> Result<DataSet<'_>, Error> {
        parser::data_set(&self.body)
    }

    fn image(&self) -> Result<(DataSet<'_>, Layout), Error> {
        let data_set = self.data_set()?;
        if !data_set.contains(tags::PIXEL_DATA) {
            return Err(self.why_no_pixels(&data_set));
        }
        let layout = Layout::read(&data_set)?;
        Ok((data_set, layout))
    }

    fn why_no_pixels(&self, data_set: &DataSet) -> Error {
        let class = data_set.text(tags::SOP_CLASS_UID).or_else(|| self.meta.text(tags::MEDIA_STORAGE_SOP_CLASS_UID));
        let class = format!("{}.", class.unwrap_or_default());
        let image_class = IMAGE_CLASSES.iter().any(|root| class.starts_with(&format!("{root}.")));
        if data_set.contains(tags::DIRECTORY_RECORD_SEQUENCE) {
            Error::Dicomdir
        } else if data_set.contains(tags::FLOAT_PIXEL_DATA) || data_set.contains(tags::DOUBLE_FLOAT_PIXEL_DATA) {
            Error::Unsupported("floating-point pixels".into())
        } else if image_class || data_set.contains(tags::ROWS) {
            Error::damaged("it describes an image but has no Pixel Data")
        } else if data_set.elements.is_empty() {
            Error::Truncated
        } else {
            Error::NoImage
        }
    }
}

fn inflate(deflated: &[u8]) -> Result<Vec<u8>, Error> {
    let mut inflated = Vec::new();
    DeflateDecoder::new(deflated).take(MAX_FILE_BYTES + 1).read_to_end(&mut inflated).map_err(Error::damaged)?;
    if inflated.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::PastLimit(Limit::InflatedSize));
    }
    Ok(inflated)
}
