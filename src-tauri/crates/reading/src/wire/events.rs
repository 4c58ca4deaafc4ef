use std::path::PathBuf;

use archive::StudyId;
use inference::{Job, ModelEvent};
use serde::Serialize;
use ts_rs::TS;

use crate::PacsActivity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    NotFound,
    /// The request itself is wrong, or past a limit.
    Invalid,
    /// An image guard refused. The same request with `force` overrides it.
    Refused,
    /// Two patients, which nothing overrides.
    DifferentPatients,
    /// No usable model. Viewing and reporting still work.
    ModelUnavailable,
    Cancelled,
    /// The report was saved elsewhere since it was read.
    Conflict,
    AlreadySigned,
    /// Signing needs the reader's name.
    ReaderUnnamed,
    /// The checks before signing found something that has not been acknowledged.
    ChecksFailed,
    DamagedImage,
    /// The data folder could not be read or written.
    Storage,
    /// The database is empty or damaged, and can be rebuilt from the stored images.
    LostDatabase,
    /// A PACS could not be reached, or did not do as asked.
    Pacs,
}

/// An error as the window gets it. The message gives cause and remedy.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

/// A part of the archive that a listener may be showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Patients, studies, their reports and their statuses.
    Studies,
    Measurements,
    Alignments,
    /// The reader's own.
    Verdicts,
    /// With the habits, the templates and the models.
    Settings,
    /// The servers, the receiver and the outbox.
    Pacs,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// Files looked at so far.
    ImportProgress { done: u32, total: u32 },
    /// Every unfinished job, whenever one starts, advances or ends.
    Jobs { jobs: Vec<Job> },
    /// The one-time download of a model's weights. It is over once `bytes_done` reaches `bytes`.
    Download {
        #[ts(type = "number")]
        bytes_done: u64,
        #[ts(type = "number")]
        bytes: u64,
    },
    /// The GPU failed, and the models now run on the CPU.
    LeftGpu { notice: String },
    /// What was read of these is out of date, through this process or another.
    Changed { topics: Vec<Topic> },
    /// The receiver, the watched folder or the outbox has done something.
    Pacs { activity: PacsActivity },
}

impl From<ModelEvent> for Event {
    fn from(event: ModelEvent) -> Event {
        match event {
            ModelEvent::Jobs(jobs) => Event::Jobs { jobs },
            ModelEvent::Download { bytes_done, bytes } => Event::Download { bytes_done, bytes },
            ModelEvent::LeftGpu(notice) => Event::LeftGpu { notice },
        }
    }
}

/// For the status bar.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Overview {
    pub data_folder: PathBuf,
    pub studies: u32,
    pub unread: u32,
    /// The device the models run on, or why it cannot be used.
    pub device: String,
    pub jobs: Vec<Job>,
    /// How many studies have corrections waiting, and the first of them.
    pub corrected_studies: (u32, Option<StudyId>),
    /// Why the archive is open only for reading.
    pub unwritable: Option<String>,
}
