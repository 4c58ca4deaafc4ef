//! What a text says in a plan's terms. The same filter teaches the decoder, checks its sentences, and tells what a
//! prior's report described.

use clinical::{Entry, Extent, Finding, Side};
use language::{Basis, Certainty, Statement};
use serde::Serialize;

/// The findings that a text states to be there or to have resolved, and those that it denies.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reported {
    pub(crate) stated: Vec<Entry>,
    pub(crate) denied: Vec<Finding>,
}

impl Reported {
    pub fn read(text: &str) -> Reported {
        let mut reported = Reported::default();
        for said in language::read(text) {
            let extent = if said.finding == Finding::Mass { Some(Extent::Large) } else { said.entry().extent };
            let entry = Entry { finding: said.finding.on_film(), extent, ..said.entry() };
            match said.certainty {
                Certainty::Absent => reported.denied.extend(denies_outright(&said).then_some(entry.finding)),
                // "Opacity, which may be pneumonia" is one finding, but "which may be atelectasis" adds another.
                _ if said.basis == Basis::Cause
                    && reported.stated.last().is_some_and(|it| it.finding == entry.finding) => {}
                _ => reported.stated.push(entry),
            }
        }
        reported
    }

    /// From labels, which deny whatever they leave out.
    pub fn of_labels(shows: impl Fn(Finding) -> bool) -> Reported {
        let (shown, denied): (Vec<_>, _) = Finding::ALL.into_iter().partition(|&finding| shows(finding));
        Reported { stated: shown.into_iter().map(Entry::of).collect(), denied }
    }

    /// A finding that is affirmed anywhere is described, in all the places that are named.
    pub fn described(&self, finding: Finding) -> Option<Entry> {
        let own = self.stated.iter().filter(|entry| entry.finding == finding && entry.is_present());
        own.map(|&entry| Entry { change: None, ..entry }).reduce(|known, entry| Entry {
            side: known.side.into_iter().chain(entry.side).reduce(Side::joined),
            zone: known.zone.filter(|_| entry.zone.is_none() || entry.zone == known.zone),
            ..known
        })
    }

    pub fn denies(&self, finding: Finding) -> bool {
        self.mentions(finding) && self.described(finding).is_none()
    }

    pub fn mentions(&self, finding: Finding) -> bool {
        self.denied.contains(&finding) || self.stated.iter().any(|entry| entry.finding == finding)
    }
}

/// "The left lung is otherwise clear" and "no acute abnormality" deny nothing in particular.
fn denies_outright(denial: &Statement) -> bool {
    let is_of_a_part = denial.is_excepting() || denial.side.is_some_and(|side| side != Side::Both);
    denial.is_explicit() || denial.basis == Basis::NormalPart && !is_of_a_part
}

/// Whether `sentence` is one of the `earlier` ones, or names findings that they have all named.
pub fn repeats(sentence: &str, earlier: &[String]) -> bool {
    let named = |text: &str| language::read(text).into_iter().filter(Statement::is_explicit).map(|it| it.finding);
    let (own, known): (Vec<_>, Vec<_>) = (named(sentence).collect(), earlier.iter().flat_map(|it| named(it)).collect());
    earlier.iter().any(|it| it == sentence) || !own.is_empty() && own.iter().all(|finding| known.contains(finding))
}
