//! Room that is set aside for the audit log, so that a full disk stops no export and hides none. The file is made of
//! spaces. Entries overwrite them, which takes no new block, and wait there until the database can be written.
//!
//! A read-only disk takes not even that. Its entries wait in a file of the user's own, until that user opens the archive,
//! or the one that it is a backup of, for writing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use sqlx::types::Json;

use crate::error::At;
use crate::folder::{self, AUDIT_RESERVE};
use crate::{Archive, AuditEntry, Result};

/// Enough for some 500 entries.
const BYTES: usize = 96 << 10;
/// A crash can leave entries in both places. They are looked for among so many of the log's latest.
const RECENT: u32 = 2000;

impl Archive {
    pub(crate) async fn audit_in_reserve(&self, entry: &AuditEntry) -> Result<()> {
        let Err(cause) = append(self.folder.join(AUDIT_RESERVE), entry).await else { return Ok(()) };
        let path = self.users_reserve().await?.ok_or(cause)?;
        path.parent().map_or(Ok(()), folder::create_private)?;
        append(path, entry).await
    }

    /// It is named by when the archive was made, which its backups share and no path or mount point changes.
    async fn users_reserve(&self) -> Result<Option<PathBuf>> {
        let made = sqlx::query_scalar(
            "SELECT unixepoch(installed_on) || '-' || execution_time FROM _sqlx_migrations ORDER BY version LIMIT 1",
        );
        let made: String = made.fetch_one(&self.pool).await?;
        Ok(files::waiting_audit_folder().map(|folder| folder.join(format!("{made}.jsonl"))))
    }

    /// Moves whatever waits into the log, and sets the room aside anew.
    pub(crate) async fn renew_audit_reserve(&self) -> Result<()> {
        self.empty_reserve(self.folder.join(AUDIT_RESERVE), BYTES).await?;
        match self.users_reserve().await?.filter(|path| path.exists()) {
            Some(path) => self.empty_reserve(path, 0).await,
            None => Ok(()),
        }
    }

    async fn empty_reserve(&self, path: PathBuf, room: usize) -> Result<()> {
        let mut file = folder::lock_file(path.clone()).await?;
        let held = read(&mut file).at(&path)?;
        if held.len() >= room && held.trim_ascii().is_empty() {
            return Ok(());
        }
        let lines = held.split(|&byte| byte == b'\n');
        let waiting: Vec<AuditEntry> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let recent = self.audit_entries(&Default::default(), 0, RECENT).await?;
        for entry in waiting.iter().filter(|entry| !recent.contains(entry)) {
            let insert = sqlx::query(
                "INSERT INTO audit (at, actor, action, patient_identifier, study_uid, account)
                 VALUES (?1, ?2 ->> 'actor', ?2 ->> 'action', ?2 ->> 'patient_identifier', ?2 ->> 'study_uid',
                         ?2 ->> 'account')",
            );
            insert.bind(entry.at).bind(Json(entry)).execute(&self.pool).await?;
        }
        write(&mut file, 0, &vec![b' '; held.len().max(room)]).at(&path)
    }
}

async fn append(path: PathBuf, entry: &AuditEntry) -> Result<()> {
    let mut file = folder::lock_file(path.clone()).await?;
    let line = format!("\n{}", serde_json::to_string(entry).expect("an entry is text"));
    let end = read(&mut file).at(&path)?.trim_ascii_end().len();
    write(&mut file, end, line.as_bytes()).at(&path)
}

fn read(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

fn write(file: &mut File, at: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at as u64))?;
    file.write_all(bytes)?;
    file.sync_data()
}
