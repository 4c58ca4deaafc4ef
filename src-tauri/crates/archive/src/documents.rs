//! Stored files that no image hangs from: reports, rejection notes, presentation states and other versions of an image.

use chrono::NaiveDateTime;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::{Archive, FileHash, ImageId, Result, StagedFile, StudyId};

/// Whom a document is deleted with.
#[derive(Clone, Debug)]
pub enum Owner {
    Study(StudyId),
    /// What the file itself says. That study may be yet to come.
    Named {
        study_uid: Option<String>,
        patient_identifier: Option<String>,
    },
}

/// What a presentation state does to the images that it names.
#[derive(Clone, Debug)]
pub struct Presentation {
    /// SOP Instance UIDs.
    pub images: Vec<String>,
    /// As [`crate::ImageDetails::turn`].
    pub turn: u8,
    pub created: Option<NaiveDateTime>,
}

impl Archive {
    /// Keeping one again changes nothing, except that it mends a damaged copy.
    pub async fn keep_document(&self, file: StagedFile, owner: Owner, shows: Option<Presentation>) -> Result<()> {
        let mut transaction = self.write().await?;
        add(&mut transaction, file.hash(), owner).await?;
        if let Some(Presentation { images, turn, created }) = shows {
            let present = sqlx::query(
                "INSERT OR IGNORE INTO presentations (document, instance_uid, turn, created)
                 SELECT documents.id, value, ?, ? FROM documents, json_each(?) WHERE file = ?",
            );
            present.bind(turn).bind(created).bind(Json(images)).bind(file.hash()).execute(&mut *transaction).await?;
        }
        self.store.keep(file)?;
        Ok(transaction.commit_unrecorded().await?)
    }

    /// The study's images, and the reports and other documents that came for it.
    pub async fn files_of(&self, study: StudyId) -> Result<Vec<FileHash>> {
        Ok(sqlx::query_scalar("SELECT file FROM stored_files WHERE study = ?")
            .bind(study)
            .fetch_all(&self.pool)
            .await?)
    }

    /// By the latest presentation state that turns the image with this SOP Instance UID.
    pub async fn presented_turn(&self, instance_uid: Option<&str>) -> Result<Option<u8>> {
        let query = sqlx::query_scalar(
            "SELECT turn FROM presentations JOIN documents ON id = document WHERE instance_uid = ?
             ORDER BY created DESC, file",
        );
        Ok(query.bind(instance_uid).fetch_optional(&self.pool).await?)
    }
}

pub(crate) async fn add(database: &mut SqliteConnection, file: &FileHash, owner: Owner) -> Result<()> {
    let (study, study_uid, patient) = match owner {
        Owner::Study(study) => (Some(study), None, None),
        Owner::Named { study_uid, patient_identifier } => (None, study_uid, patient_identifier),
    };
    let insert = sqlx::query(
        "INSERT INTO documents (file, study, study_uid, patient_identifier) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
    );
    insert.bind(file).bind(study).bind(study_uid).bind(patient).execute(database).await?;
    Ok(())
}

/// Hangs `image` from another stored file, and keeps the one before. What was computed from that one is keyed by it.
pub(crate) async fn supersede(database: &mut SqliteConnection, image: ImageId, by: &FileHash) -> Result<()> {
    let swap = sqlx::query(
        "INSERT INTO documents (file, study, superseded) SELECT file, study, TRUE FROM images WHERE id = ?1
         ON CONFLICT DO UPDATE SET superseded = TRUE;
         UPDATE images SET file = ?2, seen_view = NULL WHERE id = ?1;
         UPDATE changes SET count = count + 1",
    );
    swap.bind(image).bind(by).execute(database).await?;
    Ok(())
}
