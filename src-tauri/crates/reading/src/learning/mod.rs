//! The learning loop: what readers sign becomes training data, and what they keep of a draft is a model's record.

mod examples;
mod review;
mod trainer;

use std::sync::Arc;

use archive::Archive;
use dataset::DataSet;

pub(crate) use trainer::Trainer;

use self::examples::Selection;
use crate::blocking::blocking;
use crate::reader::Reader;
use crate::{DraftUptake, ModelRole, Models, Result, TrainingData};

/// Makes training data of the archive, and fine-tunes models on it.
#[derive(Clone)]
pub struct Learning {
    archive: Archive,
    reader: Reader,
    models: Models,
    trainer: Arc<Trainer>,
}

impl Learning {
    pub(crate) fn new(archive: &Archive, reader: &Reader, models: &Models, trainer: &Arc<Trainer>) -> Learning {
        Learning { archive: archive.clone(), reader: reader.clone(), models: models.clone(), trainer: trainer.clone() }
    }

    /// The archive as a data set for models of `role`. It lies in memory alone, and points at the stored images.
    pub async fn training_set(&self, role: ModelRole, include_accepted: bool) -> Result<(DataSet, TrainingData)> {
        let (mut teaching, store) = (self.archive.teaching().await?, self.archive.store().clone());
        if crate::survey::resurvey(&self.archive, &teaching.images).await? {
            teaching = self.archive.teaching().await?;
        }
        let (drafts, templates) = (self.archive.answered_drafts().await?, self.archive.templates().await?);
        blocking(move || {
            let unreviewed =
                if include_accepted { Default::default() } else { review::accepted_whole(&drafts, &templates) };
            Ok(Selection::new(role, unreviewed, store).gather(teaching))
        })
        .await
    }

    pub async fn training_data(&self, role: ModelRole, include_accepted: bool) -> Result<TrainingData> {
        Ok(self.training_set(role, include_accepted).await?.1)
    }

    /// By the model's name.
    pub async fn draft_uptake(&self) -> Result<Vec<DraftUptake>> {
        let drafts = self.archive.answered_drafts().await?;
        blocking(move || Ok(review::uptake(&drafts))).await
    }
}
