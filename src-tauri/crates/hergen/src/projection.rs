//! From an image's many patches to its few tokens.

use candle_core::Tensor;
use nn::kernels::{Activation, activate};
use nn::{Init, Linear, Pass, Result, Standardiser, Weights};

use crate::Config;
use crate::finding_maps::{Evidence, FindingMaps};

pub(crate) struct Projection {
    standardiser: Option<Standardiser>,
    adapter: Option<Linear>,
    /// The paper's 1x1 convolution over the token axis: (tokens, patches).
    mixing: Tensor,
    output: Linear,
    /// That convolution's bias, widened to a vector so that a token knows its place: (tokens, width).
    places: Tensor,
    finding_maps: Option<FindingMaps>,
    feature_dropout: f32,
    channel_dropout: f32,
}

impl Projection {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let (features, width) = (config.encoder.feature_width(), config.decoder.width);
        let (tokens, adapter_width) = (config.projection.tokens, config.projection.adapter_width);
        let adapter = (adapter_width > 0).then(|| Linear::new(&weights.at("adapter"), features, adapter_width));
        let finding_maps =
            (config.projection.finding_width > 0).then(|| FindingMaps::new(&weights.at("findings"), config));
        let pooling = Init::Values(local_pooling(tokens, config.encoder.grid()));
        Ok(Self {
            output: Linear::new(
                &weights.at("output"),
                if adapter.is_some() { adapter_width } else { features },
                width,
            )?,
            adapter: adapter.transpose()?,
            standardiser: config.projection.standardise.then(|| Standardiser::new(weights, features)).transpose()?,
            mixing: weights.take("mixing", (tokens, config.encoder.patches()), pooling)?,
            places: weights.take("places", (tokens, width), Init::Normal(0.2))?,
            finding_maps: finding_maps.transpose()?,
            feature_dropout: config.projection.feature_dropout,
            channel_dropout: config.projection.channel_dropout,
        })
    }

    /// `features`: (images, patches, feature_width). Returns (images, tokens, width), and what any finding maps saw.
    pub fn forward(&self, features: &Tensor, pass: &Pass) -> Result<(Tensor, Option<Evidence>)> {
        let features = self.standardiser.as_ref().map_or(Ok(features.clone()), |it| it.forward(features))?;
        let features = pass.dropout(&pass.channel_dropout(&features, self.channel_dropout)?, self.feature_dropout)?;
        let patches = match &self.adapter {
            Some(adapter) => activate(&adapter.forward(&features)?, Activation::Gelu)?,
            None => features.clone(),
        };
        let mixed = self.mixing.broadcast_matmul(&patches)?; // (images, tokens, adapter or feature width)
        let tokens = self.output.forward(&mixed)?.broadcast_add(&self.places)?;
        let Some(maps) = &self.finding_maps else { return Ok((tokens, None)) };
        let evidence = maps.forward(&features)?;
        Ok((tokens.broadcast_add(&maps.embed(&evidence, pass)?)?, Some(evidence)))
    }
}

/// (tokens, patches) weights under which each token starts as the blurred mean of one region of the image. A random
/// start would smear a small finding over all tokens.
fn local_pooling(tokens: usize, grid: usize) -> Vec<f32> {
    let side = (tokens as f32).sqrt().ceil() as usize;
    let centre = |index: usize, side: usize| [index % side, index / side].map(|at| (at as f32 + 0.5) / side as f32);
    let region = |token: usize| {
        let [x, y] = centre(token, side);
        let nearness =
            |[patch_x, patch_y]: [f32; 2]| (-3.0 * (side as f32 * (patch_x - x).hypot(patch_y - y)).powi(2)).exp();
        let weights: Vec<f32> = (0..grid * grid).map(|patch| nearness(centre(patch, grid))).collect();
        let total: f32 = weights.iter().sum();
        weights.into_iter().map(move |weight| weight / total)
    };
    (0..tokens).flat_map(region).collect()
}
