//! What a file says about its image. Whatever is absent, empty or invalid is `None`.

use chrono::{NaiveDate, NaiveTime};
use serde::{Deserialize, Serialize};

use crate::Orientation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Dicom,
    Png,
    Jpeg,
}

/// A PNG or JPEG has only a format, a size and `colour`.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub format: Format,
    /// Columns of the stored grid, after any EXIF orientation.
    pub width: u32,
    pub height: u32,
    /// The file has colour channels. It is shown by its luminance.
    pub colour: bool,
    pub patient: Patient,
    /// The Universal Entity ID of the Patient ID's issuer.
    pub universal_issuer: Option<String>,
    /// Patient's Age, in whole years.
    pub age: Option<u32>,
    pub study: Study,
    pub referral: Referral,
    pub series_uid: Option<String>,
    pub series_number: Option<i32>,
    pub series_description: Option<String>,
    pub sop_instance_uid: Option<String>,
    pub instance_number: Option<i32>,
    /// Upper case: `CR`, `DX`, `CT` and so on.
    pub modality: Option<String>,
    /// Upper case: `CHEST` and so on.
    pub body_part: Option<String>,
    /// Upper case: `PA`, `AP`, `LL`, `RL`, `LATERAL` and so on.
    pub view: Option<String>,
    /// It is a Secondary Capture, such as a dose page or a scanned film.
    pub capture: bool,
    /// It holds a detector's raw values, which are not meant to be read (PS3.3 C.8.11.1.1.1).
    pub for_processing: bool,
    pub derivation: Derivation,
    pub orientation: Orientation,
    pub spacing: Option<Spacing>,
    /// A stored pixel's height over its width.
    pub pixel_aspect: f64,
}

/// How far an image is from its exposure, by its Image Type (PS3.3 C.7.6.1.1.2) and its description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Original,
    /// Many devices call every processed film so.
    Primary,
    Secondary,
    /// It says that its edges are enhanced or its bones suppressed.
    Altered,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patient {
    pub id: Option<String>,
    pub issuer: Option<String>,
    /// Decoded, in DICOM's `Family^Given=...` form, without trailing separators.
    pub name: Option<String>,
    pub birth_date: Option<NaiveDate>,
    /// `M`, `F` or `O`.
    pub sex: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Study {
    pub uid: Option<String>,
    pub date: Option<NaiveDate>,
    pub time: Option<NaiveTime>,
    /// Minutes east of UTC, of the clock that gave both.
    pub utc_offset: Option<i32>,
    pub accession: Option<String>,
    pub description: Option<String>,
    /// Why the study was ordered.
    pub indication: Option<String>,
    /// The order's priority is STAT or HIGH.
    pub urgent: bool,
}

/// Who asked for a study, and where the patient was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Referral {
    /// A DICOM person name.
    pub referrer: Option<String>,
    pub ward: Option<String>,
}

/// Millimetres between the centres of neighbouring pixels of the stored grid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spacing {
    pub between_rows: f64,
    pub between_columns: f64,
    pub source: SpacingSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SpacingSource {
    /// Lengths hold in the patient.
    Calibrated,
    /// Lengths hold at the detector: nothing says that magnification was corrected.
    Detector,
}

impl Header {
    pub(crate) fn anonymous(format: Format, width: u32, height: u32, colour: bool) -> Self {
        Self {
            format,
            width,
            height,
            colour,
            patient: Patient::default(),
            universal_issuer: None,
            age: None,
            study: Study::default(),
            referral: Referral::default(),
            series_uid: None,
            series_number: None,
            series_description: None,
            sop_instance_uid: None,
            instance_number: None,
            modality: None,
            body_part: None,
            view: None,
            capture: false,
            for_processing: false,
            derivation: Derivation::Original,
            orientation: Orientation::default(),
            spacing: None,
            pixel_aspect: 1.0,
        }
    }
}
