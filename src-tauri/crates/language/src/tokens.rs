//! A sentence as lower-case words and marks, with its abbreviations spelled out.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Token {
    pub word: String,
    /// The bytes that it was read from.
    pub span: Range<usize>,
}

/// By its first word, each abbreviation and what it stands for.
#[derive(Clone, Default)]
pub struct Abbreviations(HashMap<String, Vec<[Vec<String>; 2]>>);

impl Token {
    pub fn is_word(&self) -> bool {
        self.word.starts_with(char::is_alphanumeric)
    }
}

impl Abbreviations {
    /// `None` where `short` has no word or mark.
    pub fn add(&mut self, short: &str, long: &str) -> Option<()> {
        let [short, long] =
            [short, long].map(|text| split(text).into_iter().map(|token| token.word).collect::<Vec<_>>());
        self.0.entry(short.first()?.clone()).or_default().push([short, long]);
        Some(())
    }

    /// The longest abbreviation wins, and among equals the one that was added last.
    pub fn tokens(&self, text: &str) -> Vec<Token> {
        let (written, mut tokens, mut at) = (split(text), Vec::new(), 0);
        while let Some(token) = written.get(at) {
            let stands_here = |short: &[String]| written[at..].iter().map(|it| &it.word).take(short.len()).eq(short);
            let known = self.0.get(&token.word).into_iter().flatten().filter(|[short, _]| stands_here(short));
            let (length, words) = known
                .max_by_key(|[short, _]| short.len())
                .map_or((1, std::slice::from_ref(&token.word)), |[short, long]| (short.len(), long));
            at += length;
            let span = token.span.start..written[at - 1].span.end;
            tokens.extend(words.iter().map(|word| Token { word: word.clone(), span: span.clone() }));
        }
        tokens
    }
}

/// Apostrophes, and hyphens between words, are dropped. A decimal number is one word, and a row of dots one mark.
pub fn split(text: &str) -> Vec<Token> {
    let mut tokens = Vec::<Token>::new();
    for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_whitespace()) {
        let end = at + letter.len_utf8();
        let goes_on = |test: fn(char) -> bool| text[end..].starts_with(test);
        let touched = tokens.last_mut().filter(|last| last.span.end == at);
        match (touched, letter) {
            (Some(last), _) if last.is_word() && letter.is_alphanumeric() => {
                last.word.extend(letter.to_lowercase());
                last.span.end = end;
            }
            (Some(last), '\'' | '’') if last.is_word() => last.span.end = end,
            (Some(last), '-' | '‑') if last.is_word() && goes_on(char::is_alphanumeric) => {}
            (Some(last), '.') if last.word.ends_with(char::is_numeric) && goes_on(char::is_numeric) => {
                last.word.push('.');
                last.span.end = end;
            }
            (Some(last), '.') if last.word == "…" || last.word == "." && goes_on(|next| next == '.') => {
                (last.word, last.span.end) = ("…".into(), end);
            }
            (_, '–' | '—') => tokens.push(Token { word: "-".into(), span: at..end }),
            _ => tokens.push(Token { word: letter.to_lowercase().collect(), span: at..end }),
        }
    }
    tokens
}
