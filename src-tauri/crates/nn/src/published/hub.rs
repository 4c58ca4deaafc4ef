//! Files of published models, kept in the Hugging Face cache and laid out as its other clients expect.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::download::{self, Download, Failure};
use crate::{Error, Progress, Published, Result};

fn cache_folder() -> PathBuf {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = || variable("XDG_CACHE_HOME").unwrap_or_else(|| dirs::home_dir().unwrap_or_default().join(".cache"));
    let home = || variable("HF_HOME").unwrap_or_else(|| caches().join("huggingface"));
    variable("HF_HUB_CACHE").unwrap_or_else(|| home().join("hub"))
}

/// A package brings a cache of its own. It lies beside the program, or among the resources of a `.deb` or an `.app`.
fn packaged_folders() -> impl Iterator<Item = PathBuf> {
    // macOS does not follow a link to the program.
    let program = std::env::current_exe().map(|program| program.canonicalize().unwrap_or(program));
    let folder = program.ok().and_then(|program| Some(program.parent()?.to_owned()));
    folder.into_iter().flat_map(|folder| ["hub", "../lib/Interval/hub", "../Resources/hub"].map(|it| folder.join(it)))
}

pub(super) fn checksum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Published {
    /// Where `file` is, once it has been downloaded if need be.
    pub(super) fn fetch(&self, progress: Progress) -> Result<PathBuf> {
        let folder = Path::new(&self.source);
        if folder.is_dir() || folder.is_absolute() || self.source.starts_with('.') {
            return Ok(folder.join(&self.file));
        }
        if let Some(packaged) = packaged_folders().map(|folder| self.within(&folder)).find(|path| path.exists()) {
            return Ok(packaged);
        }
        // Another client may have noted which commit a branch stands for.
        let commit = fs::read_to_string(cache_folder().join(self.model_folder()).join("refs").join(&self.revision));
        let file = Self { revision: commit.as_deref().map_or(&*self.revision, str::trim).into(), ..self.clone() };
        let path = file.within(&cache_folder());
        if !path.exists() {
            file.download(&path, progress)?;
        }
        Ok(path)
    }

    /// The file's path and its checked contents.
    pub(super) fn read(&self, progress: Progress) -> Result<(PathBuf, Vec<u8>)> {
        let path = self.fetch(progress)?;
        read_checked(&path, &self.sha256).map(|bytes| (path, bytes))
    }

    /// Fills a partial file beside `path`, going on where an earlier try stopped, and renames it once it is right.
    fn download(&self, path: &Path, progress: Progress) -> Result<()> {
        let url = format!("{}/{}/resolve/{}/{}", download::endpoint(), self.source, self.revision, self.file);
        let failed = |why: Failure| Error::Download { url: url.clone(), path: path.to_owned(), why: why.to_string() };
        let download = Download::of(&url).map_err(failed)?;
        let _lock = self.lock()?;
        if path.exists() {
            // Another process finished while this one waited for the lock.
            return Ok(());
        }
        let stated = self.sha256.is_empty().then(|| download.stated_checksum()).transpose().map_err(failed)?.flatten();
        let partial_path = path.with_added_extension("incomplete");
        download.complete(&mut open_in_new_folder(&partial_path)?, progress).map_err(failed)?;
        if let Err(wrong) = read_checked(&partial_path, stated.as_deref().unwrap_or(&self.sha256)) {
            fs::remove_file(&partial_path).map_err(Error::file(&partial_path))?;
            return Err(match (wrong, stated) {
                (Error::Checksum { found, .. }, Some(stated)) => failed(Failure::Garbled { found, stated }),
                (wrong, _) => wrong,
            });
        }
        fs::rename(&partial_path, path).map_err(Error::file(path))
    }

    /// On a file of its own, since on Windows a lock also keeps its file from being read.
    fn lock(&self) -> Result<File> {
        let name = format!("{}.lock", checksum(format!("{}/{}", self.revision, self.file).as_bytes()));
        let path = cache_folder().join(".locks").join(self.model_folder()).join(name);
        let file = open_in_new_folder(&path)?;
        file.lock().map(|()| file).map_err(Error::file(&path))
    }

    fn model_folder(&self) -> String {
        format!("models--{}", self.source.replace('/', "--"))
    }

    fn within(&self, cache: &Path) -> PathBuf {
        cache.join(self.model_folder()).join("snapshots").join(&self.revision).join(&self.file)
    }
}

fn open_in_new_folder(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| files::open_at_end(path)).map_err(Error::file(path))
}

fn read_checked(path: &Path, sha256: &str) -> Result<Vec<u8>> {
    let bytes = fs::read(path).map_err(Error::file(path))?;
    match (!sha256.is_empty()).then(|| checksum(&bytes)) {
        Some(found) if !found.eq_ignore_ascii_case(sha256) => {
            Err(Error::Checksum { origin: path.display().to_string(), found, wanted: sha256.to_owned() })
        }
        _ => Ok(bytes),
    }
}
