//! The `paper` recipes and those that extend them, from end to end, with the small published models in place of the real ones.

use std::collections::BTreeSet;
use std::path::Path;

use clinical::{Finding, Progression};
use dataset::{DataSet, Pair, Split};
use nn::{Architecture, Backbone, EncoderConfig, ImageEncoder, ModelFolder, Tensors, TextEncoder};
use serde_json::Value;
use tempfile::TempDir;
use training::{Assessment, Training, Workplace};

use crate::backbones::small_cvt;
use crate::reference::{CPU, assert_close, folder, parse, silent, small, stack};
use crate::text::small_bert;

const HERGEN: &str = include_str!("../../models/hergen-paper.toml");
const PROTRANS: &str = include_str!("../../models/protrans-paper.toml");

/// A few tiny phantoms, and room for runs.
struct Lab(TempDir);

fn sized(stack: &str, mlp_ratio: usize) -> String {
    format!("model.{stack}={{layers=2, width=8, heads=2, mlp_ratio={mlp_ratio}, dropout=0.1}}")
}

fn source(part: &str, name: &str) -> String {
    format!("model.{part}.source={}", folder(name).display())
}

fn small_hergen() -> Vec<String> {
    let encoder = ["layers=3", "width=8", "heads=2", "feature_layers=[3]", "image_size=48"];
    let mut settings = vec![
        source("encoder", "cvt"),
        "model.encoder.early_stages=[{layers=1, width=4, heads=1}, {layers=2, width=6, heads=3}]".into(),
        source("gpt2", "gpt2"),
        source("bert", "bert"),
        sized("history", 2),
        sized("decoder", 4),
        sized("text_encoder", 2),
    ];
    settings.extend(encoder.map(|setting| format!("model.encoder.{setting}")));
    settings
        .extend(["model.max_tokens=12", "model.projection.tokens=4", "model.benchmark.max_words=5"].map(Into::into));
    settings.push("optimizer.accumulation=1".into());
    for stage in ["single", "alignment", "history"] {
        settings.extend(["steps=2", "batch=2"].map(|setting| format!("stages.{stage}.{setting}")));
    }
    settings
}

fn small_protrans() -> Vec<String> {
    let encoder =
        ["file=last.ckpt", "layers=2", "width=8", "heads=2", "feature_layers=[2]", "patch_size=2", "image_size=6"];
    let mut settings =
        vec![source("encoder", "timm_vit"), source("bert", "bert"), sized("progression", 2), sized("text_encoder", 2)];
    settings.extend(encoder.map(|setting| format!("model.encoder.{setting}")));
    settings.extend(["model.head_width=8", "model.alignment_width=8", "optimizer.accumulation=1"].map(Into::into));
    settings
        .extend(["model.max_tokens=16", "stages.pretraining.steps=2", "stages.pretraining.batch=3"].map(Into::into));
    settings
}

/// The settings that a recipe's comments give for the row `name` of its paper's ablation table.
fn row(recipe: &str, name: &str) -> Vec<String> {
    let line = recipe.lines().find_map(|line| line.strip_prefix(&format!("#   {name}  "))).unwrap();
    line.split("--set ").skip(1).map(|setting| setting.split([' ', ',']).next().unwrap().to_owned()).collect()
}

impl Lab {
    fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        let options = phantoms::Options { patients: 14, seed: 1, size: 64 };
        phantoms::write_data_set(&lab.0.path().join("data"), &options, &|_| ()).unwrap();
        lab
    }

    fn data(&self) -> DataSet {
        DataSet::open(&self.0.path().join("data")).unwrap()
    }

    fn place(&self) -> Workplace<'_> {
        Workplace {
            device: CPU,
            feature_cache: self.0.path(),
            monitor: &(),
            companions: &training::Companions { sight: None, change: None },
            ranks: &training::Alone,
        }
    }

    /// Returns the model, and each stage with each loss that it logged.
    fn train(
        &self,
        architecture: Architecture,
        settings: &[String],
        from: Option<&ModelFolder>,
    ) -> (ModelFolder, String) {
        self.follow("paper", architecture, settings, from)
    }

    fn follow(
        &self,
        recipe: &str,
        architecture: Architecture,
        settings: &[String],
        from: Option<&ModelFolder>,
    ) -> (ModelFolder, String) {
        let (data, out) = (&[self.data()], &tempfile::tempdir_in(self.0.path()).unwrap().keep());
        let training = Training { architecture, data, recipe, settings, out, from, resume: false };
        training::train(&training, self.place()).unwrap();
        (ModelFolder::open(out).unwrap(), logged_losses(out))
    }
}

fn logged_losses(run: &Path) -> String {
    let mut stages = Vec::new();
    for line in std::fs::read_to_string(run.join("metrics.jsonl")).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        if let (Some(stage), Some(losses), Some(1)) =
            (line["stage"].as_str(), line["losses"].as_object(), line["step"].as_u64())
        {
            let names: BTreeSet<_> = losses.keys().map(String::as_str).filter(|name| *name != "loss").collect();
            stages.push(format!("{stage}: {}", Vec::from_iter(names).join(" ")));
        }
    }
    stages.join(", ")
}

/// Which of `before` have another value in `after`.
fn changed(before: &Tensors, after: &Tensors) -> BTreeSet<String> {
    let values = |tensor: &candle_core::Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
    before.keys().filter(|name| values(&before[*name]) != values(&after[*name])).cloned().collect()
}

#[test]
fn each_row_of_hergens_table_5_trains_its_own_stages() {
    let lab = Lab::new();
    for (name, losses) in [
        ("neither module", "single: report"),
        ("CL", "single: report, alignment: alignment report"),
        ("Temporal", "single: report, history: report"),
        ("both", "single: report, alignment: alignment report, history: alignment report"),
    ] {
        assert_eq!(lab.train(Architecture::Hergen, &[small_hergen(), row(HERGEN, name)].concat(), None).1, losses);
    }
}

#[test]
fn each_row_of_protranss_table_3_trains_its_own_losses() {
    let lab = Lab::new();
    let train = |name: &str| lab.train(Architecture::Protrans, &[small_protrans(), row(PROTRANS, name)].concat(), None);
    assert_eq!(train("w/o state").1, "pretraining: reconstruction transition");
    assert_eq!(train("w/o transition").1, "pretraining: reconstruction state");
    assert_eq!(train("w/o reconstruction").1, "pretraining: state transition");
    let ((whole, losses), (one_way, _)) = (train("ours"), train("w/o bidirection"));
    assert_eq!(losses, "pretraining: reconstruction state transition");
    assert!(changed(&whole.tensors().unwrap(), &one_way.tensors().unwrap()).contains("progression.reversed_map"));

    let fine_tuning = [row(PROTRANS, "w/o pretraining"), vec!["stages.prototypes.steps=2".into()]].concat();
    for (settings, from) in [([small_protrans(), fine_tuning.clone()].concat(), None), (fine_tuning, Some(&whole))] {
        assert_eq!(lab.train(Architecture::Protrans, &settings, from).1, "prototypes: prototype");
    }
}

#[test]
fn a_trained_backbone_is_stored_and_used_and_a_frozen_part_stays() {
    let lab = Lab::new();
    let (model, _) = lab.train(Architecture::Hergen, &[small_hergen(), row(HERGEN, "neither module")].concat(), None);
    let (tensors, config) = (model.tensors().unwrap(), model.config::<hergen::Config>(Architecture::Hergen).unwrap());
    let backbone = Backbone::start(&mut EncoderConfig { trained: true, ..small_cvt() }, &silent).unwrap();
    assert!(changed(&backbone, &tensors).len() > backbone.len() * 9 / 10);
    let bert = TextEncoder::pretrained(&small_bert(), &parse(stack(2)), 12, &silent).unwrap();
    assert_eq!(changed(&nn::as_part("text_encoder", bert), &tensors), BTreeSet::new());

    // The viewer caches features by this key, and gets them from these tensors.
    assert_eq!(config.encoder.sha256, Backbone::checksum(&tensors));
    assert_ne!(config.encoder.sha256, Backbone::checksum(&backbone));
    let picture = image::GrayImage::from_fn(50, 40, |x, y| [(x * y) as u8].into());
    let [before, after] = [&backbone, &tensors]
        .map(|tensors| ImageEncoder::load(&config.encoder, tensors, CPU, &silent).unwrap().encode(&picture).unwrap());
    assert_ne!(before.to_bytes(), after.to_bytes());
    let visits = [hergen::Visit { features: &after, day: None }];
    hergen::FreeDrafter::load(&model, CPU).unwrap().draft(&visits, &[]).unwrap();
}

#[test]
fn hergens_third_stage_trains_the_history_and_the_texts_way_into_the_shared_space_alone() {
    let lab = Lab::new();
    let tensors =
        |name| lab.train(Architecture::Hergen, &[small_hergen(), row(HERGEN, name)].concat(), None).0.tensors();
    let changed = changed(&tensors("CL").unwrap(), &tensors("both").unwrap());
    let parts: BTreeSet<_> = changed.iter().filter_map(|name| name.split('.').next()).collect();
    // The head of our loss on labels is unused here, and only decays.
    assert_eq!(Vec::from_iter(parts), ["history", "label_head", "text_alignment"]);
}

#[test]
fn protranss_transition_texts_tell_of_every_row_on_any_finding() {
    let lab = Lab::new();
    let mut set = lab.data();
    let pairs: BTreeSet<_> = set.pairs.iter().map(|row| (row.prior.clone(), row.current.clone())).collect();
    let train = |every: bool| {
        let own = ["model.max_tokens=48".into(), format!("data.every_transition={every}")];
        lab.train(Architecture::Protrans, &[&small_protrans()[..], &own].concat(), None).0.tensors().unwrap()
    };
    let before = [train(true), train(false)];
    set.pairs.extend(pairs.into_iter().map(|(prior, current)| Pair {
        prior,
        current,
        finding: Finding::Atelectasis,
        progression: Progression::Worsened,
        position: None,
    }));
    set.write_tables().unwrap();
    assert!(!changed(&before[0], &train(true)).is_empty());
    assert!(changed(&before[1], &train(false)).is_empty());
}

#[test]
fn protranss_positions_start_as_noise_of_unit_deviation() {
    let tensors =
        started_from("paper", Architecture::Protrans, &["model.encoder.file=last.ckpt".into()]).tensors().unwrap();
    for name in ["progression.positions", "progression.forward_map"] {
        let variance = tensors[name].sqr().unwrap().mean_all().unwrap().to_scalar::<f32>().unwrap();
        // Waves have at most a half and a bit, and the maps otherwise start near zero.
        assert!((0.7..1.4).contains(&variance), "{name}: {variance}");
    }
}

#[test]
fn protrans_can_train_its_backbone_too() {
    let settings = [small_protrans(), vec!["model.encoder.trained=true".into()]].concat();
    let (model, _) = Lab::new().train(Architecture::Protrans, &settings, None);
    let mut encoder = model.config::<protrans::Config>(Architecture::Protrans).unwrap().encoder;
    encoder.sha256.clear();
    let backbone = Backbone::start(&mut encoder, &silent).unwrap();
    assert!(changed(&backbone, &model.tensors().unwrap()).len() > backbone.len() * 9 / 10);
}

#[test]
fn the_benchmark_scores_the_start_of_cleaned_findings() {
    let lab = Lab::new();
    let references = |min_count: usize| {
        let own = vec![format!("model.benchmark.min_count={min_count}")];
        let settings = [small_hergen(), row(HERGEN, "neither module"), own].concat();
        let (model, _) = lab.train(Architecture::Hergen, &settings, None);
        let (_, predictions) =
            training::evaluate(&model, &lab.data(), Some(Split::Train), Assessment::default(), lab.place()).unwrap();
        BTreeSet::from_iter(predictions.lines.iter().map(|it| it["reference"].as_str().unwrap().to_owned()))
    };
    assert!(references(1).contains("no cardiomegaly . no pulmonary"));
    assert_eq!(references(100_000), BTreeSet::from([["<unk>"; 5].join(" ")]));
}

/// One step that changes nothing, so the model holds what it started from.
fn started_from(recipe: &str, architecture: Architecture, own: &[String]) -> ModelFolder {
    let (mut settings, stage) = match architecture {
        Architecture::Hergen => ([small_hergen(), row(HERGEN, "neither module")].concat(), "single"),
        _ => (small_protrans(), "pretraining"),
    };
    settings.retain(|setting| !setting.starts_with("model.encoder.file="));
    settings.extend(["steps=1", "learning_rate=0"].map(|setting| format!("stages.{stage}.{setting}")));
    Lab::new().follow(recipe, architecture, &[&settings, own].concat(), None).0
}

#[test]
fn hergen_starts_from_cxrmates_encoder() {
    let ours = started_from("cxrmate", Architecture::Hergen, &[source("encoder", "cxrmate")]).tensors().unwrap();
    let theirs = small("cxrmate", "model.safetensors").tensors(&silent).unwrap();
    let class_token = &theirs["encoder.cvt.encoder.stages.2.cls_token"];
    assert_close("class token", &ours["encoder.stages.2.class_token"], class_token);
}

#[test]
fn hergen_starts_from_cvt2distilgpt2s_encoder_projection_and_decoder() {
    let sources = ["encoder", "projector", "gpt2"].map(|part| source(part, "cvt2distilgpt2"));
    let model = started_from("cvt2distilgpt2", Architecture::Hergen, &sources);
    let (ours, theirs) =
        (model.tensors().unwrap(), small("cvt2distilgpt2", "mimic-cxr.ckpt").tensors(&silent).unwrap());
    let of_decoder = |name: &str| &theirs[&format!("decoder.encoder_decoder.decoder.transformer.{name}")];
    for (name, published) in [
        ("encoder.stages.2.class_token", &theirs["encoder.cvt.stage2.cls_token"]),
        ("projection.output.weight", &theirs["encoder_projection.projection.weight"]),
        ("decoder.blocks.1.cross_attention.query.bias", of_decoder("h.1.crossattention.q_attn.bias")),
    ] {
        assert_close(name, &ours[name], published);
    }
    // Its authors added [BOS] first, after GPT-2's own tokens.
    let begin = ours["decoder.words.weight"].get(model.vocabulary().unwrap().begin as usize).unwrap();
    assert_close("[BOS]", &begin, &of_decoder("wte.weight").get(48).unwrap());
}

#[test]
fn protrans_starts_from_rad_dino_or_from_both_of_medsts_encoders() {
    let model = started_from("rad-dino", Architecture::Protrans, &[source("encoder", "dinov2")]);
    let encoder = model.config::<protrans::Config>(Architecture::Protrans).unwrap().encoder;
    assert_eq!((encoder.family, encoder.mean), (nn::Family::Dinov2, [0.5307; 3]));

    let model = started_from("medst", Architecture::Protrans, &[source("encoder", "medst"), source("bert", "medst")]);
    let bert = TextEncoder::pretrained(&small_bert(), &parse(stack(2)), 16, &silent).unwrap();
    assert_eq!(changed(&nn::as_part("text_encoder", bert), &model.tensors().unwrap()), BTreeSet::new());
}
