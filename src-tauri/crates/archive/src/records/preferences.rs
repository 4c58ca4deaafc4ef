use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::WorklistOrder;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Settings {
    /// The name of the model in use, by its role. A role that is left out has its starter, if there is one.
    pub models: BTreeMap<String, String>,
    /// `auto`, `cpu`, `cuda`, `cuda:N` or `metal`.
    pub device: String,
    /// In percent.
    pub text_size: u32,
    /// A recommendation becomes a follow-up, which the reader confirms at signing.
    pub follow_ups: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { models: BTreeMap::new(), device: "auto".into(), text_size: 100, follow_ups: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Account {
    /// As the operating system calls it.
    pub account: String,
    /// Signs reports and stands in the audit log.
    pub name: String,
    pub role: Option<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Role {
    Trainee,
    Attending,
}

/// One reader's way of working.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Habits {
    /// By the window's name for a command, the keys that take the place of its own.
    pub keys: BTreeMap<String, Vec<String>>,
    pub macros: Vec<Macro>,
    pub models: ModelUse,
    pub order: WorklistOrder,
}

/// Text that its name is replaced by. Its `[fields]` are prompts, as a template's are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Macro {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModelUse {
    #[default]
    AtOnce,
    /// The models run, and what they say is shown once the reader asks.
    OnRequest,
    Off,
}

/// Text in `[square brackets]` is a prompt, which the checks before signing point out until it is replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Template {
    pub name: String,
    pub findings: String,
    pub impression: String,
    /// New reports start from this template. At most one is the default.
    pub is_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Action {
    Viewed,
    SearchedReports,
    Drafted,
    ConfirmedVerdict,
    SignedPreliminary,
    Signed,
    Addended,
    Exported,
    Trained,
    Ordered,
    ChangedOrder,
    CancelledOrder,
    MatchedOrder,
    PartedOrder,
    DeletedOrder,
    UpdatedPatient,
    DismissedUpdate,
    Fetched,
    Sent,
    ChangedAccount,
    DismissedCall,
    ClosedFollowUp,
    MovedFollowUp,
    ExportedAuditLog,
    Merged,
    Unmerged,
    Deleted,
    BackedUp,
    Corrected,
    DismissedCorrection,
    ChoseImage,
    Rebuilt,
}

/// What is empty narrows nothing.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct AuditFilter {
    /// A whole Patient ID. The IDs that have been merged with it count too.
    pub patient: String,
    /// A part of the reader's name, or the account.
    pub reader: String,
    /// The first and the last day, by this computer's clock.
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
}

/// Holds patients' IDs and not their names, since it outlives a deleted patient.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct AuditEntry {
    pub at: DateTime<Utc>,
    pub actor: String,
    /// The operating system's. Entries of earlier releases have none.
    #[serde(default)]
    pub account: Option<String>,
    pub action: Action,
    pub patient_identifier: Option<String>,
    pub study_uid: Option<String>,
    /// What a correction changed, or which image was chosen.
    pub detail: Option<String>,
}
