use chrono::Utc;
use sqlx::{QueryBuilder, SqliteConnection};

use crate::{Action, Archive, AuditEntry, AuditFilter, PatientId, Result, StudyId, account};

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
        let (at, account) = (Utc::now(), Some(account().to_owned()));
        let entry =
            AuditEntry { at, actor: actor.into(), account, action, patient_identifier, study_uid, detail: None };
        self.audit_in_reserve(&entry).await.map_err(|_| cause)
    }

    /// Newest first.
    pub async fn audit_log(&self, filter: &AuditFilter, offset: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        // On a disk that is still full, the reserve's entries go on waiting.
        let _ = self.renew_audit_reserve().await;
        self.audit_entries(filter, offset, limit).await
    }

    pub(crate) async fn audit_entries(&self, filter: &AuditFilter, offset: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        let (patient, reader) = (filter.patient.trim(), filter.reader.trim());
        let mut sql = QueryBuilder::new("SELECT * FROM audit WHERE true");
        if !patient.is_empty() {
            sql.push(" AND patient_identifier COLLATE NOCASE IN (WITH asked (identifier) AS (SELECT ")
                .push_bind(patient);
            sql.push(
                "), persons AS (SELECT coalesce(merged_into, id) FROM patients WHERE identifier COLLATE NOCASE IN asked)
                 SELECT identifier FROM asked
                 UNION SELECT identifier FROM patients WHERE id IN persons OR merged_into IN persons)",
            );
        }
        if !reader.is_empty() {
            sql.push(" AND (instr(lower(actor), lower(").push_bind(reader).push(")) OR account COLLATE NOCASE = ");
            sql.push_bind(reader).push(")");
        }
        if let Some(from) = filter.from {
            sql.push(" AND date(at, 'localtime') >= ").push_bind(from);
        }
        if let Some(to) = filter.to {
            sql.push(" AND date(at, 'localtime') <= ").push_bind(to);
        }
        sql.push(" ORDER BY id DESC LIMIT ").push_bind(limit).push(" OFFSET ").push_bind(offset);
        Ok(sql.build_query_as().fetch_all(&self.pool).await?)
    }

    pub async fn audit_log_export(&self, actor: &str) -> Result<()> {
        self.audit_on_any_disk(actor, Action::ExportedAuditLog, None).await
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

pub(crate) async fn about_site(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    detail: &str,
) -> Result<()> {
    insert(database, actor, action, None, None, Some(detail)).await
}

pub(crate) async fn about_patient(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    patient: PatientId,
) -> Result<()> {
    record(database, actor, action, Some(patient), None).await
}

/// An order's patient need not be in the archive. The detail is its accession number.
pub(crate) async fn about_order(
    database: &mut SqliteConnection,
    actor: &str,
    action: Action,
    order: crate::OrderId,
    study: Option<StudyId>,
) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO audit (at, actor, action, patient_identifier, study_uid, detail, account) VALUES (?1, ?2, ?3,
             (SELECT identifier FROM order_identifiers WHERE order_id = ?4 ORDER BY former, place LIMIT 1),
             (SELECT uid FROM studies WHERE id = ?5), (SELECT accession FROM orders WHERE id = ?4), ?6)",
    );
    insert.bind(Utc::now()).bind(actor).bind(action).bind(order).bind(study).bind(account()).execute(database).await?;
    Ok(())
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
        "INSERT INTO audit (at, actor, action, patient_identifier, study_uid, detail, account) VALUES (?1, ?2, ?3,
             (SELECT identifier FROM patients WHERE id = coalesce(?4, (SELECT patient FROM studies WHERE id = ?5))),
             (SELECT uid FROM studies WHERE id = ?5), ?6, ?7)",
    );
    let insert = insert.bind(Utc::now()).bind(actor).bind(action).bind(patient).bind(study).bind(detail);
    insert.bind(account()).execute(database).await?;
    Ok(())
}
