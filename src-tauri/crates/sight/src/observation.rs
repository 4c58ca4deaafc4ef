//! What sight says of one film.

use clinical::{Finding, Side, Zone};
use serde::{Deserialize, Serialize};

use crate::{Outlines, Part};

/// A finding is uncertain from this share of its threshold up.
const UNCERTAIN_FROM: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Frontal,
    Lateral,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    Absent,
    Uncertain,
    Present,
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
    pub call: Call,
    /// The patient's side that the map favours. The heart has none.
    pub side: Option<Side>,
    pub zone: Option<Zone>,
    /// Rows that cover the whole picture. Its peak is 1, so it says where and not whether.
    pub map: Vec<Vec<f32>>,
    /// The probability from which it is called present.
    pub threshold: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub view: View,
    pub findings: Vec<SeenFinding>,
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

impl Call {
    pub fn of(probability: f32, threshold: f32) -> Call {
        match probability / threshold {
            1.0.. => Call::Present,
            UNCERTAIN_FROM.. => Call::Uncertain,
            _ => Call::Absent,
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
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Finite, even of 0 and 1.
pub fn logit(probability: f32) -> f32 {
    let probability = probability.clamp(1e-6, 1.0 - 1e-6);
    (probability / (1.0 - probability)).ln()
}
