//! Sends signed reports, and keeps those that cannot go yet.
//!
//! An object's UID follows from its content, and one that a server has acknowledged goes again only if a reader asks
//! for that. The server knows a repeated object by its UID.

use std::collections::HashMap;

use chrono::Utc;
use exchange::dicom::Instance;
use exchange::pacs::Query;

use super::servers::Client;
use crate::{Attachments, Error, OutboxEntry, Pacs, Result, StudyId};

const NOTHING_TO_ATTACH: &str = "There is nothing to send beside the report: a map needs an earlier frontal study, and \
                                 a measurement must be drawn first. Send the report alone.";

impl Pacs {
    /// Queues the study's signed report and tries to send it. If that fails, the entry says why, and waits.
    pub async fn send_report(&self, server: &str, study: StudyId, with: Attachments) -> Result<Vec<OutboxEntry>> {
        let server = self.server(server).await?;
        // What can never be sent is refused here, rather than left to wait for ever.
        self.exporter.signed_as_sr(study).await?;
        if with != Attachments::default() && self.exporter.attachments(study, with).await?.is_empty() {
            return Err(Error::Invalid(NOTHING_TO_ATTACH.into()));
        }
        let _lock = self.archive.lock_outbox().await?;
        self.archive.queue_report(&server.name, study, with).await?;
        self.send_waiting(|entry| entry.study == study && entry.server == server.name).await
    }

    /// Tries every waiting report and HL7 result now, and returns how each fared.
    pub async fn send_outbox(&self) -> Result<Vec<OutboxEntry>> {
        let results = self.hl7.send_outbox().await?;
        let _lock = self.archive.lock_outbox().await?;
        Ok([self.send_waiting(|_| true).await?, results].concat())
    }

    pub async fn withdraw_report(&self, server: &str, study: StudyId) -> Result<()> {
        let server = self.server(server).await?;
        // A report that is on its way cannot be called back.
        let _lock = self.archive.lock_outbox().await?;
        match self.archive.withdraw_report(&server.name, study).await? {
            true => Ok(()),
            false => {
                Err(Error::Invalid("This report is not waiting for this server. It may have gone already.".into()))
            }
        }
    }

    pub(super) async fn send_due_reports(&self) -> Result<()> {
        if self.archive.outbox(0).await?.iter().any(is_due) {
            let _lock = self.archive.lock_outbox().await?;
            self.send_waiting(is_due).await?;
        }
        Ok(())
    }

    /// The caller holds the outbox's lock.
    async fn send_waiting(&self, chosen: impl Fn(&OutboxEntry) -> bool) -> Result<Vec<OutboxEntry>> {
        let mut entries = self.archive.outbox(0).await?;
        entries.retain(chosen);
        // A server that is down costs one time-out, not one for each report.
        let mut down = HashMap::<String, String>::new();
        let mut needless = Vec::new();
        for entry in &mut entries {
            let problem = match down.get(&entry.server) {
                Some(problem) => Some(problem.clone()),
                None => match self.deliver_if_wanted(entry).await {
                    Ok(false) => {
                        needless.push(entry.id);
                        continue;
                    }
                    Ok(true) => None,
                    Err(error) => {
                        if error.is_about_the_server() {
                            down.insert(entry.server.clone(), error.to_string());
                        }
                        Some(error.to_string())
                    }
                },
            };
            self.archive.note_attempt(entry.id, problem.as_deref()).await?;
            let OutboxEntry { study_uid, server, .. } = &entry;
            match &problem {
                None => self.tell(Ok(format!("Sent the report of study {study_uid} to {server}."))),
                Some(_) if problem == entry.problem => {}
                Some(problem) => {
                    self.tell(Err(format!("The report of study {study_uid} waits for {server}. {problem}")))
                }
            }
            (entry.sent, entry.attempts, entry.tried_at) = (problem.is_none(), entry.attempts + 1, Some(Utc::now()));
            entry.problem = problem;
        }
        entries.retain(|entry| !needless.contains(&entry.id));
        Ok(entries)
    }

    /// After a restore, a server is first asked whether it has a version of the report. Says whether the report went.
    async fn deliver_if_wanted(&self, entry: &OutboxEntry) -> Result<bool> {
        if self.archive.goes_only_if_held(entry.id).await? {
            let is_held = self.holds_a_version(entry).await?;
            self.archive.note_held(entry.id, is_held).await?;
            if !is_held {
                return Ok(false);
            }
        }
        self.deliver(entry).await.map(|()| true)
    }

    /// Every version of a study's SR is in one series, whose UID follows from the study's.
    async fn holds_a_version(&self, entry: &OutboxEntry) -> Result<bool> {
        let report = self.exporter.signed_as_sr(entry.study).await?;
        let own = imaging::context(&report.bytes).map_err(Error::damaged)?.unwrap_or_default();
        let query = Query { study_uid: own.study.uid, limit: 1, ..Query::default() };
        let client = self.client(&entry.server).await?;
        let asking = client.ask(move |pacs| {
            // Some servers call it an error to ask for the series of a study that they lack.
            let Some(study) = pacs.find_studies(&query)?.listings.pop().and(query.study_uid) else { return Ok(false) };
            Ok(pacs.find_series(&study)?.iter().any(|series| series.series_uid == own.series_uid))
        });
        asking.await.map_err(|error| match &error {
            _ if error.is_about_the_server() => error,
            _ => Error::Invalid(format!(
                "This archive was restored, and could not ask the server whether it has an earlier version. {error} \
                 Send the report if it has, and otherwise withdraw it."
            )),
        })
    }

    /// The SR goes before anything else is made. An object that cannot be made, or is refused, holds back no other.
    async fn deliver(&self, entry: &OutboxEntry) -> Result<()> {
        let client = self.client(&entry.server).await?;
        let is_down = |outcome: &Result<()>| outcome.as_ref().is_err_and(Error::is_about_the_server);
        let report = self.store(&client, entry, self.exporter.signed_as_sr(entry.study).await?).await;
        if is_down(&report) {
            return report;
        }
        let mut others = vec![self.exporter.signed_as_pdf(entry.study).await];
        match self.exporter.attachments(entry.study, entry.attachments).await {
            Ok(attachments) => others.extend(attachments.into_iter().map(Ok)),
            Err(error) => others.push(Err(error)),
        }
        let mut rest = Ok(());
        for made in others {
            let outcome = async { self.store(&client, entry, made?).await }.await;
            if is_down(&outcome) {
                return outcome;
            }
            rest = rest.and(outcome);
        }
        report?;
        rest.map_err(|error| Error::Invalid(format!("The server has the SR, but lacks the PDF or a picture. {error}")))
    }

    async fn store(&self, client: &Client, entry: &OutboxEntry, instance: Instance) -> Result<()> {
        let uid = instance.uid.clone();
        if !self.archive.delivered(entry).await?.contains(&uid) {
            client.ask(move |pacs| pacs.store(&instance)).await?;
            self.archive.note_delivered(entry, &uid, &self.reader.name().await?).await?;
        }
        Ok(())
    }
}

fn is_due(entry: &OutboxEntry) -> bool {
    super::is_due(entry.attempts, entry.tried_at)
}
