use archive::{Correction, Identity, OutboxEntry, PriorRequest, StudyDetails, StudyId};
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Has no `Debug`, so that no message can hold it.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct PacsCredentials {
    /// Empty for a bearer token.
    pub user: String,
    /// The password or the token.
    pub secret: String,
}

/// Empty text matches anything, but something must be given.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct PacsQuery {
    pub patient_id: String,
    /// The start of the family name; after a comma, that of the given name.
    pub patient_name: String,
    pub accession: String,
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    /// 200 unless given.
    pub limit: Option<u32>,
}

/// A study as a PACS lists it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct PacsStudy {
    pub patient: Identity,
    pub study: StudyDetails,
    pub modalities: Vec<String>,
    /// Its objects on the server, images or not.
    pub instances: Option<u32>,
    /// Its images in the archive.
    pub images_here: u32,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PacsStudies {
    /// Newest first.
    pub studies: Vec<PacsStudy>,
    /// Further studies match, and they may be newer.
    pub more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FetchState {
    Complete,
    /// The archive has some of the study. Fetching again adds the rest.
    Partial,
    Failed,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Fetched {
    pub study_uid: String,
    pub state: FetchState,
    /// The study in the archive.
    pub study: Option<StudyId>,
    /// Images that are new to the archive.
    pub imported: u32,
    pub problem: Option<String>,
    /// Where the server's study differs from the archive's. They wait to be taken.
    pub corrections: Vec<Correction>,
    /// Why objects of the study, such as a preliminary report, were not kept.
    pub skipped: Vec<String>,
}

/// An earlier study under the patient's ID that is not on their timeline.
#[derive(Clone, Debug, Serialize, TS)]
pub struct DoubtfulPrior {
    pub study_uid: String,
    pub date: Option<NaiveDate>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Priors {
    /// Newest first, with those that the archive already had.
    pub fetched: Vec<Fetched>,
    pub left_out: Vec<DoubtfulPrior>,
    /// The server has earlier studies that were not looked at.
    pub more: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct PacsActivity {
    pub at: DateTime<Utc>,
    pub failed: bool,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PacsStatus {
    /// The address on which this process receives.
    pub listening: Option<String>,
    /// Of this process, newest first.
    pub activity: Vec<PacsActivity>,
    /// All reports and HL7 results that wait, then the latest that have gone.
    pub outbox: Vec<OutboxEntry>,
    /// Unreported studies whose priors have yet to come, or did not all come.
    pub priors: Vec<PriorRequest>,
}
