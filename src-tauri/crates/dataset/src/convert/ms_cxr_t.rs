//! MS-CXR-T: radiologists' progression labels for pairs of MIMIC-CXR images.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use clinical::Finding;

use super::{Converted, mimic};
use crate::{Error, Pair, Study, Table};

fn progression_columns() -> Vec<(Finding, String)> {
    Finding::ALL.into_iter().filter_map(|it| Some((it, format!("{}_progression", it.row().ms_cxr_t?)))).collect()
}

fn open(table: &Path) -> Result<Table, Error> {
    let columns = progression_columns();
    let labels = columns.iter().map(|(_, column)| column.as_str());
    Table::open(table, &["dicom_id", "previous_dicom_id", "subject_id"].into_iter().chain(labels).collect::<Vec<_>>())
}

pub(super) fn patients(table: &Path) -> Result<HashSet<String>, Error> {
    open(table)?.rows().map(|row| row.id("subject_id").map(str::to_owned)).collect()
}

/// The labels were given to particular images, so each image is a study, named by its `dicom_id`.
pub(super) fn convert(table: &Path, mimic: &Path, into: &mut Converted) -> Result<(), Error> {
    let (table, images) = (open(table)?, mimic::images(mimic)?);
    let (mut studies, columns) = (BTreeMap::new(), progression_columns());
    for row in table.rows() {
        let mut study = |column| {
            // The table gives the image's path under `files/`, without its extension.
            let id = row.required(column)?.rsplit(['/', '\\']).next().unwrap_or_default();
            let unknown =
                || row.error(format!("image `{id}` is not in MIMIC-CXR-JPG's metadata. Use the whole table."));
            studies.insert(id, Study { study_id: id.to_owned(), ..images.get(id).ok_or_else(unknown)?.clone() });
            Ok::<_, Error>(id)
        };
        let (prior, current) = (study("previous_dicom_id")?, study("dicom_id")?);
        for &(finding, ref column) in columns.iter().filter(|(_, column)| row.optional(column).is_some()) {
            let (prior, current) = (prior.to_owned(), current.to_owned());
            into.set.pairs.push(Pair { prior, current, finding, progression: row.word(column)?, position: None });
        }
    }
    into.set.studies.extend(studies.into_values());
    Ok(())
}
