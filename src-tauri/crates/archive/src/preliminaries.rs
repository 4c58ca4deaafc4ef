//! Preliminary reports that pass between workstations.

use chrono::{DateTime, Utc};
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::reports::{self, SR_BY};
use crate::{Archive, Receipt, ReceivedReport, Result, RivalReport, Stage, StudyId, StudyLabel};

impl Archive {
    /// Files a preliminary report that was signed elsewhere `at` that time. It becomes the text to work on, unless a
    /// reader here has written something that is not signed.
    pub async fn receive_preliminary(
        &self,
        study: StudyId,
        received: &ReceivedReport,
        at: DateTime<Utc>,
    ) -> Result<Receipt> {
        let ReceivedReport { content, source, file, .. } = received;
        let mut transaction = self.write().await?;
        let stored = reports::stored(&mut transaction, study).await?;
        // DICOM keeps whole seconds, and may have altered the name or the text of our own report on its way.
        let is_known = stored.signed.iter().any(|signed| {
            let is_alike =
                signed.signer.as_deref() == source.strip_prefix(SR_BY) || signed.content.text.says(&content.text);
            signed.stage == Stage::Preliminary && signed.at.timestamp() == at.timestamp() && is_alike
        });
        if is_known {
            return Ok(Receipt::Known);
        }
        let is_later = |signed: &crate::SignedReport| signed.at.timestamp() > at.timestamp();
        if stored.status.is_final() || stored.signed.iter().any(is_later) {
            return Ok(Receipt::Outdated);
        }
        if stored.has_unsigned_changes() {
            let note = sqlx::query(
                "REPLACE INTO received_reports (study, file, filed, addenda, rival) VALUES (?, ?, TRUE, '[]', ?)",
            );
            note.bind(study)
                .bind(file)
                .bind(Json(received.as_rival(Stage::Preliminary)))
                .execute(&mut *transaction)
                .await?;
        } else {
            reports::save(&mut transaction, study, stored.revision + 1, content).await?;
        }
        reports::file_version(&mut transaction, study, Stage::Preliminary, content, source, at).await?;
        hand_over(&mut transaction, study, received).await?;
        transaction.commit().await?;
        Ok(Receipt::Filed)
    }

    /// What others have signed for a study while a reader here was writing.
    pub async fn rival_reports(&self, study: StudyId) -> Result<Vec<RivalReport>> {
        let query = sqlx::query_scalar::<_, Json<RivalReport>>(
            "SELECT rival FROM received_reports WHERE study = ? AND rival IS NOT NULL ORDER BY written",
        );
        Ok(query.bind(study).fetch_all(&self.pool).await?.into_iter().map(|rival| rival.0).collect())
    }

    /// The latest studies whose preliminary report was signed here. `is_final` chooses those that have a final report
    /// by now, or else those that wait for one. A `reader` narrows them to that reader's.
    pub async fn preliminaries(&self, reader: Option<&str>, is_final: bool, limit: u32) -> Result<Vec<StudyLabel>> {
        let query = sqlx::query_as(
            "SELECT DISTINCT study, uid AS study_uid, date AS study_date, identifier AS patient_id, name AS patient_name
             FROM signed_reports JOIN studies ON studies.id = study JOIN patients ON patients.id = patient
             WHERE stage = 'preliminary' AND NOT imported AND author = coalesce(?, author)
               AND (status != 'preliminary') = ?
             ORDER BY signed_reports.id DESC LIMIT ?",
        );
        Ok(query.bind(reader).bind(is_final).bind(limit).fetch_all(&self.pool).await?)
    }
}

/// For a version that was signed elsewhere and replaces one that was sent from here. Another workstation has itself sent
/// it to the servers that take all reports, which must not get it twice. Whoever else had the old version gets the new.
pub(crate) async fn hand_over(
    database: &mut SqliteConnection,
    study: StudyId,
    received: &ReceivedReport,
) -> Result<()> {
    let hand_over = sqlx::query(
        "DELETE FROM outbox WHERE study = ?1 AND ?2 AND server IN (SELECT name FROM pacs_servers WHERE send_reports);
         DELETE FROM delivered WHERE study = ?1 AND ?2 AND server IN (SELECT name FROM pacs_servers WHERE send_reports);
         REPLACE INTO outbox (server, study, maps, measurements) SELECT * FROM report_holders WHERE study = ?1",
    );
    hand_over.bind(study).bind(received.is_ours).execute(database).await?;
    Ok(())
}
