//! What has come in unattended, and still awaits the models.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use crate::error::At;
use crate::scratch::EXPECTED;
use crate::{Archive, ArrivalId, FileHash, ImageId, Result, StudyId, folder};

/// Tells every process that a study has been asked for, until it is dropped or its process ends.
pub struct Expectation {
    _lock: File,
}

impl Archive {
    pub fn expect_study(&self, uid: &str) -> Result<Expectation> {
        let path = self.expectation_path(uid)?;
        folder::create_private_file(&path)?;
        // Its time is renewed, or it could be cleared away as abandoned.
        let file = File::options().write(true).open(&path).at(&path)?;
        file.lock_shared().and_then(|()| file.set_modified(std::time::SystemTime::now())).at(&path)?;
        Ok(Expectation { _lock: file })
    }

    pub fn is_expected(&self, uid: &str) -> bool {
        let file = self.expectation_path(uid).ok().and_then(|path| File::open(path).ok());
        file.is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    fn expectation_path(&self, uid: &str) -> Result<PathBuf> {
        Ok(self.store.incoming()?.join(format!("{}.{EXPECTED}", FileHash::of(uid.as_bytes()))))
    }

    /// Every image filed from now on has a greater key.
    pub async fn last_image(&self) -> Result<ImageId> {
        Ok(sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM images").fetch_one(&self.pool).await?)
    }

    /// Queues the studies that have gained an image since `last_image`, and those of their patients whose drafts that
    /// may have made stale.
    pub async fn note_arrivals(&self, last_image: ImageId) -> Result<()> {
        let note = sqlx::query(
            "WITH grown AS (SELECT study, patient FROM images JOIN studies ON studies.id = study WHERE images.id > ?)
             REPLACE INTO arrivals (study)
             SELECT id FROM studies
             WHERE patient IN (SELECT patient FROM grown) AND status NOT IN ('final', 'addended')
               AND (id IN (SELECT study FROM grown) OR EXISTS (SELECT 1 FROM drafts WHERE study = studies.id))",
        );
        note.bind(last_image).execute(&self.pool).await?;
        Ok(())
    }

    /// In the worklist's order.
    pub async fn next_arrival(&self) -> Result<Option<(ArrivalId, StudyId)>> {
        let query = sqlx::query_as(
            "SELECT arrivals.id, study FROM arrivals CROSS JOIN studies ON studies.id = study
             ORDER BY worklist_rank, date DESC, time DESC LIMIT 1",
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// A study that has grown again in the meantime stays, under another key.
    pub async fn finish_arrival(&self, arrival: ArrivalId) -> Result<()> {
        sqlx::query("DELETE FROM arrivals WHERE id = ?").bind(arrival).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn watched_files(&self) -> Result<Vec<FileHash>> {
        Ok(sqlx::query_scalar("SELECT digest FROM watched_files").fetch_all(&self.pool).await?)
    }

    pub async fn note_watched_file(&self, digest: &FileHash) -> Result<()> {
        sqlx::query("INSERT OR IGNORE INTO watched_files (digest) VALUES (?)").bind(digest).execute(&self.pool).await?;
        self.record().await
    }
}
