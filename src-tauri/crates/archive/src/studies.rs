use crate::{Archive, Error, Image, ImageId, PatientId, Result, SeenView, Study, StudyId, WorklistRow};

/// Orders a query of `images`. The header is believed; what a model saw decides only where the header does not.
macro_rules! best_view_first {
    ($select:literal) => {
        concat!(
            $select,
            " ORDER BY drawback IS 'withdrawn', lateral,
                       coalesce(view, '') NOT IN ('PA', 'AP') AND coalesce(seen_view, 'frontal') != 'frontal',
                       CASE drawback WHEN 'capture' THEN 1 WHEN 'turned' THEN 2 WHEN 'unprocessed' THEN 3 ELSE 0 END,
                       CASE WHEN lateral OR view IN ('PA', 'AP') THEN 0 WHEN seen_view = 'frontal' THEN 1 ELSE 2 END, images.id"
        )
    };
}
pub(crate) use best_view_first;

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
        let query = sqlx::query_as(
            "SELECT * FROM studies JOIN patient_records USING (patient)
             WHERE ?1 IS NULL OR identifier = ?1 ORDER BY patient, id",
        );
        Ok(query.bind(identifier).fetch_all(&self.pool).await?)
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

    /// The best frontal view first.
    pub async fn images_of(&self, study: StudyId) -> Result<Vec<Image>> {
        let query = sqlx::query_as(best_view_first!("SELECT * FROM images WHERE study = ?"));
        Ok(query.bind(study).fetch_all(&self.pool).await?)
    }

    /// Marks the images with these SOP Instance UIDs as withdrawn, whether they are here yet or not.
    pub async fn withdraw(&self, images: &[String]) -> Result<()> {
        let query = sqlx::query("INSERT OR IGNORE INTO withdrawals SELECT value FROM json_each(?)");
        query.bind(sqlx::types::Json(images)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn image(&self, image: ImageId) -> Result<Image> {
        let query = sqlx::query_as("SELECT * FROM images WHERE id = ?");
        query.bind(image).fetch_optional(&self.pool).await?.ok_or(Error::NotFound("image"))
    }

    /// Counts as a change to the archive only if the image had another seen view, or none.
    pub async fn set_seen_view(&self, image: ImageId, view: SeenView) -> Result<()> {
        let update = sqlx::query("UPDATE images SET seen_view = ? WHERE id = ?").bind(view).bind(image);
        match update.execute(&self.pool).await?.rows_affected() {
            0 => Err(Error::NotFound("image")),
            _ => Ok(()),
        }
    }

    pub async fn set_urgent(&self, study: StudyId, urgent: bool) -> Result<()> {
        let update = sqlx::query("UPDATE studies SET urgent = ? WHERE id = ?").bind(urgent).bind(study);
        match update.execute(&self.pool).await?.rows_affected() {
            0 => Err(Error::NotFound("study")),
            _ => Ok(()),
        }
    }
}
