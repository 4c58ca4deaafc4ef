//! The paper's encoder projection: a 1x1 convolution over the token axis, then a linear layer. It comes before the paper's
//! equation 1, and has no number of its own.

use candle_core::Tensor;
use nn::{Init, Linear, Result, Weights};

use crate::Config;

pub(super) struct TokenMixer {
    /// The convolution: (tokens, patches).
    mixing: Tensor,
    output: Linear,
    /// The convolution's bias, widened to a vector so that a token knows its place: (tokens, width).
    places: Tensor,
}

impl TokenMixer {
    pub fn new(weights: &Weights, config: &Config, patch_width: usize) -> Result<Self> {
        let (tokens, width) = (config.projection.tokens, config.decoder.width);
        let pooling = Init::Values(local_pooling(tokens, config.encoder.grid()));
        Ok(Self {
            mixing: weights.take("mixing", (tokens, config.encoder.patches()), pooling)?,
            output: Linear::new(&weights.at("output"), patch_width, width)?,
            places: weights.take("places", (tokens, width), Init::Normal(0.2))?,
        })
    }

    /// (images, patches, patch_width) to (images, tokens, width).
    pub fn forward(&self, patches: &Tensor) -> Result<Tensor> {
        Ok(self.output.forward(&self.mixing.broadcast_matmul(patches)?)?.broadcast_add(&self.places)?)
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
