//! Looking patients up, merging them and deleting them.

use sqlx::SqliteConnection;

use crate::worklist::refresh_search_text;
use crate::{Action, Archive, Error, FileHash, Patient, PatientId, Result, audit};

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
        let merge = sqlx::query("UPDATE patients SET merged_into = ? WHERE id = ?");
        merge.bind(into).bind(from).execute(&mut *transaction).await?;
        let handover = sqlx::query("UPDATE studies SET patient = ? WHERE patient = ?");
        handover.bind(into).bind(from).execute(&mut *transaction).await?;
        refresh_search_text(&mut transaction, into).await?;
        audit::about_patient(&mut transaction, actor, Action::Merged, from).await?;
        Ok(transaction.commit().await?)
    }

    /// Gives a merged patient back their own studies, and those of anyone merged into them.
    pub async fn unmerge_patient(&self, patient: PatientId, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        let unmerge = sqlx::query("UPDATE patients SET merged_into = NULL WHERE id = ? AND merged_into IS NOT NULL");
        if unmerge.bind(patient).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(Error::NotMerged);
        }
        let handback = sqlx::query(
            "WITH RECURSIVE merged (id) AS (
                 SELECT ?1 UNION ALL SELECT patients.id FROM patients JOIN merged ON merged_into = merged.id)
             UPDATE studies SET patient = ?1 WHERE imported_as IN merged",
        );
        handback.bind(patient).execute(&mut *transaction).await?;
        refresh_search_text(&mut transaction, patient).await?;
        audit::about_patient(&mut transaction, actor, Action::Unmerged, patient).await?;
        Ok(transaction.commit().await?)
    }

    /// Removes the patient, anyone merged into them, and their images, reports, results and caches.
    pub async fn delete_patient(&self, patient: PatientId, actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        require_unmerged(&mut transaction, patient).await?;
        audit::about_patient(&mut transaction, actor, Action::Deleted, patient).await?;
        sqlx::query("DELETE FROM patients WHERE id = ?").bind(patient).execute(&mut *transaction).await?;
        transaction.commit().await?;
        self.remove_discarded_files().await
    }

    /// Finishes a deletion, here or after a crash.
    pub(crate) async fn remove_discarded_files(&self) -> Result<()> {
        let pending = sqlx::query_scalar::<_, bool>("SELECT EXISTS (SELECT 1 FROM discarded_files)");
        if !pending.fetch_one(&self.pool).await? {
            return Ok(());
        }
        let mut transaction = self.write().await?;
        let discarded: Vec<(FileHash, bool)> = sqlx::query_as(
            "SELECT file, EXISTS (SELECT 1 FROM images WHERE images.file = discarded_files.file) FROM discarded_files",
        )
        .fetch_all(&mut *transaction)
        .await?;
        for (file, serves_another_study) in discarded {
            if !serves_another_study {
                self.store.remove(&file)?;
            }
            self.store.remove_cache(&file)?;
        }
        self.store.remove_training_folder()?;
        let forget = sqlx::query(
            "DELETE FROM results WHERE first_file IN discarded_files OR second_file IN discarded_files;
             DELETE FROM discarded_files",
        );
        forget.execute(&mut *transaction).await?;
        transaction.commit().await?;
        // Deleted rows are overwritten in the database, but their earlier pages linger in the log.
        sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        Ok(())
    }
}

async fn require_unmerged(database: &mut SqliteConnection, patient: PatientId) -> Result<()> {
    let query = sqlx::query("SELECT 1 FROM patients WHERE id = ? AND merged_into IS NULL");
    query.bind(patient).fetch_optional(database).await?.map(drop).ok_or(Error::NotFound("patient"))
}
