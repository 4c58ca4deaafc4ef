//! A model with one fixed batch, under the starter recipe's most demanding stage.

use hergen::{Hergen, Timelines};
use nn::losses::Term;
use nn::{Device, Features, Pass, Result, Tensors, Vocabulary, Weights};
use protrans::Protrans;

use crate::recipes::{HERGEN_STARTER, PROTRANS_STARTER, setting};
use crate::samples;

/// Uploads the batch and runs the model, as a step of training does.
type Loss = Box<dyn Fn(&Pass) -> Result<Vec<Term>> + Sync>;

pub struct Trainee {
    pub loss: Loss,
    /// The moving average of the tensors, if the model keeps one.
    pub averages: Tensors,
}

impl Trainee {
    /// Each patient has as many studies as the model reads.
    pub fn hergen(
        (config, vocabulary, tensors): (&hergen::Config, &Vocabulary, &Tensors),
        patients: usize,
        device: &Device,
    ) -> Result<Self> {
        // Training never shifts the scores, but `losses` runs without dropout, as a draft does.
        let mut config = config.clone();
        config.decoding.finding_shifts = Default::default();
        let model = Weights::load(tensors.clone(), device, |weights| Hergen::new(weights, &config, vocabulary))?;
        let weight = |key: &str| setting(HERGEN_STARTER, &format!("stages.history.objective.{key}"));
        let objective = hergen::Objective {
            history: true,
            alignment_weight: weight("alignment")?,
            label_weight: weight("labels")?,
            temperature: weight("temperature")?,
        };
        let (count, days) = (patients * config.max_studies, vec![samples::days(config.max_studies); patients]);
        let (images, reports) =
            (Features::stack(&samples::images(&config.encoder, count)?)?, samples::reports(count, &config.findings));
        let device = device.clone();
        let loss = move |pass: &Pass| {
            let features = model.features(&Features::upload(&images, &device)?)?;
            model.loss(&Timelines { features, days: days.clone(), seen: Vec::new() }, &reports, &objective, pass)
        };
        Ok(Self { loss: Box::new(loss), averages: Tensors::new() })
    }

    pub fn protrans(
        (config, vocabulary, tensors): (&protrans::Config, &Vocabulary, &Tensors),
        pairs: usize,
        device: &Device,
    ) -> Result<Self> {
        let build = |tensors| Weights::load(tensors, device, |weights| Protrans::new(weights, config, vocabulary));
        let averages = Weights::trainable(tensors, device)?;
        let (model, momentum) = (build(tensors.clone())?, build(Weights::detached(&averages))?);
        let objective: protrans::Objective = setting(PROTRANS_STARTER, "stages.pretraining.objective.losses")?;
        let images = samples::images(&config.encoder, 2 * pairs)?;
        let (priors, currents) = (Features::stack(&images[..pairs])?, Features::stack(&images[pairs..])?);
        let (examples, device) = (samples::pairs(pairs, config), device.clone());
        let patches: Vec<u32> = (0..objective.reconstruction_patches as u32).collect();
        let loss = move |pass: &Pass| {
            let images = [Features::upload(&priors, &device)?, Features::upload(&currents, &device)?];
            model.loss(&momentum, (&images, &examples, &patches), &objective, pass)
        };
        Ok(Self { loss: Box::new(loss), averages })
    }

    /// Each part of the loss, without dropout.
    pub fn losses(&self) -> Result<Vec<f32>> {
        (self.loss)(&Pass::inference())?.iter().map(|term| Ok(term.value.to_scalar()?)).collect()
    }
}
