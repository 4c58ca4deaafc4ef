//! Radiologists' corrections of mined labels, in a table of their own.

use std::collections::HashMap;
use std::path::Path;

use clinical::{Finding, words};

use crate::{DataSet, Error, Table};

words! {
    /// What radiologists made of one finding on one film.
    Opinion, "review", { Present = "present", Absent = "absent", Unconfirmed = "unconfirmed", }
}

/// By study id.
pub struct Review(HashMap<String, Vec<(Finding, Opinion)>>);

impl Review {
    /// The table has `study_id`, and a column for each finding that was reviewed.
    pub fn open(path: &Path) -> Result<Review, Error> {
        let table = Table::open(path, &["study_id"])?;
        let findings: Vec<_> = Finding::ALL.into_iter().filter(|finding| table.has_column(finding.name())).collect();
        if findings.is_empty() {
            return Err(Error::in_file(path, "no column is a finding. Name one after each, such as `pneumothorax`."));
        }
        let mut studies = HashMap::new();
        for row in table.rows() {
            let filled = findings.iter().filter(|finding| row.optional(finding.name()).is_some());
            let opinions = filled.map(|&it| Ok((it, row.word(it.name())?))).collect::<Result<Vec<_>, Error>>()?;
            let id = row.id("study_id")?;
            if *studies.entry(id.to_lowercase()).or_insert_with(|| opinions.clone()) != opinions {
                return Err(
                    row.error(format!("study `{id}` is in an earlier row with other values. Keep one of them."))
                );
            }
        }
        Ok(Review(studies))
    }

    /// Returns how many of the set's studies it speaks of. One table may cover several sets, so its other rows are no fault.
    pub fn correct(&self, set: &mut DataSet) -> usize {
        let mut reviewed = 0;
        for study in &mut set.studies {
            let Some(opinions) = self.0.get(&study.study_id.to_lowercase()) else { continue };
            reviewed += 1;
            for &(finding, opinion) in opinions {
                match opinion {
                    Opinion::Present => study.confirmed.push(finding),
                    Opinion::Absent => study.ruled_out.push(finding),
                    Opinion::Unconfirmed => study.unconfirmed.push(finding),
                }
            }
        }
        reviewed
    }
}
