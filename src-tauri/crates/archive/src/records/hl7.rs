use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Identity, OrderId, Patient, StudyId, Tls, UpdateId};

/// How orders come in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Hl7Listener {
    pub enabled: bool,
    /// The IP address and port to listen on.
    pub address: String,
    /// Who may send: each a sending application, or `APPLICATION@IP` to admit it from one computer only.
    pub senders: Vec<String>,
    /// What this workstation calls itself, in results too.
    pub application: String,
    pub facility: String,
    /// The field of OBR that holds the accession number, where that is not the usual one.
    pub accession_field: Option<u8>,
    #[serde(flatten)]
    pub tls: Tls,
}

impl Default for Hl7Listener {
    fn default() -> Self {
        Hl7Listener {
            enabled: false,
            address: "127.0.0.1:2575".into(),
            senders: Vec::new(),
            application: "INTERVAL".into(),
            facility: String::new(),
            accession_field: None,
            tls: Tls::default(),
        }
    }
}

/// A system that takes results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Hl7Destination {
    pub name: String,
    /// `host:port`.
    pub address: String,
    /// The receiving application and facility, for systems that check them.
    pub application: String,
    pub facility: String,
    pub timeout_seconds: u32,
    #[serde(flatten)]
    pub tls: Tls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum ResultStatus {
    Preliminary,
    Final,
    Corrected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum OrderState {
    /// For its images.
    Waiting,
    Matched,
    /// A study has its accession number and another patient.
    Mismatched,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct Order {
    pub id: OrderId,
    pub state: OrderState,
    /// It is mismatched, or it was cancelled and its study is still to be read.
    pub doubtful: bool,
    pub sender: String,
    pub accession: Option<String>,
    /// With the first of their IDs.
    #[sqlx(flatten)]
    pub patient: Identity,
    pub procedure: Option<String>,
    pub indication: Option<String>,
    pub urgent: bool,
    /// A DICOM person name.
    pub referrer: Option<String>,
    pub ward: Option<String>,
    pub received_at: DateTime<Utc>,
    #[sqlx(skip)]
    pub studies: Vec<OrderStudy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum OrderLink {
    Matched,
    Mismatched,
    /// A reader has said that the study is not this order's.
    Apart,
    /// It is the patient's, has no order and is still to be read, so a reader may match it.
    Offered,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct OrderStudy {
    pub study: StudyId,
    pub study_uid: String,
    pub date: Option<NaiveDate>,
    pub accession: Option<String>,
    #[sqlx(flatten)]
    pub patient: Identity,
    pub link: OrderLink,
    /// In what the two patients differ, such as "date of birth".
    pub difference: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct OrderQuery {
    /// A whole accession number or patient ID.
    pub search: String,
    /// Also those that are matched or cancelled, and need nobody. A search finds those anyway.
    pub all: bool,
}

/// An update or a merge that waits for a reader, because nothing proves that the sender means this patient.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct PatientUpdate {
    pub id: UpdateId,
    pub patient: Patient,
    /// Who the sender says that they are.
    pub stated: Identity,
    pub sender: String,
    pub received_at: DateTime<Utc>,
}
