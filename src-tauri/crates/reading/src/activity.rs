//! What is going on, in this process and in others that share the archive.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use archive::Archive;
use inference::Worker;
use tokio::sync::broadcast;

use crate::blocking::blocking;
use crate::{Event, Overview, Result, Topic};

/// A listener that falls this far behind misses the oldest events, which later ones supersede.
const EVENT_BACKLOG: usize = 256;
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// Events to listen to, and the state of the archive and the models.
#[derive(Clone)]
pub struct Activity {
    archive: Archive,
    announcer: Announcer,
    worker: Arc<Worker>,
}

impl Activity {
    pub(crate) fn new(archive: &Archive, announcer: &Announcer, worker: &Arc<Worker>) -> Activity {
        Activity { archive: archive.clone(), announcer: announcer.clone(), worker: worker.clone() }
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.announcer.events.subscribe()
    }

    /// Announces other processes' changes. Never returns.
    pub async fn watch_archive(&self) {
        let models = self.archive.models_folder().unwrap_or_default();
        let mut settings = self.settings_stamp(&models).await;
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            self.announcer.announce_changes().await;
            let before = std::mem::replace(&mut settings, self.settings_stamp(&models).await);
            if before != settings {
                self.announcer.emit(Event::Changed { topics: vec![Topic::Settings, Topic::Pacs] });
            }
        }
    }

    /// Differs once the command line or a training run has changed what the settings show.
    async fn settings_stamp(&self, models: &Path) -> Option<impl PartialEq + use<>> {
        let archive = &self.archive;
        let installed = models.metadata().and_then(|folder| folder.modified()).ok();
        let stored = tokio::try_join!(
            archive.settings(),
            archive.accounts(),
            archive.pacs_servers(),
            archive.receiver(),
            archive.outbox(1),
            archive.prior_requests()
        );
        let hl7 = tokio::try_join!(archive.hl7_listener(), archive.hl7_destinations(), archive.hl7_outbox(1));
        Some((installed, stored.ok()?, hl7.ok()?))
    }

    pub async fn overview(&self) -> Result<Overview> {
        let (studies, unread) = self.archive.count_studies().await?;
        let worker = self.worker.clone();
        let device = blocking(move || Ok(worker.placement().describe())).await?;
        Ok(Overview {
            data_folder: self.archive.folder().to_owned(),
            studies,
            unread,
            device,
            jobs: self.worker.jobs(),
            corrected_studies: self.archive.count_corrections().await?,
            unwritable: self.archive.unwritable().map(str::to_owned),
        })
    }
}

/// How a use case tells the listeners.
#[derive(Clone)]
pub(crate) struct Announcer {
    archive: Archive,
    events: broadcast::Sender<Event>,
    changes_announced: Arc<AtomicI64>,
}

impl Announcer {
    pub async fn new(archive: &Archive) -> Result<Announcer> {
        Ok(Announcer {
            archive: archive.clone(),
            events: broadcast::Sender::new(EVENT_BACKLOG),
            changes_announced: Arc::new(archive.change_count().await?.into()),
        })
    }

    pub fn emit(&self, event: Event) {
        // Fails only when nobody listens.
        let _ = self.events.send(event);
    }

    pub async fn announce_changes(&self) {
        if let Ok(count) = self.archive.change_count().await
            && self.changes_announced.fetch_max(count, Ordering::Relaxed) < count
        {
            self.emit(Event::Changed { topics: vec![Topic::Studies] });
        }
    }
}
