//! Whether a GPU computes what the CPU does.

mod language;
mod learning;
mod operations;

use candle_core::Tensor;
use hergen::{FreeDrafter, Hergen, Visit};
use nn::kernels::Activation;
use nn::losses::{Term, total};
use nn::{Architecture, Device, EncoderConfig, Mlp, Pass, Precision, Result, Tensors, Vocabulary, Weights};
use protrans::Protrans;
use serde::Serialize;

use crate::recipes::{HERGEN_PAPER, setting, unplanned_starter};
use crate::samples;
use crate::trainee::Trainee;

const BATCH: usize = 3;
/// Added to the starting weights, so that no branch is silent.
const NOISE: f64 = 0.02;
/// A tensor whose gradient is smaller than this share of all is judged against that share, since it may be zero.
const SMALLEST_SHARE: f32 = 1e-2;

/// A model is the starter's architecture with random weights, over a small backbone that learns, so that every
/// operation runs.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Hergen,
    Protrans,
    /// One layer of a paper model's size, since small ones never take bfloat16.
    LargeLayer,
    /// What the other models add: sight, the plan's refinement, CXRMate and a captioner's projector.
    Operations,
    LanguageModel,
    #[serde(rename = "adamw")]
    AdamW,
    Dropout,
}

/// What a subject computed on one device.
pub struct Outcome {
    outputs: Vec<f32>,
    gradients: Vec<Vec<f32>>,
}

/// Errors are relative to the CPU's values at full precision.
#[derive(Debug, Serialize)]
pub struct Agreement {
    pub subject: Subject,
    pub precision: Precision,
    /// Of the worst output.
    pub output_error: f32,
    /// Of the worst tensor, by its norm.
    pub gradient_error: f32,
    pub tolerance: f32,
    pub agrees: bool,
}

/// Checks each model at each precision. It changes the process's precision meanwhile, so no other model may be running.
pub fn check_against_cpu(device: &Device) -> Result<Vec<Agreement>> {
    let (chosen, mut agreements) = (Precision::current(), Vec::new());
    let checked = Subject::ALL.into_iter().try_for_each(|subject| {
        Precision::Full.apply();
        let expected = subject.run(0, &Device::Cpu)?;
        [Precision::Full, Precision::Reduced].into_iter().try_for_each(|precision| {
            precision.apply();
            agreements.push(subject.judge(&subject.run(0, device)?, &expected));
            Ok(())
        })
    });
    chosen.apply();
    checked.map(|()| agreements)
}

impl Subject {
    pub const ALL: [Self; 7] = [
        Self::Hergen,
        Self::Protrans,
        Self::LargeLayer,
        Self::Operations,
        Self::LanguageModel,
        Self::AdamW,
        Self::Dropout,
    ];

    pub fn run(self, seed: u64, device: &Device) -> Result<Outcome> {
        match self {
            Self::Hergen => {
                let (mut config, vocabulary) = (unplanned_starter()?.0, hergen::starter()?.vocabulary()?);
                config.encoder = small(setting(HERGEN_PAPER, "model.encoder")?);
                let tensors = draw(seed, |weights| Hergen::new(weights, &config, &vocabulary))?;
                let trainee = |tensors: &Tensors| Trainee::hergen((&config, &vocabulary, tensors), BATCH, device);
                let mut outcome = Outcome::of(trainee, &tensors, device)?;
                // With less precision, a near tie may rightly lead to another text.
                if Precision::current() == Precision::Full {
                    outcome.outputs.extend(draft_confidences(config, &vocabulary, tensors, device)?);
                }
                Ok(outcome)
            }
            Self::Protrans => {
                let starter = protrans::starter()?;
                let (mut config, vocabulary) =
                    (starter.config::<protrans::Config>(Architecture::Protrans)?, starter.vocabulary()?);
                config.encoder = small(config.encoder);
                // Neither goes with a backbone that learns.
                (config.aligned, config.sight) = (false, None);
                let tensors = draw(seed, |weights| Protrans::new(weights, &config, &vocabulary))?;
                Outcome::of(
                    |tensors| Trainee::protrans((&config, &vocabulary, tensors), BATCH, device),
                    &tensors,
                    device,
                )
            }
            Self::LargeLayer => {
                let build = |weights: &Weights| Mlp::new(weights, [768, 3072, 768], Activation::Gelu, 1.0);
                let trainee = |tensors: &Tensors| {
                    let layer = Weights::load(tensors.clone(), device, build)?;
                    let input = samples::noise("input", seed, &[512, 768])?.to_device(device)?;
                    let loss = move |_: &Pass| {
                        Ok(vec![Term { name: "square", weight: 1.0, value: layer.forward(&input)?.sqr()?.mean_all()? }])
                    };
                    Ok(Trainee { loss: Box::new(loss), averages: Tensors::new() })
                };
                Outcome::of(trainee, &draw(seed, build)?, device)
            }
            Self::Operations => operations::run(seed, device),
            Self::LanguageModel => language::run(seed, device),
            Self::AdamW => learning::adamw(seed, device),
            Self::Dropout => learning::dropout(seed, device),
        }
    }

    /// `found` was computed at the current precision.
    pub fn judge(self, found: &Outcome, expected: &Outcome) -> Agreement {
        let norm = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>().sqrt();
        let floor = SMALLEST_SHARE * norm(&expected.gradients.concat());
        let of_tensor = |(found, expected): (&Vec<f32>, &Vec<f32>)| {
            norm(&found.iter().zip(expected).map(|(a, b)| a - b).collect::<Vec<_>>()) / norm(expected).max(floor)
        };
        let output_error = worst(found.outputs.iter().zip(&expected.outputs).map(|(a, b)| ((a - b) / b).abs()));
        let gradient_error = worst(found.gradients.iter().zip(&expected.gradients).map(of_tensor));
        let precision = Precision::current();
        let tolerance = if precision == Precision::Full { 1e-3 } else { 1e-1 };
        let agrees = output_error <= tolerance && gradient_error <= tolerance;
        Agreement { subject: self, precision, output_error, gradient_error, tolerance, agrees }
    }
}

impl Outcome {
    /// Outputs come from a model that does not learn, which a GPU runs through other kernels than one that does.
    fn of(trainee: impl Fn(&Tensors) -> Result<Trainee>, tensors: &Tensors, device: &Device) -> Result<Self> {
        let variables = Weights::trainable(tensors, device)?;
        let gradients = total(&(trainee(&variables)?.loss)(&Pass::inference())?)?.backward()?;
        let gradients = variables.values().map(|variable| match gradients.get(variable) {
            Some(gradient) => values(gradient),
            None => Ok(vec![0.0; variable.elem_count()]),
        });
        let gradients = gradients.collect::<Result<_>>()?;
        Ok(Self { outputs: trainee(tensors)?.losses()?, gradients })
    }
}

fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.flatten_all()?.to_vec1()?)
}

/// A value that is no number is the worst of all.
fn worst(errors: impl Iterator<Item = f32>) -> f32 {
    errors.map(|error| if error.is_nan() { f32::INFINITY } else { error }).fold(0.0, f32::max)
}

fn small(encoder: EncoderConfig) -> EncoderConfig {
    let (source, image_size) = ("random".into(), 8 * encoder.patch_size);
    EncoderConfig { source, trained: true, layers: 2, feature_layers: vec![2], image_size, ..encoder }
}

fn draw<M>(seed: u64, build: impl FnOnce(&Weights) -> Result<M>) -> Result<Tensors> {
    let stirred = |(name, tensor): (String, Tensor)| {
        let noise = (samples::noise(&name, !seed, tensor.dims())? * NOISE)?;
        Ok((name, (tensor + noise)?))
    };
    Weights::draw(seed, build)?.into_iter().map(stirred).collect()
}

/// Beam search reads cached keys and values, which no loss does.
fn draft_confidences(
    config: hergen::Config,
    vocabulary: &Vocabulary,
    tensors: Tensors,
    device: &Device,
) -> Result<Vec<f32>> {
    let features = samples::images(&EncoderConfig { trained: false, ..config.encoder.clone() }, 1)?;
    let visit = Visit { features: &features[0], day: None };
    let draft = FreeDrafter::new(&config, vocabulary, tensors, device)?.draft(&[visit], &[])?;
    Ok(draft.findings.iter().chain(&draft.impression).map(|sentence| sentence.confidence).collect())
}
