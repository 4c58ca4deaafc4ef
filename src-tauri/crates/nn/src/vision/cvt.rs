//! CvT (<https://huggingface.co/docs/transformers/model_doc/cvt>), for grey pictures.
//!
//! Its batch norms keep their published statistics, in training too, and so are folded into the filters before them.
//! Statistics of a batch would let a patient's later image reach an earlier one.

use candle_core::{D, Device, Tensor};

use super::{EncoderConfig, Family, StageConfig};
use crate::kernels::{Activation, plain};
use crate::layers::Frozen;
use crate::published::Import;
use crate::{Block, BlockStyle, Init, LayerNorm, Linear, Pass, Result, Tensors, Weights};

const COLOURS: usize = 3;
/// Of the layer norms and of the batch norms.
const EPSILON: f32 = 1e-5;

/// The side, stride and padding of the convolution that opens a stage.
fn window(stage: usize) -> [usize; 3] {
    if stage == 0 { [7, 4, 2] } else { [3, 2, 1] }
}

/// The pixels along one side of a patch of the last of `stages`.
pub(super) fn patch_size(stages: usize) -> usize {
    (0..stages).map(|stage| window(stage)[1]).fold(1, usize::saturating_mul)
}

pub(super) struct Cvt {
    /// Each (colours).
    mean: Tensor,
    deviation: Tensor,
    stages: Vec<Stage>,
}

struct Stage {
    window: [usize; 3],
    /// The opening convolution, as a layer over each window's values.
    embedding: Linear,
    norm: LayerNorm,
    /// (1, 1, width), in the last stage alone.
    class_token: Option<Tensor>,
    blocks: Vec<Block>,
}

impl Cvt {
    pub fn new(weights: &Weights, config: &EncoderConfig) -> Result<Self> {
        let activation = if config.family == Family::OriginalCvt { Activation::QuickGelu } else { Activation::Gelu };
        let style = BlockStyle { activation, epsilon: EPSILON, convolutions: true, ..BlockStyle::default() };
        let sizes = config.stages();
        let stage = |(index, size): (usize, &StageConfig)| {
            let (weights, window) = (weights.at("stages").at(index), window(index));
            let channels = index.checked_sub(1).map_or(COLOURS, |previous| sizes[previous].width);
            let class_token = || weights.take("class_token", (1, 1, size.width), Init::Normal(0.02));
            let block = |layer| Block::new(&weights.at("blocks").at(layer), &size.stack(), &style);
            Ok(Stage {
                window,
                embedding: Linear::new(&weights.at("embedding"), window[0].pow(2) * channels, size.width)?,
                norm: LayerNorm::new(&weights.at("norm"), size.width, EPSILON)?,
                class_token: (index + 1 == sizes.len()).then(class_token).transpose()?,
                blocks: (0..size.layers).map(block).collect::<Result<_>>()?,
            })
        };
        Ok(Self {
            mean: Tensor::new(&config.mean, weights.device())?,
            deviation: Tensor::new(&config.deviation, weights.device())?,
            stages: sizes.iter().enumerate().map(stage).collect::<Result<_>>()?,
        })
    }

    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        self.stages.iter_mut().flat_map(|stage| &mut stage.blocks).try_for_each(|block| block.freeze(form))
    }

    /// `pixels`: (images, size, size) in 0..1. Returns (images, patches, width).
    pub fn forward(&self, pixels: &Tensor) -> Result<Tensor> {
        let colours = pixels.unsqueeze(3)?.broadcast_sub(&self.mean)?.broadcast_div(&self.deviation)?;
        Ok(self.stages.iter().try_fold(colours, |grid, stage| stage.forward(&grid))?.flatten(1, 2)?)
    }
}

impl Stage {
    /// (images, side, side, channels) to a smaller, wider grid.
    fn forward(&self, grid: &Tensor) -> Result<Tensor> {
        let windows = Tensor::cat(&plain::taps(grid, self.window)?, D::Minus1)?;
        let grid = self.norm.forward(&self.embedding.forward(&windows)?)?;
        let (images, rows, columns, _) = grid.dims4()?;
        let mut tokens = grid.flatten(1, 2)?; // (images, patches, width)
        if let Some(class_token) = &self.class_token {
            tokens = Tensor::cat(&[class_token.repeat((images, 1, 1))?, tokens], 1)?;
        }
        for block in &self.blocks {
            tokens = block.forward(&tokens, None, &Pass::inference())?;
        }
        Ok(tokens.narrow(1, usize::from(self.class_token.is_some()), rows * columns)?.reshape(grid.shape())?)
    }
}

const BLOCK_LAYERS: [[&str; 2]; 8] = [
    ["attention.norm", "layernorm_before"],
    ["attention.query", "attention.attention.projection_query"],
    ["attention.key", "attention.attention.projection_key"],
    ["attention.value", "attention.attention.projection_value"],
    ["attention.output", "attention.output.dense"],
    ["mlp_norm", "layernorm_after"],
    ["mlp.up", "intermediate.dense"],
    ["mlp.down", "output.dense"],
];

/// Parts of the original code's names, each with what `transformers` has in its place.
const ORIGINAL_NAMES: [[&str; 2]; 16] = [
    ["stage", "encoder.stages."],
    ["patch_embed.proj", "embedding.convolution_embeddings.projection"],
    ["patch_embed.norm", "embedding.convolution_embeddings.normalization"],
    ["blocks", "layers"],
    ["norm1", "layernorm_before"],
    ["norm2", "layernorm_after"],
    [".conv.", ".convolution_projection.convolution."],
    [".bn.", ".convolution_projection.normalization."],
    ["conv_proj_", "convolution_proj_"],
    ["proj_q", "projection_query"],
    ["proj_k", "projection_key"],
    ["proj_v", "projection_value"],
    ["attn.proj.", "attention.output.dense."],
    ["attn", "attention.attention"],
    ["mlp.fc1", "intermediate.dense"],
    ["mlp.fc2", "output.dense"],
];

pub(super) fn from_original_names(published: Tensors) -> Tensors {
    let rename =
        |name: String| ORIGINAL_NAMES.iter().fold(name, |name, [original, usual]| name.replace(original, usual));
    published.into_iter().map(|(name, tensor)| (rename(name), tensor)).collect()
}

/// Turns the tensors of a `transformers` `CvtModel` into ours.
pub(super) fn import(published: Tensors, config: &EncoderConfig) -> Result<Tensors> {
    let (mut import, sizes) = (Import::new(published, "cvt."), config.stages());
    for (index, size) in sizes.iter().enumerate() {
        let (ours, theirs) = (format!("stages.{index}."), format!("encoder.stages.{index}."));
        let stem = format!("{theirs}embedding.convolution_embeddings.");
        let [kernel, bias] = import.get_layer(&format!("{stem}projection"))?; // (width, channels, side, side)
        import.put_layer(&format!("{ours}embedding"), [kernel.permute((0, 2, 3, 1))?.flatten_from(1)?, bias])?;
        import.rename([&ours, &stem], &[["norm", "normalization"]])?;
        if index + 1 == sizes.len() {
            import.put(&format!("{ours}class_token"), import.get(&format!("{theirs}cls_token"))?)?;
        }
        // CvT divides scores by the root of the whole width, where our attention takes a head's.
        let rest_of_root = Tensor::new(&[(size.heads as f32).sqrt().recip()], &Device::Cpu)?;
        import.blocks([&format!("{ours}blocks."), &format!("{theirs}layers.")], size.layers, |import, block| {
            import.rename(block, &BLOCK_LAYERS)?;
            import.scale(&format!("{}attention.query", block[0]), &rest_of_root)?;
            ["query", "key", "value"].into_iter().try_for_each(|role| {
                let name = format!("{}attention.attention.convolution_projection_{role}", block[1]);
                let filter = normalised_filter(import, &format!("{name}.convolution_projection"))?;
                import.put_layer(&format!("{}attention.convolutions.{role}", block[0]), filter)
            })
        })?;
    }
    Ok(import.ours)
}

/// A depthwise convolution and its batch norm, as one weight of (9, width) and one bias.
fn normalised_filter(import: &Import, name: &str) -> Result<[Tensor; 2]> {
    let part = |part: &str| import.get(&format!("{name}.{part}"));
    let [scale, shift] = import.get_layer(&format!("{name}.normalization"))?;
    let scale = (scale / (part("normalization.running_var")? + f64::from(EPSILON))?.sqrt()?)?;
    let weight = part("convolution.weight")?.flatten_from(1)?.t()?.broadcast_mul(&scale)?;
    Ok([weight, (shift - (part("normalization.running_mean")? * scale)?)?])
}
