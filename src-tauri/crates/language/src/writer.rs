//! The one plain writer. It words a plan where the decoder cannot, drills the decoder, and composes reports from labels.

use std::cmp::Ordering;

use clinical::{Change, Entry, Extent, Finding, Row, Side, Site};

pub const NORMAL_IMPRESSION: &str = "No acute cardiopulmonary abnormality.";

/// The two sections of a report that describe the image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub findings: String,
    pub impression: String,
}

/// For the Findings: "Dense right upper zone consolidation, increased."
pub fn describe(entry: Entry) -> String {
    let subject = phrase(entry);
    sentence(&match entry.change {
        None => subject,
        Some(Change::Resolved) => format!("the {subject} has resolved"),
        Some(change) => format!("{subject}, {}", change_word(entry.finding, change)),
    })
}

/// For the Impression: "Worsening right upper zone airspace opacity, which may be pneumonia."
pub fn summarise(entry: Entry, cause: Option<Finding>) -> String {
    let course = entry.change.map(|change| match change {
        Change::Worsened => "worsening",
        Change::Improved => "improving",
        Change::Unchanged => "stable",
        other => other.name(),
    });
    let cause = cause.map(|cause| format!(", which may be {}", cause.row().prose));
    sentence(&(joined([course, Some(&phrase(entry))]) + &cause.unwrap_or_default()))
}

/// "No pleural effusion or pneumothorax."
pub fn deny(findings: &[Finding]) -> Option<String> {
    let names: Vec<_> = findings.iter().map(|finding| finding.row().prose).collect();
    Some(match names.split_last()? {
        (only, []) => format!("No {only}."),
        (last, others) => format!("No {} or {last}.", others.join(", ")),
    })
}

pub fn change_word(finding: Finding, change: Change) -> &'static str {
    match (change, finding.row().plural.is_some()) {
        (Change::Worsened, true) => "larger",
        (Change::Worsened, false) => "increased",
        (Change::Improved, true) => "smaller",
        (Change::Improved, false) => "decreased",
        (other, _) => other.name(),
    }
}

/// With its capital and its full stop.
pub fn sentence(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// The report of a study that shows `current`, for data sets that have labels and no text.
///
/// Each finding has one sentence whose first word settles its presence and which never compares. With a `prior`, a
/// sentence on its change follows, so dropping those gives exactly the report without a prior.
pub fn compose_report(current: &[Entry], prior: Option<&[Entry]>) -> Report {
    let (mut findings, mut impression, mut order) = (Vec::new(), Vec::new(), Finding::ALL);
    order.sort_by_key(|finding| finding.row().site);
    for finding in order {
        let among = |entries: &[Entry]| entries.iter().copied().find(|entry| entry.finding == finding);
        let (now, row) = (among(current), finding.row());
        // Radiologists do not list atelectasis among their pertinent negatives.
        let is_pertinent = row.is_headline
            && finding != Finding::Atelectasis
            && current.iter().all(|entry| entry.finding == finding || !finding.is_a(entry.finding));
        // A mass has a label of its own.
        let named = now.map(|it| Entry { extent: it.extent.filter(|_| finding != Finding::Nodule), ..it });
        findings.extend(match named {
            Some(entry) if is_plural(entry) => Some(format!("There are {}.", phrase(entry))),
            Some(entry) => Some(format!("There is {}{}.", if row.plural.is_some() { "a " } else { "" }, phrase(entry))),
            None => deny(&[finding]).filter(|_| is_pertinent),
        });
        findings.extend(prior.and_then(|prior| course(among(prior), now)).map(|it| format!("The {} {it}.", row.prose)));
        impression.extend(now.map(|entry| summarise(Entry { extent: None, ..entry }, None)));
    }
    let impression = if impression.is_empty() { NORMAL_IMPRESSION.to_owned() } else { impression.join(" ") };
    Report { findings: findings.join(" "), impression }
}

fn course(before: Option<Entry>, now: Option<Entry>) -> Option<String> {
    let amount = |entry: Entry| (entry.extent, entry.side == Some(Side::Both));
    let change = match (before, now) {
        (_, None) => return before.map(|_| "has resolved".into()),
        (Some(before), Some(now)) if before.extent.and(now.extent).is_none() => return Some("persists".into()),
        (Some(before), Some(now)) if before.overlaps(&now) => match amount(now).cmp(&amount(before)) {
            Ordering::Less => Change::Improved,
            Ordering::Equal => Change::Unchanged,
            Ordering::Greater => Change::Worsened,
        },
        _ => Change::New,
    };
    now.map(|now| format!("is {}", change_word(now.finding, change)))
}

fn joined<const N: usize>(words: [Option<&str>; N]) -> String {
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn is_plural(entry: Entry) -> bool {
    entry.side == Some(Side::Both)
        && entry.is_present()
        && entry.finding.row().plural.is_some_and(|it| it.ends_with('s'))
}

/// What a radiologist calls it: a large nodule is a mass, and a dense opacity is consolidation.
fn name_of(entry: Entry) -> (Option<&'static str>, &'static str) {
    let row = entry.finding.row();
    let grade = entry.extent.map(|it| row.grades[it as usize]);
    let counted = |row: &Row| row.plural.filter(|_| is_plural(entry)).unwrap_or(row.prose);
    match (entry.finding, entry.extent) {
        (Finding::Nodule, Some(Extent::Large)) => (None, counted(Finding::Mass.row())),
        (Finding::Opacity, Some(Extent::Large)) => (grade, Finding::Consolidation.row().prose),
        (Finding::Opacity, _) => (grade, "airspace opacity"),
        _ => (grade, counted(row)),
    }
}

/// "small left pleural effusion", "left lower zone atelectasis", "mass in the right upper zone".
fn phrase(entry: Entry) -> String {
    let (row, (grade, name)) = (entry.finding.row(), name_of(entry));
    let side = entry.side.filter(|_| entry.finding.has_side());
    let sided = side.map(|side| if side == Side::Both { "bilateral" } else { side.name() });
    let named = |place: Option<&str>| joined([entry.hedged.then_some("possible"), grade, place, Some(name)]);
    let place = match (side.filter(|_| row.site == Site::Lung), entry.zone) {
        (None, _) => return named(sided),
        (Some(_), Some(zone)) if row.plural.is_none() && zone.single().is_some() => {
            return named(Some(&format!("{} {zone} zone", sided.unwrap_or_default())));
        }
        (Some(Side::Both), Some(zone)) if zone.single().is_none() => format!("the {zone} zones of both lungs"),
        (Some(Side::Both), Some(zone)) => format!("both {zone} zones"),
        (Some(Side::Both), None) => "both lungs".to_owned(),
        (Some(side), Some(zone)) if zone.single().is_none() => format!("the {side} {zone} zones"),
        (Some(side), Some(zone)) => format!("the {side} {zone} zone"),
        (Some(side), None) => format!("the {side} lung"),
    };
    format!("{} in {place}", named(None))
}
