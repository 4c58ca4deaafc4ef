use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Backbone, cvt};
use crate::published::{default_file, default_revision};
use crate::{Error, Progress, Published, Result, StackConfig};

/// The `source` of a backbone that has a published one's shape, and random weights.
const RANDOM: &str = "random";
/// Raised when a picture's square changes, so that no cache serves the former one's features.
const PREPROCESSING: u32 = 2;

/// A backbone and the preprocessing that feeds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EncoderConfig {
    pub family: Family,
    /// This and the next four are a [`Published`]; the source may also be `random`.
    pub source: String,
    #[serde(default = "default_revision")]
    pub revision: String,
    #[serde(default = "default_file")]
    pub file: String,
    #[serde(default)]
    pub prefix: String,
    /// Once the backbone has been trained, that of its own tensors.
    #[serde(default)]
    pub sha256: String,
    /// Whether the backbone learns with the model, and is stored in it.
    #[serde(default)]
    pub trained: bool,
    /// Of a trained ViT: this many blocks, and what comes before them, stay as they were published.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub frozen_layers: usize,
    /// CvT's stages before the last one, whose size follows.
    #[serde(default)]
    pub early_stages: Vec<StageConfig>,
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
    pub patch_size: usize,
    /// The blocks, counted from one, whose normalised outputs are laid side by side as a patch's features.
    pub feature_layers: Vec<usize>,
    /// The side of the square that a picture is padded and scaled to.
    pub image_size: usize,
    /// Of red, green and blue, for pixels in 0..1.
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Cvt,
    /// CvT as its authors' code names and activates it, such as CvT2DistilGPT2's.
    OriginalCvt,
    Dinov2,
    Vit,
    /// ViT as `timm` names and normalises it, such as MedST's.
    TimmVit,
}

impl Family {
    pub(super) fn is_cvt(self) -> bool {
        matches!(self, Self::Cvt | Self::OriginalCvt)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageConfig {
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
}

impl StageConfig {
    pub(super) fn stack(self) -> StackConfig {
        StackConfig { layers: self.layers, width: self.width, heads: self.heads, mlp_ratio: 4, dropout: 0.0 }
    }
}

impl EncoderConfig {
    /// Equal for two encoders exactly when their features are, wherever the weights came from.
    pub fn key(&self) -> String {
        let Self { family, sha256, heads, feature_layers, image_size, mean, deviation, prefix, .. } = self;
        // No checksum tells the shape of random weights, nor a CvT's heads.
        let shape =
            (family.is_cvt() || self.is_random()).then(|| json!([self.is_random(), self.stages(), self.patch_size]));
        let identity =
            json!([family, sha256, heads, feature_layers, image_size, mean, deviation, prefix, shape, PREPROCESSING]);
        hex::encode(&Sha256::digest(identity.to_string())[..12])
    }

    /// Patches along one side.
    pub fn grid(&self) -> usize {
        self.image_size.checked_div(self.patch_size).unwrap_or(0)
    }

    pub fn patches(&self) -> usize {
        self.grid().pow(2)
    }

    pub fn feature_width(&self) -> usize {
        self.width * self.feature_layers.len()
    }

    /// Whether a model's `tensor` lies under [`Self::frozen_layers`].
    pub fn is_frozen(&self, tensor: &str) -> bool {
        match tensor.split('.').collect::<Vec<_>>()[..] {
            [Backbone::PART, "blocks", block, ..] => block.parse().is_ok_and(|block: usize| block < self.frozen_layers),
            [Backbone::PART, part, ..] => self.frozen_layers > 0 && part != "norm",
            _ => false,
        }
    }

    pub fn is_random(&self) -> bool {
        self.source == RANDOM
    }

    pub fn published(&self) -> Published {
        let Self { source, revision, file, prefix, sha256, .. } = self.clone();
        Published { source, revision, file, prefix, sha256 }
    }

    /// Ties a new model to the weights that the source holds today, and lets the run find a folder from anywhere. The
    /// model's own folder gets a copy of it.
    pub(super) fn pin(&mut self, progress: Progress) -> Result<()> {
        self.check()?;
        if self.is_random() {
            return Ok(());
        }
        if self.sha256.is_empty() {
            self.sha256 = self.published().checksum(progress)?;
            self.published().check_heads(self.heads)?;
        }
        let folder = Path::new(&self.source);
        if !self.trained && folder.is_dir() {
            self.source = std::path::absolute(folder).map_err(Error::file(folder))?.display().to_string();
        }
        Ok(())
    }

    pub(super) fn last_stage(&self) -> StageConfig {
        StageConfig { layers: self.layers, width: self.width, heads: self.heads }
    }

    pub(super) fn stages(&self) -> Vec<StageConfig> {
        [&self.early_stages[..], &[self.last_stage()]].concat()
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { image_size, patch_size, feature_layers, layers, .. } = self;
        if self.grid() == 0 || !image_size.is_multiple_of(*patch_size) {
            return Err(Error::Setting(format!("An image_size of {image_size} is no multiple of {patch_size}")));
        }
        if feature_layers.is_empty() || !feature_layers.iter().all(|layer| (1..=*layers).contains(layer)) {
            return Err(Error::Setting(format!("The feature_layers {feature_layers:?} are not among 1 to {layers}")));
        }
        let is_cvt = self.family.is_cvt();
        Error::unless_all([
            (!is_cvt || self.frozen_layers == 0, "CvT has no frozen_layers"),
            (is_cvt || self.early_stages.is_empty(), "Only CvT has early_stages"),
            (!is_cvt || *feature_layers == [*layers], "CvT's feature_layers must be its last layer alone"),
            (
                !is_cvt || *patch_size == cvt::patch_size(self.stages().len()),
                "CvT's patch_size must be 4, doubled for each of its early_stages",
            ),
        ])
    }
}
