//! Finds a radiologist's report in a structured report, whoever wrote the file. No text of it is left out.

use std::ops::RangeInclusive;

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use dicom_dictionary_std::uids;
use imaging::{ContentItem, Context, StructuredReport};

use super::headings::{Heading, Passage, Section, Wording, divide};
use super::sr_writing::*;
use super::{Act, Body, NOTICE, readable_name};

pub const PROSE_CLASSES: [&str; 3] =
    [uids::BASIC_TEXT_SR_STORAGE, uids::ENHANCED_SR_STORAGE, uids::COMPREHENSIVE_SR_STORAGE];
/// Machines write measurement and dose reports in those classes too.
const MACHINE_TITLES: [&str; 2] = ["126000", "113701"];
/// The codes of PS3.16 TID 1001 and 1204, which say who wrote a document, on whom, and in which language.
const ABOUT_THE_DOCUMENT: RangeInclusive<u32> = 121_005..=121_050;
const LINE_ENDS: [&str; 6] = ["\r\n", "\r", r"\.br\", r"\X0D\\X0A\", r"\X0D\", r"\X0A\"];

/// The author of an addendum that names none.
pub const UNNAMED_AUTHOR: &str = "an unnamed author";

/// A report that was signed elsewhere.
#[derive(Clone, Debug)]
pub struct Received {
    pub context: Context,
    pub author: Option<String>,
    pub written: Option<NaiveDateTime>,
    /// Interval wrote it, so its text is the first version, and any correction is among its addenda.
    pub is_ours: bool,
    /// When it was signed, if that was as preliminary. Only one of ours is taken so.
    pub preliminary: Option<DateTime<Utc>>,
    pub body: Body,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("This structured report is a machine's output or holds no findings, so it is not the study's report.")]
    NoReport,
    #[error("This structured report is marked as partial or preliminary. Import the final one.")]
    Unfinished,
}

impl Received {
    /// It only adds to a report that came in another file.
    pub fn is_addendum(&self) -> bool {
        self.body.findings.is_empty() && self.body.impression.is_empty()
    }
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
        let is_ours = root.children.iter().any(is_our_comment);
        let reader = Reader { is_ours, author: author.as_deref().unwrap_or(UNNAMED_AUTHOR), at };
        let body = reader.body(&root);
        // An export of unsigned text names no observer.
        let observer = root.children.iter().find(|item| item.code == OBSERVER_NAME.0);
        let preliminary = observer.filter(|_| is_ours && unfinished).map(|item| item.observed.unwrap_or(at));
        let received = Received { context, author, written, is_ours, preliminary, body };
        match (received.is_addendum() && received.body.addenda.is_empty(), unfinished && preliminary.is_none()) {
            (true, _) => Err(Unusable::NoReport),
            (false, true) => Err(Unusable::Unfinished),
            (false, false) => Ok(received),
        }
    }
}

struct Reader<'a> {
    is_ours: bool,
    /// Stand for an addendum's own, where it has none.
    author: &'a str,
    at: DateTime<Utc>,
}

impl Reader<'_> {
    fn body(&self, root: &ContentItem) -> Body {
        let mut passages = self.children(root, None);
        let has = |passages: &[Passage], section| passages.iter().any(|passage| passage.section == section);
        let is_titled_addendum = section_of(root) == Some(Section::Addendum)
            && !has(&passages, Section::Addendum)
            && !has(&passages, Section::Impression)
            && !passages.is_empty();
        if is_titled_addendum {
            passages = vec![self.joined(root, Section::Addendum, self.children(root, Some(Section::Addendum)))];
        }
        let is_body = |passage: &Passage| matches!(passage.section, Section::Findings | Section::Impression);
        let start_of_body = passages.iter().position(is_body).unwrap_or(0);
        let mut body = Body::default();
        for (place, Passage { section, text, act }) in passages.into_iter().enumerate() {
            let act = act.unwrap_or_else(|| Act { person: self.author.to_owned(), at: self.at });
            match section {
                Section::Indication => append(&mut body.indication, &text),
                Section::Diagnosis if place < start_of_body => {
                    append(&mut body.indication, &format!("Diagnosis: {text}"))
                }
                Section::Technique => append(&mut body.technique, &text),
                Section::Comparison => append(&mut body.comparison, &text),
                Section::Findings => append(&mut body.findings, &text),
                Section::Impression | Section::Diagnosis => append(&mut body.impression, &text),
                Section::Critical => {
                    append(&mut body.critical.get_or_insert(Act { person: String::new(), ..act }).person, &text);
                }
                Section::Addendum => body.addenda.push((act, text)),
            }
        }
        body
    }

    /// `within` is `None` until a heading is known.
    fn children(&self, parent: &ContentItem, within: Option<Section>) -> Vec<Passage> {
        let is_about_the_document = |item: &ContentItem| {
            item.relationship != "CONTAINS" && item.code.parse().is_ok_and(|code| ABOUT_THE_DOCUMENT.contains(&code))
        };
        let items: Vec<_> =
            parent.children.iter().filter(|it| !is_about_the_document(it) && !is_our_comment(it)).collect();
        // A broker may make an item of each line, and then a heading in one governs the next.
        let runs = items.chunk_by(|one, next| {
            (&one.code, &one.meaning) == (&next.code, &next.meaning)
                && one.children.is_empty()
                && next.children.is_empty()
                && section_of(one).is_some_and(|section| section != Section::Addendum)
        });
        runs.flat_map(|run| self.passages(run, parent, within)).collect()
    }

    /// Of one item, or of several that have one name and no children.
    fn passages(&self, run: &[&ContentItem], parent: &ContentItem, within: Option<Section>) -> Vec<Passage> {
        let (item, heading) = (run[0], Heading::of(&run[0].code, &run[0].meaning));
        let own = heading.map(|heading| heading.section);
        let section = match (within, own) {
            (_, Some(Section::Addendum)) => own,
            // How the film was taken, such as "Procedure reported".
            (None, None) if item.relationship.ends_with("CONTEXT") || item.relationship.ends_with("MOD") => {
                Some(Section::Technique)
            }
            // Findings may wrap a whole report. Under any other heading, a diagnosis or a finding is a part of that.
            (None | Some(Section::Findings), _) => own.or(within),
            (Some(_), _) => within,
        };
        let home = section.unwrap_or(Section::Findings);
        let values: Vec<_> = run.iter().map(|item| item.value.as_deref().unwrap_or_default()).collect();
        // A broker may leave HL7's own line ends in.
        let text = LINE_ENDS.iter().fold(values.join("\n"), |text, end| text.replace(end, "\n")).trim().to_owned();
        let mut passages = match home {
            Section::Findings | Section::Impression if !self.is_ours => divide(&text, home),
            _ => vec![Passage { section: home, text, act: None }],
        };
        // Outside the findings, what precedes a line that says "Findings" is the indication, unless that has its own.
        if within.is_none()
            && heading.is_some()
            && item.code != FINDING.0
            && !item.meaning.to_lowercase().contains("finding")
            && !passages.iter().any(|passage| passage.section == Section::Indication)
            && let [before, Passage { section: Section::Findings, .. }, ..] = &mut passages[..]
            && home == Section::Findings
        {
            before.section = Section::Indication;
        }
        passages.extend(self.children(item, section));
        passages.retain(|passage| !passage.text.is_empty());

        // A name such as "Heart" or "Recommendation" stays before its text, as does an addendum's own "Impression".
        let is_implied = heading.is_some_and(|heading| heading.wording == Wording::Plain)
            && (section != Some(Section::Addendum) || matches!(own, Some(Section::Addendum | Section::Findings)));
        if let Some(first) = passages.first_mut()
            && !(is_implied
                || item.meaning.is_empty()
                || (item.meaning == parent.meaning && !parent.relationship.is_empty()))
        {
            first.text = format!("{}: {}", item.meaning, first.text);
        }
        if matches!(home, Section::Addendum | Section::Critical) && section != within && !passages.is_empty() {
            return vec![self.joined(item, home, passages)];
        }
        passages
    }

    fn joined(&self, item: &ContentItem, section: Section, passages: Vec<Passage>) -> Passage {
        let person = child_value(item, OBSERVER_NAME.0).map_or(self.author.to_owned(), readable_name);
        let texts: Vec<_> = passages.into_iter().map(|passage| passage.text).collect();
        Passage { section, text: texts.join("\n"), act: Some(Act { person, at: item.observed.unwrap_or(self.at) }) }
    }
}

fn section_of(item: &ContentItem) -> Option<Section> {
    Heading::of(&item.code, &item.meaning).map(|heading| heading.section)
}

/// The status and the notice that close a report of ours.
fn is_our_comment(item: &ContentItem) -> bool {
    item.code == COMMENT.0 && item.value.as_ref().is_some_and(|text| text.ends_with(NOTICE))
}

fn child_value<'a>(item: &'a ContentItem, code: &str) -> Option<&'a str> {
    item.children.iter().find(|child| child.code == code)?.value.as_deref()
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}
