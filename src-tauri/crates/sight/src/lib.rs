//! Sight: what one film shows, with no history. Small heads on a frozen encoder's patches give each finding's
//! probability and mask, how opaque each lung zone is, the outlines of lungs and heart, and the view.
//!
//! ```ignore
//! let observation = Observer::load(&sight::starter()?, &Device::Cpu)?.observe(&features)?;
//! ```

mod calibration;
mod chest;
mod classifier;
mod config;
mod contour;
mod landmarks;
mod lesions;
mod loan;
mod model;
mod objective;
mod observation;
mod observer;
mod trunk;

pub use calibration::{Calibration, Call, Level, Thresholds};
pub use chest::{Outlines, Part, Place};
pub use classifier::{Classifier, Opinion};
pub use config::{ABNORMAL, ClassifierConfig, Config, TrunkConfig, ViewConfig};
pub use contour::{Point, Polygon, dice, encloses, filled};
pub use landmarks::Landmarks;
pub use lesions::Lesions;
pub use loan::LentTrunk;
pub use model::{CELLS_PER_PATCH, Sight};
pub use objective::{Drawn, Labelled, Objective, Start};
pub use observation::{Abnormality, ByLung, Observation, SeenFinding, View, logit, sigmoid};
pub use observer::{Degree, Degrees, Observer};

/// The model that is built into the binary.
pub fn starter() -> nn::Result<nn::ModelFolder> {
    nn::ModelFolder::embedded("sight-starter", nn::embed_model!("../../../../models/sight-starter", wordless))
}
