//! The progression encoder: spatiotemporal blocks over the sequence prior, progression map, current.

use candle_core::Tensor;
use nn::kernels::add_to_each;
use nn::{Attention, Block, BlockStyle, Frozen, Init, LayerNorm, Linear, Mlp, Pass, Result, StackConfig, Weights};

use crate::Config;

const FRAMES: usize = 3;

/// Which of the two learned progression maps stands between the images.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Reversed,
}

/// The three frames after the encoder, each (pairs, patches, width).
pub(crate) struct Frames {
    pub first: Tensor,
    pub progression: Tensor,
    pub second: Tensor,
}

pub(crate) struct ProgressionEncoder {
    /// (patches, width), as is `reversed_map`.
    forward_map: Tensor,
    reversed_map: Tensor,
    difference: Option<Linear>,
    /// (frames, patches, width)
    positions: Tensor,
    /// Each is attention over the three frames of one patch, then a block over the patches of one frame.
    blocks: Vec<(Attention, Spatial)>,
    norm: Option<LayerNorm>,
}

/// Attention and an MLP.
#[expect(clippy::large_enum_variant, reason = "a model has a few, all of one kind")]
enum Spatial {
    /// A norm before each.
    TwoNorms(Block),
    /// The authors' code: one norm after the attention, from whose output the MLP's residual starts.
    SingleNorm { attention: Attention, mlp: Mlp, dropout: f32 },
}

impl Spatial {
    fn with_single_norm(weights: &Weights, config: &StackConfig, style: BlockStyle) -> Result<Self> {
        let widths = [config.width, config.width * config.mlp_ratio, config.width];
        Ok(Self::SingleNorm {
            attention: Attention::new(&weights.at("attention"), config, &BlockStyle { norm_after: true, ..style })?,
            mlp: Mlp::new(&weights.at("mlp"), widths, style.activation, style.residual_gain)?,
            dropout: config.dropout,
        })
    }

    /// `tokens`: (batch, patches, width).
    fn forward(&self, tokens: &Tensor, pass: &Pass) -> Result<Tensor> {
        match self {
            Self::TwoNorms(block) => block.forward(tokens, None, pass),
            Self::SingleNorm { attention, mlp, dropout } => {
                let normed = attention.forward(tokens, None, pass)?;
                mlp.added_to(&normed, &normed, *dropout, pass)
            }
        }
    }
}

impl ProgressionEncoder {
    pub fn new(weights: &Weights, model: &Config) -> Result<Self> {
        let (config, patches) = (&model.progression, model.encoder.patches());
        let (width, style) = (config.width, BlockStyle::default());
        let block = |index: usize| {
            let weights = weights.at("blocks").at(index);
            let (temporal, spatial) = (weights.at("temporal"), weights.at("spatial"));
            Ok(match model.single_norm {
                true => (
                    Attention::without_norm(&temporal, config, &style)?,
                    Spatial::with_single_norm(&spatial, config, style)?,
                ),
                false => (
                    Attention::new(&temporal, config, &style)?,
                    Spatial::TwoNorms(Block::new(&spatial, config, &style)?),
                ),
            })
        };
        let (deviation, positions) = match model.random_start {
            true => (1.0, Init::Normal(1.0)),
            false => (0.02, Init::Values(starting_positions(patches, width))),
        };
        Ok(Self {
            forward_map: weights.take("forward_map", (patches, width), Init::Normal(deviation))?,
            reversed_map: weights.take("reversed_map", (patches, width), Init::Normal(deviation))?,
            difference: model.difference.then(|| Linear::new(&weights.at("difference"), width, width)).transpose()?,
            positions: weights.take("positions", (FRAMES, patches, width), positions)?,
            blocks: (0..config.layers).map(block).collect::<Result<_>>()?,
            norm: (!model.single_norm)
                .then(|| LayerNorm::new(&weights.at("norm"), width, style.epsilon))
                .transpose()?,
        })
    }

    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        self.blocks.iter_mut().try_for_each(|(temporal, spatial)| {
            temporal.freeze(form)?;
            match spatial {
                Spatial::TwoNorms(block) => block.freeze(form),
                Spatial::SingleNorm { attention, mlp, .. } => attention.freeze(form).and(mlp.freeze(form)),
            }
        })
    }

    /// Each sequence is two images of (pairs, patches, width) and the map between them. All run as one batch.
    pub fn forward<const N: usize>(
        &self,
        sequences: [(&Tensor, Direction, &Tensor); N],
        pass: &Pass,
    ) -> Result<Vec<Frames>> {
        let stack = |(first, direction, second): &(&Tensor, Direction, &Tensor)| {
            let map = match direction {
                Direction::Forward => &self.forward_map,
                Direction::Reversed => &self.reversed_map,
            };
            let map = match &self.difference {
                Some(difference) => difference.forward(&(*second - *first)?)?.broadcast_add(map)?,
                None => map.broadcast_as(first.shape())?.contiguous()?,
            };
            Ok(Tensor::stack(&[*first, &map, *second], 1)?)
        };
        let stacked = Tensor::cat(&sequences.iter().map(stack).collect::<Result<Vec<_>>>()?, 0)?;
        let mut tokens = add_to_each(&stacked, &self.positions)?; // (batch, frames, patches, width)
        let (batch, _, patches, width) = tokens.dims4()?;
        for (temporal, spatial) in &self.blocks {
            let by_patch = tokens.transpose(1, 2)?.reshape((batch * patches, FRAMES, width))?;
            let by_patch = temporal.forward(&by_patch, None, pass)?.reshape((batch, patches, FRAMES, width))?;
            let by_frame = by_patch.transpose(1, 2)?.reshape((batch * FRAMES, patches, width))?;
            tokens = spatial.forward(&by_frame, pass)?.reshape((batch, FRAMES, patches, width))?;
        }
        let split = |sequence: Tensor| {
            let frame = |index: usize| sequence.get_on_dim(1, index)?.contiguous();
            Ok(Frames { first: frame(0)?, progression: frame(1)?, second: frame(2)? })
        };
        let tokens = self.norm.as_ref().map_or(Ok(tokens.clone()), |norm| norm.forward(&tokens))?;
        tokens.chunk(N, 0)?.into_iter().map(split).collect()
    }
}

/// Waves over frame, column and row. From a random start, a small data set never learns which patches are neighbours,
/// and is slow to learn which image came first.
fn starting_positions(patches: usize, width: usize) -> Vec<f32> {
    let grid = patches.isqrt().max(1);
    let value = |index: usize| {
        let (frame, patch, channel) = (index / (patches * width), index / width % patches, index % width);
        let place =
            [frame as f32 / FRAMES as f32, (patch % grid) as f32 / grid as f32, (patch / grid) as f32 / grid as f32];
        let (half_turns, phase) = ((channel / 6 % 6 + 1) as f32, (channel / 3 % 2) as f32 / 2.0);
        (std::f32::consts::PI * (half_turns * place[channel % 3] + phase)).sin()
    };
    (0..FRAMES * patches * width).map(value).collect()
}
