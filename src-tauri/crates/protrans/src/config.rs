use dataset::Finding;
use nn::{Architecture, EncoderConfig, Error, Identity, Published, Result, StackConfig};
use serde::{Deserialize, Serialize};

/// A model's architecture, as stored in its `config.json`. The recipes in `models/` explain each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub encoder: EncoderConfig,
    /// Those whose change it judges. The first five are always [`Finding::TRACKED`].
    #[serde(default = "tracked", skip_serializing_if = "are_tracked")]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub standardise: bool,
    pub feature_dropout: f32,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub channel_dropout: f32,
    pub progression: StackConfig,
    pub text_encoder: StackConfig,
    /// The BERT that the text encoder and the vocabulary started from.
    #[serde(default)]
    pub bert: Option<Published>,
    /// The longest text, in tokens.
    pub max_tokens: usize,
    pub alignment_width: usize,
    pub temperature: f64,
    /// The similarity that a map shows as one half. It is fixed, so that no change looks cold.
    pub map_centre: f64,
    /// Whether each patch of a map is averaged with its neighbours.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub blur_maps: bool,
    #[serde(default)]
    pub calibration: Calibration,
}

/// Turns similarities into probabilities. It treats `improved` and `worsened` alike, so that swapping the images swaps
/// them exactly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub progression_scale: f32,
    pub stable_bias: f32,
    pub presence_scale: f32,
    pub presence_bias: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { progression_scale: 1.0, stable_bias: 0.0, presence_scale: 1.0, presence_bias: 0.0 }
    }
}

impl Calibration {
    /// Both are in the order improved, stable, worsened.
    pub fn progression(&self, [improved, stable, worsened]: [f32; 3]) -> [f32; 3] {
        let scale = self.progression_scale;
        let logits = [improved * scale, stable * scale + self.stable_bias, worsened * scale];
        let peak = logits.into_iter().fold(f32::MIN, f32::max);
        let [improved, stable, worsened] = logits.map(|logit| (logit - peak).exp());
        [improved, stable, worsened].map(|odds| odds / (stable + (improved + worsened)))
    }

    pub fn presence(&self, logit: f32) -> f32 {
        sigmoid(logit * self.presence_scale + self.presence_bias)
    }
}

pub(crate) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

fn tracked() -> Vec<Finding> {
    Finding::TRACKED.into()
}

fn are_tracked(findings: &[Finding]) -> bool {
    findings == Finding::TRACKED
}

impl Config {
    pub fn identity(&self) -> Identity {
        Identity::of(Architecture::Protrans).with_findings(&self.findings)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let rules = [
            (self.findings.starts_with(&Finding::TRACKED), "findings must begin with the five that every model judges"),
            (self.temperature > 0.0, "The temperature must be above 0"),
            (self.max_tokens >= 2, "max_tokens must be at least 2"),
            ((0.0..1.0).contains(&self.feature_dropout), "feature_dropout must be at least 0 and under 1"),
            ((0.0..1.0).contains(&self.channel_dropout), "channel_dropout must be at least 0 and under 1"),
        ];
        Error::unless_all(rules)
    }
}
