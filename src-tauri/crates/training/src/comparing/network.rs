//! ProTrans as the trainer runs it.

use candle_core::{Device, Tensor};
use nn::{Backbone, EncoderConfig, Tensors, Weights};
use protrans::{Config, Protrans};

use crate::Result;
use crate::method::Parts;

/// An aligned model reads the prior's features as they lie on the current film. Where its encoder learns, no features are
/// stored to warp ahead, so the encoder is taken out of the model and the warp is done between the two.
pub struct Network {
    backbone: Option<Backbone>,
    pub model: Protrans,
}

impl Network {
    pub fn warps(config: &Config) -> bool {
        config.aligned && config.encoder.trained
    }

    /// `tensors` stand in for those of `parts`.
    pub fn new(parts: &Parts<Config>, tensors: Tensors, device: &Device) -> Result<Self> {
        let (config, warps) = (&parts.config, Self::warps(&parts.config));
        let encoder = EncoderConfig { trained: config.encoder.trained && !warps, ..config.encoder.clone() };
        Ok(Weights::load(tensors, device, |weights| {
            Ok(Self {
                backbone: if warps { Backbone::within(weights, &config.encoder)? } else { None },
                model: Protrans::new(weights, &Config { encoder, ..config.clone() }, &parts.vocabulary)?,
            })
        })?)
    }

    /// What the model is given of a batch. `warps`: (pairs, patches, patches), how much of each of the prior's patches lies
    /// on each of the current film's.
    pub fn inputs(&self, [prior, current]: &[Tensor; 2], warps: Option<&Tensor>) -> Result<[Tensor; 2]> {
        Ok(match self.backbone.as_ref().zip(warps) {
            Some((backbone, warps)) => {
                [warps.matmul(&backbone.forward(prior)?.contiguous()?)?, backbone.forward(current)?]
            }
            None => [prior.clone(), current.clone()],
        })
    }
}
