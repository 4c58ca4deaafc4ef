//! The devices and lasting findings of a report, worded so that the next report can take them over.

use std::ptr;
use std::sync::LazyLock;

use dataset::Side;
use regex::Regex;

use super::claims::{Claim, claims};
use super::proofreading::{addresses, distinct, sides_meet, standing};
use super::topics::Kind;
use super::vocabulary::compile;
use crate::text::compares;

#[derive(Clone, Debug, PartialEq)]
pub struct StandingItem {
    /// The prior report's, less those that were true only on its day, such as "new".
    pub words: String,
    pub is_device: bool,
    /// The sentence that calls it unchanged, and the one that calls it removed or resolved.
    pub unchanged: String,
    pub gone: String,
    /// Today's report speaks of it already.
    pub mentioned: bool,
}

struct Dated {
    opening: Regex,
    closing: Regex,
    event: Regex,
}

static DATED: LazyLock<Dated> = LazyLock::new(|| Dated {
    opening: compile(concat!(
        r"(?i)^(?:(?:\d\.|[-*]|[a-z ]{1,20}:|and|there (?:is|are|has been)|again(?: seen| noted)?(?: is| are)?|an?|the|new|interval|",
        r"(?:placement|insertion) of|stable|unchanged|persistent) )+"
    )),
    closing: compile(
        r"(?i)[,:]?(?: (?:is|are|remains?))? (?:unchanged|stable|again (?:seen|noted)|seen|noted|present)$",
    ),
    event: compile(
        r"(?i)\b(?:placed|inserted|advanced|retracted|withdrawn|exchanged|replaced|repositioned|now|today)\b",
    ),
});

/// `prior` is that report's findings, then its impression. `today` is what has been written so far.
pub fn standing_items(prior: [&str; 2], today: &str) -> Vec<StandingItem> {
    let ([findings, impression], now) = (prior.map(|text| distinct(claims(text))), distinct(claims(today)));
    let in_findings = findings.len();
    let before = [findings, impression].concat();
    let mut listed = Vec::<&Claim>::new();
    for old in standing(&before).filter(|old| old.topic.kind != Kind::Acute) {
        let is_first_said = before[..in_findings].iter().any(|it| ptr::eq(it, old));
        // The findings may describe two nodules on one side. Anything else that is named twice is one thing.
        let is_another =
            |other: &Claim| old.topic.kind == Kind::Lasting && is_first_said && other.sentence != old.sentence;
        let is_repeat = |other: &&Claim| other.words == old.words || is_like(other, old) && !is_another(other);
        if !listed.iter().any(is_repeat) {
            listed.push(old);
        }
    }
    let item = |(place, old): (usize, &&Claim)| {
        let earlier_alike = listed[..place].iter().filter(|other| is_like(other, old)).count();
        let (words, is_device) = (timeless_words(old), matches!(old.topic.kind, Kind::Device | Kind::UnnamedDevice));
        let gone = if is_device { "has been removed" } else { "is no longer seen" };
        StandingItem {
            unchanged: format!("{words}, unchanged."),
            gone: format!("The {} {gone}.", short_name(old)).replace("clips is", "clips are"),
            mentioned: now.iter().filter(|claim| addresses(claim, old)).count() > earlier_alike,
            words,
            is_device,
        }
    };
    listed.iter().enumerate().map(item).collect()
}

fn is_like(one: &Claim, other: &Claim) -> bool {
    ptr::eq(one.topic, other.topic) && sides_meet(one.side, other.side)
}

fn short_name(Claim { topic, side, phrase, .. }: &Claim) -> String {
    let name = match topic.name {
        "nodule or mass" if phrase.contains("mass") => "mass",
        "nodule or mass" => "nodule",
        name => name,
    };
    side.filter(|&side| side != Side::Both).map_or(name.to_owned(), |side| format!("{side} {name}"))
}

fn timeless_words(claim: &Claim) -> String {
    let words = DATED.opening.replace(claim.words.trim().trim_end_matches(['.', ',', ';']), "");
    let words = DATED.closing.replace(&words, "");
    let words = if compares(&words) || DATED.event.is_match(&words) { short_name(claim) } else { words.into_owned() };
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
