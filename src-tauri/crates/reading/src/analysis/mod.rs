//! Asks the models about studies: observations, drafts, comparisons, captions and courses.

mod align;
mod chart;
mod compare;
mod courses;
mod draft;
mod findings;
mod maps;
mod observe;
mod triage;
mod warnings;

use std::sync::Arc;

use archive::Archive;
use inference::{Urgency, Worker};

pub(crate) use self::chart::signed_text;
use crate::reader::Reader;
use crate::timeline::Timeline;
use crate::{CompareOptions, DraftOptions, ModelUse, Models, Result, StudyId, worklist};

/// Asks the models about studies, behind the guards.
#[derive(Clone)]
pub struct Inference {
    archive: Archive,
    reader: Reader,
    models: Models,
    worker: Arc<Worker>,
}

impl Inference {
    pub(crate) fn new(archive: &Archive, reader: &Reader, models: &Models, worker: &Arc<Worker>) -> Inference {
        Inference { archive: archive.clone(), reader: reader.clone(), models: models.clone(), worker: worker.clone() }
    }

    /// Each of the study's requests ends as `Cancelled`, after the step it is on.
    pub fn cancel_jobs(&self, study: StudyId) {
        self.worker.cancel(|job| job.study == study);
    }

    /// The study's jobs go first from now on, and background work for any other is dropped.
    pub(crate) fn focus_on(&self, study: StudyId) {
        self.worker.focus_on(study);
    }

    /// Fills the caches for the study that sign-and-next would open, and returns it. Opening another study cancels this.
    pub async fn prepare_next(&self, open: StudyId) -> Result<Option<StudyId>> {
        let next = worklist::next_unread(&self.archive, &self.reader.name().await?, Some(open)).await?;
        if let Some(next) = next {
            self.prepare(next, Urgency::Background { while_open: open }).await?;
        }
        Ok(next)
    }

    /// Fills the caches for a study that has just come in.
    pub(crate) async fn prepare_arrival(&self, study: StudyId) -> Result<()> {
        self.prepare(study, Urgency::Unattended).await
    }

    /// Then no model runs unless a command names it.
    async fn is_switched_off(&self) -> Result<bool> {
        Ok(self.archive.habits(&self.reader.name().await?).await?.models == ModelUse::Off)
    }

    async fn prepare(&self, study: StudyId, urgency: Urgency) -> Result<()> {
        if self.is_switched_off().await? {
            return Ok(());
        }
        self.make_draft(study, &DraftOptions::default(), urgency).await?;
        if let Some(prior) = Timeline::of(&self.archive, study).await?.latest_prior_of(study)? {
            self.make_comparison(prior, study, &CompareOptions::default(), urgency).await?;
        }
        Ok(())
    }
}
