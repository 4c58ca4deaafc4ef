//! DenseNet (Huang et al., CVPR 2017) on one grey channel, for inference alone.

use candle_core::Tensor;
use nn::{Error, Init, Result, Weights};

use super::ClassifierConfig;

const LARGEST_IMAGE: usize = 1024;

pub(super) struct DenseNet {
    /// (channels, 1, 7, 7)
    stem: Tensor,
    stem_norm: Norm,
    blocks: Vec<Block>,
    last_norm: Norm,
    /// (findings, channels) and (findings, 1)
    output: [Tensor; 2],
}

struct Block {
    layers: Vec<[Convolution; 2]>,
    /// The last block has none.
    transition: Option<Convolution>,
}

/// A batch norm with its statistics folded in, and the ReLU that always follows it. Each is (1, channels, 1, 1).
struct Norm {
    scale: Tensor,
    shift: Tensor,
}

struct Convolution {
    norm: Norm,
    /// (outputs, inputs, side, side)
    filter: Tensor,
}

impl DenseNet {
    pub fn new(weights: &Weights, config: &ClassifierConfig) -> Result<Self> {
        let ClassifierConfig { block_config, growth_rate: growth, image_size, .. } = config;
        let least_size = 2_usize.saturating_pow(block_config.len() as u32 + 1);
        Error::unless_all([(
            (least_size..=LARGEST_IMAGE).contains(image_size),
            "The classifier's image_size must leave its last block a cell, and be at most 1024",
        )])?;
        let (features, narrow) = (weights.at("features"), config.bn_size * growth);
        let (mut channels, mut blocks) = (config.num_init_features, Vec::new());
        let stem = features.take("conv0.weight", (channels, 1, 7, 7), Init::Normal(0.1))?;
        let stem_norm = Norm::new(&features.at("norm0"), channels)?;
        for (&depth, number) in block_config.iter().zip(1..) {
            let mut layers = Vec::new();
            for layer in (1..=depth).map(|layer| features.at(format!("denseblock{number}.denselayer{layer}"))) {
                let squeeze = Convolution::new(&layer, "1", [narrow, channels, 1])?;
                layers.push([squeeze, Convolution::new(&layer, "2", [*growth, narrow, 3])?]);
                channels += growth;
            }
            let mut transition = None;
            if number < block_config.len() {
                let weights = features.at(format!("transition{number}"));
                transition = Some(Convolution::new(&weights, "", [channels / 2, channels, 1])?);
                channels /= 2;
            }
            blocks.push(Block { layers, transition });
        }
        let (output, findings) = (weights.at("classifier"), config.findings.len());
        let output = [
            output.take("weight", (findings, channels), Init::Normal(0.1))?,
            output.take("bias", findings, Init::Constant(0.0))?.unsqueeze(1)?,
        ];
        Ok(Self { stem, stem_norm, blocks, last_norm: Norm::new(&features.at("norm5"), channels)?, output })
    }

    /// `square`: (size, size). Returns each finding's logit on each cell: (findings, cells).
    pub fn forward(&self, square: &Tensor) -> Result<Tensor> {
        let grid = self.stem_norm.forward(&square.unsqueeze(0)?.unsqueeze(0)?.conv2d(&self.stem, 3, 2, 1, 1)?)?;
        // Nothing is negative after a ReLU, so zeros pad as minus infinity would.
        let mut grid = grid.pad_with_zeros(2, 1, 1)?.pad_with_zeros(3, 1, 1)?.max_pool2d_with_stride(3, 2)?;
        for Block { layers, transition } in &self.blocks {
            for [squeeze, grow] in layers {
                grid = Tensor::cat(&[&grid, &grow.forward(&squeeze.forward(&grid)?)?], 1)?; // (1, channels, side, side)
            }
            if let Some(transition) = transition {
                grid = transition.forward(&grid)?.avg_pool2d(2)?;
            }
        }
        let cells = self.last_norm.forward(&grid)?.squeeze(0)?.flatten_from(1)?; // (channels, cells)
        let [weight, bias] = &self.output;
        Ok(weight.matmul(&cells.contiguous()?)?.broadcast_add(bias)?)
    }
}

impl Norm {
    fn new(weights: &Weights, channels: usize) -> Result<Self> {
        let take = |name, start| -> Result<_> {
            Ok(weights.take(name, channels, Init::Constant(start))?.reshape((1, channels, 1, 1))?)
        };
        Ok(Self { scale: take("scale", 1.0)?, shift: take("shift", 0.0)? })
    }

    fn forward(&self, grid: &Tensor) -> Result<Tensor> {
        Ok(grid.broadcast_mul(&self.scale)?.broadcast_add(&self.shift)?.relu()?)
    }
}

impl Convolution {
    fn new(weights: &Weights, number: &str, [outputs, inputs, side]: [usize; 3]) -> Result<Self> {
        Ok(Self {
            norm: Norm::new(&weights.at(format!("norm{number}")), inputs)?,
            filter: weights.take(&format!("conv{number}.weight"), (outputs, inputs, side, side), Init::Normal(0.1))?,
        })
    }

    fn forward(&self, grid: &Tensor) -> Result<Tensor> {
        Ok(self.norm.forward(grid)?.conv2d(&self.filter, self.filter.dim(3)? / 2, 1, 1, 1)?)
    }
}
