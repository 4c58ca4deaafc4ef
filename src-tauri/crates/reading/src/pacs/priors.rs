//! Fetches a patient's earlier chest X-rays, and nobody else's.

use inference::kind_refusal;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;

use super::search::MAX_LIMIT;
use super::servers::Client;
use crate::patients::identities;
use crate::timeline::order;
use crate::{
    DoubtfulPrior, Error, FetchState, Fetched, Identity, Pacs, PacsQuery, PacsStudy, Priors, Result, Study, StudyId,
};

const DEFAULT_COUNT: u32 = 5;
const FILED_APART: &str =
    "Its images name another issuer, name, birth date or sex, so they were filed under another patient.";
const UNORDERED: &str = "Its date and time do not show whether it is earlier.";

impl Pacs {
    /// The latest `count` chest radiographs, 5 unless given, that are known to be earlier than `study`.
    pub async fn fetch_priors(&self, server: &str, study: StudyId, count: Option<u32>) -> Result<Priors> {
        let priors = self.fetch_priors_with(&self.client(server).await?, study, count).await?;
        if priors.fetched.iter().all(|prior| prior.problem.is_none()) {
            // Whoever asked has been told the outcome, and nothing is left to wait for.
            let requests = self.archive.prior_requests().await?;
            for request in requests.iter().filter(|it| it.study == study && it.server.eq_ignore_ascii_case(server)) {
                self.archive.note_prior_attempt(request, true, None).await?;
            }
        }
        Ok(priors)
    }

    pub(super) async fn fetch_priors_with(
        &self,
        client: &Client,
        study: StudyId,
        count: Option<u32>,
    ) -> Result<Priors> {
        let current = self.archive.study(study).await?;
        let fetching = self.begin_fetching(&current.details.uid);
        let mut priors = Priors::default();
        let mut candidates = tokio::select! {
            () = fetching.until_cancelled() => Err(exchange::pacs::Error::Cancelled.into()),
            found = self.earlier_studies(client, &current, &mut priors) => found,
        }?;
        candidates.sort_by_key(|found| Reverse((found.study.date, found.study.time)));
        for PacsStudy { patient: listed, study: details, instances, images_here, .. } in candidates {
            if priors.fetched.len() == count.unwrap_or(DEFAULT_COUNT) as usize {
                priors.more = true;
                break;
            }
            if !fetching.is_cancelled() && !is_chest_radiograph(client, &details.uid).await? {
                continue;
            }
            let fetched = if images_here > 0 && instances.is_some_and(|instances| images_here >= instances) {
                let (study, _) = self.holding(&details.uid).await?;
                Fetched {
                    study_uid: details.uid,
                    state: FetchState::Complete,
                    study,
                    imported: 0,
                    problem: None,
                    corrections: Vec::new(),
                    skipped: Vec::new(),
                }
            } else {
                if images_here == 0 {
                    self.archive.note_fetched_prior(study, &details.uid).await?;
                }
                self.fetch(client, &details.uid, &fetching).await?
            };
            if let Some(filed) = fetched.study
                && !self.join(filed, &listed, fetched.imported > 0, &current).await?
            {
                priors.left_out.push(DoubtfulPrior {
                    study_uid: fetched.study_uid,
                    date: details.date,
                    reason: FILED_APART.into(),
                });
                continue;
            }
            // What stopped this one would most likely stop the next, after as long a wait.
            let broken_off =
                fetched.problem.is_some() && (fetching.is_cancelled() || client.ask(|pacs| pacs.test()).await.is_err());
            priors.fetched.push(fetched);
            if broken_off {
                break;
            }
        }
        Ok(priors)
    }

    /// Says whether a prior is on the patient's timeline. A server that adds an issuer to its answers adds it to its
    /// files too, and so makes a new record of the patient whom it has just vouched for. That record is merged.
    async fn join(&self, prior: StudyId, listed: &Identity, is_new: bool, current: &Study) -> Result<bool> {
        let filed = self.archive.patient(self.archive.study(prior).await?.patient).await?;
        if filed.id == current.patient {
            return Ok(true);
        }
        let is_as_listed = !listed.issuer.is_empty()
            && (&filed.identity.issuer, &filed.identity.identifier) == (&listed.issuer, &listed.identifier)
            && archive::could_be_same(&filed.identity, listed)
            && archive::could_be_same(&filed.identity, &self.archive.patient(current.patient).await?.identity);
        if !is_new || !is_as_listed || filed.conflicted || self.archive.studies_of(filed.id).await?.0.len() > 1 {
            return Ok(false);
        }
        self.archive.merge_patients(filed.id, current.patient, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(true)
    }

    /// Under each of the patient's IDs. Studies that may be someone else's go into `priors.left_out`.
    async fn earlier_studies(&self, client: &Client, current: &Study, priors: &mut Priors) -> Result<Vec<PacsStudy>> {
        let patient = self.archive.patient(current.patient).await?;
        let invalid = |message: &str| Err(Error::Invalid(message.into()));
        if patient.identity.synthetic {
            return invalid("This patient is synthetic, and no PACS has their priors.");
        }
        if current.details.date.is_none() {
            return invalid("This study has no date, so none is known to be earlier. Search the PACS instead.");
        }
        let identities = identities(&self.archive, patient).await?;
        let mut identifiers: Vec<_> = identities.iter().filter_map(|identity| identity.identifier.clone()).collect();
        identifiers.retain(|identifier| !archive::is_placeholder(identifier));
        identifiers.sort();
        identifiers.dedup();
        if identifiers.is_empty() {
            return invalid(
                "This patient has no ID to ask for, or only a placeholder. Search the PACS by name instead.",
            );
        }

        let mut earlier = Vec::new();
        for patient_id in identifiers {
            let query =
                PacsQuery { patient_id, to: current.details.date, limit: Some(MAX_LIMIT), ..PacsQuery::default() };
            let found = self.search_with(client, query).await?;
            priors.more |= found.more;
            let servers_issuer = ServersIssuer::of(&found.studies, current);
            for found in found.studies {
                let listed = Study { details: found.study.clone(), ..current.clone() };
                let order = order(&listed, current);
                if found.study.uid == current.details.uid || order == Some(Ordering::Greater) {
                    continue;
                }
                let namesakes = identities.iter().filter(|known| known.identifier == found.patient.identifier);
                // `None` is the least: one identity that fits is enough.
                let doubt = namesakes.map(|known| doubt(known, &found.patient, &servers_issuer)).min();
                match doubt.map(|doubt| doubt.or(order.is_none().then(|| UNORDERED.into()))) {
                    Some(None) => earlier.push(found),
                    Some(Some(reason)) => {
                        priors.left_out.push(DoubtfulPrior {
                            study_uid: found.study.uid,
                            date: found.study.date,
                            reason,
                        });
                    }
                    None => {}
                }
            }
        }
        Ok(earlier)
    }
}

/// What a server calls the issuer of the patient's ID. dcm4chee, for one, makes one up where the files name none.
enum ServersIssuer {
    /// It lists the current study under this one.
    Vouched(String),
    /// It lacks the current study, and names only one for the ID.
    Sole,
    Unknown,
}

impl ServersIssuer {
    fn of(listed: &[PacsStudy], current: &Study) -> ServersIssuer {
        let issuers: HashSet<_> = listed.iter().map(|it| &it.patient.issuer).filter(|it| !it.is_empty()).collect();
        match listed.iter().find(|it| it.study.uid == current.details.uid && !it.patient.issuer.is_empty()) {
            Some(own) => ServersIssuer::Vouched(own.patient.issuer.clone()),
            None if issuers.len() == 1 => ServersIssuer::Sole,
            None => ServersIssuer::Unknown,
        }
    }
}

/// Why a study listed under the same ID may be someone else's.
fn doubt(known: &Identity, listed: &Identity, servers_issuer: &ServersIssuer) -> Option<String> {
    let birth_dates = known.birth_date.zip(listed.birth_date);
    let is_same_issuer = listed.issuer == known.issuer
        || matches!(servers_issuer, ServersIssuer::Vouched(issuer) if *issuer == listed.issuer);
    let may_be_added = known.issuer.is_empty() && matches!(servers_issuer, ServersIssuer::Sole);
    if !listed.issuer.is_empty() && !is_same_issuer && !may_be_added {
        Some(format!("Its ID is from another issuer, {}.", listed.issuer))
    } else if let Some((_, born)) = birth_dates.filter(|(known, listed)| known != listed) {
        Some(format!("It has another birth date, {born}."))
    } else if !archive::could_be_same(known, listed) {
        Some(format!("It has another name, {}.", listed.name.as_deref().unwrap_or_default()))
    } else if !is_same_issuer && birth_dates.is_none() {
        // Many servers never say who issued an ID.
        Some("Neither an issuer nor a birth date confirms whose it is.".to_owned())
    } else {
        None
    }
}

/// By the models' own guard, for which what the server leaves unsaid is not held against a series.
async fn is_chest_radiograph(client: &Client, study_uid: &str) -> Result<bool> {
    let study_uid = study_uid.to_owned();
    let series = client.ask(move |pacs| pacs.find_series(&study_uid)).await?;
    let mut kinds =
        series.iter().map(|series| (series.modalities.first().map(String::as_str), series.body_part.as_deref()));
    // A CT's dose screen or scanned form would pass for a converted film.
    let sectional = kinds.clone().any(|(modality, _)| matches!(modality, Some("CT" | "MR" | "PT" | "US" | "NM")));
    Ok(series.is_empty()
        || !sectional && kinds.any(|(modality, body_part)| kind_refusal(modality, body_part).is_none()))
}
