use std::fmt;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{DraftId, ImageId, StudyId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ReportText {
    pub indication: String,
    pub comparison: String,
    pub findings: String,
    pub impression: String,
    #[serde(default)]
    pub technique: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Findings,
    Impression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ReviewOutcome {
    Accepted,
    /// Taken by accept-all, not on its own.
    AcceptedWithAll,
    Edited,
    Dropped,
}

/// What the reader did with one sentence of a draft.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SentenceReview {
    pub draft: DraftId,
    /// The index into the draft's `sentences`.
    pub sentence: u32,
    pub outcome: ReviewOutcome,
}

/// Who was told of a critical result, when and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct CriticalResult {
    pub told: String,
    pub at: DateTime<Utc>,
    #[serde(default)]
    pub means: Option<Means>,
    /// They repeated the result to the reader.
    #[serde(default)]
    pub read_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Means {
    Telephone,
    InPerson,
    Message,
}

impl CriticalResult {
    pub fn is_told(&self) -> bool {
        !self.told.trim().is_empty()
    }

    /// Whether it is another call than the `earlier` one, which may have lost its fractions of a second to DICOM.
    pub fn is_news_after(&self, earlier: Option<&CriticalResult>) -> bool {
        self.is_told()
            && earlier.is_none_or(|it| (it.told.trim(), it.at.timestamp()) != (self.told.trim(), self.at.timestamp()))
    }

    /// Who was told and how, as a report words it: `Ward 4 (by telephone, read back)`.
    pub fn words(&self) -> String {
        format!("{}{}", self.told, manner(self.means, self.read_back))
    }

    /// The inverse of [`Self::words`].
    pub fn of_words(words: &str, at: DateTime<Utc>) -> CriticalResult {
        let all_means = [Some(Means::Telephone), Some(Means::InPerson), Some(Means::Message), None];
        let mut manners = all_means.into_iter().flat_map(|means| [(means, true), (means, false)]);
        let found = manners.find_map(|(means, read_back)| {
            let told = words.strip_suffix(&manner(means, read_back))?.to_owned();
            Some(CriticalResult { told, at, means, read_back })
        });
        found.expect("the last manner has no words")
    }
}

fn manner(means: Option<Means>, read_back: bool) -> String {
    let means = match means {
        Some(Means::Telephone) => "by telephone",
        Some(Means::InPerson) => "in person",
        Some(Means::Message) => "by message",
        None => return if read_back { " (read back)".into() } else { String::new() },
    };
    format!(" ({means}, {}read back)", if read_back { "" } else { "not " })
}

/// What the reader has made of a recommendation, where that is not what was proposed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FollowUpChoice {
    pub words: String,
    /// `None` keeps no follow-up.
    pub due: Option<NaiveDate>,
}

/// A report that someone else signed while a reader here was writing one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RivalReport {
    pub stage: Stage,
    pub source: String,
    /// Its impression, or else its findings.
    pub summary: String,
}

/// An addendum that is being written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct UnsignedAddendum {
    pub text: String,
    #[sqlx(json(nullable))]
    pub critical: Option<CriticalResult>,
}

/// The reader's own work. A model's sentence enters `text` only when the reader puts it there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ReportContent {
    pub text: ReportText,
    pub reviews: Vec<SentenceReview>,
    pub critical: Option<CriticalResult>,
    #[serde(default)]
    pub carried: Vec<Carried>,
    #[serde(default)]
    pub quoted: Vec<QuotedMeasurement>,
    /// The pictures that are printed with it. `None` until the reader chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub key_images: Option<Vec<ImageId>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<FollowUpChoice>>", optional)]
    pub follow_ups: Vec<FollowUpChoice>,
}

/// A device or a finding of the prior report, which the reader has settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Carried {
    pub prior: StudyId,
    pub words: String,
    pub outcome: CarriedOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CarriedOutcome {
    Unchanged,
    Gone,
    Edited,
}

/// A measurement as the text last had it, so that the text can follow its drawing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct QuotedMeasurement {
    pub image: ImageId,
    pub uid: String,
    pub sentence: String,
    pub reading: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Stage {
    /// Kept as signed, while the text stays open for the final report.
    Preliminary,
    Final,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS, sqlx::FromRow)]
pub struct SignedReport {
    pub stage: Stage,
    #[sqlx(json)]
    pub content: ReportContent,
    /// The reader, or for an imported report the data set it came with.
    pub author: String,
    /// The person who signed it, here or elsewhere, where that is known.
    pub signer: Option<String>,
    /// The operating system's account under which it was signed here.
    pub account: Option<String>,
    /// When it was signed. Of an imported final report, when it was imported.
    pub at: DateTime<Utc>,
    pub imported: bool,
}

impl SignedReport {
    /// The person, or else where it came from.
    pub fn signed_by(&self) -> &str {
        self.signer.as_deref().unwrap_or(&self.author)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, sqlx::FromRow)]
pub struct Addendum {
    pub text: String,
    pub author: String,
    /// The operating system's account under which it was signed here.
    #[serde(default)]
    pub account: Option<String>,
    pub at: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct DraftSentence {
    pub section: Section,
    pub text: String,
    /// Of a sentence that follows a plan, the probability that it is true; of any other, that of its least likely token.
    pub confidence: f32,
    pub unsure: bool,
    /// Accept-all must leave it out: a starter model's reassurance, or a sentence that the plan objects to.
    pub accept_singly: bool,
    #[serde(flatten)]
    pub subject: Subject,
    /// The decoder could not word it, so it stands in the plan's own words.
    #[serde(default)]
    pub plain: bool,
    /// What the plan has against a sentence that was written without it. The last one also answers for what is left out.
    #[serde(default)]
    pub objections: Vec<String>,
}

/// What a sentence is about, and where to look. All empty for a model that follows no plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Subject {
    /// One that is present or has resolved.
    pub finding: Option<String>,
    pub side: Option<String>,
    pub zone: Option<String>,
    pub change: Option<String>,
    /// Polygons of `[x, y]` fractions of the study's image.
    pub region: Vec<Vec<[f32; 2]>>,
    /// The same in terms of anatomy, which hold on any other film of the patient.
    pub places: Vec<Place>,
}

/// A band across a lung or the heart, between two shares of its height from the top.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Place {
    pub part: BodyPart,
    pub from: f32,
    pub to: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum BodyPart {
    RightLung,
    LeftLung,
    Heart,
}

/// A model's proposal for a study.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct DraftRecord {
    pub study: StudyId,
    pub model: String,
    pub model_hash: String,
    /// A digest of the patient, images and dates that it was made from.
    pub inputs: String,
    /// Oldest first.
    #[sqlx(json)]
    pub history: Vec<StudyId>,
    /// The reader asked for a draft from this study alone.
    pub history_withheld: bool,
    #[sqlx(json)]
    pub sentences: Vec<DraftSentence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Verdict {
    Improved,
    Stable,
    Worsened,
    /// Detected in neither image.
    Absent,
    Uncertain,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Verdict::Improved => "improved",
            Verdict::Stable => "stable",
            Verdict::Worsened => "worsened",
            Verdict::Absent => "absent",
            Verdict::Uncertain => "could not be determined",
        })
    }
}
