//! What training minimises: the paper's state, transition and reconstruction losses (its equations 1 to 4), its
//! fine-tuning by text prototypes, and our losses for presence and for the maps.

use std::cell::OnceCell;

use candle_core::{Device, Tensor};
use dataset::{Finding, Progression};
use nn::kernels::{self, softmax};
use nn::losses::{Term, contrastive, cross_entropy, matching_targets, unit};
use nn::patch_maps::log_sum_exp;
use nn::{Pass, Result};
use serde::{Deserialize, Serialize};

use crate::Protrans;
use crate::model::{CLASSES, FINDINGS, Prototypes, transition_text};
use crate::progression::{Direction, Frames};

/// The weight of each loss; zero leaves it out. The recipes in `models/` explain each setting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Objective {
    pub state: f64,
    pub transition: f64,
    pub reconstruction: f64,
    pub prototype: f64,
    pub presence: f64,
    pub map: f64,
    /// The share of the one-hot targets; the momentum model's soft targets have the rest.
    pub hard_share: f64,
    /// Whether the reversed sequence is run too.
    pub bidirectional: bool,
    /// How many patches of each image are reconstructed; the loss grows with the square of it.
    pub reconstruction_patches: usize,
}

/// The labelled change that a pair's transition text describes.
#[derive(Clone, Debug)]
pub struct Transition {
    pub finding: Finding,
    pub position: Option<String>,
    pub progression: Progression,
}

/// What is known of one finding in one pair.
#[derive(Clone, Debug, Default)]
pub struct FindingLabel {
    /// In the prior and in the current image.
    pub present: [Option<bool>; 2],
    pub progression: Option<Progression>,
    /// How much of the finding each patch holds, summing to one.
    pub region: Option<Vec<f32>>,
}

/// All that is known of one pair.
#[derive(Clone, Debug)]
pub struct Example {
    /// The prior's and the current study's.
    pub reports: [String; 2],
    pub transition: Transition,
    /// In the order of [`Finding::TRACKED`].
    pub findings: [FindingLabel; FINDINGS],
}

/// One pass of a model over a batch.
struct Encoded {
    /// The forward sequence, then the reversed one if there is one.
    sequences: Vec<Frames>,
    /// Aligned: all priors, then all current images.
    states: Tensor,
    /// Aligned: all forward progressions, then the reversed ones.
    transitions: Tensor,
}

impl Protrans {
    /// `images`: the priors' and the current images' features, each (pairs, patches, feature_width), or their squares
    /// if the backbone is trained. `momentum` is the moving average of this model. `patches` are the ones to reconstruct.
    pub fn loss(
        &self,
        momentum: &Protrans,
        (images, examples, patches): (&[Tensor; 2], &[Example], &[u32]),
        objective: &Objective,
        pass: &Pass,
    ) -> Result<Vec<Term>> {
        let own = self.encode(images, objective, pass)?;
        let soft = objective.hard_share < 1.0 && objective.state + objective.transition > 0.0;
        let averaged = soft.then(|| momentum.encode(images, objective, &Pass::inference())).transpose()?;
        let alignment = |tokens: fn(&Encoded) -> &Tensor, texts: Vec<String>| {
            let logits = self.logits(tokens(&own), &self.align_texts(&texts, pass)?)?; // (images, texts)
            let hard = matching_targets(&texts, logits.device())?;
            let Some(averaged) = &averaged else { return contrastive(&logits, &hard, &hard) };
            let soft = momentum.logits(tokens(averaged), &momentum.align_texts(&texts, &Pass::inference())?)?.detach();
            // Cross-entropy is linear in its targets, so mixing them is equation 3.
            let mixed =
                |soft: &Tensor| (&hard * objective.hard_share)? + (softmax(soft)? * (1.0 - objective.hard_share))?;
            contrastive(&logits, &mixed(&soft)?, &mixed(&soft.t()?)?)
        };
        let reports =
            || (0..2).flat_map(|time| examples.iter().map(move |example| example.reports[time].clone())).collect();
        let transition_texts = || {
            let text = |example: &Example, reversed: bool| {
                let Transition { finding, position, progression } = &example.transition;
                transition_text(
                    *finding,
                    position.as_deref(),
                    if reversed { progression.reversed() } else { *progression },
                )
            };
            (0..own.sequences.len())
                .flat_map(|sequence| examples.iter().map(move |example| text(example, sequence == 1)))
                .collect()
        };
        let encoded_prototypes = OnceCell::new();
        let prototypes = || match encoded_prototypes.get() {
            Some(prototypes) => Ok(prototypes),
            None => self.prototypes(pass).map(|prototypes| encoded_prototypes.get_or_init(|| prototypes)),
        };
        let forward = own.transitions.narrow(0, 0, examples.len())?;
        let labels: Vec<&FindingLabel> = examples.iter().flat_map(|example| &example.findings).collect();

        let parts: [(_, _, &dyn Fn() -> Result<Tensor>); 6] = [
            // Equation 2 adds the two time points' losses, and likewise the two directions'.
            ("state", objective.state, &|| Ok((alignment(|encoded| &encoded.states, reports())? * 2.0)?)),
            ("transition", objective.transition, &|| {
                Ok((alignment(|encoded| &encoded.transitions, transition_texts())? * own.sequences.len() as f64)?)
            }),
            ("reconstruction", objective.reconstruction, &|| self.reconstruction_loss(&own.sequences, patches)),
            ("prototype", objective.prototype, &|| {
                let truth = labels.iter().map(|label| label.progression.map(class_of)).collect::<Vec<_>>();
                balanced_loss(&self.progression_logits(&forward, prototypes()?)?, &truth)
            }),
            ("presence", objective.presence, &|| {
                let truth =
                    (0..2).flat_map(|time| labels.iter().map(move |label| label.present[time].map(usize::from)));
                balanced_loss(&self.presence_logits(&own.states, prototypes()?)?, &truth.collect::<Vec<_>>())
            }),
            ("map", objective.map, &|| self.map_loss(&forward, prototypes()?, &labels)),
        ];
        let used = parts.into_iter().filter(|(_, weight, _)| *weight > 0.0);
        used.map(|(name, weight, value)| Ok(Term { name, weight, value: value()? })).collect()
    }

    fn encode(&self, [prior, current]: &[Tensor; 2], objective: &Objective, pass: &Pass) -> Result<Encoded> {
        let (prior, current) = (self.embed(&self.features(prior)?, pass)?, self.embed(&self.features(current)?, pass)?);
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

    /// Equation 4: each state is rebuilt from the other and the progression that leads to it, and must pick out its own
    /// token among all of the batch.
    fn reconstruction_loss(&self, sequences: &[Frames], patches: &[u32]) -> Result<Tensor> {
        let Frames { first: prior, second: current, .. } = &sequences[0];
        let patches = Tensor::new(patches, prior.device())?;
        let chosen = |frame: &Tensor| frame.index_select(&patches, 1)?.flatten_to(1); // (pairs * chosen, width)
        let one_direction = |((from, to), frames): ((&Tensor, &Tensor), &Frames)| -> Result<Tensor> {
            let rebuilt =
                self.reconstruction.forward(&Tensor::cat(&[chosen(from)?, chosen(&frames.progression)?], 1)?)?;
            let logits = (unit(&rebuilt)? / self.config.temperature)?.matmul(&unit(&chosen(to)?)?.t()?)?;
            let own_token = Tensor::arange(0, logits.dim(0)? as u32, logits.device())?;
            Ok(kernels::cross_entropy(&logits, &own_token)?.mean_all()?)
        };
        let losses = [(prior, current), (current, prior)].into_iter().zip(sequences).map(one_direction);
        Ok(Tensor::stack(&losses.collect::<Result<Vec<_>>>()?, 0)?.sum_all()?)
    }

    /// A map should be hot somewhere exactly when its transition holds and, where a box is known, hot in the box.
    fn map_loss(&self, transitions: &Tensor, prototypes: &Prototypes, labels: &[&FindingLabel]) -> Result<Tensor> {
        /// A map counts as hot once about this many patches pass one half.
        const HOT_PATCHES: f64 = 8.0;
        let logits = self.map_logits(transitions, prototypes)?; // (pairs, findings, classes, patches)
        let (device, patches) = (logits.device(), logits.dim(3)?);
        let (mut holds, mut regions) = (Vec::new(), vec![0.0; logits.elem_count()]);
        for (label, maps) in labels.iter().zip(regions.chunks_mut(CLASSES * patches)) {
            let (truth, in_neither) = (label.progression.map(class_of), label.present == [Some(false); 2]);
            holds.extend(
                (0..CLASSES).map(|class| (truth.is_some() || in_neither).then_some(usize::from(truth == Some(class)))),
            );
            if let (Some(class), Some(region)) = (truth, &label.region) {
                maps[class * patches..][..patches].copy_from_slice(region);
            }
        }
        let place = cross_entropy(&logits, &Tensor::from_vec(regions, logits.shape(), device)?)?;
        let log_sum = log_sum_exp(&logits)?; // (pairs, findings, classes, 1)
        let cold_or_hot = Tensor::cat(&[log_sum.zeros_like()?, (log_sum - HOT_PATCHES.ln())?], 3)?;
        Ok((place + balanced_loss(&cold_or_hot, &holds)?)?)
    }
}

fn class_of(progression: Progression) -> usize {
    progression as usize
}

/// Cross-entropy of `logits`: (.., classes), with a class or nothing for each row. Each class in the batch counts the
/// same, however rare.
fn balanced_loss(logits: &Tensor, truth: &[Option<usize>]) -> Result<Tensor> {
    cross_entropy(
        logits,
        &balanced_weights(truth, logits.elem_count() / truth.len(), logits.device())?.reshape(logits.shape())?,
    )
}

fn balanced_weights(truth: &[Option<usize>], classes: usize, device: &Device) -> Result<Tensor> {
    let counts: Vec<usize> =
        (0..classes).map(|class| truth.iter().filter(|truth| **truth == Some(class)).count()).collect();
    let weight =
        |truth: Option<usize>, class: usize| if truth == Some(class) { 1.0 / counts[class] as f32 } else { 0.0 };
    Ok(Tensor::from_iter(truth.iter().flat_map(|&truth| (0..classes).map(move |class| weight(truth, class))), device)?)
}
