//! File operations that work on Windows too. `clippy.toml` refuses the calls that these replace.
//!
//! ```ignore
//! persist(temporary_file, &path)?;
//! ```

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// Windows' limit of 260 characters, less room for an ending or a temporary name beside the file.
const LONGEST_PLAIN_PATH: usize = 240;

/// An absolute path for a library that hands it to the system as it is, as SQLite and `tempfile` do. Windows takes a
/// long path only in the form `\\?\C:\...`, which `std::fs` makes for itself. The file's folder must exist.
pub fn for_library(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if cfg!(windows) && path.as_os_str().len() > LONGEST_PLAIN_PATH => {
            Ok(folder.canonicalize()?.join(name))
        }
        _ => Ok(path),
    }
}

/// Gives `file` the name `path` in one step. On Windows `tempfile`'s own way fails for a long path, and while anyone
/// reads the file that it replaces.
pub fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut written = file.into_temp_path();
    // Takes off Windows' mark of a temporary file, which would keep it from being written to disk.
    TempPath::try_from_path(for_library(&written)?)?.keep()?;
    fs::rename(&written, path)?;
    written.disable_cleanup(true);
    Ok(())
}

/// Opens or creates a file, to write at its end. Windows would not shorten or lock one that was opened for appending.
pub fn open_at_end(path: &Path) -> io::Result<File> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.seek(SeekFrom::End(0))?;
    Ok(file)
}

/// Cuts `file` to at most `length` bytes. Writing goes on from there.
pub fn shorten(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length.min(file.metadata()?.len()))?;
    file.seek(SeekFrom::End(0)).map(drop)
}

/// Where training on data sets keeps what it derives from images. Deleting a patient reaches it too.
pub fn feature_cache_folder() -> PathBuf {
    if let Some(chosen) = std::env::var_os("INTERVAL_CACHE_DIR") {
        return Path::new(&chosen).join("features");
    }
    let caches = dirs::cache_dir().unwrap_or_else(std::env::temp_dir);
    let usual = caches.join("interval").join("features");
    // Windows has one folder for caches and for data, and there `interval` is the data folder `Interval`.
    match dirs::data_local_dir().as_ref() == Some(&caches) {
        true => moved(usual, caches.join("interval-cache").join("features")),
        false => usual,
    }
}

/// Moves an earlier release's cache, and returns where it is now. One that is in use stays until the next time.
fn moved(former: PathBuf, folder: PathBuf) -> PathBuf {
    if !former.is_dir() {
        return folder;
    }
    // Deleting a patient would not reach a second cache.
    let _ = match folder.is_dir() {
        true => fs::remove_dir_all(&former),
        false => folder.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(&former, &folder)),
    };
    if folder.is_dir() { folder } else { former }
}

/// Where entries wait for the audit log of an archive that cannot be written at all.
pub fn waiting_audit_folder() -> Option<PathBuf> {
    Some(dirs::config_local_dir()?.join("Interval").join("audit"))
}
