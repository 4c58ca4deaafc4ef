//! What to know about a data set before training on it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use clinical::{Finding, Progression};
use serde::Serialize;

use crate::{DataSet, Error, Split, Study};

/// The outcome of [`check`].
#[derive(Debug, Serialize)]
pub struct Check {
    pub splits: BTreeMap<Split, SplitCounts>,
    pub missing_images: Vec<PathBuf>,
    /// Faults that stop training, such as a patient in two splits.
    pub errors: Vec<String>,
    /// What is allowed but may not be meant.
    pub warnings: Vec<String>,
}

/// The size and class balance of one split.
#[derive(Debug, Default, Serialize)]
pub struct SplitCounts {
    pub patients: usize,
    pub studies: usize,
    pub with_prior: usize,
    pub with_report: usize,
    /// Outlines count too, since each has a box.
    pub boxes: usize,
    pub outlines: usize,
    /// Studies labelled with each finding.
    pub findings: BTreeMap<Finding, usize>,
    /// The same of each label that is no disease of the table, in lower case.
    pub other_labels: BTreeMap<String, usize>,
    /// Rows of `pairs.csv`.
    pub pairs: BTreeMap<Finding, BTreeMap<Progression, usize>>,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.missing_images.is_empty() && self.errors.is_empty()
    }
}

/// Reads a data set and gathers its faults. Fails only when the table of studies cannot be read at all.
pub fn check(folder_or_studies_csv: &Path) -> Result<Check, Error> {
    let (mut set, mut errors) = DataSet::read_studies(folder_or_studies_csv)?;
    errors.extend([set.read_pairs(), set.read_regions()].into_iter().filter_map(Result::err));
    Ok(Check {
        splits: Split::ALL.into_iter().map(|split| (split, count(&set, split))).collect(),
        missing_images: set
            .studies
            .iter()
            .map(|study| &study.image)
            .filter(|image| !image.is_file())
            .cloned()
            .collect(),
        errors: errors.iter().map(Error::to_string).collect(),
        warnings: warnings(&set),
    })
}

fn count(set: &DataSet, split: Split) -> SplitCounts {
    let timelines = set.timelines(Some(split));
    let studies = timelines.concat();
    let is_referred_to = !set.regions.is_empty() || !set.pairs.is_empty();
    let ids: HashSet<_> = studies.iter().filter(|_| is_referred_to).map(|study| &study.study_id).collect();
    let regions = || set.regions.iter().filter(|region| ids.contains(&region.study_id));
    let mut counts = SplitCounts {
        patients: timelines.len(),
        studies: studies.len(),
        with_prior: studies.len() - timelines.len(),
        with_report: studies.iter().filter(|study| study.has_report()).count(),
        boxes: regions().count(),
        outlines: regions().filter(|region| region.is_outline()).count(),
        findings: Finding::headline().map(|it| (it, 0)).collect(),
        other_labels: BTreeMap::new(),
        pairs: BTreeMap::new(),
    };
    for entry in studies.iter().flat_map(|study| study.observed(&[])) {
        *counts.findings.entry(entry.finding).or_default() += 1;
    }
    for label in studies.iter().flat_map(|study| study.other_labels()) {
        *counts.other_labels.entry(label).or_default() += 1;
    }
    for pair in set.pairs.iter().filter(|pair| ids.contains(&pair.current)) {
        let classes = counts.pairs.entry(pair.finding).or_insert_with(|| Progression::ALL.map(|it| (it, 0)).into());
        *classes.entry(pair.progression).or_default() += 1;
    }
    counts
}

fn warnings(set: &DataSet) -> Vec<String> {
    let timelines = set.timelines(None);
    let empty = Split::ALL.into_iter().filter(|&split| set.studies.iter().all(|study| study.split != split));

    let told_apart = |one: &Study, other: &Study| {
        one.date.zip(other.date).is_some_and(|(one, other)| one != other)
            || one.order.zip(other.order).is_some_and(|(one, other)| one != other)
    };
    let unordered = timelines.iter().filter(|timeline| timeline.windows(2).any(|two| !told_apart(two[0], two[1])));

    let paired = timelines.iter().flatten().filter(|_| !set.pairs.is_empty());
    let place: HashMap<_, _> = paired.zip(0..).map(|(study, at)| (&study.study_id, at)).collect();
    let backwards = set.pairs.iter().filter(|pair| place[&pair.prior] > place[&pair.current]);

    let mut split_of_image = HashMap::new();
    let leaked = set.studies.iter().filter(|it| *split_of_image.entry(&it.image).or_insert(it.split) != it.split);

    let drawn_on = set.studies.iter().filter(|it| !set.regions.is_empty() && !it.labels.is_empty());
    let labelled: HashMap<_, _> = drawn_on.map(|study| (&study.study_id, study)).collect();
    let outlines = set.regions.iter().filter(|region| region.is_outline());
    let unlabelled =
        outlines.filter(|it| labelled.get(&it.study_id).is_some_and(|study| !study.has_label(&it.finding)));

    let others: BTreeSet<_> = set.studies.iter().flat_map(Study::other_labels).collect();

    [
        listed(
            "Labels that are no known disease, and teach nothing unless a sight model is told to learn them",
            others.iter().map(String::as_str),
        ),
        listed("Outlines of a finding that the study's labels lack, by study", unlabelled.map(|it| &*it.study_id)),
        listed("Splits with no patients", empty.map(Split::name)),
        listed(
            "Patients whose studies only the order of the rows puts in sequence",
            unordered.map(|it| &*it[0].patient_id),
        ),
        listed("Pairs whose prior is the later study, by current study", backwards.map(|pair| &*pair.current)),
        listed("Studies whose image is also in another split", leaked.map(|study| &*study.study_id)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn listed<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    const SHOWN: usize = 5;
    let names: Vec<_> = names.collect();
    match names.len() {
        0 => None,
        1..=SHOWN => Some(format!("{what}: {}.", names.join(", "))),
        count => Some(format!("{what}: {} and {} more.", names[..SHOWN].join(", "), count - SHOWN)),
    }
}
