//! Takes what is known to identify a patient out of free text. It cannot find what it was not told of.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::spelling::{Plain, number_pattern, word_pattern};

/// Shorter words, such as initials, and shorter numbers would take measurements and grades with them.
const SHORTEST_NAME: usize = 2;
const SHORTEST_NUMBER: usize = 4;

static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|\
                 oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (day, year) = (r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20)\d\d");
    let gap = r"[\s.,/-]{0,4}";
    let spellings = [
        format!(r"{year}[-/.]\d{{1,2}}[-/.]\d{{1,2}}"),
        format!(r"{year}[01]\d[0-3]\d"),
        format!(r"(?:\d{{1,2}}[-/.])?\d{{1,2}}[-/.]{year}"),
        r"\d{1,2}/\d{1,2}/\d\d|\d{1,2}\.\d{1,2}\.\d\d|\d{1,2}-\d{1,2}-\d\d".to_owned(),
        format!(r"{year}{gap}{month}{gap}{day}"),
        format!(r"{day}(?:\s+of\s+|\.?\s{{0,3}}|[/-]){month}(?:{gap}{year}|(?:\.?,?[ /-])?\d\d)?"),
        format!(r"{month}(?:\.?\s{{0,3}}|[/-])(?:{day}{gap}{year}|{year}|{day})"),
    ];
    let pattern = format!(r"(?i)\b(?:{})\b|{year}[年년] ?\d{{1,2}}[月월](?: ?\d{{1,2}}[日일])?", spellings.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

/// In "2. May represent pneumonia" there is no month.
static AFTER_A_VERB: LazyLock<Regex> = LazyLock::new(|| {
    let words = "be|not|also|have|represent|reflect|indicate|suggest|relate|correspond|consider";
    Regex::new(&format!(r"(?i)^\s+(?:{words})\b")).expect("the pattern is valid")
});

/// Record and telephone numbers, and e-mail addresses.
static CONTACTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.+-]+@[\w-]+\.[\w.-]*\w|\d(?:[ -]?\d){6,}").expect("the pattern is valid"));

/// One word can be found for several names, so the next word of a name may be this many finds away.
const NEARBY: usize = 8;

const REMOVED: &str = "[removed]";

/// What follows one of these is a name.
const TITLES: [&str; 9] = ["dr", "dr.", "doctor", "miss", "mr", "mr.", "mrs", "mrs.", "ms"];

pub struct Scrubber {
    known: Vec<Known>,
}

struct Known {
    pattern: Regex,
    /// A report may use the word for what it means, as with a patient called Small or a referrer called NO REFERRING.
    is_clinical: bool,
    /// Which of the names it is a word of.
    name: usize,
}

impl Scrubber {
    /// `names` are removed word by word, and `numbers`, such as IDs, whole and by their long runs of digits.
    pub fn new(names: &[String], numbers: &[String]) -> Scrubber {
        let is_gap = |letter: char| "^=,._-/()".contains(letter) || letter.is_whitespace();
        let names = BTreeSet::from_iter(names).into_iter().enumerate();
        let words = names.flat_map(|(name, text)| text.split(is_gap).map(move |word| (name, word)));
        // One Chinese or Korean character can be a whole family name.
        let words = words.filter(|(_, word)| word.len() >= SHORTEST_NAME);
        let words = words.map(|(name, word)| (word_pattern(word), language::is_clinical(word), name));
        let digits = |number: &'_ String| {
            let runs =
                number.split(|letter: char| !letter.is_ascii_digit()).filter(|_| number.contains(char::is_alphabetic));
            runs.chain([number.as_str()]).map(str::to_owned).collect::<Vec<_>>()
        };
        let numbers: BTreeSet<_> =
            numbers.iter().flat_map(digits).filter(|number| number.len() >= SHORTEST_NUMBER).collect();
        let numbers = numbers.iter().map(|number| (number_pattern(number), language::is_clinical(number), usize::MAX));
        // Only a word of many thousand letters is too large a pattern, and that is nobody's name.
        let known = words.chain(numbers).filter_map(|(pattern, is_clinical, name)| {
            Some(Known { pattern: Regex::new(&pattern).ok()?, is_clinical, name })
        });
        Scrubber { known: known.collect() }
    }

    pub fn scrub(&self, text: &str) -> String {
        let text = DATES.replace_all(text, |date: &Captures| {
            let date = date.get_match();
            let is_verb = date.as_str().to_lowercase().ends_with("may") && AFTER_A_VERB.is_match(&text[date.end()..]);
            (if is_verb { date.as_str() } else { "[date]" }).to_owned()
        });
        let (plain, mut scrubbed, mut done) = (Plain::of(&text), String::new(), 0);
        for found in self.find(&plain).into_iter().map(|found| plain.original(found)) {
            if found.start >= done {
                scrubbed.extend([&text[done..found.start], REMOVED]);
            }
            done = done.max(found.end);
        }
        CONTACTS.replace_all(&(scrubbed + &text[done..]), REMOVED).into_owned()
    }

    /// In order. A clinical word counts only after a title, or beside another word of its name that is not clinical.
    fn find(&self, plain: &Plain) -> Vec<Range<usize>> {
        let hits = self
            .known
            .iter()
            .flat_map(|known| known.pattern.find_iter(&plain.text).map(move |hit| (hit.range(), known)));
        let mut hits: Vec<_> = hits.filter(|(hit, _)| !hit.is_empty() && !plain.is_within_a_word(hit)).collect();
        hits.sort_by_key(|(hit, _)| hit.start);
        let is_name = |at: usize| {
            let (hit, known) = &hits[at];
            let before = plain.text[..hit.start].trim_end_matches(' ');
            let is_beside = |(other, its): &(Range<usize>, &Known)| {
                let between = plain.text.get(hit.end.min(other.end)..hit.start.max(other.start));
                !its.is_clinical
                    && its.name == known.name
                    && between.is_some_and(|it| [" ", ", ", ",", "^", "_", "-"].contains(&it))
            };
            let is_titled = before.rsplit([' ', '(']).next().is_some_and(|word| TITLES.contains(&word))
                && !language::reassures(&plain.text[hit.clone()]);
            !known.is_clinical
                || is_titled
                || hits[at.saturating_sub(NEARBY)..].iter().take(2 * NEARBY + 1).any(is_beside)
        };
        (0..hits.len()).filter(|&at| is_name(at)).map(|at| hits[at].0.clone()).collect()
    }
}
