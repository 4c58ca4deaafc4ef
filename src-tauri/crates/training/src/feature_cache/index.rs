//! The hash of each image file that has been read, so that a later start asks the file system about it and reads nothing.
//!
//! The index is one file of records that only grows. It names no path: a record's key is a digest of it.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

const FILE: &str = "files.index";
/// A key, a hash and a CRC-32 of those.
const RECORD_BYTES: usize = 16 + 32 + 4;
/// The coarsest clock of a file system. A file that was written within one tick can change again and keep its times.
const TICK: Duration = Duration::from_secs(2);

type Key = [u8; 16];
pub type FileHash = [u8; 32];

pub fn hash_of(bytes: &[u8]) -> FileHash {
    Sha256::digest(bytes).into()
}

/// A file as it is now. It must be taken before the file is read.
#[derive(Clone, Copy)]
pub struct Stamp {
    key: Key,
    is_settled: bool,
}

pub struct FileIndex {
    path: PathBuf,
    working_folder: PathBuf,
    known: HashMap<Key, FileHash>,
}

impl FileIndex {
    /// Damaged records are passed over.
    pub fn open(cache: &Path) -> Self {
        let path = cache.join(FILE);
        let known = fs::read(&path).unwrap_or_default().as_chunks().0.iter().filter_map(parsed).collect();
        Self { path, working_folder: std::env::current_dir().unwrap_or_default(), known }
    }

    pub fn stamp(&self, image: &Path) -> io::Result<Stamp> {
        let metadata = fs::metadata(image)?;
        let (modified, changed) = (metadata.modified()?, last_change(&metadata)?);
        let mut digest = Sha256::new().chain_update(self.working_folder.join(image).as_os_str().as_encoded_bytes());
        digest.update(metadata.len().to_le_bytes());
        for time in [modified, changed] {
            digest.update(distance(time, SystemTime::UNIX_EPOCH).as_nanos().to_le_bytes());
        }
        if !cfg!(unix) {
            digest.update(sample(image, metadata.len())?);
        }
        let digest = digest.finalize();
        Ok(Stamp { key: std::array::from_fn(|at| digest[at]), is_settled: distance(changed, SystemTime::now()) > TICK })
    }

    pub fn get(&self, stamp: Stamp) -> Option<FileHash> {
        self.known.get(&stamp.key).copied()
    }

    /// For later starts. Other runs may be adding theirs.
    pub fn add(&self, files: impl Iterator<Item = (Stamp, FileHash)>) -> nn::Result<()> {
        let new = files.filter(|&(stamp, hash)| stamp.is_settled && self.get(stamp) != Some(hash));
        let records: Vec<u8> = new.flat_map(|(stamp, hash)| record(stamp.key, hash)).collect();
        let append = || {
            let mut file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
            file.lock()?;
            // Over any part of a record that a full disk left.
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length - length % RECORD_BYTES as u64))?;
            file.write_all(&records)
        };
        if records.is_empty() { Ok(()) } else { append().map_err(nn::Error::file(&self.path)) }
    }
}

fn record(key: Key, hash: FileHash) -> Vec<u8> {
    let mut record = [&key[..], &hash].concat();
    record.extend(crc32fast::hash(&record).to_le_bytes());
    record
}

fn parsed(record: &[u8; RECORD_BYTES]) -> Option<(Key, FileHash)> {
    let (fields, _) =
        record.split_last_chunk().filter(|(fields, sum)| crc32fast::hash(fields).to_le_bytes() == **sum)?;
    let (key, hash) = fields.split_first_chunk()?;
    Some((*key, hash.try_into().ok()?))
}

fn distance(one: SystemTime, other: SystemTime) -> Duration {
    one.duration_since(other).unwrap_or_else(|earlier| earlier.duration())
}

/// Bytes from the start and the middle. They tell a replaced image from the old one where the file's times cannot.
fn sample(image: &Path, length: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(image)?, Vec::new());
    for start in [0, length / 2] {
        file.seek(SeekFrom::Start(start))?;
        (&file).take(4096).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// A program can put a file's time of modification back, as `cp -p` does, but not this one.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> io::Result<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    Ok(SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32))
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> io::Result<SystemTime> {
    metadata.modified()
}
