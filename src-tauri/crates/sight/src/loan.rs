//! The trunk under sight's findings, as a frozen part of another model.

use candle_core::Tensor;
use nn::{Architecture, EncoderConfig, ModelFolder, Pass, Result, Standardiser, Tensors, Weights};

use crate::trunk::Trunk;
use crate::{Config, TrunkConfig};

pub struct LentTrunk {
    standardiser: Standardiser,
    trunk: Trunk,
}

impl LentTrunk {
    pub fn new(weights: &Weights, config: TrunkConfig, encoder: &EncoderConfig) -> Result<Self> {
        Ok(Self {
            standardiser: Standardiser::new(weights, encoder.feature_width())?,
            trunk: Trunk::new(&weights.at("disease").at("trunk"), config, encoder)?,
        })
    }

    /// A sight model's trunk and its tensors, unless it reads other features than `encoder`'s.
    pub fn of(sight: &ModelFolder, encoder: &EncoderConfig) -> Result<Option<(TrunkConfig, Tensors)>> {
        let (config, mut tensors) = (sight.config::<Config>(Architecture::Sight)?, sight.tensors()?);
        tensors.retain(|name, _| name.starts_with("standardiser.") || name.starts_with("disease.trunk."));
        Ok((!encoder.trained && config.encoder.key() == encoder.key()).then_some((config.disease, tensors)))
    }

    /// `features`: (images, patches, feature_width). Returns (images, patches, width).
    pub fn forward(&self, features: &Tensor, pass: &Pass) -> Result<Tensor> {
        self.trunk.forward(&self.standardiser.forward(features)?, pass)
    }
}
