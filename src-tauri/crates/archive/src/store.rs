//! Imported files, byte for byte, named by their SHA-256; and what has been computed from each. Every call blocks.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::Result;
use crate::error::At;
use crate::folder::{self, CACHE, IMAGES, INCOMING, TRAINING};
use crate::scratch::{Scratch, ScratchFile};

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct FileHash(String);

impl FileHash {
    pub(crate) const LENGTH: usize = 64;

    pub fn of(bytes: &[u8]) -> FileHash {
        FileHash(hex::encode(Sha256::digest(bytes)))
    }

    /// A hash becomes a path, and a restored database comes from outside.
    fn file_name(&self) -> &str {
        let is_sha256 = self.0.len() == Self::LENGTH && self.0.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_sha256 { &self.0 } else { "invalid" }
    }
}

impl fmt::Display for FileHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A file that is safely on the archive's disk, and vanishes unless it is filed.
#[derive(Debug)]
pub struct StagedFile {
    hash: FileHash,
    content: Staged,
}

#[derive(Debug)]
enum Staged {
    Written(ScratchFile),
    /// The store had a sound copy. The bytes are kept in case a deletion takes that copy before filing.
    AlreadyStored(Vec<u8>),
}

impl StagedFile {
    pub fn hash(&self) -> &FileHash {
        &self.hash
    }
}

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub(crate) fn new(folder: &Path) -> Store {
        Store { folder: folder.to_owned() }
    }

    pub fn path(&self, file: &FileHash) -> PathBuf {
        let name = file.file_name();
        self.folder.join(IMAGES).join(&name[..2]).join(name)
    }

    /// Fails unless the bytes are the ones that were imported.
    pub fn read(&self, file: &FileHash) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.path(file))?;
        if FileHash::of(&bytes) != *file {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its bytes have changed since the import"));
        }
        Ok(bytes)
    }

    pub fn stage(&self, bytes: Vec<u8>) -> Result<StagedFile> {
        let hash = FileHash::of(&bytes);
        let content = if fs::read(self.path(&hash)).is_ok_and(|stored| stored == bytes) {
            Staged::AlreadyStored(bytes)
        } else {
            Staged::Written(self.write_durably(&bytes)?)
        };
        Ok(StagedFile { hash, content })
    }

    /// Also mends a stored copy that is missing or damaged.
    pub(crate) fn keep(&self, staged: StagedFile) -> Result<()> {
        let path = self.path(&staged.hash);
        let written = match staged.content {
            Staged::Written(written) => written,
            Staged::AlreadyStored(_) if path.exists() => return Ok(()),
            Staged::AlreadyStored(bytes) => self.write_durably(&bytes)?,
        };
        let shard = path.parent().expect("a stored file lies in a folder");
        if !shard.exists() {
            folder::create_private(shard)?;
            folder::sync(&self.folder.join(IMAGES))?;
            folder::sync(&self.folder)?;
        }
        written.persist(&path)?;
        folder::sync(shard)
    }

    /// Something computed from `file` earlier, such as a thumbnail or a model's features.
    pub fn cached(&self, file: &FileHash, key: &str) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.cache_path(file, key)).ok()?;
        // Entries are not synced, so each ends in its digest, which a power cut will not leave matching.
        let digest = entry.split_off(entry.len().checked_sub(Sha256::output_size())?);
        (Sha256::digest(&entry)[..] == digest[..]).then_some(entry)
    }

    /// The cached entry, or else what `make` gives, which is then cached. Whoever asks for it meanwhile waits for that.
    pub fn cached_or<E>(
        &self,
        file: &FileHash,
        key: &str,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        static TURNS: Mutex<BTreeMap<PathBuf, Arc<Mutex<()>>>> = Mutex::new(BTreeMap::new());
        let turn = {
            let mut turns = TURNS.lock();
            turns.retain(|_, turn| Arc::strong_count(turn) > 1);
            turns.entry(self.cache_path(file, key)).or_default().clone()
        };
        let _turn = turn.lock();
        self.cached(file, key).map_or_else(|| make().inspect(|bytes| self.cache(file, key, bytes)), Ok)
    }

    /// A full disk costs only the time to compute it again, so a failure here is not an error.
    pub fn cache(&self, file: &FileHash, key: &str, bytes: &[u8]) {
        let path = self.cache_path(file, key);
        if folder::create_private(&self.cache_folder(file)).is_ok()
            && let Ok(written) = self.write(&[bytes, &Sha256::digest(bytes)[..]].concat())
        {
            let _ = written.persist(&path);
        }
        // The patient may have been deleted while this was computed.
        if !self.path(file).exists() {
            let _ = self.remove_cache(file);
        }
    }

    pub fn scratch_folder(&self) -> Result<Scratch> {
        Scratch::new(&self.incoming()?)
    }

    /// For whatever training derives from the archive. It goes whole when any patient is deleted.
    pub fn training_folder(&self) -> Result<PathBuf> {
        let training = self.folder.join(CACHE).join(TRAINING);
        folder::create_private(&training)?;
        Ok(training)
    }

    pub(crate) fn remove_training_folder(&self) -> Result<()> {
        let training = self.folder.join(CACHE).join(TRAINING);
        // Moved aside first, since a run may still be adding files. What a crash left aside goes before that.
        let aside = training.with_extension("discarded");
        let clear = || folder::allow_missing(fs::remove_dir_all(&aside));
        clear().and_then(|()| folder::allow_missing(fs::rename(&training, &aside))).and_then(|()| clear()).at(&training)
    }

    pub(crate) fn remove(&self, file: &FileHash) -> Result<()> {
        let path = self.path(file);
        folder::allow_missing(fs::remove_file(&path)).at(&path)
    }

    pub(crate) fn remove_cache(&self, file: &FileHash) -> Result<()> {
        let cache = self.cache_folder(file);
        folder::allow_missing(fs::remove_dir_all(&cache)).at(&cache)
    }

    /// Every file in the store, whether or not a row names it.
    pub(crate) fn files(&self) -> impl Iterator<Item = FileHash> + use<> {
        let shards = fs::read_dir(self.folder.join(IMAGES)).into_iter().flatten().flatten();
        let files = shards.flat_map(|shard| fs::read_dir(shard.path()).into_iter().flatten().flatten());
        files.map(|file| FileHash(file.file_name().to_string_lossy().into_owned()))
    }

    fn cache_folder(&self, file: &FileHash) -> PathBuf {
        self.folder.join(CACHE).join(file.file_name())
    }

    fn cache_path(&self, file: &FileHash, key: &str) -> PathBuf {
        self.cache_folder(file).join(hex::encode(&Sha256::digest(key)[..16]))
    }

    pub(crate) fn incoming(&self) -> Result<PathBuf> {
        let incoming = self.folder.join(INCOMING);
        folder::create_private(&incoming)?;
        Ok(incoming)
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<ScratchFile> {
        ScratchFile::write(&self.incoming()?, bytes).at(&self.folder)
    }

    pub(crate) fn write_durably(&self, bytes: &[u8]) -> Result<ScratchFile> {
        let file = self.write(bytes)?;
        file.sync().at(&self.folder)?;
        Ok(file)
    }
}
