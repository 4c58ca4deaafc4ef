use std::path::PathBuf;

use archive::{ImageId, PatientId, StudyId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::TrackedFinding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    Text,
    Pdf,
    Sr,
    DicomPdf,
    Fhir,
    MapPng,
    MapDicom,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
pub struct ExportRequest {
    pub study: StudyId,
    pub format: ExportFormat,
    /// For a map. By default the latest prior, and the finding that changed most.
    pub prior: Option<StudyId>,
    pub finding: Option<TrackedFinding>,
    /// For a map: overrides the image guards.
    pub force: bool,
}

/// An image that a report may be printed with.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct KeyImageOffer {
    pub image: ImageId,
    pub caption: String,
    /// It is printed as long as the reader has not chosen.
    pub is_usual: bool,
}

#[derive(Clone, Debug, Deserialize, TS)]
pub struct DeidentifyRequest {
    pub patients: Vec<PatientId>,
    /// New or empty.
    pub folder: PathBuf,
    /// Whether to include the text of final reports.
    pub reports: bool,
    /// For reports in another language than English. Names that only their text holds then stay.
    #[serde(skip)]
    pub keeps_unknown_words: bool,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Deidentified {
    pub patients: u32,
    pub studies: u32,
    pub images: u32,
    /// Those of the images in which text was found.
    pub blacked_out: u32,
    pub reports: u32,
    pub left_out: Vec<LeftOut>,
    /// What must be looked through before the data set is shared.
    pub warnings: Vec<String>,
}

/// An image that was not written.
#[derive(Clone, Debug, Serialize, TS)]
pub struct LeftOut {
    /// Its study's name in the archive.
    pub study: String,
    pub reason: String,
}
