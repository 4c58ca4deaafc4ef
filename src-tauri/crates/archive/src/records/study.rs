use chrono::{DateTime, Local, NaiveDate, NaiveTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{FileHash, ImageId, PatientId, StudyId};

/// Who a file says it shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Identity {
    /// The Patient ID, which means something only within `issuer`.
    pub identifier: Option<String>,
    /// Empty when the file names none.
    pub issuer: String,
    /// In DICOM form: `Family^Given^Middle`, with `=` between scripts.
    pub name: Option<String>,
    pub birth_date: Option<NaiveDate>,
    pub sex: Option<String>,
    /// A phantom, not a person.
    pub synthetic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Patient {
    #[sqlx(rename = "patient")]
    pub id: PatientId,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub identity: Identity,
    /// Another patient has the same ID and issuer, and nothing shows that they are one person.
    pub conflicted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Status {
    Unread,
    /// The reader has saved text. A model's draft alone leaves a study unread.
    Draft,
    Preliminary,
    Final,
    Addended,
}

impl Status {
    pub fn is_final(self) -> bool {
        matches!(self, Status::Final | Status::Addended)
    }
}

/// What a file or a data set says about a study.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct StudyDetails {
    /// The Study Instance UID, or a data set's `study_id`.
    pub uid: String,
    pub date: Option<NaiveDate>,
    pub time: Option<NaiveTime>,
    /// Minutes east of UTC, of the clock that gave both.
    #[serde(skip)]
    pub utc_offset: Option<i32>,
    /// A data set's `order`, for series whose dates are unknown.
    #[ts(type = "number | null")]
    pub sequence: Option<i64>,
    pub accession: Option<String>,
    pub description: Option<String>,
    pub indication: Option<String>,
    /// By the order's priority or the reader's mark.
    pub urgent: bool,
    pub ward: Option<String>,
    /// A DICOM person name.
    pub referrer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Study {
    pub id: StudyId,
    pub patient: PatientId,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub details: StudyDetails,
    pub status: Status,
}

impl Study {
    /// When it was taken, by this computer's zone unless it names one. `None` once its report is final.
    pub fn waiting_since(&self) -> Option<DateTime<Utc>> {
        let taken = self.details.date.filter(|_| !self.status.is_final())?.and_time(self.details.time?);
        match self.details.utc_offset {
            Some(minutes) => taken.and_utc().checked_sub_signed(TimeDelta::minutes(minutes.into())),
            None => Some(taken.and_local_timezone(Local).earliest()?.to_utc()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SpacingSource {
    /// Corrected for magnification.
    Calibrated,
    /// At the detector, so anatomy measures larger than it is.
    Detector,
}

/// Millimetres between pixel centres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Spacing {
    pub x: f64,
    pub y: f64,
    pub source: SpacingSource,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct ImageDetails {
    /// Of the picture as it hangs, as are the spacing and the pixel aspect.
    pub width: u32,
    pub height: u32,
    /// In capitals, as DICOM's View Position: `PA`, `AP`, `LL` and so on.
    pub view: Option<String>,
    pub lateral: bool,
    pub modality: Option<String>,
    pub body_part: Option<String>,
    /// `None` when lengths can be given in pixels only.
    #[sqlx(json(nullable))]
    pub spacing: Option<Spacing>,
    /// A pixel's height over its width.
    pub pixel_aspect: f64,
    #[serde(skip)]
    pub drawback: Option<Drawback>,
    /// What takes the stored grid to the usual hanging; 0 is nothing. `None` until [`crate::Archive::resurvey`] has been
    /// told of an image that an earlier release imported.
    #[serde(skip)]
    pub turn: Option<u8>,
    #[serde(skip)]
    pub series_number: Option<i32>,
    #[serde(skip)]
    pub instance_number: Option<i32>,
    /// How far it is from the exposure itself, which is 0.
    #[serde(skip)]
    pub derivation: u8,
    /// By its header it is of another modality or body part.
    #[serde(skip)]
    pub other_kind: bool,
    /// Kept only for a DICOM file that a table has described.
    #[serde(skip)]
    #[sqlx(json(nullable))]
    pub filed_under: Option<FiledUnder>,
}

/// What a PACS knows an image by, whatever a data set calls its study and its patient.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FiledUnder {
    pub study_uid: Option<String>,
    pub identifier: Option<String>,
    pub issuer: Option<String>,
}

/// Why an image should not be the one that its study is read on, if the study has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Drawback {
    /// A Secondary Capture, such as a dose page.
    Capture,
    /// A detector's raw values.
    Unprocessed,
    /// A rejection note names it.
    Withdrawn,
}

/// The view that a model saw in an image's pixels, whatever its header says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum SeenView {
    Frontal,
    Lateral,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Image {
    pub id: ImageId,
    pub study: StudyId,
    #[serde(skip)]
    pub file: FileHash,
    /// `None` until a model has looked.
    #[serde(skip)]
    pub seen_view: Option<SeenView>,
    #[serde(skip)]
    pub instance_uid: Option<String>,
    /// A reader has made it the image that its study is read on.
    pub chosen: bool,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub details: ImageDetails,
    /// Counts the reasons to read its header again.
    #[serde(skip)]
    pub outdated: u32,
}

impl Image {
    /// An earlier release imported it, or its header or presentation state has changed: see [`crate::Archive::resurvey`].
    pub fn is_outdated(&self) -> bool {
        self.outdated > 0 || self.details.turn.is_none()
    }
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct WorklistQuery {
    /// Every word must occur in the name, ID or accession number, whatever its case or accents.
    pub search: String,
    /// Empty for any status.
    pub statuses: Vec<Status>,
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub offset: u32,
    /// 100 unless given.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, TS, sqlx::FromRow)]
pub struct WorklistRow {
    #[sqlx(flatten)]
    pub study: Study,
    #[sqlx(flatten)]
    pub patient: Patient,
}

/// A page of studies.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Worklist {
    pub rows: Vec<WorklistRow>,
    /// Further rows match.
    pub more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Tool {
    /// Two ends.
    Length,
    /// An arm's end, the vertex, the other arm's end.
    Angle,
    /// The ends of one axis, then of the other.
    Ellipse,
    /// The tip, then the tail.
    Arrow,
    /// The heart's two borders, then the chest's.
    CardiothoracicRatio,
    /// A tube's tip, then the carina.
    TipToCarina,
}

/// What the reader drew on an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Annotation {
    /// Chosen by the caller, unique within the image. Saving it again replaces the annotation.
    pub uid: String,
    pub tool: Tool,
    /// `[x, y]` in pixels of the image as it hangs.
    #[sqlx(json)]
    pub points: Vec<[f64; 2]>,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Correctable {
    Date,
    Time,
    Order,
    Report,
    /// Of one of its images.
    Header,
}

/// Something that a study was sent again with, and that waits to be taken or dismissed.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Correction {
    pub study: StudyId,
    pub study_uid: String,
    pub what: Correctable,
    pub stored: String,
    pub resent: String,
}
