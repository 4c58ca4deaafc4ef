//! The data folder's layout, and files that only their owner can read, or the group that the folder is shared with.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::At;

pub(crate) const DATABASE: &str = "archive.sqlite3";
/// The database of a backup or a restore, until the rest is there.
pub(crate) const PARTIAL: &str = "archive.partial";
/// How the name begins of whatever a rebuild has found damaged.
pub(crate) const SET_ASIDE: &str = "damaged-";
pub(crate) const LEDGER: &str = "ledger";
pub(crate) const SIGNING: &str = "signing";
pub(crate) const IMAGES: &str = "images";
pub(crate) const MODELS: &str = "models";
pub(crate) const TERMS: &str = "terms.toml";
pub(crate) const CACHE: &str = "cache";
pub(crate) const TRAINING: &str = "training";
pub(crate) const INCOMING: &str = "incoming";
pub(crate) const OUTBOX_LOCK: &str = "outbox.lock";
pub(crate) const RESULTS_LOCK: &str = "results.lock";
pub(crate) const AUDIT_RESERVE: &str = "audit.reserve";
/// Marks a backup, or a restored one, until it is first opened for writing.
pub(crate) const COPIED: &str = "copied";
const LOCK: &str = "archive.lock";

/// Makes `folder` private if it is new or empty. One that holds other things, such as a home folder, keeps its
/// permissions; what the archive puts in it is private all the same.
pub(crate) fn claim(folder: &Path) -> Result<()> {
    create_private(folder)?;
    #[cfg(unix)]
    if !is_shared(folder) && std::fs::read_dir(folder).at(folder)?.next().is_none() {
        std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).at(folder)?;
    }
    Ok(())
}

pub(crate) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let missing: Vec<_> = folder.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()).collect();
    builder.recursive(true).create(folder).at(folder)?;
    missing.into_iter().rev().try_for_each(|made| share(made).at(made))
}

/// An administrator shares a folder by giving it to a group that may write, with the set-group-ID bit. A folder that
/// everyone may read is never taken for shared.
#[cfg(unix)]
fn is_shared(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    folder.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o2077 == 0o2070)
}

/// Opens a new file or folder to the group, if it lies in a shared folder. Windows hands permissions down by itself.
pub(crate) fn share(new: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if new.parent().is_some_and(is_shared) {
        let mode = if new.is_dir() { 0o2770 } else { 0o660 };
        return std::fs::set_permissions(new, std::os::unix::fs::PermissionsExt::from_mode(mode));
    }
    let _ = new;
    Ok(())
}

/// Leaves an existing file unopened: closing it would drop the locks that SQLite holds on it in this process.
pub(crate) fn create_private_file(path: &Path) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created.and_then(|_| share(path)).at(path),
    }
}

/// Held until the returned file is dropped.
pub(crate) async fn lock(folder: &Path) -> Result<File> {
    lock_file(folder.join(LOCK)).await
}

pub(crate) async fn lock_file(path: PathBuf) -> Result<File> {
    create_private_file(&path)?;
    let file = File::options().read(true).write(true).open(&path).at(&path)?;
    let locking = tokio::task::spawn_blocking(move || file.lock().map(|()| file));
    locking.await.unwrap_or_else(|error| Err(error.into())).at(&path)
}

/// Makes the names in `folder` survive a power cut. Windows has no such call, and journals them itself.
pub(crate) fn sync(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
    }
    Ok(())
}

/// For removals, where a missing file is the wanted result.
pub(crate) fn allow_missing(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// A file or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    allow_missing(if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) }).at(path)
}
