//! Opens the database: to write, or where the disk is full or read-only, at least to read.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use chrono::Utc;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteLockingMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, SqliteConnection, SqlitePool};

use crate::error::At;
use crate::folder::{self, CACHE, DATABASE, INCOMING, PARTIAL, SET_ASIDE};
use crate::ledger::{self, Recovered, State};
use crate::{Action, Archive, Error, MIGRATOR, Result, Store, audit, has_remains, scratch};

/// How long a write waits for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

impl Archive {
    /// Opens the archive in `folder`, creating or upgrading it. One of a newer format is refused untouched. One that
    /// cannot be written is opened [for reading](Self::unwritable).
    pub async fn open(folder: &Path) -> Result<Archive> {
        if has_remains(folder) && is_blank(folder) {
            return Err(Error::LostDatabase(folder.to_owned()));
        }
        let archive = match Archive::open_to_write(folder).await {
            Err(cause) if cause.is_about_the_disk() && !is_blank(folder) => {
                Archive::open_to_read(folder, &cause).await.map_err(|error| match error {
                    Error::NewerFormat(_) | Error::Damaged => error,
                    _ => cause,
                })?
            }
            opened => opened?,
        };
        if archive.has_lost_its_index().await? {
            archive.close().await;
            return Err(Error::LostDatabase(folder.to_owned()));
        }
        Ok(archive)
    }

    /// Opens the archive so that [its unused files](Self::unused_files) can be imported. A database that is lost, damaged
    /// or outdated is kept under another name, and one that is made from the ledger takes its place.
    pub async fn open_to_rebuild(folder: &Path, actor: &str) -> Result<(Archive, Option<Recovered>)> {
        let mut sound = None;
        if !is_blank(folder) {
            match Archive::open_to_write(folder).await {
                Ok(opened) if opened.is_intact().await? => sound = Some(opened),
                Ok(damaged) => damaged.close().await,
                Err(Error::Damaged | Error::LostDatabase(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let (archive, recovered) = match sound {
            Some(archive) => {
                archive.outdate_ledger().await?;
                (archive, None)
            }
            None => {
                let recovered = replace_database(folder).await?;
                (Archive::open_to_write(folder).await?, Some(recovered))
            }
        };
        // Nothing says any longer whether what is cached of a file was made from its hung picture.
        if sqlx::query_scalar("SELECT NOT EXISTS (SELECT 1 FROM images)").fetch_one(&archive.pool).await? {
            folder::allow_missing(fs::remove_dir_all(folder.join(CACHE))).at(folder)?;
        }
        audit::record(&mut *archive.pool.acquire().await?, actor, Action::Rebuilt, None, None).await?;
        archive.record().await?;
        Ok((archive, recovered))
    }

    /// Keeps the results of this kind of arithmetic apart from any other's.
    pub fn computing_in(self, arithmetic: &'static str) -> Archive {
        Archive { arithmetic, ..self }
    }

    async fn open_to_write(folder: &Path) -> Result<Archive> {
        folder::claim(folder)?;
        // sqlx takes no lock while it migrates SQLite, and two processes may start at once.
        let _lock = folder::lock(folder).await?;
        let database = folder.join(DATABASE);
        folder::create_private_file(&database)?;
        let options = SqliteConnectOptions::new()
            .filename(files::for_library(&database).at(&database)?)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("secure_delete", "on")
            // On macOS a plain fsync leaves the data in the drive's own cache.
            .pragma("fullfsync", "on")
            .busy_timeout(BUSY_TIMEOUT);
        let archive = Archive::over(folder, pool().connect_with(options).await?, None);
        if let Err(error) = archive.prepare().await {
            archive.pool.close().await;
            return Err(error);
        }
        Ok(archive)
    }

    /// Upgrades the database, and finishes whatever a crash has left undone.
    async fn prepare(&self) -> Result<()> {
        // Before the database is asked, since another process may be writing both.
        let recorded = State::read(&self.folder);
        migrate(&self.pool, current_format(), &self.folder).await?;
        let generation: i64 = sqlx::query_scalar("SELECT generation FROM ledger").fetch_one(&self.pool).await?;
        if recorded.is_some_and(|state| state.generation > generation) {
            return Err(Error::LostDatabase(self.folder.clone()));
        }
        ledger::watch_tables(&self.pool).await?;
        if recorded.is_none_or(|state| state.format != current_format()) {
            self.outdate_ledger().await?;
        }
        self.note_restore().await?;
        self.make_name_keys().await?;
        self.claim_unowned_name().await?;
        // None of these keeps anyone from reading, and each is tried again.
        let _ = self.finish_deletions().await;
        let _ = self.make_abandoned_signatures().await;
        let _ = scratch::remove_abandoned(&self.folder.join(INCOMING));
        let _ = folder::remove(&self.folder.join(PARTIAL));
        let _ = self.renew_audit_reserve().await;
        let _ = self.record().await;
        Ok(())
    }

    /// An older format is upgraded in memory.
    async fn open_to_read(folder: &Path, cause: &Error) -> Result<Archive> {
        static COPIES: AtomicU32 = AtomicU32::new(0);
        let (mut source, mut options) = read_only(&folder.join(DATABASE)).await?;
        let mut upgrading = None;
        if format_of(&mut source, folder).await? < current_format() {
            let name = format!("/archive-{}", COPIES.fetch_add(1, Ordering::Relaxed));
            options = SqliteConnectOptions::new().filename(&name).vfs("memdb").create_if_missing(true);
            // The copy lasts for as long as any connection to it does.
            let copy = upgrading.insert(pool().connect_with(options.clone()).await?);
            sqlx::query("VACUUM INTO ?").bind(format!("file:{name}?vfs=memdb")).execute(&mut source).await?;
            migrate(copy, current_format(), folder).await?;
        }
        source.close().await?;
        let reading = pool().idle_timeout(None).max_lifetime(None).connect_with(options.pragma("query_only", "on"));
        let archive = Archive::over(folder, reading.await?, Some(cause.to_string()));
        drop(upgrading);
        Ok(archive)
    }

    fn over(folder: &Path, pool: SqlitePool, unwritable: Option<String>) -> Archive {
        Archive {
            folder: folder.to_owned(),
            pool,
            store: Store::new(folder),
            unwritable,
            arithmetic: "",
            held: Default::default(),
        }
    }

    /// An earlier release filled an emptied database with empty tables. A killed import leaves one file without a row.
    async fn has_lost_its_index(&self) -> Result<bool> {
        let never_filed = || {
            sqlx::query_scalar::<_, bool>(
                "SELECT iif(EXISTS (SELECT 1 FROM sqlite_sequence WHERE name IN ('images', 'documents') AND seq > 0), FALSE,
                            NOT EXISTS (SELECT 1 FROM audit WHERE action = 'rebuilt'))",
            )
            .fetch_one(&self.pool)
        };
        // Asked again, since another process may have been importing meanwhile.
        Ok(never_filed().await? && self.store.files().nth(1).is_some() && never_filed().await?)
    }

    async fn is_intact(&self) -> Result<bool> {
        match self.database_faults().await {
            Err(Error::Damaged) => Ok(false),
            faults => Ok(faults?.is_empty()),
        }
    }
}

fn pool() -> SqlitePoolOptions {
    SqlitePoolOptions::new().max_connections(4).test_before_acquire(false)
}

fn is_blank(folder: &Path) -> bool {
    fs::metadata(folder.join(DATABASE)).map_or(true, |file| file.len() == 0)
}

pub(crate) fn current_format() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or(0)
}

pub(crate) async fn migrate(pool: &SqlitePool, format: i64, folder: &Path) -> Result<()> {
    MIGRATOR.run_to(format, pool).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => Error::NewerFormat(folder.to_owned()),
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => Error::from(cause),
        other => Error::from(sqlx::Error::from(other)),
    })
}

/// The last migration of the database in `folder`, unless it is a newer Interval's.
pub(crate) async fn format_of(database: &mut SqliteConnection, folder: &Path) -> Result<i64> {
    let newest = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(database).await?;
    if MIGRATOR.version_exists(newest) { Ok(newest) } else { Err(Error::NewerFormat(folder.to_owned())) }
}

/// A connection that needs no room and writes nothing, and the options for more of them.
///
/// Readers and writers of a write-ahead log meet in a file beside it. Where that cannot be made, nobody has the
/// database open, so it is read without: with its log if a crash left one, and otherwise as a file that never changes.
pub(crate) async fn read_only(database: &Path) -> Result<(SqliteConnection, SqliteConnectOptions)> {
    let connect = async |options: SqliteConnectOptions| -> Result<_> {
        let mut connection = SqliteConnection::connect_with(&options).await?;
        sqlx::query("SELECT 1 FROM sqlite_schema LIMIT 1").execute(&mut connection).await?;
        Ok((connection, options))
    };
    let path = files::for_library(database).at(database)?;
    let shared = SqliteConnectOptions::new().filename(path).read_only(true).busy_timeout(BUSY_TIMEOUT);
    match connect(shared.clone()).await {
        Err(error) if error.is_about_the_disk() => {
            let has_log = fs::metadata(database.with_extension("sqlite3-wal"));
            let alone = match has_log.is_ok_and(|log| log.len() > 0) {
                true => shared.vfs(WITHOUT_LOCKS).locking_mode(SqliteLockingMode::Exclusive),
                false => shared.immutable(true),
            };
            connect(alone).await
        }
        connected => connected,
    }
}

/// The new database takes its name last, so a rebuild that was cut short can be run again.
async fn replace_database(folder: &Path) -> Result<Recovered> {
    let _lock = folder::lock(folder).await?;
    let scratch = Store::new(folder).scratch_folder()?;
    let (new, database) = (scratch.path().join(DATABASE), folder.join(DATABASE));
    let mut recovered = ledger::recover(folder, &new).await?;

    // Whatever is left may still be of use to an expert, so only empty files go.
    let aside = format!("{SET_ASIDE}{}", Utc::now().format("%Y%m%d-%H%M%S%3f"));
    for sheet in &mut recovered.damaged {
        let moved = folder.join(format!("{aside}-{}", sheet.file_name().unwrap_or_default().display()));
        fs::rename(&sheet, &moved).at(sheet)?;
        *sheet = moved;
    }
    // The log first: left behind, it would be read into the new database.
    for ending in ["-wal", "-journal", "-shm", ""] {
        let path = folder.join(format!("{DATABASE}{ending}"));
        match fs::metadata(&path).is_ok_and(|file| file.len() > 0 && ending != "-shm") {
            true => fs::rename(&path, folder.join(format!("{aside}.sqlite3{ending}"))).at(&path)?,
            false => folder::remove(&path)?,
        }
    }
    State::remove(folder)?;
    fs::rename(&new, &database).at(&database)?;
    folder::sync(folder)?;
    Ok(recovered)
}
