//! Our side of `scripts/bench`. Its peer, in `tests/bench`, reads the same weights and inputs.

mod setting_up;

use std::path::Path;
use std::time::Instant;

use hergen::{FreeDrafter, Visit};
use nn::kernels::{computing_on, follow};
use nn::losses::total;
use nn::{
    AdamW, Architecture, Backbone, BeamSearch, Decoder, Device, EncoderConfig, Features, ImageEncoder, ModelFolder,
    Pass, Result, Tensors, Weights,
};
use protrans::Comparer;
use serde::Deserialize;

use crate::recipes::{HERGEN_STARTER, PROTRANS_STARTER, setting};
use crate::samples;
use crate::trainee::Trainee;
pub use setting_up::set_up;

const RATE: f64 = 1e-4;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Decode,
    Draft,
    Compare,
    TrainHergen,
    TrainProtrans,
    EncodeSmall,
    EncodeBase,
    TuneEncoder,
}

/// Does the work once, and returns numbers by which to tell that the peer did the same.
type Run = Box<dyn FnMut() -> Result<Vec<f32>>>;

pub struct Bench {
    /// The outputs of the first run, or of a trainee's losses without dropout.
    pub outputs: Vec<f32>,
    run: Run,
    device: Device,
}

impl Bench {
    /// Loads what `work` needs from a folder that [`set_up`] filled.
    pub fn new(work: Work, folder: &Path, device: &Device) -> Result<Self> {
        let open = |name: &str| ModelFolder::open(&folder.join(name));
        let first = |mut run: Run| Ok::<_, nn::Error>((run()?, run));
        let (outputs, run) = match work {
            Work::Decode => first(decode(&open("hergen-paper")?, device)?)?,
            Work::Draft => first(draft(&open("hergen-paper")?, device)?)?,
            Work::Compare => first(compare(&open("protrans-paper")?, device)?)?,
            Work::TrainHergen => train(&open("hergen-starter")?, device)?,
            Work::TrainProtrans => train(&open("protrans-starter")?, device)?,
            Work::EncodeSmall => first(encode(&setting_up::small_encoder(folder)?, device)?)?,
            Work::EncodeBase => first(encode(&setting_up::base_encoder(folder)?, device)?)?,
            Work::TuneEncoder => first(tune_encoder(setting_up::small_encoder(folder)?, device)?)?,
        };
        Ok(Self { outputs, run, device: device.clone() })
    }

    /// The seconds of one more run.
    pub fn time(&mut self) -> Result<f64> {
        let start = Instant::now();
        (self.run)()?;
        self.device.synchronize()?;
        Ok(start.elapsed().as_secs_f64())
    }
}

fn decode(folder: &ModelFolder, device: &Device) -> Result<Run> {
    let (config, vocabulary) = (folder.config::<hergen::Config>(Architecture::Hergen)?, folder.vocabulary()?);
    let mut tensors = folder.tensors_of(|part| part == "decoder")?;
    tensors.retain(|name, _| name.starts_with("decoder."));
    let mut decoder = Weights::load(tensors, device, |weights| {
        Decoder::new(&weights.at("decoder"), &config.decoder, vocabulary.size(), config.max_tokens)
    })?;
    decoder.ready_for_drafting()?;
    let source = setting_up::source(&config)?.to_device(device)?;
    let (beams, max_tokens) = (config.decoding.beams, config.max_tokens);
    let search = BeamSearch { beams, max_tokens, begin: vocabulary.begin, end: vocabulary.end };
    Ok(Box::new(move || {
        let text = decoder.generate(&source, &search, &())?.remove(0);
        Ok(text.tokens.iter().map(|&token| token as f32).chain(text.probabilities).collect())
    }))
}

fn draft(folder: &ModelFolder, device: &Device) -> Result<Run> {
    let (drafter, config) =
        (FreeDrafter::load(folder, device)?, folder.config::<hergen::Config>(Architecture::Hergen)?);
    let encoder = ImageEncoder::of(folder, &config.encoder, device, &|_, _| ())?;
    let ([picture], priors) = (samples::pictures(&config.encoder), setting_up::priors(&config)?);
    Ok(Box::new(move || {
        let current = encoder.encode(&picture)?;
        let studies = priors.iter().chain([&current]).zip(samples::days(priors.len() + 1));
        let draft = drafter.draft(&studies.map(|(features, day)| Visit { features, day }).collect::<Vec<_>>(), &[])?;
        let numbers = |sentence: hergen::Sentence| {
            let tokens: Vec<f32> = sentence.text.split(' ').filter_map(|word| word.parse().ok()).collect();
            tokens.into_iter().chain([sentence.confidence])
        };
        Ok(draft.findings.into_iter().flat_map(numbers).collect())
    }))
}

fn compare(folder: &ModelFolder, device: &Device) -> Result<Run> {
    let comparer = Comparer::load(folder, device)?;
    let encoder = ImageEncoder::of(folder, &comparer.config().encoder, device, &|_, _| ())?;
    let [prior, current] = samples::pictures(&comparer.config().encoder);
    Ok(Box::new(move || {
        let changes = comparer.compare(&[encoder.encode(&prior)?, encoder.encode(&current)?].into())?;
        Ok(changes.iter().flat_map(|change| change.probabilities.into_iter().chain([change.in_current])).collect())
    }))
}

/// Its outputs are the first patch's features.
fn encode(config: &EncoderConfig, device: &Device) -> Result<Run> {
    let encoder = ImageEncoder::load(config, &Tensors::new(), device, &|_, _| ())?;
    let [picture] = samples::pictures(config);
    Ok(Box::new(move || {
        let features = Features::stack([&encoder.encode(&picture)?])?; // (1, patches, width)
        Ok(Features::upload(&features.get(0)?.get(0)?, &Device::Cpu)?.to_vec1()?)
    }))
}

/// A step of `--encoder-blocks`, with a loss that costs next to nothing. Its outputs are the loss and the gradient's norm.
fn tune_encoder(mut config: EncoderConfig, device: &Device) -> Result<Run> {
    const BLOCKS: usize = 2;
    let (mut tensors, device) = (Tensors::new(), device.clone());
    Backbone::unfreeze(&mut config, &mut tensors, BLOCKS, &|_, _| ())?;
    let variables = Weights::trainable(&tensors.extract_if(.., |name, _| !config.is_frozen(name)).collect(), &device)?;
    tensors.extend(variables.clone());
    let backbone = Weights::load(tensors, &device, |weights| Backbone::new(&weights.at(Backbone::PART), &config))?;
    let (squares, probe) = setting_up::tuning_batch(&config)?;
    let (probe, mut optimizer, mut step) = (probe.to_device(&device)?, AdamW::new(&variables, 0.05)?, 0);
    Ok(Box::new(move || {
        step += 1;
        let features = computing_on(&device, || backbone.forward(&squares.to_device(&device)?))?;
        let loss = features.flatten_to(1)?.matmul(&probe)?.sqr()?.mean_all()?;
        let gradients = optimizer.gradients(&loss)?;
        let norm = gradients.norm()?;
        optimizer.step(step, &gradients, norm.recip().min(1.0), RATE)?;
        Ok(vec![loss.to_scalar()?, norm as f32])
    }))
}

/// A whole step, as the trainer takes it once it has its batch.
fn train(folder: &ModelFolder, device: &Device) -> Result<(Vec<f32>, Run)> {
    let (architecture, vocabulary) = (folder.architecture(), &folder.vocabulary()?);
    let variables: Tensors = Weights::trainable(&folder.tensors()?, device)?;
    let (trainee, recipe) = if architecture == Architecture::Hergen {
        let model = (&folder.config(architecture)?, vocabulary, &variables);
        (Trainee::hergen(model, setting_up::patients()?, device)?, HERGEN_STARTER)
    } else {
        let model = (&folder.config(architecture)?, vocabulary, &variables);
        (Trainee::protrans(model, setting_up::pairs()?, device)?, PROTRANS_STARTER)
    };
    let momentum = setting(PROTRANS_STARTER, "stages.pretraining.objective.momentum")?;
    let clip_norm: f64 = setting(recipe, "optimizer.clip_norm")?;
    let (mut optimizer, mut step) = (AdamW::new(&variables, setting(recipe, "optimizer.weight_decay")?)?, 0);
    let (losses, device) = (trainee.losses()?, device.clone());
    let run = move || {
        step += 1;
        let loss = total(&computing_on(&device, || (trainee.loss)(&Pass::training(step as u64)))?)?;
        let gradients = optimizer.gradients(&loss)?;
        optimizer.step(step, &gradients, (clip_norm / gradients.norm()?).min(1.0), RATE)?;
        trainee.averages.iter().try_for_each(|(name, average)| follow(average, &variables[name], momentum))?;
        Ok(vec![loss.to_scalar()?])
    };
    Ok((losses, Box::new(run)))
}
