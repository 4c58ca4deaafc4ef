//! Signed versions of reports on their way to the destinations.

use std::fs::File;

use chrono::Utc;
use sqlx::SqliteConnection;

use crate::{Action, Archive, Error, OutboxEntry, OutboxId, Result, StudyId, audit, folder};

/// Which version of its study's report an entry of the outbox is.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct QueuedResult {
    /// How many of the study's signed versions, and of its addenda, there were.
    pub signatures: u32,
    pub addenda: u32,
    /// Went out before without an answer, so it must go again unchanged.
    pub message: Option<String>,
    pub control_id: Option<String>,
}

impl Archive {
    /// All that wait, oldest first, then the `sent` latest that have gone.
    pub async fn hl7_outbox(&self, sent: u32) -> Result<Vec<OutboxEntry>> {
        let query = sqlx::query_as(
            "SELECT hl7_results.id, destination AS server, study, sent, attempts, tried_at, problem, result, control_id,
                    FALSE AS maps, FALSE AS measurements, uid AS study_uid, identifier AS patient_identifier
             FROM hl7_results JOIN studies ON studies.id = study JOIN patients ON patients.id = patient
             WHERE hl7_results.id IN (SELECT id FROM hl7_results WHERE sent = 0
                                      UNION ALL
                                      SELECT * FROM (SELECT id FROM hl7_results WHERE sent = 1 ORDER BY id DESC LIMIT ?))
             ORDER BY sent, iif(sent, -hl7_results.id, hl7_results.id)",
        );
        Ok(query.bind(sent).fetch_all(&self.pool).await?)
    }

    /// Keeps two processes from sending one result at once, until the file is dropped.
    pub async fn lock_results(&self) -> Result<File> {
        folder::lock_file(self.folder.join(folder::RESULTS_LOCK)).await
    }

    pub async fn queued_result(&self, entry: OutboxId) -> Result<QueuedResult> {
        let query = sqlx::query_as("SELECT * FROM hl7_results WHERE id = ?");
        query.bind(entry).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("result"))
    }

    /// Queues the latest version on a reader's request, even if it has gone before. Says whether it was signed here.
    pub async fn queue_result(&self, destination: &str, study: StudyId) -> Result<bool> {
        let mut transaction = self.write().await?;
        // An addendum does not say where it was signed, but one that was signed here has been queued before.
        let is_ours = sqlx::query_scalar(
            "SELECT coalesce((SELECT NOT imported FROM signed_reports WHERE study = ?1 ORDER BY id DESC LIMIT 1), FALSE)
                 OR EXISTS (SELECT 1 FROM hl7_results WHERE study = ?1 AND addenda > 0
                                                        AND addenda = (SELECT count(*) FROM addenda WHERE study = ?1))",
        );
        let is_ours = is_ours.bind(study).fetch_one(&mut *transaction).await?;
        if is_ours {
            queue(&mut transaction, study, Some(destination)).await?;
            transaction.commit().await?;
        }
        Ok(is_ours)
    }

    /// Says whether any was waiting.
    pub async fn withdraw_results(&self, destination: &str, study: StudyId) -> Result<bool> {
        let mut transaction = self.write().await?;
        let withdraw = sqlx::query("DELETE FROM hl7_results WHERE destination = ? AND study = ? AND NOT sent");
        let withdrawn = withdraw.bind(destination).bind(study).execute(&mut *transaction).await?.rows_affected();
        transaction.commit().await?;
        Ok(withdrawn > 0)
    }

    /// Keeps a message before it goes out. With none, the destination has refused it, and the next is made anew.
    pub async fn keep_result_message(&self, entry: OutboxId, control_id: &str, message: Option<&str>) -> Result<()> {
        let mut transaction = self.write().await?;
        let keep = sqlx::query("UPDATE hl7_results SET control_id = ?, message = ? WHERE id = ?");
        keep.bind(control_id).bind(message).bind(entry).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// With no `problem`, the destination has acknowledged it.
    pub async fn note_result_attempt(&self, entry: &OutboxEntry, problem: Option<&str>, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let note = sqlx::query_scalar::<_, Option<String>>(
            "UPDATE hl7_results SET attempts = attempts + 1, tried_at = ?1, problem = ?2, sent = ?2 IS NULL,
                                    message = iif(?2 IS NULL, NULL, message)
             WHERE id = ?3 RETURNING control_id",
        );
        let noted = note.bind(Utc::now()).bind(problem).bind(entry.id).fetch_optional(&mut *transaction).await?;
        let (None, Some(Some(control_id))) = (problem, noted) else {
            return Ok(transaction.commit_unrecorded().await?);
        };
        let detail = format!("result {control_id} to {}", entry.server);
        audit::in_detail(&mut transaction, actor, Action::Sent, entry.study, &detail).await?;
        Ok(transaction.commit().await?)
    }
}

/// Queues what has just been signed or added here for every destination, if it is a DICOM study's or was ordered.
pub(crate) async fn queue_result(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    queue(database, study, None).await
}

async fn queue(database: &mut SqliteConnection, study: StudyId, only: Option<&str>) -> Result<()> {
    let queue = sqlx::query(
        "INSERT INTO hl7_results (destination, study, signatures, addenda, result)
         SELECT name, ?1, signatures, added, iif(added, 'corrected', stage)
         FROM hl7_destinations,
              (SELECT stage, imported FROM signed_reports WHERE study = ?1 ORDER BY id DESC LIMIT 1),
              (SELECT count(*) AS signatures FROM signed_reports WHERE study = ?1),
              (SELECT count(*) AS added FROM addenda WHERE study = ?1)
         WHERE (added OR NOT imported) AND coalesce(name = ?2,
                   EXISTS (SELECT 1 FROM images WHERE study = ?1 AND instance_uid IS NOT NULL)
                OR EXISTS (SELECT 1 FROM order_links WHERE study = ?1 AND link = 'matched')
                OR EXISTS (SELECT 1 FROM hl7_results WHERE study = ?1 AND destination = name))
         ON CONFLICT DO UPDATE SET sent = FALSE, attempts = 0, tried_at = NULL",
    );
    queue.bind(study).bind(only).execute(database).await?;
    Ok(())
}
