//! HERGen in use: features in, sentences out.

use candle_core::Tensor;
use nn::{Architecture, Backbone, BeamSearch, Device, Draft, Features, ModelFolder, Pass, Result, Rules};
use nn::{Tensors, Vocabulary, Weights};

use crate::{Config, Hergen, Seen, Timelines};

/// One study of a timeline.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub features: &'a Features,
    /// From any epoch; `None` where the date is unknown.
    pub day: Option<i64>,
}

/// One report to draft.
pub struct Request<'a> {
    /// Oldest first, the study itself last. Studies beyond [`Config::max_studies`] are not read.
    pub visits: &'a [Visit<'a>],
    /// Lower-case words that the draft cannot contain.
    pub banned_words: &'a [&'a str],
}

/// Writes a whole report as its decoder likes, as in the paper.
pub struct FreeDrafter {
    pub(crate) model: Hergen,
    device: Device,
}

impl FreeDrafter {
    pub fn load(folder: &ModelFolder, device: &Device) -> Result<Self> {
        let tensors = folder.tensors_of(|part| ![Backbone::PART, "text_encoder"].contains(&part))?;
        Self::new(&folder.config(Architecture::Hergen)?, &folder.vocabulary()?, tensors, device)
    }

    pub fn new(config: &Config, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        let mut drafter = Self::unrounded(config, vocabulary, tensors, device)?;
        drafter.model.decoder.ready_for_drafting()?;
        Ok(drafter)
    }

    /// A benchmark's scores stand beside published ones, so its decoder is never rounded to 8 bits. Any other model is
    /// scored as the viewer runs it.
    pub fn for_scoring(config: &Config, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        let build = if config.benchmark.is_some() { Self::unrounded } else { Self::new };
        build(config, vocabulary, tensors, device)
    }

    fn unrounded(config: &Config, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        let model = Weights::load(tensors, device, |weights| Hergen::new(weights, config, vocabulary))?;
        Ok(Self { model, device: device.clone() })
    }

    /// Drafts the last of `visits`; see [`Request`].
    pub fn draft(&self, visits: &[Visit], banned_words: &[&str]) -> Result<Draft> {
        Ok(self.draft_batch(&[Request { visits, banned_words }])?.remove(0))
    }

    pub fn draft_batch(&self, requests: &[Request]) -> Result<Vec<Draft>> {
        let Hergen { config, vocabulary, decoder, .. } = &self.model;
        let (timelines, last_images) =
            self.timelines(requests.iter().map(|request| request.visits), |visit| (*visit, None))?;
        let tokens = self.model.represent(&timelines, true, &Pass::inference())?; // (images, tokens, width)
        let source = tokens.index_select(&last_images, 0)?;

        let (begin, end) = (vocabulary.begin, vocabulary.end);
        let search = BeamSearch { beams: config.decoding.beams, max_tokens: config.max_tokens, begin, end };
        let negation = vocabulary.encode("No")?;
        let rules =
            ReportRules { vocabulary, requests, negation: &negation, penalty: config.decoding.negation_penalty };
        let reports = decoder.generate(&source, &search, &rules)?;
        reports.iter().map(|report| Draft::spell(report, vocabulary)).collect()
    }

    /// The latest studies of each of `patients` that the model has room for, and the number of each one's last image.
    pub(crate) fn timelines<'a, Study: 'a>(
        &self,
        patients: impl Iterator<Item = &'a [Study]>,
        read: impl Fn(&'a Study) -> (Visit<'a>, Option<Seen>),
    ) -> Result<(Timelines, Tensor)> {
        let (mut images, mut days, mut seen, mut last_images) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for studies in patients {
            let window = studies[studies.len().saturating_sub(self.model.config.max_studies)..].iter().map(&read);
            let (visits, known): (Vec<_>, Vec<_>) = window.unzip();
            images.extend(visits.iter().map(|visit| visit.features));
            days.push(visits.iter().map(|visit| visit.day).collect());
            seen.extend(known.into_iter().flatten());
            last_images.push(images.len() as u32 - 1);
        }
        let features = Features::batch(images, &self.device)?;
        Ok((Timelines { features, days, seen }, Tensor::new(last_images, &self.device)?))
    }
}

struct ReportRules<'a> {
    vocabulary: &'a Vocabulary,
    requests: &'a [Request<'a>],
    negation: &'a [u32],
    penalty: f32,
}

impl Rules for ReportRules<'_> {
    fn adjust(&self, scores: &mut [f32]) {
        if let [token] = self.negation {
            scores[*token as usize] -= self.penalty;
        }
    }

    fn allows(&self, text: usize, tokens: &[u32], next: u32) -> bool {
        self.vocabulary.avoids(self.requests[text].banned_words, tokens, next)
    }
}
