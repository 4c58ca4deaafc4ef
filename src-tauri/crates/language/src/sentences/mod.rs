//! Sentences, words and the wording of comparison.

mod wrapping;

use wrapping::is_wrapped;

/// Whole words, in lower case, that presuppose an earlier study.
#[rustfmt::skip]
pub const COMPARISON_WORDS: &[&str] = &[
    "again", "bigger", "change", "changed", "cleared", "compared", "comparison", "continued", "continues",
    "decrease", "decreased", "decreasing", "enlarging", "improve", "improved", "improvement", "improves", "improving",
    "increase", "increased", "increasing", "interim", "interval", "larger", "new", "newly",
    "persist", "persisted", "persistence", "persistent", "persistently", "persisting", "persists",
    "previous", "previously", "prior", "priors", "progressed", "progression", "reaccumulated", "reaccumulation",
    "recurrent", "redemonstrated", "redemonstration", "remain", "remained", "remains", "removal", "removed",
    "resolution", "resolved", "resolving", "since", "smaller", "stability", "stable", "stably", "still",
    "unaltered", "unchanged", "worse", "worsen", "worsened", "worsening", "worsens",
];

/// Words whose full stop does not end a sentence.
const ABBREVIATIONS: [&str; 8] = ["a.m", "approx", "cf", "dr", "e.g", "i.e", "p.m", "vs"];

/// Only this many bytes around a mark decide whether it ends a sentence, so that the work grows with the text.
const NEARBY: usize = 400;

/// The sentences of `text`, trimmed, each with its closing mark and its list number. A line break also ends one,
/// unless the line was only wrapped.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, mark) in text.match_indices(['.', '!', '?', '\n']) {
        let near = text.floor_char_boundary(at.saturating_sub(NEARBY));
        let (before, after) = (&text[start.max(near)..at], &text[at + 1..text.floor_char_boundary(at + 2 * NEARBY)]);
        let ends = match mark {
            "\n" => !is_wrapped(text[near..at].rsplit('\n').next().unwrap_or_default(), before, after),
            "?" if is_answer(after) || !before.ends_with(char::is_alphanumeric) => false,
            _ => closes_sentence(before, after),
        };
        if ends {
            sentences.push(text[start..=at].trim());
            start = at + 1;
        }
    }
    sentences.push(text[start..].trim());
    sentences.retain(|sentence| sentence.chars().any(char::is_alphanumeric));
    sentences
}

fn closes_sentence(before: &str, after: &str) -> bool {
    let last_word = || before.rsplit([' ', '(']).next().unwrap_or_default();
    let lacks_its_space = before.ends_with(char::is_lowercase) && after.starts_with(char::is_uppercase);
    (lacks_its_space || after.chars().next().is_none_or(char::is_whitespace))
        && !is_list_number(before.trim_start())
        && !ABBREVIATIONS.iter().any(|it| last_word().eq_ignore_ascii_case(it))
}

/// As in "Pneumothorax? No." A mark that stands before its word, as in "? pneumothorax", ends no sentence either.
fn is_answer(after: &str) -> bool {
    let reply = after.split(['.', '?', '\n']).next().unwrap_or_default().trim();
    ["no", "none", "yes"].iter().any(|word| reply.eq_ignore_ascii_case(word))
}

pub fn is_list_number(text: &str) -> bool {
    matches!(text.len(), 1 | 2) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The runs of letters and digits in `text`, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether `text` refers to an earlier study.
pub fn compares(text: &str) -> bool {
    words(text).any(|word| COMPARISON_WORDS.contains(&word.as_str()))
}
