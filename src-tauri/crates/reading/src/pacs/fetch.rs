use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use archive::Waiting;
use exchange::pacs::{self, Address, Listing, Query};
use tokio::runtime::Handle;

use super::cancellation::Fetching;
use super::intake::Intake;
use super::servers::Client;
use crate::{Action, Error, FetchState, Fetched, Identity, Pacs, Result, Retrieval};

/// How long a cancelled retrieval has to end by itself, which a server that is slow to connect or to answer prevents.
const GRACE: Duration = Duration::from_secs(2);
const NOTHING_CAME: &str = "No image of this study came. Check its UID by searching for it.";
const SEVERAL_PATIENTS: &str = "This study's images name more than one patient, and were filed under each. Have the wrong \
                                ones corrected on the server.";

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
        let fetched = self.fetch(&self.client(server).await?, study_uid.trim(), &fetching).await?;
        if let Some(study) = fetched.study {
            self.archive.request_priors(study).await?;
        }
        Ok(fetched)
    }

    pub(super) async fn fetch(&self, client: &Client, study_uid: &str, fetching: &Arc<Fetching>) -> Result<Fetched> {
        let (_, before) = self.holding(study_uid).await?;
        let given_up = async {
            fetching.until_cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let mut skipped = BTreeSet::new();
        let retrieving = async {
            let came = self.retrieve(client, study_uid, fetching, &mut skipped).await?;
            self.hold_to_listing(client, study_uid, came).await
        };
        let retrieved = tokio::select! {
            () = given_up => Err(pacs::Error::Cancelled.into()),
            retrieved = retrieving => retrieved,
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
        let skipped = skipped.into_iter().collect();
        Ok(Fetched { study_uid: study_uid.to_owned(), state, study, imported, problem, corrections, skipped })
    }

    /// Fails unless as many objects came as the server lists, and of the patient that it names.
    async fn hold_to_listing(&self, client: &Client, study_uid: &str, came: Option<u32>) -> Result<()> {
        let rows = self.archive.studies_with_uid(study_uid).await?;
        let Some(first) = rows.first() else { return Ok(()) };
        if rows.iter().any(|row| row.patient.id != first.patient.id) {
            return Err(Error::Invalid(SEVERAL_PATIENTS.into()));
        }
        let query = Query { study_uid: Some(study_uid.to_owned()), limit: 1, ..Query::default() };
        // A server may allow retrievals and no searches.
        let found = client.ask(move |pacs| pacs.find_studies(&query)).await.unwrap_or_default();
        let Some(Listing { patient, instances, .. }) = found.listings.into_iter().next() else { return Ok(()) };
        let imaging::Patient { id, name, birth_date, sex, .. } = patient;
        let (listed, filed) = (
            Identity { name, birth_date, sex, ..Identity::default() },
            self.archive.identity_as_imported(first.study.id).await?,
        );
        let is_other_id =
            id.as_ref().zip(filed.identifier.as_ref()).is_some_and(|(id, filed)| !id.eq_ignore_ascii_case(filed));
        if is_other_id || !archive::could_be_same(&listed, &filed) {
            let [listed, filed] = [(id, listed.name), (filed.identifier, filed.name)]
                .map(|(id, name)| [id, name].into_iter().flatten().collect::<Vec<_>>().join(", "));
            return Err(Error::Invalid(format!(
                "The server lists this study under one patient ({listed}), and its images name another ID, name, \
                 birth date or sex ({filed}). They were filed as they name. Have the wrong one corrected on the server."
            )));
        }
        match instances.zip(came).map(|(listed, came)| listed.saturating_sub(came)) {
            Some(missing @ 1..) => Err(pacs::Error::Incomplete(missing as usize).into()),
            _ => Ok(()),
        }
    }

    /// Returns how many objects came, if that is known.
    async fn retrieve(
        &self,
        client: &Client,
        study_uid: &str,
        fetching: &Arc<Fetching>,
        skipped: &mut BTreeSet<String>,
    ) -> Result<Option<u32>> {
        if fetching.is_cancelled() {
            return Err(pacs::Error::Cancelled.into());
        }
        let watch = Watch { pacs: self.clone(), study_uid: study_uid.to_owned(), fetching: fetching.clone() };
        let asking = client.ask(move |pacs| {
            let uid = &watch.study_uid;
            let (intake, ended) = Intake::of(&watch.pacs, Some(uid), |sink| pacs.retrieve(uid, sink, &watch));
            Ok((ended, intake.came.len() as u32, intake.refused, intake.skipped))
        });
        let is_move = client.server.retrieval == Retrieval::Move;
        let retrieving = async {
            let (ended, came, refused, passed_over) = asking.await?;
            skipped.extend(passed_over);
            if let Some(reason) = refused.first() {
                return Err(Error::Invalid(format!("An object of the study was refused. {reason}")));
            }
            match ended? {
                // They came by another connection.
                sent if is_move => Ok(sent),
                Some(sent) if sent > came => Err(pacs::Error::Incomplete((sent - came) as usize).into()),
                _ => Ok(Some(came)),
            }
        };
        let (Address::Dimse { title, .. }, true) = (client.server.address.parse()?, is_move) else {
            return retrieving.await;
        };
        let _turn = self.network.moving.lock().await;
        let _expected = self.archive.expect_study(study_uid)?;
        let retrieved = match self.door_for_move(&title, &client.server).await? {
            None => retrieving.await,
            Some(mut door) => {
                let retrieved = tokio::select! {
                    never = door.admit(self) => match never {},
                    retrieved = retrieving => retrieved,
                };
                skipped.extend(door.close().await);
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
