//! The progression encoder: spatiotemporal blocks over the sequence prior, progression map, current.

use candle_core::Tensor;
use nn::{Attention, Block, BlockStyle, Init, LayerNorm, Linear, Pass, Result, Weights};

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
    blocks: Vec<(Attention, Block)>,
    norm: LayerNorm,
}

impl ProgressionEncoder {
    pub fn new(weights: &Weights, model: &Config) -> Result<Self> {
        let (config, patches) = (&model.progression, model.encoder.patches());
        let (width, style) = (config.width, BlockStyle::default());
        let block = |index: usize| {
            let weights = weights.at("blocks").at(index);
            Ok((
                Attention::new(&weights.at("temporal"), config, &style)?,
                Block::new(&weights.at("spatial"), config, &style)?,
            ))
        };
        Ok(Self {
            forward_map: weights.take("forward_map", (patches, width), Init::Normal(0.02))?,
            reversed_map: weights.take("reversed_map", (patches, width), Init::Normal(0.02))?,
            difference: model.difference.then(|| Linear::new(&weights.at("difference"), width, width)).transpose()?,
            positions: weights.take(
                "positions",
                (FRAMES, patches, width),
                Init::Values(starting_positions(patches, width)),
            )?,
            blocks: (0..config.layers).map(block).collect::<Result<_>>()?,
            norm: LayerNorm::new(&weights.at("norm"), width, style.epsilon)?,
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
        let mut tokens = stacked.broadcast_add(&self.positions)?; // (batch, frames, patches, width)
        let (batch, _, patches, width) = tokens.dims4()?;
        for (temporal, spatial) in &self.blocks {
            let by_patch = tokens.transpose(1, 2)?.reshape((batch * patches, FRAMES, width))?;
            let by_patch = temporal.forward(&by_patch, None, pass)?.reshape((batch, patches, FRAMES, width))?;
            let by_frame = by_patch.transpose(1, 2)?.reshape((batch * FRAMES, patches, width))?;
            tokens = spatial.forward(&by_frame, None, pass)?.reshape((batch, FRAMES, patches, width))?;
        }
        let split = |sequence: Tensor| {
            let frame = |index: usize| sequence.get_on_dim(1, index)?.contiguous();
            Ok(Frames { first: frame(0)?, progression: frame(1)?, second: frame(2)? })
        };
        self.norm.forward(&tokens)?.chunk(N, 0)?.into_iter().map(split).collect()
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
