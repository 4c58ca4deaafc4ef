//! An image that comes again with the same pixels and another header. It waits among the study's corrections.

use sqlx::{QueryBuilder, SqliteConnection};

use crate::worklist::{refresh_search_text, search_text};
use crate::{
    Action, Archive, Correctable, Correction, FileHash, Image, ImageId, Owner, PatientId, Result, StagedFile,
    StudyDetails, StudyId, Waiting, audit, documents,
};

#[derive(Debug)]
pub struct ResentImage {
    pub file: StagedFile,
    /// The attributes that differ, as the archive's file has them.
    pub stored: String,
    pub resent: String,
    /// What the new header says of the order. Its date and time are corrections of their own.
    pub study: StudyDetails,
}

#[derive(sqlx::FromRow)]
struct Row {
    image: ImageId,
    study: StudyId,
    patient: PatientId,
    uid: String,
    file: FileHash,
    stored: String,
    resent: String,
    accession: Option<String>,
    view: Option<String>,
}

impl Archive {
    /// It takes the place of any other version that waits.
    pub async fn offer_image(
        &self,
        image: &Image,
        ResentImage { file, stored, resent, study }: ResentImage,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        documents::add(&mut transaction, file.hash(), Owner::Study(image.study)).await?;
        sqlx::query(
            "REPLACE INTO resent_images (image, study, file, stored, resent, accession, description, indication, urgent, utc_offset)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )
            .bind(image.id)
            .bind(image.study)
            .bind(file.hash())
            .bind(stored)
            .bind(resent)
            .bind(study.accession)
            .bind(study.description)
            .bind(study.indication)
            .bind(study.urgent)
            .bind(study.utc_offset)
            .execute(&mut *transaction)
            .await?;
        self.store.keep(file)?;
        Ok(transaction.commit().await?)
    }

    /// For a data set's study, which has one image. Nothing waits once the table agrees with the archive.
    pub async fn offer_view(&self, study: StudyId, view: &str) -> Result<()> {
        let offer = sqlx::query(
            "DELETE FROM resent_images WHERE study = ?1 AND view IS NOT NULL;
             REPLACE INTO resent_images (image, study, file, stored, resent, urgent, view)
             SELECT id, study, file, coalesce('view ' || view, 'no view'), 'view ' || ?2, FALSE, ?2
             FROM images WHERE study = ?1 AND view IS NOT ?2",
        );
        offer.bind(study).bind(view).execute(&self.pool).await?;
        Ok(())
    }
}

pub(crate) async fn waiting(database: &mut SqliteConnection, which: Waiting<'_>) -> Result<Vec<Correction>> {
    Ok(rows(database, which).await?.into_iter().map(correction).collect())
}

/// Takes them if `action` is [`Action::Corrected`], and otherwise dismisses them.
pub(crate) async fn settle(
    database: &mut SqliteConnection,
    which: Waiting<'_>,
    action: Action,
    actor: &str,
) -> Result<Vec<Correction>> {
    let rows = rows(database, which).await?;
    for row in &rows {
        if action == Action::Corrected {
            take(database, row).await?;
        }
        audit::in_detail(database, actor, action, row.study, "header").await?;
        sqlx::query("DELETE FROM resent_images WHERE image = ?").bind(row.image).execute(&mut *database).await?;
    }
    Ok(rows.into_iter().map(correction).collect())
}

async fn take(database: &mut SqliteConnection, row: &Row) -> Result<()> {
    if row.view.is_none() {
        documents::supersede(database, row.image, &row.file).await?;
    }
    let update = sqlx::query(
        "UPDATE images SET outdated = outdated + 1, view = coalesce(?3, view) WHERE id = ?1;
         UPDATE studies SET accession = coalesce(new.accession, studies.accession),
                            accession_search = coalesce(?2, accession_search),
                            utc_offset = coalesce(new.utc_offset, studies.utc_offset),
                            description = coalesce(new.description, studies.description),
                            indication = coalesce(new.indication, studies.indication), urgent = studies.urgent OR new.urgent
         FROM resent_images AS new WHERE new.image = ?1 AND studies.id = new.study",
    );
    update
        .bind(row.image)
        .bind(row.accession.as_deref().map(search_text))
        .bind(&row.view)
        .execute(&mut *database)
        .await?;
    crate::hl7::relink_study(database, row.study).await?;
    refresh_search_text(database, row.patient).await
}

async fn rows(database: &mut SqliteConnection, Waiting { patient, study, file }: Waiting<'_>) -> Result<Vec<Row>> {
    let mut sql = QueryBuilder::new(
        "SELECT resent_images.*, patient, uid FROM resent_images JOIN studies ON id = study WHERE true",
    );
    if let Some(patient) = patient {
        sql.push(" AND patient = ").push_bind(patient);
    }
    if let Some(study) = study {
        sql.push(" AND study = ").push_bind(study);
    }
    if let Some(file) = file {
        sql.push(" AND file = ").push_bind(file);
    }
    Ok(sql.push(" ORDER BY study, image").build_query_as().fetch_all(database).await?)
}

fn correction(Row { study, uid, stored, resent, .. }: Row) -> Correction {
    Correction { study, study_uid: uid, what: Correctable::Header, stored, resent }
}
