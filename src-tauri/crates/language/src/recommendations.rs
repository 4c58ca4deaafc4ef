//! What a report asks to be done next, and by when.

use crate::sentences;
use crate::terms::{Advice, Terms};
use crate::tokens::Token;

const NUMBERS: [&str; 13] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

#[derive(Clone, Debug, PartialEq)]
pub struct Recommendation {
    pub sentence: String,
    /// Of a range, such as "6 to 8 weeks", the end. `None` where the sentence names no time.
    pub within: Option<Delay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    Days(u16),
    Months(u16),
}

/// One that the impression repeats from the findings is given once, in the impression's words.
pub fn recommendations(text: &str) -> Vec<Recommendation> {
    let terms = Terms::in_use();
    let mut found = Vec::<(bool, Recommendation)>::new();
    for sentence in sentences(text) {
        let tokens = terms.abbreviations.tokens(sentence);
        for clause in tokens.split(|token| token.word == ";") {
            let says = |wanted: Advice| {
                let mut patterns = terms.advice.iter().filter(|(advice, _)| *advice == wanted);
                patterns.any(|(_, pattern)| (0..clause.len()).any(|start| pattern.fit(clause, start).is_some()))
            };
            let (within, is_further) = (delay(clause), says(Advice::Examination));
            let is_asked = says(Advice::Asks) || within.is_some() && says(Advice::Deadline);
            if !(is_further || says(Advice::Repeat)) || !is_asked || says(Advice::Declines) {
                continue;
            }
            let is_akin = |(further, _): &(bool, Recommendation)| *further == is_further;
            if within.is_none() && found.iter().any(|it| is_akin(it) && it.1.within.is_some()) {
                continue;
            }
            found.retain(|it| !is_akin(it) || it.1.within.is_some_and(|earlier| Some(earlier) != within));
            let words = &sentence[clause[0].span.start..clause[clause.len() - 1].span.end];
            let sentence = words.split_whitespace().collect::<Vec<_>>().join(" ");
            found.push((is_further, Recommendation { sentence, within }));
        }
    }
    found.into_iter().map(|(_, recommendation)| recommendation).collect()
}

/// The first time that lies ahead: "in six weeks", "3-month", "6wks", the British "6/52", or "tomorrow".
fn delay(clause: &[Token]) -> Option<Delay> {
    let mut words = Vec::new();
    for Token { word, .. } in clause {
        let (digits, letters) = word.split_at(word.find(|it: char| it.is_alphabetic()).unwrap_or(word.len()));
        words.extend([digits, letters].into_iter().filter(|part| !part.is_empty()));
    }
    (0..words.len()).find_map(|at| {
        let number = match words[at] {
            "tomorrow" => return Some(Delay::Days(1)),
            "a" => 1,
            word => NUMBERS.iter().position(|it| *it == word).map(|it| it as u16).or(word.parse().ok())?.min(999),
        };
        match words[at + 1..] {
            [_, "ago" | "old" | "earlier" | "prior" | "previously" | "history", ..] => None,
            ["hour" | "hours" | "hr" | "hrs" | "h", ..] => Some(Delay::Days(number.div_ceil(24))),
            ["day" | "days", ..] | ["/", "7", ..] => Some(Delay::Days(number)),
            ["week" | "weeks" | "wk" | "wks", ..] | ["/", "52", ..] => Some(Delay::Days(7 * number)),
            ["month" | "months" | "mo" | "mos" | "mths", ..] | ["/", "12", ..] => Some(Delay::Months(number)),
            ["year" | "years" | "yr" | "yrs", ..] => Some(Delay::Months(12 * number)),
            _ => None,
        }
    })
}
