use std::io;
use std::path::{Path, PathBuf};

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
    Model(#[from] nn::Error),
    #[error("{0}")]
    UnusableModel(String),
    #[error("This was cancelled.")]
    Cancelled,
    #[error("A stored image cannot be read ({0}). Import its original again to mend it.")]
    DamagedImage(String),
}

impl Error {
    /// An error's own words name the flag that helps. The window has a setting instead.
    pub fn for_window(&self) -> String {
        match self {
            Error::Model(nn::Error::Device { device, cause }) => {
                format!("Cannot use the device {device}: {cause}. Choose the processor in Settings.")
            }
            Error::Model(nn::Error::OutOfMemory) => {
                "The GPU ran out of memory. Close other GPU programs, or choose the processor in Settings.".into()
            }
            _ => self.to_string(),
        }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Error {
        Error::DamagedImage(cause.to_string())
    }
}

impl nn::ModelFailure for Error {
    fn of_model(&self) -> Option<&nn::Error> {
        if let Error::Model(error) = self { Some(error) } else { None }
    }
}

/// Runs file and pixel work off tokio's workers. A decoder's panic costs one request, not the process.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::damaged)?
}
