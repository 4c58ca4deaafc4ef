use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{OutboxId, ResultStatus, StudyId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Retrieval {
    Get,
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Authentication {
    None,
    Basic,
    Bearer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct PacsServer {
    pub name: String,
    /// `TITLE@host:port`, or a DICOMweb URL.
    pub address: String,
    /// Means nothing for DICOMweb.
    pub retrieval: Retrieval,
    /// For DICOMweb.
    pub authentication: Authentication,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub tls: Tls,
    pub timeout_seconds: u32,
    /// Signing a DICOM study's report puts it in the outbox for this server.
    pub send_reports: bool,
    /// It is asked for the priors of each study that arrives.
    pub fetch_priors: bool,
}

/// How a connection is encrypted. Each file is the path of a PEM file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
#[serde(default)]
pub struct Tls {
    /// An https address is encrypted whatever this says.
    pub tls: bool,
    /// The other side's certificate or its authority. Without it, a server is held to the system's authorities, and a
    /// sender is asked for no certificate.
    pub certificate: Option<String>,
    /// What this workstation shows.
    pub own_certificate: Option<String>,
    /// Its private key, unless that is in the same file.
    pub own_key: Option<String>,
}

/// How studies come in unasked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Receiver {
    pub enabled: bool,
    /// Also what this workstation calls itself to a server.
    pub ae_title: String,
    /// The IP address and port to listen on.
    pub address: String,
    /// The AE titles that may send.
    pub callers: Vec<String>,
    pub watched_folder: Option<PathBuf>,
    #[serde(flatten)]
    pub tls: Tls,
}

impl Default for Receiver {
    fn default() -> Self {
        Receiver {
            enabled: false,
            ae_title: "INTERVAL".into(),
            address: "127.0.0.1:11112".into(),
            callers: Vec::new(),
            watched_folder: None,
            tls: Tls::default(),
        }
    }
}

/// A study whose priors a server is asked for without anyone asking.
#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct PriorRequest {
    pub server: String,
    pub study: StudyId,
    pub study_uid: String,
    pub patient_identifier: Option<String>,
    /// It will not be tried again.
    pub done: bool,
    pub attempts: u32,
    pub tried_at: Option<DateTime<Utc>>,
    /// Why the last attempt failed, or once it is done, what was left out.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct OutboxEntry {
    pub id: OutboxId,
    pub server: String,
    pub study: StudyId,
    pub study_uid: String,
    pub patient_identifier: Option<String>,
    pub sent: bool,
    pub attempts: u32,
    pub tried_at: Option<DateTime<Utc>>,
    /// Why the last attempt failed.
    pub problem: Option<String>,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub attachments: Attachments,
    /// Set where it is an HL7 result, whose `server` is a destination.
    #[sqlx(default)]
    pub result: Option<ResultStatus>,
    /// Of a result that has been tried.
    #[sqlx(default)]
    pub control_id: Option<String>,
}

/// What goes to a server beside a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Attachments {
    /// The maps of what has changed since the latest prior.
    pub maps: bool,
    /// Each image that was measured on, with its marks.
    pub measurements: bool,
}
