//! Mistakes that a report's own words, and those of the one before it, give away.

use clinical::{Change, Extent, Finding, Gravity, Kind, Side, Site};

use super::{Sections, addresses, are_akin, is_general, is_narrower};
use crate::terms::Qualifier;
use crate::{Basis, Certainty, Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MistakeKind {
    /// The findings have it on one side, and the impression on the other.
    SideConflict,
    Contradiction,
    /// Compared with the prior, where it was on the other side.
    ChangedSides,
    /// The prior report has it, and this one neither mentions it nor calls it gone.
    Dropped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub kind: MistakeKind,
    pub message: String,
}

/// `before` is the prior report, which is empty where there is none.
pub fn mistakes(now: &Sections, before: &Sections) -> Vec<Mistake> {
    let [past_sides, _] = by_section(&now.reading.past_sides, now);
    let is_past = |said: &Statement, side: &Side| said.has(Qualifier::Old) && past_sides.contains(side);
    let mut found = Vec::<(&Statement, Mistake)>::new();
    let mut note = |kind, about, message| {
        let is_same = |(known, _): &(&Statement, Mistake)| known.is_like(about) || known.term == about.term;
        let is_explained = |it: &(&Statement, Mistake)| {
            kind == MistakeKind::Dropped
                && it.1.kind == MistakeKind::ChangedSides
                && it.0.affirms()
                && are_akin(it.0.finding, about.finding)
        };
        if !found.iter().any(|it| it.1.kind == kind && is_same(it) || is_explained(it)) {
            found.push((about, Mistake { kind, message }));
        }
    };
    for said in now.statements().filter(|said| said.certainty != Certainty::Absent) {
        let (name, sentence) = (said.finding.row().prose, || now.quote(&said.sentence));
        let in_findings =
            now.affirmed().filter(|it| it.span.start < now.impression && said.span.start >= now.impression);
        if let Some((side, other)) =
            sides_apart(said, in_findings.clone()).filter(|(side, _)| said.affirms() && !is_past(said, side))
        {
            let message = format!("The {name} is on the {other} in the findings and on the {side} in the impression.");
            note(MistakeKind::SideConflict, said, message);
        }
        if let Some(denial) = now.statements().find(|denial| contradicts(denial, said, now)) {
            let message = format!(
                "The {name} is both affirmed and denied: \"{}\" \"{}\"",
                sentence(),
                now.quote(&denial.sentence)
            );
            note(MistakeKind::Contradiction, said, message);
        }
        if let Some(other) = in_findings.clone().find(|other| said.affirms() && is_opposite(other, said)) {
            let message = format!(
                "The {name} is described in opposite ways: \"{}\" \"{}\"",
                now.quote(&other.sentence),
                sentence()
            );
            note(MistakeKind::Contradiction, said, message);
        }
        let compares =
            if said.affirms() { said.persists } else { !now.affirmed().any(|it| are_akin(it.finding, said.finding)) };
        if let Some((side, other)) = sides_apart(said, before.affirmed()).filter(|_| compares) {
            let message = format!(
                "\"{}\" compares on the {side}, but the prior report has the {name} on the {other}.",
                sentence()
            );
            note(MistakeKind::ChangedSides, said, message);
        }
    }
    let (mut unknowns, mut excused) = (now.reading.unknowns.clone(), Vec::<&Statement>::new());
    for old in before.standing().filter(|old| must_be_followed(old, before)) {
        let is_covered = now.reading.is_blanket && old.finding.row().kind == Kind::Acute;
        // Drains and effusions on both sides are two things.
        let is_pair = old.side == Some(Side::Both)
            && old.is_plural
            && (old.finding.is_device() || old.finding.row().site == Site::Pleura);
        let sides = if is_pair { [Some(Side::Left), Some(Side::Right)] } else { [old.side; 2] };
        if is_covered || sides.into_iter().all(|side| is_addressed(&Statement { side, ..old.clone() }, before, now)) {
            continue;
        }
        // It may be spoken of in words that the terms lack, and then stays so however often the prior names it.
        if let Some(place) = unknowns.iter().position(|&side| !Side::opposed(side, old.side)) {
            unknowns.swap_remove(place);
            excused.push(old);
        } else if !excused.iter().any(|it| it.is_like(old) || it.term == old.term) {
            let words = before.quote(&old.span);
            let message = format!(
                "The prior report says \"{}\". This one neither mentions it nor calls it gone.",
                words.trim_end_matches('.')
            );
            note(MistakeKind::Dropped, old, message);
        }
    }
    let mut mistakes: Vec<_> = found.into_iter().map(|(_, mistake)| mistake).collect();
    if mistakes.iter().all(|mistake| mistake.kind != MistakeKind::SideConflict) {
        mistakes.extend(stray_side(now, &past_sides));
    }
    mistakes.sort_by_key(|mistake| mistake.kind);
    mistakes
}

/// The sides that the findings name, and those that the impression does.
fn by_section(sides: &[(Side, usize)], report: &Sections) -> [Vec<Side>; 2] {
    let mut sections = [Vec::new(), Vec::new()];
    for &(side, at) in sides {
        let named = &mut sections[usize::from(at >= report.impression)];
        named.extend(Some(side).filter(|side| !named.contains(side)));
    }
    sections
}

fn is_opposite(one: &Statement, other: &Statement) -> bool {
    let ways = [one.change, other.change];
    let is_one_place = one.side == other.side && one.side != Some(Side::Both) && one.entry().overlaps(&other.entry());
    let is_one_thing =
        one.finding.on_film() == other.finding.on_film() && one.finding.is_disease() && one.finding != Finding::Opacity;
    let sizes =
        [one.extent, other.extent].map(|it| it.filter(|_| ways == [None; 2] && one.finding.row().site == Site::Pleura));
    let differ_in_way = ways.contains(&Some(Change::Improved)) && ways.contains(&Some(Change::Worsened));
    is_one_thing
        && is_one_place
        && (differ_in_way || sizes.contains(&Some(Extent::Small)) && sizes.contains(&Some(Extent::Large)))
}

/// The side of `said`, and the opposite one, where alone `others` have its like. Its own kind goes before what is akin.
fn sides_apart<'a>(said: &Statement, others: impl Iterator<Item = &'a Statement> + Clone) -> Option<(Side, Side)> {
    let side_of = |test: &dyn Fn(Finding) -> bool| {
        others.clone().filter(|it| test(it.finding)).filter_map(|it| it.side).reduce(Side::joined)
    };
    let is_close = |it: Finding| match said.finding.row().kind {
        Kind::Device => it == said.finding,
        Kind::Acute if said.finding != Finding::Opacity => it.row().kind == Kind::Acute && are_akin(it, said.finding),
        _ => false,
    };
    let other = side_of(&is_close).or_else(|| side_of(&|it| are_akin(it, said.finding)));
    said.side.zip(other).filter(|_| Side::opposed(said.side, other))
}

/// For all that the table has no row for, and for a finding that the two sections call by unlike names.
fn stray_side(report: &Sections, past_sides: &[Side]) -> Option<Mistake> {
    let [findings, impression] = by_section(&report.reading.sides, report);
    let side = findings.into_iter().reduce(Side::joined)?;
    let is_stray = |&other: &Side| Side::opposed(Some(side), Some(other)) && !past_sides.contains(&other);
    let other = impression.into_iter().find(is_stray)?;
    let message = format!("The impression names the {other} side, and the findings only the {side}.");
    Some(Mistake { kind: MistakeKind::SideConflict, message })
}

fn is_addressed(old: &Statement, before: &Sections, now: &Sections) -> bool {
    // "The tube" is the one that this report has named, and its PICC is the prior's PICC and not also its other line.
    let is_spoken_for = |said: &Statement, old: &Statement| {
        let is_one = !said.is_plural && !said.is_excepting();
        let is_named = |it: &Statement| {
            it.finding != said.finding && it.finding.is_a(said.finding) && !Side::opposed(it.side, said.side)
        };
        let is_matched = |it: &Statement| it.finding == said.finding && !Side::opposed(it.side, said.side);
        said.finding.is_device()
            && said.finding != old.finding
            && is_one
            && if is_general(said.finding) { now.statements().any(is_named) } else { before.standing().any(is_matched) }
    };
    // "ICD" is a drain or a defibrillator.
    let readings = before.statements().filter(|it| it.term == old.term);
    let mut readings = readings.map(|it| Statement { finding: it.finding, ..old.clone() });
    let is_topic = |&(finding, side): &(Finding, _)| {
        (old.finding.is_a(finding) || (old.finding, finding) == (Finding::Atelectasis, Finding::Opacity))
            && !Side::opposed(side, old.side)
    };
    now.reading.topics.iter().any(is_topic)
        || readings.any(|old| now.statements().any(|said| addresses(said, &old) && !is_spoken_for(said, &old)))
}

pub(super) fn must_be_followed(old: &Statement, report: &Sections) -> bool {
    // A lung collapses under much fluid or air, and fluid casts a shadow. Each pair is followed as one.
    let is_beside = |finding| {
        report.affirmed().any(|it| {
            it.finding == finding
                && it.certainty == Certainty::Present
                && it.extent != Some(Extent::Small)
                && !Side::opposed(it.side, old.side)
        })
    };
    let is_explained = match old.finding {
        Finding::Atelectasis => is_beside(Finding::Effusion) || is_beside(Finding::Pneumothorax),
        Finding::Congestion => is_beside(Finding::Effusion),
        Finding::Opacity => {
            !old.has(Qualifier::Firm)
                && [Finding::Effusion, Finding::Edema, Finding::Congestion].into_iter().any(is_beside)
        }
        _ => false,
    };
    old.finding.row().gravity > Gravity::Incidental
        && (old.basis != Basis::Cause
            || report.affirmed().all(|it| it.sentence != old.sentence || it.basis == Basis::Cause))
        && !is_explained
}

fn contradicts(denial: &Statement, said: &Statement, report: &Sections) -> bool {
    let (denied, finding) = (denial.finding, said.finding);
    let is_slight = said.extent == Some(Extent::Small) || said.has(Qualifier::Old);
    let is_placed = said.side.is_some() || !finding.has_side();
    let is_firm = finding == Finding::Opacity
        && !is_slight
        && is_placed
        && !said.is_excepting()
        && (said.extent.is_some() || said.has(Qualifier::Firm));
    let denies = match denial.basis {
        _ if denial.certainty == Certainty::Gone && finding.row().gravity == Gravity::Incidental => false,
        _ if denial.affirms() || !said.affirms() || said.is_unclear => false,
        _ if said.certainty == Certainty::Possible => {
            let concludes = denial.span.start > report.impression && said.span.start < report.impression;
            concludes && said.basis == Basis::Cause && denial.is_explicit() && finding == denied
        }
        _ if said.basis == Basis::Cause => denial.is_explicit() && finding == denied,
        Basis::NormalFilm => {
            finding == denied
                && !said.persists
                && is_placed
                && (!is_slight || finding.row().gravity == Gravity::Critical)
        }
        // Readers call lungs clear beside a streak or a granuloma, but not beside a pneumonia or a mass.
        Basis::NormalPart if denied == Finding::Opacity => {
            is_firm
                || matches!(finding, Finding::Consolidation | Finding::Pneumonia | Finding::Cavity)
                || finding.is_a(Finding::Nodule) && finding != Finding::Nodule && said.zone.is_some()
        }
        Basis::NormalPart => {
            finding == denied
                && denied != Finding::Atelectasis
                && !said.is_old
                && (!is_slight || denied.row().is_headline)
        }
        // One device is often replaced by its like.
        _ if denial.certainty == Certainty::Gone && finding.is_device() => {
            let is_another =
                |it: &Statement| it.finding.is_device() && (it.change == Some(Change::New) || it.is_excepting());
            finding == denied
                && !is_general(finding)
                && denial.sentence != said.sentence
                && !report.statements().any(is_another)
                && said.side.is_none_or(|_| denial.side.is_some())
        }
        // "No tubes or lines", but not "no device embolisation" or "no bronchial intubation".
        _ if finding.is_device() => {
            finding.is_a(denied) && !denial.has(Qualifier::Kind) && (denial.is_plural || !is_general(denied))
        }
        // "Opacity" names too many things.
        _ if finding == Finding::Opacity => denied == finding && is_firm,
        _ => {
            (finding == denied
                || finding.is_a(denied) && (finding.row().kind != Kind::Lasting || said.zone.is_some())
                || (denied, finding) == (Finding::Consolidation, Finding::Pneumonia))
                && (!said.has(Qualifier::Old)
                    || finding == Finding::Nodule && is_placed && denial.qualifiers.is_empty())
        }
    };
    let covers = denial.side.is_none_or(|side| side == Side::Both || said.side == Some(side));
    denies && covers && denial.span.start != said.span.start && !is_narrower(denial, said)
}
