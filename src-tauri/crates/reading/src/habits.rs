//! The keys, the macros and the use of the models that a reader has chosen.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use archive::Archive;

use crate::reader::Reader;
use crate::report::check_length;
use crate::{Error, Habits, Macro, Replacement, Result};

/// Several times what the most text that macros may hold takes up.
const MAX_FILE_BYTES: u64 = 2_000_000;

/// The habits of whoever is at the workstation.
#[derive(Clone)]
pub struct ReaderHabits {
    archive: Archive,
    reader: Reader,
}

impl ReaderHabits {
    pub(crate) fn new(archive: &Archive, reader: &Reader) -> ReaderHabits {
        ReaderHabits { archive: archive.clone(), reader: reader.clone() }
    }

    pub async fn get(&self) -> Result<Habits> {
        Ok(self.archive.habits(&self.reader.name().await?).await?)
    }

    pub async fn save(&self, habits: &Habits) -> Result<()> {
        check_length(habits.macros.iter().flat_map(|it| [&it.name, &it.text]))?;
        let mut names = HashSet::new();
        for Macro { name, .. } in &habits.macros {
            if name.is_empty() || !name.chars().all(char::is_alphanumeric) {
                return Err(Error::Invalid(format!(
                    "A macro cannot be called {name:?}. Use one word, of letters and digits."
                )));
            }
            if !names.insert(name.to_lowercase()) {
                return Err(Error::Invalid(format!("Two macros are called {name:?}. Rename one.")));
            }
        }
        Ok(self.archive.save_habits(&self.reader.name().await?, habits).await?)
    }

    pub async fn export_macros(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(&self.get().await?.macros).expect("macros are only text");
        Replacement::write(path, &json).and_then(Replacement::finish).map_err(Error::at(path))
    }

    /// Adds the file's macros. One that would replace another of the reader's is refused, with all the rest.
    pub async fn import_macros(&self, path: &Path) -> Result<()> {
        let invalid = |cause: &str| Error::Invalid(format!("{path:?} {cause}. Choose a file of exported macros."));
        if fs::metadata(path).map_err(Error::at(path))?.len() > MAX_FILE_BYTES {
            return Err(invalid("is larger than 2 MB"));
        }
        let bytes = fs::read(path).map_err(Error::at(path))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(invalid("is not saved as UTF-8"));
        }
        let mut added: Vec<Macro> =
            serde_json::from_str(&text).map_err(|cause| invalid(&format!("holds no macros ({cause})")))?;
        let mut habits = self.get().await?;
        added.retain(|new| !habits.macros.contains(new));
        habits.macros.extend(added);
        self.save(&habits).await
    }
}
