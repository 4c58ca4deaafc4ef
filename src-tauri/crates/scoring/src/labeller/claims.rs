//! Each thing that a report says of a [`Topic`], with the words that it says it in.

use std::ops::Range;
use std::sync::LazyLock;

use dataset::Side;
use regex::Regex;

use super::topics::{Kind, TOPICS, Topic};
use super::vocabulary::{CUES, any_of, compile};
use super::{Change, Denials, change, checklist, phrases};
use crate::text::sentences;

#[derive(Clone, Debug)]
pub struct Claim {
    pub topic: &'static Topic,
    pub present: bool,
    /// Called removed or resolved.
    pub gone: bool,
    pub side: Option<Side>,
    pub change: Option<Change>,
    /// The phrase that makes the claim, in lower case.
    pub phrase: String,
    /// The part of the sentence that is about this topic, as it was written.
    pub words: String,
    pub sentence: String,
}

struct Marks {
    gone: Regex,
    /// Between what is said of one thing and of the next.
    joint: Regex,
    /// With this a claim is whole, so a later "removed" is not about it.
    predicate: Regex,
    /// Sides that place a tip or a lead, and not the device.
    inner_side: Regex,
    device_heading: Regex,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    gone: any_of(&[
        r"removed|removal|withdrawn|discontinued|taken out|extubat\w+|resolved|resolution|cleared|no longer",
    ]),
    joint: compile(r"[,;](?: and| or| with)? |\b(?:and|or|with|without|as well as|but) "),
    predicate: any_of(&["in place|in situ|in position|tip|unchanged|stable|terminates|projects|remains?"]),
    inner_side: compile(
        r"\b(?:left|right) (?:atri|ventric|main|pulmonary art|heart|greater|more|worse)|than(?: on)?(?: the)? \w+",
    ),
    device_heading: compile(
        r"^(?:(?:support )?(?:tubes?|lines?|devices?|drains|enteric tubes|airway|catheters)(?:,? and |[,/&] ?| )?)+: ",
    ),
});

/// A longer sentence is a paragraph that has lost its full stops, and is read piece by piece.
const LONGEST_SENTENCE: usize = 1000;

pub fn claims(text: &str) -> Vec<Claim> {
    let mut claims = Vec::new();
    for sentence in sentences(text) {
        let mut rest = &*sentence.split_whitespace().collect::<Vec<_>>().join(" ");
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(LONGEST_SENTENCE));
            read_sentence(without_device_heading(piece), &mut claims);
            rest = later;
        }
    }
    claims
}

/// "Tubes and lines: a chest drain" speaks of the drain alone.
fn without_device_heading(sentence: &str) -> &str {
    let lower = sentence.to_ascii_lowercase();
    let heading = MARKS.device_heading.find(&lower).map_or(0, |heading| heading.end());
    if topics_in(&lower[heading..]).is_empty() { sentence } else { &sentence[heading..] }
}

fn read_sentence(sentence: &str, claims: &mut Vec<Claim>) {
    // ASCII alone is folded, so that a place in one is the same place in the other.
    let lower = sentence.to_ascii_lowercase();
    let parts = parts_of(&lower);
    for clause in clauses(&lower, &parts) {
        for prose in checklist::as_prose(&CUES.look_alike.replace_all(clause, "other")) {
            for phrase in phrases::split(&prose) {
                let plain = CUES.false_denial.replace_all(phrase, " ");
                let (denials, own_parts) = (Denials::in_phrase(&plain), parts_of(&plain));
                let shared_side =
                    side_in(&plain, 0).filter(|_| own_parts.iter().all(|it| it.topic.kind == Kind::Acute));
                for Part { topic, mention, around, is_normal } in own_parts {
                    if mention.end > denials.claims_end {
                        continue;
                    }
                    let side = side_in(&plain[around.clone()], mention.start - around.start).or(shared_side);
                    let present = denials.spare(mention.end) && !is_normal;
                    let alike = || parts.iter().filter(|part| std::ptr::eq(part.topic, topic));
                    let side_of = |it: &Part| side_in(&lower[it.around.clone()], it.mention.start - it.around.start);
                    let written = alike().find(|part| side_of(part) == side).or(alike().next());
                    claims.push(Claim {
                        topic,
                        present,
                        gone: !present && MARKS.gone.is_match(&plain),
                        side,
                        change: change(phrase).filter(|_| present),
                        phrase: phrase.to_owned(),
                        words: written.map_or(sentence, |part| &sentence[part.around.clone()]).to_owned(),
                        sentence: sentence.to_owned(),
                    });
                }
            }
        }
    }
}

/// A mention, and the words around it up to the joints that part it from its neighbours.
struct Part {
    topic: &'static Topic,
    mention: Range<usize>,
    around: Range<usize>,
    is_normal: bool,
}

/// In the order of the text.
fn topics_in(text: &str) -> Vec<Part> {
    let mut found = Vec::<Part>::new();
    for topic in TOPICS.iter().filter(|topic| topic.pattern.is_match(text)) {
        // "A PICC with the catheter's tip in the vena cava" has one device.
        if topic.kind == Kind::UnnamedDevice && found.iter().any(|part| part.topic.kind == Kind::Device) {
            continue;
        }
        for captures in topic.pattern.captures_iter(text) {
            let (mention, is_normal) = (captures.get_match().range(), captures.name("normal").is_some());
            let is_taken = |other: &Part| other.mention.start < mention.end && mention.start < other.mention.end;
            if topic.kind == Kind::Acute || !found.iter().any(is_taken) {
                found.push(Part { topic, mention, around: 0..text.len(), is_normal });
            }
        }
    }
    found.sort_by_key(|part| part.mention.start);
    found
}

fn parts_of(text: &str) -> Vec<Part> {
    let mut parts = topics_in(text);
    for next in 1..parts.len() {
        let (from, to) = (parts[next - 1].mention.end, parts[next].mention.start);
        let joint = text.get(from..to).and_then(|between| MARKS.joint.find_iter(between).last());
        let Some(joint) = joint else {
            parts[next].around.start = parts[next - 1].around.start;
            continue;
        };
        parts[next].around.start = from + joint.end();
        parts[..next].iter_mut().for_each(|part| part.around.end = part.around.end.min(from + joint.start()));
    }
    parts
}

/// Cuts a sentence after each device of which all has been said.
fn clauses<'a>(sentence: &'a str, parts: &[Part]) -> Vec<&'a str> {
    let (mut clauses, mut start) = (Vec::new(), 0);
    for Part { topic, around, .. } in parts {
        let is_whole = topic.kind == Kind::Device && MARKS.predicate.is_match(&sentence[around.clone()]);
        if is_whole && around.end > start {
            clauses.push(&sentence[start..around.end]);
            start = around.end;
        }
    }
    clauses.push(&sentence[start..]);
    clauses
}

/// The side that is named before the mention at `at`, or else the one after it.
fn side_in(words: &str, at: usize) -> Option<Side> {
    let named = |text: &str| super::side(&MARKS.inner_side.replace_all(text, " "));
    named(&words[..at]).or_else(|| named(&words[at..]))
}
