//! The layers of Llama and Mistral, under their published tensors' names.

use candle_core::{D, DType, Device, Tensor};

use super::config::Config;
use super::frozen::Frozen;
use crate::kernels::{self, plain::row_sums};
use crate::{Error, MASKED, Precision, Result, Tensors};

/// On a CPU, a model up to this size is widened to `f32` once, which is quicker than for each product.
const MOST_WIDENED_WEIGHTS: usize = 2_000_000_000;

pub(super) struct Network {
    pub config: Config,
    /// (vocabulary, width), on the CPU: a GPU may have no way to look up rows of bfloat16.
    words: Tensor,
    blocks: Vec<Block>,
    norm: Tensor,
    head: Frozen,
}

struct Block {
    attention_norm: Tensor,
    query: Frozen,
    key: Frozen,
    value: Frozen,
    output: Frozen,
    mlp_norm: Tensor,
    gate: Frozen,
    up: Frozen,
    down: Frozen,
}

/// Each block's keys and values for all that was read so far, both (rows, tokens, key_heads, head_width).
#[derive(Default)]
pub(super) struct Past {
    blocks: Vec<[Tensor; 2]>,
    length: usize,
}

impl Past {
    /// Makes each row continue the row that `parents` names: (rows).
    pub fn branch(&mut self, parents: &Tensor) -> Result<()> {
        for tensor in self.blocks.iter_mut().flatten() {
            *tensor = tensor.index_select(parents, 0)?;
        }
        Ok(())
    }
}

/// What every block needs to know of where the tokens being read stand.
struct Positions {
    /// (tokens, 1, head_width), as is `sine`.
    cosine: Tensor,
    sine: Tensor,
    /// (1, 1, tokens, all tokens so far)
    mask: Tensor,
}

impl Network {
    pub fn new(config: Config, mut tensors: Tensors, device: &Device) -> Result<Self> {
        let is_large = tensors.values().map(Tensor::elem_count).sum::<usize>() > MOST_WIDENED_WEIGHTS;
        // Half precision lets a 7B model fit on one GPU, or in a workstation's memory.
        let held_as = |published: &Tensor| match device.is_cpu() {
            _ if published.rank() == 1 => DType::F32,
            true if is_large => published.dtype(),
            false if Precision::current() != Precision::Full => DType::BF16,
            _ => DType::F32,
        };
        let mut take = |name: &str, shape: &[usize]| -> Result<Tensor> {
            let tensor = tensors.remove(&format!("{name}.weight")).filter(|tensor| tensor.dims() == shape);
            let tensor =
                tensor.ok_or_else(|| Error::LanguageModel(format!("has no `{name}` of the shape {shape:?}")))?;
            Ok(tensor.to_dtype(held_as(&tensor))?.to_device(device)?)
        };
        let (width, hidden) = (config.hidden_size, config.intermediate_size);
        let [queries, keys] = [config.num_attention_heads, config.key_heads()].map(|heads| heads * config.head_width());
        let block = |index: usize| {
            let mut take = |name: &str, shape: &[usize]| take(&format!("model.layers.{index}.{name}"), shape);
            Ok(Block {
                attention_norm: take("input_layernorm", &[width])?,
                query: Frozen(take("self_attn.q_proj", &[queries, width])?),
                key: Frozen(take("self_attn.k_proj", &[keys, width])?),
                value: Frozen(take("self_attn.v_proj", &[keys, width])?),
                output: Frozen(take("self_attn.o_proj", &[width, queries])?),
                mlp_norm: take("post_attention_layernorm", &[width])?,
                gate: Frozen(take("mlp.gate_proj", &[hidden, width])?),
                up: Frozen(take("mlp.up_proj", &[hidden, width])?),
                down: Frozen(take("mlp.down_proj", &[width, hidden])?),
            })
        };
        let blocks = (0..config.num_hidden_layers).map(block).collect::<Result<_>>()?;
        let words = take("model.embed_tokens", &[config.vocab_size, width])?;
        let head = Frozen(if config.tie_word_embeddings { words.clone() } else { take("lm_head", words.dims())? });
        let words = words.to_device(&Device::Cpu)?;
        Ok(Self { norm: take("model.norm", &[width])?, config, words, blocks, head })
    }

    pub fn device(&self) -> &Device {
        self.norm.device()
    }

    /// `ids` holds `rows` rows of equal length. Returns (rows, length, width).
    pub fn embed(&self, ids: &[u32], rows: usize) -> Result<Tensor> {
        let vectors = self.words.index_select(&Tensor::new(ids, &Device::Cpu)?, 0)?.to_dtype(DType::F32)?;
        Ok(vectors.to_device(self.device())?.reshape((rows, (), self.config.hidden_size))?)
    }

    /// Reads `embedded`: (rows, tokens, width) after `past`, and adds it to `past`. Returns the same shape.
    pub fn read(&self, embedded: &Tensor, past: &mut Past) -> Result<Tensor> {
        let positions = self.positions(past.length, embedded.dim(1)?)?;
        past.length += embedded.dim(1)?;
        let mut earlier = std::mem::take(&mut past.blocks).into_iter();
        self.blocks.iter().try_fold(embedded.clone(), |tokens, block| {
            let (mixed, memory) = self.attend(block, &tokens, &positions, earlier.next())?;
            past.blocks.push(memory);
            let tokens = (tokens + mixed)?;
            let normed = self.normalise(&tokens, &block.mlp_norm)?;
            let hidden = (block.gate.forward(&normed)?.silu()? * block.up.forward(&normed)?)?;
            Ok((tokens + block.down.forward(&hidden)?)?)
        })
    }

    /// The next token's logits: (.., width) to (.., vocabulary).
    pub fn predict(&self, tokens: &Tensor) -> Result<Tensor> {
        Ok(self.head.forward(&self.normalise(tokens, &self.norm)?)?)
    }

    /// The attention layer's update, and the keys and values so far.
    fn attend(
        &self,
        block: &Block,
        tokens: &Tensor,
        positions: &Positions,
        earlier: Option<[Tensor; 2]>,
    ) -> Result<(Tensor, [Tensor; 2])> {
        let ((rows, count, _), heads) = (tokens.dims3()?, self.config.num_attention_heads);
        let normed = self.normalise(tokens, &block.attention_norm)?;
        let by_head = |matrix: &Frozen| matrix.forward(&normed)?.reshape((rows, count, (), self.config.head_width()));
        let query = positions.rotate(&by_head(&block.query)?)?.flatten_from(2)?;
        let (mut keys, mut values) = (positions.rotate(&by_head(&block.key)?)?, by_head(&block.value)?);
        if let Some([earlier_keys, earlier_values]) = earlier {
            (keys, values) = (Tensor::cat(&[earlier_keys, keys], 1)?, Tensor::cat(&[earlier_values, values], 1)?);
        }
        // Each key head once for every query head of its group: (rows, tokens, heads * head_width).
        let repeated =
            |tensor: &Tensor| Tensor::cat(&vec![tensor; heads / self.config.key_heads()], 3)?.flatten_from(2);
        let mixed = kernels::attention(&query, &repeated(&keys)?, &repeated(&values)?, heads, Some(&positions.mask))?;
        Ok((block.output.forward(&mixed)?, [keys, values]))
    }

    /// RMS norm. candle's own has no backward pass, and neither has its rotary embedding.
    fn normalise(&self, tokens: &Tensor, weight: &Tensor) -> Result<Tensor> {
        let mean_square =
            row_sums(&tokens.sqr()?)?.affine(1.0 / weight.elem_count() as f64, self.config.rms_norm_eps)?;
        let scale = mean_square.sqrt()?.recip()?.reshape(((), 1))?.matmul(&weight.unsqueeze(0)?)?;
        Ok((tokens * scale.reshape(tokens.shape())?)?)
    }

    fn positions(&self, first: usize, count: usize) -> Result<Positions> {
        let (places, frequencies) = (first..first + count, self.config.frequencies().repeat(2));
        let angles = places.clone().flat_map(|place| frequencies.iter().map(move |frequency| place as f32 * frequency));
        let angles = Tensor::from_vec(angles.collect(), (count, 1, frequencies.len()), self.device())?;
        let window = self.config.sliding_window.unwrap_or(usize::MAX);
        let bias = |query: usize, key: usize| if key <= query && query - key < window { 0.0 } else { MASKED };
        let mask = places.flat_map(|query| (0..first + count).map(move |key| bias(query, key)));
        let mask = Tensor::from_vec(mask.collect(), (1, 1, count, first + count), self.device())?;
        Ok(Positions { cosine: angles.cos()?, sine: angles.sin()?, mask })
    }
}

impl Positions {
    /// Turns each channel of a head's first half together with the same of its second. `heads`: (rows, tokens, heads, head_width).
    fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let halves = heads.chunk(2, D::Minus1)?;
        let turned = Tensor::cat(&[halves[1].neg()?, halves[0].contiguous()?], D::Minus1)?;
        Ok((heads.broadcast_mul(&self.cosine)? + turned.broadcast_mul(&self.sine)?)?)
    }
}
