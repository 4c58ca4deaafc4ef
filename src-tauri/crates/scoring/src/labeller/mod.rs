//! A rule-based reader of English chest X-ray reports.
//!
//! A sentence is cut into phrases that each make one claim. A phrase's negation, side and change then apply to the
//! observations it mentions. A hedged mention ("possible pneumonia") counts as present.

mod checklist;
mod claims;
mod phrases;
mod proofreading;
mod sides;
mod standing;
mod topics;
mod vocabulary;

use std::collections::BTreeSet;

use dataset::{Finding, Observation, Progression, Side};
use serde::{Deserialize, Serialize};

use crate::text::sentences;
pub use proofreading::{Mistake, MistakeKind, critical_findings, mistakes};
pub use sides::side_conflicts;
pub use standing::{StandingItem, standing_items};
use vocabulary::{CUES, MENTIONS, mentions_any};

/// What a report says has happened to a finding since the prior study.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Worsened,
    Unchanged,
    Improved,
    Resolved,
}

impl Change {
    pub const ALL: [Change; 5] = [Change::New, Change::Worsened, Change::Unchanged, Change::Improved, Change::Resolved];

    pub fn name(self) -> &'static str {
        match self {
            Change::New => "new",
            Change::Worsened => "worsened",
            Change::Unchanged => "unchanged",
            Change::Improved => "improved",
            Change::Resolved => "resolved",
        }
    }

    pub fn progression(self) -> Progression {
        match self {
            Change::New | Change::Worsened => Progression::Worsened,
            Change::Unchanged => Progression::Stable,
            Change::Improved | Change::Resolved => Progression::Improved,
        }
    }
}

/// All that a text says about one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    pub finding: Finding,
    pub present: bool,
    pub side: Option<Side>,
    pub change: Option<Change>,
}

struct Mention {
    observation: Observation,
    present: bool,
    side: Option<Side>,
    change: Option<Change>,
}

/// One statement for each finding that `text` mentions. A finding affirmed anywhere is present.
pub fn statements(text: &str) -> Vec<Statement> {
    let mentions = mentions(text);
    let statement = |finding: Finding| {
        let about = || mentions.iter().filter(|mention| mention.observation == finding.into());
        let present = about().map(|mention| mention.present).max()?;
        let agreeing = || about().filter(|mention| mention.present == present);
        let side = agreeing().filter_map(|mention| mention.side).reduce(Side::joined);
        Some(Statement { finding, present, side, change: agreeing().find_map(|mention| mention.change) })
    };
    Finding::LABELLED.into_iter().filter_map(statement).collect()
}

/// One statement for each time that `text` mentions a finding, opacity among them.
pub fn every_statement(text: &str) -> Vec<Statement> {
    let statement = |Mention { observation, present, side, change }: Mention| {
        let finding = Finding::ALL.into_iter().find(|&finding| observation == finding.into())?;
        Some(Statement { finding, present, side, change })
    };
    mentions(text).into_iter().filter_map(statement).collect()
}

/// Which of the 14 CheXpert observations `text` affirms.
pub fn observations(text: &str) -> BTreeSet<Observation> {
    let affirmed = mentions(text).into_iter().filter(|mention| mention.present);
    let mut found: BTreeSet<_> = affirmed.map(|mention| mention.observation).collect();
    if found.iter().all(|&observation| observation == Observation::SupportDevices) {
        found.insert(Observation::NoFinding);
    }
    found
}

/// Whether `sentence` calls something absent, gone or normal: the kind of claim that does harm when it is wrong.
pub fn reassures(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let plain = CUES.false_denial.replace_all(&sentence, " ");
    [&CUES.denial_before, &CUES.denial_after, &CUES.normal].iter().any(|cue| cue.is_match(&plain))
}

/// Whether a report could not lose `word` without a change in what it asserts.
pub fn is_clinical(word: &str) -> bool {
    let word = word.to_lowercase();
    let cues =
        [&CUES.denial_before, &CUES.denial_after, &CUES.normal, &CUES.left, &CUES.right, &CUES.both, &CUES.describing];
    let is_whole = |cue: &regex::Regex| cue.find(&word).is_some_and(|found| found.len() == word.len());
    cues.into_iter().chain(MENTIONS.iter().map(|(_, pattern)| pattern)).any(is_whole)
        || crate::COMPARISON_WORDS.contains(&word.as_str())
}

fn mentions(text: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for sentence in sentences(text) {
        let sentence = sentence.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        for prose in checklist::as_prose(&CUES.look_alike.replace_all(&sentence, "other")) {
            phrases::split(&prose).into_iter().for_each(|phrase| read_phrase(phrase, &mut mentions));
        }
    }
    mentions
}

/// How far the denials in a phrase reach, and where it stops making claims.
struct Denials {
    from: usize,
    until: usize,
    claims_end: usize,
}

impl Denials {
    fn in_phrase(plain: &str) -> Denials {
        Denials {
            from: CUES.denial_before.find(plain).map_or(usize::MAX, |cue| cue.end()),
            until: CUES.denial_after.find_iter(plain).last().map_or(0, |cue| cue.start()),
            claims_end: CUES.hypothetical.find(plain).map_or(plain.len(), |cue| cue.start()),
        }
    }

    /// A mention is judged at its end, since a denial may stand inside it: "the heart is not enlarged".
    fn spare(&self, mention_end: usize) -> bool {
        self.until < mention_end && mention_end < self.from
    }
}

fn read_phrase(phrase: &str, mentions: &mut Vec<Mention>) {
    if !mentions_any(phrase) {
        return;
    }
    let plain = CUES.false_denial.replace_all(phrase, " ");
    let denials = Denials::in_phrase(&plain);
    let (side, change, gone) = (side(phrase), change(phrase), CUES.gone.is_match(&plain));
    for (observation, pattern) in MENTIONS.iter() {
        for found in pattern.captures_iter(&plain[..denials.claims_end]) {
            let present = denials.spare(found.get_match().end()) && found.name("normal").is_none();
            let change = if present { change } else { gone.then_some(Change::Resolved) };
            mentions.push(Mention { observation: *observation, present, side, change });
        }
    }
}

/// The change that `phrase` states for something that is still there.
fn change(phrase: &str) -> Option<Change> {
    // Unchanged goes first for "no increase", and improved before new for "new decrease".
    let cues = [
        (&CUES.unchanged, Change::Unchanged),
        (&CUES.improved, Change::Improved),
        (&CUES.new, Change::New),
        (&CUES.worsened, Change::Worsened),
    ];
    cues.into_iter().find(|(cue, _)| cue.is_match(phrase)).map(|(_, change)| change)
}

fn side(phrase: &str) -> Option<Side> {
    let cues = [(&CUES.left, Side::Left), (&CUES.right, Side::Right), (&CUES.both, Side::Both)];
    cues.into_iter().filter(|(cue, _)| cue.is_match(phrase)).map(|(_, side)| side).reduce(Side::joined)
}
