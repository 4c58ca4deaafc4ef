//! Passwords and tokens, in files that only the user can read. They lie outside the data folder, so no database or
//! backup holds them.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use archive::FileHash;
use tempfile::NamedTempFile;

use crate::preferences::config_folder;
use crate::{Error, PacsCredentials, PacsServer, Result};

fn folder() -> Result<PathBuf> {
    Ok(config_folder()?.join("pacs-credentials"))
}

/// Named after the address too, so that changing it, or restoring someone's archive, sends them nowhere new.
fn file(server: &PacsServer) -> Result<PathBuf> {
    let key = format!("{}\n{}\n{:?}", server.name.to_ascii_lowercase(), server.address, server.authentication);
    Ok(folder()?.join(FileHash::of(key.as_bytes()).to_string()))
}

pub(super) fn load(server: &PacsServer) -> Result<PacsCredentials> {
    let stored = fs::read(file(server)?).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    stored.ok_or_else(|| Error::Invalid(format!("This account has no credentials for {}. Enter them.", server.address)))
}

pub(super) fn save(server: &PacsServer, credentials: &PacsCredentials) -> Result<()> {
    let (folder, file) = (folder()?, file(server)?);
    let write = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        // A temporary file is its owner's alone from the start.
        let mut written = NamedTempFile::new_in(&folder)?;
        written.write_all(&serde_json::to_vec(credentials)?)?;
        written.as_file().sync_data()?;
        written.persist(&file)?;
        Ok(())
    };
    write().map_err(Error::at(&folder))
}

/// Forgets those of `server`, unless its `successor` uses them.
pub(super) fn forget(server: &PacsServer, successor: Option<&PacsServer>) -> Result<()> {
    let path = file(server)?;
    if path.exists() && successor.map(file).transpose()?.as_ref() != Some(&path) {
        fs::remove_file(&path).map_err(Error::at(&path))?;
    }
    Ok(())
}
