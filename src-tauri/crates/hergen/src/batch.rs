//! What the model is given: patients' studies and, in training, their reports.

use candle_core::Tensor;
use plan::Piece;

pub(crate) const CHANGES: usize = 5;
/// For each finding: absent or present, and each kind of change.
pub(crate) const LABEL_CLASSES: usize = 2 + CHANGES;

/// A batch of patients' studies.
pub struct Timelines {
    /// (images, patches, feature_width), patient after patient and oldest first.
    pub features: Tensor,
    /// For each patient, each study's day, from any epoch.
    pub days: Vec<Vec<Option<i64>>>,
    /// One for each image; or none, and then a model that follows a plan reads the images alone.
    pub seen: Vec<Seen>,
}

impl Timelines {
    /// Each of `seen`, with its patient's earlier ones.
    pub(crate) fn with_pasts(&self) -> impl Iterator<Item = (&Seen, &[Seen])> {
        let priors = self.days.iter().flat_map(|days| 0..days.len());
        self.seen.iter().enumerate().zip(priors).map(|((image, now), priors)| (now, &self.seen[image - priors..image]))
    }
}

/// What is known of one study beyond its image. Lists follow [`Config::findings`].
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    /// Sight's log-odds.
    pub evidence: Vec<f32>,
    /// Whether its signed report describes each. Only later studies read this.
    pub described: Option<Vec<bool>>,
}

/// What a report says of each of [`crate::Config::findings`].
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// `None` where its data set does not label that finding.
    pub present: Vec<Option<bool>>,
    /// Which of the five kinds of change it states, if any.
    pub change: Vec<Option<usize>>,
}

/// One study's report.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub findings: String,
    pub impression: String,
    pub labels: Labels,
    /// For each finding that has a box: how much of it each patch holds, summing to one.
    pub regions: Vec<Option<Vec<f32>>>,
    /// What a model that follows a plan learns to write, in place of the whole report.
    pub pieces: Vec<(Piece, String)>,
}
