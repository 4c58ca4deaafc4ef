//! What training minimises: the paper's equations 4 and 5, and our auxiliary label loss.

use candle_core::{DType, Tensor};
use nn::losses::{Term, contrastive, cross_entropy, matching_targets, negative_log_likelihood, unit};
use nn::{Pass, Result};

use crate::{Hergen, Timelines};

pub(crate) const FINDINGS: usize = 7;
const CHANGES: usize = 5;
pub(crate) const LABEL_CLASSES: usize = FINDINGS * (2 + CHANGES);

/// Which parts of the objective a stage of the curriculum uses.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub history: bool,
    pub alignment_weight: f64,
    pub label_weight: f64,
    pub temperature: f64,
}

/// What a report says of each finding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Labels {
    pub present: [bool; FINDINGS],
    /// Which of the five kinds of change it states, if any.
    pub change: [Option<usize>; FINDINGS],
}

/// One study's report.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub findings: String,
    pub impression: String,
    pub labels: Labels,
    /// For each finding that has a box: how much of it each patch holds, summing to one.
    pub regions: [Option<Vec<f32>>; FINDINGS],
}

impl Hergen {
    /// `targets` has one entry for each image of `timelines`.
    pub fn loss(
        &self,
        timelines: &Timelines,
        targets: &[Target],
        objective: &Objective,
        pass: &Pass,
    ) -> Result<Vec<Term>> {
        let (tokens, evidence) = self.read(timelines, objective.history, pass)?; // tokens: (images, tokens, width)
        let pooled = tokens.mean(1)?; // (images, width)
        let mut terms = vec![Term { name: "report", weight: 1.0, value: self.report_loss(&tokens, targets, pass)? }];
        if objective.alignment_weight > 0.0 {
            let value = self.alignment_loss(&pooled, targets, objective.temperature, pass)?;
            terms.push(Term { name: "alignment", weight: objective.alignment_weight, value });
        }
        if objective.label_weight > 0.0 {
            terms.push(Term {
                name: "labels",
                weight: objective.label_weight,
                value: self.label_loss(&pooled, targets)?,
            });
            terms.extend(evidence.map(|evidence| evidence.loss(targets, objective.label_weight)).transpose()?);
        }
        Ok(terms)
    }

    /// `[BOS] findings [SEP] impression [EOS]`. A long report loses the end of its findings, not its impression.
    fn tokenise(&self, target: &Target) -> Result<Vec<u32>> {
        let (vocabulary, room) = (&self.vocabulary, self.config.max_tokens - 2);
        let (mut findings, mut impression) =
            (vocabulary.encode(&target.findings)?, vocabulary.encode(&target.impression)?);
        impression.truncate(room);
        findings.truncate(room - impression.len());
        Ok([&[vocabulary.begin], &findings[..], &[vocabulary.separator], &impression[..], &[vocabulary.end]].concat())
    }

    fn report_loss(&self, tokens: &Tensor, targets: &[Target], pass: &Pass) -> Result<Tensor> {
        let reports = targets.iter().map(|target| self.tokenise(target)).collect::<Result<Vec<_>>>()?;
        let ids = self.vocabulary.pad(&reports, tokens.device())?; // (images, longest)
        let steps = ids.dim(1)? - 1;
        let (read, expected) = (ids.narrow(1, 0, steps)?, ids.narrow(1, 1, steps)?);
        let predicted = self.decoder.start(tokens)?.logits(&read, pass)?; // (images, steps, vocabulary)
        negative_log_likelihood(&predicted, &expected, &expected.ne(self.vocabulary.padding)?.to_dtype(DType::F32)?)
    }

    fn alignment_loss(&self, pooled: &Tensor, targets: &[Target], temperature: f64, pass: &Pass) -> Result<Tensor> {
        let reports: Vec<String> =
            targets.iter().map(|target| format!("{} {}", target.findings, target.impression)).collect();
        let first_tokens = self.text_encoder.forward(&reports, pass)?.tokens.get_on_dim(1, 0)?; // (images, text width)
        let texts = unit(&self.text_alignment.forward(&first_tokens)?)?; // (images, aligned)
        let images = unit(&self.image_alignment.forward(pooled)?)?; // (images, aligned)
        let matches = matching_targets(&reports, pooled.device())?;
        contrastive(&(images.matmul(&texts.t()?)? / temperature)?, &matches, &matches)
    }

    /// The few words that depend on the image are a small part of a report's loss; this gives them a signal of their own.
    fn label_loss(&self, pooled: &Tensor, targets: &[Target]) -> Result<Tensor> {
        let logits = self.label_head.forward(pooled)?.reshape((targets.len() * FINDINGS, 2 + CHANGES))?;
        let part = |first: usize, classes: usize, truth: Vec<Option<usize>>| {
            let one_hot =
                truth.iter().flat_map(|truth| (0..classes).map(move |class| f32::from(*truth == Some(class))));
            let one_hot = Tensor::from_vec(one_hot.collect(), (truth.len(), classes), pooled.device())?;
            cross_entropy(&logits.narrow(1, first, classes)?, &one_hot)
        };
        let presence =
            targets.iter().flat_map(|target| target.labels.present).map(|present| Some(usize::from(present)));
        let change = targets.iter().flat_map(|target| target.labels.change);
        Ok((part(0, 2, presence.collect())? + part(2, CHANGES, change.collect())?)?)
    }
}
