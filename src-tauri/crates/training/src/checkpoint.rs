//! All that a run needs to go on, in one file that is replaced in one step.

use std::path::{Path, PathBuf};

use candle_core::{Device, Tensor};
use nn::{TensorFile, Tensors};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FILE: &str = "checkpoint.safetensors";
const POSITION: &str = "position";

/// How far a run has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    /// Of the recipe, the data and the starting model.
    pub fingerprint: String,
    /// Of the images and boxes. A checkpoint of the first release has none.
    #[serde(default)]
    pub image_fingerprint: Option<String>,
    pub stage: usize,
    /// Steps taken in that stage.
    pub step: usize,
    pub best_score: Option<f64>,
    #[serde(default)]
    pub best_step: Option<usize>,
    pub validations_since_best: usize,
    /// The length of `metrics.jsonl`; a resumed run drops what was written after the checkpoint.
    pub log_bytes: u64,
    /// The same for TensorBoard's file.
    #[serde(default)]
    pub event_bytes: u64,
}

pub struct Checkpoint {
    pub position: Position,
    /// The model's tensors, and any that follow them without gradients.
    pub state: Tensors,
    /// `state` at the stage's best validation so far.
    pub best: Tensors,
    pub optimizer: Tensors,
}

impl Checkpoint {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = Self::path(folder);
        let damaged = || Error::DamagedCheckpoint(path.clone());
        let position = Tensor::new(serde_json::to_vec(&self.position).map_err(|_| damaged())?, &Device::Cpu)?;
        let parts = [("state", &self.state), ("best", &self.best), ("optimizer", &self.optimizer)].into_iter();
        let tensors = parts
            .flat_map(|(part, tensors)| tensors.iter().map(move |(name, tensor)| (format!("{part}/{name}"), tensor)));
        // Written a tensor at a time, since a checkpoint is four times the model. It replaces the last one only once
        // it is on disk.
        let staged = path.with_extension("new");
        let write = || {
            std::fs::create_dir_all(folder)?;
            let staged = files::for_library(&staged)?;
            safetensors::serialize_to_file(tensors.chain([(POSITION.to_owned(), &position)]), None, &staged)
                .map_err(std::io::Error::other)?;
            files::open_at_end(&staged)?.sync_all()?;
            std::fs::rename(&staged, &path)
        };
        Ok(write().map_err(nn::Error::file(&path))?)
    }

    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = Self::path(folder);
        if !path.exists() {
            return Ok(None);
        }
        let file = TensorFile::open(&path)?;
        let parse = || {
            let tensors = file.tensors(|_| true).ok()?;
            let part = |prefix: &str| {
                tensors
                    .iter()
                    .filter_map(|(name, tensor)| Some((name.strip_prefix(prefix)?.to_owned(), tensor.clone())))
                    .collect()
            };
            let position = serde_json::from_slice(&tensors.get(POSITION)?.to_vec1::<u8>().ok()?).ok()?;
            Some(Self { position, state: part("state/"), best: part("best/"), optimizer: part("optimizer/") })
        };
        parse().map(Some).ok_or(Error::DamagedCheckpoint(path))
    }
}
