//! Gives each channel of a frozen backbone's features zero mean and unit deviation.
//!
//! A few of DINOv2's channels are twenty times the size of the rest, and drown them while a small head learns.

use candle_core::Tensor;

use crate::kernels::scale_channels;
use crate::{Init, Result, Tensors, Weights};

const MEAN: &str = "standardiser.mean";
const SCALE: &str = "standardiser.scale";

/// Its tensors are measured before training and never learned.
pub struct Standardiser {
    /// (width), as is `scale`.
    mean: Tensor,
    scale: Tensor,
}

impl Standardiser {
    pub fn new(weights: &Weights, width: usize) -> Result<Self> {
        let mean = weights.take(MEAN, width, Init::Constant(0.0))?.detach();
        Ok(Self { mean, scale: weights.take(SCALE, width, Init::Constant(1.0))?.detach() })
    }

    /// `features`: (.., width).
    pub fn forward(&self, features: &Tensor) -> Result<Tensor> {
        Self::with_dropout(Some(self), features, None)
    }

    /// Standardises `features` if a model has a `standardiser`, and in the same pass multiplies them by any
    /// [`crate::Pass::kept_channels`].
    pub fn with_dropout(standardiser: Option<&Self>, features: &Tensor, kept: Option<&Tensor>) -> Result<Tensor> {
        let factors = match (standardiser, kept) {
            (Some(it), Some(kept)) => kept.broadcast_mul(&it.scale)?,
            (Some(Self { scale: factors, .. }), None) | (None, Some(factors)) => factors.clone(),
            (None, None) => return Ok(features.clone()),
        };
        Ok(scale_channels(features, standardiser.map(|it| &it.mean), &factors)?)
    }

    /// Whether the model that has `tensors` has a standardiser.
    pub fn is_among(tensors: &Tensors) -> bool {
        tensors.keys().any(|name| name.ends_with(MEAN))
    }

    /// Sets the standardiser among a model's `variables` from `sample`: (images, patches, width).
    pub fn measure(variables: &Tensors, sample: &Tensor) -> Result<()> {
        let rows = sample.flatten_to(1)?; // (images * patches, width)
        let mean = rows.mean(0)?;
        let scale = (rows.broadcast_sub(&mean)?.sqr()?.mean(0)? + 1e-6)?.sqrt()?.recip()?;
        [(MEAN, mean), (SCALE, scale)].iter().try_for_each(|(part, value)| {
            let mut found = variables.iter().filter(|(name, _)| name.ends_with(part));
            found.try_for_each(|(_, variable)| Weights::assign(variable, value))
        })
    }
}
