//! Deleting a patient from every place where their data can be.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use sqlx::types::Json;

use crate::folder::{self, INCOMING, SET_ASIDE};
use crate::patients::require_unmerged;
use crate::{Action, Archive, FileHash, PatientId, Result, audit, scratch};

impl Archive {
    /// Removes the patient, anyone merged into them, and all that was imported, written or computed for them.
    /// `strays` are [unused files](Self::unused_files) of theirs.
    pub async fn delete_patient(&self, patient: PatientId, strays: &[FileHash], actor: &str) -> Result<()> {
        let mut transaction = self.write().await?;
        require_unmerged(&mut transaction, patient).await?;
        audit::about_patient(&mut transaction, actor, Action::Deleted, patient).await?;
        crate::hl7::delete_orders_of(&mut transaction, patient).await?;
        // A rejection note or a presentation state goes by what it names, unless that is also somebody else's study.
        let delete = sqlx::query(
            "WITH theirs AS (SELECT uid, identifier FROM studies JOIN patients ON patients.id = imported_as WHERE patient = ?1)
             DELETE FROM documents
             WHERE study IS NULL
               AND (study_uid IN (SELECT uid FROM theirs) OR patient_identifier IN (SELECT identifier FROM theirs))
               AND NOT EXISTS (SELECT 1 FROM studies JOIN patients ON patients.id = imported_as
                               WHERE uid = study_uid AND identifier IS patient_identifier AND patient != ?1);
             DELETE FROM patients WHERE id = ?1;
             INSERT OR IGNORE INTO discarded_files SELECT value FROM json_each(?2)",
        );
        let strays = Vec::from_iter(strays.iter().map(ToString::to_string));
        delete.bind(patient).bind(Json(strays)).execute(&mut *transaction).await?;
        transaction.commit_unrecorded().await?;
        self.finish_deletions().await?;
        // Those of studies that have gone are dropped.
        self.make_abandoned_signatures().await?;
        self.record().await
    }

    /// Here or after a crash. This is the list of the places, besides the rows and the ledger that follows them.
    pub(crate) async fn finish_deletions(&self) -> Result<()> {
        let pending = sqlx::query_scalar::<_, bool>("SELECT EXISTS (SELECT 1 FROM discarded_files)");
        if !pending.fetch_one(&self.pool).await? {
            return Ok(());
        }
        let mut transaction = self.write().await?;
        let discarded: Vec<(FileHash, bool)> = sqlx::query_as(
            "SELECT file, EXISTS (SELECT 1 FROM images WHERE images.file = discarded_files.file)
                       OR EXISTS (SELECT 1 FROM documents WHERE documents.file = discarded_files.file)
             FROM discarded_files",
        )
        .fetch_all(&mut *transaction)
        .await?;
        for (file, serves_another_study) in &discarded {
            if !serves_another_study {
                self.store.remove(file)?;
            }
            self.store.remove_cache(file)?;
        }
        self.store.remove_training_folder()?;
        scratch::remove_abandoned(&self.folder.join(INCOMING))?;
        // Nobody can be taken out of a damaged file.
        entries(&self.folder)
            .filter(|path| name(path).starts_with(SET_ASIDE))
            .try_for_each(|it| folder::remove(&it))?;
        remove_features(&files::feature_cache_folder(), &discarded.iter().map(|it| it.0.to_string()).collect())?;
        let forget = sqlx::query(
            "DELETE FROM results WHERE first_file IN discarded_files OR second_file IN discarded_files;
             DELETE FROM discarded_files",
        );
        forget.execute(&mut *transaction).await?;
        transaction.commit_unrecorded().await?;
        // Deleted rows are overwritten in the database, but their earlier pages linger in the log.
        sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        Ok(())
    }
}

/// The trainer calls an image's entries `HASH-VIEW`. What it has made of several images does not say of which, so that
/// goes from each folder that has seen one of `files`. Says whether this one has.
fn remove_features(folder: &Path, files: &HashSet<String>) -> Result<bool> {
    let (mut has_seen, mut unattributed) = (false, Vec::new());
    for path in entries(folder) {
        match name(&path).split_once('-') {
            Some((hash, _)) if files.contains(hash) => has_seen = folder::remove(&path).map(|()| true)?,
            Some((hash, _)) if hash.len() == FileHash::LENGTH && !path.is_dir() => {}
            _ if path.is_dir() => has_seen |= remove_features(&path, files)?,
            _ => unattributed.push(path),
        }
    }
    unattributed.iter().filter(|_| has_seen).try_for_each(|path| folder::remove(path))?;
    Ok(has_seen)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
