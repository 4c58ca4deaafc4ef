use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{LoopId, StudyId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum LoopKind {
    /// A critical result that was signed untold.
    Critical,
    /// A reversal of the preliminary report that was signed untold.
    Discrepancy,
    FollowUp,
}

/// What a signature leaves to be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Duty {
    pub kind: LoopKind,
    pub words: String,
    /// Only a follow-up has a date.
    pub due: Option<NaiveDate>,
}

/// A duty, from the signature that opened it until someone closes it.
#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Loop {
    pub id: LoopId,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub duty: Duty,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub about: StudyLabel,
    pub overdue: bool,
    pub opened_at: DateTime<Utc>,
    pub opened_by: String,
    pub closed_at: Option<DateTime<Utc>>,
    pub closed_by: Option<String>,
    pub outcome: Option<String>,
}

/// Enough to tell in a list whose study is meant.
#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct StudyLabel {
    pub study: StudyId,
    pub study_uid: String,
    pub study_date: Option<NaiveDate>,
    pub patient_id: Option<String>,
    pub patient_name: Option<String>,
}
