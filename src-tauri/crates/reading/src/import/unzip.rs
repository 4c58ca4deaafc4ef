//! Unpacks a zip into one folder, as plain files and within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use imaging::MAX_FILE_BYTES;
use zip::ZipArchive;

use super::sources::note;
use crate::ImportNote;

const MAX_ENTRIES: usize = 200_000;
/// Any zip may expand to this much, and a large one to `MAX_RATIO` times its size. Radiographs reach about four.
const FREE_EXPANSION: u64 = 1 << 30;
const MAX_RATIO: u64 = 100;

/// Returns the entries that were refused, or why the whole zip was.
pub(super) fn unzip(path: &Path, into: &Path) -> Result<Vec<ImportNote>, String> {
    let unreadable = |cause: &dyn std::fmt::Display| format!("The zip cannot be read: {cause}. Copy or make it again.");
    let packed = fs::metadata(path).map_err(|cause| unreadable(&cause))?;
    if !packed.is_file() {
        return Err(unreadable(&"it is not a file"));
    }
    let file = File::open(path).map_err(|cause| unreadable(&cause))?;
    let mut zip = ZipArchive::new(BufReader::new(file)).map_err(|cause| unreadable(&cause))?;
    if zip.len() > MAX_ENTRIES {
        return Err(format!(
            "The zip has more than the limit of {MAX_ENTRIES} entries. Unpack it and import the folder."
        ));
    }
    // No entry is read past the size it states, so the stated sizes bound the work.
    let sizes = (0..zip.len()).filter_map(|index| Some(zip.by_index_data(index).ok()?.size()));
    let expanded = sizes.filter(|&size| size <= MAX_FILE_BYTES).sum::<u64>();
    if expanded > FREE_EXPANSION.max(packed.len().saturating_mul(MAX_RATIO)) {
        return Err(format!(
            "The zip expands to {} MiB, past the limit of {MAX_RATIO} times its size. \
             If you trust it, unpack it and import the folder.",
            expanded >> 20
        ));
    }

    fs::create_dir_all(into).map_err(|cause| unwritable(&cause))?;
    let mut refused = Vec::new();
    for index in 0..zip.len() {
        let name = zip.by_index_data(index).and_then(|entry| Ok(entry.name()?.into_owned())).unwrap_or_default();
        match unpack_entry(&mut zip, index, into) {
            Ok(()) => {}
            Err(Fault::Entry(reason)) => refused.push(note(format!("{}/{name}", path.display()).as_ref(), reason)),
            Err(Fault::Disk(cause)) => return Err(unwritable(&cause)),
        }
    }
    Ok(refused)
}

enum Fault {
    Entry(String),
    Disk(io::Error),
}

fn unwritable(cause: &io::Error) -> String {
    format!("The zip cannot be unpacked into the data folder: {cause}. Free some space and import it again.")
}

fn unpack_entry(zip: &mut ZipArchive<BufReader<File>>, index: usize, into: &Path) -> Result<(), Fault> {
    let broken = |cause: &dyn std::fmt::Display| {
        Fault::Entry(format!(
            "This entry cannot be unpacked: {cause}. Unpack the zip with another program and import the folder."
        ))
    };
    let entry = zip.by_index(index).map_err(|cause| broken(&cause))?;
    if entry.is_dir() {
        return Ok(());
    }
    if !entry.is_file() {
        return Err(Fault::Entry("It is a link, so it was not unpacked. Put the file itself in the zip.".into()));
    }
    let Some(name) = entry.enclosed_name() else {
        return Err(Fault::Entry("Its path leads out of the zip, so it was not unpacked. Make the zip again.".into()));
    };
    let size = entry.size();
    if size > MAX_FILE_BYTES {
        return Err(Fault::Entry(imaging::Limit::InflatedSize.to_string()));
    }
    let mut bytes = Vec::new();
    // One byte more, so that the checksum at the end is read and an understated size shows.
    entry.take(size + 1).read_to_end(&mut bytes).map_err(|cause| broken(&cause))?;
    if bytes.len() as u64 != size {
        return Err(broken(&"it is not the size it states"));
    }
    let target = into.join(name);
    let file = target.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&target));
    io::Write::write_all(&mut file.map_err(|cause| broken(&cause))?, &bytes).map_err(Fault::Disk)
}
