//! From the three published files to a model folder of ours.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use nn::{
    Architecture, Backbone, Error, Import, ModelFolder, Progress, Published, Result, Tensors, Vocabulary, as_part,
    part_of,
};

use crate::Drafter;
use crate::config::{Config, PublishedConfig};

const CARD: &str = include_str!("card.md");
/// The publisher's code fixes it; no file states it.
const LORA_ALPHA: f64 = 32.0;
/// Where `peft` puts the model that it adapts. The variants that read no prior report have no adapter.
const DECODER_ROOT: &str = "decoder.base_model.model";

const LAYERS: [[&str; 2]; 3] = [
    ["norm", "bert.embeddings.LayerNorm"],
    ["head", "cls.predictions.transform.dense"],
    ["head_norm", "cls.predictions.transform.LayerNorm"],
];
const TENSORS: [[&str; 2]; 4] = [
    ["words.weight", "bert.embeddings.word_embeddings.weight"],
    ["positions.weight", "bert.embeddings.position_embeddings.weight"],
    ["sections.weight", "bert.embeddings.token_type_embeddings.weight"],
    ["output.bias", "cls.predictions.bias"],
];
const ATTENTION_LAYERS: [[&str; 2]; 5] = [
    ["query", "self.query"],
    ["key", "self.key"],
    ["value", "self.value"],
    ["output", "output.dense"],
    ["norm", "output.LayerNorm"],
];
const MLP_LAYERS: [[&str; 2]; 3] =
    [["mlp.up", "intermediate.dense"], ["mlp.down", "output.dense"], ["mlp_norm", "output.LayerNorm"]];

#[derive(Debug, thiserror::Error)]
pub enum ConvertError {
    #[error(transparent)]
    Files(#[from] Error),
    #[error(
        "{origin} is not CXRMate with prior reports, as aehrc/cxrmate publishes it: {cause}. Take config.json, \
         tokenizer.json and model.safetensors from there."
    )]
    OtherModel { origin: String, cause: String },
}

/// Writes the CXRMate at `origin`, a hub name or a folder, into `folder`.
pub fn convert(origin: &str, folder: &Path, progress: Progress) -> std::result::Result<(), ConvertError> {
    let other = |cause: String| ConvertError::OtherModel { origin: origin.to_owned(), cause };
    let published = Published::at(origin);
    let read = |name| published.contents(name, &|_, _| ());
    let config: PublishedConfig = serde_json::from_slice(&read("config.json")?)
        .map_err(|cause| other(format!("its config.json does not fit ({cause})")))?;
    let (config, vocabulary) = (Config::from(config), Vocabulary::from_json(&read("tokenizer.json")?)?);

    let checked = import(published.tensors(progress)?, &config)
        .and_then(|tensors| Drafter::new(&config, vocabulary.clone(), tensors.clone(), &Device::Cpu).map(|_| tensors));
    let tensors = checked.map_err(|error| match error {
        Error::OtherBackbone(cause) => other(format!("it {cause}")),
        Error::MisshapenTensor { name, .. } => other(format!("its config.json gives `{name}` another shape")),
        error => error.into(),
    })?;
    let (identity, unscored) = (nn::Identity::of(Architecture::Cxrmate), serde_json::json!([]));
    Ok(ModelFolder::write(folder, (identity, &config), &tensors, Some(&vocabulary), (unscored, CARD))?)
}

fn import(published: Tensors, config: &Config) -> Result<Tensors> {
    let mut tensors = as_part("encoder", Backbone::import(part_of(&published, "encoder"), &config.encoder)?);

    let mut head = Import::new(part_of(&published, "encoder.projection_head"), "");
    head.rename(["", ""], &[["norm", "layer_norm"]])?;
    let no_bias = Tensor::zeros(config.decoder.width, DType::F32, &Device::Cpu)?;
    head.put_layer("output", [head.get("projection.weight")?, no_bias])?;
    tensors.extend(as_part("projection", head.ours));

    let decoder = part_of(&published, DECODER_ROOT);
    if decoder.is_empty() {
        return Err(Error::OtherBackbone(format!("has no tensors under `{DECODER_ROOT}.`")));
    }
    tensors.extend(as_part("decoder", import_decoder(merge_adapters(decoder)?, config)?));
    Ok(tensors)
}

/// Adds each low-rank adapter (LoRA) to the matrix beside it.
fn merge_adapters(published: Tensors) -> Result<Tensors> {
    // Newer versions of `peft` move the adapted layer one level down.
    let mut tensors: Tensors = published.into_iter().map(|(name, it)| (name.replace(".base_layer", ""), it)).collect();
    let mut adapters: Tensors = tensors.extract_if(.., |name, _| name.contains(".lora_")).collect();
    while let Some((name, down)) = adapters.pop_first() {
        let stray = || Error::OtherBackbone(format!("has `{name}`, which is no part of a whole adapter"));
        let layer = name.strip_suffix(".lora_A.default.weight").ok_or_else(stray)?;
        let up = adapters.remove(&format!("{layer}.lora_B.default.weight")).ok_or_else(stray)?; // (outputs, rank)
        let weight = tensors.get_mut(&format!("{layer}.weight")).ok_or_else(stray)?;
        let update = up.to_dtype(DType::F32)?.matmul(&down.to_dtype(DType::F32)?)?;
        *weight = (weight.to_dtype(DType::F32)? + update * (LORA_ALPHA / down.dim(0)? as f64))?;
    }
    Ok(tensors)
}

fn import_decoder(published: Tensors, config: &Config) -> Result<Tensors> {
    let mut import = Import::new(published, "");
    import.rename(["", ""], &LAYERS)?;
    TENSORS.iter().try_for_each(|[ours, theirs]| import.put(ours, import.get(theirs)?))?;
    import.blocks(["blocks.", "bert.encoder.layer."], config.decoder.layers, |import, block @ [ours, theirs]| {
        for [own, published] in [["attention", "attention"], ["cross_attention", "crossattention"]] {
            import.rename([&format!("{ours}{own}."), &format!("{theirs}{published}.")], &ATTENTION_LAYERS)?;
        }
        import.rename(block, &MLP_LAYERS)
    })?;
    Ok(import.ours)
}
