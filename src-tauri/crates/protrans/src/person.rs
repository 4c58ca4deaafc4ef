//! Whether two films are of one person. A film filed under the wrong patient aligns well enough, and every difference of
//! build then reads as a change.

use candle_core::{Device, Tensor};
use nn::losses::contrastive;
use nn::{Features, Linear, Result, Standardiser, Weights};

use crate::Config;

const WIDTH: usize = 64;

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

    /// How far apart the films of each pair lie. Unlike a cosine, it ignores whatever all of a site's films have in common.
    /// `summaries`: (pairs, feature_width) each.
    pub fn distances(&self, summaries: &[Tensor; 2]) -> Result<Vec<f32>> {
        Ok((self.embed(&summaries[0])? - self.embed(&summaries[1])?)?.sqr()?.sum(1)?.sqrt()?.to_vec1()?)
    }

    /// InfoNCE on those distances, over pairs of one person each, no two pairs being of the same.
    pub fn loss(&self, summaries: &[Tensor; 2]) -> Result<Tensor> {
        let (first, second) = (self.embed(&summaries[0])?, self.embed(&summaries[1])?); // (pairs, WIDTH)
        let lengths = first.sqr()?.sum_keepdim(1)?.broadcast_add(&second.sqr()?.sum_keepdim(1)?.t()?)?; // (pairs, pairs)
        let squares = (lengths - (first.matmul(&second.t()?)? * 2.0)?)?;
        // A root has no slope at zero.
        let logits = (squares.relu()? + 1e-3)?.sqrt()?.neg()?;
        let own = Tensor::eye(logits.dim(0)?, logits.dtype(), logits.device())?;
        contrastive(&logits, &own, &own)
    }

    fn embed(&self, summaries: &Tensor) -> Result<Tensor> {
        self.projection.forward(&self.standardiser.forward(summaries)?)
    }
}
