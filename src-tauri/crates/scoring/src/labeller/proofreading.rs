//! Mistakes that a report's own words, and those of the one before it, give away.

use std::ptr;
use std::sync::LazyLock;

use dataset::Side;
use regex::Regex;

use super::Change;
use super::claims::{Claim, claims};
use super::topics::{ANY_DEVICE, Kind, OPACITY};
use super::vocabulary::{any_of, compile};
use crate::text::sentences;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MistakeKind {
    Contradiction,
    /// The prior report has it, and this one neither mentions it nor calls it gone.
    Dropped,
    /// Compared with the prior, where it was on the other side.
    ChangedSides,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub kind: MistakeKind,
    pub message: String,
}

struct Words {
    /// "No other effusion" leaves room for this one.
    excepting: Regex,
    /// "No large effusion" leaves room for one that is not called large or moderate.
    of_degree: Regex,
    marked: Regex,
    /// "No acute fracture" leaves room for an old one.
    of_kind: Regex,
    hedge: Regex,
    again: Regex,
    no_change: Regex,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| Words {
    excepting: any_of(&[
        r"new|other|otherwise|additional|further|else\w*|remain\w+|superimposed|associated|except\w*|essentially|relatively",
        "upper|middle|lower|apical|basal|basilar|hilar|tension|lobar|laryngeal|prior|previous",
    ]),
    of_degree: any_of(&[
        r"large\w*|size?able|significant|substantial|appreciable|gross\w*|frank|overt|definit\w+|convincing|obvious|typical",
        "dense|confluent",
    ]),
    marked: any_of(&["large|moderate|severe|marked|massive|extensive"]),
    of_kind: any_of(&[
        r"acute|displaced|suspicious|discrete|dominant|(?:non-?)?calcified|cavitary|mediastinal|mass(?:es)?",
        r"ribs?|vertebra\w*|compression|pelvic|bony|wires?",
    ]),
    hedge: any_of(&[
        r"may|might|could|possibl\w+|question\w*|versus|vs|or|suspect\w*|exclude\w*|differential|borderline",
    ]),
    again: any_of(&[r"again|persist\w+|redemonstrat\w+|remains?|still"]),
    no_change: compile(concat!(
        r"^(?:\d\. )?(?:there is |there has been )?(?:no (?:\w+ ){0,2}change(?: since| from| compared|[. ]*$)|",
        r"(?:stable|unchanged) (?:appearance|chest|exam\w*|radiograph|findings))"
    )),
});

/// Each text is a report's findings and impression.
pub fn mistakes(today: &str, prior: Option<&str>) -> Vec<Mistake> {
    let (now, before) = (distinct(claims(today)), prior.map(|prior| distinct(claims(prior))).unwrap_or_default());
    let mut found = Vec::<(MistakeKind, &str, Option<Side>, String)>::new();
    let mut note = |kind, about: &Claim, message| {
        if !found.iter().any(|it| (it.0, it.1) == (kind, about.topic.name) && sides_meet(it.2, about.side)) {
            found.push((kind, about.topic.name, about.side, message));
        }
    };
    for affirmed in now.iter().filter(|claim| claim.present) {
        if let Some(denied) = now.iter().find(|denied| contradicts(denied, affirmed)) {
            let (name, yes, no) = (affirmed.topic.name, &affirmed.sentence, &denied.sentence);
            note(
                MistakeKind::Contradiction,
                affirmed,
                format!("The {name} is both affirmed and denied: \"{yes}\" \"{no}\""),
            );
        }
    }
    let mut moved = Vec::new();
    for claim in &now {
        if let Some((side, other)) = changed_sides(claim, &before) {
            let (sentence, name) = (&claim.sentence, claim.topic.name);
            let message =
                format!("\"{sentence}\" compares on the {side}, but the prior report has the {name} on the {other}.");
            note(MistakeKind::ChangedSides, claim, message);
            moved.push(claim.topic.name);
        }
    }
    let all_unchanged = sentences(today).iter().any(|sentence| WORDS.no_change.is_match(&sentence.to_lowercase()));
    for old in standing(&before).filter(|old| !moved.contains(&old.topic.name)) {
        let is_covered = all_unchanged && old.topic.kind == Kind::Acute;
        if !is_covered && !now.iter().any(|claim| addresses(claim, old)) {
            let words = old.words.trim_end_matches('.');
            let message = format!("The prior report says \"{words}\". This one neither mentions it nor calls it gone.");
            note(MistakeKind::Dropped, old, message);
        }
    }
    found.into_iter().map(|(kind, .., message)| Mistake { kind, message }).collect()
}

/// The sentences that state something of which a clinician must be told at once. What the prior report has already
/// described is not news, as long as this one calls it unchanged or better.
pub fn critical_findings(today: &str, prior: Option<&str>) -> Vec<String> {
    let (now, before) = (distinct(claims(today)), prior.map(|prior| distinct(claims(prior))).unwrap_or_default());
    let mut critical: Vec<_> = now.iter().filter(|claim| claim.present && claim.topic.is_critical).collect();
    // "In the left lower lobe bronchus" places many things besides a tube.
    let is_of_a_device = |claim: &Claim| now.iter().any(|it| it.sentence == claim.sentence && is_device(it));
    critical.retain(|claim| claim.topic.name != "misplaced tube" || is_of_a_device(claim));
    let is_same = |one: &Claim, other: &Claim| ptr::eq(one.topic, other.topic) && sides_meet(one.side, other.side);
    let is_known = |claim: &Claim| {
        let changes = || critical.iter().filter(|it| is_same(it, claim)).filter_map(|it| it.change);
        let is_calm = |change| matches!(change, Change::Unchanged | Change::Improved);
        before.iter().any(|old| old.present && is_same(old, claim)) && changes().any(is_calm) && changes().all(is_calm)
    };
    let mut named = Vec::<&Claim>::new();
    for claim in critical.iter().filter(|claim| !is_known(claim) || claim.phrase.contains("tension")) {
        if !named.iter().any(|other| is_same(other, claim)) {
            named.push(claim);
        }
    }
    named.into_iter().map(|claim| claim.sentence.clone()).collect()
}

/// Every claim is held against every other, so a text that says one thing a thousand times must not have a thousand.
pub(super) fn distinct(claims: Vec<Claim>) -> Vec<Claim> {
    const MOST_ALIKE: usize = 8;
    let mut counts = std::collections::HashMap::<_, usize>::new();
    let mut is_early = |claim: &Claim| {
        let count = counts.entry((claim.topic.name, claim.present, claim.side.map(Side::name))).or_default();
        *count += 1;
        *count <= MOST_ALIKE
    };
    claims.into_iter().filter(|claim| is_early(claim)).collect()
}

fn is_device(claim: &Claim) -> bool {
    matches!(claim.topic.kind, Kind::Device | Kind::UnnamedDevice)
}

pub(super) fn sides_meet(one: Option<Side>, other: Option<Side>) -> bool {
    !matches!((one, other), (Some(Side::Left), Some(Side::Right)) | (Some(Side::Right), Some(Side::Left)))
}

/// What a report leaves on the film. An unnamed device is mostly a second word for a named one.
pub(super) fn standing(report: &[Claim]) -> impl Iterator<Item = &Claim> {
    let names_a_device = report.iter().any(|claim| claim.topic.kind == Kind::Device);
    report.iter().filter(move |claim| match claim.topic.kind {
        Kind::AllClear => false,
        Kind::UnnamedDevice => claim.present && !names_a_device,
        _ => claim.present && claim.topic.name != "misplaced tube",
    })
}

/// Whether `claim` shows that its writer has thought of `old`.
pub(super) fn addresses(claim: &Claim, old: &Claim) -> bool {
    let (topic, family) = (claim.topic, old.topic.family);
    let is_about = match (topic.kind, old.topic.kind) {
        (Kind::AllClear, _) => [OPACITY, "edema"].contains(&family),
        // "No tubes or lines" is what a template says, whatever was there yesterday.
        (Kind::UnnamedDevice, _) => {
            is_device(old) && (claim.present || claim.gone) && [family, ANY_DEVICE].contains(&topic.family)
        }
        (Kind::Device, Kind::UnnamedDevice) => true,
        (Kind::Device, Kind::Device) => ptr::eq(topic, old.topic),
        // "No acute fracture" is silent on an old one.
        (Kind::Lasting, _) => {
            topic.family == family && (claim.present || claim.gone || !is_narrower(&claim.phrase, old))
        }
        _ => topic.family == family,
    };
    is_about && sides_meet(claim.side, old.side)
}

/// Whether a denial's words leave room for what is affirmed.
fn is_narrower(denial: &str, affirmed: &Claim) -> bool {
    let said = affirmed.sentence.to_lowercase();
    let adds = |words: &Regex| words.find_iter(denial).any(|word| !said.contains(word.as_str()));
    adds(&WORDS.excepting)
        || adds(&WORDS.of_degree) && !WORDS.marked.is_match(&affirmed.phrase)
        || adds(&WORDS.of_kind) && affirmed.topic.kind == Kind::Lasting
}

fn contradicts(denied: &Claim, affirmed: &Claim) -> bool {
    let (topic, name) = (denied.topic, affirmed.topic.name);
    let denies = match topic.kind {
        Kind::AllClear => {
            ["consolidation", "pneumonia", "edema"].contains(&name)
                && denied.present
                && !denied.phrase.contains("clear of")
                && !denied.sentence.contains(',')
        }
        // "Opacity" names too many things, and one device is often replaced by its like.
        Kind::Acute | Kind::Lasting => !denied.present && ptr::eq(topic, affirmed.topic) && name != "opacity",
        Kind::UnnamedDevice => !denied.present && !denied.gone && affirmed.topic.family == topic.family,
        Kind::Device | Kind::Surgery => false,
    };
    let covers = denied.side.is_none_or(|side| side == Side::Both || affirmed.side == Some(side));
    let own_words = if topic.kind == Kind::AllClear { &denied.sentence } else { narrowing_words(denied) };
    denies
        && covers
        && denied.sentence != affirmed.sentence
        && !WORDS.hedge.is_match(&affirmed.phrase)
        && !is_narrower(&own_words.to_lowercase(), affirmed)
}

/// In "no large effusion or pneumothorax" only the effusion is large, but in "no new effusion or pneumothorax" both are new.
fn narrowing_words(denied: &Claim) -> &String {
    let is_shared = ["new ", "other", "additional", "further"].iter().any(|word| denied.phrase.contains(word));
    if is_shared { &denied.phrase } else { &denied.words }
}

/// The side that `claim` compares on, and the other, where alone the prior report has it.
fn changed_sides(claim: &Claim, before: &[Claim]) -> Option<(Side, Side)> {
    let compares = claim.change.map_or(WORDS.again.is_match(&claim.phrase), |change| change != Change::New);
    let side = claim.side.filter(|_| claim.present && compares && claim.topic.kind != Kind::AllClear)?;
    let is_alike = |old: &&Claim| {
        old.present && old.topic.family == claim.topic.family && (!is_device(old) || ptr::eq(old.topic, claim.topic))
    };
    let other = before.iter().filter(is_alike).filter_map(|old| old.side).reduce(Side::joined)?;
    (!sides_meet(Some(side), Some(other))).then_some((side, other))
}
