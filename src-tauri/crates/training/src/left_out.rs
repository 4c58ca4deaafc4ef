//! Counts what a run cannot learn from, so that no data is passed over in silence.

use std::collections::{BTreeMap, HashSet};

use clinical::Finding;
use dataset::{DataSet, Split};
use nn::Architecture;

use crate::corpus::Corpus;

/// Of labels. The rest are counted together.
const MOST_NAMED: usize = 8;

/// A sentence for each kind of thing in each set's training split. `learned` are the model's findings.
pub fn of_training(sets: &[DataSet], corpus: &Corpus, architecture: Architecture, learned: &[String]) -> Vec<String> {
    let listed: Vec<Finding> = learned.iter().filter_map(|name| name.parse().ok()).collect();
    let is_learned = |finding: Finding| listed.iter().any(|&known| finding.is_a(known));
    let mut lines = Vec::new();
    for (number, set) in sets.iter().enumerate() {
        let training = corpus.training(number);
        let cases = || training.iter().map(|&case| &corpus.cases[case]);
        let studies: HashSet<_> =
            set.studies.iter().filter(|it| it.split == Split::Train).map(|it| &it.study_id).collect();
        let mut say = |what: &str, counted: String| {
            lines.extend(
                (!["", "0"].contains(&counted.as_str()))
                    .then(|| format!("Left out of {}, {what}: {counted}.", set.name)),
            );
        };
        say("lateral views", (studies.len() - training.len()).to_string());
        let rows = || corpus.pairs_among(&training).flat_map(|(_, pair)| &pair.rows);
        match architecture {
            Architecture::Protrans => {
                let all = set.pairs.iter().filter(|pair| studies.contains(&pair.current)).count();
                say("rows of pairs.csv on a lateral view", all.saturating_sub(rows().count()).to_string());
                let others = rows().filter(|row| !is_learned(row.finding)).map(|row| row.finding.to_string());
                say("rows of pairs.csv on findings that the model does not judge", tally(others));
            }
            Architecture::Sight | Architecture::Hergen => {
                let blank = cases().filter(|case| !case.is_labelled() && case.study.mask.is_none());
                say("studies with neither labels nor a report", blank.count().to_string());
                let diseases = cases().flat_map(|case| case.findings.iter().flatten()).filter(|&&it| !is_learned(it));
                let others = cases().flat_map(|case| case.study.other_labels());
                let others =
                    others.filter(|label| !learned.iter().any(|it| clinical::folded(it) == clinical::folded(label)));
                say("findings that the model does not learn", tally(diseases.map(Finding::to_string).chain(others)));
            }
            _ => {}
        }
        let unnamed = listed.iter().filter(|&&it| cases().any(|case| case.is_unlabelled_for(it))).map(|it| it.name());
        say("findings that its labels never name, which count as unknown", Vec::from_iter(unnamed).join(", "));
    }
    lines
}

/// "fracture (31), hernia (2)", the commonest first.
pub fn tally(names: impl Iterator<Item = String>) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| usize::MAX - count);
    let rest: usize = counts.iter().skip(MOST_NAMED).map(|(_, count)| count).sum();
    let named = counts.iter().take(MOST_NAMED).map(|(name, count)| format!("{name} ({count})"));
    named.chain((rest > 0).then(|| format!("others ({rest})"))).collect::<Vec<_>>().join(", ")
}

/// What must be said beside the scores of `cases`, if some are of a training split.
pub fn of_scoring(corpus: &Corpus, cases: &[usize]) -> Option<String> {
    let patients = || cases.iter().map(|&case| &corpus.cases[case]).filter(|case| case.priors == 0);
    let trained = patients().filter(|case| case.study.split == Split::Train).count();
    (trained > 0).then(|| {
        format!(
            "Warning: {trained} of these {} patients are in the training split. A model that learned from them scores far \
             better here than on new patients. Pass `--split test`.",
            patients().count()
        )
    })
}
