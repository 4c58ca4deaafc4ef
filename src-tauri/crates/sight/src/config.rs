use std::collections::BTreeMap;

use nn::{Architecture, EncoderConfig, Error, Identity, Result};
use serde::{Deserialize, Serialize};

use crate::Calibration;

/// Among a model's findings, the name of its score for anything abnormal, which any label teaches.
pub const ABNORMAL: &str = "abnormal";

/// A model's architecture, as stored in its `config.json`. `models/sight-starter.toml` explains each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub encoder: EncoderConfig,
    /// Named as a data set's labels name them. The model always reports on these.
    pub findings: Vec<String>,
    /// Learned too, and reported only where they reach `least_auc` on the validation patients.
    pub further_findings: Vec<String>,
    /// Taught to a finished model, each in a head of its own. Drafts name these whatever the report model knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_findings: Vec<String>,
    pub least_auc: f64,
    /// The share of normal validation films on which some finding may be called present.
    pub most_alarms: f64,
    /// Added to the log-odds of each patch's opacity when a film is observed.
    pub opacity_shift: f32,
    /// Each patch of a finding's mask has this many cells a side. At 0 a finding has a blurred map, which says where it is
    /// likeliest and not how far it reaches.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub mask_cells: usize,
    /// Times the cardiothoracic ratio above one half, this is added to the score of cardiomegaly.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub ratio_weight: f32,
    pub disease: TrunkConfig,
    pub anatomy: TrunkConfig,
    pub view: ViewConfig,
    /// Set by the trainer for each finding that the model reports on.
    #[serde(default)]
    pub calibration: BTreeMap<String, Calibration>,
    /// By how much a site's readers measure the heart wider than it is outlined, as a share of its width. Set by the trainer.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub heart_widening: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classifier: Option<ClassifierConfig>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrunkConfig {
    pub width: usize,
    pub blocks: usize,
    pub channel_dropout: f32,
}

/// When a picture counts as a frontal chest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewConfig {
    /// The probability that the view head must give it.
    pub least_frontal: f32,
    /// The trainer puts `least_likeness` this many standard deviations under the mean of held-out chests.
    pub deviations: f32,
    #[serde(default)]
    pub least_likeness: f32,
    /// Its evidence is the view head's log-odds, and this many times its likeness above the least.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub likeness_weight: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_evidence: Option<f32>,
}

/// A DenseNet, by the names that TorchXRayVision gives its sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassifierConfig {
    /// Of its tensors. What it said of a picture is cached under this.
    pub sha256: String,
    /// In the order of its outputs.
    pub findings: Vec<String>,
    pub calibration: BTreeMap<String, Calibration>,
    pub image_size: usize,
    pub block_config: Vec<usize>,
    pub growth_rate: usize,
    pub num_init_features: usize,
    pub bn_size: usize,
}

impl Config {
    /// Every finding that has a score, in the order of the tensors.
    pub fn learned(&self) -> impl Iterator<Item = &str> + Clone {
        self.findings.iter().chain(&self.further_findings).chain(&self.added_findings).map(String::as_str)
    }

    pub fn is_added(&self, finding: &str) -> bool {
        self.added_findings.iter().any(|added| added == finding)
    }

    /// Cells along one side of a finding's mask.
    pub fn mask_side(&self) -> usize {
        self.encoder.grid() * self.mask_cells.max(1)
    }

    /// The findings that an observation's scores are of: a classifier's, or else those that it learned.
    pub fn judged(&self) -> Vec<&str> {
        let published = self.classifier.as_ref().map(|it| it.findings.iter().map(String::as_str).collect());
        published.unwrap_or_else(|| self.learned().collect())
    }

    /// How the model reports on one of [`Self::judged`], if it does.
    pub fn reported(&self, finding: &str) -> Option<Calibration> {
        match &self.classifier {
            Some(classifier) => classifier.calibration.get(finding).copied(),
            None => self.own_calibration(finding),
        }
    }

    /// The same of one of [`Self::learned`].
    pub fn own_calibration(&self, finding: &str) -> Option<Calibration> {
        let always =
            self.findings.iter().chain(&self.added_findings).any(|name| name == finding).then(Calibration::default);
        self.calibration.get(finding).copied().or(always)
    }

    /// What [`Self::reported`] answers from.
    pub fn calibration_mut(&mut self) -> &mut BTreeMap<String, Calibration> {
        self.classifier.as_mut().map_or(&mut self.calibration, |classifier| &mut classifier.calibration)
    }

    pub fn identity(&self) -> Identity {
        let reported = self.judged().into_iter().filter(|&name| name != ABNORMAL && self.reported(name).is_some());
        Identity::of(Architecture::Sight).with_findings(reported)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let is_rate = |trunk: TrunkConfig| (0.0..1.0).contains(&trunk.channel_dropout);
        let is_single = |name: &str| self.learned().filter(|other| *other == name).count() == 1;
        Error::unless_all([
            (self.mask_cells <= 16, "mask_cells may be 16 at most"),
            (!self.findings.is_empty(), "findings must name at least one finding"),
            (self.learned().all(is_single), "findings and further_findings may name each finding once"),
            (is_rate(self.disease) && is_rate(self.anatomy), "channel_dropout must be at least 0 and under 1"),
            (self.heart_widening.abs() < 1.0, "heart_widening must lie between -1 and 1"),
            ((0.0..=1.0).contains(&self.most_alarms), "most_alarms must be from 0 to 1"),
        ])
    }
}
