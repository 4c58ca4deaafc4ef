//! The files of the trainer's cache. Each can be made again, so none is synced, and a damaged one counts as missing.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Fewer texts are worked through in a second or two.
const TEXTS_WORTH_AN_ENTRY: usize = 5000;

/// Renamed into place, so that a killed run leaves no half of an entry. Returns its length.
pub fn store(entry: &Path, bytes: &[u8]) -> nn::Result<usize> {
    let store = || {
        let mut file = tempfile::NamedTempFile::new_in(entry.parent().unwrap_or(entry))?;
        file.write_all(bytes)?;
        files::persist(file, entry).map(|()| bytes.len())
    };
    store().map_err(nn::Error::file(entry))
}

/// Each entry's bytes, or none. A disk answers many requests in the time of one, so the readers are not counted in cores.
pub fn read_together(entries: &[PathBuf]) -> Vec<Vec<u8>> {
    const READERS: usize = 16;
    let (mut all, share) = (vec![Vec::new(); entries.len()], entries.len().div_ceil(READERS).max(1));
    std::thread::scope(|scope| {
        for (entries, bytes) in entries.chunks(share).zip(all.chunks_mut(share)) {
            scope.spawn(move || {
                entries.iter().zip(bytes).for_each(|(entry, bytes)| *bytes = fs::read(entry).unwrap_or_default());
            });
        }
    });
    all
}

/// What the cache holds is derived from patients' data.
pub fn create_private_folder(folder: &Path) -> nn::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(nn::Error::file(folder))
}

/// What `make` gives, kept in `folder` under `name`, which must change whenever that would.
pub fn remembered<T: Serialize + DeserializeOwned, E: From<nn::Error>>(
    folder: &Path,
    name: Sha256,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let entry = folder.join(hex::encode(name.finalize())).with_extension("kept");
    // Damaged JSON often still parses, so each entry ends in its digest.
    let is_sound = |(json, digest): &(&[u8], &[u8; 32])| Sha256::digest(json)[..] == digest[..];
    let bytes = fs::read(&entry).unwrap_or_default();
    if let Some(known) = bytes.split_last_chunk().filter(is_sound).and_then(|it| serde_json::from_slice(it.0).ok()) {
        return Ok(known);
    }
    let made = make()?;
    let json = serde_json::to_vec(&made).unwrap_or_default();
    store(&entry, &[&json[..], &Sha256::digest(&json)[..]].concat())?;
    Ok(made)
}

/// What `make` gives for `texts`, kept in `cache` if they are many. Only this build of the program finds it again,
/// and only with the same terms, since another may read them differently.
pub fn of_texts<T: Serialize + DeserializeOwned>(
    cache: &Path,
    what: &str,
    texts: &[String],
    make: impl FnOnce() -> nn::Result<T>,
) -> nn::Result<T> {
    let build = || std::env::current_exe()?.metadata().and_then(|program| Ok((program.len(), program.modified()?)));
    let (true, Ok(build)) = (texts.len() >= TEXTS_WORTH_AN_ENTRY, build()) else { return make() };
    let start = Sha256::new().chain_update(serde_json::json!([what, build, language::Terms::site_text()]).to_string());
    let name = texts.iter().fold(start, |name, text| name.chain_update(text.len().to_le_bytes()).chain_update(text));
    let folder = cache.join("texts");
    create_private_folder(&folder)?;
    remembered(&folder, name, make)
}
