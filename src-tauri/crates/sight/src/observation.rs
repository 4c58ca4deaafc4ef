//! What sight says of one film.

use clinical::{Finding, Side, Zone, Zones};
use serde::{Deserialize, Serialize};

use crate::{Call, Lesions, Level, Outlines, Part, Thresholds};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Frontal,
    Lateral,
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ByLung<T> {
    pub right: T,
    pub left: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenFinding {
    pub finding: String,
    /// Of its label, at natural prevalence.
    pub probability: f32,
    pub level: Level,
    pub call: Call,
    /// The patient's side on which its mask lies. The heart has none.
    pub side: Option<Side>,
    pub zone: Option<Zone>,
    /// Rows that cover the whole picture. Its peak is 1, so it says where and not whether.
    pub map: Vec<Vec<f32>>,
    /// The share of the chest that its mask is expected to cover.
    pub coverage: f32,
    /// It is one of [`crate::Config::added_findings`].
    #[serde(default, skip_serializing_if = "nn::is_default")]
    pub added: bool,
    /// Where it would be, whatever its level.
    #[serde(flatten)]
    pub lesions: Lesions,
    #[serde(flatten)]
    pub thresholds: Thresholds,
}

/// Whether the film shows anything abnormal at all, also what the model has no name for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abnormality {
    pub probability: f32,
    pub ruled_out: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub view: View,
    pub findings: Vec<SeenFinding>,
    /// `None` for a model that has no such score.
    pub abnormal: Option<Abnormality>,
    /// Of the upper, middle and lower zone, from 0 (clear) to 1 (white).
    pub opacity: ByLung<[f32; 3]>,
    pub outlines: Outlines,
    pub cardiothoracic_ratio: Option<f32>,
    /// See [`crate::Landmarks`].
    pub likeness: f32,
    /// The view head's probability that the picture is a frontal chest.
    pub frontal: f32,
}

impl View {
    pub const ALL: [View; 3] = [View::Frontal, View::Lateral, View::Other];
}

impl SeenFinding {
    pub fn new(finding: &str, probability: f32, thresholds: Thresholds, lesions: Lesions) -> SeenFinding {
        let (level, has_side) = (thresholds.level(probability), finding != Finding::Cardiomegaly.name());
        SeenFinding {
            finding: finding.to_owned(),
            probability,
            level,
            call: level.into(),
            side: lesions.side().filter(|_| has_side),
            zone: lesions.zones().and_then(Zones::single).filter(|_| has_side),
            map: Vec::new(),
            coverage: 0.0,
            added: false,
            lesions,
            thresholds,
        }
    }
}

impl<T> ByLung<T> {
    pub fn of(&self, lung: Part) -> &T {
        if lung == Part::RightLung { &self.right } else { &self.left }
    }

    pub fn of_mut(&mut self, lung: Part) -> &mut T {
        if lung == Part::RightLung { &mut self.right } else { &mut self.left }
    }
}

impl ByLung<[f32; 3]> {
    pub fn values(&self) -> impl Iterator<Item = f32> + use<> {
        self.right.into_iter().chain(self.left)
    }
}

impl Observation {
    pub fn finding(&self, finding: Finding) -> Option<&SeenFinding> {
        self.findings.iter().find(|seen| seen.finding == finding.name())
    }

    /// How much more of a finding this film has than `prior`: the mean of the steps in its log-odds and in the logarithm of its
    /// coverage. Exchanging the films changes its sign alone.
    pub fn step_from(&self, prior: &Observation, finding: Finding) -> f32 {
        /// A change in less of the chest than this is within the noise of a mask.
        const TRACE: f32 = 0.02;
        let amount = |seen: &SeenFinding| logit(seen.probability).midpoint(2.0 * (seen.coverage + TRACE).ln());
        self.finding(finding).zip(prior.finding(finding)).map_or(0.0, |(now, before)| amount(now) - amount(before))
    }
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Finite, even of 0 and 1.
pub fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-6, 1.0 - 1e-6);
    (probability / (1.0 - probability)).ln()
}
