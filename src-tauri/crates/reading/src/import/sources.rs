//! Turns the paths that the user gave into a list of files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use archive::{Archive, Scratch};
use dataset::DataSet;
use walkdir::WalkDir;

use super::unzip::unzip;
use crate::{ImportNote, ImportSummary};

pub(super) struct Source {
    pub path: PathBuf,
    /// The path as the user knows it: for a zip's entry, the zip's path and the entry's.
    shown: PathBuf,
    /// What to give another import for it to find this file: the file, or its zip.
    pub importable_as: PathBuf,
    /// The user named this very file, so leaving it out is a failure.
    pub named: bool,
    /// A rebuild found it in the store, with no record of its import.
    pub is_stray: bool,
    pub row: Option<TableRow>,
}

/// What a data set says about a file.
pub(super) struct TableRow {
    pub data_set: String,
    /// The data set's folder, as the user knows it.
    pub folder: PathBuf,
    pub study: dataset::Study,
    /// The dates and times in the headers would put its patient's studies in another order than the table's.
    pub overrules_clock: bool,
}

impl Source {
    pub fn note(&self, reason: impl ToString) -> ImportNote {
        note(&self.shown, reason)
    }
}

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<Source>,
    /// What failed or was skipped on the way.
    pub summary: ImportSummary,
    /// Holds the zips' files until the import is over.
    pub unpacked: Vec<Scratch>,
}

/// A zip, and where it was unpacked.
#[derive(Clone, Copy)]
pub(super) struct Unpacked<'a> {
    zip: &'a Path,
    folder: &'a Path,
}

impl Sources {
    pub fn find(paths: &[PathBuf], archive: &Archive) -> Sources {
        let mut sources = Sources::default();
        for path in paths {
            if path.is_dir() {
                sources.add_folder(path, None, archive);
            } else if has_extension(path, "zip") {
                sources.add_zip(path, archive);
            } else if has_extension(path, "csv") || has_extension(path, "tsv") {
                sources.add_table(path, None);
            } else if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("DICOMDIR")) {
                sources.add_dicomdir(path);
            } else {
                sources.files.push(Source { named: true, ..source(path, None) });
            }
        }
        sources
    }

    pub fn add_data_set(&mut self, set: DataSet, within: Option<Unpacked>) {
        let shown = source(&set.folder, within).shown;
        let folder = shown.canonicalize().or_else(|_| std::path::absolute(&shown)).unwrap_or(shown);
        let inside = |study: &dataset::Study| within.is_none_or(|zip| !is_outside(&study.image, zip.folder));
        let overruled = overruled_clocks(&set.studies, inside);
        for (study, overrules_clock) in set.studies.into_iter().zip(overruled) {
            let file = source(&study.image, within);
            if !inside(&study) {
                self.summary
                    .failed
                    .push(file.note("The table names a file outside its zip. Put the image in the zip."));
            } else {
                let row = TableRow { data_set: set.name.clone(), folder: folder.clone(), study, overrules_clock };
                self.files.push(Source { row: Some(row), ..file });
            }
        }
    }

    fn add_folder(&mut self, folder: &Path, within: Option<Unpacked>, archive: &Archive) {
        let own_folder = archive.folder().canonicalize().ok();
        let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Err(error) => self.add_walk_error(&error, folder),
                Ok(entry) if !entry.file_type().is_dir() => self.add_found_file(entry.path(), within, archive),
                Ok(entry) => {
                    if let Some(table) = DataSet::studies_table(entry.path()) {
                        let first = self.files.len();
                        self.add_table(&table, within);
                        self.note_unlisted(entry.path(), first, within);
                        entries.skip_current_dir();
                    } else if entry.depth() > 0 && entry.path().canonicalize().ok() == own_folder {
                        entries.skip_current_dir();
                    }
                }
            }
        }
    }

    /// Tells of the DICOM files in a data set's folder that its table, whose files begin at `first`, does not name.
    fn note_unlisted(&mut self, folder: &Path, first: usize, within: Option<Unpacked>) {
        let found = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
        let mut unlisted: Vec<_> = found.filter(|path| has_extension(path, "dcm") && path.is_file()).collect();
        let listed: HashSet<_> = self.files[first..].iter().map(|file| &file.path).collect();
        unlisted.retain(|path| !listed.contains(path));
        if unlisted.is_empty() || listed.is_empty() {
            return;
        }
        let listed: HashSet<_> = listed.into_iter().filter_map(|path| path.canonicalize().ok()).collect();
        unlisted.retain(|path| path.canonicalize().is_ok_and(|path| !listed.contains(&path)));
        let others =
            if unlisted.len() > 1 { format!(", nor {} more like it", unlisted.len() - 1) } else { String::new() };
        let reason =
            format!("The data set's table does not name this file{others}. Add a row, or import it by its own path.");
        self.summary.skipped.extend(unlisted.first().map(|path| source(path, within).note(reason)));
    }

    fn add_walk_error(&mut self, error: &walkdir::Error, folder: &Path) {
        let path = error.path().unwrap_or(folder);
        match error.io_error() {
            Some(cause) => {
                self.summary.failed.push(note(path, format!("It cannot be read: {cause}. Check its permissions.")))
            }
            None => self.summary.skipped.push(note(path, "This link leads back to a folder that holds it.")),
        }
    }

    fn add_found_file(&mut self, path: &Path, within: Option<Unpacked>, archive: &Archive) {
        match (has_extension(path, "zip"), within) {
            (false, _) => self.files.push(source(path, within)),
            (true, None) => self.add_zip(path, archive),
            (true, Some(_)) => {
                self.summary
                    .skipped
                    .push(source(path, within).note("A zip inside a zip is not opened. Unpack the outer one."));
            }
        }
    }

    fn add_table(&mut self, table: &Path, within: Option<Unpacked>) {
        match DataSet::open_studies(table) {
            Ok(set) => self.add_data_set(set, within),
            Err(error) => {
                let shown = source(table, within).shown;
                let reason = error.to_string().replace(&*table.to_string_lossy(), &shown.to_string_lossy());
                self.summary.failed.push(note(&shown, reason));
            }
        }
    }

    fn add_dicomdir(&mut self, index: &Path) {
        let listed = imaging::dicomdir_files(index).unwrap_or_else(|error| {
            self.summary.failed.push(note(index, error));
            Vec::new()
        });
        for file in listed {
            match file {
                Ok(path) => self.files.push(source(&path, None)),
                Err(name) => {
                    let reason = format!(
                        "It lists {name:?}, which is missing or outside its folder. Copy the whole disc again."
                    );
                    self.summary.failed.push(note(index, reason));
                }
            }
        }
    }

    fn add_zip(&mut self, zip: &Path, archive: &Archive) {
        let scratch = match archive.store().scratch_folder() {
            Ok(scratch) => scratch,
            Err(error) => return self.summary.failed.push(note(zip, error)),
        };
        // A data set at the zip's top is named after the zip.
        let folder = scratch
            .path()
            .join(zip.file_stem().filter(|stem| !matches!(stem.to_str(), Some("." | ".."))).unwrap_or("zip".as_ref()));
        match unzip(zip, &folder) {
            Ok(refused) => {
                self.summary.failed.extend(refused);
                self.add_folder(&folder, Some(Unpacked { zip, folder: &folder }), archive);
                self.unpacked.push(scratch);
            }
            Err(reason) => self.summary.failed.push(note(zip, reason)),
        }
    }
}

/// For each row. Only the headers of studies that nothing but their `order` tells apart are read.
fn overruled_clocks(studies: &[dataset::Study], may_read: impl Fn(&dataset::Study) -> bool) -> Vec<bool> {
    let mut days = HashMap::<_, Vec<usize>>::new();
    for (row, study) in studies.iter().enumerate().filter(|(_, study)| study.order.is_some()) {
        days.entry((&study.patient_id, study.date)).or_default().push(row);
    }
    let clock = |study: &dataset::Study| {
        let is_plain = ["png", "jpg", "jpeg"].iter().any(|ending| has_extension(&study.image, ending));
        let bytes = (!is_plain && may_read(study)).then(|| imaging::read_file(&study.image).ok())??;
        let context = imaging::context(&bytes).ok()?.filter(|it| it.patient.id.as_ref() == Some(&study.patient_id));
        let imaging::Study { date, time, .. } = context?.study;
        date.filter(|&date| study.date.is_none_or(|listed| listed == date)).map(|date| (date, time))
    };
    let mut overruled = vec![false; studies.len()];
    for mut rows in days.into_values().filter(|rows| rows.len() > 1) {
        rows.sort_by_key(|&row| studies[row].order);
        if !rows.iter().filter_map(|&row| clock(&studies[row])).is_sorted() {
            rows.into_iter().for_each(|row| overruled[row] = true);
        }
    }
    overruled
}

fn source(path: &Path, within: Option<Unpacked>) -> Source {
    let shown = within.and_then(|unpacked| Some(unpacked.zip.join(path.strip_prefix(unpacked.folder).ok()?)));
    Source {
        path: path.to_owned(),
        shown: shown.unwrap_or_else(|| path.to_owned()),
        importable_as: within.map_or(path, |unpacked| unpacked.zip).to_owned(),
        named: false,
        is_stray: false,
        row: None,
    }
}

pub(super) fn note(path: &Path, reason: impl ToString) -> ImportNote {
    ImportNote { path: path.display().to_string(), reason: reason.to_string() }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn is_outside(path: &Path, folder: &Path) -> bool {
    matches!((path.canonicalize(), folder.canonicalize()), (Ok(path), Ok(folder)) if !path.starts_with(&folder))
}
