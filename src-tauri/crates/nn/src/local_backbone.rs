//! A frozen backbone is not among a model's weights. A hub serves it on any machine, but a local folder does not, so a model
//! takes a copy of such a file along. These functions work on the `model` of a `config.json`, of any architecture.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Error, Result, write_atomically};

pub const SAFETENSORS: &str = "backbone.safetensors";
pub const PYTORCH: &str = "backbone.bin";
/// The `source` that stands for the model's own folder, wherever that is.
const OWN_FOLDER: &str = ".";
/// A captioner holds a ProTrans model.
const ENCODERS: [&str; 2] = ["/encoder", "/protrans/encoder"];
/// It has gigabytes, and so stays where it is.
const LANGUAGE_MODEL: &str = "/captioning/language_model";

fn frozen_encoder(model: &mut Value) -> Option<&mut Value> {
    let place = ENCODERS.into_iter().find(|place| model.pointer(place).is_some_and(|it| it["trained"] != true))?;
    model.pointer_mut(place)
}

/// A path from another system counts too.
fn local_folder(published: &Value) -> Option<PathBuf> {
    let source = published["source"].as_str()?;
    (source.starts_with(['/', '\\']) || source.contains(':')).then(|| source.into())
}

/// Copies the backbone into `folder`, and makes `model` name that copy.
pub fn take_along(model: &mut Value, folder: &Path) -> Result<()> {
    let Some(encoder) = frozen_encoder(model) else { return Ok(()) };
    let Some((source, file)) = local_folder(encoder).zip(encoder["file"].as_str()) else { return Ok(()) };
    let name = if file.ends_with(".safetensors") { SAFETENSORS } else { PYTORCH };
    let (from, to) = (source.join(file), folder.join(name));
    if !to.canonicalize().is_ok_and(|to| from.canonicalize().is_ok_and(|from| from == to)) {
        write_atomically(&to, &std::fs::read(&from).map_err(Error::file(&from))?)?;
    }
    (encoder["source"], encoder["file"]) = (OWN_FOLDER.into(), name.into());
    Ok(())
}

/// Makes `model`, which was read from `folder`, name its copy by a path that holds from anywhere.
pub fn locate(model: &mut Value, folder: &Path) {
    if let Some(encoder) = frozen_encoder(model).filter(|encoder| encoder["source"] == OWN_FOLDER) {
        encoder["source"] = folder.to_string_lossy().into();
    }
}

pub fn check(model: &Value) -> Result<()> {
    let frozen = ENCODERS.into_iter().filter_map(|place| model.pointer(place)).filter(|it| it["trained"] != true);
    let backbones = frozen.filter_map(|it| Some(local_folder(it)?.join(it["file"].as_str()?)));
    let mut needed = backbones.chain(model.pointer(LANGUAGE_MODEL).and_then(local_folder));
    needed.find(|path| !path.exists()).map_or(Ok(()), |path| Err(Error::MissingSource(path)))
}
