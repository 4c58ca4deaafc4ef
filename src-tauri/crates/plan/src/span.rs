use std::fmt;

use dataset::Zone;
use serde::{Deserialize, Serialize};

/// One zone of a lung, or two that adjoin. All three are the lung itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub(crate) first: Zone,
    pub(crate) last: Zone,
}

impl Span {
    /// From the top down.
    pub fn new(first: Zone, last: Zone) -> Option<Span> {
        matches!((last as usize).checked_sub(first as usize), Some(0 | 1)).then_some(Span { first, last })
    }

    pub(crate) fn all() -> impl Iterator<Item = Span> {
        Zone::ALL.into_iter().flat_map(|first| Zone::ALL.into_iter().filter_map(move |last| Span::new(first, last)))
    }

    pub fn single(self) -> Option<Zone> {
        (self.first == self.last).then_some(self.first)
    }

    pub(crate) fn overlaps(self, other: Span) -> bool {
        [self.first, self.last].iter().any(|zone| [other.first, other.last].contains(zone))
    }
}

impl From<Zone> for Span {
    fn from(zone: Zone) -> Span {
        Span { first: zone, last: zone }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.single() {
            Some(zone) => write!(out, "{zone}"),
            None => write!(out, "{} and {}", self.first, self.last),
        }
    }
}
