//! What the models tell of themselves while they work.

use std::sync::Arc;

use archive::StudyId;
use serde::Serialize;
use ts_rs::TS;

pub(crate) type Listener = Arc<dyn Fn(ModelEvent) + Send + Sync>;

pub enum ModelEvent {
    Jobs(Vec<Job>),
    Download { bytes_done: u64, bytes: u64 },
    LeftGpu(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    Draft,
    Compare,
    Courses,
    Observe,
}

/// A request that needs the models.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Job {
    pub kind: JobKind,
    pub study: StudyId,
    /// Nobody is waiting for it yet.
    pub background: bool,
    pub steps_done: u32,
    pub steps: u32,
}
