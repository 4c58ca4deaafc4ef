//! A backup is a data folder without the caches, so backing up and restoring are the same copy.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use sqlx::Connection;

use crate::error::At;
use crate::folder::{self, DATABASE, MODELS};
use crate::opening::{format_of, read_only};
use crate::{Action, Archive, Error, FileHash, Result, Store, audit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Copied {
    pub files: u32,
    /// Image files that were missing or damaged in the source. All else was copied.
    pub damaged: u32,
    /// Of a backup: the source could not be written, so its audit log does not tell of it.
    #[serde(skip)]
    pub unaudited: bool,
}

impl Archive {
    /// Copies the archive as it is at one moment, while others go on using it.
    pub async fn back_up(&self, to: &Path, actor: &str, progress: impl Fn(usize, usize)) -> Result<Copied> {
        let copied = copy(&self.folder, to, progress).await?;
        match audit::record(&mut *self.pool.acquire().await?, actor, Action::BackedUp, None, None).await {
            Err(error) if error.is_about_the_disk() => Ok(Copied { unaudited: true, ..copied }),
            recorded => recorded.map(|()| copied),
        }
    }
}

/// Copies a backup, which is only read, into a data folder that holds no archive.
pub async fn restore(backup: &Path, to: &Path, progress: impl Fn(usize, usize)) -> Result<Copied> {
    if !backup.join(DATABASE).is_file() {
        return Err(Error::NotABackup(backup.to_owned()));
    }
    copy(backup, to, progress).await
}

/// The database takes its name last, so a copy that was cut short is no archive, and can be run again.
async fn copy(from: &Path, to: &Path, progress: impl Fn(usize, usize)) -> Result<Copied> {
    let (mut source, _) = read_only(&from.join(DATABASE)).await?;
    format_of(&mut source, from).await?;
    folder::claim(to)?;
    let _lock = folder::lock(to).await?;
    let database = to.join(DATABASE);
    if database.exists() {
        return Err(Error::Occupied(to.to_owned()));
    }
    // Absolute, because SQLite would take a path that starts with `file:` for a URI.
    let partial = files::for_library(&database.with_extension("partial")).at(to)?;
    folder::allow_missing(fs::remove_file(&partial)).at(&partial)?;
    folder::create_private_file(&partial)?;
    sqlx::query("VACUUM INTO ?").bind(partial.to_string_lossy().as_ref()).execute(&mut source).await?;
    source.close().await?;

    let (mut snapshot, _) = read_only(&partial).await?;
    let files: Vec<FileHash> = sqlx::query_scalar("SELECT DISTINCT file FROM images").fetch_all(&mut snapshot).await?;
    snapshot.close().await?;
    let (source, target) = (Store::new(from), Store::new(to));
    let mut copied = Copied { files: 0, damaged: 0, unaudited: false };
    for (index, file) in files.iter().enumerate() {
        match source.read(file) {
            Ok(bytes) => {
                target.keep(target.stage(bytes)?)?;
                copied.files += 1;
            }
            Err(_) => copied.damaged += 1,
        }
        progress(index + 1, files.len());
    }
    if from.join(MODELS).is_dir() {
        copy_folder(&from.join(MODELS), &to.join(MODELS))?;
    }
    sync_file(&partial).at(&partial)?;
    fs::rename(&partial, &database).at(&database)?;
    folder::sync(to)?;
    Ok(copied)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    folder::create_private(to)?;
    for entry in fs::read_dir(from).at(from)? {
        let entry = entry.at(from)?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type().at(&source)?.is_dir() {
            copy_folder(&source, &target)?;
        } else {
            // Not `fs::copy`, which would keep the permissions of read-only media.
            let mut bytes = File::open(&source).at(&source)?;
            File::create(&target)
                .and_then(|mut copy| io::copy(&mut bytes, &mut copy).and(copy.sync_all()))
                .at(&target)?;
        }
    }
    folder::sync(to)
}

fn sync_file(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}
