//! The devices and findings of a report, worded so that the next report can take them over.

use clinical::{Entry, Finding, Gravity, Kind, Side};

use super::mistakes::must_be_followed;
use super::{Sections, addresses, are_akin};
use crate::reader::Sentence;
use crate::terms::{Grammar, Tag};
use crate::tokens::{Token, split};
use crate::{Basis, Statement, Terms, compares, describe, sentence};

#[derive(Clone, Debug, PartialEq)]
pub struct StandingItem {
    pub finding: Finding,
    /// The prior report's, less those that were true only on its day, such as "new".
    pub words: String,
    /// The sentence that only names it, the one that calls it unchanged, and the one that calls it removed or resolved.
    /// None has a size or a distance, since nobody has measured it today.
    pub restated: String,
    pub unchanged: String,
    pub gone: String,
    /// Today's report speaks of it already.
    pub mentioned: bool,
}

/// `now` is what has been written so far.
pub fn standing_items(before: &Sections, now: &Sections) -> Vec<StandingItem> {
    let stands = |old: &&Statement| match old.finding.row().kind {
        Kind::Acute if old.basis == Basis::Cause => must_be_followed(old, before),
        Kind::Acute | Kind::Lasting => old.finding.row().gravity > Gravity::Incidental && old.basis == Basis::Named,
        Kind::Device | Kind::Surgery => true,
    };
    let mut listed = Vec::<&Statement>::new();
    for old in before.standing().filter(stands) {
        let (kind, is_in_findings) = (old.finding.row().kind, old.span.start < before.impression);
        // The findings may describe two nodules on one side. Anything else that is named twice is one thing.
        let is_another = |other: &Statement| {
            kind == Kind::Lasting
                && is_in_findings
                && other.sentence != old.sentence
                && before.quote(&other.span) != before.quote(&old.span)
        };
        // The impression's pneumonia is the findings' opacity.
        let is_summed_up = |other: &Statement| {
            kind == Kind::Acute
                && !is_in_findings
                && other.span.start < before.impression
                && are_akin(other.finding, old.finding)
                && !Side::opposed(other.side, old.side)
        };
        let is_listed = |it: &&Statement| it.term == old.term || it.is_like(old) && !is_another(it) || is_summed_up(it);
        if !listed.iter().any(is_listed) {
            listed.push(old);
        }
    }
    let item = |(place, old): (usize, &&Statement)| {
        let is_acute = old.finding.row().kind == Kind::Acute;
        let earlier_alike = listed[..place].iter().filter(|other| other.is_like(old)).count();
        // Yesterday's atelectasis, once carried over, says nothing of yesterday's consolidation.
        let is_for_another = |said: &Statement| {
            is_acute && said.affirms() && !said.is_like(old) && listed.iter().any(|other| other.is_like(said))
        };
        let mentions = now.statements().filter(|said| addresses(said, old) && !is_for_another(said));
        let is_ambiguous = before.standing().filter(stands).any(|it| it.term == old.term && it.finding != old.finding);
        let prose = if is_ambiguous { &before.text[old.term.clone()] } else { old.finding.row().prose };
        let name =
            old.side.filter(|&side| side != Side::Both).map_or(prose.to_owned(), |side| format!("{side} {prose}"));
        // For where the prior's own words cannot stand alone.
        let plain = match old.finding.is_disease() && !is_ambiguous {
            true => describe(Entry { change: None, ..old.entry() }),
            false => sentence(&name),
        };
        let worded = |words: Option<&str>| {
            let words = words.filter(|words| !old.finding.is_disease() || says_as_much(words, old));
            words.map_or(plain.clone(), sentence).trim_end_matches('.').to_owned()
        };
        // "Heart is enlarged, unchanged" would be no English.
        let is_clause = old.finding == Finding::Cardiomegaly && before.text[old.term.clone()].contains(' ');
        let words = worded(timeless(&before.quote(&old.span)).filter(|_| !is_clause));
        let restated = worded(unmeasured(&words));
        let gone = match old.finding.row().kind {
            Kind::Device => "has been removed",
            Kind::Acute => "has resolved",
            _ => "is no longer seen",
        };
        StandingItem {
            finding: old.finding,
            unchanged: format!("{restated}, unchanged."),
            restated: format!("{restated}."),
            gone: format!("The {name} {gone}.").replace("clips is", "clips are"),
            mentioned: mentions.count() > earlier_alike,
            words,
        }
    };
    listed.iter().enumerate().map(item).collect()
}

/// Whether `words`, out of their sentence, still have the side, the zone and the doubt of `old`.
fn says_as_much(words: &str, old: &Statement) -> bool {
    let gist = |it: &Statement| (it.finding, it.side, it.zone, it.certainty);
    Sections::read([words, ""]).statements().any(|said| gist(said) == gist(old))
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
    let is_timeless = !sentence.has(Grammar::Event, &kept) && sentence.change(&kept).is_none();
    Some(&words[sentence.span(&kept)]).filter(|words| is_timeless && !compares(words))
}

/// `words` from their last measure before the term on. If a measure follows the term, they end with the term.
fn unmeasured(words: &str) -> Option<&str> {
    let measures: Vec<_> = split(words).into_iter().filter(is_measure).map(|token| token.span).collect();
    if measures.is_empty() {
        return Some(words);
    }
    let term = Sections::read([words, ""]).statements().next()?.term.clone();
    let start = measures.iter().map(|it| it.end).filter(|&end| end <= term.start).max().unwrap_or_default();
    let end = if measures.iter().any(|it| it.start >= term.end) { term.end } else { words.len() };
    let is_whole = measures.iter().all(|it| it.end <= term.start || it.start >= term.end);
    let kept = words[start..end].trim_start_matches(|it: char| !it.is_alphanumeric());
    // "Left 2 cm chest drain" must not lose its side.
    let loses_side = || split(&words[..start]).iter().any(|it| ["left", "right", "l", "r"].contains(&&*it.word));
    (is_whole && !loses_side() && kept.matches('(').count() == kept.matches(')').count()).then_some(kept)
}

/// A unit of length, with its number or without, a percentage or a ratio.
fn is_measure(token: &Token) -> bool {
    let unit = token.word.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.' || it == 'x');
    ["mm", "cm", "mms", "cms", "px", "%", "percent", "inch", "inches"].contains(&unit)
        || ["millimet", "centimet", "pixel"].iter().any(|start| unit.starts_with(start))
        || unit.is_empty() && token.word.len() > 1 && token.word.contains('.')
}
