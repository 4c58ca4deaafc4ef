//! A frozen Llama or Mistral model (<https://huggingface.co/docs/transformers/model_doc/llama>) that continues a
//! prefix of embeddings with text. Gradients pass through it to the prefix.

mod config;
mod frozen;
mod network;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use candle_core::{Device, Tensor};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::kernels::{cross_entropy, log_softmax};
use crate::{BeamSearch, Error, Progress, Published, Result, Tensors};
use config::Config;
use network::{Network, Past};

/// It reads its begin token, a prefix of (texts, tokens, width), a prompt's tokens, and then each text.
pub struct LanguageModel {
    network: Network,
    tokenizer: Tokenizer,
    /// Not empty.
    prompt: Vec<u32>,
}

impl LanguageModel {
    /// `published.file` is one file of weights, or the index of several.
    pub fn load(published: &Published, prompt: &str, device: &Device, progress: Progress) -> Result<Self> {
        let config = published.contents("config.json", progress)?;
        // A model of another kind may have no such tokenizer, and its kind is the better reason.
        Config::parse(&config)?;
        let tokenizer = published.contents("tokenizer.json", progress)?;
        Self::new([&config, &tokenizer], || weights(published, progress), prompt, device)
    }

    /// From the bytes of `config.json` and `tokenizer.json`. The weights are fetched only if those are usable.
    pub fn new(
        [config, tokenizer]: [&[u8]; 2],
        weights: impl FnOnce() -> Result<Tensors>,
        prompt: &str,
        device: &Device,
    ) -> Result<Self> {
        let (config, mut tokenizer) =
            (Config::parse(config)?, Tokenizer::from_bytes(tokenizer).map_err(unusable_tokenizer)?);
        // A caption that happens to spell a marker is text.
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).map_err(unusable_tokenizer)?;
        let prompt = encode(&tokenizer, prompt)?;
        Error::unless_all([(!prompt.is_empty(), "The prompt must not be empty")])?;
        Ok(Self { network: Network::new(config, weights()?, device)?, tokenizer, prompt })
    }

    pub fn width(&self) -> usize {
        self.network.config.hidden_size
    }

    /// The root mean square of the prompt's embeddings. Models differ in it a hundredfold, and a prefix should match it.
    pub fn embedding_scale(&self) -> Result<f64> {
        Ok(f64::from(self.network.embed(&self.prompt, 1)?.sqr()?.mean_all()?.to_scalar::<f32>()?).sqrt())
    }

    /// The mean negative log-probability of the texts' tokens, end token included. Each is cut to `max_tokens`.
    pub fn loss(&self, prefix: &Tensor, texts: &[impl AsRef<str>], max_tokens: usize) -> Result<Tensor> {
        let (network, end) = (&self.network, self.network.config.end());
        let target =
            |text: &str| Ok(encode(&self.tokenizer, text)?.into_iter().chain([end]).take(max_tokens).collect());
        let targets = texts.iter().map(|text| target(text.as_ref())).collect::<Result<Vec<Vec<u32>>>>()?;
        let longest = targets.iter().map(Vec::len).max().unwrap_or(0);
        // Padding comes last, where the causal mask hides it.
        let inputs = targets.iter().flat_map(|target| {
            [self.cue()].into_iter().chain(target.iter().copied()).chain(std::iter::repeat(end)).take(longest)
        });
        let inputs = network.embed(&inputs.collect::<Vec<_>>(), texts.len())?;
        let opening = self.opening(prefix)?;
        let (first, length) = (opening.dim(1)?, opening.dim(1)? + longest);
        let tokens = network.read(&Tensor::cat(&[opening, inputs], 1)?, &mut Past::default())?; // (texts, length, width)

        // The vocabulary is wide, so only the places that count are predicted.
        let places = targets.iter().enumerate().flat_map(|(text, target)| (text * length + first..).take(target.len()));
        let places = Tensor::from_iter(places.map(|place| place as u32), network.device())?;
        let predicted = network.predict(&tokens.flatten_to(1)?.index_select(&places, 0)?)?; // (places, vocabulary)
        Ok(cross_entropy(&predicted, &Tensor::new(targets.concat(), network.device())?)?.mean_all()?)
    }

    /// The likeliest text after each prefix, by beam search.
    pub fn generate(&self, prefix: &Tensor, beams: usize, max_tokens: usize) -> Result<Vec<String>> {
        let (network, texts, mut past) = (&self.network, prefix.dim(0)?, Past::default());
        network.read(&self.opening(&prefix.detach())?, &mut past)?;
        past.branch(&Tensor::from_iter((0..texts * beams).map(|row| (row / beams) as u32), network.device())?)?;
        let search = BeamSearch { beams, max_tokens, begin: self.cue(), end: network.config.end() };
        let generated = search.run(texts, &(), |parents, tokens| {
            past.branch(&Tensor::new(parents, network.device())?)?;
            let tokens = network.read(&network.embed(tokens, tokens.len())?, &mut past)?;
            Ok(log_softmax(&network.predict(&tokens)?)?.flatten_all()?.to_vec1()?)
        })?;
        let decode = |tokens| Ok(self.tokenizer.decode(tokens, true).map_err(unusable_tokenizer)?.trim().to_owned());
        generated.iter().map(|text| decode(&text.tokens)).collect()
    }

    /// The prompt's last token, from which a text's first is predicted.
    fn cue(&self) -> u32 {
        self.prompt[self.prompt.len() - 1]
    }

    /// All that comes before the cue.
    fn opening(&self, prefix: &Tensor) -> Result<Tensor> {
        let texts = prefix.dim(0)?;
        let embed = |ids: &[u32]| self.network.embed(&ids.repeat(texts), texts);
        let whole = Tensor::cat(&[&embed(&[self.network.config.bos_token_id])?, prefix, &embed(&self.prompt)?], 1)?;
        Ok(whole.narrow(1, 0, whole.dim(1)? - 1)?.contiguous()?)
    }
}

fn encode(tokenizer: &Tokenizer, text: &str) -> Result<Vec<u32>> {
    Ok(tokenizer.encode_fast(text, false).map_err(unusable_tokenizer)?.get_ids().to_vec())
}

fn unusable_tokenizer(cause: tokenizers::Error) -> Error {
    Error::LanguageModel(format!("has an unusable tokenizer.json: {cause}"))
}

fn weights(published: &Published, progress: Progress) -> Result<Tensors> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if !published.file.ends_with(".index.json") {
        return published.tensors(progress);
    }
    published.checksum(progress)?;
    let index: Index = serde_json::from_slice(&published.contents(&published.file, progress)?)
        .map_err(|cause| Error::LanguageModel(format!("has an unusable {}: {cause}", published.file)))?;
    let mut tensors = Tensors::new();
    for file in index.weight_map.into_values().collect::<BTreeSet<_>>() {
        // A download is saved under this name.
        if Path::new(&file).file_name() != Some(file.as_ref()) {
            return Err(Error::LanguageModel(format!("lists the shard {file:?} outside its own folder")));
        }
        tensors.extend(Published { file, sha256: String::new(), ..published.clone() }.tensors(progress)?);
    }
    Ok(tensors)
}
