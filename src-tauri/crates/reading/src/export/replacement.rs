//! Writes a file so that a failure leaves the one that was there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that is written whole beside its place, and takes that place when it is finished.
pub struct Replacement(Option<(NamedTempFile, PathBuf)>);

impl Replacement {
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<Replacement> {
        let old = fs::metadata(path).ok();
        // A pipe or a terminal has nothing to lose, and cannot be replaced.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, bytes).map(|()| Replacement(None));
        }
        let path = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        // Made like any other file, because a temporary one would be readable by its owner alone.
        let mut file =
            tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
        if let Some(old) = old {
            // Opening it refuses a file that is protected against writing.
            File::options().write(true).open(&path)?;
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(Replacement(Some((file, path))))
    }

    pub fn finish(self) -> io::Result<()> {
        self.0.map_or(Ok(()), |(file, path)| files::persist(file, &path))
    }
}
