//! CXRMate, from files like the published ones down to the tokens of `transformers`' beam search.

use std::fs;
use std::path::Path;

use candle_core::Tensor;
use cxrmate::{Drafter, PriorReport, Request, centre_square};
use image::GrayImage;
use nn::{Architecture, Generated, ModelFolder, Tensors};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use crate::reference::{CPU, Reference, assert_close, folder, silent, small};

#[derive(Deserialize)]
struct Expected {
    views: Vec<usize>,
    prior: [String; 2],
    tokens: Vec<u32>,
    probabilities: Vec<f32>,
}

fn picture(index: usize) -> GrayImage {
    image::open(folder("cxrmate").join(format!("{index}.png"))).unwrap().into_luma8()
}

fn convert(origin: &Path) -> Result<ModelFolder, String> {
    let out = TempDir::new().unwrap();
    cxrmate::convert(origin.to_str().unwrap(), out.path(), &silent).map_err(|error| error.to_string())?;
    Ok(ModelFolder::open(out.path()).unwrap())
}

/// Converts the small model with other names for its tensors, and without those that get none.
fn convert_renamed(rename: impl Fn(&str) -> Option<String>) -> Result<ModelFolder, String> {
    let copy = TempDir::new().unwrap();
    for file in ["config.json", "tokenizer.json"] {
        fs::copy(folder("cxrmate").join(file), copy.path().join(file)).unwrap();
    }
    let tensors: Tensors = small("cxrmate", "model.safetensors").tensors(&silent).unwrap();
    let renamed = tensors.into_iter().filter_map(|(name, tensor)| Some((rename(&name)?, tensor)));
    candle_core::safetensors::save(&renamed.collect(), copy.path().join("model.safetensors")).unwrap();
    convert(copy.path())
}

struct Small(ModelFolder, Drafter);

impl Small {
    fn new() -> Self {
        // The references are of small pictures, so that they stay small.
        let (whole, out) = (convert(&folder("cxrmate")).unwrap(), TempDir::new().unwrap());
        let mut config: Value = whole.config(Architecture::Cxrmate).unwrap();
        assert_eq!(config["encoder"]["image_size"], 384, "whatever the published config.json says");
        config["encoder"]["image_size"] = 48.into();
        let (tensors, words) = (whole.tensors().unwrap(), whole.vocabulary().unwrap());
        ModelFolder::write(out.path(), (whole.identity().clone(), &config), &tensors, Some(&words), (Value::Null, ""))
            .unwrap();
        let model = ModelFolder::open(out.path()).unwrap();
        let drafter = Drafter::load(&model, CPU).unwrap();
        Self(model, drafter)
    }

    fn generate(&self, views: &[usize], [findings, impression]: [&str; 2], banned_words: &[&str]) -> Generated {
        let views: Vec<_> = views.iter().map(|&view| self.1.encode(&picture(view)).unwrap()).collect();
        let prior = &PriorReport { findings: findings.into(), impression: impression.into() };
        self.1.generate(&Request { views: &views, prior, banned_words }).unwrap()
    }
}

#[test]
fn drafts_match_with_and_without_a_prior_report_and_from_one_view_or_three() {
    let (small, drafts) = (Small::new(), Reference::open("cxrmate").fact::<Vec<Expected>>("drafts"));
    assert_eq!(drafts.len(), 12);
    for Expected { views, prior: [findings, impression], tokens, probabilities } in drafts {
        let found = small.generate(&views, [&findings, &impression], &[]);
        assert_eq!(found.tokens, tokens, "{views:?} after {findings:?} and {impression:?}");
        let [got, want] = [found.probabilities, probabilities].map(|values| Tensor::new(values, CPU).unwrap());
        assert_close("probabilities", &got, &want);
    }
}

#[test]
fn pictures_are_scaled_and_cropped_as_by_pillow_to_one_grey_level() {
    let squares = Reference::open("cxrmate").tensors["squares"].flatten_from(1).unwrap().to_vec2::<u8>().unwrap();
    for (index, want) in squares.iter().enumerate() {
        let got = centre_square(&picture(index), 48).into_raw();
        assert_eq!(got.len(), want.len());
        assert!(got.iter().zip(want).all(|(got, want)| got.abs_diff(*want) <= 1), "picture {index}");
    }
    assert_eq!(centre_square(&GrayImage::new(1, 60_000), 384).dimensions(), (384, 384));
}

#[test]
fn banned_words_are_kept_out_of_a_draft_that_would_have_them() {
    let small = Small::new();
    let compares = |banned| {
        let tokens = small.generate(&[0], ["", ""], banned).tokens;
        assert!(!tokens.is_empty());
        language::compares(&small.0.vocabulary().unwrap().decode(&tokens).unwrap())
    };
    assert!(compares(&[]) && !compares(language::COMPARISON_WORDS));
}

#[test]
fn a_prior_reports_layout_changes_nothing_and_its_text_is_never_a_marker() {
    let small = Small::new();
    let after = |prior| small.generate(&[0], prior, &[]);
    assert_eq!(after([" No\r\n\teffusion.\n", " \n"]), after(["No effusion.", ""]));
    assert_ne!(after(["[NPF]", "[NPI]"]), after(["", ""]));
}

#[test]
fn an_older_pefts_names_give_the_same_model() {
    let older = convert_renamed(|name| Some(name.replace(".base_layer", ""))).unwrap();
    assert_eq!(older.hash(), convert(&folder("cxrmate")).unwrap().hash());
}

#[test]
fn other_models_and_incomplete_ones_are_refused() {
    let without = |part: &'static str| convert_renamed(move |name| (!name.contains(part)).then(|| name.to_owned()));
    for (refused, cause) in [
        (without("layer.1.attention.self.key.lora_B"), "no part of a whole adapter"),
        (without("lora_A"), "no part of a whole adapter"),
        (without("layer.1.crossattention"), "no tensor `bert.encoder.layer.1.crossattention."),
        (convert_renamed(|name| Some(name.replace(".default.", ".other."))), "no part of a whole adapter"),
        (convert_renamed(|name| Some(name.replace("base_model.model.", ""))), "no tensors under"),
        (convert(&folder("gpt2")), "its config.json does not fit"),
    ] {
        let message = refused.err().unwrap();
        assert!(message.contains(cause) && message.contains("is not CXRMate"), "{message}");
    }
}
