//! Temporary files. Their process holds a lock for as long as it needs them, so whatever is unlocked can go at once.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::error::At;
use crate::{Result, folder};

const LOCK: &str = "lock";
pub(crate) const EXPECTED: &str = "expected";
/// No fetch takes this long.
const EXPECTED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// A private folder on the archive's disk that goes when it is dropped, or else when the archive is next opened.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
    _lock: NamedTempFile,
}

impl Scratch {
    pub(crate) fn new(incoming: &Path) -> Result<Scratch> {
        let lock = locked_file(incoming, &[]).at(incoming)?;
        let folder = lock.path().with_extension("");
        folder::create_private(&folder).map(|()| Scratch { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// It is its own lock.
#[derive(Debug)]
pub(crate) struct ScratchFile(NamedTempFile);

impl ScratchFile {
    pub fn write(incoming: &Path, bytes: &[u8]) -> io::Result<ScratchFile> {
        locked_file(incoming, bytes).map(ScratchFile)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.0.as_file().sync_data()
    }

    pub fn persist(self, path: &Path) -> Result<()> {
        // `persist` closes the file before it renames it, and the lock must outlast that.
        let _lock = self.0.as_file().try_clone().at(path)?;
        files::persist(self.0, path).at(path)
    }
}

/// The lock is shared and comes last, since on Windows any other would keep out readers, and this one keeps out writers.
fn locked_file(incoming: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    loop {
        let file = tempfile::Builder::new().prefix("").suffix(&format!(".{LOCK}")).tempfile_in(incoming)?;
        let written = folder::share(file.path()).and_then(|()| file.as_file().write_all(bytes));
        let locked = written.and_then(|()| file.as_file().lock_shared());
        // Another process may have taken it for abandoned before it was locked.
        if file.path().exists() {
            return locked.map(|()| file);
        }
    }
}

/// Clears what killed processes have left in `incoming`.
pub(crate) fn remove_abandoned(incoming: &Path) -> Result<()> {
    let mut outcome = Ok(());
    for entry in fs::read_dir(incoming).into_iter().flatten().flatten() {
        let path = entry.path();
        let lock = File::options().write(true).open(path.with_extension(LOCK));
        let is_abandoned = match &lock {
            _ if path.extension().is_some_and(|ending| ending == EXPECTED) => {
                let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
                matches!(age, Ok(Ok(age)) if age > EXPECTED_FOR)
            }
            Ok(lock) => lock.try_lock().is_ok(),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if is_abandoned {
            outcome = outcome.and(folder::remove(&path));
        }
    }
    outcome
}
