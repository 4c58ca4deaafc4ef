//! Takes what is known to identify a patient out of free text, in time that does not grow with how much is known.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use imaging::Attribute;

use super::patterns::{without_dates, without_numbers};
use super::spelling::{Plain, Spelling, has_case, spellings};
use super::{strangers, unknown};

/// Shorter words, such as initials, and shorter numbers would take measurements and grades with them. In bytes, since
/// one Chinese or Korean character can be a whole family name.
const SHORTEST_NAME: usize = 2;
const SHORTEST_NUMBER: usize = 4;
/// No name or ID is longer, and the search's memory grows with each.
const LONGEST: usize = 256;
/// The parts of an ID may be set apart by this many characters.
const WIDEST_GAP: usize = 3;
/// One word can be found in several spellings, so the next word of a name may be this many finds away.
const NEARBY: usize = 8;

/// Not "removed", which beside a drain would say that the drain is out.
pub(super) const REDACTED: &str = "[redacted]";

/// What follows one of these is a name.
const TITLES: [&str; 11] = ["dr", "dr.", "doctor", "miss", "mr", "mr.", "mrs", "mrs.", "ms", "ms.", "nurse"];
/// Words that fields for names hold, and that sentences need.
pub(super) const ORDINARY: [&str; 24] = [
    "an", "and", "at", "by", "chest", "doctor", "dr", "for", "in", "is", "of", "on", "or", "patient", "portable",
    "ray", "the", "to", "unknown", "was", "with", "mr", "mrs", "ms",
];

/// Attributes that hold an ID, an address or a telephone number have one of these in their keywords.
const TELLING_KEYWORDS: [&str; 12] = [
    "PatientID",
    "AccessionNumber",
    "AdmissionID",
    "StudyID",
    "OrderNumber",
    "MedicalRecordLocator",
    "Address",
    "Telephone",
    "Telecom",
    "InstitutionName",
    "InstitutionResidence",
    "StationName",
];

/// What could say who a patient is.
#[derive(Default)]
pub struct Identifiers {
    /// Removed word by word.
    pub names: HashSet<String>,
    /// IDs, addresses and the like, which are removed whole and by their long runs of digits.
    pub numbers: HashSet<String>,
}

impl Identifiers {
    /// Every person's name in a DICOM header, at any depth, and every ID and address.
    pub fn add_header(&mut self, header: &[Attribute]) {
        for Attribute { name, vr, value, .. } in header {
            let values = value.split('\\').map(str::to_owned);
            if vr == "PN" {
                self.names.extend(values);
            } else if !name.starts_with("IssuerOf") && TELLING_KEYWORDS.iter().any(|keyword| name.contains(keyword)) {
                self.numbers.extend(values.chain(value.split([',', '^']).map(str::to_owned)));
            }
        }
    }

    /// Who was told of a result may be a whole sentence, whose plain words are no names.
    pub fn add_told(&mut self, told: &str) {
        let words: Vec<_> = told.split_whitespace().collect();
        let is_name = |&at: &usize| {
            let is_titled = at > 0 && TITLES.contains(&words[at - 1].to_lowercase().as_str());
            words.len() <= 2 || is_titled || !words[at].starts_with(|it: char| it.is_lowercase() || it.is_numeric())
        };
        self.names.extend((0..words.len()).filter(is_name).map(|at| words[at].to_owned()));
    }
}

pub struct Scrubber {
    /// Finds the letters of each of `known`.
    search: AhoCorasick,
    known: Vec<Known>,
    /// For reports in another language, all of whose words would go.
    pub keeps_unknown_words: bool,
}

#[derive(Default)]
struct Known {
    /// How many more letters may follow.
    ending: usize,
    /// It is an ID, or a name with an apostrophe or in East Asian characters, so spaces may stand within it.
    is_loose: bool,
    /// A report may use the word for what it means, as with a patient called Small or a referrer called NO REFERRING.
    is_clinical: bool,
    /// Which of the names it is a word of.
    names: HashSet<usize>,
}

impl Scrubber {
    pub fn new(Identifiers { names, numbers }: &Identifiers) -> Scrubber {
        let mut all = HashMap::<String, Known>::new();
        let is_gap = |letter: char| "^=,._-/()・".contains(letter) || letter.is_whitespace();
        for (name, text) in names.iter().enumerate() {
            for word in text.split(is_gap).filter(|word| (SHORTEST_NAME..=LONGEST).contains(&word.len())) {
                // An initial with an accent has two bytes too.
                let is_initial = |it: &Spelling| it.letters.chars().count() == 1 && it.letters.starts_with(has_case);
                for Spelling { letters, ending } in spellings(word).into_iter().filter(|it| !is_initial(it)) {
                    let known = all.entry(letters).or_default();
                    known.ending = known.ending.max(ending);
                    known.is_loose |= word.contains(is_apostrophe) || word.starts_with(is_syllable);
                    known.names.insert(name);
                }
            }
        }
        for number in numbers.iter().filter(|number| number.len() <= LONGEST) {
            let runs = number.split(|it: char| !it.is_ascii_digit()).filter(|_| number.contains(char::is_alphabetic));
            let parts = runs.chain([number.as_str()]).flat_map(|part| [part, part.trim_start_matches('0')]);
            for part in parts.filter(|part| part.trim().len() >= SHORTEST_NUMBER) {
                all.entry(Plain::of(part).text).or_default().is_loose = true;
            }
        }
        all.remove("");
        let (letters, mut known): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        for (letters, known) in letters.iter().zip(&mut known) {
            known.is_clinical = !letters.contains(char::is_numeric) && is_ordinary(letters);
        }
        Scrubber {
            search: AhoCorasick::new(letters).expect("no archive has 2^31 letters of names"),
            known,
            keeps_unknown_words: false,
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        let text = without_dates(text);
        let mut finds = self.find(&text);
        finds.extend(strangers::titled(&text));
        if !self.keeps_unknown_words {
            finds.extend(unknown::find(&text));
            finds.extend(strangers::untitled(&text));
        }
        finds.sort_by_key(|found| found.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for found in finds {
            if found.start >= done {
                scrubbed.extend([&text[done..found.start], REDACTED]);
            }
            done = done.max(found.end);
        }
        without_numbers(&(scrubbed + &text[done..]))
    }

    /// A clinical word counts only after a title, with a capital within a sentence, or beside another word of its name
    /// that is not clinical.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let plain = Plain::of(text);
        let hits = self.search.find_overlapping_iter(&plain.text).filter_map(|hit| {
            let known = &self.known[hit.pattern().as_usize()];
            let is_allowed = |gap: &str| match known.is_loose {
                true => gap.chars().count() <= WIDEST_GAP,
                // A name may be broken at the end of a line, or hold a character that only shapes it.
                false => {
                    gap.chars().all(is_apostrophe) || ["-\n", "\u{AD}", "\u{200C}", "\u{200D}", "ـ"].contains(&gap)
                }
            };
            let found = plain.original(hit.range()).filter(|_| plain.gaps(hit.range(), text).all(is_allowed))?;
            Some((whole_word(text, found, known.ending)?, known))
        });
        let mut hits: Vec<_> = hits.collect();
        hits.sort_by_key(|(hit, _)| hit.start);
        let is_name = |at: usize| {
            let (hit, known) = &hits[at];
            let is_beside = |(other, its): &(Range<usize>, &Known)| {
                let between = text.get(hit.end.min(other.end)..hit.start.max(other.start));
                !its.is_clinical
                    && between.is_some_and(|it| [" ", ", ", ",", "^", "_", "-"].contains(&it))
                    && !its.names.is_disjoint(&known.names)
            };
            let is_marked = || {
                let before = text[..hit.start].trim_end_matches(' ').chars().rev();
                let mut word: Vec<_> = before.take(NEARBY).take_while(|it| !it.is_whitespace() && *it != '(').collect();
                word.reverse();
                let (written, name) = (&text[hit.clone()], text[hit.clone()].to_lowercase());
                let stands_out = word.last().is_some_and(|it| it.is_lowercase()) && unknown::is_capitalised(written);
                (stands_out && !known.names.is_empty()
                    || TITLES.contains(&String::from_iter(word).to_lowercase().as_str()))
                    && !language::reassures(&name)
                    && !ORDINARY.contains(&name.as_str())
            };
            !known.is_clinical
                || is_marked()
                || hits[at.saturating_sub(NEARBY)..].iter().take(2 * NEARBY + 1).any(is_beside)
        };
        (0..hits.len()).filter(|&at| is_name(at)).map(|at| hits[at].0.clone()).collect()
    }
}

/// `found` with up to `ending` more letters, unless it is only a part of a longer word.
fn whole_word(text: &str, found: Range<usize>, ending: usize) -> Option<Range<usize>> {
    let (before, word, after) = (&text[..found.start], &text[found.clone()], &text[found.end..]);
    let rest: String =
        after.chars().take_while(|&it| word.ends_with(has_case) && has_case(it)).take(ending + 1).collect();
    let is_whole = !(before.ends_with(has_case) && word.starts_with(has_case)) && rest.chars().count() <= ending;
    is_whole.then(|| found.start..found.end + rest.len())
}

fn is_ordinary(word: &str) -> bool {
    ORDINARY.contains(&word.to_lowercase().as_str()) || language::is_clinical(word)
}

fn is_apostrophe(letter: char) -> bool {
    "'’‘`´ʼ".contains(letter)
}

/// Kana, Chinese characters and Hangul.
fn is_syllable(letter: char) -> bool {
    ('\u{3040}'..='\u{D7A3}').contains(&letter)
}
