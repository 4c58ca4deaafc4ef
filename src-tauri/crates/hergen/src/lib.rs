//! HERGen (Wang et al., ECCV 2024): drafts a report from a study and its history.
//!
//! Each image's features are projected to a few tokens and stamped with their date. A group causal transformer lets
//! every study read the earlier ones, and a GPT-2 decoder writes the report from the last study's tokens.
//!
//! ```ignore
//! let wordings = PlannedDrafter::load(&hergen::starter()?, &Device::Cpu)?.word(&[(&reading, &plan)])?;
//! ```

mod batch;
mod config;
mod drafter;
mod history;
mod model;
mod objective;
mod planned;
mod projection;
mod refinement;

pub use batch::{Labels, Seen, Target, Timelines};
pub use config::{Benchmark, Config, DateScale, DecodingConfig};
pub use drafter::{FreeDrafter, Request, Visit};
pub use model::Hergen;
pub use nn::{Draft, Sentence};
pub use objective::Objective;
pub use planned::{Observed, PlannedDrafter, Reading, Worded, Wording};

/// The model that is built into the binary.
pub fn starter() -> nn::Result<nn::ModelFolder> {
    nn::ModelFolder::embedded("hergen-starter", nn::embed_model!("../../../../models/hergen-starter"))
}
