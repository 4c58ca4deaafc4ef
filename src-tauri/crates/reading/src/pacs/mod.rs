//! Studies in from a PACS or a folder, and reports back out.

mod cancellation;
mod colleagues;
mod credentials;
mod fetch;
mod intake;
mod key_store;
mod outbox;
mod prefetch;
mod priors;
mod receiver;
mod search;
mod servers;
mod watch;

use std::net::SocketAddr;
use std::sync::{Arc, Weak};

use archive::Archive;
use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;

use crate::activity::Announcer;
use crate::journal::{Journal, TICK};
use crate::reader::Reader;
use crate::{Exporter, Hl7, Importer, Inference, PacsStatus, Result};

const SENT_SHOWN: u32 = 50;
const CORRECTION_WAITS: &str =
    "A study came again with another date, time or report. Open it, or run `app corrections`.";

/// What this process is doing on the network.
#[derive(Default)]
struct Network {
    consulted: Mutex<colleagues::Consulted>,
    listening: Mutex<Option<SocketAddr>>,
    /// Held for a C-MOVE, which may need the receiver's port to itself.
    moving: tokio::sync::Mutex<()>,
    fetches: Mutex<Vec<Weak<cancellation::Fetching>>>,
}

/// Searches, fetches, receives and sends.
#[derive(Clone)]
pub struct Pacs {
    archive: Archive,
    reader: Reader,
    announcer: Announcer,
    importer: Importer,
    inference: Inference,
    exporter: Exporter,
    hl7: Hl7,
    journal: Journal,
    network: Arc<Network>,
}

impl Pacs {
    pub(crate) fn new(
        archive: &Archive,
        reader: &Reader,
        announcer: &Announcer,
        importer: &Importer,
        inference: &Inference,
        exporter: &Exporter,
        hl7: &Hl7,
    ) -> Pacs {
        Pacs {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            importer: importer.clone(),
            inference: inference.clone(),
            exporter: exporter.clone(),
            hl7: hl7.clone(),
            journal: Journal::new(announcer),
            network: Arc::default(),
        }
    }

    /// Receives and watches as the settings say, fetches priors for what has arrived and drafts it, and empties the outbox. Never returns.
    pub async fn serve(&self) {
        tokio::join!(
            self.secure_credentials(),
            self.hl7.serve(self),
            self.journal.keep(|| self.listen()),
            self.journal.keep(|| self.fetch_due_priors()),
            self.journal.keep(|| self.assess_arrivals()),
            self.journal.keep(|| self.prepare_arrivals()),
            self.journal.keep(|| self.send_due_reports()),
            self.journal.keep(|| self.watch_folder()),
            self.journal.keep(|| self.follow_preliminaries()),
        );
    }

    pub async fn status(&self) -> Result<PacsStatus> {
        let mut outbox = [self.archive.outbox(SENT_SHOWN).await?, self.hl7.outbox().await?].concat();
        outbox.sort_by_key(|entry| entry.sent.then_some(std::cmp::Reverse(entry.tried_at)));
        let listening = self.network.listening.lock().map(|address| address.to_string());
        let priors = self.archive.prior_requests().await?;
        Ok(PacsStatus { listening, activity: self.journal.lines(), outbox, priors })
    }

    fn tell(&self, outcome: Result<String, String>) {
        self.journal.tell(outcome);
    }
}

/// Whether what has failed so many times is tried again now. The wait doubles with each failure.
pub(crate) fn is_due(attempts: u32, tried_at: Option<DateTime<Utc>>) -> bool {
    const FIRST_WAIT: TimeDelta = TimeDelta::seconds(5);
    const LONGEST_WAIT: TimeDelta = TimeDelta::minutes(10);
    let wait = (FIRST_WAIT * (1 << attempts.saturating_sub(1).min(16))).min(LONGEST_WAIT);
    // A clock that was set back must not hold anything up.
    tried_at.is_none_or(|tried_at| (Utc::now() - tried_at).abs() >= wait)
}
