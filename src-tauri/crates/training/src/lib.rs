//! Recipes, the one training loop, and evaluation.
//!
//! A run is repeatable: every random choice of a step follows from the seed and the step's number alone, so a resumed
//! run on the CPU ends with the same weights as an unbroken one.
//!
//! ```ignore
//! let (evaluation, predictions) = evaluate(&model, &data, Some(Split::Test), Assessment::default(), place)?;
//! ```

mod altering;
mod assessment;
mod captioning;
mod card;
mod checkpoint;
mod companions;
mod comparing;
mod corpus;
mod curves;
mod drafting;
mod entries;
mod error;
mod events;
mod export;
mod extension;
mod feature_cache;
mod forecast;
mod growth;
mod guarding;
mod inert;
mod left_out;
mod log;
mod method;
mod monitor;
mod output_lock;
mod page;
mod pairing;
mod pointing;
mod predictions;
mod probe;
mod ranks;
mod recipe;
mod results;
mod run;
mod sampling;
mod seeing;
mod shown;
mod trainer;

use std::path::Path;

use dataset::{DataSet, Split};
use nn::{Architecture, Device, ModelFolder};

pub use assessment::{Assessment, Section};
pub use card::record;
pub use companions::Companions;
pub use corpus::Corpus;
pub use error::{Error, Result};
pub use feature_cache::{FeatureCache, View};
pub use files::feature_cache_folder;
pub use guarding::{Screening, fit_guard, screen};
pub use log::kept_step;
pub use monitor::Monitor;
pub use page::Page;
pub use predictions::Predictions;
pub use ranks::{Alone, Ranks};
pub use results::{Results, assess, compare};
pub use scoring::{Baseline, Evaluation, Row, Standing};

use captioning::CaptionerTrainer;
use comparing::ProtransTrainer;
use drafting::HergenTrainer;
use seeing::SightTrainer;

/// What `app train` was asked to do.
pub struct Training<'a> {
    pub architecture: Architecture,
    pub data: &'a [DataSet],
    /// A built-in recipe's name, or a file.
    pub recipe: &'a str,
    /// `key=value` changes to the recipe.
    pub settings: &'a [String],
    pub out: &'a Path,
    /// The model to fine-tune. Its architecture and vocabulary replace the recipe's. For a new captioner, the
    /// ProTrans model that it reads.
    pub from: Option<&'a ModelFolder>,
    pub resume: bool,
}

/// Where a run computes, keeps image features and reports, and the other models that it may ask.
#[derive(Clone, Copy)]
pub struct Workplace<'a> {
    pub device: &'a Device,
    pub feature_cache: &'a Path,
    pub monitor: &'a dyn Monitor,
    pub companions: &'a Companions,
    pub ranks: &'a dyn Ranks,
}

impl Workplace<'_> {
    fn stop_if_interrupted(self) -> Result<()> {
        if self.monitor.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// Trains a model into `training.out` and returns its results on each data set's validation patients. Of several ranks, only
/// the leader returns any.
pub fn train(training: &Training, place: Workplace) -> Result<Vec<Results>> {
    let _lock = place.ranks.leads().then(|| output_lock::OutputLock::take(training.out)).transpose()?;
    match training.architecture {
        Architecture::Sight => run::train::<SightTrainer>(training, place),
        Architecture::Hergen => run::train::<HergenTrainer>(training, place),
        Architecture::Protrans => run::train::<ProtransTrainer>(training, place),
        Architecture::Captioner => captioning::train(training, place),
        Architecture::Cxrmate => Err(Error::Published),
    }
}

/// Scores `model` on one split of a data set, or on all of it.
pub fn evaluate(
    model: &ModelFolder,
    data: &DataSet,
    split: Option<Split>,
    assessment: Assessment,
    place: Workplace,
) -> Result<(Evaluation, Predictions)> {
    match model.architecture() {
        Architecture::Sight => run::evaluate::<SightTrainer>(model, data, split, assessment, place),
        Architecture::Hergen => run::evaluate::<HergenTrainer>(model, data, split, assessment, place),
        Architecture::Protrans => run::evaluate::<ProtransTrainer>(model, data, split, assessment, place),
        Architecture::Captioner => run::evaluate::<CaptionerTrainer>(model, data, split, assessment, place),
        Architecture::Cxrmate => Err(Error::Published),
    }
}
