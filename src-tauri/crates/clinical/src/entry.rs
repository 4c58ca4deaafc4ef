//! A finding with its place, its extent and its change.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Finding, words};

/// One finding, as a sentence should state it. What is unknown is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub finding: Finding,
    pub side: Option<Side>,
    pub zone: Option<Zones>,
    pub extent: Option<Extent>,
    pub change: Option<Change>,
    /// It is worded as possible.
    pub hedged: bool,
}

words! {
    /// The patient's side, not the image's.
    Side, "side", { Left = "left", Right = "right", Both = "both" | "bilateral", }
}

words! {
    /// A third of a lung's height.
    Zone, "zone", { Upper = "upper", Middle = "middle", Lower = "lower", }
}

words! {
    /// A finding's size, grade or density, from least to most.
    Extent, "extent", { Small = "small" | "mild" | "faint", Moderate = "moderate", Large = "large" | "severe" | "dense", }
}

words! {
    /// What a report says has happened to a finding since the prior study.
    Change, "change", {
        New = "new",
        Worsened = "worsened",
        Unchanged = "unchanged",
        Improved = "improved",
        Resolved = "resolved",
    }
}

words! {
    /// Which way a finding went from the prior study to the current one.
    Progression, "progression", {
        Improved = "improved" | "improving" | "better",
        Stable = "stable" | "unchanged" | "no change",
        Worsened = "worsened" | "worsening" | "worse",
    }
}

/// One zone of a lung, or two that adjoin. All three are the lung itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zones {
    pub first: Zone,
    pub last: Zone,
}

impl Entry {
    pub fn of(finding: Finding) -> Entry {
        Entry { finding, side: None, zone: None, extent: None, change: None, hedged: false }
    }

    /// False for one that has resolved.
    pub fn is_present(&self) -> bool {
        self.change != Some(Change::Resolved)
    }

    /// Whether the two can lie in one place.
    pub fn overlaps(&self, other: &Entry) -> bool {
        !Side::opposed(self.side, other.side) && self.zone.zip(other.zone).is_none_or(|(a, b)| a.overlaps(b))
    }
}

impl Side {
    /// The side that covers both `self` and `other`.
    pub fn joined(self, other: Side) -> Side {
        if self == other { self } else { Side::Both }
    }

    /// Left for right, and right for left.
    pub fn other(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
            Side::Both => Side::Both,
        }
    }

    /// Whether one is left and the other right.
    pub fn opposed(one: Option<Side>, other: Option<Side>) -> bool {
        matches!((one, other), (Some(Side::Left), Some(Side::Right)) | (Some(Side::Right), Some(Side::Left)))
    }
}

impl Change {
    pub fn progression(self) -> Progression {
        match self {
            Change::New | Change::Worsened => Progression::Worsened,
            Change::Unchanged => Progression::Stable,
            Change::Improved | Change::Resolved => Progression::Improved,
        }
    }
}

impl Progression {
    /// The same change, seen with the two studies exchanged.
    pub fn reversed(self) -> Progression {
        Progression::ALL[Progression::Worsened as usize - self as usize]
    }
}

impl Zones {
    /// From the top down.
    pub fn new(first: Zone, last: Zone) -> Option<Zones> {
        matches!((last as usize).checked_sub(first as usize), Some(0 | 1)).then_some(Zones { first, last })
    }

    pub fn all() -> impl Iterator<Item = Zones> {
        Zone::ALL.into_iter().flat_map(|first| Zone::ALL.into_iter().filter_map(move |last| Zones::new(first, last)))
    }

    pub fn single(self) -> Option<Zone> {
        (self.first == self.last).then_some(self.first)
    }

    pub fn overlaps(self, other: Zones) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

impl From<Zone> for Zones {
    fn from(zone: Zone) -> Zones {
        Zones { first: zone, last: zone }
    }
}

impl fmt::Display for Zones {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.single() {
            Some(zone) => write!(out, "{zone}"),
            None => write!(out, "{} and {}", self.first, self.last),
        }
    }
}
