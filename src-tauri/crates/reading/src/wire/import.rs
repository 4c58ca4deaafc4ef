use std::path::PathBuf;

use archive::StudyId;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a plain PNG or JPEG cannot say about itself.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct PictureDetails {
    pub patient_id: String,
    pub patient_name: Option<String>,
    pub date: Option<NaiveDate>,
    pub view: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct ImportRequest {
    /// Files, folders, DICOMDIRs, zips, data set folders or their `studies.csv`.
    pub paths: Vec<PathBuf>,
    /// The issuer of a data set's IDs, in place of its folder's name, and of files that name none.
    pub issuer: Option<String>,
    pub picture: Option<PictureDetails>,
    /// Corrects the studies that come again with another date, time, order or report.
    pub take_corrections: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ImportNote {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct ImportSummary {
    /// New images.
    pub imported: u32,
    /// Images and reports that the archive had already.
    pub duplicates: u32,
    /// Studies that gained their report, or an addendum, from a DICOM SR.
    pub reports: u32,
    /// Neither images nor reports that could be used.
    pub skipped: Vec<ImportNote>,
    pub failed: Vec<ImportNote>,
    /// Imported, but kept apart from a patient with the same ID and another name, birth date or sex.
    pub conflicts: Vec<ImportNote>,
    /// Plain pictures, also listed as skipped or failed, that will go in when imported with `picture`.
    pub unidentified: Vec<PathBuf>,
    pub cancelled: bool,
    /// The last failure was the archive's, such as a full disk, and not the file's.
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) archive_failed: bool,
    /// A report was skipped because its study, or the report that it adds to, is not there yet.
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) report_awaits_images: bool,
    /// Those of `skipped` that are rejection notes or presentation states, and were kept and followed.
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) instructions: usize,
    /// The last study that gained an image.
    pub last_study: Option<StudyId>,
    /// Files that say something else of their study than the archive does. What differs waits to be taken.
    pub corrections: Vec<ImportNote>,
    /// Studies whose correction was taken.
    pub corrected: u32,
}
