//! Passwords and tokens, in the platform's key store. Where there is none, they lie in files that only the user can
//! read, outside the data folder. So no database or backup ever holds them.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use archive::FileHash;
use keyring::Entry;
use tempfile::NamedTempFile;
use tokio::sync::OnceCell;

use crate::blocking::blocking;
use crate::preferences::config_folder;
use crate::{Error, PacsCredentials, PacsServer, Result};

/// What the key store lists them under.
const SERVICE: &str = "Interval PACS";

fn folder() -> Result<PathBuf> {
    Ok(config_folder()?.join("pacs-credentials"))
}

/// Names the entry or the file. It takes in the address, so that changing that, or restoring someone's archive, sends
/// the credentials nowhere new.
fn key(server: &PacsServer) -> String {
    let authentication = match server.authentication {
        crate::Authentication::None => "None",
        crate::Authentication::Basic => "Basic",
        crate::Authentication::Bearer => "Bearer",
    };
    let key = format!("{}\n{}\n{authentication}", server.name.to_ascii_lowercase(), server.address);
    FileHash::of(key.as_bytes()).to_string()
}

/// A file goes first: it was written when the key store could not be, and is the newer of the two.
pub(super) async fn load(server: &PacsServer) -> Result<PacsCredentials> {
    let (key, address) = (key(server), server.address.clone());
    blocking(move || {
        let stored = fs::read(folder()?.join(&key)).or_else(|_| Entry::new(SERVICE, &key)?.get_secret());
        let remedy = match &stored {
            Ok(_) | Err(keyring::Error::NoEntry) => "Enter them.",
            Err(_) => {
                "If they are in its key store, that is locked or out of reach here. Unlock it, or enter them again."
            }
        };
        let credentials = stored.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        credentials.ok_or_else(|| Error::Invalid(format!("This account has no credentials for {address}. {remedy}")))
    })
    .await
}

/// Returns a warning if they had to go into a file.
pub(super) async fn save(server: &PacsServer, credentials: PacsCredentials) -> Result<Option<String>> {
    let (key, folder) = (key(server), folder()?);
    blocking(move || {
        let bytes = serde_json::to_vec(&credentials).expect("credentials are strings");
        let Err(cause) = put_in_key_store(&key, &bytes) else { return remove_file(&key).map(|()| None) };
        let write = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            // A temporary file is its owner's alone from the start.
            let mut written = NamedTempFile::new_in(&folder)?;
            written.write_all(&bytes)?;
            written.as_file().sync_data()?;
            files::persist(written, &folder.join(&key))
        };
        write().map_err(Error::at(&folder))?;
        let cause = match cause {
            keyring::Error::NoDefaultStore => "there is no key store here".into(),
            cause => format!("the key store did not take it ({cause})"),
        };
        Ok(Some(format!(
            "The password or token is stored unencrypted, in a file that only your account can read, because {cause}."
        )))
    })
    .await
}

/// Forgets those of `server`, unless its `successor` uses them.
pub(super) async fn forget(server: &PacsServer, successor: Option<&PacsServer>) -> Result<()> {
    let forgotten = key(server);
    if server.authentication == crate::Authentication::None || successor.map(key).as_ref() == Some(&forgotten) {
        return Ok(());
    }
    blocking(move || {
        // A key store that is out of reach must not keep a server from being removed.
        let _ = Entry::new(SERVICE, &forgotten).and_then(|entry| entry.delete_credential());
        remove_file(&forgotten)
    })
    .await
}

/// Empties the files into the key store, if there is one. A process tries once, since a locked store asks the user.
pub(super) async fn move_into_key_store() {
    static TRIED: OnceCell<()> = OnceCell::const_new();
    let moving = || {
        for file in fs::read_dir(folder()?).into_iter().flatten().flatten() {
            let key = file.file_name().to_string_lossy().into_owned();
            // A name with a dot is that of a file that is being written.
            let Some(bytes) = fs::read(file.path()).ok().filter(|_| !key.starts_with('.')) else { continue };
            if put_in_key_store(&key, &bytes).is_ok() {
                remove_file(&key)?;
            }
        }
        Ok(())
    };
    // What cannot be moved goes on working where it is.
    TRIED.get_or_init(async || drop(blocking(moving).await)).await;
}

/// Reads it back, since the only other copy is about to go.
fn put_in_key_store(key: &str, bytes: &[u8]) -> keyring::Result<()> {
    let entry = Entry::new(SERVICE, key)?;
    entry.set_secret(bytes)?;
    if entry.get_secret()? == bytes { Ok(()) } else { Err(keyring::Error::NoEntry) }
}

fn remove_file(key: &str) -> Result<()> {
    let path = folder()?.join(key);
    match fs::remove_file(&path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(&path)(error)),
        _ => Ok(()),
    }
}
