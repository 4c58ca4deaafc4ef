//! Where a report says the opposite of its own preliminary version, on which the ward may have acted.

use clinical::{Gravity, Progression, Side};

use super::{Sections, addresses, are_akin};
use crate::{Basis, Certainty, Statement};

/// Each reversal as a sentence, the gravest first. A rewording is none, and neither is a small matter added or left out.
pub fn reversals(preliminary: &Sections, now: &Sections) -> Vec<String> {
    let mut found = Vec::<(&Statement, String)>::new();
    let mut note = |said, message: String| {
        if !found
            .iter()
            .any(|(other, known)| *known == message || are_one(other, said) && other.finding == said.finding)
        {
            found.push((said, message));
        }
    };
    let message = |before: &Statement, after: &Statement| {
        let [before, after] = [quote(preliminary, before), quote(now, after)];
        format!("The preliminary report said \"{before}\", and this says \"{after}\"")
    };
    let mut answered = Vec::new();
    for before in weighty(preliminary) {
        let mut kept = now.affirmed().filter(|after| is_kept(before, after));
        if kept.clone().next().is_some() {
            let is_reversed = |after: &&Statement| {
                after.finding == before.finding && direction(before).zip(direction(after)).is_some_and(|(a, b)| a != b)
            };
            let was_said = |after: &Statement| {
                preliminary.affirmed().any(|other| are_one(other, after) && direction(other) == direction(after))
            };
            if let Some(after) = kept.find(|after| is_reversed(after) && !was_said(after)) {
                note(before, message(before, after));
            }
        } else if let Some(after) = answer(before, now) {
            answered.push(after.span.clone());
            note(before, message(before, after));
        } else if is_grave(before) {
            let before_words = quote(preliminary, before);
            note(before, format!("The preliminary report said \"{before_words}\", and this does not"));
        }
    }
    let is_new = |after: &&Statement| !preliminary.affirmed().any(|before| is_kept(after, before));
    for after in weighty(now).filter(is_new).filter(|after| !answered.contains(&after.span)) {
        match answer(after, preliminary) {
            Some(before) => note(after, message(before, after)),
            None if is_grave(after) => {
                note(after, format!("This says \"{}\", and the preliminary report did not", quote(now, after)));
            }
            None => {}
        }
    }
    found.sort_by_key(|(said, _)| std::cmp::Reverse(said.finding.row().gravity));
    found.into_iter().map(|(_, message)| message + ".").collect()
}

/// The possible causes of a finding are an opinion, unless one of them must be communicated.
fn weighty(report: &Sections) -> impl Iterator<Item = &Statement> {
    let is_opinion = |it: &Statement| it.basis == Basis::Cause && it.certainty == Certainty::Possible;
    let least = move |it: &Statement| if is_opinion(it) { Gravity::Significant } else { Gravity::Notable };
    report.affirmed().filter(move |it| it.finding.row().gravity >= least(it) && !it.finding.is_device() && !it.is_old)
}

fn quote(report: &Sections, said: &Statement) -> String {
    report.quote(&said.sentence).trim_end_matches('.').to_owned()
}

fn is_grave(said: &Statement) -> bool {
    said.finding.row().gravity >= Gravity::Major
}

fn are_one(one: &Statement, other: &Statement) -> bool {
    are_akin(one.finding, other.finding) && !Side::opposed(one.side, other.side)
}

/// Shadows have many names, but a diagnosis that must be communicated is not kept by the word "opacity".
fn is_kept(said: &Statement, other: &Statement) -> bool {
    let [gravity, other_gravity] = [said, other].map(|it| it.finding.row().gravity);
    are_one(said, other)
        && (gravity < Gravity::Significant || other.finding == said.finding)
        && (gravity < Gravity::Major || other_gravity > Gravity::Minor)
}

/// What `report` says in its place: a denial, or the same finding on the other side.
fn answer<'a>(said: &Statement, report: &'a Sections) -> Option<&'a Statement> {
    let moved = report.affirmed().find(|it| it.finding == said.finding && Side::opposed(it.side, said.side));
    moved.or_else(|| report.statements().find(|it| !it.affirms() && addresses(it, said)))
}

fn direction(said: &Statement) -> Option<Progression> {
    said.change.map(|change| change.progression()).filter(|it| *it != Progression::Stable)
}
