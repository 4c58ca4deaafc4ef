//! HERGen with a plan: the history refines what sight saw, and the decoder words the plan that is made of it.

use candle_core::Tensor;
use clinical::Finding;
use nn::{BeamSearch, Device, Error, ModelFolder, Pass, Result, Rules, Tensors, Vocabulary};
use plan::{Account, Geometry, Piece, Plan, Reported};
use sight::{Observation, logit};

use crate::{Config, FreeDrafter, Hergen, Seen, Visit};

/// The search is widened this many times over for a piece that the first one could not word.
const WIDER: usize = 4;
/// The probability of a finding that the sight model does not know.
const UNKNOWN: f32 = 0.05;

/// One study of a timeline, with what else is known of it.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    pub visit: Visit<'a>,
    pub observation: &'a Observation,
    pub geometry: Geometry,
    /// Its signed report. That of the study that is being read is never looked at.
    pub report: Option<&'a Reported>,
}

/// A study as the model has read it with its history.
pub struct Reading {
    pub account: Account,
    /// What the decoder attends to: (tokens, width).
    tokens: Tensor,
}

/// One sentence of a draft.
#[derive(Clone, Debug, PartialEq)]
pub struct Worded {
    pub piece: Piece,
    pub text: String,
    /// The decoder found no sentence that the piece admits, so this is the piece's plain wording.
    pub plain: bool,
}

/// The Findings, then the Impression.
pub type Wording = [Vec<Worded>; 2];

impl Seen {
    pub fn new(findings: &[Finding], probability: impl Fn(Finding) -> Option<f32>, report: Option<&Reported>) -> Seen {
        Seen {
            evidence: findings.iter().map(|&finding| logit(probability(finding).unwrap_or(UNKNOWN))).collect(),
            described: report
                .map(|report| findings.iter().map(|&finding| report.described(finding).is_some()).collect()),
        }
    }
}

/// Reads a study into an account, and writes only what the plan of that admits.
pub struct PlannedDrafter(FreeDrafter);

impl PlannedDrafter {
    pub fn load(folder: &ModelFolder, device: &Device) -> Result<Self> {
        Self::of(FreeDrafter::load(folder, device)?)
    }

    pub fn new(config: &Config, vocabulary: &Vocabulary, tensors: Tensors, device: &Device) -> Result<Self> {
        Self::of(FreeDrafter::new(config, vocabulary, tensors, device)?)
    }

    fn of(drafter: FreeDrafter) -> Result<Self> {
        Error::unless_all([(drafter.model.refinement.is_some(), "This model follows no plan")])?;
        Ok(Self(drafter))
    }

    /// Reads the last study of each of `patients`, whose studies are oldest first.
    pub fn account(&self, patients: &[&[Observed]]) -> Result<Vec<Reading>> {
        let model @ Hergen { config, refinement, .. } = &self.0.model;
        let refinement = refinement.as_ref().expect("it was checked on loading");
        let (timelines, last_images) = self.0.timelines(patients.iter().copied(), |study| {
            let probability = |finding| Some(study.observation.finding(finding)?.probability);
            (study.visit, Some(Seen::new(&config.findings, probability, study.report)))
        })?;
        let tokens = model.represent(&timelines, true, &Pass::inference())?; // (images, tokens, width)
        let corrections: Vec<Vec<f32>> =
            refinement.corrections(&tokens.mean(1)?, &timelines)?.index_select(&last_images, 0)?.to_vec2()?;
        let tokens = tokens.index_select(&last_images, 0)?; // (patients, tokens, width)
        let currents = patients.iter().filter_map(|studies| studies.last()).zip(corrections).enumerate();
        let reading = |(patient, (current, corrections)): (usize, (&Observed, Vec<f32>))| {
            let correction =
                |finding| config.findings.iter().position(|it| *it == finding).map_or(0.0, |at| corrections[at]);
            Ok(Reading {
                account: Account::new(current.observation, current.geometry, &config.findings, correction),
                tokens: tokens.get(patient)?,
            })
        };
        currents.map(reading).collect()
    }

    /// Words each plan. No sentence drops, adds or reverses a finding: the reader has read each back into its piece.
    pub fn word(&self, studies: &[(&Reading, &Plan)]) -> Result<Vec<Wording>> {
        let (model, mut asks) = (&self.0.model, Vec::new());
        for (study, &(Reading { tokens, .. }, plan)) in studies.iter().enumerate() {
            for (section, pieces) in [plan.findings(), plan.impression()].into_iter().enumerate() {
                for piece in pieces {
                    asks.push(Ask { study, section, prompt: model.prompt(&piece)?, piece, plan, tokens });
                }
            }
        }
        let beams = model.config.decoding.beams;
        let mut wordings = vec![Wording::default(); studies.len()];
        // A decoder has never spelled a finding that only sight was taught.
        let known = plan::findings(&model.config.findings);
        let is_known = |ask: &&Ask| ask.piece.entry().is_none_or(|entry| known.contains(&entry.finding));
        let mut found = self.search(&Vec::from_iter(asks.iter().filter(is_known)), beams)?.into_iter();
        for ask in &asks {
            let sentences = match is_known(&ask).then(|| found.next().flatten()) {
                Some(None) => self.search(&[ask], WIDER * beams)?.remove(0),
                first => first.flatten(),
            };
            let plain = sentences.is_none();
            let worded = |text: String| Worded { piece: ask.piece.clone(), text: ask.plan.measured(&text), plain };
            let sentences = sentences.unwrap_or_else(|| vec![ask.piece.plain_wording()]);
            wordings[ask.study][ask.section].extend(sentences.into_iter().map(worded));
        }
        Ok(wordings)
    }

    /// The sentences of each piece, where the decoder finds some that it admits.
    fn search(&self, asks: &[&Ask], beams: usize) -> Result<Vec<Option<Vec<String>>>> {
        let Hergen { config, vocabulary, decoder, .. } = &self.0.model;
        let source = Tensor::stack(&asks.iter().map(|ask| ask.tokens).collect::<Vec<_>>(), 0)?; // (asks, tokens, width)
        let search = BeamSearch { beams, max_tokens: config.max_tokens, begin: vocabulary.begin, end: vocabulary.end };
        let texts = decoder.generate(&source, &search, &HeldToPlan { vocabulary, asks })?;
        Ok(asks.iter().zip(texts).map(|(ask, text)| ask.sentences(&text.tokens, vocabulary)).collect())
    }
}

/// One piece to word.
struct Ask<'a> {
    study: usize,
    section: usize,
    piece: Piece,
    prompt: Vec<u32>,
    plan: &'a Plan,
    tokens: &'a Tensor,
}

impl Ask<'_> {
    /// `tokens` start with the prompt. The rest of a report is optional, so there a sentence that is refused is left out.
    fn sentences(&self, tokens: &[u32], vocabulary: &Vocabulary) -> Option<Vec<String>> {
        let text = vocabulary.decode(tokens.get(self.prompt.len()..).unwrap_or_default()).unwrap_or_default();
        let (is_rest, mut sentences) = (matches!(self.piece, Piece::Rest { .. }), Vec::new());
        for sentence in language::sentences(&text).into_iter().map(str::to_owned) {
            let is_kept =
                !is_rest || self.piece.admits(&sentence, &self.plan.absent) && !plan::repeats(&sentence, &sentences);
            sentences.extend(is_kept.then_some(sentence));
        }
        (is_rest || self.piece.admits(&text, &self.plan.absent)).then_some(sentences)
    }
}

struct HeldToPlan<'a> {
    vocabulary: &'a Vocabulary,
    asks: &'a [&'a Ask<'a>],
}

impl Rules for HeldToPlan<'_> {
    const ONE_TEXT_SUFFICES: bool = true;

    fn prompt(&self, text: usize) -> &[u32] {
        &self.asks[text].prompt
    }

    fn allows(&self, text: usize, tokens: &[u32], next: u32) -> bool {
        let ask = &self.asks[text];
        match next == self.vocabulary.end {
            true => ask.sentences(tokens, self.vocabulary).is_some(),
            // Refusing a word early keeps the beams for sentences that can still be admitted.
            false => {
                next != self.vocabulary.separator && self.vocabulary.avoids(&ask.piece.banned_words(), tokens, next)
            }
        }
    }
}
