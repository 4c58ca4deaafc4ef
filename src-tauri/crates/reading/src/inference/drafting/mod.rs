//! The ways to write a draft. Each decides what of the archive it reads, and so what makes its drafts stale.

mod from_images;
mod from_plan;
mod from_report;

use std::fmt::Write;
use std::pin::Pin;

use archive::Archive;
use chrono::Datelike;
use cxrmate::PriorReport;
use nn::{Input, ModelFolder, Sentence};

use self::from_images::FromImages;
use self::from_plan::FromPlan;
use self::from_report::FromReport;
use super::worker::Ticket;
use crate::models::follows_plan;
use crate::timeline::Timeline;
use crate::{DraftSentence, Inference, Result, Section, StudyId, Subject, TimelineEntry, Warning};

/// A free decoder's sentence is unsure when it gave one of its tokens less than this probability.
const SURE: f32 = 0.6;

/// A trait with `async fn` cannot be chosen at run time.
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

pub(super) trait DraftingEngine: Sync {
    /// A digest of all that a draft depends on but the model. It takes in every prior, not only those that a model has
    /// room for, so that staleness can be judged without loading one. Archives hold it: if its form changes, every
    /// stored draft turns stale.
    fn digest<'a>(&self, archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, String>;

    /// Changes whenever `model`, or another that this engine asks, could give another draft.
    fn models_hash<'a>(&self, _inference: &'a Inference, model: &'a ModelFolder) -> Pending<'a, String> {
        Box::pin(async { Ok(model.hash().to_owned()) })
    }

    fn write<'a>(
        &self,
        inference: &'a Inference,
        ticket: &'a Ticket,
        model: &'a ModelFolder,
        case: &'a Case<'a>,
    ) -> Pending<'a, Written>;

    /// What the reader should know of this engine's way with the case.
    fn warnings<'a>(&self, _archive: &'a Archive, _case: &'a Case<'a>) -> Pending<'a, Vec<Warning>> {
        Box::pin(async { Ok(Vec::new()) })
    }
}

pub(super) fn engine_for(model: &ModelFolder) -> &'static dyn DraftingEngine {
    match model.identity().inputs.contains(&Input::PriorImages) {
        true if follows_plan(model) => &FromPlan,
        true => &FromImages,
        false => &FromReport,
    }
}

/// The engine that wrote a stored draft, whose model may be gone.
pub(super) fn engine_of_digest(digest: &str) -> &'static dyn DraftingEngine {
    let engines: [(_, &dyn DraftingEngine); 2] =
        [(from_plan::DIGEST_PREFIX, &FromPlan), (from_report::DIGEST_PREFIX, &FromReport)];
    engines.into_iter().find(|(prefix, _)| digest.starts_with(prefix)).map_or(&FromImages, |(_, engine)| engine)
}

/// A study to draft, with the history that may be read.
pub(super) struct Case<'a> {
    pub timeline: &'a Timeline,
    pub current: &'a TimelineEntry,
    /// Oldest first.
    pub priors: Vec<&'a TimelineEntry>,
    pub history_withheld: bool,
}

pub(super) struct Written {
    /// The priors that were read, oldest first.
    pub history: Vec<StudyId>,
    pub sentences: Vec<DraftSentence>,
}

impl Written {
    /// What a decoder wrote that follows no plan.
    fn freely(history: Vec<StudyId>, draft: nn::Draft) -> Written {
        let sections = [(Section::Findings, draft.findings), (Section::Impression, draft.impression)];
        let sentences = sections.into_iter().flat_map(|(section, sentences)| {
            rejoined(sentences).into_iter().map(move |Sentence { text, confidence }| DraftSentence {
                section,
                text,
                confidence,
                unsure: confidence < SURE,
                accept_singly: false,
                subject: Subject::default(),
                plain: false,
                objections: Vec::new(),
            })
        });
        Written { history, sentences: sentences.collect() }
    }
}

/// The models end a sentence at every full stop, also at those of "1." and "Dr.".
fn rejoined(pieces: Vec<Sentence>) -> Vec<Sentence> {
    let mut sentences = Vec::<Sentence>::new();
    for piece in pieces {
        let joined = |last: &Sentence| format!("{} {}", last.text, piece.text);
        match sentences.last_mut().filter(|last| scoring::sentences(&joined(last)).len() == 1) {
            Some(last) => *last = Sentence { text: joined(last), confidence: last.confidence.min(piece.confidence) },
            None => sentences.push(piece),
        }
    }
    sentences
}

impl<'a> Case<'a> {
    pub fn new(timeline: &'a Timeline, current: &'a TimelineEntry, history_withheld: bool) -> Case<'a> {
        Case {
            timeline,
            current,
            priors: timeline.priors(current).filter(|_| !history_withheld).collect(),
            history_withheld,
        }
    }

    /// The patient, and each study's first image and date: what every digest begins with.
    fn outline(&self) -> String {
        let mut text = format!("{} {}", self.current.study.patient, self.history_withheld);
        for entry in self.priors.iter().chain([&self.current]) {
            let date = entry.study.details.date.map(|date| date.to_string()).unwrap_or_default();
            let _ = write!(text, "\n{} {} {date}", entry.study.id, entry.image().file);
            // An earlier release read such a film as it is stored.
            if entry.image().details.turn.is_some_and(|turn| turn != 0) {
                text += " hung";
            }
        }
        text
    }
}

/// With no prior to read, a model cannot write that anything has changed or stayed.
fn banned_words<Prior>(history: &[Prior]) -> &'static [&'static str] {
    if history.is_empty() { scoring::COMPARISON_WORDS } else { &[] }
}

pub(super) fn day(entry: &TimelineEntry) -> Option<i64> {
    entry.study.details.date.map(|date| date.num_days_from_ce().into())
}

/// What was last signed for a study, with its addenda after the impression, or as its source has corrected it.
/// Unsigned text is never read.
pub(super) async fn signed_text(
    archive: &Archive,
    entry: &TimelineEntry,
    between: &str,
) -> Result<Option<PriorReport>> {
    let mut stored = archive.report(entry.study.id).await?;
    let report = stored.signed.pop().map(|signed| {
        let mut report =
            PriorReport { findings: signed.content.text.findings, impression: signed.content.text.impression };
        for addendum in &stored.addenda {
            match addendum.text.strip_prefix(archive::CORRECTED_REPORT) {
                Some(whole) => report = PriorReport { findings: whole.to_owned(), impression: String::new() },
                None => report.impression = [&report.impression, between, &addendum.text].concat(),
            }
        }
        report
    });
    Ok(report.filter(|report| [&report.findings, &report.impression].iter().any(|text| !text.trim().is_empty())))
}
