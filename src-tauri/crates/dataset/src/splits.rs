//! Splits are by patient, so that no model is tested on someone it has seen.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use crate::Error;
use crate::table::{Row, Table};

/// Part of the data set format: another seed would move patients out of the test split of every existing set.
const SEED: &str = "interval-split-1";

clinical::words! {
    /// The part of a data set that a patient belongs to.
    Split, "split", {
        Train = "train" | "training",
        Val = "val" | "valid" | "validate" | "validation" | "dev",
        Test = "test" | "testing",
    }
}

impl Split {
    /// The split of a patient whose table names none: 70% train, 10% val and 20% test, by a seeded hash of the id.
    pub fn of_patient(patient_id: &str) -> Split {
        let hash = Sha256::new().chain_update(SEED).chain_update(patient_id.to_lowercase()).finalize();
        match u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % 10 {
            0..7 => Split::Train,
            7 => Split::Val,
            _ => Split::Test,
        }
    }
}

/// What a table's `split` column says.
#[derive(Default)]
pub(crate) struct StatedSplits<'a> {
    first: HashMap<&'a str, (Split, Row<'a>)>,
    /// One for each patient who is in more than one split.
    pub clashes: Vec<Error>,
}

impl<'a> StatedSplits<'a> {
    pub fn read(table: &'a Table) -> Result<Self, Error> {
        let mut stated = StatedSplits::default();
        let mut reported = HashSet::new();
        for row in table.rows().filter(|row| row.optional("split").is_some()) {
            let (patient, split) = (row.id("patient_id")?, row.word("split")?);
            let (first_split, first_row) = *stated.first.entry(patient).or_insert((split, row));
            if split != first_split && reported.insert(patient) {
                stated.clashes.push(row.error(format!(
                    "patient `{patient}` is in two splits: {split} here and {first_split} in row {}. \
                     Keep all of a patient's studies in one split.",
                    first_row.position()
                )));
            }
        }
        Ok(stated)
    }

    pub fn of(&self, patient_id: &str) -> Split {
        self.first.get(patient_id).map_or_else(|| Split::of_patient(patient_id), |&(split, _)| split)
    }
}
