//! A small Llama under a prefix that learns, as a captioner has it.

use std::sync::Arc;

use nn::losses::Term;
use nn::{Device, LanguageModel, Pass, Precision, Result, Tensors};
use serde_json::json;

use super::Outcome;
use crate::samples::noise;
use crate::trainee::Trainee;

const WIDTH: usize = 64;
/// Of two key heads that serve four query heads.
const KEY_WIDTH: usize = WIDTH / 2;
const HIDDEN: usize = 96;
const TEXTS: [&str; 2] = ["The effusion is larger.", "No change."];
const BYTES_COMPARED: usize = 16;

pub(super) fn run(seed: u64, device: &Device) -> Result<Outcome> {
    let model = Arc::new(model(seed, device)?);
    let prefix = noise("prefix", seed, &[TEXTS.len(), 3, WIDTH])?;
    let trainee = |tensors: &Tensors| {
        let (model, prefix) = (model.clone(), tensors["prefix"].to_device(device)?);
        let loss =
            move |_: &Pass| Ok(vec![Term { name: "text", weight: 1.0, value: model.loss(&prefix, &TEXTS, 12)? }]);
        Ok(Trainee { loss: Box::new(loss), averages: Tensors::new() })
    };
    let mut outcome = Outcome::of(trainee, &[("prefix".into(), prefix.clone())].into(), device)?;
    let texts = model.generate(&prefix.to_device(device)?, 2, 6)?;
    // With less precision, a near tie may rightly lead to another text.
    if Precision::current() == Precision::Full {
        let bytes = texts.iter().flat_map(|text| text.bytes().chain(std::iter::repeat(0)).take(BYTES_COMPARED));
        outcome.outputs.extend(bytes.map(|byte| f32::from(byte) + 1.0));
    }
    Ok(outcome)
}

fn model(seed: u64, device: &Device) -> Result<LanguageModel> {
    let vocabulary = hergen::starter()?.vocabulary()?;
    let config = json!({
        "model_type": "llama", "vocab_size": vocabulary.size(), "hidden_size": WIDTH, "intermediate_size": HIDDEN,
        "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2, "rms_norm_eps": 1e-5,
        "tie_word_embeddings": true, "bos_token_id": vocabulary.begin, "eos_token_id": vocabulary.end,
    });
    let shapes: [(&str, &[usize]); 11] = [
        ("embed_tokens", &[vocabulary.size(), WIDTH]),
        ("norm", &[WIDTH]),
        ("layers.0.input_layernorm", &[WIDTH]),
        ("layers.0.post_attention_layernorm", &[WIDTH]),
        ("layers.0.self_attn.q_proj", &[WIDTH, WIDTH]),
        ("layers.0.self_attn.k_proj", &[KEY_WIDTH, WIDTH]),
        ("layers.0.self_attn.v_proj", &[KEY_WIDTH, WIDTH]),
        ("layers.0.self_attn.o_proj", &[WIDTH, WIDTH]),
        ("layers.0.mlp.gate_proj", &[HIDDEN, WIDTH]),
        ("layers.0.mlp.up_proj", &[HIDDEN, WIDTH]),
        ("layers.0.mlp.down_proj", &[WIDTH, HIDDEN]),
    ];
    let tensor = |(name, shape): (&str, &[usize])| {
        let mean = if shape.len() == 1 { 1.0 } else { 0.0 };
        Ok((format!("model.{name}.weight"), noise(name, seed, shape)?.affine(0.15, mean)?))
    };
    let (config, tokenizer) = (config.to_string(), vocabulary.to_json()?);
    let weights = || shapes.into_iter().map(tensor).collect();
    LanguageModel::new([config.as_bytes(), tokenizer.as_bytes()], weights, "Change:", device)
}
