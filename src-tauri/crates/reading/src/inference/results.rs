//! The kinds of result that the archive keeps for the models.

use archive::{FileHash, ResultKind};
use dataset::{Finding, Progression};
use serde::{Deserialize, Serialize};

use crate::{ByProgression, Map, PlanRow, TimelineEntry, Verdict};

pub(super) const COMPARISON: ResultKind<Vec<Judgement>, 2> = ResultKind::named("comparison");
/// Apart from the judgements, because maps are large and a finding's course reads a whole timeline's judgements.
pub(super) const COMPARISON_MAPS: ResultKind<Vec<Maps>, 2> = ResultKind::named("comparison_maps");
pub(super) const CAPTION: ResultKind<String, 2> = ResultKind::named("caption");
/// Why the picture is refused, if it is.
pub(super) const GUARD_VERDICT: ResultKind<Option<String>, 1> = ResultKind::named("guard_verdict");
pub(super) const OBSERVATION: ResultKind<sight::Observation, 1> = ResultKind::named("observation");
/// Its model hash takes in every model and both histories; see `Planners::pair_key`.
pub(super) const PAIR_PLAN: ResultKind<Vec<PlanRow>, 2> = ResultKind::named("pair_plan");

/// A model's word on one finding of a pair of images.
#[derive(Serialize, Deserialize)]
pub(super) struct Judgement {
    pub finding: Finding,
    pub verdict: Verdict,
    /// Results of format 1 have none; see [`Judgement::stated`].
    #[serde(default)]
    pub stated: Option<Progression>,
    pub probabilities: ByProgression<f32>,
    pub in_prior: f32,
    pub in_current: f32,
}

impl Judgement {
    /// The verdict for a reader who knows that the finding is there.
    pub fn stated(&self) -> Option<Progression> {
        self.stated.or(super::progression(self.verdict))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Maps {
    pub prior: ByProgression<Map>,
    pub current: ByProgression<Map>,
}

/// The files that the models read of two studies.
pub(super) fn pair<'a>(prior: &'a TimelineEntry, current: &'a TimelineEntry) -> [&'a FileHash; 2] {
    [&prior.image().file, &current.image().file]
}
