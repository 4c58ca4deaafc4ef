use chrono::Utc;
use sqlx::SqliteConnection;

use crate::{Action, Archive, AuditEntry, PatientId, Result, StudyId};

impl Archive {
    /// For actions that change nothing else. The others write their entry in their own transaction.
    pub async fn audit(&self, actor: &str, action: Action, study: StudyId) -> Result<()> {
        self.audit_on_any_disk(actor, action, Some(study)).await
    }

    /// Fails only where not even the reserve can be written.
    pub(crate) async fn audit_on_any_disk(&self, actor: &str, action: Action, study: Option<StudyId>) -> Result<()> {
        let entering = async { record(&mut *self.pool.acquire().await?, actor, action, None, study).await };
        let cause = match entering.await {
            Err(cause) if cause.is_about_the_disk() => cause,
            entered => return entered,
        };
        let names = sqlx::query_as(
            "SELECT identifier, uid FROM studies JOIN patients ON patients.id = patient WHERE studies.id = ?",
        );
        let (patient_identifier, study_uid) = names.bind(study).fetch_optional(&self.pool).await?.unwrap_or_default();
        let entry =
            AuditEntry { at: Utc::now(), actor: actor.into(), action, patient_identifier, study_uid, detail: None };
        self.audit_in_reserve(&entry).await.map_err(|_| cause)
    }

    /// Newest first.
    pub async fn audit_log(&self, offset: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        // On a disk that is still full, the reserve's entries go on waiting.
        let _ = self.renew_audit_reserve().await;
        self.audit_entries(offset, limit).await
    }

    pub(crate) async fn audit_entries(&self, offset: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        let query = sqlx::query_as("SELECT * FROM audit ORDER BY id DESC LIMIT ? OFFSET ?");
        Ok(query.bind(limit).bind(offset).fetch_all(&self.pool).await?)
    }
}

pub(crate) async fn about_study(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    study: StudyId,
) -> Result<()> {
    record(database, actor, action, None, Some(study)).await
}

pub(crate) async fn in_detail(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    study: StudyId,
    detail: &str,
) -> Result<()> {
    insert(database, actor, action, None, Some(study), Some(detail)).await
}

pub(crate) async fn about_patient(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    patient: PatientId,
) -> Result<()> {
    record(database, actor, action, Some(patient), None).await
}

pub(crate) async fn record(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    patient: Option<PatientId>,
    study: Option<StudyId>,
) -> Result<()> {
    insert(database, actor, action, patient, study, None).await
}

async fn insert(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    patient: Option<PatientId>,
    study: Option<StudyId>,
    detail: Option<&str>,
) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO audit (at, actor, action, patient_identifier, study_uid, detail) VALUES (?1, ?2, ?3,
             (SELECT identifier FROM patients WHERE id = coalesce(?4, (SELECT patient FROM studies WHERE id = ?5))),
             (SELECT uid FROM studies WHERE id = ?5), ?6)",
    );
    insert.bind(Utc::now()).bind(actor).bind(action).bind(patient).bind(study).bind(detail).execute(database).await?;
    Ok(())
}
