//! The headings of a report, as codes and as words, and how they divide a text that holds a whole report.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::Act;
use super::sr_writing::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Section {
    Indication,
    Technique,
    Comparison,
    Findings,
    Impression,
    /// The referrer's if it stands before the findings, and the radiologist's if after.
    Diagnosis,
    Critical,
    Addendum,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wording {
    /// Says no more than the section's own name.
    Plain,
    /// Says more, and so stays before its text.
    Kept,
}

#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub section: Section,
    pub wording: Wording,
    /// Of PS3.16 CID 7001 and 7002, with the codes that they replaced.
    codes: &'static [&'static str],
    /// Must match the whole heading, in lower case and without punctuation. "Clinical course" is no indication.
    words: &'static str,
}

const fn heading(section: Section, wording: Wording, codes: &'static [&'static str], words: &'static str) -> Heading {
    Heading { section, wording, codes, words }
}

/// The first that matches counts.
const HEADINGS: [Heading; 13] = {
    use {Section::*, Wording::*};
    [
        heading(
            Addendum,
            Plain,
            &[ADDENDUM.0, "121078"],
            r"(report )?(addend(um|a)|amendment|nachtrag)( \d\d?| text)?",
        ),
        heading(Addendum, Kept, &[], r"((report|final) )?(addend(um|a)|amendment)\b.*|correction|erratum"),
        heading(Critical, Plain, &[CRITICAL_RESULTS.0, TOLD.0], "communication of critical results"),
        heading(
            Technique,
            Plain,
            &[CURRENT_PROCEDURES.0, PROCEDURE.0, "121064"],
            "technique|(exam|examination|procedure|study)( description| performed)?|protocol|views?",
        ),
        heading(
            Comparison,
            Plain,
            &[PRIOR_PROCEDURES.0, "18834-2", "121066"],
            "comparisons?|(comparison|previous|prior) (stud(y|ies)|exam(ination)?s?|films?|imaging)",
        ),
        heading(Comparison, Kept, &["121068", "121069"], "(previous|prior) (findings?|impressions?|diagnosis)"),
        heading(
            Indication,
            Plain,
            &[INDICATIONS.0, HISTORY.0, "55752-0", "55115-0", "121060", "121062", "121109"],
            "(clinical |patient )?(indications?|history)( for (the )?[a-z]+)?|reason for (the )?[a-z]+\
             |clinical( information| info| details| data| notes?| statement| context| presentation| problem| background)?\
             |indikation|anamnese|klinische angaben|renseignements cliniques|indicación|datos clínicos",
        ),
        heading(
            Indication,
            Kept,
            &[],
            "(clinical|clinicians?|referring|referral|referrers?|requesting|ordering|order|admitting|admission|provisional\
             |working|suspected|presumed|presumptive|pre ?op(erative)?|visit|encounter|associated|known)( s)?\
             ( (physician|doctor|clinician|provider)s?( s)?)? (diagnos[ie]s|dx|impression|summary|findings?|question)\
             |diagnos[ie]s (of|from|by|at|on) (the )?(referr|request|order|admi|clinic).*\
             |(icd( ?\\d+)?|billing) (diagnos[ie]s|codes?)|diagnos[ie]s (codes?|icd.*)|fragestellung\
             |([a-z]+ ){1,2}history|history and indications?|(signs and )?symptoms|(chief|presenting) complaint|request|referral|reason",
        ),
        heading(
            Impression,
            Plain,
            &[IMPRESSIONS.0, IMPRESSION.0, "55110-1", "55112-7", "121072", "121076", "121077", "121111"],
            "(final |overall )?(impression|conclusion|opinion|summary)( ?s)?|beurteilung|impresión( diagnóstica)?|conclusión",
        ),
        heading(
            Impression,
            Kept,
            &["18783-1", "121074", "121075"],
            "recommendations?|advice|assessment|(final|differential|radiologic(al)?|imaging) diagnos[ie]s\
             |(findings|impressions?|conclusions?|summary) (and )?(impression|conclusion|recommendation)s?\
             |summary of findings",
        ),
        heading(Diagnosis, Plain, &["29548-5"], "diagnos[ie]s|dx"),
        heading(Findings, Plain, &[FINDINGS.0, FINDING.0, "18782-3", "121070"], "findings?|befund|hallazgos|résultats"),
        heading(
            Findings,
            Plain,
            &[REPORT.0, "11528-7"],
            "(radiology )?report( text| body)?|text|narrative|description|results?|observations?",
        ),
    ]
};

static WORDS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(HEADINGS.iter().map(|heading| format!("^(?:{})$", heading.words))).expect("the patterns are valid")
});

/// Closes the addenda that stand above a report.
static ORIGINAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:(?:original|final|initial) (?:report|text|dictation)(?: follows)?|end (?:of )?addend(?:um|a)(?: \d\d?)?|addendum ends?)$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What may be a heading in the middle of a line, where a broker has taken out the line ends.
static WITHIN_A_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"[.!?*\s]\s+([A-Z][A-Za-z0-9 #/&-]{2,40}):|(?:[.~]|[a-z,;)] )([A-Z][A-Z0-9 #/&-]{2,40}):";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A hard-wrapped line that is at least this long runs on into the next.
const FULL_LINE: usize = 60;

impl Heading {
    pub fn of(code: &str, meaning: &str) -> Option<Heading> {
        let by_words = Heading::by_words(meaning);
        // Some writers give every item the code of a finding, and tell them apart by its meaning.
        let by_code = HEADINGS.into_iter().find(|heading| heading.codes.contains(&code));
        by_code.filter(|heading| heading.section != Section::Findings).or(by_words).or(by_code)
    }

    fn by_words(text: &str) -> Option<Heading> {
        WORDS.matches(&bare(text)).iter().next().map(|index| HEADINGS[index])
    }
}

fn bare(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Text, and the section that it belongs to.
pub(super) struct Passage {
    pub section: Section,
    pub text: String,
    /// Of an addendum or a critical result that names its own author or time.
    pub act: Option<Act>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Opens(Section),
    Original,
}

struct Line<'a> {
    whole: &'a str,
    mark: Option<Mark>,
    /// What is left without a plain heading.
    rest: &'a str,
}

impl Line<'_> {
    fn read(whole: &str) -> Line<'_> {
        let (head, rest) = whole.split_once(':').unwrap_or((whole, ""));
        let initial = head.chars().find(|letter| letter.is_alphabetic());
        // Without a colon, a heading must not look like a part of a wrapped sentence.
        let stands_out = head.len() < whole.len()
            || head.contains("ADDENDUM")
            || (initial.is_some_and(char::is_uppercase) && !head.trim_end().ends_with(['.', ',']));
        let rest = rest.trim_start_matches(['*', ' ', '\t']);
        let (mark, rest) = match Heading::by_words(head).filter(|heading| heading.section != Section::Critical) {
            _ if !stands_out => (None, whole),
            _ if ORIGINAL.is_match(&bare(head)) => (Some(Mark::Original), rest),
            Some(Heading { section, wording: Wording::Plain, .. }) => (Some(Mark::Opens(section)), rest),
            Some(Heading { section, .. }) => (Some(Mark::Opens(section)), whole),
            None => (None, whole),
        };
        Line { whole, mark, rest }
    }

    fn opens_the_body(&self) -> bool {
        matches!(self.mark, Some(Mark::Opens(Section::Findings | Section::Impression)))
    }
}

/// Brokers pass a whole report on as one text. What stands before its first heading belongs to `home`.
pub(super) fn divide(text: &str, home: Section) -> Vec<Passage> {
    let lines: Vec<_> = text.lines().flat_map(parts).map(Line::read).collect();
    let original = start_of_original(&lines);
    let mut blocks = vec![(home, Vec::new())];
    for (at, line) in lines.iter().enumerate() {
        let (section, block) = blocks.last_mut().expect("it starts with one");
        match line.mark {
            Some(Mark::Original) => blocks.push((home, vec![line.rest])),
            // An addendum may have findings and an impression of its own.
            Some(Mark::Opens(next))
                if *section != Section::Addendum || next == Section::Addendum || Some(at) == original =>
            {
                blocks.push((next, vec![line.rest]));
            }
            _ => block.push(line.whole),
        }
    }
    let passage = |section, lines: &[&str]| Passage { section, text: lines.join("\n").trim().to_owned(), act: None };
    let is_preamble = |section| matches!(section, Section::Indication | Section::Technique | Section::Comparison);
    let mut passages = Vec::new();
    for (at, (section, block)) in blocks.iter().enumerate() {
        // Findings often follow the last of these sections without a heading of their own.
        let is_last = blocks.get(at + 1).is_none_or(|(next, _)| !is_preamble(*next) && *next != Section::Findings);
        let (own, findings) =
            block.split_at(if is_preamble(*section) && is_last { own_lines(block) } else { block.len() });
        passages.push(passage(*section, own));
        passages.extend((!findings.is_empty()).then(|| passage(Section::Findings, findings)));
    }
    passages
}

/// A line, cut before each heading within it.
fn parts(line: &str) -> Vec<&str> {
    let cuts = WITHIN_A_LINE.captures_iter(line).filter_map(|found| {
        let name = found.get(1).or(found.get(2))?;
        // After an unfinished sentence, only the capitals at the end are a heading: ". Clear IMPRESSION:".
        let capitals = name.as_str().rfind(char::is_lowercase).map(|last| name.start() + last + 2);
        let starts = [name.start()].into_iter().chain(capitals.filter(|&at| line[..at].ends_with(' ')));
        starts.into_iter().find(|&start| start < name.end() && Heading::by_words(&line[start..name.end()]).is_some())
    });
    let edges: Vec<_> = [0].into_iter().chain(cuts).chain([line.len()]).collect();
    edges.windows(2).map(|edges| line[edges[0]..edges[1]].trim_end()).collect()
}

/// Where a report begins below its addenda, if no line says so: at the last run of headings that repeats no section.
fn start_of_original(lines: &[Line]) -> Option<usize> {
    let is_addendum = |line: &Line| line.mark == Some(Mark::Opens(Section::Addendum));
    let (above, below) = lines.split_at(lines.iter().position(is_addendum)?);
    let is_report = |line: &Line| line.opens_the_body() || (line.mark.is_none() && line.whole.ends_with('.'));
    if above.iter().any(is_report) || below.iter().any(|line| line.mark == Some(Mark::Original)) {
        return None;
    }
    let (mut start, mut seen) = (None, Vec::new());
    for (at, line) in lines[..=lines.iter().rposition(Line::opens_the_body)?].iter().enumerate().rev() {
        let is_plain = line.opens_the_body() && line.rest.len() < line.whole.len();
        if is_addendum(line) || (is_plain && seen.contains(&line.mark)) {
            break;
        }
        seen.extend(is_plain.then_some(line.mark));
        start = line.mark.map(|_| at).or(start);
    }
    // An addendum that would be left empty is those very sections.
    start.filter(|&start| start > above.len() && lines[above.len()..start].iter().any(|it| !it.rest.trim().is_empty()))
}

/// How many lines are a short section's own: its first paragraph or, if it has only one, its first statement.
fn own_lines(block: &[&str]) -> usize {
    let start = block.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
    let end = block.iter().rposition(|line| !line.trim().is_empty()).unwrap_or(0);
    let ends_statement = |&at: &usize| {
        block[at].ends_with('.') || (block[at].len() < FULL_LINE && block[at + 1].starts_with(char::is_uppercase))
    };
    let blank = (start..end).find(|&at| block[at].trim().is_empty());
    blank.or_else(|| (start..end).find(ends_statement)).map_or(block.len(), |last| last + 1)
}
