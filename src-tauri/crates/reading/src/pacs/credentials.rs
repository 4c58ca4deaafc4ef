//! Passwords and tokens, in the platform's key store. Where there is none, they are in no file: they are entered for
//! one run, or read from the environment. So no database or backup ever holds them.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use archive::FileHash;
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::sync::OnceCell;

use super::key_store;
use crate::blocking::blocking;
use crate::preferences::config_folder;
use crate::{Authentication, Error, Pacs, PacsCredentials, PacsServer, Result};

const ERASED: &str = "A PACS password or token lay unencrypted in a file, and no key store would take it, so it has been \
                      erased. It works until Interval ends. After that, enter it when asked, or set the variable \
                      INTERVAL_PACS_SECRET_NAME, where NAME is the server's.";

/// Those that the key store would not take, by [`key`], until the process ends.
static ENTERED: LazyLock<Mutex<HashMap<String, PacsCredentials>>> = LazyLock::new(Mutex::default);

/// Has a file for each server whose secret is not in the key store. It holds the user's name and an empty secret.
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

impl Pacs {
    /// The environment variable that holds a server's password or token where the key store does not.
    pub fn secret_variable(server: &str) -> String {
        let name = server.trim().to_uppercase().replace(|letter: char| !letter.is_alphanumeric(), "_");
        format!("INTERVAL_PACS_SECRET_{name}")
    }

    /// Calls `ask` for a password or token that is neither in the key store nor in the environment, and keeps the
    /// answer until the process ends.
    pub fn ask_for_secret(&self, server: &PacsServer, ask: impl FnOnce() -> io::Result<String>) -> io::Result<()> {
        if let Some(unkept) = outside_key_store(server).filter(|known| known.secret.is_empty()) {
            let secret = ask()?;
            ENTERED.lock().insert(key(server), PacsCredentials { secret, ..unkept });
        }
        Ok(())
    }

    /// Takes the secrets that an earlier release wrote into files out of them, and into the key store if there is one.
    /// Returns a warning if there is none. A process tries once, since a locked store asks the user.
    pub async fn secure_credentials(&self) -> Option<&'static str> {
        static ERASED_ANY: OnceCell<bool> = OnceCell::const_new();
        let moving = || {
            let mut erased = false;
            for file in fs::read_dir(folder()?).into_iter().flatten().flatten() {
                let key = file.file_name().to_string_lossy().into_owned();
                let Some(stored) = read_file(&key).filter(|stored| !stored.secret.is_empty()) else { continue };
                // A name with a dot is that of a file whose writing was cut short.
                match key.starts_with('.') {
                    true => remove_file(&key)?,
                    false => erased |= keep(&key, stored)?.is_some(),
                }
            }
            Ok(erased)
        };
        let securing = async || {
            let moved = blocking(moving).await.map_err(|error| error.to_string());
            match &moved {
                Ok(false) => {}
                Ok(true) => self.tell(Err(ERASED.into())),
                Err(problem) => self.tell(Err(problem.clone())),
            }
            moved == Ok(true)
        };
        ERASED_ANY.get_or_init(securing).await.then_some(ERASED)
    }
}

/// `None` for a server whose credentials went into the key store. The secret is empty if it is not to be had.
fn outside_key_store(server: &PacsServer) -> Option<PacsCredentials> {
    let key = key(server);
    let entered = ENTERED.lock().get(&key).cloned();
    let secret = || env::var(Pacs::secret_variable(&server.name)).unwrap_or_default();
    entered.or_else(|| Some(PacsCredentials { secret: secret(), ..read_file(&key)? }))
}

pub(super) async fn load(server: &PacsServer) -> Result<PacsCredentials> {
    let server = server.clone();
    blocking(move || {
        let address = &server.address;
        match outside_key_store(&server) {
            Some(known) if !known.secret.is_empty() => return Ok(known),
            Some(_) => {
                return Err(Error::Invalid(format!(
                    "No key store holds the password or token for {address}. Enter it again, or set {}.",
                    Pacs::secret_variable(&server.name)
                )));
            }
            None => {}
        }
        let stored = key_store::get(&key(&server));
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

/// Returns a warning if they last only as long as the process.
pub(super) async fn save(server: &PacsServer, credentials: PacsCredentials) -> Result<Option<String>> {
    let (key, variable) = (key(server), Pacs::secret_variable(&server.name));
    let refusal = blocking(move || keep(&key, credentials)).await?;
    Ok(refusal.map(|cause| {
        let cause = match cause {
            keyring::Error::NoDefaultStore => "there is no key store here".into(),
            cause => format!("the key store did not take it ({cause})"),
        };
        format!("The password or token is not stored, because {cause}. Enter it each time Interval starts, or set {variable}.")
    }))
}

/// In the key store, or else in memory. Returns why the key store would not have them.
fn keep(key: &str, credentials: PacsCredentials) -> Result<Option<keyring::Error>> {
    let encode = |credentials: &PacsCredentials| serde_json::to_vec(credentials).expect("credentials are strings");
    let Err(cause) = key_store::put(key, &encode(&credentials)) else { return remove_file(key).map(|()| None) };
    let (folder, without_secret) = (folder()?, PacsCredentials { secret: String::new(), ..credentials.clone() });
    ENTERED.lock().insert(key.to_owned(), credentials);
    let write = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        // A temporary file is its owner's alone from the start.
        let mut written = NamedTempFile::new_in(&folder)?;
        written.write_all(&encode(&without_secret))?;
        written.as_file().sync_data()?;
        files::persist(written, &folder.join(key))
    };
    write().map_err(Error::at(&folder))?;
    Ok(Some(cause))
}

/// Forgets those of `server`, unless its `successor` uses them.
pub(super) async fn forget(server: &PacsServer, successor: Option<&PacsServer>) -> Result<()> {
    let forgotten = key(server);
    if server.authentication == Authentication::None || successor.map(key).as_ref() == Some(&forgotten) {
        return Ok(());
    }
    blocking(move || {
        // A key store that is out of reach must not keep a server from being removed.
        let _ = key_store::remove(&forgotten);
        remove_file(&forgotten)
    })
    .await
}

fn read_file(key: &str) -> Option<PacsCredentials> {
    serde_json::from_slice(&fs::read(folder().ok()?.join(key)).ok()?).ok()
}

/// And whatever was entered in its place.
fn remove_file(key: &str) -> Result<()> {
    ENTERED.lock().remove(key);
    let path = folder()?.join(key);
    match fs::remove_file(&path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(&path)(error)),
        _ => Ok(()),
    }
}
