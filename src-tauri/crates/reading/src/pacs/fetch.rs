use exchange::pacs::{self, Address};

use super::intake::Intake;
use super::servers::Client;
use crate::{Action, Error, FetchState, Fetched, Pacs, Result, Retrieval};

const NOTHING_CAME: &str = "No image of this study came. Check its UID by searching for it.";

impl Pacs {
    /// What goes wrong on the way is told in the result, beside what had come by then.
    pub async fn fetch_study(&self, server: &str, study_uid: &str) -> Result<Fetched> {
        self.fetch(&self.client(server).await?, study_uid.trim()).await
    }

    pub(super) async fn fetch(&self, client: &Client, study_uid: &str) -> Result<Fetched> {
        let (_, before) = self.holding(study_uid).await?;
        let problem = self.retrieve(client, study_uid).await.err().map(|error| error.to_string());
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
        Ok(Fetched { study_uid: study_uid.to_owned(), state, study, imported, problem })
    }

    async fn retrieve(&self, client: &Client, study_uid: &str) -> Result<()> {
        let (importer, study_uid) = (self.importer.clone(), study_uid.to_owned());
        let retrieving = client.ask(move |pacs| {
            let (intake, ended) = Intake::of(importer, |sink| pacs.retrieve(&study_uid, sink));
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
