//! The checks at signing that need only words: a report's own, and those of the report before it.

mod mistakes;
mod reversals;
mod standing;
mod untold;

use std::collections::HashMap;

use clinical::{Finding, Kind, Side, Site};

use crate::reader::Reading;
use crate::spelling::respellings;
use crate::terms::Qualifier;
use crate::{Basis, Certainty, Misspelling, Statement};
pub use mistakes::{Mistake, MistakeKind, mistakes};
pub use reversals::reversals;
pub use standing::{StandingItem, standing_items};
pub use untold::{Untold, untold};

/// Every statement is held against every other, so a text that says one thing a thousand times must not have a thousand.
const MOST_ALIKE: usize = 8;

/// A report's findings and impression, read once for all the checks. A misspelt term is read as what was meant.
#[derive(Default)]
pub struct Sections {
    text: String,
    /// The byte at which the impression begins.
    impression: usize,
    reading: Reading,
    slips: Vec<Misspelling>,
}

impl Sections {
    pub fn read([findings, impression]: [&str; 2]) -> Sections {
        let text = format!("{findings}\n\n{impression}");
        let slips: Vec<_> = respellings(&text).into_iter().filter(|slip| slip.is_term).collect();
        let (mut reading, mut counts) = (Reading::of(&text, &slips), HashMap::<_, usize>::default());
        reading.statements.retain(|it| {
            let alike = (it.finding, it.certainty, it.basis, it.side, it.change, it.span.start < findings.len());
            *counts.entry(alike).and_modify(|count| *count += 1).or_default() < MOST_ALIKE
        });
        Sections { text, impression: findings.len(), reading, slips }
    }

    /// As [`crate::summary`].
    pub fn summary(&self) -> Vec<Statement> {
        crate::statement::summarised(self.reading.statements.clone())
    }

    pub fn misspelt_terms(&self) -> impl Iterator<Item = &Misspelling> {
        self.slips.iter().filter(|slip| !slip.is_variant)
    }

    fn statements(&self) -> impl Iterator<Item = &Statement> + Clone {
        self.reading.statements.iter()
    }

    fn affirmed(&self) -> impl Iterator<Item = &Statement> + Clone {
        self.statements().filter(|statement| statement.affirms())
    }

    fn quote(&self, bytes: &std::ops::Range<usize>) -> String {
        self.text[bytes.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What it leaves on the film. "The tube" is mostly a second word for one that it has named.
    fn standing(&self) -> impl Iterator<Item = &Statement> {
        let is_vague = |it: &Statement| {
            let is_named = |other: &Statement| {
                other.finding != it.finding && are_akin(other.finding, it.finding) && !is_general(other.finding)
            };
            is_general(it.finding) && self.statements().any(is_named)
        };
        self.affirmed().filter(move |it| it.finding != Finding::Malposition && !is_vague(it))
    }
}

/// "The tube", or "the devices".
fn is_general(device: Finding) -> bool {
    device.is_device() && Finding::ALL.iter().any(|kind| kind.row().parent == Some(device))
}

/// Whether two reports could mean one thing by these names. One reader's consolidation is the next one's opacity, and a
/// PICC is later "the central line".
fn are_akin(one: Finding, other: Finding) -> bool {
    let is_shadow = |it: Finding| it.row().site == Site::Lung && it.row().kind == Kind::Acute;
    let is_lesion = |it: Finding| it.row().site == Site::Lung && it.row().gravity >= clinical::Gravity::Major;
    let either = |test: &dyn Fn(Finding, Finding) -> bool| test(one, other) || test(other, one);
    one.on_film() == other.on_film()
        || either(&|a, b| a.is_a(b) || a == Finding::CentralLine && b.is_a(Finding::Catheter))
        || either(&|a, b| a == Finding::Catheter && b == Finding::ChestDrain)
        || is_shadow(one) && is_shadow(other)
        || either(&|a, b| matches!(a, Finding::Opacity | Finding::Tuberculosis | Finding::Cavity) && is_lesion(b))
        || either(&|a, b| {
            matches!((a, b), (Finding::Congestion, Finding::Edema) | (Finding::Granuloma, Finding::Nodule))
        })
}

/// Whether `said` shows that its writer has thought of `old`, a statement of the prior report.
fn addresses(said: &Statement, old: &Statement) -> bool {
    let is_denial = said.certainty == Certainty::Absent;
    let is_about = match old.finding.row().kind {
        _ if said.basis == Basis::NormalFilm => false,
        // A suspicion is settled by any word on its like.
        Kind::Lasting if old.certainty == Certainty::Possible && said.is_explicit() => {
            are_akin(said.finding, old.finding) && (said.affirms() || said.finding != Finding::Opacity)
        }
        // "No tubes or lines" is what a template says, whatever was there yesterday.
        Kind::Device if is_denial && said.is_plural => said.finding == old.finding,
        // "No acute fracture" is silent on an old one, and "no consolidation" on a nodule.
        Kind::Lasting if is_denial => said.finding.on_film() == old.finding.on_film() && !is_narrower(said, old),
        Kind::Lasting
            if said.finding.on_film() != old.finding.on_film()
                && (said.side != old.side || said.finding == Finding::Opacity && !said.persists && said.affirms()) =>
        {
            false
        }
        Kind::Acute if is_denial && said.is_excepting() && said.is_explicit() => false,
        // "Both drains".
        Kind::Device
            if said.is_plural && (said.finding, old.finding) == (Finding::ChestDrain, Finding::MediastinalDrain) =>
        {
            true
        }
        _ => are_akin(said.finding, old.finding),
    };
    is_about && !Side::opposed(said.side, old.side)
}

/// Whether a denial's words leave room for what is affirmed.
fn is_narrower(denial: &Statement, affirmed: &Statement) -> bool {
    let is_marked = affirmed.extent > Some(clinical::Extent::Small);
    let leaves_room = |word: &(Qualifier, usize)| match word.0 {
        Qualifier::Excepting => true,
        Qualifier::Degree => !is_marked && !affirmed.qualifiers.contains(word),
        Qualifier::Kind => {
            !denial.qualifiers.iter().any(|it| it.0 == Qualifier::Kind && affirmed.qualifiers.contains(it))
        }
        Qualifier::Grave => !affirmed.has(Qualifier::Grave),
        Qualifier::Acute => denial.is_explicit() && (affirmed.has(Qualifier::Old) || affirmed.persists),
        Qualifier::Old | Qualifier::Firm => false,
    };
    let is_elsewhere = denial.zone.is_some_and(|zone| affirmed.zone.is_none_or(|other| !zone.overlaps(other)));
    is_elsewhere || denial.qualifiers.iter().any(leaves_room)
}
