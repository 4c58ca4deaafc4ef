use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ModelRole;

/// What the archive holds for a model to learn from.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TrainingData {
    /// Reports; for sight, films with a report or a verdict; or else changes of a finding between two studies.
    pub examples: u32,
    /// Those who have an example: to train on, to validate on and to test on.
    pub patients: [u32; 3],
    /// All are phantoms.
    pub synthetic: bool,
    /// Each reason, with how many reports it keeps out.
    pub left_out: Vec<(String, u32)>,
    /// Why this is too little to train on, and what to do.
    pub shortfall: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
pub struct TrainingRequest {
    pub role: ModelRole,
    /// In place of the recipe's.
    pub steps: Option<u32>,
    /// Also learn from reports that were only accepted whole.
    pub include_accepted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct TrainingProgress {
    pub task: String,
    pub done: u32,
    pub total: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TrainingState {
    Running(TrainingProgress),
    /// The model is installed, and not yet in use.
    Finished,
    Cancelled,
    Failed {
        message: String,
    },
}

/// The run that the window started last.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TrainingRun {
    pub model: String,
    pub role: ModelRole,
    pub state: TrainingState,
    /// Each a step and its value.
    pub losses: Vec<(u32, f64)>,
    pub validation: Vec<(u32, f64)>,
}

/// What readers made of one model's drafts, over the reports that they went on to sign as final.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct DraftUptake {
    pub model: String,
    pub drafts: u32,
    pub sentences: u32,
    /// Those that stand in the report word for word.
    pub kept: u32,
}

/// Where one finding lies on a film.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FindingOutlines {
    pub finding: crate::TrackedFinding,
    /// As a sentence names it.
    pub name: &'static str,
    /// In fractions of the image as it hangs.
    pub polygons: Vec<Vec<[f32; 2]>>,
    /// They are the reader's and not the model's. Then none means that the finding is not there.
    pub by_reader: bool,
}
