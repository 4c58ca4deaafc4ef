//! Brings back what a lost database knew.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use archive::Recovered;

use super::sources::{Sources, note};
use crate::blocking::blocking;
use crate::{ImportSummary, Importer, Result};

const DAMAGED: &str = "Its bytes have changed since its import. Import its original again.";
const DAMAGED_SHEET: &str = "This part of the ledger is damaged, so the reports, names or drawings on it were not brought \
                             back. A backup has them, up to its date.";
const UNIDENTIFIED: &str = "A PNG or JPEG does not say whose it is. Import its data set or its original again.";

impl Importer {
    /// Imports the stored files that no study names, and counts what has been `recovered` with them. Cut short, it can be
    /// run again.
    pub(crate) async fn finish_rebuild(&self, recovered: Option<Recovered>) -> Result<ImportSummary> {
        let started = self.cancellations.load(Ordering::Relaxed);
        let (unused, archive) = (self.archive.unused_files().await?, self.archive.clone());
        let mut sources = blocking(move || {
            let (sound, damaged): (Vec<_>, Vec<_>) = unused.iter().partition(|file| archive.store().read(file).is_ok());
            let paths: Vec<_> = sound.into_iter().map(|file| archive.store().path(file)).collect();
            let mut sources = Sources::find(&paths, &archive);
            sources.summary.failed.extend(damaged.into_iter().map(|file| note(&archive.store().path(file), DAMAGED)));
            Ok(sources)
        })
        .await?;
        sources.files.iter_mut().for_each(|source| (source.named, source.is_stray) = (false, true));
        if let Some(Recovered { images, reports, damaged }) = recovered {
            let summary = &mut sources.summary;
            (summary.imported, summary.reports) = (images, reports);
            summary.failed.extend(damaged.iter().map(|sheet| note(sheet, DAMAGED_SHEET)));
            summary
                .failed
                .extend(self.archive.check(|_, _| ()).await?.damaged.iter().map(|it| note(&it.path, DAMAGED)));
        }
        let mut summary = self.import_sources(sources, Arc::default(), started).await;
        for skipped in summary.skipped.iter_mut().filter(|skipped| skipped.reason == super::UNIDENTIFIED) {
            skipped.reason = UNIDENTIFIED.into();
        }
        summary.unidentified.clear();
        Ok(summary)
    }
}
