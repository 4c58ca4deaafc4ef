//! The one attention layer and the one transformer block.

use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};

use crate::convolution::Convolutions;
use crate::kernels::{self, Activation};
use crate::layers::Frozen;
use crate::{Error, LayerNorm, Linear, Mlp, Pass, Precision, Result, Weights};

/// The size of a stack of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StackConfig {
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
    pub mlp_ratio: usize,
    pub dropout: f32,
}

/// What sets one family's blocks apart from another's.
#[derive(Clone, Copy)]
pub struct BlockStyle {
    pub activation: Activation,
    pub epsilon: f32,
    /// Scales the starting weights of each residual branch's last layer.
    pub residual_gain: f32,
    pub cross_attention: bool,
    /// BERT normalises after each residual sum; the others, before each branch.
    pub norm_after: bool,
    /// CvT's depthwise convolutions before query, key and value.
    pub convolutions: bool,
}

impl Default for BlockStyle {
    fn default() -> Self {
        Self {
            activation: Activation::Gelu,
            epsilon: 1e-5,
            residual_gain: 0.5,
            cross_attention: false,
            norm_after: false,
            convolutions: false,
        }
    }
}

/// A layer norm that stands at one of the two ends of a branch, or of a whole stack.
struct EndNorm {
    norm: LayerNorm,
    at_exit: bool,
}

impl EndNorm {
    fn new(weights: &Weights, config: &StackConfig, style: &BlockStyle, at_exit: bool) -> Result<Self> {
        Ok(Self { norm: LayerNorm::new(weights, config.width, style.epsilon)?, at_exit })
    }

    fn entry(&self, tokens: &Tensor) -> Result<Tensor> {
        if self.at_exit { Ok(tokens.clone()) } else { self.norm.forward(tokens) }
    }

    fn exit(&self, tokens: &Tensor) -> Result<Tensor> {
        if self.at_exit { self.norm.forward(tokens) } else { Ok(tokens.clone()) }
    }
}

/// Keys and values, each (batch, tokens, width).
pub(crate) struct Memory {
    keys: Tensor,
    values: Tensor,
}

impl Memory {
    /// Keeps the given rows of the batch, in that order.
    pub(crate) fn select(&self, rows: &Tensor) -> Result<Self> {
        Ok(Self { keys: self.keys.index_select(rows, 0)?, values: self.values.index_select(rows, 0)? })
    }

    fn followed_by(&self, later: &Self) -> Result<Self> {
        let keys = Tensor::cat(&[&self.keys, &later.keys], 1)?;
        Ok(Self { keys, values: Tensor::cat(&[&self.values, &later.values], 1)? })
    }
}

/// A residual attention layer.
pub struct Attention {
    norm: Option<EndNorm>,
    convolutions: Option<Convolutions>,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    heads: usize,
    dropout: f32,
}

impl Attention {
    pub fn new(weights: &Weights, config: &StackConfig, style: &BlockStyle) -> Result<Self> {
        let layer = Self::without_norm(weights, config, style)?;
        Ok(Self { norm: Some(EndNorm::new(&weights.at("norm"), config, style, style.norm_after)?), ..layer })
    }

    pub fn without_norm(weights: &Weights, config: &StackConfig, style: &BlockStyle) -> Result<Self> {
        let StackConfig { width, heads, dropout, .. } = *config;
        if !width.is_multiple_of(heads) {
            return Err(Error::Setting(format!("A width of {width} cannot be divided among {heads} heads")));
        }
        if !(0.0..1.0).contains(&dropout) {
            return Err(Error::Setting(format!("A dropout of {dropout} is not at least 0 and under 1")));
        }
        Ok(Self {
            norm: None,
            convolutions: style
                .convolutions
                .then(|| Convolutions::new(&weights.at("convolutions"), width))
                .transpose()?,
            query: Linear::new(&weights.at("query"), width, width)?,
            key: Linear::new(&weights.at("key"), width, width)?,
            value: Linear::new(&weights.at("value"), width, width)?,
            output: Linear::scaled(&weights.at("output"), width, width, style.residual_gain)?,
            heads,
            dropout,
        })
    }

    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        let Self { query, key, value, output, .. } = self;
        [query, key, value, output].into_iter().try_for_each(|layer| layer.freeze(form))
    }

    /// Self-attention. `tokens`: (batch, tokens, width). `bias`: see [`kernels::attention`].
    pub fn forward(&self, tokens: &Tensor, bias: Option<&Tensor>, pass: &Pass) -> Result<Tensor> {
        self.extend(tokens, &mut None, bias, pass)
    }

    /// Self-attention over `past` and `tokens`, which are then added to `past`.
    fn extend(&self, tokens: &Tensor, past: &mut Option<Memory>, bias: Option<&Tensor>, pass: &Pass) -> Result<Tensor> {
        let normed = self.entry(tokens)?;
        let [queries, keys, values] = match &self.convolutions {
            Some(convolutions) => {
                let [queries, keys, values] = convolutions.forward(&normed)?;
                [self.query.forward(&queries)?, self.key.forward(&keys)?, self.value.forward(&values)?]
            }
            None => Linear::forward_each([&self.query, &self.key, &self.value], &normed)?,
        };
        let own = Memory { keys, values };
        let all = match past.take() {
            Some(earlier) => earlier.followed_by(&own)?,
            None => own,
        };
        self.attend(tokens, &queries, past.insert(all), bias, pass)
    }

    /// Cross-attention. The rows of `tokens` that share a row of `memory`, such as one study's beams, must be adjacent:
    /// they are read as more queries of that row, so that the memory is never repeated.
    fn cross(&self, tokens: &Tensor, memory: &Memory, pass: &Pass) -> Result<Tensor> {
        let (batch, _, width) = memory.keys.dims3()?;
        let normed = self.entry(tokens)?;
        let queries = if normed.dim(0)? == batch { normed } else { normed.reshape((batch, (), width))? };
        self.attend(tokens, &self.query.forward(&queries)?, memory, None, pass)
    }

    fn entry(&self, tokens: &Tensor) -> Result<Tensor> {
        self.norm.as_ref().map_or_else(|| Ok(tokens.clone()), |norm| norm.entry(tokens))
    }

    fn exit(&self, tokens: &Tensor) -> Result<Tensor> {
        self.norm.as_ref().map_or_else(|| Ok(tokens.clone()), |norm| norm.exit(tokens))
    }

    fn memory(&self, source: &Tensor) -> Result<Memory> {
        Ok(Memory { keys: self.key.forward(source)?, values: self.value.forward(source)? })
    }

    /// `tokens` plus what their `queries` read.
    fn attend(
        &self,
        tokens: &Tensor,
        queries: &Tensor,
        memory: &Memory,
        bias: Option<&Tensor>,
        pass: &Pass,
    ) -> Result<Tensor> {
        let mixed = kernels::attention(queries, &memory.keys, &memory.values, self.heads, bias)?;
        // Even a reshape that changes nothing would cost the backward pass a copy.
        let mixed = if mixed.dims() == tokens.dims() { mixed } else { mixed.reshape(tokens.shape())? };
        self.exit(&self.output.added_to(tokens, &mixed, self.dropout, pass)?)
    }
}

/// What a block remembers between calls.
#[derive(Default)]
pub(crate) struct BlockCache {
    /// The tokens so far.
    pub(crate) past: Option<Memory>,
    /// What cross-attention reads.
    source: Option<Memory>,
}

/// Self-attention, optionally cross-attention, and an MLP.
pub struct Block {
    attention: Attention,
    cross_attention: Option<Attention>,
    mlp_norm: EndNorm,
    mlp: Mlp,
    dropout: f32,
}

impl Block {
    pub fn new(weights: &Weights, config: &StackConfig, style: &BlockStyle) -> Result<Self> {
        let width = config.width;
        let attention = |name| Attention::new(&weights.at(name), config, style);
        Ok(Self {
            attention: attention("attention")?,
            cross_attention: style.cross_attention.then(|| attention("cross_attention")).transpose()?,
            mlp_norm: EndNorm::new(&weights.at("mlp_norm"), config, style, style.norm_after)?,
            mlp: Mlp::new(
                &weights.at("mlp"),
                [width, width * config.mlp_ratio, width],
                style.activation,
                style.residual_gain,
            )?,
            dropout: config.dropout,
        })
    }

    /// `tokens`: (batch, tokens, width).
    pub fn forward(&self, tokens: &Tensor, bias: Option<&Tensor>, pass: &Pass) -> Result<Tensor> {
        self.extend(tokens, &mut BlockCache::default(), bias, pass)
    }

    /// Freezes the weights that every new token reads. Cross-attention's keys and values are computed once.
    pub fn freeze(&mut self, form: Frozen) -> Result<()> {
        let mut across = self.cross_attention.iter_mut().flat_map(|layer| [&mut layer.query, &mut layer.output]);
        across.try_for_each(|layer| layer.freeze(form))?;
        self.attention.freeze(form).and(self.mlp.freeze(form))
    }

    /// A cache whose cross-attention reads `source`: (batch, tokens, width). Its keys are computed here, once.
    pub(crate) fn reading(&self, source: &Tensor) -> Result<BlockCache> {
        let source = self.cross_attention.as_ref().map(|attention| attention.memory(source)).transpose()?;
        Ok(BlockCache { past: None, source })
    }

    pub(crate) fn extend(
        &self,
        tokens: &Tensor,
        cache: &mut BlockCache,
        bias: Option<&Tensor>,
        pass: &Pass,
    ) -> Result<Tensor> {
        let mut tokens = self.attention.extend(tokens, &mut cache.past, bias, pass)?;
        if let (Some(attention), Some(source)) = (&self.cross_attention, &cache.source) {
            tokens = attention.cross(&tokens, source, pass)?;
        }
        self.mlp_norm.exit(&self.mlp.added_to(&tokens, &self.mlp_norm.entry(&tokens)?, self.dropout, pass)?)
    }
}

/// Blocks in a row, and one more norm at the end where the blocks have none.
pub struct Stack {
    pub(crate) blocks: Vec<Block>,
    norm: EndNorm,
}

impl Stack {
    pub fn new(weights: &Weights, config: &StackConfig, style: &BlockStyle) -> Result<Self> {
        let blocks = (0..config.layers).map(|index| Block::new(&weights.at("blocks").at(index), config, style));
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Self { blocks, norm: EndNorm::new(&weights.at("norm"), config, style, !style.norm_after)? })
    }

    /// `tokens`: (batch, tokens, width).
    pub fn forward(&self, tokens: &Tensor, bias: Option<&Tensor>, pass: &Pass) -> Result<Tensor> {
        let through = |tokens: Tensor, block: &Block| block.forward(&tokens, bias, pass);
        self.normalise(&self.blocks.iter().try_fold(self.enter(tokens)?, through)?)
    }

    /// Gives a decoder on the CPU 8-bit weights, unless full precision was asked for, and says whether it did.
    pub fn ready_for_drafting(&mut self, device: &Device) -> Result<bool> {
        let quantises = device.is_cpu() && Precision::current() != Precision::Full;
        self.blocks.iter_mut().filter(|_| quantises).try_for_each(|block| block.freeze(Frozen::ForDecoding))?;
        Ok(quantises)
    }

    /// The first norm alone.
    pub(crate) fn enter(&self, tokens: &Tensor) -> Result<Tensor> {
        self.norm.entry(tokens)
    }

    /// The final norm alone.
    pub fn normalise(&self, tokens: &Tensor) -> Result<Tensor> {
        self.norm.exit(tokens)
    }
}
