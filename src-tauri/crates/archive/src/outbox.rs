//! Reports on their way to a PACS.

use std::fs::File;

use chrono::Utc;
use sqlx::SqliteConnection;

use crate::{Action, Archive, Attachments, Error, Identity, OutboxEntry, OutboxId, Result, StudyId, audit, folder};

impl Archive {
    /// All that wait, then the `sent` latest that have gone.
    pub async fn outbox(&self, sent: u32) -> Result<Vec<OutboxEntry>> {
        let query = sqlx::query_as(
            "SELECT outbox.*, uid AS study_uid, identifier AS patient_identifier
             FROM outbox JOIN studies ON studies.id = study JOIN patients ON patients.id = patient
             WHERE outbox.id IN (SELECT id FROM outbox WHERE sent = 0
                                 UNION ALL
                                 SELECT * FROM (SELECT id FROM outbox WHERE sent = 1 ORDER BY id DESC LIMIT ?))
             ORDER BY sent, iif(sent, -outbox.id, outbox.id)",
        );
        Ok(query.bind(sent).fetch_all(&self.pool).await?)
    }

    /// All of it goes, whatever the server has acknowledged before. It may have lost that since.
    pub async fn queue_report(&self, server: &str, study: StudyId, with: Attachments) -> Result<()> {
        let mut transaction = self.write().await?;
        let queue = sqlx::query(
            "REPLACE INTO outbox (server, study, maps, measurements) VALUES (?1, ?2, ?3, ?4);
             UPDATE delivered SET doubted = TRUE WHERE server = ?1 AND study = ?2",
        );
        queue.bind(server).bind(study).bind(with.maps).bind(with.measurements).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Says whether the report was waiting.
    pub async fn withdraw_report(&self, server: &str, study: StudyId) -> Result<bool> {
        let withdraw = sqlx::query("DELETE FROM outbox WHERE server = ? AND study = ? AND NOT sent");
        Ok(withdraw.bind(server).bind(study).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Whether the report is to go only if the server has a version of it, which a restored archive cannot know.
    pub async fn goes_only_if_held(&self, entry: OutboxId) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM outbox WHERE id = ? AND if_held)");
        Ok(query.bind(entry).fetch_one(&self.pool).await?)
    }

    /// The server's answer to that. Without a version there, the entry goes.
    pub async fn note_held(&self, entry: OutboxId, is_held: bool) -> Result<()> {
        let change =
            if is_held { "UPDATE outbox SET if_held = FALSE WHERE id = ?" } else { "DELETE FROM outbox WHERE id = ?" };
        sqlx::query(change).bind(entry).execute(&self.pool).await?;
        Ok(())
    }

    /// Keeps two processes from sending one report at once, until the file is dropped.
    pub async fn lock_outbox(&self) -> Result<File> {
        folder::lock_file(self.folder.join(folder::OUTBOX_LOCK)).await
    }

    /// The SOP Instance UIDs of the entry's study that its server has acknowledged.
    pub async fn delivered(&self, entry: &OutboxEntry) -> Result<Vec<String>> {
        let query =
            sqlx::query_scalar("SELECT instance_uid FROM delivered WHERE server = ? AND study = ? AND NOT doubted");
        Ok(query.bind(&entry.server).bind(entry.study).fetch_all(&self.pool).await?)
    }

    pub async fn note_delivered(&self, entry: &OutboxEntry, instance_uid: &str, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let note = sqlx::query("REPLACE INTO delivered (server, study, instance_uid) VALUES (?, ?, ?)");
        note.bind(&entry.server).bind(entry.study).bind(instance_uid).execute(&mut *transaction).await?;
        audit::about_study(&mut transaction, actor, Action::Sent, entry.study).await?;
        Ok(transaction.commit().await?)
    }

    /// Whose the study's files say it is, whoever they have been merged into. A PACS knows it by that.
    pub async fn identity_as_imported(&self, study: StudyId) -> Result<Identity> {
        let query = sqlx::query_as("SELECT * FROM patients WHERE id = (SELECT imported_as FROM studies WHERE id = ?)");
        query.bind(study).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("study"))
    }

    /// With no `problem`, the report has been sent.
    pub async fn note_attempt(&self, entry: OutboxId, problem: Option<&str>) -> Result<()> {
        let note = sqlx::query(
            "UPDATE outbox SET attempts = attempts + 1, tried_at = ?1, problem = ?2, sent = ?2 IS NULL WHERE id = ?3",
        );
        note.bind(Utc::now()).bind(problem).bind(entry).execute(&self.pool).await?;
        Ok(())
    }
}

/// Queues a report that has just been signed or added to: for the servers that were given it before and, if it is a
/// DICOM study's, for those that take all. In the signature's own transaction, so that no crash can part the two.
pub(crate) async fn queue_new_version(database: &mut SqliteConnection, study: StudyId) -> Result<()> {
    let queue = sqlx::query(
        "REPLACE INTO outbox (server, study, maps, measurements)
         SELECT name, ?1, coalesce(maps, FALSE), coalesce(measurements, FALSE)
         FROM pacs_servers LEFT JOIN (SELECT * FROM report_holders WHERE study = ?1) ON server = name
         WHERE server IS NOT NULL
            OR send_reports AND EXISTS (SELECT 1 FROM images WHERE study = ?1 AND instance_uid IS NOT NULL)",
    );
    queue.bind(study).execute(&mut *database).await?;
    crate::hl7::queue_result(database, study).await
}
