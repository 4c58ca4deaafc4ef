use archive::{DraftId, DraftSentence, ImageId, StudyId, Verdict};
use clinical::Progression;
use inference::{Map, Observation, PlanRow, TrackedFinding};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Measurement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// An image guard was overridden.
    Forced,
    ViewsDiffer,
    OldPrior,
    NewerPrior,
    OrderUnknown,
    OrderReversed,
    /// A study was left out of the history.
    HistoryIncomplete,
    IdentityConflict,
    /// The two films seem to be of different people.
    OtherPerson,
    /// A sentence is the plan's own wording, and not the decoder's.
    PlainWording,
    /// A draft that was written freely goes against the plan.
    AgainstPlan,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct DraftOptions {
    /// A folder or an installed model's name, in place of the one in use.
    pub model: Option<String>,
    pub no_history: bool,
    /// Overrides the image guards.
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Draft {
    pub id: DraftId,
    pub study: StudyId,
    pub model: String,
    /// The earlier studies it read, oldest first.
    pub history: Vec<StudyId>,
    /// Findings, then impression.
    pub sentences: Vec<DraftSentence>,
    /// The history or the patient's identity has changed since.
    pub stale: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct CompareOptions {
    /// A folder or an installed model's name, in place of the one in use.
    pub model: Option<String>,
    /// Overrides the image guards.
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ByProgression<T> {
    pub improved: T,
    pub stable: T,
    pub worsened: T,
}

/// The progression that a verdict asserts, if any.
pub(crate) fn progression(verdict: Verdict) -> Option<Progression> {
    match verdict {
        Verdict::Improved => Some(Progression::Improved),
        Verdict::Stable => Some(Progression::Stable),
        Verdict::Worsened => Some(Progression::Worsened),
        Verdict::Absent | Verdict::Uncertain => None,
    }
}

impl<T> ByProgression<T> {
    pub fn get(&self, progression: Progression) -> &T {
        match progression {
            Progression::Improved => &self.improved,
            Progression::Stable => &self.stable,
            Progression::Worsened => &self.worsened,
        }
    }
}

impl ByProgression<f32> {
    pub fn likeliest(&self) -> Progression {
        let likelier = |one, other| if self.get(other) > self.get(one) { other } else { one };
        [Progression::Improved, Progression::Worsened].into_iter().fold(Progression::Stable, likelier)
    }
}

/// From the order of `Progression::ALL`.
impl<T> From<[T; 3]> for ByProgression<T> {
    fn from([improved, stable, worsened]: [T; 3]) -> Self {
        ByProgression { improved, stable, worsened }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FindingChange {
    pub finding: TrackedFinding,
    pub verdict: Verdict,
    pub probabilities: ByProgression<f32>,
    /// The probability that each image shows the finding.
    pub in_prior: f32,
    pub in_current: f32,
    /// It worsened, and the prior lacked it.
    pub new: bool,
    /// The patient's side, where the plan names one.
    #[ts(type = r#""left" | "right" | "both" | null"#)]
    pub side: Option<clinical::Side>,
    /// What the reader confirmed or corrected it to.
    pub confirmed: Option<Verdict>,
    /// Over the current image.
    pub maps: ByProgression<Map>,
    pub prior_maps: ByProgression<Map>,
    /// The third of the lung, where one holds most of it.
    #[ts(type = r#""upper" | "middle" | "lower" | null"#)]
    pub zone: Option<clinical::Zone>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Comparison {
    pub prior: StudyId,
    pub current: StudyId,
    /// The images that the maps lie on.
    pub prior_image: ImageId,
    pub current_image: ImageId,
    pub model: String,
    pub findings: Vec<FindingChange>,
    /// The plan that the draft follows too, against this prior.
    pub plan: Vec<PlanRow>,
    /// One for each row that the model of change judges, the strongest change first.
    pub maps: Vec<OfferedMap>,
    pub not_assessed: NotAssessed,
    pub warnings: Vec<Warning>,
}

/// A map is drawn from this value up, until the reader chooses another.
pub const MAP_THRESHOLD: f32 = 0.5;

/// Which of a finding's maps to show.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct OfferedMap {
    pub finding: TrackedFinding,
    /// The verdict's, and without one the likelier change. Both changes where one side worsened and the other improved.
    #[ts(type = r#"Array<"improved" | "stable" | "worsened">"#)]
    pub directions: Vec<Progression>,
    /// The verdict bears the directions out.
    pub stated: bool,
    /// The study opens with it.
    pub opens: bool,
}

/// The plan of a study that is compared with nothing.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FilmFindings {
    /// The sight model.
    pub model: String,
    pub plan: Vec<PlanRow>,
    pub not_assessed: NotAssessed,
    pub warnings: Vec<Warning>,
}

/// What the models in use do not look for, by its names in prose.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct NotAssessed {
    /// Common findings that they lack, and then whole groups, such as "bones".
    pub chief: Vec<&'static str>,
    /// The gravest first.
    pub others: Vec<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct ObserveOptions {
    /// A folder or an installed model's name, in place of the one in use.
    pub model: Option<String>,
    /// Overrides the image guards.
    pub force: bool,
}

/// What sight says of a study's frontal image.
#[derive(Clone, Debug)]
pub struct Observed {
    pub model: String,
    pub observation: Observation,
    pub warnings: Vec<Warning>,
}

/// Two studies' images, laid on each other.
#[derive(Clone, Debug)]
pub struct Aligned {
    /// The prior's and the current study's.
    pub images: [ImageId; 2],
    /// `None` where it failed, which a warning then says.
    pub alignment: Option<imaging::Alignment>,
    pub warnings: Vec<String>,
}

/// Sight's outlines on one image, as polygons of `[x, y]` fractions. One that was not found is empty.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Anatomy {
    pub right_lung: Vec<[f32; 2]>,
    pub left_lung: Vec<[f32; 2]>,
    pub heart: Vec<[f32; 2]>,
    /// A proposal. It is stored, and so printed, only once the reader has moved or taken it.
    pub ratio: Option<Measurement>,
}

/// A language model's words on what changed.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Caption {
    pub text: String,
    pub model: String,
    /// What the plan has against its sentences, and the changes that it leaves out.
    pub objections: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct CoursePoint {
    pub study: StudyId,
    /// The share of the chest that the finding's outlines are expected to cover in that study.
    pub coverage: f32,
    /// Against the study's latest prior, the reader's verdict before the model's. `None` for the first study.
    pub verdict: Option<Verdict>,
    pub confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Course {
    #[ts(type = "string")]
    pub finding: clinical::Finding,
    /// Oldest first. Studies that have not been compared yet are left out.
    pub points: Vec<CoursePoint>,
}

/// What is charted of one film over a series.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FilmMeasures {
    /// Sight's opacity of the upper, middle and lower zone, from 0 (clear) to 1 (white).
    pub right: [f32; 3],
    pub left: [f32; 3],
    /// The cardiothoracic ratio: the reader's own if they have measured it, and else sight's.
    pub ratio: Option<f32>,
    pub ratio_is_readers: bool,
    #[ts(type = r#""PA" | "AP" | null"#)]
    pub projection: Option<&'static str>,
}
