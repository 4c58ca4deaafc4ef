//! Sends each signed version of a report as a result, in order, and keeps those that cannot go yet.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use archive::{QueuedResult, StudyOrder};
use chrono::Utc;
use exchange::hl7::{self, Connection, Party};
use exchange::report::{Observation, Ordered};

use super::{party, requests};
use crate::blocking::blocking;
use crate::export::signed_version;
use crate::{Error, Hl7, Hl7Destination, OrderLink, OutboxEntry, Pacs, Result, ResultStatus, Stage, StudyId, tls};

const SENT_SHOWN: u32 = 50;
const BEHIND: &str = "An earlier version of this report must go first.";
const NOT_OURS: &str =
    "This report is not signed, or was signed elsewhere. Only the workstation that signed it sends it.";
const MISMATCH: &str = "An order with this study's accession number names another patient. Settle that order first.";
const OVERTAKEN: &str = "The final report has since been signed elsewhere, and this preliminary one would take its place. \
                         Withdraw it.";
const NOBODY: &str = "The study has no patient ID, so no record can take its result. Match it with its order.";

impl Hl7 {
    /// All results that wait, then the latest that have gone.
    pub async fn outbox(&self) -> Result<Vec<OutboxEntry>> {
        Ok(self.archive.hl7_outbox(SENT_SHOWN).await?)
    }

    /// Queues the study's latest signed version, even if it has gone before, and tries to send it.
    pub async fn send_result(&self, destination: &str, study: StudyId) -> Result<Vec<OutboxEntry>> {
        let name = self.destination(destination).await?.name;
        let _lock = self.archive.lock_results().await?;
        if !self.archive.queue_result(&name, study).await? {
            return Err(Error::Invalid(NOT_OURS.into()));
        }
        self.send_waiting(|entry| entry.study == study && entry.server.eq_ignore_ascii_case(&name)).await
    }

    /// Tries every waiting result now, and returns how each fared.
    pub async fn send_outbox(&self) -> Result<Vec<OutboxEntry>> {
        let _lock = self.archive.lock_results().await?;
        self.send_waiting(|_| true).await
    }

    /// Every version that waits.
    pub async fn withdraw_results(&self, destination: &str, study: StudyId) -> Result<()> {
        let name = self.destination(destination).await?.name;
        // A result that is on its way cannot be called back.
        let _lock = self.archive.lock_results().await?;
        match self.archive.withdraw_results(&name, study).await? {
            true => Ok(()),
            false => {
                Err(Error::Invalid("No result of this study waits for this destination. It may have gone.".into()))
            }
        }
    }

    pub(super) async fn send_due_results(&self, pacs: &Pacs) -> Result<()> {
        let is_due = |entry: &OutboxEntry| crate::pacs::is_due(entry.attempts, entry.tried_at);
        let due = Vec::from_iter(self.archive.hl7_outbox(0).await?.into_iter().filter(is_due));
        // Another workstation may have made it final while it waited. A PACS that is down holds back no result.
        for entry in due.iter().filter(|entry| entry.result == Some(ResultStatus::Preliminary)) {
            if !pacs.fetch_reports(entry.study).await?.is_empty() {
                break;
            }
        }
        if !due.is_empty() {
            let _lock = self.archive.lock_results().await?;
            self.send_waiting(is_due).await?;
        }
        Ok(())
    }

    /// With a chosen version go the others of its report. The caller holds the lock.
    async fn send_waiting(&self, chosen: impl Fn(&OutboxEntry) -> bool) -> Result<Vec<OutboxEntry>> {
        let report = |entry: &OutboxEntry| (entry.server.clone(), entry.study);
        let mut entries = self.archive.hl7_outbox(0).await?;
        let reports: HashSet<_> = entries.iter().filter(|entry| chosen(entry)).map(report).collect();
        entries.retain(|entry| reports.contains(&report(entry)));
        // A destination that is down costs one time-out, not one for each result.
        let (mut down, mut held) = (HashMap::<String, String>::new(), HashSet::new());
        for entry in &mut entries {
            let problem = match down.get(&entry.server) {
                Some(problem) => Some(problem.clone()),
                None if held.contains(&report(entry)) => Some(BEHIND.to_owned()),
                None => self.deliver(entry).await.err().map(|error| {
                    if matches!(&error, Error::Hl7(cause) if cause.is_about_the_receiver()) {
                        down.insert(entry.server.clone(), error.to_string());
                    }
                    held.insert(report(entry));
                    error.to_string()
                }),
            };
            self.archive.note_result_attempt(entry, problem.as_deref(), &self.reader.name().await?).await?;
            let OutboxEntry { study_uid, server, .. } = &entry;
            let result = match entry.result {
                Some(ResultStatus::Preliminary) => "preliminary result",
                Some(ResultStatus::Corrected) => "corrected result",
                _ => "final result",
            };
            match &problem {
                None => self.journal.tell(Ok(format!("{server} has acknowledged the {result} of study {study_uid}."))),
                Some(_) if problem == entry.problem => {}
                Some(problem) => {
                    self.journal.tell(Err(format!("The {result} of study {study_uid} waits for {server}. {problem}")));
                }
            }
            (entry.sent, entry.attempts, entry.tried_at) = (problem.is_none(), entry.attempts + 1, Some(Utc::now()));
            entry.problem = problem;
        }
        Ok(entries)
    }

    async fn deliver(&self, entry: &mut OutboxEntry) -> Result<()> {
        let (destination, queued) =
            (self.destination(&entry.server).await?, self.archive.queued_result(entry.id).await?);
        let signed = self.archive.report(entry.study).await?.signed;
        let is_final_elsewhere = signed.iter().any(|signed| signed.imported && signed.stage == Stage::Final);
        if entry.result == Some(ResultStatus::Preliminary) && is_final_elsewhere {
            return Err(Error::Invalid(OVERTAKEN.into()));
        }
        let fresh = self.observation(entry.study, &queued, &destination).await?;
        let Observation { control_id, message } = match queued.control_id.zip(queued.message) {
            Some((control_id, message)) => Observation { control_id, message },
            None => fresh,
        };
        let connection = connect(destination).await?;
        self.archive.keep_result_message(entry.id, &control_id, Some(&message)).await?;
        entry.control_id = Some(control_id.clone());
        let named = control_id.clone();
        let sent = blocking(move || Ok(connection.send(&message, &named)?)).await;
        if matches!(sent, Err(Error::Hl7(hl7::Error::Refused { .. }))) {
            self.archive.keep_result_message(entry.id, &control_id, None).await?;
        }
        sent
    }

    /// Fails while it is in doubt whose record the result belongs in.
    async fn observation(&self, study: StudyId, queued: &QueuedResult, to: &Hl7Destination) -> Result<Observation> {
        let mut document = signed_version(&self.archive, study, queued.signatures, queued.addenda).await?;
        let orders = self.archive.orders_of(study).await?;
        let matched = Vec::from_iter(orders.iter().filter(|order| order.link == OrderLink::Matched).cloned());
        if matched.is_empty() && orders.iter().any(|order| order.link == OrderLink::Mismatched && !order.cancelled) {
            return Err(Error::Invalid(MISMATCH.into()));
        }
        // A receiver files by accession number, and this one is somebody else's.
        let is_foreign = |accession: &mut String| {
            let mut sharing =
                orders.iter().filter(|it| it.accession.iter().any(|it| it.eq_ignore_ascii_case(accession)));
            sharing.clone().next().is_some() && !sharing.any(|order| order.link == OrderLink::Matched)
        };
        document.study.accession.take_if(is_foreign);
        // A cancelled order is answered only if there is no other, and a message has one patient.
        let is_answered = |order: &&StudyOrder| {
            order.cancelled == matched[0].cancelled && order.person.shares_an_id_with(&matched[0].person)
        };
        let ordered =
            |it: StudyOrder| Ordered { person: requests::to_wire(it.person), accession: it.accession, echo: it.echo };
        let answered = Vec::from_iter(matched.iter().filter(is_answered).cloned().map(ordered));
        let to = Party { application: to.application.clone(), facility: to.facility.clone() };
        document.oru(&party(&self.listener().await?), &to, &answered).ok_or_else(|| Error::Invalid(NOBODY.into()))
    }
}

pub(super) async fn connect(destination: Hl7Destination) -> Result<Connection> {
    let timeout = Duration::from_secs(destination.timeout_seconds.into());
    blocking(move || {
        let tls = destination.tls.tls.then(|| tls::client(&destination.tls)).transpose()?;
        Ok(Connection::open(&destination.address, tls.as_ref(), timeout)?)
    })
    .await
}
