//! Parts the people whom an earlier release joined because their studies had the same placeholder for an ID.

use sqlx::SqliteConnection;

use crate::identity::describe_patient;
use crate::placeholders::{is_placeholder, marks_missing};
use crate::{Action, Archive, FileHash, Identity, Patient, PatientId, Result, StudyId, audit};

/// Stands in the audit log.
const UPGRADE: &str = "upgrade";

impl Archive {
    /// Gives each such study a patient of its own, once. `read_header` says whom a stored file names.
    pub async fn part_strangers(&self, read_header: fn(&[u8]) -> Option<Identity>) -> Result<()> {
        let unchecked = sqlx::query_as(
            "SELECT patient_records.* FROM unchecked_patients CROSS JOIN patient_records USING (patient)",
        );
        let unchecked: Vec<Patient> = unchecked.fetch_all(&self.pool).await?;
        if unchecked.is_empty() {
            return Ok(());
        }
        for Patient { id, identity, .. } in unchecked {
            let Some(identifier) = identity.identifier.as_deref().filter(|it| is_placeholder(it)) else { continue };
            let studies = sqlx::query_as(
                "SELECT study, file, max(instance_uid) IS NOT NULL FROM studies JOIN images ON study = studies.id
                 WHERE imported_as = ? GROUP BY study ORDER BY study",
            );
            let mut studies: Vec<(StudyId, FileHash, bool)> = studies.bind(id).fetch_all(&self.pool).await?;
            studies.retain(|&(_, _, is_from_header)| is_from_header || marks_missing(identifier));
            // The record may have one stranger's name and another's birth date. Reading files is slow, so only then.
            let says_who =
                identity.birth_date.is_some() || identity.name.as_deref().is_some_and(|it| !is_placeholder(it));
            let own_identity = |file: &FileHash| {
                let named = says_who.then(|| read_header(&self.store.read(file).ok()?)).flatten();
                named.filter(|it| it.identifier == identity.identifier).unwrap_or_else(|| identity.clone())
            };
            let strangers: Vec<_> = studies.iter().map(|(study, file, _)| (*study, own_identity(file))).collect();

            let mut transaction = self.write().await?;
            let check = sqlx::query("DELETE FROM unchecked_patients WHERE patient = ?").bind(id);
            // Another process may have been quicker.
            if check.execute(&mut *transaction).await?.rows_affected() > 0 && strangers.len() > 1 {
                part(&mut transaction, id, &strangers).await?;
            }
            transaction.commit().await?;
        }
        sqlx::query("DELETE FROM unchecked_patients").execute(&self.pool).await?;
        Ok(())
    }
}

/// The first stays `patient`. If a reader has merged that patient into another, each of the rest is merged too.
async fn part(database: &mut SqliteConnection, patient: PatientId, strangers: &[(StudyId, Identity)]) -> Result<()> {
    let question = sqlx::query(
        "INSERT OR IGNORE INTO questioned_reports (study)
         SELECT id FROM studies AS own
         WHERE patient = ?1
           AND (status = 'draft' OR EXISTS (SELECT 1 FROM signed_reports WHERE study = own.id AND NOT imported))
           AND EXISTS (SELECT 1 FROM studies WHERE patient = ?1 AND id != own.id AND coalesce(date <= own.date, TRUE))",
    );
    question.bind(patient).execute(&mut *database).await?;
    for (study, identity) in &strangers[1..] {
        let add = sqlx::query(
            "INSERT INTO patients (issuer, identifier, synthetic, search_text, split, merged_into, merged_at)
             SELECT issuer, identifier, synthetic, '', split, merged_into, merged_at FROM patients WHERE id = ?",
        );
        let added = PatientId(add.bind(patient).execute(&mut *database).await?.last_insert_rowid());
        let give = sqlx::query(
            "UPDATE studies SET imported_as = ?2, patient = iif(patient = imported_as, ?2, patient) WHERE id = ?1",
        );
        give.bind(study).bind(added).execute(&mut *database).await?;
        describe_patient(database, added, identity).await?;
        audit::about_study(database, UPGRADE, Action::Unmerged, *study).await?;
    }
    describe_patient(database, patient, &strangers[0].1).await
}
