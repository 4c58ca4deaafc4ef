//! The files that a disc's index lists (PS3.3 F.3).

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use dicom_dictionary_std::tags;

use super::DicomFile;
use crate::{Error, read_file};

/// Each listed file once: its path, or `Err` with its name as listed when it is not under the DICOMDIR's folder.
///
/// Names are matched against what the folders hold and links are not followed, so no path can lead elsewhere.
pub fn dicomdir_files(dicomdir: &Path) -> Result<Vec<Result<PathBuf, String>>, Error> {
    let bytes = read_file(dicomdir)?;
    let file = DicomFile::parse(&bytes)?;
    let index = file.data_set()?;
    let root = dicomdir.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (mut disc, mut seen) = (Disc::default(), HashSet::new());
    Ok(index
        .items(tags::DIRECTORY_RECORD_SEQUENCE)
        .iter()
        .filter_map(|record| record.text(tags::REFERENCED_FILE_ID))
        .filter(|listed| seen.insert(listed.clone()))
        .map(|listed| disc.find(root, &listed).ok_or(listed))
        .collect())
}

/// The entries of each folder visited, by their own names and by their plain names.
#[derive(Default)]
struct Disc(HashMap<PathBuf, HashMap<String, PathBuf>>);

impl Disc {
    fn find(&mut self, root: &Path, listed: &str) -> Option<PathBuf> {
        let path = listed.split(['\\', '/']).map(str::trim).try_fold(root.to_owned(), |folder, name| {
            let entries = self.0.entry(folder).or_insert_with_key(|folder| entries(folder));
            entries.get(name).or_else(|| entries.get(&plain_name(name))).cloned()
        })?;
        path.is_file().then_some(path)
    }
}

fn entries(folder: &Path) -> HashMap<String, PathBuf> {
    let mut entries = HashMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
            let name = entry.file_name().to_string_lossy().into_owned();
            entries.entry(plain_name(&name)).or_insert_with(|| entry.path());
            entries.insert(name, entry.path());
        }
    }
    entries
}

/// Mounting a disc may change the case of its names, and may show ISO 9660's dot and version number.
/// Some programs also give each file an extension that the index cannot hold.
fn plain_name(name: &str) -> String {
    let name = name.trim_end_matches(";1").trim_end_matches('.').to_uppercase();
    [".DCM", ".DICOM", ".IMA"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(&name).to_owned()
}
