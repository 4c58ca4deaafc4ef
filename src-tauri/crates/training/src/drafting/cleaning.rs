//! The text on which report generators are compared in the literature.

use hergen::Benchmark;
use language::Report;
use rayon::prelude::*;
use scoring::WordCounts;

use crate::corpus::Corpus;

const PLACEHOLDER: &str = "<unk>";

/// Leaves of each report the start of its Findings, in lower case and with no punctuation but full stops. Rare words
/// are replaced, unless there are no training reports to count them in.
pub fn clean(corpus: &mut Corpus, Benchmark { max_words, min_count }: Benchmark) {
    let texts: Vec<String> =
        corpus.cases.par_iter().map(|case| scoring::spaced_tokens(&case.report.findings)).collect();
    let counted =
        corpus.training_cases().into_par_iter().fold(WordCounts::default, |counts, case| counts.with(&texts[case]));
    let counts = counted.reduce(WordCounts::default, WordCounts::plus);
    corpus.cases.par_iter_mut().zip(&texts).for_each(|(case, text)| {
        case.report =
            Report { findings: counts.shortened(text, max_words, min_count, PLACEHOLDER), impression: String::new() };
    });
}
