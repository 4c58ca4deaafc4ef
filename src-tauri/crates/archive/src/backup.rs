//! A backup is a data folder without the caches, so backing up and restoring are the same copy.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chrono::Utc;
use sha2::{Digest, Sha256};
use sqlx::{Connection, SqliteConnection};

use crate::error::At;
use crate::folder::{self, COPIED, DATABASE, MODELS, PARTIAL, TERMS};
use crate::opening::{current_format, format_of, read_only};
use crate::{Action, Archive, Error, FileHash, Result, Store, doctor, ledger};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Copied {
    pub files: u32,
    /// Stored files that were missing or damaged in the source. All else was copied.
    pub damaged: u32,
    /// Of a backup: no disk took its entry for the audit log.
    #[serde(skip)]
    pub unaudited: bool,
}

impl Archive {
    /// Copies the archive as it is at one moment, while others go on using it.
    pub async fn back_up(&self, to: &Path, actor: &str, progress: impl Fn(usize, usize)) -> Result<Copied> {
        let copied = copy(&self.folder, to, progress).await?;
        match self.audit_on_any_disk(actor, Action::BackedUp, None).await {
            Err(error) if error.is_about_the_disk() => Ok(Copied { unaudited: true, ..copied }),
            recorded => recorded.map(|()| copied),
        }
    }

    /// A copy that is put to work does not know what its original has sent since, so from now on it asks the servers.
    pub(crate) async fn note_restore(&self) -> Result<()> {
        let mark = self.folder.join(COPIED);
        if mark.exists() {
            sqlx::query("INSERT INTO restores (at) VALUES (?)").bind(Utc::now()).execute(&self.pool).await?;
            folder::remove(&mark)?;
        }
        Ok(())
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
    let format = format_of(&mut source, from).await?;
    if !doctor::faults(&mut source, from).await?.is_empty() {
        return Err(Error::Damaged);
    }
    folder::claim(to)?;
    let _lock = folder::lock(to).await?;
    require_vacant(to)?;
    // Absolute, because SQLite would take a path that starts with `file:` for a URI.
    let partial = files::for_library(&to.join(PARTIAL)).at(to)?;
    folder::create_private_file(&partial)?;

    let (mut done, target) = (HashSet::new(), Store::new(to));
    let (mut snapshot, damaged) = loop {
        let mut snapshot = take_snapshot(&mut source, &partial).await?;
        let files = stored_files(&mut snapshot).await?;
        done.extract_if(|file| !files.contains(file)).try_for_each(|deleted| target.remove(&deleted))?;
        let unreadable = copy_files(&files, (&Store::new(from), &target), &mut done, &progress)?;
        // A file that has gone from the database too was deleted meanwhile, and the copy is of the moment after.
        if unreadable.is_empty() || unreadable.is_subset(&stored_files(&mut source).await?) {
            break (snapshot, unreadable.len());
        }
        snapshot.close().await?;
    };
    source.close().await?;
    if from.join(MODELS).is_dir() {
        copy_folder(&from.join(MODELS), &to.join(MODELS))?;
    }
    if from.join(TERMS).is_file() {
        copy_file(&from.join(TERMS), &to.join(TERMS))?;
    }
    // An older format gets its ledger when it is upgraded.
    if format == current_format() {
        ledger::record_whole(&mut snapshot, to).await?;
    }
    if !doctor::faults(&mut snapshot, to).await?.is_empty() || !ledger::damaged_sheets(to).is_empty() {
        return Err(Error::BadCopy(to.to_owned()));
    }
    snapshot.close().await?;
    folder::create_private_file(&to.join(COPIED))?;
    fs::rename(&partial, to.join(DATABASE)).at(to)?;
    folder::sync(to)?;
    Ok(Copied { files: done.len() as u32, damaged: damaged as u32, unaudited: false })
}

/// A log that a crash left would be laid over the new database. It and the ledger may also hold the only copy of a report.
fn require_vacant(folder: &Path) -> Result<()> {
    if folder.join(DATABASE).exists() {
        return Err(Error::Occupied(folder.to_owned()));
    }
    let beside = ["-wal", "-journal", "-shm"].map(|ending| folder.join(format!("{DATABASE}{ending}")));
    let has_log = fs::metadata(&beside[0]).is_ok_and(|log| log.len() > 0);
    if has_log || ledger::exists(folder) && !folder.join(PARTIAL).exists() {
        return Err(Error::Remains(folder.to_owned()));
    }
    beside.iter().chain([&folder.join(folder::SIGNING)]).try_for_each(|path| folder::remove(path))
}

async fn take_snapshot(source: &mut SqliteConnection, path: &Path) -> Result<SqliteConnection> {
    let open = || File::options().write(true).open(path);
    open().and_then(|file| file.set_len(0)).at(path)?;
    folder::remove(&path.with_extension("partial-journal"))?;
    sqlx::query("VACUUM INTO ?").bind(path.to_string_lossy().as_ref()).execute(source).await?;
    open().and_then(|file| file.sync_all()).at(path)?;
    Ok(read_only(path).await?.0)
}

/// Earlier formats store only images.
async fn stored_files(database: &mut SqliteConnection) -> Result<HashSet<FileHash>> {
    let has_view = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'stored_files')");
    let has_view: bool = has_view.fetch_one(&mut *database).await?;
    let files = sqlx::query_scalar(if has_view { "SELECT file FROM stored_files" } else { "SELECT file FROM images" });
    Ok(files.fetch_all(database).await?.into_iter().collect())
}

/// Adds those to `done` that have been copied and read back. Returns those that the source lacks or has damaged.
fn copy_files(
    files: &HashSet<FileHash>,
    (source, target): (&Store, &Store),
    done: &mut HashSet<FileHash>,
    progress: impl Fn(usize, usize),
) -> Result<HashSet<FileHash>> {
    let mut unreadable = HashSet::new();
    for (index, file) in files.iter().enumerate() {
        match (!done.contains(file)).then(|| source.read(file)) {
            Some(Ok(bytes)) => {
                target.keep(target.stage(bytes)?)?;
                target.read(file).map_err(|_| Error::BadCopy(target.path(file)))?;
                done.insert(file.clone());
            }
            Some(Err(_)) => drop(unreadable.insert(file.clone())),
            None => {}
        }
        progress(index + 1, files.len());
    }
    Ok(unreadable)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    folder::create_private(to)?;
    for entry in fs::read_dir(from).at(from)? {
        let entry = entry.at(from)?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type().at(&source)?.is_dir() {
            copy_folder(&source, &target)?;
        } else {
            copy_file(&source, &target)?;
        }
    }
    folder::sync(to)
}

/// Not `fs::copy`, which would keep the permissions of read-only media.
fn copy_file(source: &Path, target: &Path) -> Result<()> {
    let mut bytes = File::open(source).at(source)?;
    File::create(target).and_then(|mut copy| io::copy(&mut bytes, &mut copy).and(copy.sync_all())).at(target)?;
    let is_same = digest(source).at(source)? == digest(target).at(target)?;
    is_same.then_some(()).ok_or_else(|| Error::BadCopy(target.to_owned()))
}

fn digest(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut hash, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hash.finalize().to_vec()),
            length => hash.update(&buffer[..length]),
        }
    }
}
