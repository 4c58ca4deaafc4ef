use archive::{Patient, Study, Suspicion};
use chrono::{DateTime, Utc};
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, TS)]
pub struct WorklistEntry {
    pub study: Study,
    pub patient: Patient,
    /// When it was taken, if that is known to the minute and it still awaits a final report.
    pub waiting_since: Option<DateTime<Utc>>,
    /// Of the routine unread studies, in a list that is sorted by it.
    pub suspicion: Option<Suspicion>,
    /// It is unread, and here only because it was fetched as the prior of a study that is days later.
    pub is_prior: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct WorklistPage {
    pub rows: Vec<WorklistEntry>,
    /// Further rows match.
    pub more: bool,
}
