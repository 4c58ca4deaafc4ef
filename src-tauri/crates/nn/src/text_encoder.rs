//! A bidirectional transformer over a text's tokens: BERT (<https://huggingface.co/docs/transformers/model_doc/bert>)
//! when it is given BERT's vocabulary, and otherwise a pre-norm one, which trains more easily from random weights.

use candle_core::Tensor;

use crate::kernels::add_to_each;
use crate::published::Import;
use crate::{
    BlockStyle, Embedding, Init, MASKED, Pass, Progress, Published, Result, Stack, StackConfig, Tensors, Vocabulary,
    Weights,
};

const BERT_LAYERS: [[&str; 2]; 8] = [
    ["attention.query", "attention.self.query"],
    ["attention.key", "attention.self.key"],
    ["attention.value", "attention.self.value"],
    ["attention.output", "attention.output.dense"],
    ["attention.norm", "attention.output.LayerNorm"],
    ["mlp.up", "intermediate.dense"],
    ["mlp.down", "output.dense"],
    ["mlp_norm", "output.LayerNorm"],
];

/// Encoded texts.
pub struct Words {
    /// (texts, longest, width)
    pub tokens: Tensor,
    /// How many of each text's tokens are real; the rest is padding.
    pub lengths: Vec<usize>,
}

impl Words {
    /// The mean of each text's real tokens: (texts, width).
    pub fn mean(&self) -> Result<Tensor> {
        let (texts, longest, _) = self.tokens.dims3()?;
        let weight = |word: usize, length: usize| if word < length { 1.0 / length as f32 } else { 0.0 };
        let weights = self.lengths.iter().flat_map(|&length| (0..longest).map(move |word| weight(word, length)));
        let weights = Tensor::from_vec(weights.collect(), (texts, 1, longest), self.tokens.device())?;
        Ok(weights.matmul(&self.tokens)?.squeeze(1)?)
    }
}

pub struct TextEncoder {
    vocabulary: Vocabulary,
    words: Embedding,
    positions: Embedding,
    stack: Stack,
    max_tokens: usize,
}

impl TextEncoder {
    pub fn new(weights: &Weights, config: &StackConfig, vocabulary: &Vocabulary, max_tokens: usize) -> Result<Self> {
        let vocabulary = vocabulary.of_text_encoder();
        let bert = BlockStyle { epsilon: 1e-12, norm_after: true, ..BlockStyle::default() };
        Ok(Self {
            vocabulary: vocabulary.clone(),
            words: Embedding::new(&weights.at("words"), vocabulary.size(), config.width, Init::Normal(0.1))?,
            positions: Embedding::new(&weights.at("positions"), max_tokens, config.width, Init::Normal(0.05))?,
            stack: Stack::new(weights, config, &if vocabulary.is_berts() { bert } else { BlockStyle::default() })?,
            max_tokens,
        })
    }

    /// The tensors with which a published BERT starts an encoder.
    pub fn pretrained(
        published: &Published,
        config: &StackConfig,
        max_tokens: usize,
        progress: Progress,
    ) -> Result<Tensors> {
        published.check_heads(config.heads)?;
        Self::import(published.tensors(progress)?, config, max_tokens)
    }

    /// Turns the tensors of a `transformers` `BertModel` into ours. Every token is of the first type, so that type's
    /// embedding is folded into the positions.
    pub fn import(published: Tensors, config: &StackConfig, max_tokens: usize) -> Result<Tensors> {
        let mut import = Import::new(published, "bert.");
        import.put("words.weight", import.get("embeddings.word_embeddings.weight")?)?;
        let first_type = import.get("embeddings.token_type_embeddings.weight")?.get(0)?;
        let positions = import.first_positions("embeddings.position_embeddings.weight", max_tokens)?;
        import.put("positions.weight", positions.broadcast_add(&first_type)?)?;
        import.rename(["", ""], &[["norm", "embeddings.LayerNorm"]])?;
        import
            .blocks(["blocks.", "encoder.layer."], config.layers, |import, block| import.rename(block, &BERT_LAYERS))?;
        Ok(import.ours)
    }

    /// Each text starts with the begin marker, so none is empty, and is cut at the encoder's length. BERT's
    /// also end with a marker.
    pub fn forward(&self, texts: &[impl AsRef<str>], pass: &Pass) -> Result<Words> {
        let device = self.words.table().device();
        let end = self.vocabulary.is_berts().then_some(self.vocabulary.end);
        let tokenise = |text: &str| -> Result<Vec<u32>> {
            let ids = std::iter::once(self.vocabulary.begin).chain(self.vocabulary.encode(text)?);
            Ok(ids.take(self.max_tokens - end.iter().len()).chain(end).collect())
        };
        let texts = texts.iter().map(|text| tokenise(text.as_ref())).collect::<Result<Vec<_>>>()?;
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let ids = self.vocabulary.pad(&texts, device)?;
        let (count, longest) = ids.dims2()?;
        let hidden = |word: usize, length: usize| if word < length { 0.0 } else { MASKED };
        let padding = lengths.iter().flat_map(|&length| (0..longest).map(move |word| hidden(word, length)));
        let padding = Tensor::from_vec(padding.collect(), (count, 1, 1, longest), device)?;
        let embedded = add_to_each(&self.words.forward(&ids)?, &self.positions.range(0, longest)?)?;
        Ok(Words { tokens: self.stack.forward(&embedded, Some(&padding), pass)?, lengths })
    }
}
