//! ProTrans (Learning Directional Semantic Transitions for Longitudinal Chest X-ray Analysis): progression verdicts
//! and similarity maps for a pair of images.
//!
//! A learned progression map is set between the prior's and the current image's patches. Spatiotemporal blocks fill
//! it with what changed, and its similarity to texts such as "effusion worsened" gives both verdict and map.
//!
//! ```ignore
//! let changes = Comparer::load(&protrans::starter()?, &Device::Cpu)?.compare(&[prior, current].into())?;
//! ```

mod calibration;
mod captioner;
mod comparer;
mod config;
mod divergence;
mod heads;
mod model;
mod objective;
mod overlay;
mod person;
mod progression;

pub use calibration::{Calibration, TwoQuestions};
pub use captioner::{Captioner, CaptionerConfig, Captioning, Projector};
pub use comparer::{Comparer, Evidence, Judgement};
pub use config::Config;
pub use model::Protrans;
pub use objective::{Example, FindingLabel, Objective, Transition};
pub use overlay::{Overlay, Pair};
pub use person::PersonHead;

/// The model that is built into the binary.
pub fn starter() -> nn::Result<nn::ModelFolder> {
    nn::ModelFolder::embedded("protrans-starter", nn::embed_model!("../../../../models/protrans-starter"))
}
