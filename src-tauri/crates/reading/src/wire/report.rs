use archive::{Addendum, ImageId, ReportContent, SignedReport, Stage, Status, StudyId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Report {
    pub study: StudyId,
    pub status: Status,
    /// Counts the saves. At 0 the content is the default template, with indication and comparison filled in.
    pub revision: u32,
    /// The text being written, or the final text once signed.
    pub content: ReportContent,
    /// Oldest first.
    pub signed: Vec<SignedReport>,
    pub addenda: Vec<Addendum>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Empty,
    StaleDraft,
    UnfilledPrompt,
    SideConflict,
    ComparisonWithoutPrior,
    DisagreesWithVerdict,
    Contradiction,
    CriticalUntold,
    DroppedFromPrior,
    ChangedSides,
    WithdrawnFilm,
    UndoneMerge,
    EmptyImpression,
    ImageNotShown,
    StaleMeasurement,
    Misspelling,
    Discrepancy,
    ReportedElsewhere,
    FollowUp,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Misspelling {
    pub word: String,
    pub correction: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Check {
    pub kind: CheckKind,
    pub message: String,
    /// A reader who has seen it may sign all the same.
    pub overridable: bool,
    /// What signing all the same leaves to be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub opens: Option<archive::Duty>,
}

/// What a reader does with a draft's sentence, by its index, or with the whole draft.
#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    Accept(u32),
    /// Accepts it in order to reword it.
    Edit(u32),
    Drop(u32),
    /// Leaves out those that are marked `accept_singly`.
    AcceptAll,
}

/// Regular expressions that the window needs between two keystrokes. They are generated into its TypeScript.
pub mod patterns {
    /// Text in square brackets, which is still to be answered.
    pub const PROMPT: &str = r"\[[^\[\]\n]*\]";
    /// Text whose last line a new sentence continues: one that is finished, and no template's labelled line.
    pub const RUNS_ON: &str = r"(^|\n)[^:\n]*[.!?][^\S\n]*$";
}

/// What was on screen while a report was written.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Seen {
    /// The prior that hangs beside the study; by default the latest.
    pub prior: Option<StudyId>,
    /// `None` on the command line, which shows none.
    pub images: Option<Vec<ImageId>>,
}

#[derive(Clone, Debug, Deserialize, TS)]
pub struct SignRequest {
    pub study: StudyId,
    /// The revision the reader is looking at; any other is a conflict.
    pub revision: u32,
    pub stage: Stage,
    pub seen: Seen,
    /// The reader has seen the checks and signs all the same.
    pub acknowledged: bool,
}

/// What a reader is about to sign.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Report { stage: Stage, revision: u32, seen: Seen },
    Addendum(archive::UnsignedAddendum),
}

/// A device or a finding of the prior report.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct StandingItem {
    /// The prior report's.
    pub words: String,
    pub is_device: bool,
    /// The headings of a template's lines that it belongs on, the best first.
    pub headings: Vec<String>,
    /// The sentence that only names it, the one that calls it unchanged, and the one that calls it removed or resolved.
    /// None has a size or a distance of the prior's.
    pub restated: String,
    pub unchanged: String,
    pub gone: String,
    /// Today's text speaks of it already.
    pub mentioned: bool,
}
