//! From an image's many patches to its few tokens: the [`paper`]'s two layers, with our additions before and beside them.

mod adapter;
mod finding_maps;
mod paper;

use candle_core::Tensor;
use nn::{Pass, Result, Weights};

use crate::Config;
use adapter::Adapter;
pub(crate) use finding_maps::Evidence;
use finding_maps::FindingMaps;
use paper::TokenMixer;

pub(crate) struct Projection {
    adapter: Adapter,
    mixer: TokenMixer,
    finding_maps: Option<FindingMaps>,
}

impl Projection {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let adapter = Adapter::new(weights, config)?;
        let finding_maps =
            (config.projection.finding_width > 0).then(|| FindingMaps::new(&weights.at("findings"), config));
        Ok(Self {
            mixer: TokenMixer::new(weights, config, adapter.width)?,
            adapter,
            finding_maps: finding_maps.transpose()?,
        })
    }

    /// `features`: (images, patches, feature_width). Returns (images, tokens, width), and what any finding maps saw.
    pub fn forward(&self, features: &Tensor, pass: &Pass) -> Result<(Tensor, Option<Evidence>)> {
        let features = self.adapter.prepare(features, pass)?;
        let tokens = self.mixer.forward(&self.adapter.forward(&features)?)?;
        let Some(maps) = &self.finding_maps else { return Ok((tokens, None)) };
        let evidence = maps.forward(&features)?;
        Ok((tokens.broadcast_add(&maps.embed(&evidence, pass)?)?, Some(evidence)))
    }
}
