//! Keeps two runs from writing into one folder.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const LOCK: &str = "training.lock";

/// The system drops the lock with the process, so a run that was killed holds nothing.
pub struct OutputLock {
    path: PathBuf,
    made_folder: bool,
    _lock: File,
}

impl OutputLock {
    pub fn take(out: &Path) -> Result<OutputLock> {
        let (path, made_folder) = (out.join(LOCK), !out.exists());
        let lock = fs::create_dir_all(out).and_then(|()| File::create(&path)).map_err(nn::Error::file(&path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::Running(out.to_owned())),
            // Some network folders have no locks, and a run there is better than none.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(OutputLock { path, made_folder, _lock: lock }),
        }
    }
}

impl Drop for OutputLock {
    /// A run that was refused leaves no empty folder. Whatever stays behind does no harm.
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
        drop(self.path.parent().filter(|_| self.made_folder).map(fs::remove_dir));
    }
}
