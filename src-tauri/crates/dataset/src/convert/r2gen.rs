//! R2Gen's `annotation.json`, the form in which most report generation work shares IU X-ray and MIMIC-CXR.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::{Converted, read_json};
use crate::finder::Finder;
use crate::{Error, Split, Study};

#[derive(Deserialize)]
struct Annotation {
    train: Vec<Entry>,
    #[serde(default, alias = "validate", alias = "valid")]
    val: Vec<Entry>,
    #[serde(default)]
    test: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    report: String,
    image_path: Vec<String>,
}

/// The file has no dates, so each entry is a patient of its own: none can be taken for another's prior.
pub(super) fn convert(annotation: &Path, images: &Path, into: &mut Converted) -> Result<(), Error> {
    let Annotation { train, val, test } = read_json(annotation, "an R2Gen annotation file")?;
    let images = Finder::new(images);
    let mut seen = HashSet::new();
    for (split, entries) in Split::ALL.into_iter().zip([train, val, test]) {
        for Entry { id, report, image_path } in entries {
            if !seen.insert(id.clone()) {
                return Err(Error::in_file(
                    annotation,
                    format!("two entries have the id `{id}`. Remove or rename one."),
                ));
            }
            let Some(image) = image_path.first() else {
                into.leave_out("entries with no image");
                continue;
            };
            let findings = report.split_whitespace().collect::<Vec<_>>().join(" ");
            into.set.studies.push(Study { findings, split, ..Study::new(&id, &id, images.resolve(image)) });
        }
    }
    Ok(())
}
