//! Imports what appears in the watched folder, which is only read. It is polled, since a network share sends no
//! notifications.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use archive::FileHash;
use walkdir::{DirEntry, WalkDir};

use super::CORRECTION_WAITS;
use crate::blocking::blocking;
use crate::import::Came;
use crate::{Error, ImportNote, Pacs, Result};

/// A file is taken when two looks in a row find it the same.
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// How programs name a file until it is whole.
const UNFINISHED: [&str; 4] = ["part", "partial", "tmp", "crdownload"];

impl Pacs {
    /// Watches the folder of the settings, if any, until they name another.
    pub(super) async fn watch_folder(&self) -> Result<()> {
        let Some(folder) = self.receiver().await?.watched_folder else { return Ok(()) };
        let mut done: HashSet<_> = self.archive.watched_files().await?.into_iter().collect();
        let (mut last_look, mut early_reports, mut told) = (HashSet::new(), HashSet::new(), HashSet::new());
        while self.receiver().await?.watched_folder.as_ref() == Some(&folder) {
            let (watched, own) = (folder.clone(), self.archive.folder().to_owned());
            let mut files = blocking(move || look(&watched, &own)).await?;
            files.retain(|(_, digest)| !done.contains(digest) && !early_reports.contains(digest));
            for (path, digest) in files.iter().filter(|(_, digest)| last_look.contains(digest)) {
                let summary = self.importer.import_arrivals(vec![path.clone()], Came::Unasked).await?;
                if summary.cancelled {
                    continue;
                }
                // A report that is early is tried again and again, and told of once for each reason.
                for ImportNote { path, reason } in summary.skipped.iter().chain(&summary.conflicts) {
                    if !summary.report_awaits_images || told.insert((digest.clone(), reason.clone())) {
                        self.tell(Err(format!("{path}: {reason}")));
                    }
                }
                let is_filed = summary.imported + summary.duplicates + summary.reports > 0;
                if summary.report_awaits_images && !is_filed && summary.failed.is_empty() {
                    early_reports.insert(digest.clone());
                    continue;
                }
                // A file that failed is tried again at the next start too, since the fault may not have been its own.
                done.insert(digest.clone());
                for ImportNote { path, reason } in &summary.failed {
                    self.tell(Err(format!("{path}: {reason}")));
                }
                if summary.failed.is_empty() {
                    self.archive.note_watched_file(digest).await?;
                }
                if !summary.corrections.is_empty() {
                    self.tell(Ok(format!("{}: {CORRECTION_WAITS}", path.display())));
                }
                if summary.imported + summary.reports > 0 {
                    early_reports.clear();
                    self.tell(Ok(format!("Imported {}.", path.display())));
                }
            }
            last_look = files.into_iter().map(|(_, digest)| digest).collect();
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        Ok(())
    }
}

/// Each file, with a digest of its path, size and time.
fn look(folder: &Path, data_folder: &Path) -> Result<Vec<(PathBuf, FileHash)>> {
    let unreadable =
        |cause| Error::Invalid(format!("The watched folder {folder:?} cannot be read ({cause}). Is it mounted?"));
    let folder = fs::read_dir(folder).and_then(|_| folder.canonicalize()).map_err(unreadable)?;
    let data_folder = data_folder.canonicalize().map_err(Error::at(data_folder))?;
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !entry.path().starts_with(&data_folder) && !is_passed_over(entry));
    let files = entries.flatten().filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        let changed = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let stamp = format!("{} {changed} {}", metadata.len(), entry.path().display());
        Some((entry.into_path(), FileHash::of(stamp.as_bytes())))
    });
    Ok(files.collect())
}

/// A DICOMDIR may come before the files that it lists, which are found without it.
fn is_passed_over(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    name.starts_with('.')
        || name == "dicomdir"
        || name.rsplit_once('.').is_some_and(|(_, end)| UNFINISHED.contains(&end))
}
