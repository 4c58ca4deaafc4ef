//! Scores from labels that the user made with CheXbert, which we do not run.
//!
//! CheXbert copies each report beside its labels, so labels are found by text and can never be misaligned.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use clinical::Observation;
use dataset::{Error, Table};

use crate::{ReportCase, Score, confusion, reports, tokens};

const TEXT_COLUMN: &str = "Report Impression";

/// Writes every text that [`ChexbertLabels::score`] will ask about, once each, as the table that CheXbert reads.
pub fn write_chexbert_input(path: &Path, cases: &[ReportCase], constant_report: &str) -> Result<(), Error> {
    let texts = cases.iter().flat_map(|case| [case.reference.as_str(), &case.predicted]).chain([constant_report]);
    let texts: BTreeSet<_> = texts.filter(|text| !tokens(text).is_empty()).collect();
    dataset::write_table(path, [TEXT_COLUMN], texts.into_iter().map(|text| [text.to_owned()]))
}

/// CheXbert's `labeled_reports.csv`. Only positive labels count; uncertain ones do not.
pub struct ChexbertLabels {
    path: PathBuf,
    by_text: HashMap<Vec<String>, BTreeSet<Observation>>,
}

impl ChexbertLabels {
    pub fn open(path: &Path) -> Result<ChexbertLabels, Error> {
        let columns: Vec<_> = [TEXT_COLUMN].into_iter().chain(Observation::ALL.map(Observation::name)).collect();
        let table = Table::open(path, &columns)?;
        let entries = table
            .rows()
            .map(|row| Ok((tokens(row.required(TEXT_COLUMN)?), row.positive_observations()?.into_iter().collect())));
        Ok(ChexbertLabels { path: path.to_owned(), by_text: entries.collect::<Result<_, Error>>()? })
    }

    /// Macro and micro precision, recall and F1, named `chexbert_macro_f1` and so on.
    pub fn score(&self, cases: &[ReportCase], constant_report: &str) -> Result<Vec<Score>, Error> {
        let labelled = cases.iter().map(|case| Ok((self.of(&case.reference)?, self.of(&case.predicted)?)));
        let labelled = labelled.collect::<Result<Vec<_>, Error>>()?;
        let bootstrap = reports::bootstrap(cases);
        Ok(confusion::score_observations("chexbert", &bootstrap, &labelled, &self.of(constant_report)?))
    }

    fn of(&self, text: &str) -> Result<BTreeSet<Observation>, Error> {
        let tokens = tokens(text);
        if tokens.is_empty() {
            return Ok(BTreeSet::new());
        }
        self.by_text.get(&tokens).cloned().ok_or_else(|| Error::File {
            path: self.path.clone(),
            problem: "a report of this run has no labels here. Label the reports of the same model, data and split."
                .into(),
        })
    }
}
