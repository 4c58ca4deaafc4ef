//! Which pairs have a caption, and what it says.

use std::collections::{BTreeMap, BTreeSet};

use clinical::{Finding, Progression};
use dataset::Pair;

use crate::corpus::Corpus;

const NOTHING_TO_TRACK: &str = "Neither study shows a tracked finding.";

pub struct Captioned {
    /// The prior's case and the current one's.
    pub cases: [usize; 2],
    pub caption: String,
    /// Of a composed caption.
    pub changes: Vec<(Finding, Progression)>,
}

/// The captioned pairs whose current study is among the sorted `cases`. A written caption wins over a composed one.
pub fn captioned(corpus: &Corpus, cases: &[usize]) -> Vec<Captioned> {
    let mut found = BTreeMap::new();
    for (_, pair) in corpus.pairs_among(cases) {
        let rows: Vec<_> = pair.tracked_rows().cloned().collect();
        let changes = rows.iter().map(|row| (row.finding, row.progression)).collect();
        found.extend((!rows.is_empty()).then(|| (pair.cases(), (compose(&rows), changes))));
    }
    let composing = !found.is_empty();
    let is_clear = |case: usize| corpus.cases[case].is_clear_of(Finding::benchmarked());
    for pair @ [_, current] in corpus.follow_ups(cases) {
        let written = &corpus.cases[current].study.caption;
        if !written.is_empty() {
            found.insert(pair, (written.clone(), Vec::new()));
        } else if composing && pair.into_iter().all(is_clear) {
            // pairs.csv leaves these out, and a model that never saw one would name a finding in every chest.
            found.entry(pair).or_insert_with(|| (NOTHING_TO_TRACK.into(), Vec::new()));
        }
    }
    found.into_iter().map(|(cases, (caption, changes))| Captioned { cases, caption, changes }).collect()
}

/// A sentence for each finding's whole-chest row or, where it has none, for each of its rows.
fn compose(rows: &[Pair]) -> String {
    let has_whole = |finding: Finding| rows.iter().any(|row| row.finding == finding && row.position.is_none());
    let sentence = |row: &Pair| {
        let place = row.position.as_ref().map(|position| format!(" in the {position}")).unwrap_or_default();
        let change = match row.progression {
            Progression::Improved => "has improved",
            Progression::Stable => "is unchanged",
            Progression::Worsened => "has worsened",
        };
        (row.finding, format!("The {}{place} {change}.", row.finding))
    };
    let sentences: BTreeSet<_> =
        rows.iter().filter(|row| row.position.is_none() || !has_whole(row.finding)).map(sentence).collect();
    sentences.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}
