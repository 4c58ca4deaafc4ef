//! CheXpert's labels, in which MIMIC-CXR is published.

use clinical::Observation;

use crate::{Error, Row};

impl Row<'_> {
    /// The positive observations in a row of CheXpert labels: 1, and not 0 (negative), -1 (uncertain) or nothing.
    pub fn positive_observations(self) -> Result<Vec<Observation>, Error> {
        let mut positives = Vec::new();
        for observation in Observation::ALL {
            let column = observation.name();
            match self.optional_number(column)? {
                Some(1.0) => positives.push(observation),
                None | Some(0.0 | -1.0) => {}
                Some(other) => {
                    return Err(self.error(format!("`{other}` in `{column}` is not a label. Use 1, 0, -1 or nothing.")));
                }
            }
        }
        Ok(positives)
    }
}
