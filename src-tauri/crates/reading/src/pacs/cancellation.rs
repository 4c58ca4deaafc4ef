//! The fetches that are running, so that they can be cancelled.

use std::sync::{Arc, Weak};

use tokio::sync::watch;

use crate::Pacs;

/// One request's fetching, of one study or of its priors.
pub(super) struct Fetching {
    /// Of the study that was asked for, or whose priors were.
    study_uid: String,
    cancelled: watch::Sender<bool>,
}

impl Fetching {
    pub fn is_cancelled(&self) -> bool {
        *self.cancelled.borrow()
    }

    pub async fn until_cancelled(&self) {
        // The sender is ours, so it cannot be gone.
        let _ = self.cancelled.subscribe().wait_for(|cancelled| *cancelled).await;
    }
}

impl Pacs {
    /// Stops the fetch of this study and that of its priors, or with `None` every fetch. What has come stays.
    pub fn cancel_fetch(&self, study_uid: Option<&str>) {
        for fetching in self.network.fetches.lock().iter().filter_map(Weak::upgrade) {
            if study_uid.is_none_or(|uid| uid == fetching.study_uid) {
                fetching.cancelled.send_replace(true);
            }
        }
    }

    pub(super) fn begin_fetching(&self, study_uid: &str) -> Arc<Fetching> {
        let fetching = Arc::new(Fetching { study_uid: study_uid.to_owned(), cancelled: watch::Sender::new(false) });
        let mut fetches = self.network.fetches.lock();
        fetches.retain(|other| other.strong_count() > 0);
        fetches.push(Arc::downgrade(&fetching));
        fetching
    }
}
