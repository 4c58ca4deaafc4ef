use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages hold no patient data.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("This {0} is not in the archive. It may have been deleted or merged.")]
    NotFound(&'static str),
    #[error("The archive in {0:?} was written by a newer Interval and was left untouched. Update Interval to open it.")]
    NewerFormat(PathBuf),
    #[error("The report was changed elsewhere since it was opened here. Copy your text, then open the study again.")]
    Conflict,
    #[error("This report is final and cannot be changed. Add an addendum instead.")]
    AlreadySigned,
    #[error("Only a final report takes an addendum. Edit the report and sign it instead.")]
    NotFinal,
    #[error("A patient cannot be merged with themselves. Choose two different patients.")]
    SamePatient,
    #[error("This patient has not been merged into another, so there is nothing to undo.")]
    NotMerged,
    #[error("Reports wait in the outbox for this server. Send or withdraw them first.")]
    ReportsWaiting,
    #[error(
        "The order and the study differ in the patient's {0}. If they are the same person, say so (--same-patient)."
    )]
    OrderOfAnother(&'static str),
    #[error("The order with these numbers is another patient's, so it was not cancelled.")]
    CancelsAnothersOrder,
    #[error("{0:?} already holds an archive, which was left untouched. Name a new or empty folder.")]
    Occupied(PathBuf),
    #[error("{0:?} is not a finished backup: it has no archive.sqlite3. Name the folder that `app backup` wrote.")]
    NotABackup(PathBuf),
    #[error("Cannot use {path:?}: {cause}. Check that the disk has free space and that you may write there.")]
    File { path: PathBuf, cause: io::Error },
    #[error("The archive's database failed ({0}). Check that the disk has free space, then run `app doctor`.")]
    Database(sqlx::Error),
    #[error(
        "The archive cannot be written: its disk is full or read-only, or you may not write there. Make free space or \
         get access, then start Interval again."
    )]
    ReadOnly,
    #[error(
        "The archive's database is damaged. `app rebuild` makes it anew, with its reports. If that fails, keep the folder \
         and restore a backup into a new one (`app restore`)."
    )]
    Damaged,
    #[error(
        "{0:?} holds an archive whose database is missing, empty or older than the rest. `app rebuild` makes it anew, with \
         its reports. If a restore was cut short, run `app restore` again instead."
    )]
    LostDatabase(PathBuf),
    #[error(
        "{0:?} holds what is left of an archive, which may have reports that the backup lacks. Bring those back with \
         `app rebuild`, or name a new folder."
    )]
    Remains(PathBuf),
    #[error("{0:?} does not read back as it was written. Check that disk, or use another.")]
    BadCopy(PathBuf),
}

// SQLite's primary result codes.
const READ_ONLY: u32 = 8;
const IO_ERROR: u32 = 10;
const CORRUPT: u32 = 11;
const FULL: u32 = 13;
const CANNOT_OPEN: u32 = 14;
const NOT_A_DATABASE: u32 = 26;

fn result_code(error: &sqlx::Error) -> Option<u32> {
    Some(error.as_database_error()?.code()?.parse::<u32>().ok()? & 0xFF)
}

impl Error {
    /// A disk that is full or read-only would cause it.
    pub fn is_about_the_disk(&self) -> bool {
        match self {
            Error::Database(error) => matches!(result_code(error), Some(IO_ERROR | FULL | CANNOT_OPEN)),
            other => matches!(other, Error::File { .. } | Error::ReadOnly),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match result_code(&error) {
            Some(CORRUPT | NOT_A_DATABASE) => Error::Damaged,
            // Only damage makes a row's bytes into text that is not UTF-8.
            None if matches!(&error, sqlx::Error::ColumnDecode { source, .. } if source.is::<std::str::Utf8Error>()) => {
                Error::Damaged
            }
            Some(READ_ONLY) => Error::ReadOnly,
            _ => Error::Database(error),
        }
    }
}

/// Names the file that an I/O result is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause })
    }
}
