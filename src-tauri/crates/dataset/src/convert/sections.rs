//! Finds the Findings, the Impression and the addenda in a hard-wrapped report with headings in capitals.

use std::sync::LazyLock;

use language::Report;
use regex::Regex;

/// `FINAL REPORT` has no colon, and ends the wet read or addendum above it.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^[ \t]*(?:([A-Z][A-Z ()/,-]*|Findings|Impression|Addendum):|(FINAL REPORT|(?:FINAL )?ADDENDUM\b:?)|_{10,})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What stands under a heading with one of these is no reading of the film.
const ASIDES: [&str; 12] = [
    "provisional",
    "wet read",
    "final report",
    "exam",
    "indication",
    "history",
    "reason",
    "clinical",
    "comparison",
    "technique",
    "notification",
    "date",
];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Aside,
    Findings,
    Impression,
    Addendum,
}

/// Each section on one line, with the addenda after the impression. A joint "Findings and impression" counts as the
/// impression. Any other heading within a section, such as `LUNGS:`, stays there with its text.
pub(super) fn read(text: &str) -> Report {
    let (mut findings, mut impression, mut addenda) = (Vec::new(), Vec::new(), Vec::<Vec<&str>>::new());
    let (mut section, mut is_final) = (Section::Aside, false);
    let headings: Vec<_> = HEADING.captures_iter(text).collect();
    for (index, heading) in headings.iter().enumerate() {
        let end = headings.get(index + 1).map_or(text.len(), |next| next.get_match().start());
        let name = heading.get(1).or(heading.get(2)).map(|name| name.as_str().to_lowercase()).unwrap_or_default();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        // Some radiologists head their findings with the views taken: "PA AND LATERAL VIEWS OF THE CHEST:".
        let names_the_views = findings.is_empty() && impression.is_empty() && is_views(&heading[0]);
        let opened = match section {
            _ if has(&["addendum"]) => Some(Section::Addendum),
            // An addendum may have sections of its own.
            Section::Addendum if !has(&["final report"]) && heading.get(1).is_some() => None,
            _ if has(&["provisional"]) => Some(Section::Aside),
            _ if has(&["impression", "conclusion"]) => Some(Section::Impression),
            _ if has(&["finding"]) || names_the_views => Some(Section::Findings),
            _ if has(&ASIDES) || name.is_empty() => Some(Section::Aside),
            _ => None,
        };
        let start = if opened.is_some() { heading.get_match().end() } else { heading.get_match().start() };
        let words = text[start..end].split_whitespace();
        if opened == Some(Section::Findings) && has(&["finding"]) && index > 0 && is_views(&headings[index - 1][0]) {
            // What stood under the views was the technique.
            findings.clear();
        }
        if has(&["final report"]) && !std::mem::replace(&mut is_final, true) {
            // Whatever stood above was a wet read.
            (findings, impression) = Default::default();
        }
        section = opened.unwrap_or(section);
        match (section, addenda.last_mut()) {
            (Section::Aside, _) => {}
            (Section::Findings, _) => findings.extend(words),
            (Section::Impression, _) => impression.extend(words),
            (Section::Addendum, Some(addendum)) if opened.is_none() || addendum.is_empty() => addendum.extend(words),
            (Section::Addendum, _) => addenda.push(words.collect()),
        }
    }
    for addendum in addenda.into_iter().filter(|addendum| !addendum.is_empty()) {
        impression.extend(["Addendum:"].into_iter().chain(addendum));
    }
    Report { findings: findings.join(" "), impression: impression.join(" ") }
}

fn is_views(heading: &str) -> bool {
    heading.contains("CHEST") && heading.contains("VIEW")
}
