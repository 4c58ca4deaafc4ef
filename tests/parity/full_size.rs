//! A few steps of each `paper` recipe at full size, with stand-ins for the backbones that cannot be downloaded.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use candle_core::{DType, Tensor};
use dataset::{DataSet, Split};
use nn::Architecture;
use rand::{Rng, SeedableRng};
use serde_json::json;
use training::{Monitor, Training, Workplace};

use crate::reference::CPU;

const STEPS: usize = 5;
const BERT_BASE: [&str; 2] = ["model.bert.source=google-bert/bert-base-cased", "model.bert.file=model.safetensors"];

/// Keeps each step's loss, and stops the run before it validates.
#[derive(Default)]
struct Losses(Mutex<Vec<f64>>);

impl Monitor for Losses {
    fn progress(&self, _task: &str, _done: u64, _total: u64, remark: &str) {
        self.0.lock().unwrap().extend(remark.strip_prefix("loss ").and_then(|loss| loss.parse::<f64>().ok()));
    }

    fn interrupted(&self) -> bool {
        self.0.lock().unwrap().len() == STEPS
    }
}

/// Two phantom patients with one pair of studies each: one to train on, and one to validate on.
fn write_two_pairs(folder: &Path) -> DataSet {
    phantoms::write_data_set(folder, &phantoms::Options { patients: 14, seed: 1, size: 384 }, &|_| ()).unwrap();
    let mut set = DataSet::open(folder).unwrap();
    let kept = [Split::Train, Split::Val].map(|split| {
        let within = |id: &str| set.studies.iter().any(|study| study.study_id == id && study.split == split);
        set.pairs.iter().find(|pair| within(&pair.current)).unwrap().clone()
    });
    set.studies.retain(|study| kept.iter().any(|pair| [&pair.prior, &pair.current].contains(&&study.study_id)));
    (set.pairs, set.regions) = (kept.into(), Vec::new());
    set
}

fn check_loss_falls(architecture: Architecture, settings: &[&str]) {
    let (scratch, monitor) = (tempfile::tempdir().unwrap(), Losses::default());
    let (data, out) = (&[write_two_pairs(&scratch.path().join("data"))], &scratch.path().join("run"));
    let settings =
        &Vec::from_iter(settings.iter().chain(&["optimizer.accumulation=1"]).map(|setting| setting.to_string()));
    let training = Training { architecture, data, recipe: "paper", settings, out, from: None, resume: false };
    let ending = training::train(
        &training,
        Workplace {
            device: CPU,
            feature_cache: scratch.path(),
            monitor: &monitor,
            companions: &Default::default(),
            ranks: &training::Alone,
        },
    );
    assert!(matches!(ending, Err(training::Error::Interrupted)), "{ending:?}");
    let losses = monitor.0.into_inner().unwrap();
    println!("{architecture}'s losses: {losses:?}");
    assert!(losses[STEPS - 1] < losses[0]);
}

/// The third stage, whose batches are the largest.
#[test]
#[ignore = "takes minutes and gigabytes"]
fn hergen() {
    let stages =
        ["stages.single.steps=0", "stages.alignment.steps=0", "stages.history.steps=7", "stages.history.batch=2"];
    check_loss_falls(Architecture::Hergen, &[&BERT_BASE[..], &stages, &["model.encoder.source=random"]].concat());
}

#[test]
#[ignore = "takes minutes and gigabytes"]
fn protrans() {
    let settings = [
        "model.encoder.family=vit",
        "model.encoder.source=google/vit-base-patch16-224",
        "model.encoder.file=model.safetensors",
        "model.encoder.prefix=",
        "stages.pretraining.steps=7",
        "stages.pretraining.batch=1",
    ];
    check_loss_falls(Architecture::Protrans, &[&BERT_BASE[..], &settings].concat());
}

/// Random weights of Mistral-7B's shape, in bfloat16 and a shard for each layer: 14.5 GB.
fn write_mistral_7b(folder: &Path) {
    let (layers, width, hidden, keys, words) = (32, 4096, 14336, 1024, 32000);
    let mut generator = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    // Drawing seven billion values would take minutes, so each matrix is a stretch of one pool.
    let pool = (0..2 * words * width).map(|_| generator.random_range(-0.02..0.02_f32));
    let pool = Tensor::from_iter(pool, CPU).unwrap().to_dtype(DType::BF16).unwrap();
    let mut draw = |shape: &[usize]| match *shape {
        [rows, columns] => pool.narrow(0, generator.random_range(0..words * width), rows * columns)?.reshape(shape),
        _ => Tensor::ones(shape, DType::BF16, CPU),
    };
    let layer: [(&str, &[usize]); 9] = [
        ("input_layernorm", &[width]),
        ("self_attn.q_proj", &[width, width]),
        ("self_attn.k_proj", &[keys, width]),
        ("self_attn.v_proj", &[keys, width]),
        ("self_attn.o_proj", &[width, width]),
        ("post_attention_layernorm", &[width]),
        ("mlp.gate_proj", &[hidden, width]),
        ("mlp.up_proj", &[hidden, width]),
        ("mlp.down_proj", &[width, hidden]),
    ];
    let ends: [(&str, &[usize]); 3] =
        [("model.embed_tokens", &[words, width]), ("model.norm", &[width]), ("lm_head", &[words, width])];
    let shards = (0..layers).map(|index| (format!("model.layers.{index}."), &layer[..]));
    let mut weight_map = HashMap::new();
    for (number, (prefix, shapes)) in shards.chain([(String::new(), &ends[..])]).enumerate() {
        let tensors = shapes.iter().map(|(name, shape)| (format!("{prefix}{name}.weight"), draw(shape).unwrap()));
        let (tensors, file): (HashMap<_, _>, _) = (tensors.collect(), format!("{number}.safetensors"));
        candle_core::safetensors::save(&tensors, folder.join(&file)).unwrap();
        weight_map.extend(tensors.into_keys().map(|name| (name, file.clone())));
    }
    let config = json!({
        "model_type": "mistral", "num_hidden_layers": layers, "hidden_size": width, "intermediate_size": hidden,
        "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": words, "sliding_window": 4096,
        "rms_norm_eps": 1e-5, "rope_theta": 1e4, "bos_token_id": 1, "eos_token_id": 2,
    });
    std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
    std::fs::write(folder.join("model.safetensors.index.json"), json!({"weight_map": weight_map}).to_string()).unwrap();
    std::fs::write(folder.join("tokenizer.json"), include_str!("../../models/hergen-starter/tokenizer.json")).unwrap();
}

/// Over the starter ProTrans, which is frozen and so only sets the projector's input width.
#[test]
#[ignore = "takes a quarter of an hour, 15 GB of disk and 21 GB of memory"]
fn captioner() {
    let stand_in = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    write_mistral_7b(stand_in.path());
    let settings = [
        &format!("model.language_model.source={}", stand_in.path().display()),
        "model.language_model.file=model.safetensors.index.json",
        "stages.projector.steps=7",
    ];
    check_loss_falls(Architecture::Captioner, &settings);
}
