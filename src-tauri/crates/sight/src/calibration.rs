//! From a finding's score to its probability, and from that to what may be said of it.

use serde::{Deserialize, Serialize};

/// Where no level was measured, a finding is possible from this share of the probability at which it is present.
const POSSIBLE_SHARE: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// With `bias`, gives the log-odds of the finding's label at natural prevalence.
    pub scale: f32,
    pub bias: f32,
    /// This and the next two are the [`Thresholds`].
    pub threshold: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub possible: Option<f32>,
    #[serde(default)]
    pub ruled_out: f32,
}

/// Probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// From here on a finding is present. At [`Self::NEVER`] it is never stated.
    #[serde(rename = "threshold")]
    pub present: f32,
    #[serde(rename = "possible_from")]
    pub possible: f32,
    /// Under this it may be denied, and so never at 0.
    #[serde(rename = "ruled_out_under")]
    pub ruled_out: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    RuledOut,
    NotRuledOut,
    Possible,
    Present,
}

/// A [`Level`] with both kinds of doubt as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    Absent,
    Uncertain,
    Present,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { scale: 1.0, bias: 0.0, threshold: 0.5, possible: None, ruled_out: 0.0 }
    }
}

impl Calibration {
    pub fn probability(self, score: f32) -> f32 {
        crate::sigmoid(score * self.scale + self.bias)
    }

    pub fn thresholds(self) -> Thresholds {
        let possible = self.possible.unwrap_or(POSSIBLE_SHARE * self.threshold).min(self.threshold);
        Thresholds { present: self.threshold, possible, ruled_out: self.ruled_out.min(possible) }
    }
}

impl Thresholds {
    pub const NEVER: f32 = 1.0;

    pub fn can_state(self) -> bool {
        self.present < Self::NEVER
    }

    pub fn level(self, probability: f32) -> Level {
        match probability {
            it if it >= self.present && self.can_state() => Level::Present,
            it if it >= self.possible => Level::Possible,
            it if it < self.ruled_out => Level::RuledOut,
            _ => Level::NotRuledOut,
        }
    }
}

impl From<Level> for Call {
    fn from(level: Level) -> Call {
        match level {
            Level::RuledOut => Call::Absent,
            Level::NotRuledOut | Level::Possible => Call::Uncertain,
            Level::Present => Call::Present,
        }
    }
}
