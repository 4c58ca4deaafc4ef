//! Whose word counts on a film. A radiologist's label outranks a mined one, and a finding that a data set does not label is
//! unknown there, and not absent.

use std::collections::HashMap;

use clinical::Finding;
use sight::{ABNORMAL, Config};

use crate::corpus::{Case, Corpus};

/// What is known of one finding on one film.
#[derive(Clone, Copy)]
pub struct Label {
    pub present: bool,
    pub by_radiologist: bool,
    /// Radiologists have labelled that finding on that film in another data set.
    pub outranked: bool,
}

/// Findings are numbered as in the list that it was made with.
pub struct Labels<'a> {
    corpus: &'a Corpus,
    names: Vec<String>,
    /// By data set and finding: whether any of its labels names that.
    named: Vec<Vec<bool>>,
    /// By patient and study id, the cases of the sets that radiologists labelled.
    outlined: HashMap<[&'a str; 2], usize>,
}

/// Two data sets may hold the same film.
pub fn film_of(case: &Case) -> [&str; 2] {
    [&case.study.patient_id, &case.study.study_id]
}

impl<'a> Labels<'a> {
    pub fn learned(config: &Config, corpus: &'a Corpus) -> Self {
        Self::new(config.learned(), corpus)
    }

    pub fn new<'b>(names: impl IntoIterator<Item = &'b str>, corpus: &'a Corpus) -> Self {
        let names: Vec<_> = names.into_iter().map(str::to_owned).collect();
        let mut named = vec![vec![false; names.len()]; corpus.sets.len()];
        for case in &corpus.cases {
            for (named, name) in named[case.set].iter_mut().zip(&names).filter(|(named, _)| !**named) {
                *named = case.shows_label(name) == Some(true);
            }
        }
        let outlined = corpus.cases.iter().zip(0..).filter(|(case, _)| corpus.sets[case.set].outlined);
        Self { corpus, names, named, outlined: outlined.map(|(case, index)| (film_of(case), index)).collect() }
    }

    /// By the case's own data set.
    pub fn own(&self, case: &Case, finding: usize) -> Option<Label> {
        let (name, study) = (&self.names[finding], &case.study);
        let known = name.parse::<Finding>().ok();
        let is_reviewed = known.is_some_and(|it| study.ruled_out.contains(&it) || study.confirmed.contains(&it));
        // Reports and phantoms speak of every finding of a plan, even one that they never have.
        let is_planned =
            known.is_some_and(|it| it == Finding::Nodule || Finding::headline().any(|other| other.is_a(it)));
        let is_spoken_of = is_planned && (study.synthetic || study.labels.is_empty()) || name == ABNORMAL;
        let present =
            case.shows_label(name).filter(|_| self.named[case.set][finding] || is_reviewed || is_spoken_of)?;
        let copy = self.outlined.get(&film_of(case)).map(|&copy| &self.corpus.cases[copy]);
        let outranked = copy.is_some_and(|copy| copy.set != case.set && self.own(copy, finding).is_some());
        Some(Label { present, by_radiologist: is_reviewed || self.corpus.sets[case.set].outlined, outranked })
    }

    /// The same, unless it is outranked.
    pub fn standing(&self, case: &Case, finding: usize) -> Option<Label> {
        self.own(case, finding).filter(|label| !label.outranked)
    }
}
