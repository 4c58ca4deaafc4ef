//! A finding that a finished model is taught.

use dataset::Split;
use sight::{Config, Sight};

use super::Model;
use crate::Result;
use crate::corpus::{Corpus, Subset};
use crate::extension::Addition;
use crate::left_out::tally;

/// For training and for validation. With fewer of the second, no threshold could be shown to be right often enough.
const LEAST_CASES: [usize; 2] = [10, 5];

/// Those that this run adds, which have no calibration yet.
pub fn new_findings(config: &Config) -> Vec<String> {
    config.added_findings.iter().filter(|name| !config.calibration.contains_key(*name)).cloned().collect()
}

/// Whether `subset` has cases of a new finding.
pub fn is_shown_in(config: &Config, subset: &Subset, corpus: &Corpus) -> bool {
    new_findings(config).iter().any(|name| cases_of(name, &subset.cases, corpus) > 0)
}

fn cases_of(name: &str, cases: &[usize], corpus: &Corpus) -> usize {
    cases.iter().filter(|&&case| corpus.cases[case].shows_label(name) == Some(true)).count()
}

pub fn add(model: &mut Model, addition: Addition) -> Result<()> {
    let (Addition { name, corpus, seed, place }, config) = (addition, &model.config);
    if config.classifier.is_some() {
        return Err(
            addition.refusal("this model's findings are a published classifier's. Pass `--from sight-starter`.")
        );
    }
    if config.is_added(name) || config.findings.iter().any(|it| it == name) {
        return Err(addition.redundant());
    }
    let [train, val] = [Split::Train, Split::Val].map(|split| {
        (0..corpus.sets.len())
            .map(|set| cases_of(name, &corpus.select(set, Some(split), usize::MAX), corpus))
            .sum::<usize>()
    });
    let [least_train, least_val] = LEAST_CASES;
    if train < least_train || val < least_val {
        let cases = corpus.training_cases().into_iter().map(|case| &corpus.cases[case]);
        let names =
            cases.flat_map(|it| it.findings.iter().flatten().map(ToString::to_string).chain(it.study.other_labels()));
        let others = tally(names.filter(|name| !config.findings.contains(name)));
        return Err(addition.refusal(format!(
            "it takes {least_train} training and {least_val} validation films that have it, and there are {train} and {val}. \
             Label more, or check its spelling. The training films' findings that the model lacks: {}.",
            if others.is_empty() { "none" } else { &others }
        )));
    }
    if let Some(kind) = plan::listed(name).filter(|&it| it != it.on_film()) {
        place.monitor.note(&format!("`app observe` will list {kind}, but a draft speaks only of {}.", kind.on_film()));
    }
    Ok(Sight::add_finding(&mut model.config, &mut model.tensors, name, seed)?)
}
