use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Patient, Study};

#[derive(Clone, Debug, Deserialize, TS)]
pub struct ReportQuery {
    /// Words that a report must all have. Those in quotes must stand together.
    pub words: String,
    pub offset: u32,
    pub limit: u32,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct FoundReports {
    /// The newest study first.
    pub reports: Vec<FoundReport>,
    pub more: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct FoundReport {
    pub patient: Patient,
    pub study: Study,
    /// The passage that matches best.
    pub snippet: Vec<SnippetPart>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SnippetPart {
    pub text: String,
    pub is_match: bool,
}
