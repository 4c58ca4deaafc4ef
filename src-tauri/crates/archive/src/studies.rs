use crate::images::best_view_first;
use crate::{Archive, Error, Image, PatientId, Result, Study, StudyId, WorklistRow};

impl Archive {
    pub async fn study(&self, study: StudyId) -> Result<Study> {
        let query = sqlx::query_as("SELECT * FROM studies WHERE id = ?");
        query.bind(study).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("study"))
    }

    /// Several patients can have a study with the same UID, above all in different data sets.
    pub async fn studies_with_uid(&self, uid: &str) -> Result<Vec<WorklistRow>> {
        let query =
            sqlx::query_as("SELECT * FROM studies JOIN patient_records USING (patient) WHERE uid = ? ORDER BY id");
        Ok(query.bind(uid).fetch_all(&self.pool).await?)
    }

    /// Patient by patient; only those with the Patient ID `identifier`, if given.
    pub async fn all_studies(&self, identifier: Option<&str>) -> Result<Vec<WorklistRow>> {
        let query = match identifier {
            None => sqlx::query_as("SELECT * FROM studies JOIN patient_records USING (patient) ORDER BY patient, id"),
            Some(identifier) => sqlx::query_as(
                "SELECT * FROM patient_records CROSS JOIN studies USING (patient)
                 WHERE identifier = ? ORDER BY patient, id",
            )
            .bind(identifier),
        };
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// A patient's studies in order of import, and their images, each study's best frontal view first.
    pub async fn studies_of(&self, patient: PatientId) -> Result<(Vec<Study>, Vec<Image>)> {
        let mut snapshot = self.pool.begin().await?;
        let studies = sqlx::query_as("SELECT * FROM studies WHERE patient = ? ORDER BY id");
        let studies = studies.bind(patient).fetch_all(&mut *snapshot).await?;
        let images = sqlx::query_as(best_view_first!(
            "SELECT images.* FROM images JOIN studies ON studies.id = study WHERE patient = ?"
        ));
        Ok((studies, images.bind(patient).fetch_all(&mut *snapshot).await?))
    }

    pub async fn set_urgent(&self, study: StudyId, urgent: bool) -> Result<()> {
        let update = sqlx::query("UPDATE studies SET urgent = ? WHERE id = ?").bind(urgent).bind(study);
        match update.execute(&self.pool).await?.rows_affected() {
            0 => Err(Error::NotFound("study")),
            _ => Ok(()),
        }
    }
}
