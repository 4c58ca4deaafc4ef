use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::NaiveDate;
use clinical::{Entry, Finding, Progression, Side, folded};

use crate::{Region, Split};

pub(crate) const STUDIES_FILE: &str = "studies.csv";
pub(crate) const PAIRS_FILE: &str = "pairs.csv";
pub(crate) const BOXES_FILE: &str = "boxes.csv";
pub(crate) const REGIONS_FILE: &str = "regions.csv";
/// The last is optional.
pub(crate) const PAIR_COLUMNS: [&str; 5] = ["prior_study_id", "current_study_id", "finding", "progression", "position"];
pub(crate) const BOX_COLUMNS: [&str; 6] = ["study_id", "finding", "x", "y", "width", "height"];
pub(crate) const REGION_COLUMNS: [&str; 3] = ["study_id", "finding", "polygon"];

/// The tables of one data set folder, in their row order.
#[derive(Clone, Debug, PartialEq)]
pub struct DataSet {
    /// The folder's name, which is the default issuer of its ids.
    pub name: String,
    pub folder: PathBuf,
    pub studies: Vec<Study>,
    pub pairs: Vec<Pair>,
    /// The outlines of `regions.csv`, and the boxes of findings that have none.
    pub regions: Vec<Region>,
}

/// A row of `studies.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Study {
    pub patient_id: String,
    pub study_id: String,
    /// Joined to the data set's folder. The file may be missing.
    pub image: PathBuf,
    /// A picture of the image's size, in which 80 is the right lung, 160 the left and 240 the heart.
    pub mask: Option<PathBuf>,
    pub date: Option<NaiveDate>,
    /// Orders a patient's studies where dates are unknown or equal.
    pub order: Option<i64>,
    /// In capitals, as DICOM's View Position is.
    pub view: Option<String>,
    pub findings: String,
    pub impression: String,
    /// What changed since the patient's previous frontal study.
    pub caption: String,
    pub labels: Vec<String>,
    /// Findings that a reader has called absent, whatever the report and the labels say.
    pub ruled_out: Vec<Finding>,
    /// The same of those that a reader's verdict puts on this film.
    pub confirmed: Vec<Finding>,
    /// And of those that a reader could not settle, which teach nothing.
    pub unconfirmed: Vec<Finding>,
    /// The cardiothoracic ratio that a reader measured and signed. No table holds it.
    pub signed_ratio: Option<f32>,
    pub split: Split,
    pub synthetic: bool,
}

/// A row of `pairs.csv`: how one finding changed between two studies, named by their ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub prior: String,
    pub current: String,
    pub finding: Finding,
    pub progression: Progression,
    /// In lower case; `None` is the whole chest.
    pub position: Option<String>,
}

impl Study {
    pub const NORMAL_LABELS: [&str; 2] = ["no finding", "normal"];

    /// A study of which nothing else is known, in its patient's seeded split.
    pub fn new(patient_id: &str, study_id: &str, image: PathBuf) -> Study {
        Study {
            patient_id: patient_id.to_owned(),
            study_id: study_id.to_owned(),
            image,
            mask: None,
            date: None,
            order: None,
            view: None,
            findings: String::new(),
            impression: String::new(),
            caption: String::new(),
            labels: Vec::new(),
            ruled_out: Vec::new(),
            confirmed: Vec::new(),
            unconfirmed: Vec::new(),
            signed_ratio: None,
            split: Split::of_patient(patient_id),
            synthetic: false,
        }
    }

    pub fn has_report(&self) -> bool {
        !self.findings.is_empty() || !self.impression.is_empty()
    }

    pub fn labelled(&self, finding: Finding) -> bool {
        self.labelled_findings().any(|labelled| labelled.is_a(finding))
    }

    fn labelled_findings(&self) -> impl Iterator<Item = Finding> {
        self.labels.iter().flat_map(|label| label.split(',')).filter_map(|label| label.parse().ok())
    }

    /// Its labels that are no disease of the table and do not call it normal, in lower case.
    pub fn other_labels(&self) -> BTreeSet<String> {
        let is_known = |part: &str| {
            part.parse().is_ok_and(Finding::is_disease) || Self::NORMAL_LABELS.iter().any(|normal| names(part, normal))
        };
        self.labels.iter().filter(|label| !label.split(',').any(is_known)).map(|label| label.to_lowercase()).collect()
    }

    /// `name` is a finding or any other label, such as `emphysema`.
    pub fn has_label(&self, name: &str) -> bool {
        // A label may itself hold a comma ("Hernia, Hiatal"), so commas separate only when looking for a finding.
        self.labels.iter().flat_map(|label| label.split(',')).any(|label| names(label, name))
    }

    /// The findings among its labels, each with the side on which its own among `regions` lie.
    pub fn observed(&self, regions: &[Region]) -> Vec<Entry> {
        let own = || regions.iter().filter(|region| region.study_id == self.study_id);
        let side = |finding| own().filter(|it| it.shows(finding)).map(Region::side).reduce(Side::joined);
        let named: BTreeSet<_> = self.labelled_findings().filter(|finding| finding.is_disease()).collect();
        named.into_iter().map(|finding| Entry { side: side(finding), ..Entry::of(finding) }).collect()
    }
}

/// Studies under such an id are not one person's.
fn names_nobody(patient_id: &str) -> bool {
    let marks =
        ["none", "nil", "unk", "unknown", "missing", "anon", "anonymous", "anonymized", "anonymised", "removed"];
    marks.iter().any(|mark| patient_id.eq_ignore_ascii_case(mark)) || !patient_id.contains(char::is_alphanumeric)
}

/// Whether `label` is the finding `name` or a kind of it, as consolidation is of opacity.
pub(crate) fn names(label: &str, name: &str) -> bool {
    match (label.parse::<Finding>(), name.parse::<Finding>()) {
        (Ok(labelled), Ok(finding)) => labelled.is_a(finding),
        _ => folded(label) == folded(name),
    }
}

impl DataSet {
    /// The name of the data set that is drawn from an archive's signed reports.
    pub const ARCHIVE: &str = "archive";

    /// Whether radiologists outlined its findings, and so gave its labels too.
    pub fn is_outlined(&self) -> bool {
        self.regions.iter().any(Region::is_outline)
    }

    /// Each patient's studies, oldest first, with patients sorted by id. `None` takes every split.
    ///
    /// Dates decide, then `order`, then the order of the rows. Where a date is missing, a complete `order` decides.
    pub fn timelines(&self, split: Option<Split>) -> Vec<Vec<&Study>> {
        let mut patients = BTreeMap::<_, Vec<&Study>>::new();
        for study in self.studies.iter().filter(|study| split.is_none_or(|split| study.split == split)) {
            let stands_alone = names_nobody(&study.patient_id).then_some(&study.study_id);
            patients.entry((&study.patient_id, stands_alone)).or_default().push(study);
        }
        let mut timelines: Vec<_> = patients.into_values().collect();
        for timeline in &mut timelines {
            let undated = timeline.iter().any(|study| study.date.is_none());
            if undated && timeline.iter().all(|study| study.order.is_some()) {
                timeline.sort_by_key(|study| study.order);
            } else {
                timeline.sort_by_key(|study| (study.date, study.order));
            }
        }
        timelines
    }
}
