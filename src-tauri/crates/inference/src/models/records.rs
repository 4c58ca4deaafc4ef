//! The models as the window and the command line list them.

use nn::ModelRole;
pub use scoring::{ModelComparison, Outcome};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ModelScore {
    pub name: String,
    pub value: f64,
    /// 95%.
    pub interval: [f64; 2],
    /// What a model that never sees the images scores.
    pub baseline: f64,
    pub count: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Evaluation {
    pub data: String,
    pub split: String,
    pub synthetic: bool,
    pub scores: Vec<ModelScore>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub former: Option<Baseline>,
}

/// The model that a fine-tuned one would replace, scored on the same patients.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Baseline {
    pub model: String,
    pub patients: u32,
    pub scores: Vec<ModelScore>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub rivalry: Option<ModelComparison>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Model {
    pub name: String,
    pub role: ModelRole,
    /// Built in, so it cannot be removed.
    pub starter: bool,
    /// Trained and scored by its publisher, not here. It reads the prior report, not the prior image.
    pub published: bool,
    pub in_use: bool,
    /// Markdown.
    pub card: String,
    pub evaluations: Vec<Evaluation>,
    pub findings: Vec<String>,
    /// Its decoder words the plan. Any other drafts freely, and is then read against the plan.
    pub follows_plan: bool,
}

/// A published model that can be downloaded.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ModelOffer {
    /// On the hub. `add_model` takes it.
    pub name: String,
    pub title: String,
    pub description: String,
    pub megabytes: u32,
    /// The address of the publisher's terms.
    pub terms: String,
}
