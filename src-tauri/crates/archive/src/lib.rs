//! The data folder: a SQLite database of patients, studies, reports and results, and the image files it points to.
//! Knows no DICOM and no models.
//!
//! Several processes may share one archive. Whatever a call has returned from is on the disk, and a file is there
//! before any row names it.

mod annotations;
mod arrivals;
mod audit;
mod backup;
mod corrections;
mod doctor;
mod drafts;
mod error;
mod filing;
mod folder;
mod identity;
mod issuers;
mod outbox;
mod pacs;
mod patients;
mod preferences;
pub mod records;
mod reports;
mod results;
mod store;
mod studies;
mod teaching;
mod verdicts;
mod worklist;

use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool, Transaction};

pub use backup::{Copied, restore};
pub use corrections::{CORRECTED_REPORT, Difference, Resent};
pub use doctor::{Checkup, DamagedImage};
pub use error::{Error, Result};
pub use filing::{Filed, NewImage, Origin};
pub use identity::could_be_same;
pub use records::*;
pub use reports::{Receipt, StoredReport};
pub use results::{ResultKey, ResultKind};
pub use store::{FileHash, StagedFile, Store};
pub use teaching::{AnsweredDraft, Teaching, TeachingStudy};
pub use verdicts::ConfirmedVerdict;

static MIGRATOR: Migrator = sqlx::migrate!("../../../migrations");

/// How long a write waits for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Archive {
    folder: PathBuf,
    pool: SqlitePool,
    store: Store,
}

impl Archive {
    /// Opens the archive in `folder`, creating or upgrading it. One of a newer format is refused untouched.
    pub async fn open(folder: &Path) -> Result<Archive> {
        folder::claim(folder)?;
        // sqlx takes no lock while it migrates SQLite, and two processes may start at once.
        let _lock = folder::lock(folder).await?;
        let database = folder.join(folder::DATABASE);
        let is_blank = std::fs::metadata(&database).map_or(true, |file| file.len() == 0);
        if is_blank && !Store::new(folder).files().is_empty() {
            return Err(Error::LostDatabase(folder.to_owned()));
        }
        folder::create_private_file(&database)?;
        let options = SqliteConnectOptions::new()
            .filename(database)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "on")
            .busy_timeout(BUSY_TIMEOUT);
        let pool = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false).connect_with(options).await?;
        if let Err(error) = MIGRATOR.run(&pool).await {
            pool.close().await;
            return Err(match error {
                MigrateError::VersionMissing(_) => Error::NewerFormat(folder.to_owned()),
                MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => Error::from(cause),
                other => Error::from(sqlx::Error::from(other)),
            });
        }
        let archive = Archive { folder: folder.to_owned(), pool, store: Store::new(folder) };
        archive.store.remove_abandoned_files();
        archive.remove_discarded_files().await?;
        Ok(archive)
    }

    /// Folds the write-ahead log into the database file. Skipping this loses nothing.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Where installed models are kept, one folder each. A backup includes them.
    pub fn models_folder(&self) -> Result<PathBuf> {
        let models = self.folder.join(folder::MODELS);
        folder::create_private(&models)?;
        Ok(models)
    }

    /// Grows whenever any process changes what a worklist or a timeline shows.
    pub async fn change_count(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count FROM changes").fetch_one(&self.pool).await?)
    }

    /// Takes the write lock at once: a transaction that began by reading could not wait for it.
    async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.pool.begin_with("BEGIN IMMEDIATE").await?)
    }
}

/// Whether `folder` holds an archive already.
pub fn exists(folder: &Path) -> bool {
    folder.join(folder::DATABASE).exists()
}
