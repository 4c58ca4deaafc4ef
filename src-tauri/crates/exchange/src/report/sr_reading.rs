//! Finds a radiologist's report in a structured report, whoever wrote the file.

use std::sync::LazyLock;

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use dicom_dictionary_std::uids;
use imaging::{ContentItem, Context, StructuredReport};
use regex::Regex;

use super::sr_writing::*;
use super::{Act, Body, readable_name};

const PROSE_CLASSES: [&str; 3] =
    [uids::BASIC_TEXT_SR_STORAGE, uids::ENHANCED_SR_STORAGE, uids::COMPREHENSIVE_SR_STORAGE];
/// Machines write measurement and dose reports in those classes too.
const MACHINE_TITLES: [&str; 2] = ["126000", "113701"];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Indication,
    Technique,
    Comparison,
    Findings,
    Impression,
    Critical,
    Addendum,
}

/// The headings and elements of PS3.16 CID 7001 and 7002 with the codes they replaced, and the words by which a
/// private code is known.
const SECTIONS: [(Section, &[&str], &[&str]); 7] = [
    (Section::Addendum, &[ADDENDUM.0, "121078"], &["addend"]),
    (Section::Critical, &[CRITICAL_RESULTS.0], &[]),
    (Section::Technique, &[CURRENT_PROCEDURES.0, "121064"], &[]),
    (Section::Comparison, &[PRIOR_PROCEDURES.0, "18834-2", "121066", "121068", "121069"], &["comparison", "previous"]),
    (
        Section::Indication,
        &[INDICATIONS.0, HISTORY.0, "55752-0", "55115-0", "121060", "121062", "121109"],
        &["indication", "history", "clinical"],
    ),
    (
        Section::Impression,
        &[IMPRESSIONS.0, IMPRESSION.0, "55110-1", "18783-1", "121072", "121074", "121075", "121076", "121077"],
        &["impression", "conclusion", "diagnosis", "recommendation", "summary"],
    ),
    (Section::Findings, &[FINDINGS.0, FINDING.0, "18782-3", "121070"], &["finding"]),
];

/// Brokers pass a whole report on as one text, with its headings in it.
static HEADINGS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ism)\A(?:(.*?)^[ \t]*findings[ \t]*:)?(.*?)^[ \t]*(?:impression|conclusion)s?[ \t]*:(.*)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A finished report that was written elsewhere.
#[derive(Clone, Debug)]
pub struct Received {
    pub context: Context,
    pub author: Option<String>,
    pub written: Option<NaiveDateTime>,
    pub body: Body,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("This structured report is a machine's output or holds no findings, so it is not the study's report.")]
    NoReport,
    #[error("This structured report is marked as partial or preliminary. Import the final one.")]
    Unfinished,
}

impl TryFrom<StructuredReport> for Received {
    type Error = Unusable;

    fn try_from(report: StructuredReport) -> Result<Received, Unusable> {
        let StructuredReport { context, unfinished, verifier, written, root } = report;
        let author = child_value(&root, OBSERVER_NAME.0).or(verifier.as_deref()).map(readable_name);
        let by_device = child_value(&root, OBSERVER_TYPE.0).is_some_and(|kind| kind.eq_ignore_ascii_case("device"));
        let prose = context.class_uid.as_deref().is_some_and(|class| PROSE_CLASSES.contains(&class));
        if !prose || MACHINE_TITLES.contains(&root.code.as_str()) || (by_device && author.is_none()) {
            return Err(Unusable::NoReport);
        }
        let at = written.and_then(|at| at.and_local_timezone(Local).earliest()).map_or_else(Utc::now, |at| at.to_utc());
        let mut reader = Reader { body: Body::default(), elsewhere: String::new(), author: author.as_deref(), at };
        contents(&root).for_each(|item| reader.read(item));
        let body = reader.finish();
        match (body.findings.is_empty() && body.impression.is_empty(), unfinished) {
            (true, _) => Err(Unusable::NoReport),
            (false, true) => Err(Unusable::Unfinished),
            (false, false) => Ok(Received { context, author, written, body }),
        }
    }
}

struct Reader<'a> {
    body: Body,
    /// The text under headings that mean nothing to us.
    elsewhere: String,
    /// Stand for an addendum's own, where it has none.
    author: Option<&'a str>,
    at: DateTime<Utc>,
}

impl Reader<'_> {
    fn read(&mut self, item: &ContentItem) {
        let Some(section) = section_of(item) else {
            append(&mut self.elsewhere, item.value.as_deref().unwrap_or_default());
            return contents(item).for_each(|child| self.read(child));
        };
        let (text, at) = (text_of(item, section), item.observed.unwrap_or(self.at));
        match section {
            _ if text.is_empty() => {}
            Section::Indication => append(&mut self.body.indication, &text),
            Section::Technique => append(&mut self.body.technique, &text),
            Section::Comparison => append(&mut self.body.comparison, &text),
            Section::Findings => append(&mut self.body.findings, &text),
            Section::Impression => append(&mut self.body.impression, &text),
            Section::Critical => self.body.critical = Some(Act { person: text, at }),
            Section::Addendum => {
                let person = child_value(item, OBSERVER_NAME.0).or(self.author).unwrap_or("an unnamed author");
                self.body.addenda.push((Act { person: readable_name(person), at }, text));
            }
        }
    }

    fn finish(self) -> Body {
        let Reader { mut body, elsewhere, .. } = self;
        // Our own closing comment is no finding.
        if body.findings.is_empty() && !elsewhere.ends_with(super::NOTICE) {
            body.findings = elsewhere;
        }
        if let Some(parts) = HEADINGS.captures(&body.findings).filter(|_| body.impression.is_empty()) {
            let [before, findings, impression] =
                [1, 2, 3].map(|group| parts.get(group).map_or("", |part| part.as_str()).trim().to_owned());
            append(&mut body.indication, &before);
            (body.findings, body.impression) = (findings, impression);
        }
        body
    }
}

fn section_of(item: &ContentItem) -> Option<Section> {
    let meaning = item.meaning.to_lowercase();
    let by_code = SECTIONS.iter().find(|(_, codes, _)| codes.contains(&item.code.as_str()));
    let by_word = || SECTIONS.iter().find(|(_, _, words)| words.iter().any(|word| meaning.contains(word)));
    by_code.or_else(by_word).map(|&(section, ..)| section)
}

/// All that an item says, a line for each value. A name such as "Heart" or "Diameter" stays before its value.
fn text_of(item: &ContentItem, section: Section) -> String {
    let mut text = String::new();
    let named = matches!(section, Section::Findings | Section::Impression) && section_of(item).is_none();
    let label = if named && !item.meaning.is_empty() { format!("{}: ", item.meaning) } else { String::new() };
    append(&mut text, item.value.as_deref().unwrap_or_default());
    for child in item.children.iter().filter(|child| !child.relationship.ends_with("CONTEXT")) {
        append(&mut text, &text_of(child, section));
    }
    if text.is_empty() { text } else { label + &text }
}

fn contents(item: &ContentItem) -> impl Iterator<Item = &ContentItem> {
    item.children.iter().filter(|child| child.relationship == "CONTAINS")
}

fn child_value<'a>(item: &'a ContentItem, code: &str) -> Option<&'a str> {
    item.children.iter().find(|child| child.code == code)?.value.as_deref()
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push('\n');
    }
    text.push_str(&more.replace("\r\n", "\n").replace('\r', "\n"));
}
