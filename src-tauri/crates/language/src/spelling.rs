//! Slips of the keyboard. No dictionary has every medical word, so an unknown word counts only if a known one is near.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use symspell_rs::{SymSpell, Verbosity, damerau_levenshtein_osa};

use crate::Terms;
use crate::tokens::split;

/// Words in lower case, and how often each occurs in books.
static ENGLISH: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
    let lines = include_str!(concat!(env!("OUT_DIR"), "/english.txt")).lines().filter_map(|line| line.split_once(' '));
    lines.map(|(word, count)| (word, count.parse().unwrap_or(usize::MAX))).collect()
});

/// Finds the English words that are one slip away. It is built only once a text needs it.
static NEIGHBOURS: LazyLock<SymSpell> = LazyLock::new(|| {
    let mut index = SymSpell::new(1, None, 7, 1);
    for (&word, &count) in ENGLISH.iter() {
        index.create_dictionary_entry(word, count);
    }
    index
});

/// Shorter words are mostly shorthand, and longer ones are no words.
const LETTERS: Range<usize> = 4..32;
/// From this many letters on, a word may be two slips away from the one meant, and cannot be mistaken for a name.
const LONG: usize = 9;
/// A text in which more words than this are unknown, and most are, is in another language.
const FOREIGN_WORDS: usize = 5;
/// American and British. The dictionary and the terms have many words in only one of the two.
const VARIANTS: [[&str; 2]; 7] =
    [["e", "ae"], ["e", "oe"], ["or", "our"], ["iz", "is"], ["ter", "tre"], ["ber", "bre"], ["tere", "tre"]];
/// An ordinary word that is rarer than this in the dictionary's books is less likely meant than a medical one that it lacks.
const COMMON: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Misspelling {
    /// The bytes of the text that hold the word.
    pub span: Range<usize>,
    pub word: String,
    /// What was most likely meant, in the same case.
    pub correction: String,
    /// The correction is a word of the terms, so the slip may change what the report is taken to say.
    pub is_term: bool,
    /// It is no slip, but the same word from across the Atlantic.
    pub(crate) is_variant: bool,
}

/// The words of a terms file.
#[derive(Default)]
pub(crate) struct Vocabulary {
    words: BTreeSet<String>,
    /// `opaci` for `opaci*`.
    stems: BTreeSet<String>,
    pub prefixes: Vec<String>,
}

impl Vocabulary {
    pub fn add(&mut self, word: &str) {
        match word.strip_suffix('*') {
            Some(stem) => self.stems.insert(stem.to_lowercase()),
            None => self.words.insert(word.to_lowercase()),
        };
    }

    fn has(&self, word: &str) -> bool {
        let is_stem_with = |(ending, stem_ending): (&str, &str)| {
            let stem = word.strip_suffix(ending).filter(|stem| stem.len() > LETTERS.start && !stem.ends_with('s'));
            stem.is_some_and(|stem| self.words.contains(&format!("{stem}{stem_ending}")))
        };
        self.words.contains(word)
            || [("s", ""), ("ies", "y"), ("ally", "al"), ("rly", "r")].into_iter().any(is_stem_with)
    }

    fn is_term(&self, word: &str) -> bool {
        self.has(word) || (1..=word.len()).filter_map(|end| word.get(..end)).any(|stem| self.stems.contains(stem))
    }

    /// `word` is in lower case.
    fn knows(&self, word: &str) -> bool {
        let is_listed = |word: &str| self.has(word) || ENGLISH.contains_key(word);
        let mut rests = self.prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix.as_str()));
        is_listed(word) || rests.any(|rest| rest.len() >= LETTERS.start && self.is_term(rest) && is_listed(rest))
    }

    fn variant(&self, word: &str) -> Option<String> {
        let swaps = VARIANTS.into_iter().flat_map(|[american, british]| [(american, british), (british, american)]);
        let mut respelt = swaps.flat_map(|(from, to)| {
            word.match_indices(from).map(move |(at, _)| format!("{}{to}{}", &word[..at], &word[at + from.len()..]))
        });
        respelt.find(|word| self.knows(word))
    }

    fn nearest(&self, word: &str, slips: usize) -> Option<String> {
        let words = self.words.iter().filter(|it| it.len() >= LETTERS.start);
        let near = words.filter(|it| damerau_levenshtein_osa(word, it, slips).is_some());
        // A slip is seldom early in a word.
        near.max_by_key(|it| it.bytes().zip(word.bytes()).take_while(|(one, other)| one == other).count()).cloned()
    }

    /// "nopneumothorax".
    fn parted(&self, word: &str) -> Option<String> {
        let is_part =
            |part: &str| self.words.contains(part) && (part.len() >= LETTERS.start || ["no", "a"].contains(&part));
        let (first, second) = (1..word.len()).map(|at| word.split_at(at)).find(|it| is_part(it.0) && is_part(it.1))?;
        Some(format!("{first} {second}"))
    }

    fn meant(&self, word: &str) -> Option<String> {
        let suggested = || {
            let all = NEIGHBOURS.lookup(word, Verbosity::Closest, 1, &None, None, false).into_iter();
            // Another ending mostly makes another sound word, as in "erosions" and "thready".
            let has_own_stem = |other: &str| !other.starts_with(&word[..word.len() - 1]);
            let all = all.filter(|it| self.is_term(&it.term) || it.count >= COMMON && has_own_stem(&it.term));
            all.max_by_key(|it| (self.is_term(&it.term), it.count, it.term.clone())).map(|it| it.term)
        };
        self.nearest(word, 1)
            .or_else(suggested)
            .or_else(|| self.parted(word))
            .or_else(|| (word.len() >= LONG).then(|| self.nearest(word, 2))?)
    }
}

/// Whether `word`, in any case, is English or a word of the terms. Common names, such as Smith, count as English.
pub fn is_known_word(word: &str) -> bool {
    let (vocabulary, word) = (&Terms::in_use().vocabulary, word.to_lowercase());
    vocabulary.knows(&word) || word.len() < LETTERS.end && vocabulary.variant(&word).is_some()
}

/// Whether `word`, in lower case, is a word of the terms, and not only of English.
pub fn is_term(word: &str) -> bool {
    let vocabulary = &Terms::in_use().vocabulary;
    let is_listed = |word: &str| {
        // A short stem begins names too.
        let mut stems = (LONG - 3..=word.len()).filter_map(|end| word.get(..end));
        vocabulary.has(word) || vocabulary.stems.contains(word) || stems.any(|stem| vocabulary.stems.contains(stem))
    };
    let is_compound = |word: &str| {
        let mut rests = vocabulary.prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix.as_str()));
        is_listed(word) || rests.any(|rest| rest.len() > LETTERS.start && is_listed(rest))
    };
    word.len() < LETTERS.end && (is_compound(word) || vocabulary.variant(word).is_some_and(|it| is_compound(&it)))
}

/// In the order of the text.
pub fn misspellings(text: &str) -> Vec<Misspelling> {
    respellings(text).into_iter().filter(|it| !it.is_variant).collect()
}

/// The slips, and also the variants, which the reader must be helped with just as much.
pub(crate) fn respellings(text: &str) -> Vec<Misspelling> {
    let vocabulary = &Terms::in_use().vocabulary;
    let mut words = split(text);
    words.retain(|it| LETTERS.contains(&it.word.len()) && text[it.span.clone()].chars().all(char::is_alphabetic));
    let count = words.len();
    words.retain(|it| !vocabulary.knows(&it.word));
    let unknown = words.iter().map(|it| &it.word).collect::<BTreeSet<_>>().len();
    if unknown > FOREIGN_WORDS && 2 * words.len() > count {
        return Vec::new();
    }
    let mut meant = HashMap::new();
    let mut found = Vec::new();
    for token in words.iter().filter(|it| it.word.is_ascii()) {
        let (written, word) = (&text[token.span.clone()], token.word.as_str());
        let is_doubtful = may_be_name(written, &text[..token.span.start]);
        if is_doubtful && word.len() < LONG || word.bytes().all(|letter| letter == word.as_bytes()[0]) {
            continue;
        }
        let find = || vocabulary.variant(word).map(|it| (it, true)).or_else(|| Some((vocabulary.meant(word)?, false)));
        let Some((correction, is_variant)) = meant.entry(word).or_insert_with(find).clone() else { continue };
        let is_term = correction.split(' ').all(|part| vocabulary.is_term(part));
        if is_term || !is_doubtful {
            let correction = in_case_of(written, &correction);
            found.push(Misspelling {
                span: token.span.clone(),
                word: written.to_owned(),
                correction,
                is_term,
                is_variant,
            });
        }
    }
    found
}

/// A capital within a sentence begins a name, and a few capitals are an abbreviation.
fn may_be_name(word: &str, before: &str) -> bool {
    if !word.contains(char::is_lowercase) {
        return word.len() <= LETTERS.start + 1;
    }
    let before = before.trim_end_matches(' ');
    let is_titled = ["Dr.", "Mr.", "Mrs.", "Ms.", "Prof."].iter().any(|title| before.ends_with(title));
    word.contains(char::is_uppercase) && (is_titled || before.ends_with(|it: char| it.is_alphabetic() || it == ','))
}

fn in_case_of(written: &str, word: &str) -> String {
    match (written.starts_with(char::is_uppercase), written.contains(char::is_lowercase)) {
        (true, false) => word.to_uppercase(),
        (true, true) => crate::sentence(word).trim_end_matches('.').to_owned(),
        _ => word.to_owned(),
    }
}
