//! The one reader. The terms mark a sentence's words, joints cut it into phrases, and each phrase that names a finding
//! becomes a statement under the cues that reach it.

mod mentions;
mod phrases;
mod placement;
mod sentence;

use std::ops::Range;

use clinical::{Finding, Side};

use crate::sentences::{COMPARISON_WORDS, sentences};
use crate::terms::{Grammar, Joint, Meaning, Qualifier, Stands, Tag};
use crate::tokens::Token;
use crate::{Misspelling, Statement, Terms};
use phrases::Phrase;
pub(crate) use sentence::Sentence;

/// A longer sentence is a paragraph that has lost its full stops, and is read piece by piece.
const LONGEST_SENTENCE: usize = 250;
const HEADING_TOKENS: usize = 5;

/// A report's statements, and the little else that the checks need.
#[derive(Default)]
pub(crate) struct Reading {
    pub statements: Vec<Statement>,
    /// The sides on which anything is described, also what the table has no row for, and those of what is old or gone.
    /// Each has the byte at which its sentence begins.
    pub sides: Vec<(Side, usize)>,
    pub past_sides: Vec<(Side, usize)>,
    /// Findings that it compares without naming them, as "the heart size is unchanged" does.
    pub topics: Vec<(Finding, Option<Side>)>,
    /// The side of each phrase that compares something which the terms have no word for.
    pub unknowns: Vec<Option<Side>>,
    /// It settles all that is acute at once, as "no interval change" does.
    pub is_blanket: bool,
}

/// Every statement of `text`, sentence by sentence. Questions, advice and the patient's past make none.
pub fn read(text: &str) -> Vec<Statement> {
    Reading::of(text, &[]).statements
}

impl Reading {
    /// Reads each of `slips` as its correction.
    pub fn of(text: &str, slips: &[Misspelling]) -> Reading {
        let (mut reading, mut tubes) = (Reading::default(), placement::Tubes::default());
        // "Left lung: No consolidation. No effusion." has its side to the end of its line.
        let (mut heading, mut read_to) = (None, 0);
        each_sentence(text, slips, |sentence, phrases| {
            let span = sentence.span(&(0..sentence.tokens.len()));
            let colon = sentence.tokens.iter().take(HEADING_TOKENS).position(|token| token.word == ":");
            heading = match colon {
                Some(colon) => sentence
                    .side(&(0..colon))
                    .filter(|_| phrases[0].subject.is_none() || sentence.is_about_normality(&phrases[0])),
                None => heading.filter(|_| !text[read_to.min(span.start)..span.start].contains('\n')),
            };
            read_to = span.end;
            let mut statements = mentions::statements(sentence, phrases);
            statements.iter_mut().filter(|it| it.finding.has_side()).for_each(|it| it.side = it.side.or(heading));
            let misplaced = tubes.misplaced(sentence, phrases, &statements);
            reading.note_the_unnamed(sentence, phrases, statements.is_empty());
            reading.statements.extend(statements.into_iter().chain(misplaced));
        });
        reading
    }

    /// Sides, topics and blanket words, none of which needs a finding's name.
    fn note_the_unnamed(&mut self, sentence: &Sentence, phrases: &[Phrase], is_nameless: bool) {
        let whole = 0..sentence.tokens.len();
        let is_general = phrases.iter().all(|phrase| phrase.subject.is_none() || sentence.is_about_normality(phrase));
        let is_headed = phrases.get(1).is_some_and(|it| it.joint == Joint::Colon)
            && sentence.has(Grammar::Structure, &phrases[0].tokens);
        self.is_blanket |= is_general && !is_headed && sentence.has(Grammar::Blanket, &whole);
        let is_unknown =
            |at: usize| sentence.tokens[at].word.starts_with(char::is_alphabetic) && !sentence.covers(at, |_| true);
        let is_placed = |tag: &Tag| matches!(tag, Tag::Topic(_) | Tag::Grammar(Grammar::Structure | Grammar::Blanket));
        let leading = sentence.cues(&whole, Stands::After).next().map(|(_, cue)| 0..cue.start);
        // "The granularity has cleared", or "None now on the right".
        let has_own_word = |mut words: Range<usize>| words.any(is_unknown) && sentence.compares(&whole);
        let is_elliptic =
            leading.is_some_and(|words| words.len() <= 2 && sentence.side(&whole).is_some() || has_own_word(words));
        let is_unplaced = is_nameless && phrases[0].affirms() && !sentence.tags(&whole).any(is_placed);
        self.unknowns.extend((is_elliptic && is_unplaced).then(|| sentence.side(&whole)));
        let calls_normal = is_general && phrases.iter().any(|phrase| sentence.is_about_normality(phrase));
        for phrase in phrases.iter().filter(|phrase| phrase.cue.is_none_or(|cue| cue.meaning != Meaning::Absent)) {
            let (side, is_normal) =
                (sentence.side(&phrase.tokens), calls_normal || sentence.is_about_normality(phrase));
            let is_past = |tag: &Tag| matches!(tag, Tag::Qualifier(Qualifier::Old) | Tag::Cue(Meaning::Gone, _));
            let sides = if sentence.tags(&phrase.tokens).any(is_past) { &mut self.past_sides } else { &mut self.sides };
            sides.extend(side.filter(|_| !is_normal).map(|side| (side, sentence.start)));
            let is_judged = is_normal || sentence.compares(if is_nameless { &whole } else { &phrase.tokens });
            for tag in sentence.tags(&phrase.tokens) {
                let Tag::Topic(finding) = *tag else { continue };
                let counts = if finding.is_device() { is_nameless } else { is_judged };
                self.topics.extend(Some((finding, side)).filter(|topic| counts && !self.topics.contains(topic)));
            }
        }
    }
}

fn each_sentence(text: &str, slips: &[Misspelling], mut visit: impl FnMut(&Sentence, &[Phrase])) {
    let terms = Terms::in_use();
    for written in sentences(text) {
        let start = written.as_ptr().addr() - text.as_ptr().addr();
        let mut tokens = Vec::new();
        for token in terms.abbreviations.tokens(written) {
            match slips.binary_search_by_key(&(start + token.span.start), |slip| slip.span.start) {
                Ok(slip) => {
                    let meant = terms.abbreviations.tokens(&slips[slip].correction).into_iter();
                    tokens.extend(meant.map(|it| Token { span: token.span.clone(), ..it }));
                }
                Err(_) => tokens.push(token),
            }
        }
        for tokens in tokens.chunks(LONGEST_SENTENCE) {
            let sentence = Sentence { tokens, marks: terms.marks(tokens), start };
            visit(&sentence, &phrases::phrases(&sentence));
        }
    }
}

/// Whether `text` calls something absent, gone or normal: the kind of claim that does harm when it is wrong.
pub fn reassures(text: &str) -> bool {
    let mut reassures = false;
    each_sentence(text, &[], |sentence, phrases| {
        let denies = |tag: &Tag| matches!(tag, Tag::Cue(Meaning::Absent | Meaning::Gone, _));
        reassures |= sentence.marks.iter().any(|mark| denies(mark.tag))
            || phrases.iter().any(|phrase| sentence.is_about_normality(phrase));
    });
    reassures
}

/// Whether a report could not lose `word` without a change in what it asserts.
pub fn is_clinical(word: &str) -> bool {
    let mut is_marked = false;
    each_sentence(word, &[], |sentence, _| {
        let is_whole = |tokens: &Range<usize>| tokens.len() == sentence.tokens.len();
        is_marked |= sentence.marks.iter().any(|mark| is_whole(&mark.tokens));
    });
    is_marked || word.parse::<Finding>().is_ok() || COMPARISON_WORDS.contains(&word.to_lowercase().as_str())
}
