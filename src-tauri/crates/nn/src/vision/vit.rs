//! ViT and DINOv2 (<https://huggingface.co/docs/transformers/model_doc/vit> and `dinov2`), for grey pictures of one
//! fixed size. Once DINOv2's layer scales are folded in, they are the same network.

use candle_core::{D, Device, Tensor};

use super::{EncoderConfig, Family};
use crate::layers::Frozen;
use crate::published::Import;
use crate::{BlockStyle, Init, Linear, Pass, Precision, Result, Stack, Tensors, Weights};

pub(super) struct Vit {
    patch_embedding: Linear,
    /// (1, 1, width), with its position added.
    class_token: Tensor,
    /// (patches, width)
    positions: Tensor,
    stack: Stack,
    patch_size: usize,
    feature_layers: Vec<usize>,
}

impl Vit {
    pub fn new(weights: &Weights, config: &EncoderConfig) -> Result<Self> {
        let EncoderConfig { width, patch_size, .. } = *config;
        let epsilon = if config.family == Family::Vit { 1e-12 } else { 1e-6 };
        Ok(Self {
            patch_embedding: Linear::new(&weights.at("patch_embedding"), patch_size * patch_size, width)?,
            class_token: weights.take("class_token", (1, 1, width), Init::Normal(0.02))?,
            positions: weights.take("positions", (config.patches(), width), Init::Normal(0.02))?,
            stack: Stack::new(weights, &config.last_stage().stack(), &BlockStyle { epsilon, ..BlockStyle::default() })?,
            patch_size,
            feature_layers: config.feature_layers.clone(),
        })
    }

    /// The blocks that are never run are dropped.
    pub fn freeze(&mut self, precision: Precision) -> Result<()> {
        let form = Frozen::at(precision, self.positions.dim(1)?);
        self.patch_embedding.freeze(Frozen::Floats)?;
        self.stack.blocks.truncate(self.depth());
        self.stack.blocks.iter_mut().try_for_each(|block| block.freeze(form))
    }

    fn depth(&self) -> usize {
        self.feature_layers.iter().copied().max().unwrap_or(0)
    }

    /// `pixels`: (images, size, size) in 0..1. Returns (images, patches, feature_width).
    pub fn forward(&self, pixels: &Tensor) -> Result<Tensor> {
        let (images, size, _) = pixels.dims3()?;
        let (side, grid) = (self.patch_size, size / self.patch_size);
        let patches = pixels.reshape((images, grid, side, grid, side))?.transpose(2, 3)?; // (images, grid, grid, side, side)
        let patches = patches.reshape((images, grid * grid, side * side))?;
        let embedded = self.patch_embedding.forward(&patches)?.broadcast_add(&self.positions)?;
        let mut tokens = Tensor::cat(&[self.class_token.repeat((images, 1, 1))?, embedded], 1)?; // (images, 1 + patches, width)
        let mut features = Vec::new();
        for (layer, block) in (1..=self.depth()).zip(&self.stack.blocks) {
            tokens = block.forward(&tokens, None, &Pass::inference())?;
            if self.feature_layers.contains(&layer) {
                features.push(self.stack.normalise(&tokens.narrow(1, 1, grid * grid)?)?);
            }
        }
        Ok(Tensor::cat(&features, D::Minus1)?)
    }
}

/// One publisher's names.
struct Names {
    root: &'static str,
    patch_embedding: &'static str,
    class_token: &'static str,
    positions: &'static str,
    blocks: &'static str,
    /// One layer for query, key and value, or one for each.
    projections: &'static [&'static str],
    /// Of [`BLOCK_LAYERS`].
    layers: [&'static str; 5],
    /// The layer of ours that each layer scale follows.
    scales: &'static [[&'static str; 2]],
    norm: &'static str,
}

const BLOCK_LAYERS: [&str; 5] = ["attention.norm", "attention.output", "mlp_norm", "mlp.up", "mlp.down"];
const PROJECTIONS: [&str; 3] = ["attention.query", "attention.key", "attention.value"];

const VIT: Names = Names {
    root: "vit.",
    patch_embedding: "embeddings.patch_embeddings.projection",
    class_token: "embeddings.cls_token",
    positions: "embeddings.position_embeddings",
    blocks: "encoder.layer.",
    projections: &["attention.attention.query", "attention.attention.key", "attention.attention.value"],
    layers: ["layernorm_before", "attention.output.dense", "layernorm_after", "intermediate.dense", "output.dense"],
    scales: &[],
    norm: "layernorm",
};
const DINOV2: Names = Names {
    root: "dinov2.",
    layers: ["norm1", "attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2"],
    scales: &[["attention.output", "layer_scale1.lambda1"], ["mlp.down", "layer_scale2.lambda1"]],
    ..VIT
};
const TIMM: Names = Names {
    root: "",
    patch_embedding: "patch_embed.proj",
    class_token: "cls_token",
    positions: "pos_embed",
    blocks: "blocks.",
    projections: &["attn.qkv"],
    layers: ["norm1", "attn.proj", "norm2", "mlp.fc1", "mlp.fc2"],
    scales: &[],
    norm: "norm",
};

/// Turns published tensors into ours. Whatever is constant is folded in once: the layer scales, the copying of grey to
/// three normalised channels, and the resampling of the positions.
pub(super) fn import(published: Tensors, config: &EncoderConfig) -> Result<Tensors> {
    let names = match config.family {
        Family::Dinov2 => DINOV2,
        Family::TimmVit => TIMM,
        _ => VIT,
    };
    let mut import = Import::new(published, names.root);

    let [kernel, bias] = import.get_layer(names.patch_embedding)?;
    let per_channel = |values: [f32; 3]| Tensor::from_slice(&values, (3, 1), &Device::Cpu);
    let kernel = kernel.flatten_from(2)?.broadcast_div(&per_channel(config.deviation)?)?; // (width, 3, side * side)
    let of_mean = kernel.broadcast_mul(&per_channel(config.mean)?)?.sum((1, 2))?; // (width)
    import.put_layer("patch_embedding", [kernel.sum(1)?, (bias - of_mean)?])?;

    let positions = import.get(names.positions)?; // (1, 1 + published patches, width)
    import.put("class_token", (import.get(names.class_token)? + positions.narrow(1, 0, 1)?)?)?;
    let patch_positions = positions.narrow(1, 1, positions.dim(1)?.saturating_sub(1))?.squeeze(0)?;
    import.put("positions", resample(&patch_positions, config.grid())?)?;

    import.blocks(["blocks.", names.blocks], config.layers, |import, block @ [ours, theirs]| {
        import.rename(block, &std::array::from_fn::<_, 5, _>(|index| [BLOCK_LAYERS[index], names.layers[index]]))?;
        for (parts, name) in PROJECTIONS.chunks(PROJECTIONS.len() / names.projections.len()).zip(names.projections) {
            import.put_split(ours, parts, import.get_layer(&format!("{theirs}{name}"))?)?;
        }
        names.scales.iter().try_for_each(|[layer, scale]| {
            import.scale(&format!("{ours}{layer}"), &import.get(&format!("{theirs}{scale}"))?)
        })
    })?;
    import.rename(["", ""], &[["norm", names.norm]])?;
    Ok(import.ours)
}

/// PyTorch's bicubic resampling without aligned corners, of (from * from, width) to (to * to, width).
fn resample(positions: &Tensor, to: usize) -> Result<Tensor> {
    const SHARPNESS: f32 = -0.75;
    let cubic = |distance: f32| match distance.abs() {
        near @ ..=1.0 => ((SHARPNESS + 2.0) * near - (SHARPNESS + 3.0)) * near * near + 1.0,
        far => SHARPNESS * (((far - 5.0) * far + 8.0) * far - 4.0),
    };
    let (count, width) = positions.dims2()?;
    let from = count.isqrt().max(1);
    let mut taps = vec![0.0; to * from];
    for (target, row) in taps.chunks_mut(from).enumerate() {
        let centre = (target as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        for source in (-1..=2).map(|offset| centre.floor() + offset as f32) {
            row[(source.max(0.0) as usize).min(from - 1)] += cubic(centre - source);
        }
    }
    let taps = Tensor::from_vec(taps, (to, from), &Device::Cpu)?;
    let rows = taps.matmul(&positions.reshape((from, from * width))?)?.reshape((to, from, width))?;
    Ok(taps.broadcast_matmul(&rows)?.reshape((to * to, width))?)
}
