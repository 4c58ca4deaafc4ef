use std::io::Cursor;

use dicom_core::{PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use image::{DynamicImage, ImageBuffer, ImageFormat};
use imaging::{Attribute, Format, Header, Radiograph, SpacingSource, Viewport};

use super::Visit;
use crate::dicom::{Attributes, Code};

const METHODS: [Code; 3] = [
    Code("113100", "DCM", "Basic Application Confidentiality Profile"),
    Code("113107", "DCM", "Retain Longitudinal Temporal Information Modified Dates Option"),
    Code("113108", "DCM", "Retain Patient Characteristics Option"),
];

// Operators type anything into a code string, so a value passes only if it is one of these.
const VIEWS: [&str; 9] = ["PA", "AP", "LL", "RL", "LATERAL", "RLD", "LLD", "RLO", "LLO"];
const RADIOGRAPHS: [&str; 3] = ["CR", "DX", "RG"];
const OTHER_MODALITIES: [&str; 8] = ["CT", "MR", "US", "NM", "PT", "MG", "XA", "RF"];
const UNPAIRED_PARTS: [&str; 9] = ["CHEST", "THORAX", "HEART", "ABDOMEN", "PELVIS", "SPINE", "HEAD", "NECK", "SKULL"];

// Of the exposure, only numbers pass.
const TECHNIQUE: [Tag; 3] = [tags::KVP, tags::DISTANCE_SOURCE_TO_DETECTOR, tags::DISTANCE_SOURCE_TO_PATIENT];
const WHOLE_TECHNIQUE: [Tag; 3] = [tags::EXPOSURE_TIME, tags::X_RAY_TUBE_CURRENT, tags::EXPOSURE];

/// No film has text on this share of it. A page that has will also have words that were missed.
const MOST_TEXT: f32 = 0.5;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Its header says that identifying text is burnt into it.")]
    BurntIn,
    #[error("It is mostly text, as a form or a screen capture is.")]
    MostlyText,
    #[error("Its stored file cannot be read ({0}) `app doctor` lists such images.")]
    Unreadable(#[from] imaging::Error),
}

pub struct Image {
    pub extension: &'static str,
    pub bytes: Vec<u8>,
    /// Text was found in its pixels, and blacked out.
    pub is_blacked_out: bool,
}

/// The view, if it is one that DICOM names.
pub fn known_view(view: &str) -> Option<&'static str> {
    VIEWS.into_iter().find(|known| *known == view)
}

/// By what the header declares.
pub fn has_burnt_in_text(header: &[Attribute]) -> bool {
    value(header, tags::BURNED_IN_ANNOTATION).is_some_and(|flag| flag.starts_with(['Y', 'y']))
}

impl Visit {
    /// The study's image of this number: DICOM as DICOM, anything else as PNG. It looks as it does in the viewer, less
    /// any text, and keeps its depth.
    pub fn image(&self, number: usize, file: &[u8], view: Option<&str>) -> Result<Image, Error> {
        let original = imaging::attributes(file)?;
        if has_burnt_in_text(&original) {
            return Err(Error::BurntIn);
        }
        let radiograph = Radiograph::from_bytes(file)?;
        let (header, mut pixels) = (radiograph.header(), radiograph.for_viewport());
        let is_blacked_out = match pixels.black_out_text() {
            MOST_TEXT.. => return Err(Error::MostlyText),
            share => share > 0.0,
        };
        if header.format != Format::Dicom {
            return Ok(Image { extension: "png", bytes: png(pixels), is_blacked_out });
        }
        let modality = header.modality.as_deref().unwrap_or_default();
        let mut attributes = self.identity(number);
        let (class, at_detector) = if RADIOGRAPHS.contains(&modality) {
            attributes = technique(attributes, &original)
                .text(tags::MODALITY, modality)
                .or_empty(tags::VIEW_POSITION, view.and_then(known_view));
            (uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE, tags::IMAGER_PIXEL_SPACING)
        } else {
            attributes = attributes
                .text(tags::MODALITY, if OTHER_MODALITIES.contains(&modality) { modality } else { "OT" })
                .text(tags::CONVERSION_TYPE, "WSD");
            (uids::SECONDARY_CAPTURE_IMAGE_STORAGE, tags::NOMINAL_SCANNED_PIXEL_SPACING)
        };
        let lossy = value(&original, tags::LOSSY_IMAGE_COMPRESSION).filter(|flag| ["00", "01"].contains(flag));
        let attributes = spacing(anatomy(attributes, header), header, &original, at_detector);
        let attributes = display(attributes, pixels).if_known(tags::LOSSY_IMAGE_COMPRESSION, lossy);
        Ok(Image {
            extension: "dcm",
            bytes: attributes.into_instance(class, self.uid(&format!("image {number}"))).bytes,
            is_blacked_out,
        })
    }

    fn identity(&self, number: usize) -> Attributes {
        Attributes::new()
            .text(tags::PATIENT_NAME, "")
            .text(tags::PATIENT_ID, &self.patient)
            .text(tags::PATIENT_BIRTH_DATE, "")
            .or_empty(tags::PATIENT_SEX, self.sex.as_ref())
            .if_known(tags::PATIENT_AGE, self.age.map(|age| format!("{age:03}Y")))
            .text(tags::PATIENT_IDENTITY_REMOVED, "YES")
            .codes(tags::DEIDENTIFICATION_METHOD_CODE_SEQUENCE, METHODS)
            .text(tags::LONGITUDINAL_TEMPORAL_INFORMATION_MODIFIED, "MODIFIED")
            .text(tags::STUDY_INSTANCE_UID, self.uid("study"))
            .date(tags::STUDY_DATE, self.date)
            .time(tags::STUDY_TIME, self.time)
            .text(tags::STUDY_ID, "")
            .text(tags::ACCESSION_NUMBER, "")
            .text(tags::REFERRING_PHYSICIAN_NAME, "")
            .text(tags::SERIES_INSTANCE_UID, self.uid(&format!("series {number}")))
            .text(tags::SERIES_NUMBER, number.to_string())
            .text(tags::INSTANCE_NUMBER, "1")
            .text(tags::MANUFACTURER, "")
            .texts(tags::IMAGE_TYPE, ["DERIVED", "SECONDARY"])
    }
}

/// An attribute of the file itself, not of an item within it.
fn value(original: &[Attribute], tag: Tag) -> Option<&str> {
    let tag = tag.to_string();
    original.iter().find(|attribute| attribute.depth == 0 && attribute.tag == tag).map(|it| it.value.as_str())
}

/// Those of an attribute's values that a device could have measured.
fn numbers(original: &[Attribute], tag: Tag) -> Vec<f64> {
    let values = value(original, tag).unwrap_or_default().split('\\');
    values.filter_map(|text| text.trim().parse().ok()).filter(|number| (1e-3..1e5).contains(number)).collect()
}

fn technique(attributes: Attributes, original: &[Attribute]) -> Attributes {
    let first = |tag| numbers(original, tag).first().copied();
    let exact = TECHNIQUE.map(|tag| (tag, first(tag)));
    let whole = WHOLE_TECHNIQUE.map(|tag| (tag, first(tag).map(f64::round)));
    exact.into_iter().chain(whole).fold(attributes, |all, (tag, number)| all.if_known(tag, number.map(decimal)))
}

fn anatomy(attributes: Attributes, header: &Header) -> Attributes {
    let attributes = match header.orientation.edges {
        Some([_, right]) => attributes.texts(tags::PATIENT_ORIENTATION, [right, 'F'].map(String::from)),
        None => attributes.text(tags::PATIENT_ORIENTATION, ""),
    };
    match UNPAIRED_PARTS.into_iter().find(|known| header.body_part.as_deref() == Some(known)) {
        Some(part) => attributes.text(tags::BODY_PART_EXAMINED, part),
        // It might be a paired part, whose side must then stand, if only empty.
        None => attributes.text(tags::BODY_PART_EXAMINED, "").text(tags::LATERALITY, ""),
    }
}

/// Says as much about calibration as the original did, so that lengths read as they did.
fn spacing(mut attributes: Attributes, header: &Header, original: &[Attribute], at_detector: Tag) -> Attributes {
    let turn = header.orientation.turn;
    let Some(spacing) = header.spacing else {
        let ratio = [(turn.aspect(header.pixel_aspect) * 1e4).round(), 1e4];
        let is_square = ratio[0] == ratio[1];
        return if is_square { attributes } else { attributes.texts(tags::PIXEL_ASPECT_RATIO, ratio.map(decimal)) };
    };
    let sides = turn.pair([spacing.between_rows, spacing.between_columns]).map(decimal);
    if spacing.source == SpacingSource::Detector {
        return attributes.texts(at_detector, sides);
    }
    let kind = value(original, tags::PIXEL_SPACING_CALIBRATION_TYPE);
    if let Some(kind) = kind.filter(|kind| ["GEOMETRY", "FIDUCIAL"].contains(kind)) {
        attributes = attributes
            .text(tags::PIXEL_SPACING_CALIBRATION_TYPE, kind)
            .text(tags::PIXEL_SPACING_CALIBRATION_DESCRIPTION, "Removed");
    }
    if let [between_rows, between_columns] = numbers(original, at_detector)[..] {
        attributes = attributes.texts(at_detector, turn.pair([between_rows, between_columns]).map(decimal));
    }
    attributes.texts(tags::PIXEL_SPACING, sides)
}

/// Tables, polarity and shutters are already in the values, so linear windows are all that is left to say.
fn display(attributes: Attributes, Viewport { width, height, values, mut windows, .. }: Viewport) -> Attributes {
    windows.retain(|window| window.curve == 0);
    attributes
        .pixel_layout("MONOCHROME2", [width as u16, height as u16], 1, 16)
        .texts(tags::WINDOW_CENTER, windows.iter().map(|window| decimal(window.center)))
        .texts(tags::WINDOW_WIDTH, windows.iter().map(|window| decimal(window.width)))
        .with(tags::PIXEL_DATA, VR::OW, PrimitiveValue::U16(values.into()))
}

/// Within the 16 characters of a decimal string.
fn decimal(number: f64) -> String {
    let plain = (number as f32).to_string();
    if plain.len() <= 16 { plain } else { format!("{number:.8e}") }
}

fn png(Viewport { width, height, values, .. }: Viewport) -> Vec<u8> {
    let picture = match values.iter().map(|&value| u8::try_from(value)).collect() {
        Ok(narrow) => ImageBuffer::from_vec(width, height, narrow).map(DynamicImage::ImageLuma8),
        Err(_) => ImageBuffer::from_vec(width, height, values).map(DynamicImage::ImageLuma16),
    };
    let mut png = Cursor::new(Vec::new());
    picture.expect("one value a pixel").write_to(&mut png, ImageFormat::Png).expect("memory can be written");
    png.into_inner()
}
