//! Looking patients up, merging them and parting them again.

use chrono::{DateTime, Utc};
use sqlx::SqliteConnection;

use crate::worklist::refresh_search_text;
use crate::{Action, Archive, Error, Patient, PatientId, Result, StudyId, audit};

impl Archive {
    /// Also finds a patient who has been merged into another.
    pub async fn patient(&self, patient: PatientId) -> Result<Patient> {
        let query = sqlx::query_as("SELECT * FROM patient_records WHERE patient = ?");
        query.bind(patient).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("patient"))
    }

    /// The others who have this patient's ID and issuer, and are still kept apart.
    pub async fn conflicting_patients(&self, patient: &Patient) -> Result<Vec<Patient>> {
        let query = sqlx::query_as(
            "SELECT * FROM patient_records
             WHERE identifier = ? AND issuer = ? AND patient != ? AND merged_into IS NULL ORDER BY patient",
        );
        let identity = &patient.identity;
        Ok(query.bind(&identity.identifier).bind(&identity.issuer).bind(patient.id).fetch_all(&self.pool).await?)
    }

    pub async fn patients_merged_into(&self, patient: PatientId) -> Result<Vec<Patient>> {
        let query = sqlx::query_as("SELECT * FROM patient_records WHERE merged_into = ? ORDER BY patient");
        Ok(query.bind(patient).fetch_all(&self.pool).await?)
    }

    /// Gives `into` the studies of `from`, including those imported later.
    pub async fn merge_patients(&self, from: PatientId, into: PatientId, actor: &str) -> Result<()> {
        if from == into {
            return Err(Error::SamePatient);
        }
        let mut transaction = self.write().await?;
        for patient in [from, into] {
            require_unmerged(&mut transaction, patient).await?;
        }
        merge(&mut transaction, from, into, actor).await?;
        Ok(transaction.commit().await?)
    }

    /// Gives a merged patient back their own studies, and those of anyone merged into them. Returns the studies of
    /// either patient whose reports this [questions](Self::questioned_reports).
    pub async fn unmerge_patient(&self, patient: PatientId, actor: &str) -> Result<Vec<StudyId>> {
        let mut transaction = self.write().await?;
        // An earlier release could leave a study with another patient and no record of the merge.
        let merged = sqlx::query_as(
            "WITH RECURSIVE holders AS (
                 SELECT id, merged_into FROM patients WHERE id = ?1
                 UNION ALL
                 SELECT patients.id, patients.merged_into FROM patients JOIN holders ON patients.id = holders.merged_into)
             SELECT holder, merged_at FROM patients, (SELECT id AS holder FROM holders WHERE merged_into IS NULL
                                                      UNION ALL SELECT patient FROM studies WHERE imported_as = ?1)
             WHERE id = ?1 AND holder != ?1",
        );
        let merged = merged.bind(patient).fetch_optional(&mut *transaction).await?;
        let (holder, since): (PatientId, Option<DateTime<Utc>>) = merged.ok_or(Error::NotMerged)?;
        let handback = sqlx::query(
            "UPDATE patients SET merged_into = NULL, merged_at = NULL WHERE id = ?1;
             WITH RECURSIVE merged (id) AS (
                 SELECT ?1 UNION ALL SELECT patients.id FROM patients JOIN merged ON merged_into = merged.id)
             UPDATE studies SET patient = ?1 WHERE imported_as IN merged",
        );
        handback.bind(patient).execute(&mut *transaction).await?;
        refresh_search_text(&mut transaction, patient).await?;
        for parted in [patient, holder] {
            crate::hl7::relink_patient(&mut transaction, parted).await?;
        }
        let mut questioned = question_reports(&mut transaction, [patient, holder], since).await?;
        questioned.extend(question_reports(&mut transaction, [holder, patient], since).await?);
        audit::about_patient(&mut transaction, actor, Action::Unmerged, patient).await?;
        transaction.commit().await?;
        Ok(questioned)
    }

    /// The patient's studies whose reports were written while another patient's film could pass for a prior. A final
    /// signature or an addendum answers the question.
    pub async fn questioned_reports(&self, patient: PatientId) -> Result<Vec<StudyId>> {
        let query =
            sqlx::query_scalar("SELECT id FROM studies JOIN questioned_reports ON study = id WHERE patient = ?");
        Ok(query.bind(patient).fetch_all(&self.pool).await?)
    }
}

pub(crate) async fn merge(
    database: &mut SqliteConnection,
    from: PatientId,
    into: PatientId,
    actor: &str,
) -> Result<()> {
    let merge = sqlx::query(
        "UPDATE patients SET merged_into = ?2, merged_at = ?3 WHERE id = ?1;
         UPDATE studies SET patient = ?2 WHERE patient = ?1;
         DELETE FROM questioned_reports WHERE study IN (SELECT id FROM studies WHERE patient = ?2)
                                          AND other IN (SELECT id FROM studies WHERE patient = ?2)",
    );
    merge.bind(from).bind(into).bind(Utc::now()).execute(&mut *database).await?;
    refresh_search_text(database, into).await?;
    crate::hl7::relink_patient(database, into).await?;
    audit::about_patient(database, actor, Action::Merged, from).await
}

/// Any sentence may rest on a prior without naming it, so every report is questioned that a reader can have worked on
/// `since` the merge, unless all the other patient's studies are later. Of two doubts, neither ends by one new merge.
async fn question_reports(
    database: &mut SqliteConnection,
    [patient, other]: [PatientId; 2],
    since: Option<DateTime<Utc>>,
) -> Result<Vec<StudyId>> {
    let question = sqlx::query_scalar(
        "INSERT INTO questioned_reports (study, other)
         SELECT own.id, earliest.id
         FROM studies AS own, (SELECT id, date FROM studies WHERE patient = ?2 ORDER BY date NULLS FIRST LIMIT 1) AS earliest
         WHERE own.patient = ?1 AND coalesce(earliest.date <= own.date, TRUE) AND (
             own.status IN ('draft', 'preliminary')
             OR EXISTS (SELECT 1 FROM signed_reports WHERE study = own.id AND NOT imported AND at >= coalesce(?3, ''))
             OR EXISTS (SELECT 1 FROM addenda WHERE study = own.id AND at >= coalesce(?3, '')))
         ON CONFLICT DO UPDATE SET other = NULL RETURNING study",
    );
    Ok(question.bind(patient).bind(other).bind(since).fetch_all(database).await?)
}

pub(crate) async fn is_unmerged(database: &mut SqliteConnection, patient: PatientId) -> Result<bool> {
    let query = sqlx::query("SELECT 1 FROM patients WHERE id = ? AND merged_into IS NULL");
    Ok(query.bind(patient).fetch_optional(database).await?.is_some())
}

pub(crate) async fn require_unmerged(database: &mut SqliteConnection, patient: PatientId) -> Result<()> {
    is_unmerged(database, patient).await?.then_some(()).ok_or(Error::NotFound("patient"))
}
