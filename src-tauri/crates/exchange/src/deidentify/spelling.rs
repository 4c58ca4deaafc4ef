//! Finds a name or a number in text however it was typed: in any case, and with or without its accents and apostrophes.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A text in its plainest spelling, which remembers where each letter came from.
pub(super) struct Plain {
    pub text: String,
    /// For each byte of `text`, the bytes of its letter in the original.
    origins: Vec<Range<usize>>,
}

impl Plain {
    pub fn of(original: &str) -> Plain {
        let mut plain = Plain { text: String::new(), origins: Vec::new() };
        for (at, letter) in original.char_indices() {
            let origin = at..at + letter.len_utf8();
            let follows_latin = plain.text.ends_with(|last: char| last.is_ascii_alphabetic());
            if follows_latin && is_combining_mark(letter) {
                plain.origins.last_mut().into_iter().for_each(|last| last.end = origin.end);
                continue;
            }
            plain.text.extend(letter.to_lowercase().map(plain_letter));
            plain.origins.resize(plain.text.len(), origin);
        }
        plain
    }

    /// Where `found`, which is not empty, stands in the original.
    pub fn original(&self, found: Range<usize>) -> Range<usize> {
        self.origins[found.start].start..self.origins[found.end - 1].end
    }

    /// Scripts with capitals set their words apart. Most others join a name to its neighbours or to a prefix.
    pub fn is_within_a_word(&self, found: &Range<usize>) -> bool {
        let has_case =
            |letter: Option<char>| letter.is_some_and(|letter| letter.is_lowercase() || letter.is_uppercase());
        [found.start, found.end].into_iter().any(|edge| {
            let (before, after) = self.text.split_at(edge);
            has_case(before.chars().next_back()) && has_case(after.chars().next())
        })
    }
}

fn plain_letter(letter: char) -> String {
    match letter {
        '’' | '‘' | '`' | '´' | 'ʼ' => "'".into(),
        'ß' => "ss".into(),
        'æ' => "ae".into(),
        'ø' => "o".into(),
        'ł' => "l".into(),
        'đ' => "d".into(),
        'ı' => "i".into(),
        '\u{307}' => String::new(),
        _ => std::iter::once(letter).nfd().next().filter(char::is_ascii).unwrap_or(letter).into(),
    }
}

/// A pattern for one word of a name in plain text: "o'brien" is also "obrien" and "o brien", and "müller" also "mueller".
pub(super) fn word_pattern(word: &str) -> String {
    let spelled = |letter: char| match (letter, Plain::of(&letter.to_string()).text) {
        ('ä' | 'ö' | 'ü' | 'ø', plain) => format!("{plain}e?"),
        ('å', _) => "aa?".to_owned(),
        (_, plain) if plain == "'" => "[' ]?".to_owned(),
        (_, plain) => regex::escape(&plain),
    };
    word.to_lowercase().nfc().map(spelled).collect::<Vec<_>>().join("'?")
}

/// A pattern for an ID, whose parts may be set apart in any way, or not at all.
pub(super) fn number_pattern(number: &str) -> String {
    let plain = Plain::of(number).text;
    let letters = plain.chars().filter(|letter| letter.is_alphanumeric()).map(String::from);
    format!("{}|{}", regex::escape(&plain), letters.collect::<Vec<_>>().join("[-_./:#'&,+ ]{0,3}"))
}
