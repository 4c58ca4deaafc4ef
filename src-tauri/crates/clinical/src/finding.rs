//! What a row of the table holds, and what follows from it.

use std::cmp::Reverse;

use crate::{Finding, words};

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its name in a sentence.
    pub prose: &'static str,
    /// Of what is counted and sized, where the rest is graded.
    pub plural: Option<&'static str>,
    /// The word for each [`crate::Extent`].
    pub grades: [&'static str; 3],
    /// What it is a kind of, as consolidation is of opacity.
    pub parent: Option<Finding>,
    pub kind: Kind,
    pub site: Site,
    pub gravity: Gravity,
    /// It counts in the headline score of drafts, and a report may reassure only if it was looked for.
    pub is_headline: bool,
    pub chexpert: Option<Observation>,
    /// How its columns begin in MS-CXR-T, the benchmark of change.
    pub ms_cxr_t: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It comes and goes with an illness.
    Acute,
    /// It outlasts the illness, as a nodule or a fracture does.
    Lasting,
    /// A tube, a line or a pacemaker, which may be taken out.
    Device,
    /// Implants, and the traces of surgery.
    Surgery,
}

/// Where a finding can lie, in the order in which a composed report goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Heart,
    /// Throughout both.
    Lungs,
    /// On a side and in a zone.
    Lung,
    Pleura,
    Bone,
    /// Elsewhere, on a side.
    Chest,
    /// Elsewhere, on no side.
    Midline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    /// The next report need not mention it.
    Incidental,
    Minor,
    Notable,
    Major,
    /// A clinician must be told within the day.
    Significant,
    /// A clinician must be told at once.
    Critical,
}

words! {
    /// The 14 observations of CheXpert (Irvin et al., 2019), in which MIMIC-CXR is published and drafts are scored.
    Observation, "CheXpert observation", {
        EnlargedCardiomediastinum = "Enlarged Cardiomediastinum",
        Cardiomegaly = "Cardiomegaly",
        LungOpacity = "Lung Opacity",
        LungLesion = "Lung Lesion",
        Edema = "Edema",
        Consolidation = "Consolidation",
        Pneumonia = "Pneumonia",
        Atelectasis = "Atelectasis",
        Pneumothorax = "Pneumothorax",
        PleuralEffusion = "Pleural Effusion",
        PleuralOther = "Pleural Other",
        Fracture = "Fracture",
        SupportDevices = "Support Devices",
        NoFinding = "No Finding",
    }
}

impl Row {
    pub(crate) const fn new(prose: &'static str, kind: Kind, site: Site, gravity: Gravity) -> Row {
        let (plural, grades, parent) = (None, ["mild", "moderate", "severe"], None);
        Row { prose, plural, grades, parent, kind, site, gravity, is_headline: false, chexpert: None, ms_cxr_t: None }
    }

    pub(crate) const fn device(prose: &'static str, site: Site, parent: Finding) -> Row {
        Row::new(prose, Kind::Device, site, Gravity::Notable).of(parent).chexpert(Observation::SupportDevices)
    }

    pub(crate) const fn of(self, parent: Finding) -> Row {
        Row { parent: Some(parent), ..self }
    }

    pub(crate) const fn graded(self, grades: [&'static str; 3]) -> Row {
        Row { grades, ..self }
    }

    pub(crate) const fn counted(self, plural: &'static str) -> Row {
        Row { plural: Some(plural), ..self.graded(["small", "moderate", "large"]) }
    }

    pub(crate) const fn chexpert(self, observation: Observation) -> Row {
        Row { chexpert: Some(observation), ..self }
    }

    pub(crate) const fn headline(self, observation: Observation) -> Row {
        Row { is_headline: true, ..self.chexpert(observation) }
    }

    pub(crate) const fn ms_cxr_t(self, column: &'static str) -> Row {
        Row { ms_cxr_t: Some(column), ..self }
    }
}

impl Finding {
    /// See [`Row::is_headline`].
    pub fn headline() -> impl Iterator<Item = Finding> + Clone {
        Finding::ALL.into_iter().filter(|finding| finding.row().is_headline)
    }

    /// Those of MS-CXR-T, whose change every model of change judges.
    pub fn benchmarked() -> impl Iterator<Item = Finding> + Clone {
        Finding::ALL.into_iter().filter(|finding| finding.row().ms_cxr_t.is_some())
    }

    /// What a film shows of each of `findings`, once. Among equals, what has a place goes before what has none.
    pub fn gravest_first(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        let mut shown: Vec<_> = findings.into_iter().map(Finding::on_film).collect();
        shown.sort_by_key(|finding| (Reverse(finding.row().gravity), !finding.has_side(), *finding));
        shown.dedup();
        shown
    }

    /// Whether it is `other`, or a kind of that.
    pub fn is_a(self, other: Finding) -> bool {
        self == other || self.row().parent.is_some_and(|parent| parent.is_a(other))
    }

    /// What a film shows of it: consolidation and pneumonia cannot be told apart there.
    pub fn on_film(self) -> Finding {
        self.row().parent.filter(|_| !self.is_device()).map_or(self, Finding::on_film)
    }

    pub fn is_device(self) -> bool {
        self.row().kind == Kind::Device
    }

    /// Whether it is disease, and no device or trace of surgery.
    pub fn is_disease(self) -> bool {
        matches!(self.row().kind, Kind::Acute | Kind::Lasting)
    }

    pub fn has_side(self) -> bool {
        !matches!(self.row().site, Site::Heart | Site::Lungs | Site::Midline)
    }
}
