//! Published weights, as their publishers ship them.

mod download;
mod hub;
mod import;
mod pytorch;

use std::path::PathBuf;

use candle_core::Device;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result, Tensors};
pub use import::Import;

/// Hears the bytes of a download that are done, and how many there are in all.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Where a published model's weights are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    /// A hub name such as `facebook/dinov2-small`, or a folder.
    pub source: String,
    #[serde(default = "default_revision")]
    pub revision: String,
    /// A safetensors file, or any other name for a PyTorch file.
    #[serde(default = "default_file")]
    pub file: String,
    /// What the names of the model's tensors start with, in a file that holds several models.
    #[serde(default)]
    pub prefix: String,
    /// Of `file`. If empty, a download is held to the one that the hub states.
    #[serde(default)]
    pub sha256: String,
}

pub(crate) fn default_revision() -> String {
    "main".into()
}

pub(crate) fn default_file() -> String {
    "model.safetensors".into()
}

impl Published {
    /// The latest `model.safetensors` of a hub name or a folder.
    pub fn at(source: &str) -> Self {
        let (revision, file) = (default_revision(), default_file());
        Self { source: source.to_owned(), revision, file, prefix: String::new(), sha256: String::new() }
    }

    /// Another of the model's files, downloaded first if need be.
    pub fn path(&self, name: &str, progress: Progress) -> Result<PathBuf> {
        Self { file: name.into(), sha256: String::new(), ..self.clone() }.fetch(progress)
    }

    /// The tensors under their published names, less the prefix.
    pub fn tensors(&self, progress: Progress) -> Result<Tensors> {
        let (path, bytes) = self.read(progress)?;
        let tensors = match self.file.ends_with(".safetensors") {
            true => candle_core::safetensors::load_buffer(&bytes, &Device::Cpu).map(Vec::from_iter),
            false => pytorch::tensors(&path, &bytes),
        };
        let tensors = tensors.map_err(|cause| Error::Unreadable { path, cause: cause.to_string() })?.into_iter();
        Ok(tensors.filter_map(|(name, tensor)| Some((name.strip_prefix(&self.prefix)?.to_owned(), tensor))).collect())
    }

    /// The contents of another of the model's files.
    pub fn contents(&self, name: &str, progress: Progress) -> Result<Vec<u8>> {
        let path = self.path(name, progress)?;
        std::fs::read(&path).map_err(Error::file(&path))
    }

    pub(crate) fn checksum(&self, progress: Progress) -> Result<String> {
        Ok(hub::checksum(&self.read(progress)?.1))
    }

    /// No tensor's shape tells the number of heads, so a wrong one would go unnoticed. The publisher's `config.json`
    /// does, where there is one.
    pub(crate) fn check_heads(&self, heads: usize) -> Result<()> {
        let published = || {
            let config = self.contents("config.json", &|_, _| ()).ok()?;
            let config: Value = serde_json::from_slice(&config).ok()?;
            let heads = ["num_attention_heads", "n_head", "num_heads"].into_iter().find_map(|key| config.get(key))?;
            // CvT lists its stages'.
            heads.as_array().and_then(|stages| stages.last()).unwrap_or(heads).as_u64()
        };
        match published().filter(|&published| published != heads as u64) {
            Some(published) => Err(Error::Setting(format!("{} has {published} heads, not {heads}", self.source))),
            None => Ok(()),
        }
    }
}
