//! Tells a line that was wrapped in the middle of a sentence from one that ends an item of a list.

/// A line this long was probably broken for its length.
const FULL_LINE: usize = 50;
/// Prose comes to a full stop within this many lines, and a list may never.
const SENTENCE_LINES: usize = 8;
/// A heading has at most this many words before its colon.
const HEADING_WORDS: usize = 4;

/// Words on which no statement ends.
#[rustfmt::skip]
const DANGLING: &[&str] = &[
    "a", "acute", "airspace", "an", "and", "any", "appreciable", "are", "at", "convincing", "definite", "evidence", "focal", "for",
    "has", "have", "in", "is", "neither", "no", "nor", "not", "of", "or", "overt", "pleural", "pulmonary", "radiographic",
    "sign", "signs", "significant", "sizable", "the", "there", "to", "visible", "was", "were", "with", "without",
];
/// Words with which no statement begins.
#[rustfmt::skip]
const CONTINUING: &[&str] = &["and", "are", "has", "have", "identified", "is", "nor", "of", "or", "seen", "was", "were"];
/// Words with which a finding is stated.
#[rustfmt::skip]
const DESCRIBING: &[&str] = &[
    "bilateral", "large", "left", "mild", "minimal", "moderate", "new", "persistent", "right", "severe", "small", "stable",
    "tiny", "trace", "unchanged",
];
/// Words with which most statements begin.
const OPENING: &[&str] = &["no", "the", "there"];

/// Whether `sentence`, which reaches to the end of `line`, goes on in the first line of `after`.
pub(super) fn is_wrapped(line: &str, sentence: &str, after: &str) -> bool {
    let (line, next) = (line.trim(), after.lines().next().unwrap_or_default().trim());
    let (Some(last), Some(first)) = (line.split_whitespace().next_back(), next.split_whitespace().next()) else {
        return false;
    };
    if sentence.trim().is_empty() || starts_an_item(next) {
        return false;
    }
    let is_among =
        |words: &[&str], word: &str| words.iter().any(|it| word.trim_end_matches(['.', ',']).eq_ignore_ascii_case(it));
    // In "Pneumothorax: No" the last word is an answer.
    let is_answer = line.strip_suffix(last).is_some_and(|start| start.trim_end().ends_with([':', '-', '?', '=']));
    if line.ends_with([',', ':', '/']) || is_among(DANGLING, last) && !is_answer || is_among(CONTINUING, first) {
        return true;
    }
    // A finding that is sized or placed is a statement of its own, and no further item under a denial.
    let denies = sentence.split_whitespace().any(|word| is_among(&["no", "not", "without"], word));
    if denies && is_among(DESCRIBING, first) {
        return false;
    }
    let has_both_cases =
        line.contains(char::is_lowercase) && sentence.trim_start().starts_with(|it: char| !it.is_lowercase());
    let is_closed_soon = after.lines().take(SENTENCE_LINES).any(|line| line.contains('.'));
    is_closed_soon
        && match has_both_cases {
            true => line.len() >= FULL_LINE / 3 && first.starts_with(char::is_lowercase),
            false => line.len() >= FULL_LINE && !is_among(OPENING, first),
        }
}

/// A bullet, a box, a list number or a heading.
fn starts_an_item(line: &str) -> bool {
    let is_numbered = line.split_once(['.', ')']).is_some_and(|(number, rest)| {
        number.parse::<u8>().is_ok() && !rest.starts_with(|letter: char| letter.is_ascii_digit())
    });
    let is_headed = line
        .split_once(':')
        .is_some_and(|(heading, _)| !heading.contains('.') && heading.split_whitespace().count() <= HEADING_WORDS);
    !line.starts_with(|letter: char| letter.is_alphanumeric() || letter == '(') || is_numbered || is_headed
}
