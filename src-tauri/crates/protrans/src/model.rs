use candle_core::Tensor;
use dataset::{Finding, Progression};
use nn::kernels::{Activation, token_similarity};
use nn::losses::unit;
use nn::patch_maps::Blur;
use nn::{
    Backbone, Linear, Mlp, Pass, Progress, Result, Standardiser, Tensors, TextEncoder, Vocabulary, Weights, Words,
    as_part,
};
use sight::LentTrunk;

use crate::Config;
use crate::progression::ProgressionEncoder;

pub(crate) const CLASSES: usize = Progression::ALL.len();

pub struct Protrans {
    pub(crate) config: Config,
    standardiser: Option<Standardiser>,
    /// Only while it is trained does the model run it; in use, features come from an [`nn::ImageEncoder`].
    backbone: Option<Backbone>,
    input: Linear,
    /// Sight's trunk, and the way from its features into the tokens.
    sight: Option<(LentTrunk, Linear)>,
    pub(crate) progression: ProgressionEncoder,
    state_alignment: Linear,
    transition_alignment: Linear,
    text_encoder: TextEncoder,
    text_alignment: Linear,
    blur: Option<Blur>,
    /// Rebuilds one image's token from the other's and the progression token; training alone uses it.
    pub(crate) reconstruction: Mlp,
}

/// The texts that classify, in the shared space.
pub(crate) struct Prototypes {
    /// "[finding] [progression]", finding by finding.
    transitions: Words,
    /// "no [finding]" and "[finding]", finding by finding.
    states: Words,
}

impl Protrans {
    /// The part of the tensors that is borrowed from a sight model, and never learns.
    pub const BORROWED: &str = "sight";

    pub fn new(weights: &Weights, config: &Config, vocabulary: &Vocabulary) -> Result<Self> {
        config.check()?;
        let (width, aligned) = (config.progression.width, config.alignment_width);
        let borrowed = |trunk: sight::TrunkConfig| -> Result<_> {
            let input = Linear::scaled(&weights.at("from_sight"), trunk.width, width, 0.5)?;
            Ok((LentTrunk::new(&weights.at(Self::BORROWED), trunk, &config.encoder)?, input))
        };
        Ok(Self {
            config: config.clone(),
            standardiser: config
                .standardise
                .then(|| Standardiser::new(weights, config.encoder.feature_width()))
                .transpose()?,
            backbone: Backbone::within(weights, &config.encoder)?,
            input: Linear::scaled(&weights.at("input"), config.encoder.feature_width(), width, 0.5)?,
            sight: config.sight.map(borrowed).transpose()?,
            progression: ProgressionEncoder::new(&weights.at("progression"), config)?,
            state_alignment: Linear::new(&weights.at("state_alignment"), width, aligned)?,
            transition_alignment: Linear::new(&weights.at("transition_alignment"), width, aligned)?,
            text_encoder: TextEncoder::new(
                &weights.at("text_encoder"),
                &config.text_encoder,
                vocabulary,
                config.max_tokens,
            )?,
            text_alignment: Linear::new(&weights.at("text_alignment"), config.text_encoder.width, aligned)?,
            blur: config.blur_maps.then(|| Blur::new(config.encoder.grid(), weights.device())).transpose()?,
            reconstruction: Mlp::new(&weights.at("reconstruction"), [2 * width, width, width], Activation::Gelu, 1.0)?,
        })
    }

    /// A new model's vocabulary, and those of its tensors that start from published ones. Without a BERT, `learn` makes
    /// the vocabulary.
    pub fn start(
        config: &mut Config,
        learn: &dyn Fn() -> Result<Vocabulary>,
        progress: Progress,
    ) -> Result<(Vocabulary, Tensors)> {
        config.check()?;
        let mut tensors = Backbone::start(&mut config.encoder, progress)?;
        let Some(bert) = &config.bert else { return Ok((learn()?, tensors)) };
        let text_encoder = TextEncoder::pretrained(bert, &config.text_encoder, config.max_tokens, progress)?;
        tensors.extend(as_part("text_encoder", text_encoder));
        Ok((Vocabulary::of_bert(bert, progress)?, tensors))
    }

    /// Every prototype's text, for learning a vocabulary.
    pub fn prototype_texts(config: &Config) -> Vec<String> {
        [transition_texts(config), state_texts(config)].concat()
    }

    /// The features of a training batch, which holds squares if the backbone is trained, and else features already.
    pub(crate) fn features(&self, images: &Tensor) -> Result<Tensor> {
        self.backbone.as_ref().map_or(Ok(images.clone()), |backbone| backbone.forward(images))
    }

    /// `features`: (pairs, patches, feature_width). Returns (pairs, patches, width).
    pub(crate) fn embed(&self, features: &Tensor, pass: &Pass) -> Result<Tensor> {
        let own = self.standardiser.as_ref().map_or(Ok(features.clone()), |it| it.forward(features))?;
        let own = pass.channel_dropout(&own, self.config.channel_dropout)?;
        let tokens = self.input.forward(&pass.dropout(&own, self.config.feature_dropout)?)?;
        match &self.sight {
            Some((trunk, input)) => Ok((tokens + input.forward(&trunk.forward(features, pass)?)?)?),
            None => Ok(tokens),
        }
    }

    /// Image tokens as unit vectors of the shared space: (images, patches, aligned).
    pub(crate) fn align_states(&self, tokens: &Tensor) -> Result<Tensor> {
        unit(&self.state_alignment.forward(tokens)?)
    }

    /// The same for progression tokens.
    pub(crate) fn align_transitions(&self, tokens: &Tensor) -> Result<Tensor> {
        unit(&self.transition_alignment.forward(tokens)?)
    }

    /// The same for texts.
    pub(crate) fn align_texts(&self, texts: &[impl AsRef<str>], pass: &Pass) -> Result<Words> {
        let words = self.text_encoder.forward(texts, pass)?;
        Ok(Words { tokens: unit(&self.text_alignment.forward(&words.tokens)?)?, ..words })
    }

    pub(crate) fn prototypes(&self, pass: &Pass) -> Result<Prototypes> {
        Ok(Prototypes {
            transitions: self.align_texts(&transition_texts(&self.config), pass)?,
            states: self.align_texts(&state_texts(&self.config), pass)?,
        })
    }

    /// Token-wise similarity over the temperature: (images, texts).
    pub(crate) fn logits(&self, patches: &Tensor, words: &Words) -> Result<Tensor> {
        Ok((token_similarity(patches, &words.tokens, &words.lengths)? / self.config.temperature)?)
    }

    /// (pairs, findings, classes), from aligned progression tokens.
    pub(crate) fn progression_logits(&self, transitions: &Tensor, prototypes: &Prototypes) -> Result<Tensor> {
        Ok(self.logits(transitions, &prototypes.transitions)?.reshape(((), self.config.findings.len(), CLASSES))?)
    }

    /// (images, findings, 2) for absent and present, from aligned state tokens.
    pub(crate) fn presence_logits(&self, states: &Tensor, prototypes: &Prototypes) -> Result<Tensor> {
        Ok(self.logits(states, &prototypes.states)?.reshape(((), self.config.findings.len(), 2))?)
    }

    /// Each aligned progression token's similarity to each prototype as a whole, about the map's centre and over the
    /// temperature: (pairs, findings, classes, patches).
    pub(crate) fn map_logits(&self, transitions: &Tensor, prototypes: &Prototypes) -> Result<Tensor> {
        let (pairs, patches, aligned) = transitions.dims3()?;
        let texts = unit(&prototypes.transitions.mean()?)?; // (findings * classes, aligned)
        let similarity = transitions.reshape((pairs * patches, aligned))?.matmul(&texts.t()?)?;
        let similarity = similarity.reshape((pairs, patches, ()))?.transpose(1, 2)?.reshape((
            pairs,
            self.config.findings.len(),
            CLASSES,
            patches,
        ))?;
        let similarity = self.blur.as_ref().map_or(Ok(similarity.clone()), |blur| blur.forward(&similarity))?;
        Ok(((similarity - self.config.map_centre)? / self.config.temperature)?)
    }
}

/// "[finding] at [position] [progression]", or the prototype's wording where there is no position.
pub(crate) fn transition_text(finding: Finding, position: Option<&str>, progression: Progression) -> String {
    let place = position.map(|position| format!(" at {position}")).unwrap_or_default();
    format!("{}{place} {}", finding.name(), progression.name())
}

fn transition_texts(config: &Config) -> Vec<String> {
    config
        .findings
        .iter()
        .flat_map(|&finding| Progression::ALL.map(|class| transition_text(finding, None, class)))
        .collect()
}

fn state_texts(config: &Config) -> Vec<String> {
    config.findings.iter().flat_map(|finding| [format!("no {}", finding.name()), finding.name().to_owned()]).collect()
}
