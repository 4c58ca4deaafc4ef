//! Progression captioning: a projector feeds a frozen ProTrans's progression tokens to a frozen language model.

use std::sync::Arc;

use candle_core::{D, Tensor};
use nn::kernels::Activation;
use nn::{Architecture, Device, Error, Init, LanguageModel, Mlp, ModelFolder};
use nn::{Progress, Published, Result, Tensors, Vocabulary, Weights};
use serde::{Deserialize, Serialize};

use crate::{Comparer, Config, Pair};

/// What the names of the projector's tensors start with. A captioner's other tensors are its ProTrans's.
const PART: &str = "projector";

/// What a recipe chooses. `models/captioner-starter.toml` explains each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Captioning {
    pub grid: usize,
    pub hidden: usize,
    pub prompt: String,
    pub max_tokens: usize,
    pub beams: usize,
    pub language_model: Published,
}

/// A captioner's `config.json`. It holds its own copy of the ProTrans model that it was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaptionerConfig {
    pub protrans: Config,
    pub captioning: Captioning,
    pub language_width: usize,
}

impl Captioning {
    /// Downloads the language model if the cache lacks it.
    pub fn load_language_model(&self, device: &Device, progress: Progress) -> Result<Arc<LanguageModel>> {
        Ok(Arc::new(LanguageModel::load(&self.language_model, &self.prompt, device, progress)?))
    }
}

/// All of a captioner but its language model.
pub struct Projector {
    config: CaptionerConfig,
    comparer: Comparer,
    mlp: Mlp,
    /// (grid * grid, language_width): where each token lies, and a learned prompt besides.
    places: Tensor,
}

impl Projector {
    pub fn load(folder: &ModelFolder, device: &Device) -> Result<Self> {
        Self::new(&folder.config(Architecture::Captioner)?, &folder.vocabulary()?, folder.tensors()?, device)
    }

    pub fn new(config: &CaptionerConfig, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        let (own, frozen) = tensors.into_iter().partition(|(name, _)| Self::owns(name));
        let (mlp, places) = Weights::load(own, device, |weights| Self::layers(weights, config))?;
        Ok(Self {
            comparer: Comparer::new(&config.protrans, vocabulary, frozen, device)?,
            config: config.clone(),
            mlp,
            places,
        })
    }

    /// The projector's own tensors, before any training.
    pub fn draw(config: &CaptionerConfig, seed: u64) -> Result<Tensors> {
        Weights::draw(seed, |weights| Self::layers(weights, config))
    }

    /// Whether one of a captioner's tensors is the projector's own.
    pub fn owns(tensor: &str) -> bool {
        tensor.starts_with(PART)
    }

    fn layers(weights: &Weights, config: &CaptionerConfig) -> Result<(Mlp, Tensor)> {
        let Captioning { grid, hidden, max_tokens, beams, .. } = config.captioning;
        let side = config.protrans.encoder.grid();
        Error::unless_all([
            ((1..=side).contains(&grid), format!("The grid must be from 1 to {side}").as_str()),
            (max_tokens >= 1 && beams >= 1, "max_tokens and beams must be at least 1"),
        ])?;
        let (weights, sizes) =
            (weights.at(PART), [2 * config.protrans.progression.width, hidden, config.language_width]);
        let places = weights.take("places", (grid * grid, config.language_width), Init::Normal(1.0))?;
        Ok((Mlp::new(&weights, sizes, Activation::Gelu, 1.0)?, places))
    }

    /// (pairs, grid * grid, language_width), of about unit size.
    fn forward(&self, pairs: &[Pair]) -> Result<Tensor> {
        let (side, grid) = (self.config.protrans.encoder.grid(), self.config.captioning.grid);
        let tokens = self.comparer.progression(pairs)?.reshape((pairs.len(), side, side, ()))?;
        let pool = |reduce: fn(&Tensor, usize) -> candle_core::Result<Tensor>| {
            [1, 2].into_iter().try_fold(tokens.clone(), |tokens, axis| {
                let band = |cell: usize| {
                    let start = cell * side / grid;
                    reduce(&tokens.narrow(axis, start, (cell + 1) * side / grid - start)?, axis)
                };
                Tensor::stack(&(0..grid).map(band).collect::<candle_core::Result<Vec<_>>>()?, axis)
            })
        };
        // A small lesion is lost in its cell's mean, and shows in its maximum.
        let pooled = Tensor::cat(&[pool(Tensor::mean)?, pool(Tensor::max)?], D::Minus1)?; // (pairs, grid, grid, 2 * width)
        Ok(self.mlp.forward(&pooled.flatten(1, 2)?)?.broadcast_add(&self.places)?)
    }
}

pub struct Captioner {
    projector: Projector,
    language: Arc<LanguageModel>,
}

impl Captioner {
    pub fn load(folder: &ModelFolder, device: &Device, progress: Progress) -> Result<Self> {
        let projector = Projector::load(folder, device)?;
        let language = projector.config.captioning.load_language_model(device, progress)?;
        Self::new(projector, language)
    }

    pub fn new(projector: Projector, language: Arc<LanguageModel>) -> Result<Self> {
        let (found, wanted) = (language.width(), projector.config.language_width);
        if found != wanted {
            return Err(Error::LanguageModel(format!(
                "is {found} wide, and the captioner was trained on one of {wanted}"
            )));
        }
        Ok(Self { projector, language })
    }

    /// Of the ProTrans model that it reads.
    pub fn config(&self) -> &Config {
        self.projector.comparer.config()
    }

    /// What changed from each pair's prior to its current image.
    pub fn caption(&self, pairs: &[Pair]) -> Result<Vec<String>> {
        let Captioning { beams, max_tokens, .. } = self.projector.config.captioning;
        self.language.generate(&self.prefix(pairs)?, beams, max_tokens)
    }

    /// The mean negative log-probability of the captions' tokens.
    pub fn loss(&self, pairs: &[Pair], captions: &[&str]) -> Result<Tensor> {
        self.language.loss(&self.prefix(pairs)?, captions, self.projector.config.captioning.max_tokens)
    }

    fn prefix(&self, pairs: &[Pair]) -> Result<Tensor> {
        Ok((self.projector.forward(pairs)? * self.language.embedding_scale()?)?)
    }
}
