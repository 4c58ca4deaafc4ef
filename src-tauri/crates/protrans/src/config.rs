use clinical::Finding;
use nn::{Architecture, EncoderConfig, Error, Identity, Published, Result, StackConfig};
use serde::{Deserialize, Serialize};
use sight::TrunkConfig;

use crate::Calibration;

/// A model's architecture, as stored in its `config.json`. The recipes in `models/` explain each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub encoder: EncoderConfig,
    /// Those whose change it judges. The first five are always [`Finding::benchmarked`].
    #[serde(default = "tracked", skip_serializing_if = "are_tracked")]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub standardise: bool,
    pub feature_dropout: f32,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub channel_dropout: f32,
    /// Whether one film's features are warped onto the other's before the two are compared.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub aligned: bool,
    /// Whether a new model borrows the trunk of the sight model that it is trained beside.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub borrow_sight: bool,
    /// Set by the trainer where it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sight: Option<TrunkConfig>,
    /// Whether each progression token starts from the difference of its two image tokens.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub difference: bool,
    /// Whether the encoder's tokens skip the input layer, where they have the right width.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub direct_input: bool,
    /// Whether the positions and the progression maps start as noise of unit deviation.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub random_start: bool,
    /// Whether a block's only norm follows its two attentions, and none ends the stack.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub single_norm: bool,
    pub progression: StackConfig,
    pub text_encoder: StackConfig,
    /// The BERT that the text encoder and the vocabulary started from.
    #[serde(default)]
    pub bert: Option<Published>,
    /// The longest text, in tokens.
    pub max_tokens: usize,
    pub alignment_width: usize,
    /// Of the hidden layer on the way there, which states and transitions then share; zero for a linear layer each.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub head_width: usize,
    /// Whether a state is rebuilt by a linear layer from the sum of the other and the progression.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub summed_reconstruction: bool,
    /// Whether texts say "no change" for "stable".
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub says_no_change: bool,
    pub temperature: f64,
    /// The similarity that a map shows as one half. It is fixed, so that no change looks cold.
    pub map_centre: f64,
    /// Whether each patch of a map is averaged with its neighbours.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub blur_maps: bool,
    /// Whether a verdict is read from how much of the picture each of the three maps covers.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub pool_maps: bool,
    /// The share of the validation pairs of two normal films between which a change may be stated. At zero, the likeliest
    /// class is stated once it passes one half.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub most_false_changes: f32,
    #[serde(default)]
    pub calibration: Calibration,
    /// Two films that lie further apart than this seem to be of two people. Set by the trainer where it fitted a
    /// [`crate::PersonHead`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person_distance: Option<f32>,
}

fn tracked() -> Vec<Finding> {
    Finding::benchmarked().collect()
}

fn are_tracked(findings: &[Finding]) -> bool {
    findings == tracked()
}

impl Config {
    pub fn identity(&self) -> Identity {
        Identity::of(Architecture::Protrans).with_findings(&self.findings)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let is_single = |finding| self.findings.iter().filter(|other| *other == finding).count() == 1;
        let rules = [
            (self.findings.starts_with(&tracked()), "findings must begin with the five that every model judges"),
            (self.temperature > 0.0, "The temperature must be above 0"),
            (self.findings.iter().all(is_single), "findings may name each finding once"),
            ((0.0..1.0).contains(&self.most_false_changes), "most_false_changes must be at least 0 and under 1"),
            (self.max_tokens >= 2, "max_tokens must be at least 2"),
            ((0.0..1.0).contains(&self.feature_dropout), "feature_dropout must be at least 0 and under 1"),
            ((0.0..1.0).contains(&self.channel_dropout), "channel_dropout must be at least 0 and under 1"),
        ];
        Error::unless_all(rules)
    }
}
