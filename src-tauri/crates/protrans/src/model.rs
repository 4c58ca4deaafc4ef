use candle_core::Tensor;
use clinical::{Finding, Progression};
use nn::kernels::token_similarity;
use nn::losses::unit;
use nn::patch_maps::Blur;
use nn::{
    Backbone, Linear, Pass, Progress, Result, Standardiser, Tensors, TextEncoder, Vocabulary, Weights, Words, as_part,
};
use sight::LentTrunk;

use crate::heads::{Head, Reconstruction};
use crate::progression::ProgressionEncoder;
use crate::{Config, PersonHead};

pub(crate) const CLASSES: usize = Progression::ALL.len();

pub struct Protrans {
    pub(crate) config: Config,
    standardiser: Option<Standardiser>,
    /// Only while it is trained does the model run it; in use, features come from an [`nn::ImageEncoder`].
    backbone: Option<Backbone>,
    input: Option<Linear>,
    /// Sight's trunk, and the way from its features into the tokens.
    sight: Option<(LentTrunk, Linear)>,
    pub(crate) progression: ProgressionEncoder,
    state_alignment: Head,
    /// `None` where transitions share the states' head.
    transition_alignment: Option<Head>,
    text_encoder: TextEncoder,
    text_alignment: Head,
    blur: Option<Blur>,
    pub(crate) reconstruction: Reconstruction,
    pub(crate) person: Option<PersonHead>,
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
        let (width, features) = (config.progression.width, config.encoder.feature_width());
        let head = |name, inputs| Head::new(&weights.at(name), inputs, config);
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
            input: (!config.direct_input || features != width)
                .then(|| Linear::scaled(&weights.at("input"), features, width, 0.5))
                .transpose()?,
            sight: config.sight.map(borrowed).transpose()?,
            progression: ProgressionEncoder::new(&weights.at("progression"), config)?,
            state_alignment: head("state_alignment", width)?,
            transition_alignment: (config.head_width == 0).then(|| head("transition_alignment", width)).transpose()?,
            text_encoder: TextEncoder::new(
                &weights.at("text_encoder"),
                &config.text_encoder,
                vocabulary,
                config.max_tokens,
            )?,
            text_alignment: head("text_alignment", config.text_encoder.width)?,
            blur: config.blur_maps.then(|| Blur::new(config.encoder.grid(), weights.device())).transpose()?,
            reconstruction: Reconstruction::new(&weights.at("reconstruction"), config)?,
            person: config
                .person_distance
                .map(|_| PersonHead::new(&weights.at(PersonHead::PART), config))
                .transpose()?,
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

    /// `films`: the two of each pair, (pairs, patches, feature_width) each. Returns (pairs, patches, width) each.
    pub(crate) fn embed(&self, films: [&Tensor; 2], pass: &Pass) -> Result<[Tensor; 2]> {
        // Dropping other channels on each film would drown the difference between them.
        let kept = pass.kept_channels(films[0], self.config.channel_dropout)?;
        let embed = |features: &Tensor| -> Result<Tensor> {
            let own = Standardiser::with_dropout(self.standardiser.as_ref(), features, kept.as_ref())?;
            let own = pass.dropout(&own, self.config.feature_dropout)?;
            let tokens = self.input.as_ref().map_or(Ok(own.clone()), |input| input.forward(&own))?;
            match &self.sight {
                Some((trunk, input)) => Ok((tokens + input.forward(&trunk.forward(features, pass)?)?)?),
                None => Ok(tokens),
            }
        };
        Ok([embed(films[0])?, embed(films[1])?])
    }

    /// Image tokens as unit vectors of the shared space: (images, patches, aligned).
    pub(crate) fn align_states(&self, tokens: &Tensor) -> Result<Tensor> {
        self.state_alignment.forward(tokens)
    }

    /// The same for progression tokens.
    pub(crate) fn align_transitions(&self, tokens: &Tensor) -> Result<Tensor> {
        self.transition_alignment.as_ref().unwrap_or(&self.state_alignment).forward(tokens)
    }

    /// The same for texts.
    pub(crate) fn align_texts(&self, texts: &[impl AsRef<str>], pass: &Pass) -> Result<Words> {
        let words = self.text_encoder.forward(texts, pass)?;
        Ok(Words { tokens: self.text_alignment.forward(&words.tokens)?, ..words })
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

    /// (pairs, findings, classes), from aligned progression tokens and their [`Self::map_logits`].
    pub(crate) fn progression_logits(
        &self,
        transitions: &Tensor,
        maps: &Tensor,
        prototypes: &Prototypes,
    ) -> Result<Tensor> {
        if self.config.pool_maps {
            return pooled(maps);
        }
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

/// A reader calls a finding changed when what came or went is large beside what stayed. So the log-odds of a change are the
/// ratio of those areas, and the log-odds of its direction the ratio of what came to what went.
/// `maps`: (pairs, findings, classes, patches). Returns (pairs, findings, classes).
fn pooled(maps: &Tensor) -> Result<Tensor> {
    /// An area under this share of the picture is within the noise of a map.
    const TRACE: f64 = 0.002;
    let areas = (maps * 0.5)?.tanh()?.mean(3)?.affine(0.5, 0.5)?; // The mean of the sigmoid.
    let [improved, stable, worsened] = [0, 1, 2].map(|class| areas.narrow(2, class, 1));
    let (improved, worsened, log) = (improved?, worsened?, |area: &Tensor| (area + TRACE)?.log());
    let changed = log(&(&improved + &worsened)?)?;
    let lead = ((log(&worsened)? - log(&improved)?)? * 0.5)?;
    Ok(Tensor::cat(&[(&changed - &lead)?, log(&stable?)?, (&changed + &lead)?], 2)?)
}

/// "[finding] at [position] [progression]", or the prototype's wording where there is no position.
pub(crate) fn transition_text(
    config: &Config,
    finding: Finding,
    position: Option<&str>,
    progression: Progression,
) -> String {
    let place = position.map(|position| format!(" at {position}")).unwrap_or_default();
    let says_no_change = config.says_no_change && progression == Progression::Stable;
    format!("{}{place} {}", finding.name(), if says_no_change { "no change" } else { progression.name() })
}

fn transition_texts(config: &Config) -> Vec<String> {
    config
        .findings
        .iter()
        .flat_map(|&finding| Progression::ALL.map(|class| transition_text(config, finding, None, class)))
        .collect()
}

fn state_texts(config: &Config) -> Vec<String> {
    config.findings.iter().flat_map(|finding| [format!("no {}", finding.name()), finding.name().to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TwoQuestions;

    #[test]
    fn pooled_odds_are_ratios_of_areas() {
        let warm = |patches: usize| (0..10).map(move |patch| if patch < patches { 30.0_f32 } else { -30.0 });
        let maps = Tensor::from_iter([1, 2, 4].into_iter().flat_map(warm), &nn::Device::Cpu).unwrap();
        let logits = pooled(&maps.reshape((1, 1, CLASSES, 10)).unwrap()).unwrap().flatten_all().unwrap();
        let [change, direction] = TwoQuestions::logits(logits.to_vec1().unwrap().try_into().unwrap());
        assert!((change.exp() - 0.502 / 0.202).abs() < 1e-3 && (direction.exp() - 0.402 / 0.102).abs() < 1e-3);
    }
}
