use candle_core::Tensor;
use nn::{
    Backbone, Decoder, Error, Import, Linear, Pass, Progress, Result, Tensors, TextEncoder, Vocabulary, Weights,
    as_part,
};

use crate::batch::LABEL_CLASSES;
use crate::history::History;
use crate::projection::{Evidence, Projection};
use crate::refinement::Refinement;
use crate::{Config, Timelines};

pub struct Hergen {
    pub(crate) config: Config,
    pub(crate) vocabulary: Vocabulary,
    /// Only while it is trained does the model run it; in use, features come from an [`nn::ImageEncoder`].
    backbone: Option<Backbone>,
    projection: Projection,
    history: History,
    pub(crate) refinement: Option<Refinement>,
    pub(crate) decoder: Decoder,
    // The rest serves training alone. It is stored all the same, so that fine-tuning goes on where training ended.
    pub(crate) text_encoder: TextEncoder,
    pub(crate) image_alignment: Linear,
    pub(crate) text_alignment: Linear,
    pub(crate) label_head: Linear,
}

impl Hergen {
    pub fn new(weights: &Weights, config: &Config, vocabulary: &Vocabulary) -> Result<Self> {
        config.check()?;
        let (width, aligned) = (config.decoder.width, config.alignment_width);
        Ok(Self {
            config: config.clone(),
            vocabulary: vocabulary.clone(),
            backbone: Backbone::within(weights, &config.encoder)?,
            projection: Projection::new(&weights.at("projection"), config)?,
            history: History::new(&weights.at("history"), config)?,
            refinement: config
                .follows_plan()
                .then(|| Refinement::new(&weights.at("refinement"), config))
                .transpose()?,
            decoder: Decoder::new(&weights.at("decoder"), &config.decoder, vocabulary.size(), config.max_tokens)?,
            text_encoder: TextEncoder::new(
                &weights.at("text_encoder"),
                &config.text_encoder,
                vocabulary,
                config.max_tokens,
            )?,
            image_alignment: Linear::new(&weights.at("image_alignment"), width, aligned)?,
            text_alignment: Linear::new(&weights.at("text_alignment"), config.text_encoder.width, aligned)?,
            label_head: Linear::new(&weights.at("label_head"), width, config.findings.len() * LABEL_CLASSES)?,
        })
    }

    /// A new model's vocabulary, and those of its tensors that start from published ones. Without a GPT-2, `learn`
    /// makes the vocabulary.
    pub fn start(
        config: &mut Config,
        learn: &dyn Fn() -> Result<Vocabulary>,
        progress: Progress,
    ) -> Result<(Vocabulary, Tensors)> {
        config.check()?;
        let mut tensors = Backbone::start(&mut config.encoder, progress)?;
        let mut vocabulary = config.gpt2.as_ref().map_or_else(learn, |gpt2| Vocabulary::of_gpt2(gpt2, progress))?;
        if let Some(gpt2) = &config.gpt2 {
            let decoder = Decoder::pretrained(gpt2, &config.decoder, vocabulary.size(), config.max_tokens, progress)?;
            tensors.extend(as_part("decoder", decoder));
        }
        if let Some(projector) = &config.projector {
            let matrix = Import::new(projector.tensors(progress)?, "").get("weight")?;
            tensors.insert("projection.output.weight".into(), matrix);
        }
        if let Some(bert) = &config.bert {
            let text_encoder = TextEncoder::pretrained(bert, &config.text_encoder, config.max_tokens, progress)?;
            tensors.extend(as_part("text_encoder", text_encoder));
            vocabulary = vocabulary.with_text_encoders(Vocabulary::of_bert(bert, progress)?);
        }
        Ok((vocabulary, tensors))
    }

    /// Gives a finished model a row for `finding` wherever it has one for each. What reads those rows ignores the new one at
    /// first, so the model's other answers stay as they were.
    pub fn add_finding(
        config: &mut Config,
        (vocabulary, tensors): (&Vocabulary, &mut Tensors),
        finding: clinical::Finding,
        seed: u64,
    ) -> Result<()> {
        let known = config.findings.len();
        config.findings.push(finding);
        let drawn = Weights::draw(seed, |weights| Self::new(weights, config, vocabulary))?;
        for (name, learned) in tensors {
            let Some(larger) = drawn.get(name).filter(|it| it.shape() != learned.shape()) else { continue };
            let rows = learned.dim(0)?;
            *learned = match larger.dim(0)? - rows {
                // Its inputs are one or more runs with a value for each finding.
                0 => learned.reshape((rows, (), known))?.pad_with_zeros(2, 0, 1)?.reshape(larger.shape())?,
                more => Tensor::cat(&[&*learned, &larger.narrow(0, rows, more)?], 0)?,
            };
        }
        Ok(())
    }

    /// The features of a training batch, which holds squares if the backbone is trained, and else features already.
    pub fn features(&self, images: &Tensor) -> Result<Tensor> {
        self.backbone.as_ref().map_or(Ok(images.clone()), |backbone| backbone.forward(images))
    }

    /// What the decoder reads for each study: (images, tokens, width). Without `history`, each stands alone.
    pub fn represent(&self, timelines: &Timelines, history: bool, pass: &Pass) -> Result<Tensor> {
        Ok(self.read(timelines, history, pass)?.0)
    }

    /// The same, with what any finding maps saw.
    pub(crate) fn read(&self, timelines: &Timelines, history: bool, pass: &Pass) -> Result<(Tensor, Option<Evidence>)> {
        let most = self.config.max_studies;
        if let Some(days) = timelines.days.iter().find(|days| !(1..=most).contains(&days.len())) {
            return Err(Error::Setting(format!(
                "A timeline of {} studies does not fit max_studies = {most}",
                days.len()
            )));
        }
        let (tokens, evidence) = self.projection.forward(&timelines.features, pass)?;
        let tokens = match self.refinement.as_ref().filter(|_| !timelines.seen.is_empty()) {
            Some(refinement) => tokens.broadcast_add(&refinement.embed(timelines)?)?,
            None => tokens,
        };
        let tokens =
            if history { self.history.forward(&tokens, &timelines.days, pass) } else { self.history.bypass(&tokens) };
        Ok((tokens?, evidence))
    }
}
