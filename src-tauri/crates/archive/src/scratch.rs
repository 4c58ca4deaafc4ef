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
        loop {
            let lock = tempfile::Builder::new().prefix("").suffix(&format!(".{LOCK}")).tempfile_in(incoming);
            let lock = lock.and_then(|lock| lock.as_file().lock().map(|()| lock)).at(incoming)?;
            // Another process may have taken it for abandoned before it was locked.
            if lock.path().exists() {
                let folder = lock.path().with_extension("");
                return folder::create_private(&folder).map(|()| Scratch { folder, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn write(self, bytes: &[u8]) -> io::Result<ScratchFile> {
        let file = NamedTempFile::new_in(&self.folder)?;
        file.as_file().write_all(bytes)?;
        Ok(ScratchFile { file, _folder: self })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

#[derive(Debug)]
pub(crate) struct ScratchFile {
    file: NamedTempFile,
    _folder: Scratch,
}

impl ScratchFile {
    pub fn sync(&self) -> io::Result<()> {
        self.file.as_file().sync_data()
    }

    pub fn persist(self, path: &Path) -> Result<()> {
        files::persist(self.file, path).at(path)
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
