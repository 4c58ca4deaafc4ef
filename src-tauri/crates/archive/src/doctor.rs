use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::{Archive, FileHash, Result};

#[derive(Clone, Debug, Serialize)]
pub struct DamagedImage {
    /// The UIDs of the studies that show it.
    pub studies: Vec<String>,
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Checkup {
    /// What SQLite's integrity and foreign key checks found.
    pub database: Vec<String>,
    pub files: usize,
    pub damaged: Vec<DamagedImage>,
    /// Stored files that no study names: an import was killed before it could, or the database was lost. Importing
    /// again adopts them.
    pub unused: Vec<PathBuf>,
}

impl Checkup {
    pub fn is_sound(&self) -> bool {
        self.database.is_empty() && self.damaged.is_empty()
    }
}

impl Archive {
    /// The stored files that no study names, and whether each still has the bytes that it was imported with.
    pub async fn unused_files(&self) -> Result<Vec<(PathBuf, bool)>> {
        let used = sqlx::query_scalar("SELECT DISTINCT file FROM images").fetch_all(&self.pool).await?;
        let used: HashSet<FileHash> = used.into_iter().collect();
        let unused = self.store.files().filter(|file| !used.contains(file));
        let mut unused: Vec<_> = unused.map(|file| (self.store.path(&file), self.store.read(&file).is_ok())).collect();
        unused.sort();
        Ok(unused)
    }

    pub(crate) async fn database_faults(&self) -> Result<Vec<String>> {
        let mut snapshot = self.pool.begin().await?;
        // SQLite checks the search index against what this connection last knew of it, and calls it corrupt if another
        // has written since. A search makes it look again. If the search fails, the check says why.
        let _ = sqlx::query("SELECT 1 FROM study_search WHERE study_search MATCH 'UNR' LIMIT 1")
            .execute(&mut *snapshot)
            .await;
        let query = sqlx::query_scalar(
            "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
             UNION ALL
             SELECT 'a row of ' || \"table\" || ' names a missing row of ' || parent FROM pragma_foreign_key_check",
        );
        Ok(query.fetch_all(&mut *snapshot).await?)
    }

    /// Checks the database and hashes every image file. Changes nothing.
    pub async fn check(&self, progress: impl Fn(usize, usize)) -> Result<Checkup> {
        let database = self.database_faults().await?;
        if !database.is_empty() {
            return Ok(Checkup { database, ..Checkup::default() });
        }

        let mut unused: HashSet<FileHash> = self.store.files().collect();
        let files: Vec<FileHash> = sqlx::query_scalar("SELECT DISTINCT file FROM images").fetch_all(&self.pool).await?;
        let mut damaged = Vec::new();
        for (index, file) in files.iter().enumerate() {
            unused.remove(file);
            if let Err(cause) = self.store.read(file) {
                let query =
                    sqlx::query_scalar("SELECT uid FROM images JOIN studies ON studies.id = study WHERE file = ?");
                let studies: Vec<String> = query.bind(file).fetch_all(&self.pool).await?;
                // With no study left, it was deleted during the check.
                if !studies.is_empty() {
                    damaged.push(DamagedImage { studies, path: self.store.path(file), reason: cause.to_string() });
                }
            }
            progress(index + 1, files.len());
        }
        let unused = unused.iter().map(|file| self.store.path(file)).collect();
        Ok(Checkup { database, files: files.len(), damaged, unused })
    }
}
