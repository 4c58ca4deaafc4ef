//! GPT-2 with cross-attention (<https://huggingface.co/docs/transformers/model_doc/gpt2>).

use candle_core::{DType, Tensor};

use crate::kernels::{self, Activation, EightBit};
use crate::published::Import;
use crate::{
    BeamSearch, BlockStyle, Continuation, Embedding, Generated, Init, Pass, Progress, Published, Result, Rules, Stack,
    StackConfig, Tensors, Weights,
};

/// The layers of ours that each of a published block's matrices holds.
const MATRICES: [(&[&str], &str); 4] = [
    (&["attention.query", "attention.key", "attention.value"], "attn.c_attn"),
    (&["attention.output"], "attn.c_proj"),
    (&["mlp.up"], "mlp.c_fc"),
    (&["mlp.down"], "mlp.c_proj"),
];
const CROSS_MATRICES: [(&[&str], &str); 3] = [
    (&["cross_attention.query"], "crossattention.q_attn"),
    (&["cross_attention.key", "cross_attention.value"], "crossattention.c_attn"),
    (&["cross_attention.output"], "crossattention.c_proj"),
];

pub struct Decoder {
    words: Embedding,
    positions: Embedding,
    stack: Stack,
    /// GPT-2's head shares the word embedding and has no bias.
    no_bias: Tensor,
    rounded_head: Option<EightBit>,
    dropout: f32,
}

/// A batch of texts being decoded.
pub struct Decoding<'a> {
    decoder: &'a Decoder,
    texts: Continuation<'a>,
}

impl Decoder {
    pub fn new(weights: &Weights, config: &StackConfig, vocabulary: usize, positions: usize) -> Result<Self> {
        let style = BlockStyle { activation: Activation::GeluTanh, cross_attention: true, ..BlockStyle::default() };
        Ok(Self {
            words: Embedding::new(&weights.at("words"), vocabulary, config.width, Init::Normal(0.1))?,
            positions: Embedding::new(&weights.at("positions"), positions, config.width, Init::Normal(0.05))?,
            stack: Stack::new(weights, config, &style)?,
            no_bias: Tensor::zeros(vocabulary, DType::F32, weights.device())?,
            rounded_head: None,
            dropout: config.dropout,
        })
    }

    /// The tensors with which a published GPT-2 starts a decoder; see [`Decoder::import`].
    pub fn pretrained(
        published: &Published,
        config: &StackConfig,
        vocabulary: usize,
        positions: usize,
        progress: Progress,
    ) -> Result<Tensors> {
        published.check_heads(config.heads)?;
        Self::import(published.tensors(progress)?, config, vocabulary, positions)
    }

    /// Turns the tensors of a `transformers` `GPT2Model` into ours. Cross-attention is left out if it has none, and
    /// each token that `vocabulary` adds starts as the mean of the others.
    pub fn import(published: Tensors, config: &StackConfig, vocabulary: usize, positions: usize) -> Result<Tensors> {
        let mut import = Import::new(published, "transformer.");
        let words = import.get("wte.weight")?;
        let added = vec![words.mean_keepdim(0)?; vocabulary.saturating_sub(words.dim(0)?)];
        import.put("words.weight", Tensor::cat(&[vec![words], added].concat(), 0)?)?;
        import.put("positions.weight", import.first_positions("wpe.weight", positions)?)?;
        import.blocks(["blocks.", "h."], config.layers, |import, block @ [ours, theirs]| {
            import.rename(block, &[["attention.norm", "ln_1"], ["mlp_norm", "ln_2"]])?;
            let crosses = import.has(&format!("{theirs}crossattention."));
            if crosses {
                import.rename(block, &[["cross_attention.norm", "ln_cross_attn"]])?;
            }
            MATRICES.iter().chain(CROSS_MATRICES.iter().filter(|_| crosses)).try_for_each(|(parts, name)| {
                // GPT-2 stores its matrices input first.
                let [weight, bias] = import.get_layer(&format!("{theirs}{name}"))?;
                import.put_split(ours, parts, [weight.t()?, bias])
            })
        })?;
        import.rename(["", ""], &[["norm", "ln_f"]])?;
        Ok(import.ours)
    }

    /// See [`Stack::ready_for_drafting`]. Afterwards the decoder can no longer learn.
    pub fn ready_for_drafting(&mut self) -> Result<()> {
        let quantised = self.stack.ready_for_drafting(self.no_bias.device())?;
        self.rounded_head = quantised.then(|| EightBit::new(self.words.table(), &self.no_bias)).transpose()?;
        Ok(())
    }

    /// One text for each row of `source`: (texts, tokens, width).
    pub fn generate(
        &self,
        source: &Tensor,
        search: &BeamSearch,
        rules: &(impl Rules + Sync),
    ) -> Result<Vec<Generated>> {
        kernels::among_workers(|| {
            let (mut decoding, device) = (self.start(source)?, source.device());
            search.run(source.dim(0)?, rules, |parents, tokens| {
                if !parents.iter().copied().eq(0..parents.len() as u32) {
                    decoding.branch(&Tensor::new(parents, device)?)?;
                }
                let ids = Tensor::from_slice(tokens, (tokens.len(), 1), device)?;
                Ok(decoding.read(&ids, &Pass::inference())?.flatten_all()?.to_vec1()?)
            })
        })
    }

    /// Starts decoding against `source`: (batch, tokens, width).
    pub fn start(&self, source: &Tensor) -> Result<Decoding<'_>> {
        Ok(Decoding { decoder: self, texts: Continuation::new(&self.stack, source)? })
    }
}

impl Decoding<'_> {
    /// Reads `ids`: (rows, count), where `rows` is a multiple of the source's batch. Returns, for each id, the
    /// log-probabilities of the one that follows: (rows, count, vocabulary).
    pub fn read(&mut self, ids: &Tensor, pass: &Pass) -> Result<Tensor> {
        Ok(kernels::log_softmax(&self.logits(ids, pass)?)?)
    }

    /// The same before the softmax.
    pub fn logits(&mut self, ids: &Tensor, pass: &Pass) -> Result<Tensor> {
        let Decoder { words, positions, no_bias, rounded_head, dropout, .. } = self.decoder;
        let places = positions.range(self.texts.position(), ids.dim(1)?)?;
        let embedded = kernels::add_to_each(&words.forward(ids)?, &places)?; // (rows, count, width)
        let tokens = self.texts.read(&pass.dropout(&embedded, *dropout)?, pass)?;
        Ok(match rounded_head {
            Some(head) => head.forward_with_exact_best(&tokens, words.table())?,
            None => kernels::linear(&tokens, words.table(), no_bias)?,
        })
    }

    /// Makes each row continue the row that `parents` names: (rows).
    pub fn branch(&mut self, parents: &Tensor) -> Result<()> {
        self.texts.branch(parents)
    }
}
