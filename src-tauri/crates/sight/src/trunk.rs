//! From an encoder's patches to features of our own, each of which has seen its neighbourhood.

use candle_core::Tensor;
use nn::kernels::{Activation, DEPTHWISE_SIDE, activate, depthwise};
use nn::{EncoderConfig, Init, LayerNorm, Linear, Mlp, Pass, Result, Weights};

use crate::config::TrunkConfig;

pub(crate) struct Trunk {
    input: Linear,
    /// (patches, width)
    places: Tensor,
    blocks: Vec<Block>,
    grid: usize,
    channel_dropout: f32,
}

/// A residual depthwise convolution and MLP, as in ConvNeXt.
struct Block {
    /// (9, width)
    filter: Tensor,
    bias: Tensor,
    norm: LayerNorm,
    mlp: Mlp,
}

impl Trunk {
    pub fn new(weights: &Weights, config: TrunkConfig, encoder: &EncoderConfig) -> Result<Self> {
        let width = config.width;
        let block = |weights: Weights| {
            Ok(Block {
                filter: weights.take("filter", (DEPTHWISE_SIDE.pow(2), width), Init::Normal(0.3))?,
                bias: weights.take("bias", width, Init::Constant(0.0))?,
                norm: LayerNorm::new(&weights.at("norm"), width, 1e-5)?,
                mlp: Mlp::new(&weights.at("mlp"), [width; 3], Activation::Gelu, 0.5)?,
            })
        };
        Ok(Self {
            input: Linear::new(&weights.at("input"), encoder.feature_width(), width)?,
            places: weights.take("places", (encoder.patches(), width), Init::Normal(0.02))?,
            blocks: (0..config.blocks).map(|index| block(weights.at("blocks").at(index))).collect::<Result<_>>()?,
            grid: encoder.grid(),
            channel_dropout: config.channel_dropout,
        })
    }

    /// `features`: (images, patches, feature_width). Returns (images, patches, width).
    pub fn forward(&self, features: &Tensor, pass: &Pass) -> Result<Tensor> {
        let input = self.input.forward(&pass.channel_dropout(features, self.channel_dropout)?)?;
        let mut patches = activate(&input.broadcast_add(&self.places)?, Activation::Gelu)?;
        let (images, _, width) = patches.dims3()?;
        for Block { filter, bias, norm, mlp } in &self.blocks {
            let around = depthwise(&patches.reshape((images, self.grid, self.grid, width))?, filter, bias, 1)?;
            patches = (&patches + mlp.forward(&norm.forward(&around)?)?.reshape(patches.shape())?)?;
        }
        Ok(patches)
    }
}
