//! What the reader gives, and the common filters over it.

use std::collections::BTreeSet;
use std::ops::Range;

use clinical::{Change, Entry, Extent, Finding, Observation, Side, Zones};

use crate::read;
use crate::terms::Qualifier;

/// What one phrase says of one finding or device.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub finding: Finding,
    pub certainty: Certainty,
    pub basis: Basis,
    pub side: Option<Side>,
    pub zone: Option<Zones>,
    pub extent: Option<Extent>,
    pub change: Option<Change>,
    /// The first length among its words.
    pub millimetres: Option<f32>,
    /// It is said to have been there before, with or without a change.
    pub persists: bool,
    /// The bytes of the text that make it, of the term among them, and of its sentence. One term may stand for two findings.
    pub span: Range<usize>,
    pub term: Range<usize>,
    pub sentence: Range<usize>,
    /// Its own phrase calls it old, and no neighbour's.
    pub(crate) is_old: bool,
    pub(crate) is_plural: bool,
    /// It is the subject of a verb that the terms do not know, which may as well say that it is gone.
    pub(crate) is_unclear: bool,
    /// Each with the number of its phrase in the terms, which words of one meaning share.
    pub(crate) qualifiers: Vec<(Qualifier, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Certainty {
    Present,
    Possible,
    Absent,
    /// Resolved or removed.
    Gone,
}

/// How a statement comes to speak of its finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Basis {
    Named,
    /// It is offered to explain the finding before it: "opacity, which may be pneumonia".
    Cause,
    /// "The lungs are clear".
    NormalPart,
    /// "No acute abnormality".
    NormalFilm,
}

impl Statement {
    /// A hedged statement affirms too.
    pub fn affirms(&self) -> bool {
        matches!(self.certainty, Certainty::Present | Certainty::Possible)
    }

    /// Whether its words name the finding, and do not only call a place normal.
    pub fn is_explicit(&self) -> bool {
        matches!(self.basis, Basis::Named | Basis::Cause)
    }

    /// Whether it speaks only of what is left over, as "otherwise clear" and "no other nodule" do.
    pub fn is_excepting(&self) -> bool {
        self.has(Qualifier::Excepting)
    }

    pub fn entry(&self) -> Entry {
        let Statement { finding, side, zone, extent, change, .. } = *self;
        Entry { finding, side, zone, extent, change, hedged: self.certainty == Certainty::Possible }
    }

    /// Whether the two could be one thing: a film shows their findings alike, and their sides are not opposed.
    pub(crate) fn is_like(&self, other: &Statement) -> bool {
        self.finding.on_film() == other.finding.on_film() && !Side::opposed(self.side, other.side)
    }

    pub(crate) fn has(&self, wanted: Qualifier) -> bool {
        self.qualifiers.iter().any(|(qualifier, _)| *qualifier == wanted)
    }
}

/// One statement for each finding that `text` names, in the table's order. A finding affirmed anywhere is affirmed.
pub fn summary(text: &str) -> Vec<Statement> {
    summarised(read(text))
}

pub(crate) fn summarised(mut all: Vec<Statement>) -> Vec<Statement> {
    all.retain(|it| it.is_explicit() || it.finding == Finding::Cardiomegaly);
    all.sort_by_key(|it| (it.finding, !it.affirms()));
    all.dedup_by(|later, first| {
        if (later.finding, later.affirms()) == (first.finding, first.affirms()) {
            first.side = first.side.into_iter().chain(later.side).reduce(Side::joined);
            first.change = first.change.or(later.change);
        }
        later.finding == first.finding
    });
    all
}

pub fn affirmed(text: &str) -> Vec<Finding> {
    summary(text).iter().filter(|it| it.affirms()).map(|it| it.finding).collect()
}

/// Which of the 14 CheXpert observations `text` affirms.
pub fn observations(text: &str) -> BTreeSet<Observation> {
    let mut found: BTreeSet<_> = affirmed(text).into_iter().filter_map(|finding| finding.row().chexpert).collect();
    if found.iter().all(|&observation| observation == Observation::SupportDevices) {
        found.insert(Observation::NoFinding);
    }
    found
}
