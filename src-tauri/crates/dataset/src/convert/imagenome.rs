//! Chest ImaGenome: comparisons between a patient's MIMIC-CXR studies, region by region.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use clinical::{Finding, Progression};
use serde::Deserialize;

use super::{Converted, Progress, files_ending, mimic, read_json};
use crate::{Error, Pair};

#[derive(Deserialize)]
struct SceneGraph {
    #[serde(default)]
    relationships: Vec<Relationship>,
}

/// One region of the current image (the subject) against the same region of the prior (the object).
#[derive(Deserialize)]
struct Relationship {
    subject_id: String,
    object_id: String,
    bbox_name: String,
    relationship_names: Vec<String>,
    attributes: Vec<String>,
}

/// What the sentences of a report say of each prior study, current study, finding and position.
type Claims<'a> = BTreeMap<(&'a str, &'a str, Finding, Option<String>), BTreeSet<Progression>>;

pub(super) fn convert(
    scene_graphs: &Path,
    mimic: &Path,
    reports: &Path,
    held_out_patients: &HashSet<String>,
    into: &mut Converted,
    progress: Progress,
) -> Result<(), Error> {
    let files = files_ending(scene_graphs, "_SceneGraph.json")?;
    let images = mimic::images(mimic)?;
    let mut claims = Claims::new();
    for (done, file) in files.iter().enumerate() {
        progress(done, files.len());
        for relationship in read_json::<SceneGraph>(file, "a Chest ImaGenome scene graph")?.relationships {
            // A region's id is its image's `dicom_id`, an underscore and its name.
            let image = |region: &str| images.get(region.split('_').next()?);
            match (image(&relationship.object_id), image(&relationship.subject_id)) {
                (Some(_), Some(current)) if held_out_patients.contains(&current.patient_id) => {
                    into.leave_out("comparisons of MS-CXR-T's patients");
                }
                (Some(prior), Some(current))
                    if prior.patient_id == current.patient_id && prior.study_id != current.study_id =>
                {
                    claim(&mut claims, &prior.study_id, &current.study_id, &relationship);
                }
                _ => into.leave_out("comparisons that are not between two MIMIC-CXR studies of one patient"),
            }
        }
    }

    let compared: HashSet<_> = claims.keys().flat_map(|&(prior, current, ..)| [prior, current]).collect();
    let mut studies = mimic::frontal_studies(&images, into);
    studies.retain(|study| compared.contains(study.study_id.as_str()));
    let studies = mimic::described(studies, mimic, reports, into, progress)?;
    let kept: HashSet<_> = studies.iter().map(|study| study.study_id.as_str()).collect();
    for ((prior, current, finding, position), progressions) in claims {
        match Vec::from_iter(progressions)[..] {
            _ if !kept.contains(prior) || !kept.contains(current) => {
                into.leave_out("pairs of a study that is left out")
            }
            [progression] => {
                let (prior, current) = (prior.to_owned(), current.to_owned());
                into.set.pairs.push(Pair { prior, current, finding, progression, position });
            }
            _ => into.leave_out("pairs with more than one direction of change"),
        }
    }
    into.set.studies = studies;
    Ok(())
}

/// Records a relationship both for its region and for the whole chest.
fn claim<'a>(claims: &mut Claims<'a>, prior: &'a str, current: &'a str, relationship: &Relationship) {
    let compared = |name: &String| name.strip_prefix("comparison|yes|")?.parse::<Progression>().ok();
    for progression in relationship.relationship_names.iter().filter_map(compared) {
        for finding in relationship.attributes.iter().filter_map(|attribute| affirmed(attribute)) {
            for position in [None, Some(relationship.bbox_name.to_lowercase())] {
                claims.entry((prior, current, finding, position)).or_default().insert(progression);
            }
        }
    }
}

/// The finding in an attribute such as `anatomicalfinding|yes|pleural effusion`.
fn affirmed(attribute: &str) -> Option<Finding> {
    match attribute.split_once("|yes|")?.1 {
        "pulmonary edema/hazy opacity" => Some(Finding::Edema),
        "enlarged cardiac silhouette" => Some(Finding::Cardiomegaly),
        "lung opacity" => Some(Finding::Opacity),
        name => name.parse().ok().filter(|finding: &Finding| finding.row().is_headline),
    }
}
