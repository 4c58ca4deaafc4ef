//! The parts in which a report is written. Each prompts the decoder, and judges its text by reading it back.

use clinical::{Change, Entry, Extent, Finding, Side, Site};
use language::{COMPARISON_WORDS, sentence};

use crate::{Reported, lexicon, pruned};

/// The decoder writes this where the measured cardiothoracic ratio goes, so that it cannot make one up.
pub const RATIO: &str = "RATIO";
/// What radiologists deny by name.
const PERTINENT: [Finding; 4] = [Finding::Consolidation, Finding::Edema, Finding::Effusion, Finding::Pneumothorax];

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
    /// Any number of denials, of none of these findings.
    Rest {
        undeniable: Vec<Finding>,
    },
    /// One sentence of the Impression, which may offer pneumonia as the cause.
    Summary {
        entry: Entry,
        pneumonia: bool,
    },
    /// The Impression of a film on which anything abnormal is ruled out.
    Conclusion,
}

/// What the rest of a report denies where it can. The heart has a sentence of its own.
pub(crate) fn deniable() -> Vec<Finding> {
    crate::findings(&[]).into_iter().filter(|&finding| finding != Finding::Cardiomegaly).collect()
}

impl Piece {
    /// A lung is not clear while any of the `planned` findings that can lie in it may be there.
    pub fn rest(planned: &[Finding], absent: &[Finding]) -> Piece {
        let is_open = |finding: &Finding| !absent.contains(finding);
        let is_further = |it: &&Finding| matches!(it.row().site, Site::Lung | Site::Lungs) && !deniable().contains(it);
        let is_unclear = planned.iter().filter(is_further).any(is_open);
        Piece::Rest {
            undeniable: deniable()
                .into_iter()
                .filter(|it| is_open(it) || is_unclear && *it == Finding::Nodule)
                .collect(),
        }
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
            Piece::Conclusion => ("conclusion", Vec::new()),
        };
        let entry = self.entry().into_iter().flat_map(|entry| {
            [
                Some(entry.finding.name()),
                entry.hedged.then_some("possible"),
                entry.side.map(|side| side.name()),
                entry.zone.map(|zone| zone.first.name()),
                entry.zone.filter(|zone| zone.single().is_none()).map(|zone| zone.last.name()),
                entry.extent.map(Extent::name),
                entry.change.map(Change::name),
            ]
        });
        [Some(kind)].into_iter().chain(entry).chain(words).flatten().collect::<Vec<_>>().join(" ")
    }

    /// What a decoder is drilled in, and what stands in where it finds no sentence that the piece admits.
    pub fn plain_wording(&self) -> String {
        match *self {
            Piece::Finding(entry) => language::describe(entry),
            Piece::Summary { entry, pneumonia } => language::summarise(entry, pneumonia.then_some(Finding::Pneumonia)),
            Piece::Heart { heart, measured } => {
                let (size, change) = match heart {
                    Heart::Normal => (Some("heart size is normal"), None),
                    Heart::Enlarged(change) => (Some("the heart is enlarged"), change),
                    Heart::Unjudged => (None, None),
                };
                let change = change.map(|change| language::change_word(Finding::Cardiomegaly, change));
                let ratio = measured.then(|| format!("cardiothoracic ratio {RATIO}"));
                sentence(&[size, change, ratio.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(", "))
            }
            Piece::Rest { ref undeniable } => {
                let is_denied = |finding: &Finding| {
                    !undeniable.contains(&finding.on_film())
                        && (finding.row().site == Site::Pleura || !self.has_clear_lungs())
                };
                let denied: Vec<_> = PERTINENT.into_iter().filter(is_denied).collect();
                let lungs = self.has_clear_lungs().then(|| "The lungs are clear.".to_owned());
                lungs.into_iter().chain(language::deny(&denied)).collect::<Vec<_>>().join(" ")
            }
            Piece::Conclusion => language::NORMAL_IMPRESSION.into(),
        }
    }

    /// Whether `text` says what this piece has to, and nothing against `absent`, the findings that may be denied.
    pub fn admits(&self, text: &str, absent: &[Finding]) -> bool {
        let (Reported { stated, denied }, entry) = (Reported::read(text), self.entry());
        let states_its_entry =
            stated.iter().all(|&it| Some(pruned(it)) == entry) && stated.is_empty() == entry.is_none();
        let may_deny = |finding: Finding| match self {
            Piece::Heart { heart, .. } if finding == Finding::Cardiomegaly => *heart == Heart::Normal,
            Piece::Rest { undeniable } if finding == Finding::Cardiomegaly || undeniable.contains(&finding) => false,
            _ => absent.contains(&finding),
        };
        let has_ratio = text.contains(RATIO);
        let fits_its_kind = match self {
            Piece::Heart { heart: Heart::Unjudged, .. } => has_ratio,
            Piece::Heart { heart: Heart::Normal, measured } => {
                denied.contains(&Finding::Cardiomegaly) && (*measured || !has_ratio)
            }
            Piece::Heart { measured, .. } => *measured || !has_ratio,
            Piece::Summary { pneumonia: true, .. } => !has_ratio,
            Piece::Rest { .. } => !has_ratio && !denied.is_empty(),
            _ => !has_ratio && !language::affirmed(text).contains(&Finding::Pneumonia),
        };
        let sentences = language::sentences(text).len();
        states_its_entry
            && denied.into_iter().all(may_deny)
            && fits_its_kind
            && (sentences == 1 || sentences > 1 && matches!(self, Piece::Conclusion))
            && (self.may_compare() || !language::compares(text))
            && !text.contains(|letter: char| letter.is_ascii_digit())
            && lexicon::covers(text, self)
    }

    /// Lower-case words that no admitted text has.
    pub fn banned_words(&self) -> Vec<&'static str> {
        let comparing = if self.may_compare() { &[] } else { COMPARISON_WORDS };
        let other_sides: &[&str] = match self.entry().and_then(|entry| entry.side) {
            Some(Side::Left) => &["right", "bilateral", "both"],
            Some(Side::Right) => &["left", "bilateral", "both"],
            _ => &[],
        };
        [comparing, other_sides].concat()
    }

    pub(crate) fn has_clear_lungs(&self) -> bool {
        matches!(self, Piece::Rest { undeniable } if undeniable.iter().all(|finding| finding.row().site == Site::Pleura))
    }

    fn may_compare(&self) -> bool {
        self.entry().is_some_and(|entry| entry.change.is_some())
    }
}
