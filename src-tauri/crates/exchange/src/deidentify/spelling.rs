//! Finds a name or a number in text however it was typed: in any case, width or script's variant form, and with or
//! without its accents and punctuation.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, is_combining_mark};

/// A shorter name would become an ordinary word if it lost or gained a letter.
const SHORTEST_VARIED: usize = 5;

/// A text's letters and digits alone, in their plainest spelling. It remembers where each came from.
pub(super) struct Plain {
    pub text: String,
    /// For each byte of `text`, the bytes of its letter in the original.
    origins: Vec<Range<usize>>,
}

impl Plain {
    pub fn of(original: &str) -> Plain {
        let mut plain = Plain { text: String::new(), origins: Vec::new() };
        for (at, letter) in original.char_indices() {
            let (origin, length) = (at..at + letter.len_utf8(), plain.text.len());
            let parts = std::iter::once(letter).nfkd().flat_map(char::to_lowercase);
            parts.for_each(|part| push_plainly(part, &mut plain.text));
            if plain.text.len() == length && is_combining_mark(letter) {
                plain.origins.last_mut().into_iter().for_each(|last| last.end = origin.end);
            }
            plain.origins.resize(plain.text.len(), origin);
        }
        plain
    }

    /// Where `found`, which is not empty, stands in the original. `None` if it ends inside a letter, such as a Korean
    /// syllable.
    pub fn original(&self, found: Range<usize>) -> Option<Range<usize>> {
        let is_edge =
            |at: usize| at == 0 || self.origins.get(at).is_none_or(|next| next.start != self.origins[at - 1].start);
        (is_edge(found.start) && is_edge(found.end))
            .then(|| self.origins[found.start].start..self.origins[found.end - 1].end)
    }

    /// What stands between the letters of `found` in the original, where anything does.
    pub fn gaps<'a>(&'a self, found: Range<usize>, original: &'a str) -> impl Iterator<Item = &'a str> {
        self.origins[found]
            .windows(2)
            .filter_map(|two| original.get(two[0].end..two[1].start))
            .filter(|it| !it.is_empty())
    }
}

fn push_plainly(letter: char, text: &mut String) {
    match letter {
        'ß' => *text += "ss",
        'æ' => *text += "ae",
        'œ' => *text += "oe",
        'þ' => *text += "th",
        'ø' => text.push('o'),
        'ł' => text.push('l'),
        'đ' | 'ð' => text.push('d'),
        'ı' => text.push('i'),
        // Greek writes sigma otherwise at the end of a word, and Persian two letters otherwise than Arabic.
        'ς' => text.push('σ'),
        'ی' | 'ى' => text.push('ي'),
        'ک' => text.push('ك'),
        // Katakana, as hiragana.
        'ァ'..='ヶ' => text.extend(char::from_u32(u32::from(letter) - 0x60)),
        // An apostrophe and Arabic's stretching stroke, which count as letters.
        'ʼ' | 'ـ' => {}
        // Accents and vowel points are often left out. The vowel signs of India's scripts are not.
        _ if canonical_combining_class(letter) != 0 => {}
        _ if letter.is_alphanumeric() || is_combining_mark(letter) => text.push(letter),
        _ => {}
    }
}

/// One way to write a word of a name, in plain letters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Spelling {
    pub letters: String,
    /// How many more letters may follow.
    pub ending: usize,
}

/// "Müller" is also "Mueller" and the reverse, and a name may stand in another grammatical case.
pub(super) fn spellings(word: &str) -> Vec<Spelling> {
    let plain = Plain::of(word).text;
    let composed: String = word.to_lowercase().nfc().collect();
    let spelled_out = [("ä", "ae"), ("ö", "oe"), ("ü", "ue"), ("ø", "oe"), ("å", "aa")];
    let long = spelled_out.iter().fold(composed, |word, (one, two)| word.replace(one, two));
    let mut all = vec![(plain.clone(), 0), (Plain::of(&long).text, 0)];
    if plain.chars().count() >= SHORTEST_VARIED {
        all.push((spelled_out.iter().fold(plain.clone(), |word, (_, two)| word.replace(two, &two[..1])), 0));
        // Greek and Cyrillic change the ending: Παπαδόπουλου, Ивановой.
        let is_inflected = plain.starts_with(|letter| ('\u{370}'..'\u{530}').contains(&letter));
        let stem: String = plain.chars().take((plain.chars().count() - 2).max(SHORTEST_VARIED - 1)).collect();
        all.push(if is_inflected { (stem, 4) } else { (plain + "s", 0) });
    }
    all.into_iter().map(|(letters, ending)| Spelling { letters, ending }).collect()
}

/// Scripts with capitals set their words apart. Most others join a name to its neighbours or to a prefix.
pub(super) fn has_case(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase()
}
