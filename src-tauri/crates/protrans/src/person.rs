//! Whether two films are of one person. A film filed under the wrong patient aligns well enough, and every difference of
//! build then reads as a change.

use candle_core::{Device, Tensor};
use nn::losses::{contrastive, unit};
use nn::{Features, Linear, Result, Standardiser, Weights};

use crate::Config;

const WIDTH: usize = 64;
const TEMPERATURE: f64 = 0.1;

/// Embeds a film so that one person's films lie close together, whatever their disease.
pub struct PersonHead {
    standardiser: Standardiser,
    projection: Linear,
}

impl PersonHead {
    /// The part of a model's tensors that this is. It is fitted after training.
    pub const PART: &str = "person";

    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let features = config.encoder.feature_width();
        Ok(Self {
            standardiser: Standardiser::new(weights, features)?,
            projection: Linear::scaled(&weights.at("projection"), features, WIDTH, 0.5)?,
        })
    }

    /// What it reads of a film, the mean of its patches: (1, feature_width).
    pub fn summary(film: &Features, device: &Device) -> Result<Tensor> {
        Ok(Features::batch([film], device)?.mean(1)?)
    }

    /// The cosine of each pair. `summaries`: (pairs, feature_width) each.
    pub fn likeness(&self, summaries: &[Tensor; 2]) -> Result<Vec<f32>> {
        Ok((self.embed(&summaries[0])? * self.embed(&summaries[1])?)?.sum(1)?.to_vec1()?)
    }

    /// InfoNCE over pairs of one person each, no two pairs being of the same.
    pub fn loss(&self, summaries: &[Tensor; 2]) -> Result<Tensor> {
        let logits = (self.embed(&summaries[0])?.matmul(&self.embed(&summaries[1])?.t()?)? / TEMPERATURE)?;
        let own = Tensor::eye(logits.dim(0)?, logits.dtype(), logits.device())?;
        contrastive(&logits, &own, &own)
    }

    fn embed(&self, summaries: &Tensor) -> Result<Tensor> {
        unit(&self.projection.forward(&self.standardiser.forward(summaries)?)?)
    }
}
