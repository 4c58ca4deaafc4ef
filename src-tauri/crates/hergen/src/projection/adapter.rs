//! Our additions for a frozen backbone, which cannot adapt to X-rays. Under the `paper` recipe each is the identity.

use candle_core::Tensor;
use nn::kernels::{Activation, activate};
use nn::{Linear, Pass, Result, Standardiser, Weights};

use crate::Config;
use crate::config::ProjectionConfig;

pub(super) struct Adapter {
    standardiser: Option<Standardiser>,
    layer: Option<Linear>,
    config: ProjectionConfig,
    /// Of a patch that has passed it.
    pub width: usize,
}

impl Adapter {
    pub fn new(weights: &Weights, Config { encoder, projection, .. }: &Config) -> Result<Self> {
        let (features, adapted) = (encoder.feature_width(), projection.adapter_width);
        Ok(Self {
            standardiser: projection.standardise.then(|| Standardiser::new(weights, features)).transpose()?,
            layer: (adapted > 0).then(|| Linear::new(&weights.at("adapter"), features, adapted)).transpose()?,
            config: *projection,
            width: if adapted > 0 { adapted } else { features },
        })
    }

    /// Standardises `features`: (images, patches, feature_width), and in training drops some.
    pub fn prepare(&self, features: &Tensor, pass: &Pass) -> Result<Tensor> {
        let kept = pass.kept_channels(features, self.config.channel_dropout)?;
        let features = Standardiser::with_dropout(self.standardiser.as_ref(), features, kept.as_ref())?;
        pass.dropout(&features, self.config.feature_dropout)
    }

    /// Prepared features to (images, patches, width).
    pub fn forward(&self, features: &Tensor) -> Result<Tensor> {
        let Some(layer) = &self.layer else { return Ok(features.clone()) };
        Ok(activate(&layer.forward(features)?, Activation::Gelu)?)
    }
}
