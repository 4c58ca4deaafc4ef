//! A marked sentence, and what its marks say of any run of its tokens.

use std::ops::Range;

use clinical::{Finding, Side};

use super::Phrase;
use crate::Basis;
use crate::terms::{Grammar, Mark, Meaning, Stands, Tag};
use crate::tokens::Token;

pub(crate) struct Sentence<'a> {
    pub tokens: &'a [Token],
    /// In the order of the text.
    pub marks: Vec<Mark<'a>>,
    /// The byte of the report from which the tokens' spans count.
    pub start: usize,
}

impl<'a> Sentence<'a> {
    /// Those that begin among `tokens`.
    pub fn marks_in(&self, tokens: &Range<usize>) -> &[Mark<'a>] {
        let from = |at: usize| self.marks.partition_point(|mark| mark.tokens.start < at);
        &self.marks[from(tokens.start)..from(tokens.end.max(tokens.start))]
    }

    pub fn tags(&self, tokens: &Range<usize>) -> impl Iterator<Item = &'a Tag> + use<'a, '_> {
        self.marks_in(tokens).iter().map(|mark| mark.tag)
    }

    pub fn has(&self, part: Grammar, tokens: &Range<usize>) -> bool {
        self.tags(tokens).any(|tag| *tag == Tag::Grammar(part))
    }

    pub fn is(&self, part: Grammar, at: usize) -> bool {
        self.has(part, &(at..at + 1))
    }

    /// Whether a mark that passes `test` takes in the token at `at`.
    pub fn covers(&self, at: usize, test: impl Fn(&Tag) -> bool) -> bool {
        self.marks_in(&(0..at + 1)).iter().rev().any(|mark| mark.tokens.end > at && test(mark.tag))
    }

    pub fn side(&self, tokens: &Range<usize>) -> Option<Side> {
        self.tags(tokens)
            .filter_map(|tag| if let Tag::Side(side) = tag { Some(*side) } else { None })
            .reduce(Side::joined)
    }

    pub fn change(&self, tokens: &Range<usize>) -> Option<Meaning> {
        self.cues(tokens, Stands::Either).map(|(meaning, _)| meaning).filter(|meaning| meaning.is_change()).min()
    }

    pub fn millimetres(&self, tokens: &Range<usize>) -> Option<f32> {
        self.tokens[tokens.clone()].windows(2).find_map(|pair| {
            let unit = [("mm", 1.0), ("cm", 10.0)].into_iter().find(|(unit, _)| pair[1].word == *unit)?;
            Some(pair[0].word.parse::<f32>().ok()? * unit.1)
        })
    }

    pub fn compares(&self, tokens: &Range<usize>) -> bool {
        self.tags(tokens).any(|tag| {
            matches!(tag, Tag::Cue(meaning, _) if meaning.is_change() || *meaning == Meaning::Gone)
                || *tag == Tag::Cue(Meaning::Absent, Stands::After)
        })
    }

    /// The cues that may stand on that side of a finding, with their tokens.
    pub fn cues(
        &self,
        tokens: &Range<usize>,
        side: Stands,
    ) -> impl Iterator<Item = (Meaning, &Range<usize>)> + use<'a, '_> {
        self.marks_in(tokens).iter().filter_map(move |mark| match *mark.tag {
            Tag::Cue(meaning, stands) if [side, Stands::Either].contains(&stands) => Some((meaning, &mark.tokens)),
            _ => None,
        })
    }

    /// The findings that `phrase` names, or denies by calling their place normal.
    pub fn subjects(&self, phrase: &Phrase) -> Vec<(Finding, Basis)> {
        let mut subjects = Vec::new();
        for tag in phrase.subject.iter().flat_map(|tokens| self.tags(&(tokens.start..tokens.start + 1))) {
            let Tag::Subject(findings, basis) = tag else { continue };
            subjects.extend(findings.iter().map(|&finding| (finding, *basis)));
        }
        subjects.dedup();
        subjects
    }

    pub fn is_about_normality(&self, phrase: &Phrase) -> bool {
        self.has(Grammar::Normal, &phrase.tokens)
            || self.subjects(phrase).iter().any(|(_, basis)| *basis != Basis::Named)
    }

    /// The bytes of the report that `tokens`, which are not empty, were read from.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.start + self.tokens[tokens.start].span.start..self.start + self.tokens[tokens.end - 1].span.end
    }
}
