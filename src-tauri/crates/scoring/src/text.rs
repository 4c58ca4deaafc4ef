//! Sentences, words and the wording of comparison.

use crate::wrapping::is_wrapped;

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

/// The sentences of `text`, trimmed, each with its closing mark and its list number. A line break also ends one,
/// unless the line was only wrapped.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, mark) in text.match_indices(['.', '!', '?', '\n']) {
        let (before, after) = (&text[start..at], &text[at + 1..]);
        let ends = match mark {
            "\n" => !is_wrapped(text[..at].rsplit('\n').next().unwrap_or_default(), before, after),
            "?" if is_answer(after) => false,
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
    let last_word = before.rsplit([' ', '(']).next().unwrap_or_default();
    if is_list_number(before.trim_start()) || ABBREVIATIONS.iter().any(|it| last_word.eq_ignore_ascii_case(it)) {
        return false;
    }
    let lacks_its_space = before.ends_with(char::is_lowercase) && after.starts_with(char::is_uppercase);
    lacks_its_space || after.chars().next().is_none_or(char::is_whitespace)
}

/// As in "Pneumothorax? No."
fn is_answer(after: &str) -> bool {
    let reply = after.split(['.', '?', '\n']).next().unwrap_or_default().trim();
    ["no", "none", "yes"].iter().any(|word| reply.eq_ignore_ascii_case(word))
}

fn is_list_number(text: &str) -> bool {
    matches!(text.len(), 1 | 2) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The runs of letters and digits in `text`, in lower case.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether `text` refers to an earlier study.
pub fn compares(text: &str) -> bool {
    words(text).any(|word| COMPARISON_WORDS.contains(&word.as_str()))
}

/// What text overlap is measured on: lower-case words without their punctuation, and `.` after each sentence.
pub fn tokens(text: &str) -> Vec<String> {
    spaced_tokens(text).split_terminator(' ').map(str::to_owned).collect()
}

/// The same in one string, each followed by a space, which is far quicker for a whole data set.
pub fn spaced_tokens(text: &str) -> String {
    let mut tokens = String::with_capacity(text.len() + text.len() / 8);
    for sentence in sentences(text) {
        let body = sentence.split_once(". ").filter(|(first, _)| is_list_number(first)).map_or(sentence, |it| it.1);
        for word in body.split_whitespace() {
            let start = tokens.len();
            if word.is_ascii() {
                let letters = word.bytes().filter(u8::is_ascii_alphanumeric);
                letters.for_each(|letter| tokens.push(letter.to_ascii_lowercase().into()));
            } else {
                tokens.extend(words(word));
            }
            if tokens.len() > start {
                tokens.push(' ');
            }
        }
        tokens.push_str(". ");
    }
    tokens
}
