//! Finds the files that a table names, when the table was written on a system with other path rules.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use unicode_normalization::UnicodeNormalization;

pub(crate) struct Finder<'a> {
    folder: &'a Path,
    /// Each listed folder's entries by their [`comparable`] names.
    listings: Mutex<HashMap<PathBuf, HashMap<String, OsString>>>,
}

impl<'a> Finder<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Finder { folder, listings: Mutex::default() }
    }

    /// The file that `written` means or, when there is none, the place where it should be.
    pub fn resolve(&self, written: &str) -> PathBuf {
        let slashed = written.replace('\\', "/");
        let plain: PathBuf = self.folder.join(&slashed).components().collect();
        if plain.exists() {
            return plain;
        }
        let parts: Vec<_> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        // An absolute path from another machine ends with the path inside the folder.
        let absolute = slashed.starts_with('/') || parts.first().is_some_and(|drive| drive.ends_with(':'));
        if slashed.starts_with('/')
            && let Some(path) = self.find(&[&["/"], &parts[..]].concat())
        {
            return path;
        }
        let own_name = self.folder.file_name().unwrap_or_default();
        let inside = match parts.iter().rposition(|part| own_name.eq_ignore_ascii_case(part)) {
            Some(own) if absolute => own + 1..own + 2,
            // The last folder must match too: a bare file name could be another patient's.
            None if absolute => 1..parts.len().saturating_sub(1),
            _ => 0..1,
        };
        inside.filter(|&start| start < parts.len()).find_map(|start| self.find(&parts[start..])).unwrap_or(plain)
    }

    /// Follows `parts` down from the data set's folder.
    pub fn find(&self, parts: &[&str]) -> Option<PathBuf> {
        parts.iter().try_fold(self.folder.to_owned(), |parent, part| {
            let exact = parent.join(part);
            if exact.exists() {
                return Some(exact);
            }
            let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
            let listing = listings.entry(parent.clone()).or_insert_with(|| {
                let names = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                names.map(|name| (comparable(&name.to_string_lossy()), name)).collect()
            });
            listing.get(&comparable(part)).map(|name| parent.join(name))
        })
    }
}

/// Windows and macOS ignore letter case, and macOS also how an accent is encoded.
fn comparable(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}
