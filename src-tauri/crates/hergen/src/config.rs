use clinical::Finding;
use nn::{Architecture, EncoderConfig, Error, Identity, Input, Published, Result, StackConfig};
use serde::{Deserialize, Serialize};

/// A model's architecture, as stored in its `config.json`. The recipes in `models/` explain each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// Those that its tensors have a row for. A model of format 1 names none, and has these seven.
    #[serde(default = "labelled")]
    pub findings: Vec<Finding>,
    /// Whether it refines sight's findings into a plan, and words that. Otherwise the decoder is free.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub plan: bool,
    pub encoder: EncoderConfig,
    pub projection: ProjectionConfig,
    /// The matrix that the projection's last layer started from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projector: Option<Published>,
    pub dates: DateConfig,
    /// A study and its priors.
    pub max_studies: usize,
    /// Whether attention between studies gets a learned bias for how many studies apart they are.
    pub lag_bias: bool,
    pub history: StackConfig,
    pub decoder: StackConfig,
    /// The GPT-2 that the decoder and its vocabulary started from.
    #[serde(default)]
    pub gpt2: Option<Published>,
    pub text_encoder: StackConfig,
    /// The BERT that the text encoder and its vocabulary started from.
    #[serde(default)]
    pub bert: Option<Published>,
    pub alignment_width: usize,
    /// The longest report, in tokens.
    pub max_tokens: usize,
    pub decoding: DecodingConfig,
    #[serde(default)]
    pub benchmark: Option<Benchmark>,
}

fn labelled() -> Vec<Finding> {
    Finding::headline().collect()
}

/// The protocol of published results: the model learns and is scored on cleaned Findings, by plain beam search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Benchmark {
    pub max_words: usize,
    /// Words that the training reports hold less often are replaced.
    pub min_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectionConfig {
    /// Tokens for each image.
    pub tokens: usize,
    /// The width of a layer that each patch passes first; zero for none, as in the paper.
    pub adapter_width: usize,
    #[serde(default)]
    pub standardise: bool,
    pub feature_dropout: f32,
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub channel_dropout: f32,
    /// The width of the layer that the finding maps are read from; zero for no maps, as in the paper.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub finding_width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DateConfig {
    pub scale: DateScale,
    /// Later dates share the last entry.
    pub entries: usize,
    /// The interval that stands in where a date is unknown.
    pub nominal_days: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateScale {
    /// An entry for each day, as in the paper.
    Days,
    /// An entry for each doubling, for data too small to fill a table by day.
    Logarithmic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecodingConfig {
    pub beams: usize,
    /// Taken off the log-probability of the word "No". The likeliest report denies every finding that is less likely
    /// than not, so this is the operating point between missed findings and false alarms.
    pub negation_penalty: f32,
    /// Added to the finding maps' scores before the decoder reads them: each finding's own operating point.
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub finding_shifts: Vec<f32>,
}

impl Config {
    /// A benchmark is run as its papers ran it, with a free decoder.
    pub fn follows_plan(&self) -> bool {
        self.plan && self.benchmark.is_none()
    }

    pub fn identity(&self) -> Identity {
        let mut identity = Identity::of(Architecture::Hergen).with_findings(&self.findings);
        identity.inputs.extend([Input::PriorReports, Input::Plan].into_iter().filter(|_| self.follows_plan()));
        identity
    }

    pub(crate) fn check(&self) -> Result<()> {
        let rules = [
            (!self.findings.is_empty(), "findings must name at least one finding"),
            (self.history.width == self.decoder.width, "The history and the decoder need the same width"),
            (self.max_studies >= 1, "max_studies must be at least 1"),
            (self.max_tokens >= 8, "max_tokens must be at least 8"),
            (self.benchmark.is_none_or(|benchmark| benchmark.max_words >= 1), "max_words must be at least 1"),
            (self.decoding.beams >= 1, "decoding.beams must be at least 1"),
            ((0.0..1.0).contains(&self.projection.feature_dropout), "feature_dropout must be at least 0 and under 1"),
            ((0.0..1.0).contains(&self.projection.channel_dropout), "channel_dropout must be at least 0 and under 1"),
        ];
        Error::unless_all(rules)
    }
}

impl DateConfig {
    /// The table entry of each study of a window, oldest first, by its days since the first.
    pub(crate) fn entries_of(&self, days: &[Option<i64>]) -> Vec<u32> {
        let intervals = days.windows(2).map(|pair| match pair {
            [Some(earlier), Some(later)] => later.saturating_sub(*earlier).max(0).unsigned_abs(),
            _ => self.nominal_days.into(),
        });
        let since_first = std::iter::once(0).chain(intervals).scan(0_u64, |total, interval| {
            *total = total.saturating_add(interval);
            Some(*total)
        });
        let entry = |days: u64| match self.scale {
            DateScale::Days => days,
            DateScale::Logarithmic => days.checked_ilog2().map_or(0, |doublings| u64::from(doublings) + 1),
        };
        since_first.map(|days| entry(days).min(self.entries as u64 - 1) as u32).collect()
    }
}
