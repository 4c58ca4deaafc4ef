//! Names and places that only the text holds. Nothing can list them, so what is listed is what may stay.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Each word with the heading that it stands under.
static EVERYDAY: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let groups = include_str!("everyday_words.txt").split("\n# ").filter_map(|group| group.split_once('\n'));
    groups.flat_map(|(heading, words)| words.split_whitespace().map(move |word| (word, heading))).collect()
});

/// What an ending may have taken the place of.
const ENDINGS: [(&str, &[&str]); 16] = [
    ("s", &[""]),
    ("es", &[""]),
    ("ies", &["y"]),
    ("ied", &["y"]),
    ("ed", &["", "e"]),
    ("ing", &["", "e"]),
    ("ly", &["", "le"]),
    ("ily", &["y"]),
    ("ally", &["", "al"]),
    ("er", &["", "e"]),
    ("ier", &["y"]),
    ("est", &["", "e"]),
    ("ive", &["", "e"]),
    ("al", &["", "e"]),
    ("ence", &["", "ent"]),
    ("ance", &["", "ant"]),
];
const PREFIXES: [&str; 12] =
    ["non", "un", "re", "pre", "post", "sub", "mid", "hypo", "hyper", "over", "under", "inter"];
/// Names seldom end so.
const LEARNED_ENDINGS: [&str; 21] = [
    "itic", "otic", "oma", "ature", "ative", "tion", "sion", "ment", "ness", "ity", "ous", "able", "ible", "ical",
    "logy", "logic", "omy", "itis", "osis", "pathy", "graphy",
];
/// What is left of a name without a prefix or an ending is often a shorter word.
const SHORTEST_STEM: usize = 4;
const SHORTEST_LEARNED: usize = 8;

pub(super) static WORDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{L}\p{M}]+").expect("the pattern is valid"));

/// Where `text` has words that are no words of reports. To be English is not enough: a dictionary has Smith and Boston.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    for word in WORDS.find_iter(text) {
        let written = word.as_str();
        // As the Long of Jane Long.
        let follows_a_name = found.last().is_some_and(|last| {
            &text[last.end..word.start()] == " " && is_capitalised(&text[last.clone()]) && is_capitalised(written)
        });
        if follows_a_name && !language::reassures(written) || !may_stay(written) {
            found.push(word.range());
        }
    }
    found
}

pub(super) fn may_stay(written: &str) -> bool {
    let word = written.to_lowercase();
    let is_long = word.len() >= SHORTEST_LEARNED && word.is_ascii();
    let is_slip = || language::misspellings(&word).iter().any(|slip| slip.is_term);
    word.len() == 1
        || is_report_word(&word)
        || is_long && has_learned_ending(&word)
        || (is_long || word == written) && is_slip()
}

fn is_report_word(word: &str) -> bool {
    let is_everyday = |word: &str| {
        let mut rests =
            PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix)).filter(|it| it.len() > SHORTEST_STEM);
        EVERYDAY.contains_key(word) || rests.any(|rest| EVERYDAY.contains_key(rest))
    };
    let is_listed = |word: &str| is_everyday(word) || language::is_term(word);
    let stems = ENDINGS.iter().flat_map(|(ending, replaced)| {
        let stem = word.strip_suffix(ending).filter(|stem| stem.is_ascii() && stem.len() + 1 >= SHORTEST_STEM);
        // "Referred" doubles a letter.
        let single = stem.and_then(|stem| stem.strip_suffix(&stem[stem.len() - 2..stem.len() - 1]));
        stem.into_iter()
            .flat_map(|stem| replaced.iter().map(move |end| format!("{stem}{end}")))
            .chain(single.map(Into::into))
    });
    let is_sound = word.len() >= SHORTEST_LEARNED || language::is_known_word(word);
    is_listed(word) || is_sound && stems.into_iter().any(|stem| is_listed(&stem))
}

/// The heading of `everyday_words.txt` that a word in lower case stands under.
pub(super) fn group_of(word: &str) -> Option<&'static str> {
    EVERYDAY.get(word).copied()
}

pub(super) fn has_learned_ending(word: &str) -> bool {
    LEARNED_ENDINGS
        .iter()
        .any(|ending| word.strip_suffix('s').is_some_and(|it| it.ends_with(ending)) || word.ends_with(ending))
}

pub(super) fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}
