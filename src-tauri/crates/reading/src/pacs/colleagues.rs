//! Learns from the PACS what other workstations have signed.

use std::collections::HashMap;
use std::time::Duration;

use exchange::pacs::Query;

use crate::{Error, Pacs, PacsServer, Result, StudyId};

/// A reader is waiting, so a silent server gets less time than it has for a fetch.
const PATIENCE_SECONDS: u32 = 5;
const ROUND: Duration = Duration::from_secs(300);
/// So many of the latest preliminary reports are asked after in each round.
const AWAITED: u32 = 100;

/// By server and study, how many objects were listed at the last fetch, and what that had to say.
pub(super) type Consulted = HashMap<(String, StudyId), (u32, Option<String>)>;

impl Pacs {
    /// Fetches the study's reports from every server that this workstation sends all of its own to. Returns a sentence
    /// for each server that could not be asked, or whose report could not be used. Neither stops a signature.
    pub async fn fetch_reports(&self, study: StudyId) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for server in self.archive.pacs_servers().await?.into_iter().filter(|server| server.send_reports) {
            let name = server.name.clone();
            match self.fetch_reports_from(server, study).await {
                Ok(None) => {}
                Ok(Some(reason)) => {
                    notes.push(format!("{name} has a report of this study that was not taken. {reason}"))
                }
                Err(error) => {
                    notes.push(format!(
                        "{name} could not be asked whether someone else has reported this study. {error}"
                    ));
                }
            }
        }
        Ok(notes)
    }

    /// Asks after the final reports of the preliminary ones that were signed here, and then rests.
    pub(super) async fn follow_preliminaries(&self) -> Result<()> {
        for server in self.archive.pacs_servers().await?.into_iter().filter(|server| server.send_reports) {
            for awaited in self.archive.preliminaries(None, false, AWAITED).await? {
                // The outbox tells of a server that is down.
                let fetched = self.fetch_reports_from(server.clone(), awaited.study).await;
                if fetched.is_err_and(|error| error.is_about_the_server()) {
                    break;
                }
            }
        }
        tokio::time::sleep(ROUND).await;
        Ok(())
    }

    /// Returns why a report that is not finished was passed over.
    async fn fetch_reports_from(&self, server: PacsServer, study: StudyId) -> Result<Option<String>> {
        if self.archive.images_of(study).await?.iter().all(|image| image.instance_uid.is_none()) {
            return Ok(None);
        }
        let (name, uid) = (server.name.clone(), self.archive.study(study).await?.details.uid);
        let timeout_seconds = server.timeout_seconds.min(PATIENCE_SECONDS);
        let client = self.connect(PacsServer { timeout_seconds, ..server }, None).await?;
        let query = Query { study_uid: Some(uid.clone()), limit: 1, ..Query::default() };
        let found = client.ask(move |pacs| pacs.find_studies(&query)).await?;
        let Some(listing) = found.listings.first() else { return Ok(None) };
        // A study is fetched whole, so that is spared while the server lists as many objects as the last time.
        let key = (name, study);
        if let Some((objects, note)) = self.network.consulted.lock().get(&key)
            && listing.instances == Some(*objects)
        {
            return Ok(note.clone());
        }
        let asked = uid.clone();
        let series = client.ask(move |pacs| pacs.find_series(&asked)).await?;
        if !series.iter().any(|series| series.modalities.iter().any(|modality| modality == "SR")) {
            return Ok(None);
        }
        let fetched = self.fetch(&client, &uid, &self.begin_fetching(&uid)).await?;
        if let Some(problem) = fetched.problem {
            return Err(Error::Invalid(problem));
        }
        let unfinished = exchange::report::Unusable::Unfinished.to_string();
        let note = fetched.skipped.into_iter().find(|reason| *reason == unfinished);
        self.network.consulted.lock().extend(listing.instances.map(|objects| (key, (objects, note.clone()))));
        Ok(note)
    }
}
