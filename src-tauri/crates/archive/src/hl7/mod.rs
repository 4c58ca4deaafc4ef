//! What comes and goes by HL7: orders, changes of patients, and results.

mod matching;
mod orders;
mod people;
mod results;
mod updates;

use sqlx::types::Json;

pub(crate) use matching::{relink_patient, relink_study};
pub(crate) use orders::delete_orders_of;
pub use orders::{NewOrder, OrderControl, StudyOrder};
pub use people::{Identifier, Person};
pub use results::QueuedResult;
pub(crate) use results::queue_result;

use crate::{Archive, Error, Hl7Destination, Hl7Listener, Result};

/// One thing that a message asks for.
#[derive(Clone, Debug)]
pub enum Request {
    Order(Box<NewOrder>),
    Update(Person),
    Merge { former: Vec<Identifier>, into: Person },
}

/// What a message has done.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// It had come before, and was not applied again.
    pub repeated: bool,
    pub orders: u32,
    pub patients: u32,
    /// It has left a mismatch or an update for a reader to settle.
    pub doubtful: bool,
}

impl Archive {
    /// Does all that the message asks for, or none of it.
    pub async fn receive_message(&self, sender: &str, digest: &str, requests: &[Request]) -> Result<Effects> {
        let (mut transaction, mut effects) = (self.write().await?, Effects::default());
        let note = sqlx::query("INSERT OR IGNORE INTO hl7_messages (digest) VALUES (?)").bind(digest);
        if note.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(Effects { repeated: true, ..effects });
        }
        for request in requests {
            match request {
                Request::Order(order) => orders::receive(&mut transaction, sender, order, &mut effects).await?,
                Request::Update(person) => updates::update(&mut transaction, sender, person, &mut effects).await?,
                Request::Merge { former, into } => {
                    updates::merge(&mut transaction, sender, former, into, &mut effects).await?;
                }
            }
        }
        // Most of a hospital's feed is about patients who are not here, and leaves no trace.
        if effects != Effects::default() {
            transaction.commit().await?;
        }
        Ok(effects)
    }

    pub async fn hl7_listener(&self) -> Result<Hl7Listener> {
        let query = sqlx::query_scalar::<_, Json<Hl7Listener>>("SELECT value FROM hl7_listener");
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default().0)
    }

    pub async fn save_hl7_listener(&self, listener: &Hl7Listener) -> Result<()> {
        let mut transaction = self.write().await?;
        let save = sqlx::query("REPLACE INTO hl7_listener (id, value) VALUES (1, ?)");
        save.bind(Json(listener)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn hl7_destinations(&self) -> Result<Vec<Hl7Destination>> {
        let query = sqlx::query_scalar::<_, Json<Hl7Destination>>("SELECT value FROM hl7_destinations ORDER BY name");
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|destination| destination.0).collect())
    }

    /// Replaces the destination of the same name, which keeps its results. Those that wait are due at once.
    pub async fn save_hl7_destination(&self, destination: &Hl7Destination) -> Result<()> {
        let mut transaction = self.write().await?;
        let save = sqlx::query(
            "INSERT INTO hl7_destinations VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2;
             UPDATE hl7_results SET tried_at = NULL WHERE sent = 0 AND destination = ?1",
        );
        save.bind(&destination.name).bind(Json(destination)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn remove_hl7_destination(&self, name: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let awaited =
            sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM hl7_results WHERE sent = 0 AND destination = ?)");
        if awaited.bind(name).fetch_one(&mut *transaction).await? {
            return Err(Error::ReportsWaiting);
        }
        sqlx::query("DELETE FROM hl7_destinations WHERE name = ?").bind(name).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
