use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crate::{Check, ErrorCode, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Archive(#[from] archive::Error),
    #[error("Cannot use {path:?}: {cause}. Check that the disk has free space and that you may write there.")]
    File { path: PathBuf, cause: io::Error },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Export(#[from] exchange::report::Error),
    #[error("No study is called {0:?}. `app studies` lists them.")]
    UnknownStudy(String),
    #[error("Several studies are called {name:?}. Name one of: {}.", choices.join("; "))]
    AmbiguousStudy { name: String, choices: Vec<String> },
    #[error("{0} The models read frontal chest radiographs only. If this is one, override the guard (--force).")]
    Refused(String),
    #[error("These studies belong to two patients. If they are one person, merge the patients first.")]
    DifferentPatients,
    #[error(transparent)]
    Model(inference::Error),
    #[error("This was cancelled.")]
    Cancelled,
    #[error("A signature needs a name. Give one after --reader, or leave that flag out.")]
    ReaderUnnamed,
    #[error("Nothing was signed. {}", .0.iter().map(|check| &*check.message).collect::<Vec<_>>().join(" "))]
    ChecksFailed(Vec<Check>),
    #[error(
        "A stored image cannot be read ({0}). Import its original again to mend it; `app doctor` lists such images."
    )]
    DamagedImage(String),
    #[error(transparent)]
    Pacs(#[from] exchange::pacs::Error),
    #[error(transparent)]
    Hl7(#[from] exchange::hl7::Error),
    #[error("Cannot receive on {0}: {1}. Choose another address or port for the receiver.")]
    Listen(SocketAddr, io::Error),
}

impl Error {
    pub fn code(&self) -> ErrorCode {
        use archive::Error as Stored;
        match self {
            Error::Archive(Stored::NotFound(_)) | Error::UnknownStudy(_) => ErrorCode::NotFound,
            Error::Archive(Stored::Conflict) => ErrorCode::Conflict,
            Error::Archive(Stored::AlreadySigned) => ErrorCode::AlreadySigned,
            Error::Archive(Stored::NotFinal | Stored::SamePatient | Stored::NotMerged | Stored::ReportsWaiting)
            | Error::Pacs(exchange::pacs::Error::Invalid(_))
            | Error::Archive(Stored::CancelsAnothersOrder)
            | Error::Hl7(exchange::hl7::Error::Address)
            | Error::Invalid(_)
            | Error::Export(_)
            | Error::AmbiguousStudy { .. } => ErrorCode::Invalid,
            Error::Archive(Stored::OrderOfAnother(_)) => ErrorCode::DifferentPatients,
            Error::Archive(Stored::LostDatabase(_) | Stored::Damaged) => ErrorCode::LostDatabase,
            Error::Archive(_) | Error::File { .. } => ErrorCode::Storage,
            Error::Refused(_) => ErrorCode::Refused,
            Error::DifferentPatients => ErrorCode::DifferentPatients,
            Error::Model(_) => ErrorCode::ModelUnavailable,
            Error::Cancelled | Error::Pacs(exchange::pacs::Error::Cancelled) => ErrorCode::Cancelled,
            Error::ReaderUnnamed => ErrorCode::ReaderUnnamed,
            Error::ChecksFailed(_) => ErrorCode::ChecksFailed,
            Error::DamagedImage(_) => ErrorCode::DamagedImage,
            Error::Pacs(_) | Error::Hl7(_) | Error::Listen(..) => ErrorCode::Pacs,
        }
    }

    /// Whatever else is asked of that PACS now would fail too.
    pub(crate) fn is_about_the_server(&self) -> bool {
        matches!(self, Error::Pacs(cause) if cause.is_about_the_server())
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Error {
        Error::DamagedImage(cause.to_string())
    }
}

impl From<inference::Error> for Error {
    fn from(error: inference::Error) -> Error {
        match error {
            inference::Error::Archive(cause) => Error::Archive(cause),
            inference::Error::File { path, cause } => Error::File { path, cause },
            inference::Error::Invalid(message) => Error::Invalid(message),
            inference::Error::Cancelled => Error::Cancelled,
            inference::Error::DamagedImage(cause) => Error::DamagedImage(cause),
            inference::Error::Model(_) | inference::Error::UnusableModel(_) => Error::Model(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        // An error's own words name the flag that helps. The window has a button or a setting instead.
        let message = match &error {
            Error::Refused(reason) => format!("{reason} The models read frontal chest radiographs only."),
            Error::Model(cause) => cause.for_window(),
            _ => error.to_string(),
        };
        Failure { code: error.code(), message }
    }
}
