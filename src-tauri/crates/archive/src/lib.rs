//! The data folder: a SQLite database of patients, studies, reports and results, and the image files it points to.
//! Knows no DICOM and no models.
//!
//! Several processes may share one archive. Whatever a call has returned from is on the disk, and a file is there
//! before any row names it.
//!
//! ```ignore
//! let worklist = Archive::open(folder).await?.worklist(&WorklistQuery::default()).await?;
//! ```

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
mod images;
mod issuers;
mod landmarks;
mod opening;
mod outbox;
mod pacs;
mod patients;
mod preferences;
pub mod records;
mod reports;
mod results;
mod search;
mod store;
mod studies;
mod teaching;
mod verdicts;
mod worklist;

use std::path::{Path, PathBuf};

use sqlx::migrate::Migrator;
use sqlx::{Sqlite, SqlitePool, Transaction};

pub use arrivals::Expectation;
pub use backup::{Copied, restore};
pub use corrections::{CORRECTED_REPORT, Resent, Waiting};
pub use doctor::{Checkup, DamagedImage};
pub use error::{Error, Result};
pub use filing::{Filed, NewImage, Origin};
pub use identity::could_be_same;
pub use images::Survey;
pub use landmarks::Landmark;
pub use records::*;
pub use reports::{Receipt, StoredReport};
pub use results::{ResultKey, ResultKind};
pub use store::{FileHash, StagedFile, Store};
pub use teaching::{AnsweredDraft, SignedRatio, Teaching, TeachingStudy};
pub use verdicts::ConfirmedVerdict;

static MIGRATOR: Migrator = sqlx::migrate!("../../../migrations");

#[derive(Clone)]
pub struct Archive {
    folder: PathBuf,
    pool: SqlitePool,
    store: Store,
    /// Why it could be opened only for reading.
    unwritable: Option<String>,
    /// Ends the model's hash of every result.
    arithmetic: &'static str,
}

impl Archive {
    /// Folds the write-ahead log into the database file. Skipping this loses nothing.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Why the archive could be opened only for reading, such as a full disk.
    pub fn unwritable(&self) -> Option<&str> {
        self.unwritable.as_deref()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Where installed models are kept, one folder each. A backup includes them.
    pub fn models_folder(&self) -> Result<PathBuf> {
        let models = self.folder.join(folder::MODELS);
        match folder::create_private(&models) {
            Err(error) if self.unwritable.is_none() => Err(error),
            _ => Ok(models),
        }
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

/// Whether `folder` holds an archive already, or what is left of one.
pub fn exists(folder: &Path) -> bool {
    folder.join(folder::DATABASE).exists() || Store::new(folder).files().next().is_some()
}
