//! The models as the window and the command line list them.

use nn::ModelRole;
pub use scoring::{Evaluation, Outcome};
use serde::Serialize;
use ts_rs::TS;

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
