//! The models and inputs that both sides of the benchmark read.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use clinical::Finding;
use hergen::Hergen;
use image::GrayImage;
use nn::{
    EncoderConfig, Family, Features, Identity, ModelFolder, Result, Tensors, Vocabulary, Weights, write_atomically,
};
use protrans::Protrans;
use serde_json::{Map, Value, json};

use crate::recipes::{
    HERGEN_PAPER, HERGEN_STARTER, PROTRANS_PAPER, PROTRANS_STARTER, plain_comparer, setting, unplanned_starter,
};
use crate::samples;

const TOKENS: usize = 80;
/// GPT-2's, with our markers.
const VOCABULARY: usize = 50_260;

/// `folder` holds `cvt`, `vit` and `dinov2`, random backbones as `transformers` saves them. This adds a model folder for each
/// paper recipe, with random weights, a copy of each starter, and the inputs.
pub fn set_up(folder: &Path) -> Result<()> {
    let vocabulary = numbered_words()?;
    let write = |name: &str, config: (Identity, &Value), tensors: Tensors, vocabulary: &Vocabulary| {
        ModelFolder::write(&folder.join(name), config, &tensors, Some(vocabulary), (json!([]), ""))
    };

    let mut drafting: hergen::Config = setting(HERGEN_PAPER, "model")?;
    drafting.encoder = stored_at(&folder.join("cvt"), drafting.encoder);
    (drafting.gpt2, drafting.bert, drafting.max_tokens) = (None, None, TOKENS);
    let (_, encoder) = Hergen::start(&mut drafting, &|| Ok(vocabulary.clone()), &|_, _| ())?;
    let mut tensors = Weights::draw(0, |weights| Hergen::new(weights, &drafting, &vocabulary))?;
    tensors.extend(encoder);
    // As small as GPT-2's start. With larger ones it repeats one word, and the beams never change places.
    tensors.insert("decoder.words.weight".into(), (&tensors["decoder.words.weight"] * 0.2)?);
    write("hergen-paper", (drafting.identity(), &json!(drafting)), tensors, &vocabulary)?;

    let mut comparing: protrans::Config = setting(PROTRANS_PAPER, "model")?;
    comparing.encoder = base_encoder(folder)?;
    comparing.bert = None;
    // The peer has the starter's kind of layers, at the paper's size.
    (comparing.direct_input, comparing.single_norm, comparing.summed_reconstruction) = (false, false, false);
    (comparing.head_width, comparing.alignment_width, comparing.says_no_change) = (0, 128, false);
    let words = Vocabulary::learn(
        &Protrans::prototype_texts(&comparing).into_iter().cycle().take(100).collect::<Vec<_>>(),
        1024,
    )?;
    let tensors = Weights::draw(0, |weights| Protrans::new(weights, &comparing, &words))?;
    write("protrans-paper", (comparing.identity(), &json!(comparing)), tensors, &words)?;

    let (drafter, tensors) = unplanned_starter()?;
    write("hergen-starter", (drafter.identity(), &json!(drafter)), tensors, &hergen::starter()?.vocabulary()?)?;
    let (config, tensors) = plain_comparer()?;
    write("protrans-starter", (config.identity(), &json!(config)), tensors, &protrans::starter()?.vocabulary()?)?;
    write_inputs(folder, (&drafting, &comparing), (&drafter, &config))
}

/// The ViT-B/16 of ProTrans's paper.
pub fn base_encoder(folder: &Path) -> Result<EncoderConfig> {
    Ok(EncoderConfig {
        family: Family::Vit,
        ..stored_at(&folder.join("vit"), setting(PROTRANS_PAPER, "model.encoder")?)
    })
}

/// The blocks of DINOv2-small that the starters run.
pub fn small_encoder(folder: &Path) -> Result<EncoderConfig> {
    let config: EncoderConfig = setting(PROTRANS_STARTER, "model.encoder")?;
    let layers = config.feature_layers.iter().copied().max().unwrap_or(config.layers);
    Ok(EncoderConfig { layers, ..stored_at(&folder.join("dinov2"), config) })
}

fn stored_at(folder: &Path, config: EncoderConfig) -> EncoderConfig {
    let (source, file) = (folder.display().to_string(), "model.safetensors".to_owned());
    EncoderConfig { source, file, prefix: String::new(), sha256: Default::default(), ..config }
}

pub fn patients() -> Result<usize> {
    setting(HERGEN_STARTER, "stages.history.batch")
}

pub fn pairs() -> Result<usize> {
    setting(PROTRANS_STARTER, "stages.pretraining.batch")
}

/// What the decoder reads: (1, tokens, width).
pub fn source(config: &hergen::Config) -> Result<Tensor> {
    samples::noise("source", 0, &[1, config.projection.tokens, config.decoder.width])
}

/// Squares of (images, size, size), and what turns a patch's features into one number: (feature_width, 1).
pub fn tuning_batch(encoder: &EncoderConfig) -> Result<(Tensor, Tensor)> {
    const IMAGES: usize = 8;
    let squares = samples::noise("squares", 0, &[IMAGES, encoder.image_size, encoder.image_size])?;
    Ok((squares.affine(0.2, 0.5)?, samples::noise("probe", 0, &[encoder.feature_width(), 1])?))
}

pub fn priors(config: &hergen::Config) -> Result<Vec<Features>> {
    samples::images(&EncoderConfig { trained: false, ..config.encoder.clone() }, config.max_studies - 1)
}

/// Each word is its token's number, so that a draft shows its tokens.
fn numbered_words() -> Result<Vocabulary> {
    let markers = ["[PAD]", "[BOS]", "[SEP]", "[EOS]"].map(str::to_owned);
    let words = markers.iter().cloned().chain((markers.len()..VOCABULARY).map(|id| id.to_string()));
    let words: Map<_, _> = words.zip(0..).map(|(word, id)| (word, json!(id))).collect();
    let tokenizer = json!({"model": {"type": "WordLevel", "vocab": words, "unk_token": "[PAD]"}});
    Vocabulary::from_json(tokenizer.to_string().as_bytes())
}

fn write_inputs(
    folder: &Path,
    paper: (&hergen::Config, &protrans::Config),
    starter: (&hergen::Config, &protrans::Config),
) -> Result<()> {
    let squares = |pictures: &[GrayImage]| {
        let (pixels, side) = (pictures.iter().flat_map(|picture| picture.to_vec()), pictures[0].width() as usize);
        Tensor::from_iter(pixels, &Device::Cpu)?.reshape(((), side, side))?.to_dtype(DType::F32)? / 255.0
    };
    let studies = patients()? * starter.0.max_studies;
    let (tuned, probe) = tuning_batch(&starter.1.encoder)?;
    let tensors = [
        ("squares", tuned),
        ("probe", probe),
        ("source", source(paper.0)?),
        ("study", squares(&samples::pictures::<1>(&paper.0.encoder))?),
        ("priors", Features::batch(&priors(paper.0)?, &Device::Cpu)?),
        ("pair", squares(&samples::pictures::<2>(&paper.1.encoder))?),
        ("timelines", Features::batch(&samples::images(&starter.0.encoder, studies)?, &Device::Cpu)?),
        ("pairs", Features::batch(&samples::images(&starter.1.encoder, 2 * pairs()?)?, &Device::Cpu)?),
    ];
    candle_core::safetensors::save(&tensors.into(), folder.join("inputs.safetensors"))?;

    let reports = samples::reports(studies, &starter.0.findings).into_iter().map(|hergen::Target { findings, impression, labels, .. }| {
        json!({"findings": findings, "impression": impression, "present": labels.present, "change": labels.change})
    });
    let examples = samples::pairs(pairs()?, starter.1).into_iter().map(|example| {
        let labels = example.findings.into_iter().map(|label| {
            let progression = label.progression.map(|progression| progression as usize);
            json!({"present": label.present, "progression": progression, "region": label.region})
        });
        let transition = (example.transitions[0].finding, example.transitions[0].progression as usize);
        json!({"reports": example.reports, "transition": transition, "labels": labels.collect::<Vec<_>>()})
    });
    let facts = json!({
        "days": samples::days(paper.0.max_studies),
        "findings": Vec::from_iter(Finding::benchmarked()),
        "reports": reports.collect::<Vec<_>>(),
        "pairs": examples.collect::<Vec<_>>(),
    });
    write_atomically(&folder.join("inputs.json"), facts.to_string().as_bytes())
}
