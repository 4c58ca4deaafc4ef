//! Orders in from a RIS, and results back out, by HL7.

mod listener;
mod requests;
mod results;
mod settings;

use std::net::SocketAddr;
use std::sync::Arc;

use archive::Archive;
use exchange::hl7::Party;
use parking_lot::Mutex;

use crate::activity::Announcer;
use crate::journal::Journal;
use crate::reader::Reader;
use crate::{Hl7Listener, Hl7Status, OrderId, OrderQuery, Orders, Pacs, PatientUpdate, Result, StudyId, UpdateId};

const ORDERS_SHOWN: u32 = 200;

/// Listens for orders, lets a reader settle what is in doubt, and sends results.
#[derive(Clone)]
pub struct Hl7 {
    archive: Archive,
    reader: Reader,
    announcer: Announcer,
    journal: Journal,
    listening: Arc<Mutex<Option<SocketAddr>>>,
}

impl Hl7 {
    pub(crate) fn new(archive: &Archive, reader: &Reader, announcer: &Announcer) -> Hl7 {
        Hl7 {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            journal: Journal::new(announcer),
            listening: Arc::default(),
        }
    }

    /// Listens as the settings say, and sends the results that are due. Never returns.
    pub(crate) async fn serve(&self, pacs: &Pacs) {
        tokio::join!(self.journal.keep(|| self.listen()), self.journal.keep(|| self.send_due_results(pacs)));
    }

    pub async fn status(&self) -> Result<Hl7Status> {
        let doubts = self.archive.count_hl7_doubts().await?;
        let listening = self.listening.lock().map(|address| address.to_string());
        Ok(Hl7Status { listening, activity: self.journal.lines(), doubts })
    }

    pub async fn orders(&self, query: &OrderQuery) -> Result<Orders> {
        let mut orders = self.archive.orders(query, ORDERS_SHOWN + 1).await?;
        let more = orders.len() > ORDERS_SHOWN as usize;
        orders.truncate(ORDERS_SHOWN as usize);
        Ok(Orders { orders, more })
    }

    /// With `same_patient`, the reader vouches for two patients who differ. The study stays under its own.
    pub async fn match_order(&self, order: OrderId, study: StudyId, same_patient: bool) -> Result<()> {
        self.archive.match_order(order, study, same_patient, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    pub async fn part_order(&self, order: OrderId, study: StudyId) -> Result<()> {
        self.archive.part_order(order, study, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    pub async fn delete_order(&self, order: OrderId) -> Result<()> {
        self.archive.delete_order(order, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }

    pub async fn patient_updates(&self) -> Result<Vec<PatientUpdate>> {
        Ok(self.archive.patient_updates().await?)
    }

    /// Takes or dismisses it.
    pub async fn settle_patient_update(&self, update: UpdateId, take: bool) -> Result<()> {
        self.archive.settle_patient_update(update, take, &self.reader.name().await?).await?;
        self.announcer.announce_changes().await;
        Ok(())
    }
}

/// This workstation.
fn party(listener: &Hl7Listener) -> Party {
    Party { application: listener.application.clone(), facility: listener.facility.clone() }
}
