use std::sync::Arc;
use std::time::Duration;

use archive::Waiting;
use exchange::pacs::{self, Address};
use tokio::runtime::Handle;

use super::cancellation::Fetching;
use super::intake::Intake;
use super::servers::Client;
use crate::{Action, Error, FetchState, Fetched, Pacs, Result, Retrieval};

/// How long a cancelled retrieval has to end by itself, which a server that is slow to connect or to answer prevents.
const GRACE: Duration = Duration::from_secs(2);
const NOTHING_CAME: &str = "No image of this study came. Check its UID by searching for it.";

/// Follows one study's retrieval from its blocking thread.
struct Watch {
    pacs: Pacs,
    study_uid: String,
    fetching: Arc<Fetching>,
}

impl pacs::Watch for Watch {
    fn is_cancelled(&self) -> bool {
        self.fetching.is_cancelled()
    }

    fn arrivals(&self) -> u32 {
        Handle::current().block_on(self.pacs.holding(&self.study_uid)).map_or(0, |(_, images)| images)
    }
}

impl Pacs {
    /// What goes wrong on the way is told in the result, beside what had come by then.
    pub async fn fetch_study(&self, server: &str, study_uid: &str) -> Result<Fetched> {
        let fetching = self.begin_fetching(study_uid.trim());
        self.fetch(&self.client(server).await?, study_uid.trim(), &fetching).await
    }

    pub(super) async fn fetch(&self, client: &Client, study_uid: &str, fetching: &Arc<Fetching>) -> Result<Fetched> {
        let (_, before) = self.holding(study_uid).await?;
        let given_up = async {
            fetching.until_cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let retrieved = tokio::select! {
            () = given_up => Err(pacs::Error::Cancelled.into()),
            retrieved = self.retrieve(client, study_uid, fetching) => retrieved,
        };
        let problem = retrieved.err().map(|error| error.to_string());
        // The archive is asked, since a C-MOVE may have delivered to another process.
        let (study, images) = self.holding(study_uid).await?;
        let imported = images.saturating_sub(before);
        if let Some(study) = study.filter(|_| imported > 0) {
            self.reader.audit(Action::Fetched, study).await?;
        }
        let (state, problem) = match (study, problem) {
            (Some(_), None) => (FetchState::Complete, None),
            (Some(_), problem) => (FetchState::Partial, problem),
            (None, problem) => (FetchState::Failed, problem.or_else(|| Some(NOTHING_CAME.into()))),
        };
        let corrections = match study {
            Some(_) => self.archive.corrections(Waiting { study, ..Waiting::default() }).await?,
            None => Vec::new(),
        };
        Ok(Fetched { study_uid: study_uid.to_owned(), state, study, imported, problem, corrections })
    }

    async fn retrieve(&self, client: &Client, study_uid: &str, fetching: &Arc<Fetching>) -> Result<()> {
        if fetching.is_cancelled() {
            return Err(pacs::Error::Cancelled.into());
        }
        let watch = Watch { pacs: self.clone(), study_uid: study_uid.to_owned(), fetching: fetching.clone() };
        let retrieving = client.ask(move |pacs| {
            let (intake, ended) = Intake::of(&watch.pacs, |sink| pacs.retrieve(&watch.study_uid, sink, &watch));
            match intake.refused.first() {
                Some(reason) => Err(pacs::Error::Invalid(format!("An object of the study was refused. {reason}"))),
                None => ended,
            }
        });
        let (Address::Dimse { title, .. }, Retrieval::Move) = (client.server.address.parse()?, client.server.retrieval)
        else {
            return retrieving.await;
        };
        let _turn = self.network.moving.lock().await;
        let _expected = self.archive.expect_study(study_uid)?;
        let retrieved = match self.door_for_move(&title).await? {
            None => retrieving.await,
            Some(mut door) => {
                let retrieved = tokio::select! {
                    never = door.admit(self) => match never {},
                    retrieved = retrieving => retrieved,
                };
                door.close().await;
                retrieved
            }
        };
        let crate::Receiver { ae_title, address, .. } = self.receiver().await?;
        retrieved.map_err(|error| match error {
            // Servers report a destination that they do not know, or cannot reach, under many a status.
            Error::Pacs(pacs::Error::Status(_) | pacs::Error::Incomplete(_)) => {
                Error::Invalid(format!("{error} For C-MOVE, it must know {ae_title} and be able to reach {address}."))
            }
            other => other,
        })
    }
}
