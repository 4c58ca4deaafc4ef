//! The ways to write a draft. Each decides what of the archive it reads, and so what makes its drafts stale.

mod from_images;
mod from_report;

use std::fmt::Write;
use std::pin::Pin;

use archive::Archive;
use nn::{Architecture, ModelFolder};

use self::from_images::FromImages;
use self::from_report::FromReport;
use super::worker::Ticket;
use crate::timeline::Timeline;
use crate::{Inference, Result, StudyId, TimelineEntry, Warning};

/// A trait with `async fn` cannot be chosen at run time.
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

pub(super) trait DraftingEngine: Sync {
    /// A digest of all that a draft depends on but the model. It takes in every prior, not only those that a model has
    /// room for, so that staleness can be judged without loading one. Archives hold it: if its form changes, every
    /// stored draft turns stale.
    fn digest<'a>(&self, archive: &'a Archive, case: &'a Case<'a>) -> Pending<'a, String>;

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
    if model.architecture() == Architecture::Cxrmate { &FromReport } else { &FromImages }
}

/// The engine that wrote a stored draft, whose model may be gone.
pub(super) fn engine_of_digest(digest: &str) -> &'static dyn DraftingEngine {
    if digest.starts_with(from_report::DIGEST_PREFIX) { &FromReport } else { &FromImages }
}

/// A study to draft, with the history that may be read.
pub(super) struct Case<'a> {
    pub current: &'a TimelineEntry,
    /// Oldest first.
    pub priors: Vec<&'a TimelineEntry>,
    pub history_withheld: bool,
}

pub(super) struct Written {
    /// The priors that were read, oldest first.
    pub history: Vec<StudyId>,
    pub draft: nn::Draft,
}

impl<'a> Case<'a> {
    pub fn new(timeline: &'a Timeline, current: &'a TimelineEntry, history_withheld: bool) -> Case<'a> {
        Case { current, priors: timeline.priors(current).filter(|_| !history_withheld).collect(), history_withheld }
    }

    /// The patient, and each study's first image and date: what every digest begins with.
    fn outline(&self) -> String {
        let mut text = format!("{} {}", self.current.study.patient, self.history_withheld);
        for entry in self.priors.iter().chain([&self.current]) {
            let date = entry.study.details.date.map(|date| date.to_string()).unwrap_or_default();
            let _ = write!(text, "\n{} {} {date}", entry.study.id, entry.image().file);
        }
        text
    }
}

/// With no prior to read, a model cannot write that anything has changed or stayed.
fn banned_words<Prior>(history: &[Prior]) -> &'static [&'static str] {
    if history.is_empty() { scoring::COMPARISON_WORDS } else { &[] }
}
