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

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use archive::Archive;
use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;

use crate::activity::Announcer;
use crate::reader::Reader;
use crate::{Event, Exporter, Importer, Inference, PacsActivity, PacsStatus, Result};

/// How often the services look for work, which another process may have left in the archive.
const TICK: Duration = Duration::from_secs(1);
const ACTIVITY_KEPT: usize = 50;
const SENT_SHOWN: u32 = 50;
const CORRECTION_WAITS: &str =
    "A study came again with another date, time or report. Open it, or run `app corrections`.";

/// What this process is doing on the network.
#[derive(Default)]
struct Network {
    consulted: Mutex<colleagues::Consulted>,
    listening: Mutex<Option<SocketAddr>>,
    activity: Mutex<VecDeque<PacsActivity>>,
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
    ) -> Pacs {
        Pacs {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            importer: importer.clone(),
            inference: inference.clone(),
            exporter: exporter.clone(),
            network: Arc::default(),
        }
    }

    /// Receives and watches as the settings say, fetches priors for what has arrived and drafts it, and empties the outbox. Never returns.
    pub async fn serve(&self) {
        tokio::join!(
            self.secure_credentials(),
            self.keep(|| self.listen()),
            self.keep(|| self.fetch_due_priors()),
            self.keep(|| self.prepare_arrivals()),
            self.keep(|| self.send_due_reports()),
            self.keep(|| self.watch_folder()),
            self.keep(|| self.follow_preliminaries()),
        );
    }

    pub async fn status(&self) -> Result<PacsStatus> {
        let outbox = self.archive.outbox(SENT_SHOWN).await?;
        let listening = self.network.listening.lock().map(|address| address.to_string());
        let priors = self.archive.prior_requests().await?;
        Ok(PacsStatus { listening, activity: self.network.activity.lock().iter().cloned().collect(), outbox, priors })
    }

    /// Runs a service over and over. A failure that lasts is told once.
    async fn keep<Round: Future<Output = Result<()>>>(&self, round: impl Fn() -> Round) {
        let mut told = None;
        loop {
            let problem = round().await.err().map(|error| error.to_string());
            if let Some(problem) = problem.clone().filter(|_| problem != told) {
                self.tell(Err(problem));
            }
            told = problem;
            tokio::time::sleep(TICK).await;
        }
    }

    fn tell(&self, outcome: Result<String, String>) {
        let failed = outcome.is_err();
        let activity = PacsActivity { at: Utc::now(), failed, message: outcome.unwrap_or_else(|problem| problem) };
        let mut kept = self.network.activity.lock();
        kept.push_front(activity.clone());
        kept.truncate(ACTIVITY_KEPT);
        self.announcer.emit(Event::Pacs { activity });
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
