//! The phrases of a terms file, whose head explains their notation.

use std::collections::HashMap;

use crate::tokens::{Abbreviations, Token};

/// No list of words is repeated, and no gap is wider, than this.
const MOST_REPEATS: usize = 8;
/// A phrase is looked up by this many letters of its first word.
const KEY_LETTERS: usize = 3;
/// With this, and [`MOST_REPEATS`], no phrase can make reading slow.
const MOST_GAPS: usize = 4;

/// The lists of words that phrases name with `@`.
pub type Lists = HashMap<String, Vec<String>>;

#[derive(Clone, Debug)]
pub struct Pattern(Vec<Slot>);

#[derive(Clone, Debug)]
enum Slot {
    /// From `least` to `most` words, each among `choices` or, in a gap, not among them.
    Words {
        choices: Vec<String>,
        least: usize,
        most: usize,
        is_gap: bool,
    },
    ClauseStart,
    ClauseEnd,
}

/// How a phrase fits the text.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub end: usize,
    /// How many of the words it spells out, and does not skip.
    pub spelled: usize,
}

pub fn key(word: &str) -> &str {
    word.char_indices().nth(KEY_LETTERS).map_or(word, |(at, _)| &word[..at])
}

/// The words of `a|b*|@list`.
pub fn choices(text: &str, lists: &Lists, abbreviations: &Abbreviations) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    for choice in text.split('|') {
        match (choice.strip_prefix('@'), choice.strip_suffix('*'), &abbreviations.tokens(choice)[..]) {
            (Some(name), ..) => {
                words.extend_from_slice(lists.get(name).ok_or(format!("No list under [words] is called `{name}`"))?);
            }
            (_, Some(start), _) if start.chars().count() >= KEY_LETTERS => words.push(choice.to_lowercase()),
            (_, Some(_), _) => return Err(format!("`{choice}` needs {KEY_LETTERS} letters before its `*`")),
            (_, _, [token]) => words.push(token.word.clone()),
            _ => return Err(format!("`{choice}` in `{text}` is not one word. Give it a phrase of its own")),
        }
    }
    Ok(words)
}

impl Pattern {
    pub fn parse(phrase: &str, lists: &Lists, abbreviations: &Abbreviations) -> Result<Pattern, String> {
        let words = |choices, least, most| Slot::Words { choices, least, most, is_gap: false };
        let is_plain = |piece: &str| {
            !["^", "$"].contains(&piece)
                && (piece.len() == 1 || !piece.contains(['|', '*', '?', '+', '@']))
                && !piece.starts_with("..")
        };
        let pieces: Vec<_> = phrase.split_whitespace().collect();
        let mut slots = Vec::new();
        for run in pieces.chunk_by(|one, next| is_plain(one) && is_plain(next)) {
            let (piece, read) = (run[0], |text| choices(text, lists, abbreviations));
            match (piece, piece.strip_prefix("..").map(str::parse)) {
                _ if is_plain(piece) => {
                    slots.extend(abbreviations.tokens(&run.join(" ")).into_iter().map(|it| words(vec![it.word], 1, 1)));
                }
                ("^", _) => slots.push(Slot::ClauseStart),
                ("$", _) => slots.push(Slot::ClauseEnd),
                (_, Some(Ok(most @ 1..=MOST_REPEATS))) => {
                    slots.push(Slot::Words { choices: read("@barrier")?, least: 0, most, is_gap: true });
                }
                (_, Some(_)) => return Err(format!("`{piece}` is no gap. Write `..1` to `..{MOST_REPEATS}`")),
                _ if piece.ends_with('?') => slots.push(words(read(&piece[..piece.len() - 1])?, 0, 1)),
                _ if piece.ends_with('+') => slots.push(words(read(&piece[..piece.len() - 1])?, 0, MOST_REPEATS)),
                _ => slots.push(words(read(piece)?, 1, 1)),
            }
        }
        let gaps = slots.iter().filter(|slot| matches!(slot, Slot::Words { most: 2.., .. })).count();
        let pattern = Pattern(slots);
        match (pattern.keys().is_empty(), gaps > MOST_GAPS) {
            (true, _) => Err(format!("The phrase `{phrase}` must begin with a word")),
            (_, true) => Err(format!("The phrase `{phrase}` has more than {MOST_GAPS} gaps. Split it")),
            _ => Ok(pattern),
        }
    }

    /// The [`key`] of each word that it can begin with.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for slot in &self.0 {
            match slot {
                Slot::Words { choices, least, is_gap: false, .. } => {
                    keys.extend(choices.iter().map(|word| key(word)));
                    if *least > 0 {
                        keys.sort_unstable();
                        keys.dedup();
                        return keys;
                    }
                }
                Slot::ClauseStart => {}
                _ => break,
            }
        }
        Vec::new()
    }

    /// Every word that it spells out, with its `*` if it has one.
    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|slot| if let Slot::Words { choices, .. } = slot { &choices[..] } else { &[] })
    }

    pub fn fit(&self, tokens: &[Token], start: usize) -> Option<Fit> {
        fit(&self.0, tokens, Fit { end: start, spelled: 0 })
    }
}

/// A gap takes as few words as it can, and a list as many.
fn fit(slots: &[Slot], tokens: &[Token], so_far: Fit) -> Option<Fit> {
    let Some((slot, rest)) = slots.split_first() else { return Some(so_far) };
    let Fit { end, spelled } = so_far;
    let is_edge = |token: Option<&Token>| token.is_none_or(|token| [".", ",", ";", ":", ")"].contains(&&*token.word));
    match slot {
        Slot::ClauseStart => is_edge(tokens[..end].last()).then(|| fit(rest, tokens, so_far))?,
        Slot::ClauseEnd => is_edge(tokens.get(end)).then(|| fit(rest, tokens, so_far))?,
        Slot::Words { choices, least, most, is_gap } => {
            let is_choice = |word: &str| {
                choices.iter().any(|it| it == word || it.strip_suffix('*').is_some_and(|start| word.starts_with(start)))
            };
            let is_taken = |token: &&Token| is_choice(&token.word) != *is_gap && (token.is_word() || !is_gap);
            let mut counts = *least..=tokens[end..].iter().take(*most).take_while(is_taken).count();
            match is_gap {
                true => counts.find_map(|count| fit(rest, tokens, Fit { end: end + count, spelled })),
                false => counts.rev().find_map(|n| fit(rest, tokens, Fit { end: end + n, spelled: spelled + n })),
            }
        }
    }
}
