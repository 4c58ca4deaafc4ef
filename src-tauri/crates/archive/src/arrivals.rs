//! What has come in unattended, and still awaits the models.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use crate::error::At;
use crate::scratch::EXPECTED;
use crate::{Archive, ArrivalId, FileHash, Result, StudyId, folder, prior_requests};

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

    /// Queues the study of this image, and those of its patient whose drafts it may have made stale. If it came
    /// `unasked`, its priors are requested too. The ledger follows at the next [`Archive::record`].
    pub async fn note_arrival(&self, image: &FileHash, unasked: bool) -> Result<()> {
        let mut transaction = self.write().await?;
        let studies = sqlx::query_scalar("SELECT study FROM images WHERE file = ?").bind(image);
        let studies: Vec<StudyId> = studies.fetch_all(&mut *transaction).await?;
        for study in studies {
            let note = sqlx::query(
                "REPLACE INTO arrivals (study)
                 SELECT id FROM studies
                 WHERE patient = (SELECT patient FROM studies WHERE id = ?1) AND status NOT IN ('final', 'addended')
                   AND (id = ?1 OR EXISTS (SELECT 1 FROM drafts WHERE study = studies.id))",
            );
            note.bind(study).execute(&mut *transaction).await?;
            if unasked {
                prior_requests::request(&mut transaction, study).await?;
            }
        }
        Ok(transaction.commit_unrecorded().await?)
    }

    /// In the worklist's order. A patient's studies wait for the first attempt to fetch their priors.
    pub async fn next_arrival(&self) -> Result<Option<(ArrivalId, StudyId)>> {
        let query = sqlx::query_as(
            "SELECT arrivals.id, study FROM arrivals CROSS JOIN studies ON studies.id = study
             WHERE patient NOT IN (SELECT patient FROM prior_requests INDEXED BY prior_requests_open
                                   CROSS JOIN studies ON studies.id = study
                                   WHERE (NOT done OR problem IS NOT NULL) AND attempts = 0 AND worklist_rank < 3)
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
