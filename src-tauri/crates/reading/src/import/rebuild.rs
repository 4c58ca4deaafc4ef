//! Makes the index anew from the image store.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::sources::{Sources, note};
use crate::blocking::blocking;
use crate::{ImportSummary, Importer, Result};

const DAMAGED: &str = "Its bytes have changed since its import. Import its original again.";
const UNIDENTIFIED: &str = "A PNG or JPEG does not say whose it is. Import its data set or its original again.";

impl Importer {
    /// Imports the stored files that no study names. Cut short, it can be run again.
    pub async fn adopt_unused_files(&self) -> Result<ImportSummary> {
        let started = self.cancellations.load(Ordering::Relaxed);
        let (sound, damaged): (Vec<_>, Vec<_>) = self.archive.unused_files().await?.into_iter().partition(|it| it.1);
        let (paths, archive): (Vec<_>, _) = (sound.into_iter().map(|(path, _)| path).collect(), self.archive.clone());
        let mut sources = blocking(move || Ok(Sources::find(&paths, &archive))).await?;
        sources.files.iter_mut().for_each(|source| source.named = false);
        sources.summary.failed.extend(damaged.iter().map(|(path, _)| note(path, DAMAGED)));
        let mut summary = self.import_sources(sources, Arc::default(), started).await;
        for skipped in summary.skipped.iter_mut().filter(|skipped| skipped.reason == super::UNIDENTIFIED) {
            skipped.reason = UNIDENTIFIED.into();
        }
        summary.unidentified.clear();
        Ok(summary)
    }
}
