//! The paper's pretraining losses, each with the number of its equation.

use candle_core::Tensor;
use nn::kernels::{self, softmax};
use nn::losses::{contrastive, matching_targets, unit};
use nn::{Pass, Result};

use super::{Example, Objective, Transition};
use crate::Protrans;
use crate::model::transition_text;
use crate::progression::{Direction, Frames};

/// One pass of a model over a batch.
pub(super) struct Encoded {
    /// The forward sequence, then the reversed one if there is one.
    pub sequences: Vec<Frames>,
    /// Aligned: all priors, then all current images.
    pub states: Tensor,
    /// Aligned: all forward progressions, then the reversed ones.
    pub transitions: Tensor,
}

/// Where the targets of a contrastive loss come from.
pub(super) struct Targets<'a> {
    /// The moving average of the model and its pass over the batch, if there are soft targets.
    pub momentum: Option<(&'a Protrans, &'a Encoded)>,
    pub hard_share: f64,
}

impl Protrans {
    pub(super) fn encode(&self, [prior, current]: &[Tensor; 2], objective: &Objective, pass: &Pass) -> Result<Encoded> {
        let [prior, current] = self.embed([&self.features(prior)?, &self.features(current)?], pass)?;
        let forward = (&prior, Direction::Forward, &current);
        let sequences = match objective.bidirectional {
            true => self.progression.forward([forward, (&current, Direction::Reversed, &prior)], pass)?,
            false => self.progression.forward([forward], pass)?,
        };
        let states = self.align_states(&Tensor::cat(&[&sequences[0].first, &sequences[0].second], 0)?)?;
        let progressions: Vec<_> = sequences.iter().map(|frames| &frames.progression).collect();
        let transitions = self.align_transitions(&Tensor::cat(&progressions, 0)?)?;
        Ok(Encoded { sequences, states, transitions })
    }

    /// Equation 2: each image against the reports, summed over the two time points.
    pub(super) fn state_loss(
        &self,
        own: &Encoded,
        examples: &[Example],
        targets: &Targets,
        pass: &Pass,
    ) -> Result<Tensor> {
        let reports: Vec<_> = (0..2).flat_map(|time| examples.iter().map(move |it| it.reports[time].clone())).collect();
        Ok((self.alignment_loss(own, |encoded| &encoded.states, &reports, targets, pass)? * 2.0)?)
    }

    /// Equation 2 again, as the paper applies it to transitions: each progression map against the transition texts, summed over the directions.
    pub(super) fn transition_loss(
        &self,
        own: &Encoded,
        examples: &[Example],
        targets: &Targets,
        pass: &Pass,
    ) -> Result<Tensor> {
        let text = |example: &Example, reversed: bool| {
            let told = example.transitions.iter().map(|Transition { finding, position, progression }| {
                let progression = if reversed { progression.reversed() } else { *progression };
                transition_text(&self.config, *finding, position.as_deref(), progression)
            });
            told.collect::<Vec<_>>().join(". ")
        };
        let directions = own.sequences.len();
        let texts: Vec<_> = (0..directions).flat_map(|way| examples.iter().map(move |it| text(it, way == 1))).collect();
        Ok((self.alignment_loss(own, |encoded| &encoded.transitions, &texts, targets, pass)? * directions as f64)?)
    }

    /// Equation 1 is the softmax of token-wise similarities. Equation 3 mixes its loss against hard targets with that against
    /// the momentum model's soft ones; cross-entropy is linear in its targets, so here they are mixed.
    fn alignment_loss(
        &self,
        own: &Encoded,
        tokens: fn(&Encoded) -> &Tensor,
        texts: &[String],
        &Targets { momentum, hard_share }: &Targets,
        pass: &Pass,
    ) -> Result<Tensor> {
        let logits = self.logits(tokens(own), &self.align_texts(texts, pass)?)?; // (images, texts)
        let hard = matching_targets(texts, logits.device())?;
        let Some((momentum, averaged)) = momentum else { return contrastive(&logits, &hard, &hard) };
        let soft = momentum.logits(tokens(averaged), &momentum.align_texts(texts, &Pass::inference())?)?.detach();
        let mixed = |soft: &Tensor| (&hard * hard_share)? + (softmax(soft)? * (1.0 - hard_share))?;
        contrastive(&logits, &mixed(&soft)?, &mixed(&soft.t()?)?)
    }

    /// Equation 4: each state is rebuilt from the other and the progression that leads to it, and must pick out its own
    /// token among all of the batch.
    pub(super) fn reconstruction_loss(
        &self,
        sequences: &[Frames],
        patches: &[u32],
        objective: &Objective,
    ) -> Result<Tensor> {
        let [prior, current] = &[&sequences[0].first, &sequences[0].second]
            .map(|state| if objective.detach_states { state.detach() } else { state.clone() });
        let patches = Tensor::new(patches, prior.device())?;
        let chosen = |frame: &Tensor| frame.index_select(&patches, 1)?.flatten_to(1); // (pairs * chosen, width)
        let one_direction = |(direction, frames): (usize, &Frames)| -> Result<Tensor> {
            let (from, to) = [(prior, current), (current, prior)][direction];
            let rebuilt = self.reconstruction.forward(&chosen(from)?, &chosen(&frames.progression)?, direction)?;
            let logits = (unit(&rebuilt)? / self.config.temperature)?.matmul(&unit(&chosen(to)?)?.t()?)?;
            let own_token = Tensor::arange(0, logits.dim(0)? as u32, logits.device())?;
            Ok(kernels::cross_entropy(&logits, &own_token)?.mean_all()?)
        };
        let losses = sequences.iter().enumerate().map(one_direction);
        Ok(Tensor::stack(&losses.collect::<Result<Vec<_>>>()?, 0)?.sum_all()?)
    }
}
