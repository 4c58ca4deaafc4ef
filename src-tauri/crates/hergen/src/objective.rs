//! What training minimises: the paper's equations 4 and 5, and our auxiliary losses on labels.

use candle_core::Tensor;
use nn::losses::{Term, contrastive, cross_entropy, matching_targets, negative_log_likelihood, unit};
use nn::{Pass, Result};
use plan::Piece;

use crate::batch::{CHANGES, LABEL_CLASSES};
use crate::{Hergen, Target, Timelines};

/// Which parts of the objective a stage of the curriculum uses.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub history: bool,
    pub alignment_weight: f64,
    pub label_weight: f64,
    pub temperature: f64,
}

impl Hergen {
    /// The terms of equation 5, and ours. `targets` has one entry for each image of `timelines`.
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
            if let Some(refinement) =
                self.refinement.as_ref().filter(|_| objective.history && !timelines.seen.is_empty())
            {
                terms.push(refinement.loss(&pooled, timelines, targets, objective.label_weight)?);
            }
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

    /// What follows `[BOS]` before the decoder writes a piece.
    pub(crate) fn prompt(&self, piece: &Piece) -> Result<Vec<u32>> {
        let mut prompt = self.vocabulary.encode(&piece.prompt())?;
        prompt.truncate(self.config.max_tokens / 2);
        prompt.push(self.vocabulary.separator);
        Ok(prompt)
    }

    fn report_loss(&self, tokens: &Tensor, targets: &[Target], pass: &Pass) -> Result<Tensor> {
        let (vocabulary, device) = (&self.vocabulary, tokens.device());
        // Each text with its image, and the length of the prompt that it is not asked to predict.
        let (mut texts, mut images, mut prompted) = (Vec::new(), Vec::new(), Vec::new());
        for (target, image) in targets.iter().zip(0_u32..) {
            if !self.config.follows_plan() {
                texts.push(self.tokenise(target)?);
                images.push(image);
                prompted.push(0);
            }
            for (piece, wording) in &target.pieces {
                let (prompt, mut words) = (self.prompt(piece)?, vocabulary.encode(wording)?);
                words.truncate(self.config.max_tokens - prompt.len() - 1);
                texts.push([&[vocabulary.begin], &prompt[..], &words[..], &[vocabulary.end]].concat());
                images.push(image);
                prompted.push(prompt.len());
            }
        }
        let ids = vocabulary.pad(&texts, device)?; // (texts, longest)
        let steps = ids.dim(1)? - 1;
        let (read, expected) = (ids.narrow(1, 0, steps)?, ids.narrow(1, 1, steps)?);
        let source = tokens.index_select(&Tensor::new(images, device)?, 0)?;
        let predicted = self.decoder.start(&source)?.logits(&read, pass)?; // (texts, steps, vocabulary)
        let counted = texts.iter().zip(prompted).flat_map(|(text, prompted)| {
            (0..steps).map(move |step| f32::from((prompted..text.len() - 1).contains(&step)))
        });
        negative_log_likelihood(&predicted, &expected, &Tensor::from_vec(counted.collect(), expected.shape(), device)?)
    }

    /// Equation 4.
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
        let logits = self.label_head.forward(pooled)?.reshape(((), LABEL_CLASSES))?;
        let part = |first: usize, classes: usize, truth: Vec<Option<usize>>| {
            let one_hot =
                truth.iter().flat_map(|truth| (0..classes).map(move |class| f32::from(*truth == Some(class))));
            let one_hot = Tensor::from_vec(one_hot.collect(), (truth.len(), classes), pooled.device())?;
            cross_entropy(&logits.narrow(1, first, classes)?, &one_hot)
        };
        let presence = targets.iter().flat_map(|target| &target.labels.present).map(|present| present.map(usize::from));
        let change = targets.iter().flat_map(|target| target.labels.change.clone());
        Ok((part(0, 2, presence.collect())? + part(2, CHANGES, change.collect())?)?)
    }
}
