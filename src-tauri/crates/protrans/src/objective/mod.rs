//! What training minimises: a weighted sum of the losses in [`paper`] and in [`additions`].

mod additions;
mod departure;
mod paper;

use std::cell::OnceCell;

use candle_core::Tensor;
use clinical::{Finding, Progression};
use nn::losses::Term;
use nn::{Pass, Result};
use serde::{Deserialize, Serialize};

use crate::Protrans;
use crate::model::CLASSES;
use paper::Targets;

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
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub change: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub direction: f64,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub drawn: f64,
    /// The share of the one-hot targets; the momentum model's soft targets have the rest.
    pub hard_share: f64,
    /// Whether the reversed sequence is run too.
    pub bidirectional: bool,
    /// How many patches of each image are reconstructed; the loss grows with the square of it.
    pub reconstruction_patches: usize,
    /// Whether reconstruction takes the two states as they are, and teaches only the progression between them.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub detach_states: bool,
}

/// A labelled change that a pair's transition text describes.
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
    /// What each class's map should be at each patch, where the change was made and so is known.
    pub drawn: [Option<Vec<f32>>; CLASSES],
}

/// All that is known of one pair.
#[derive(Clone, Debug)]
pub struct Example {
    /// The prior's and the current study's.
    pub reports: [String; 2],
    /// Joined into one text.
    pub transitions: Vec<Transition>,
    /// In the order of [`crate::Config::findings`].
    pub findings: Vec<FindingLabel>,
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
        let targets = Targets {
            momentum: averaged.as_ref().map(|encoded| (momentum, encoded)),
            hard_share: objective.hard_share,
        };
        let (encoded_prototypes, classes, maps) = (OnceCell::new(), OnceCell::new(), OnceCell::new());
        let forward = own.transitions.narrow(0, 0, examples.len())?;
        let prototypes = || once(&encoded_prototypes, || self.prototypes(pass));
        let maps = || once(&maps, || self.map_logits(&forward, prototypes()?));
        let classes = || once(&classes, || self.progression_logits(&forward, maps()?, prototypes()?));
        let labels: Vec<&FindingLabel> = examples.iter().flat_map(|example| &example.findings).collect();

        let parts: [(_, _, &dyn Fn() -> Result<Tensor>); 9] = [
            ("state", objective.state, &|| self.state_loss(&own, examples, &targets, pass)),
            ("transition", objective.transition, &|| self.transition_loss(&own, examples, &targets, pass)),
            ("reconstruction", objective.reconstruction, &|| {
                self.reconstruction_loss(&own.sequences, patches, objective)
            }),
            ("prototype", objective.prototype, &|| additions::prototype_loss(classes()?, &labels)),
            ("presence", objective.presence, &|| self.presence_loss(&own.states, prototypes()?, &labels)),
            ("map", objective.map, &|| additions::map_loss(maps()?, &labels)),
            ("change", objective.change, &|| additions::change_loss(classes()?, &labels)),
            ("direction", objective.direction, &|| additions::direction_loss(classes()?, &labels)),
            ("drawn", objective.drawn, &|| additions::drawn_loss(maps()?, &labels)),
        ];
        let used = parts.into_iter().filter(|(_, weight, _)| *weight > 0.0);
        used.map(|(name, weight, value)| Ok(Term { name, weight, value: value()? })).collect()
    }
}

/// Several losses share what is costly to make, and a stage may use none of them.
fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}
