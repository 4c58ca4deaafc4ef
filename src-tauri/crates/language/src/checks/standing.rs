//! The devices and lasting findings of a report, worded so that the next report can take them over.

use clinical::{Gravity, Kind, Side};

use super::{Sections, addresses};
use crate::reader::Sentence;
use crate::terms::{Grammar, Tag};
use crate::{Basis, Statement, Terms, compares, sentence};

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

/// `prior` is that report's findings, then its impression. `today` is what has been written so far.
pub fn standing_items(prior: [&str; 2], today: &str) -> Vec<StandingItem> {
    let (before, now) = (Sections::read(prior), Sections::read([today, ""]));
    let is_like = |one: &Statement, other: &Statement| {
        one.finding.on_film() == other.finding.on_film() && !Side::opposed(one.side, other.side)
    };
    let stands = |old: &&Statement| match old.finding.row().kind {
        Kind::Acute => false,
        Kind::Lasting => old.finding.row().gravity > Gravity::Incidental && old.basis == Basis::Named,
        Kind::Device | Kind::Surgery => true,
    };
    let mut listed = Vec::<&Statement>::new();
    for old in before.standing().filter(stands) {
        // The findings may describe two nodules on one side. Anything else that is named twice is one thing.
        let may_be_another = old.finding.row().kind == Kind::Lasting && old.span.start < before.impression;
        let is_another = |other: &Statement| {
            may_be_another && other.sentence != old.sentence && before.quote(&other.span) != before.quote(&old.span)
        };
        if !listed.iter().any(|other| other.term == old.term || is_like(other, old) && !is_another(other)) {
            listed.push(old);
        }
    }
    let item = |(place, old): (usize, &&Statement)| {
        let earlier_alike = listed[..place].iter().filter(|other| is_like(other, old)).count();
        let is_ambiguous = before.standing().filter(stands).any(|it| it.term == old.term && it.finding != old.finding);
        let prose = if is_ambiguous { &before.text[old.term.clone()] } else { old.finding.row().prose };
        let is_device = old.finding.is_device();
        let name =
            old.side.filter(|&side| side != Side::Both).map_or(prose.to_owned(), |side| format!("{side} {prose}"));
        let words = sentence(timeless(&before.quote(&old.span)).unwrap_or(&name)).trim_end_matches('.').to_owned();
        let gone = if is_device { "has been removed" } else { "is no longer seen" };
        StandingItem {
            unchanged: format!("{words}, unchanged."),
            gone: format!("The {name} {gone}.").replace("clips is", "clips are"),
            mentioned: now.statements().filter(|said| addresses(said, old)).count() > earlier_alike,
            words,
            is_device,
        }
    };
    listed.iter().enumerate().map(item).collect()
}

/// `words` without the dated ones at either end, or `None` if some remain within.
fn timeless(words: &str) -> Option<&str> {
    let terms = Terms::in_use();
    let tokens = terms.abbreviations.tokens(words);
    let sentence = Sentence { tokens: &tokens, marks: terms.marks(&tokens), start: 0 };
    let is_dated =
        |tag: &Tag| matches!(tag, Tag::Grammar(Grammar::Dated)) || matches!(tag, Tag::Cue(cue, _) if cue.is_change());
    let is_kept = |&at: &usize| tokens[at].is_word() && !sentence.covers(at, is_dated) || tokens[at].word == ")";
    let numbering = usize::from(
        tokens.get(1).is_some_and(|mark| [".", ")"].contains(&&*mark.word)) && crate::is_list_number(&tokens[0].word),
    ) * 2;
    let kept = (numbering..tokens.len()).find(is_kept)?..(0..tokens.len()).rfind(is_kept)? + 1;
    Some(&words[sentence.span(&kept)]).filter(|words| !compares(words) && !sentence.has(Grammar::Event, &kept))
}
