//! The ways from tokens into the space that images and texts share, and from one state to the other.

use candle_core::Tensor;
use nn::kernels::Activation;
use nn::losses::unit;
use nn::{Linear, Mlp, Result, Weights};

use crate::Config;

/// A linear layer, or two with a ReLU between them.
pub(crate) struct Head {
    hidden: Option<Linear>,
    output: Linear,
}

impl Head {
    pub fn new(weights: &Weights, inputs: usize, config: &Config) -> Result<Self> {
        let hidden = Some(config.head_width).filter(|&width| width > 0);
        Ok(Self {
            hidden: hidden.map(|width| Linear::new(&weights.at("hidden"), inputs, width)).transpose()?,
            output: Linear::new(weights, hidden.unwrap_or(inputs), config.alignment_width)?,
        })
    }

    /// (.., inputs) to unit vectors of (.., aligned).
    pub fn forward(&self, tokens: &Tensor) -> Result<Tensor> {
        match &self.hidden {
            Some(hidden) => unit(&self.output.forward(&hidden.forward(tokens)?.relu()?)?),
            None => unit(&self.output.forward(tokens)?),
        }
    }
}

/// Rebuilds one image's token from the other's and the progression token; training alone uses it.
pub(crate) enum Reconstruction {
    /// Reads the two side by side, in both directions.
    Joined(Mlp),
    /// The authors' code: a layer for each direction reads their sum.
    Summed([Linear; 2]),
}

impl Reconstruction {
    pub fn new(weights: &Weights, config: &Config) -> Result<Self> {
        let width = config.progression.width;
        let layer = |name| Linear::new(&weights.at(name), width, width);
        Ok(match config.summed_reconstruction {
            true => Self::Summed([layer("forward")?, layer("reversed")?]),
            false => Self::Joined(Mlp::new(weights, [2 * width, width, width], Activation::Gelu, 1.0)?),
        })
    }

    /// `state` and `progression`: (tokens, width), as is the result. `direction` is 0 for forward and 1 for reversed.
    pub fn forward(&self, state: &Tensor, progression: &Tensor, direction: usize) -> Result<Tensor> {
        match self {
            Self::Joined(mlp) => mlp.forward(&Tensor::cat(&[state, progression], 1)?),
            Self::Summed(layers) => layers[direction].forward(&(state + progression)?),
        }
    }
}
