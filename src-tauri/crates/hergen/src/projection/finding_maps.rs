//! Our addition for a model that follows no plan: where an image looks like each finding, and how much it does as a whole.
//!
//! Averaged into a token, a small finding is faint, and a few thousand reports cannot teach a decoder to pick it out.
//! These maps learn that from labels and boxes, and the decoder reads the result in every token.

use candle_core::Tensor;
use nn::kernels::{Activation, activate};
use nn::losses::{Term, cross_entropy};
use nn::patch_maps::{Blur, log_likelihood, log_sum_exp, mean_patch};
use nn::{Init, Linear, Pass, Result, Weights};

use crate::{Config, Target};

/// Lets the maps grow peaks at the learning rate of the other layers.
const MAP_GAIN: f64 = 3.0;
/// Scores are squashed, so that a sure one does not drown the rest of a token. About this size, they begin to level off.
const SURE_SCORE: f64 = 4.0;
/// Of the loss on boxes, beside that on presence.
const BOX_WEIGHT: f64 = 0.5;

pub(crate) struct FindingMaps {
    hidden: Linear,
    local: Linear,
    /// Where each finding tends to lie: (findings, patches).
    places: Tensor,
    blur: Blur,
    /// Reads the mean over the patches, for what shows all over the chest.
    diffuse: Linear,
    /// (findings)
    shifts: Tensor,
    embedding: Linear,
}

/// Logits of each finding.
pub(crate) struct Evidence {
    /// (images, findings, patches)
    maps: Tensor,
    /// (images, findings)
    scores: Tensor,
}

impl FindingMaps {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let (encoder, width) = (&config.encoder, config.projection.finding_width);
        let (findings, mut shifts) = (config.findings.len(), config.decoding.finding_shifts.clone());
        shifts.resize(findings, 0.0);
        Ok(Self {
            hidden: Linear::new(&weights.at("hidden"), encoder.feature_width(), width)?,
            local: Linear::new(&weights.at("local"), width, findings)?,
            places: weights.take("places", (findings, encoder.patches()), Init::Constant(0.0))?,
            blur: Blur::new(encoder.grid(), weights.device())?,
            diffuse: Linear::new(&weights.at("diffuse"), width, findings)?,
            shifts: Tensor::new(shifts, weights.device())?,
            embedding: Linear::scaled(&weights.at("embedding"), findings, config.decoder.width, 2.0)?,
        })
    }

    /// `features`: (images, patches, feature_width).
    pub fn forward(&self, features: &Tensor) -> Result<Evidence> {
        let hidden = activate(&self.hidden.forward(features)?, Activation::Gelu)?; // (images, patches, width)
        let local = self.blur.forward(&self.local.forward(&hidden)?.transpose(1, 2)?)?;
        let maps = (local.broadcast_add(&self.places)? * MAP_GAIN)?;
        let peaks = (log_sum_exp(&maps)?.squeeze(2)? - (hidden.dim(1)? as f64).ln())?;
        Ok(Evidence { scores: (peaks + self.diffuse.forward(&mean_patch(&hidden)?)?)?, maps })
    }

    /// What each of an image's tokens gains: (images, 1, width).
    pub fn embed(&self, Evidence { scores, .. }: &Evidence, pass: &Pass) -> Result<Tensor> {
        // Fine-tuning on shifted scores would teach the decoder to undo the shifts.
        let shifted = if pass.is_training() { scores.clone() } else { scores.broadcast_add(&self.shifts)? };
        Ok(self.embedding.forward(&(shifted / SURE_SCORE)?.tanh()?)?.unsqueeze(1)?)
    }
}

impl Evidence {
    /// A score should say whether its finding is present and, where a box is known, its map should peak in the box.
    pub fn loss(&self, targets: &[Target], weight: f64) -> Result<Term> {
        let absent_or_present = Tensor::stack(&[&self.scores.zeros_like()?, &self.scores], 2)?;
        let truth = targets.iter().flat_map(|target| &target.labels.present);
        let truth = truth.flat_map(|&present| [false, true].map(|class| f32::from(present == Some(class))));
        let truth = Tensor::from_vec(truth.collect(), absent_or_present.shape(), self.maps.device())?;

        let in_boxes = log_likelihood(&self.maps, targets.iter().flat_map(|target| &target.regions))?;
        let place = (in_boxes * (-BOX_WEIGHT / self.scores.elem_count() as f64))?;
        Ok(Term { name: "finding_maps", weight, value: (cross_entropy(&absent_or_present, &truth)? + place)? })
    }
}
