//! The data folder: a SQLite database of patients, studies, reports and results, and the image files it points to.
//! Knows no DICOM and no models.
//!
//! Several processes may share one archive. Whatever a call has returned from is on the disk, and a file is there
//! before any row names it.
//!
//! ```ignore
//! let worklist = Archive::open(folder).await?.worklist(&WorklistQuery::default()).await?;
//! ```

mod accounts;
mod annotations;
mod arrivals;
mod audit;
mod audit_reserve;
mod backup;
mod corrections;
mod deletion;
mod doctor;
mod documents;
mod drafts;
mod error;
mod filing;
mod folder;
mod held_signatures;
mod hl7;
mod identity;
mod images;
mod issuers;
mod landmarks;
mod ledger;
mod loops;
mod opening;
mod outbox;
mod outlines;
mod pacs;
mod parting;
mod patients;
mod placeholders;
mod preferences;
mod preliminaries;
mod prior_requests;
mod received;
pub mod records;
mod report_search;
mod reports;
mod resent_images;
mod results;
mod scratch;
mod search;
mod store;
mod studies;
mod teaching;
mod triage;
mod verdicts;
mod worklist;

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use sqlx::migrate::Migrator;
use sqlx::{Sqlite, SqliteConnection, SqlitePool, Transaction};

pub use accounts::account;
pub use arrivals::Expectation;
pub use backup::{Copied, restore};
pub use corrections::{Resent, Waiting};
pub use doctor::{Checkup, DamagedImage};
pub use documents::{Owner, Presentation};
pub use error::{Error, Result};
pub use filing::{Filed, NewImage, Origin};
pub use held_signatures::Signable;
pub use hl7::{Effects, Identifier, NewOrder, OrderControl, Person, QueuedResult, Request, StudyOrder};
pub use identity::{Clues, could_be_same};
pub use images::Survey;
pub use issuers::IssuedStudy;
pub use landmarks::Landmark;
pub use ledger::Recovered;
pub use loops::LoopQuery;
pub use outlines::ReadersOutlines;
pub use placeholders::is_placeholder;
pub use received::{CORRECTED_REPORT, Receipt, ReceivedReport, TOLD_TO};
pub use records::*;
pub use reports::{SR_BY, Signature, StoredReport};
pub use resent_images::ResentImage;
pub use results::{ResultKey, ResultKind};
pub use scratch::Scratch;
pub use store::{FileHash, StagedFile, Store};
pub use teaching::{AnsweredDraft, SignedRatio, Teaching, TeachingStudy};
pub use triage::Unassessed;
pub use verdicts::ConfirmedVerdict;
pub use worklist::DEFAULT_PAGE;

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
    held: held_signatures::Locks,
}

impl Archive {
    /// Brings the ledger up to date and folds the write-ahead log into the database file. Skipping this loses nothing.
    pub async fn close(&self) {
        let _ = self.record().await;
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
    async fn write(&self) -> Result<Write<'_>> {
        Ok(Write { transaction: self.pool.begin_with("BEGIN IMMEDIATE").await?, archive: self })
    }
}

/// A transaction that the ledger follows.
struct Write<'a> {
    transaction: Transaction<'static, Sqlite>,
    archive: &'a Archive,
}

impl Write<'_> {
    async fn commit(self) -> sqlx::Result<()> {
        self.transaction.commit().await?;
        // The change stands either way, and its sheets stay due.
        let _ = self.archive.record().await;
        Ok(())
    }

    /// For what comes too often to write the ledger each time. The next [`Archive::record`] takes it along.
    async fn commit_unrecorded(self) -> sqlx::Result<()> {
        self.transaction.commit().await
    }
}

impl Deref for Write<'_> {
    type Target = SqliteConnection;

    fn deref(&self) -> &SqliteConnection {
        &self.transaction
    }
}

impl DerefMut for Write<'_> {
    fn deref_mut(&mut self) -> &mut SqliteConnection {
        &mut self.transaction
    }
}

/// Whether `folder` holds an archive already, or what is left of one.
pub fn exists(folder: &Path) -> bool {
    folder.join(folder::DATABASE).exists() || has_remains(folder)
}

fn has_remains(folder: &Path) -> bool {
    ledger::exists(folder) || Store::new(folder).files().next().is_some()
}
