//! Secrets of any length in the platform's key store. A long one is spread over several entries.

use keyring::{Entry, Error, Result};

/// What the key store lists them under.
const SERVICE: &str = "Interval PACS";
/// Windows' Credential Manager takes no more, and many tokens are longer.
const ENTRY_BYTES: usize = 2560;

fn entry(key: &str, part: usize) -> Result<Entry> {
    if part == 0 { Entry::new(SERVICE, key) } else { Entry::new(SERVICE, &format!("{key}-{part}")) }
}

pub(super) fn get(key: &str) -> Result<Vec<u8>> {
    let mut secret = entry(key, 0)?.get_secret()?;
    let mut parts = 1;
    while secret.len() == parts * ENTRY_BYTES {
        match entry(key, parts)?.get_secret() {
            Err(Error::NoEntry) => break,
            part => secret.extend(part?),
        }
        parts += 1;
    }
    Ok(secret)
}

/// Reads it back, since there will be no other copy.
pub(super) fn put(key: &str, secret: &[u8]) -> Result<()> {
    for (part, bytes) in secret.chunks(ENTRY_BYTES).enumerate() {
        entry(key, part)?.set_secret(bytes)?;
    }
    remove_from(key, secret.len().div_ceil(ENTRY_BYTES))?;
    if get(key)? == secret { Ok(()) } else { Err(Error::NoEntry) }
}

pub(super) fn remove(key: &str) -> Result<()> {
    remove_from(key, 0)
}

fn remove_from(key: &str, first: usize) -> Result<()> {
    match (first..).try_for_each(|part| entry(key, part)?.delete_credential()) {
        Err(Error::NoEntry) => Ok(()),
        failure => failure,
    }
}
