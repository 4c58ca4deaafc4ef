//! What is true of each image, as rows of a data set's tables.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use clinical::{Entry, Finding, Progression};
use dataset::{DataSet, Pair, Region, Study};
use language::{Report, compose_report};

use crate::patient::{Patient, Visit};
use crate::render::Film;

/// One study's rows. Its pairs lead to it from the study before.
pub struct Rows {
    study: Study,
    pairs: Vec<Pair>,
    boxes: Vec<Region>,
}

impl Rows {
    pub fn new(patient: &Patient, index: usize, film: &Film, image: PathBuf) -> Rows {
        let (visit, study_id) = (&patient.visits[index], patient.study_id(index));
        let current = observed(visit);
        let prior = patient.visits[..index].last().map(observed);
        let report = if visit.reported { compose_report(&current, prior.as_deref()) } else { Report::default() };

        let pairs = Finding::benchmarked().filter_map(|finding| {
            let progression = progression(finding, prior.as_ref()?, &current)?;
            Some(Pair {
                prior: patient.study_id(index - 1),
                current: study_id.clone(),
                finding,
                progression,
                position: None,
            })
        });
        let boxes = film.boxes.iter().map(|(finding, bounds)| {
            Region::boxed(&study_id, finding.name(), [bounds.low.to_array(), bounds.high.to_array()])
        });
        Rows {
            pairs: pairs.collect(),
            boxes: boxes.collect(),
            study: Study {
                patient_id: patient.id.clone(),
                study_id,
                image,
                mask: None,
                date: visit.time.map(|time| time.date()),
                order: Some(index as i64),
                view: Some(visit.view.name().to_owned()),
                findings: report.findings,
                impression: report.impression,
                labels: current.iter().map(|observed| observed.finding.to_string()).collect(),
                ruled_out: Vec::new(),
                confirmed: Vec::new(),
                unconfirmed: Vec::new(),
                signed_ratio: None,
                split: patient.split,
                caption: String::new(),
                synthetic: true,
            },
        }
    }
}

pub fn data_set(folder: &Path, patients: Vec<Vec<Rows>>) -> DataSet {
    let mut set = DataSet::empty(folder);
    for rows in patients.into_iter().flatten() {
        set.studies.push(rows.study);
        set.pairs.extend(rows.pairs);
        set.regions.extend(rows.boxes);
    }
    set
}

fn observed(visit: &Visit) -> Vec<Entry> {
    let lesions = visit.lesions.iter();
    let mut observed: Vec<_> = lesions
        .map(|lesion| Entry { side: lesion.site.side, extent: Some(lesion.severity), ..Entry::of(lesion.finding) })
        .collect();
    observed.sort_by_key(|observed| observed.finding);
    observed
}

/// `None` when neither study shows `finding`.
fn progression(finding: Finding, prior: &[Entry], current: &[Entry]) -> Option<Progression> {
    let [before, now] = [prior, current].map(|study| study.iter().find(|it| it.finding == finding)?.extent);
    before.or(now)?;
    Some(match now.cmp(&before) {
        Ordering::Less => Progression::Improved,
        Ordering::Equal => Progression::Stable,
        Ordering::Greater => Progression::Worsened,
    })
}
