use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sqlx::{Connection, SqliteConnection};

use crate::opening::{current_format, format_of};
use crate::{Archive, FileHash, Result, ledger};

#[derive(Clone, Debug, Serialize)]
pub struct DamagedImage {
    /// The UIDs of the studies that show it.
    pub studies: Vec<String>,
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Checkup {
    /// What SQLite's integrity and foreign key checks found, and where signed text is not as the ledger has it.
    pub database: Vec<String>,
    pub files: usize,
    pub damaged: Vec<DamagedImage>,
    /// Stored files that no study names: an import was killed before it could, or the database was lost. Importing
    /// again adopts them.
    pub unused: Vec<PathBuf>,
    /// Damaged files of the ledger. A rebuild writes them again.
    pub ledger: Vec<PathBuf>,
}

impl Checkup {
    pub fn is_sound(&self) -> bool {
        self.database.is_empty() && self.damaged.is_empty() && self.ledger.is_empty()
    }
}

impl Archive {
    /// The stored files that no study names.
    pub async fn unused_files(&self) -> Result<Vec<FileHash>> {
        let mut unused: Vec<_> = self.store.files().collect();
        let used = sqlx::query_scalar("SELECT file FROM stored_files").fetch_all(&self.pool).await?;
        let used: HashSet<FileHash> = used.into_iter().collect();
        unused.retain(|file| !used.contains(file));
        unused.sort_by_cached_key(ToString::to_string);
        Ok(unused)
    }

    pub(crate) async fn database_faults(&self) -> Result<Vec<String>> {
        faults(&mut *self.pool.acquire().await?, &self.folder).await
    }

    /// Checks the database and hashes every image file. Changes nothing.
    pub async fn check(&self, progress: impl Fn(usize, usize)) -> Result<Checkup> {
        let database = self.database_faults().await?;
        if !database.is_empty() {
            return Ok(Checkup { database, ..Checkup::default() });
        }

        let files = sqlx::query_scalar("SELECT DISTINCT file FROM stored_files");
        let files: Vec<FileHash> = files.fetch_all(&self.pool).await?;
        let mut damaged = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if let Err(cause) = self.store.read(file) {
                let query = sqlx::query_scalar(
                    "SELECT uid FROM images JOIN studies ON studies.id = study WHERE file = ?1
                     UNION
                     SELECT coalesce(uid, study_uid, '') FROM documents LEFT JOIN studies ON studies.id = study WHERE file = ?1",
                );
                let studies: Vec<String> = query.bind(file).fetch_all(&self.pool).await?;
                // With no study left, it was deleted during the check.
                if !studies.is_empty() {
                    damaged.push(DamagedImage { studies, path: self.store.path(file), reason: cause.to_string() });
                }
            }
            progress(index + 1, files.len());
        }
        let unused = self.unused_files().await?.iter().map(|file| self.store.path(file)).collect();
        Ok(Checkup { database, files: files.len(), damaged, unused, ledger: ledger::damaged_sheets(&self.folder) })
    }
}

/// Of a database in any format, which is held to the ledger in `folder`.
pub(crate) async fn faults(database: &mut SqliteConnection, folder: &Path) -> Result<Vec<String>> {
    let mut snapshot = database.begin().await?;
    // SQLite checks a search index against what this connection last knew of it, and calls it corrupt if another
    // has written since. A search makes it look again. If the search fails, the check says why.
    for search in ["SELECT 1 FROM study_search('UNR') LIMIT 1", "SELECT 1 FROM report_search('no') LIMIT 1"] {
        let _ = sqlx::query(search).execute(&mut *snapshot).await;
    }
    let query = sqlx::query_scalar(
        "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
         UNION ALL
         SELECT 'a row of ' || \"table\" || ' names a missing row of ' || parent FROM pragma_foreign_key_check
         UNION ALL
         SELECT 'signed report ' || id || ' cannot be read' FROM signed_reports WHERE NOT json_valid(content)",
    );
    let mut faults: Vec<String> = query.fetch_all(&mut *snapshot).await?;
    // Changed text upsets its index too, but the text is what the reader must hear of.
    if faults.iter().all(|fault| fault.contains("report_search"))
        && format_of(&mut snapshot, folder).await? == current_format()
    {
        faults = [ledger::disagreements(&mut snapshot, folder).await?, faults].concat();
    }
    snapshot.rollback().await?;
    Ok(faults)
}
