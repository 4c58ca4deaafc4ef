//! What a service that runs unattended has done.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use parking_lot::Mutex;

use crate::activity::Announcer;
use crate::{Event, PacsActivity, Result};

/// How often the services look for work, which another process may have left in the archive.
pub(crate) const TICK: Duration = Duration::from_secs(1);
const KEPT: usize = 50;

#[derive(Clone)]
pub(crate) struct Journal {
    announcer: Announcer,
    lines: Arc<Mutex<VecDeque<PacsActivity>>>,
}

impl Journal {
    pub fn new(announcer: &Announcer) -> Journal {
        Journal { announcer: announcer.clone(), lines: Arc::default() }
    }

    /// Newest first.
    pub fn lines(&self) -> Vec<PacsActivity> {
        self.lines.lock().iter().cloned().collect()
    }

    pub fn tell(&self, outcome: Result<String, String>) {
        let failed = outcome.is_err();
        let activity = PacsActivity { at: Utc::now(), failed, message: outcome.unwrap_or_else(|problem| problem) };
        let mut kept = self.lines.lock();
        kept.push_front(activity.clone());
        kept.truncate(KEPT);
        self.announcer.emit(Event::Pacs { activity });
    }

    /// Runs a service over and over. A failure that lasts is told once.
    pub async fn keep<Round: Future<Output = Result<()>>>(&self, round: impl Fn() -> Round) {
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
}
