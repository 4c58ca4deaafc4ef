//! The parts in which a report is written. Each prompts the decoder, and judges its text with the labeller.

use dataset::{Finding, Side};
use scoring::Change;

use crate::reading::{Claim, claims};
use crate::{Entry, Extent, GRAVEST_FIRST, lexicon};

/// The decoder writes this where the measured cardiothoracic ratio goes, so that it cannot make one up.
pub const RATIO: &str = "RATIO";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heart {
    Normal,
    Enlarged(Option<Change>),
    /// Only its ratio is given.
    Unjudged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// One sentence of the Findings.
    Finding(Entry),
    Heart {
        heart: Heart,
        measured: bool,
    },
    /// Any number of sentences on what is normal, which may not deny these findings.
    Rest {
        undeniable: Vec<Finding>,
    },
    /// One sentence of the Impression, which may offer pneumonia as the cause.
    Summary {
        entry: Entry,
        pneumonia: bool,
    },
    /// The Impression of a film with no entry. It is `settled` when every finding is absent.
    Conclusion {
        settled: bool,
    },
}

impl Piece {
    /// The heart has a sentence of its own.
    pub fn rest(is_undeniable: impl Fn(Finding) -> bool) -> Piece {
        let undeniable = GRAVEST_FIRST.into_iter().filter(|&it| it != Finding::Cardiomegaly && is_undeniable(it));
        Piece::Rest { undeniable: undeniable.collect() }
    }

    /// The finding that it states.
    pub fn entry(&self) -> Option<Entry> {
        match *self {
            Piece::Finding(entry) | Piece::Summary { entry, .. } => Some(entry),
            Piece::Heart { heart: Heart::Enlarged(change), .. } => {
                Some(Entry { change, ..Entry::of(Finding::Cardiomegaly) })
            }
            _ => None,
        }
    }

    /// What the decoder reads before it writes.
    pub fn prompt(&self) -> String {
        let (kind, words): (_, Vec<Option<&str>>) = match self {
            Piece::Finding(_) => ("finding", Vec::new()),
            Piece::Summary { pneumonia, .. } => ("summary", vec![pneumonia.then_some("pneumonia")]),
            Piece::Heart { heart, measured } => {
                ("heart", vec![(*heart == Heart::Normal).then_some("normal"), (!measured).then_some("unmeasured")])
            }
            Piece::Rest { undeniable } => ("rest", undeniable.iter().map(|finding| Some(finding.name())).collect()),
            Piece::Conclusion { settled } => ("conclusion", vec![(!settled).then_some("unsettled")]),
        };
        let entry = self.entry().into_iter().flat_map(|entry| {
            [
                Some(entry.finding.name()),
                entry.hedged.then_some("possible"),
                entry.side.map(|side| side.name()),
                entry.zone.map(|zone| zone.first.name()),
                entry.zone.filter(|zone| zone.single().is_none()).map(|zone| zone.last.name()),
                entry.extent.map(|extent| if extent == Extent::Small { "small" } else { "large" }),
                entry.change.map(Change::name),
            ]
        });
        [Some(kind)].into_iter().chain(entry).chain(words).flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether `text` says what this piece has to, and nothing against `absent`, the findings that may be denied.
    pub fn admits(&self, text: &str, absent: &[Finding]) -> bool {
        let (said, entry) = (claims(text), self.entry());
        let stated = || said.iter().filter_map(Claim::stated);
        let states_its_entry =
            stated().all(|it| Some(it.pruned()) == entry) && stated().next().is_some() == entry.is_some();
        let may_deny = |finding: Finding| match self {
            Piece::Heart { heart, .. } if finding == Finding::Cardiomegaly => *heart == Heart::Normal,
            Piece::Rest { .. } if finding == Finding::Cardiomegaly => false,
            _ => absent.contains(&finding),
        };
        let denied = || said.iter().filter_map(Claim::denied);
        let has_ratio = text.contains(RATIO);
        let fits_its_kind = match self {
            Piece::Heart { heart: Heart::Unjudged, .. } => has_ratio,
            Piece::Heart { heart: Heart::Normal, measured } => {
                denied().any(|it| it == Finding::Cardiomegaly) && (*measured || !has_ratio)
            }
            Piece::Heart { measured, .. } => *measured || !has_ratio,
            Piece::Summary { pneumonia: true, .. } => !has_ratio,
            _ => {
                !has_ratio && !scoring::statements(text).iter().any(|it| it.finding == Finding::Pneumonia && it.present)
            }
        };
        let sentences = scoring::sentences(text).len();
        states_its_entry
            && denied().all(may_deny)
            && fits_its_kind
            && (sentences == 1 || sentences > 1 && matches!(self, Piece::Conclusion { .. }))
            && (self.may_compare() || !scoring::compares(text))
            && !invents(text)
            && lexicon::covers(text, entry.is_some())
    }

    /// Lower-case words that no admitted text has.
    pub fn banned_words(&self) -> Vec<&'static str> {
        let comparing = if self.may_compare() { &[] } else { scoring::COMPARISON_WORDS };
        let other_sides: &[&str] = match self.entry().and_then(|entry| entry.side) {
            Some(Side::Left) => &["right", "bilateral", "both"],
            Some(Side::Right) => &["left", "bilateral", "both"],
            _ => &[],
        };
        [comparing, other_sides].concat()
    }

    fn may_compare(&self) -> bool {
        self.entry().is_some_and(|entry| entry.change.is_some())
    }
}

/// Whether `text` holds a number or affirms something that no plan can hold, such as a nodule or a tube.
pub(crate) fn invents(text: &str) -> bool {
    let is_planned = |seen| Finding::ALL.into_iter().any(|finding| dataset::Observation::from(finding) == seen);
    text.contains(|letter: char| letter.is_ascii_digit())
        || scoring::observations(text)
            .into_iter()
            .any(|seen| seen != dataset::Observation::NoFinding && !is_planned(seen))
}
