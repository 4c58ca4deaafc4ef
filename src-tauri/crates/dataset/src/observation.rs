//! CheXpert's labels, in which MIMIC-CXR is published and drafts are scored.

use crate::{Error, Finding, Row};

/// The 14 observations of CheXpert (Irvin et al., 2019).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Observation {
    EnlargedCardiomediastinum,
    Cardiomegaly,
    LungOpacity,
    LungLesion,
    Edema,
    Consolidation,
    Pneumonia,
    Atelectasis,
    Pneumothorax,
    PleuralEffusion,
    PleuralOther,
    Fracture,
    SupportDevices,
    NoFinding,
}

impl Observation {
    /// Each observation with its column name in the label files of MIMIC-CXR-JPG and CheXbert.
    pub const COLUMNS: [(Observation, &str); 14] = [
        (Observation::EnlargedCardiomediastinum, "Enlarged Cardiomediastinum"),
        (Observation::Cardiomegaly, "Cardiomegaly"),
        (Observation::LungOpacity, "Lung Opacity"),
        (Observation::LungLesion, "Lung Lesion"),
        (Observation::Edema, "Edema"),
        (Observation::Consolidation, "Consolidation"),
        (Observation::Pneumonia, "Pneumonia"),
        (Observation::Atelectasis, "Atelectasis"),
        (Observation::Pneumothorax, "Pneumothorax"),
        (Observation::PleuralEffusion, "Pleural Effusion"),
        (Observation::PleuralOther, "Pleural Other"),
        (Observation::Fracture, "Fracture"),
        (Observation::SupportDevices, "Support Devices"),
        (Observation::NoFinding, "No Finding"),
    ];
}

impl From<Finding> for Observation {
    fn from(finding: Finding) -> Observation {
        match finding {
            Finding::Atelectasis => Observation::Atelectasis,
            Finding::Cardiomegaly => Observation::Cardiomegaly,
            Finding::Consolidation => Observation::Consolidation,
            Finding::Edema => Observation::Edema,
            Finding::Effusion => Observation::PleuralEffusion,
            Finding::Opacity => Observation::LungOpacity,
            Finding::Pneumonia => Observation::Pneumonia,
            Finding::Pneumothorax => Observation::Pneumothorax,
        }
    }
}

impl Row<'_> {
    /// The positive observations in a row of CheXpert labels: 1, and not 0 (negative), -1 (uncertain) or nothing.
    pub fn positive_observations(self) -> Result<Vec<(Observation, &'static str)>, Error> {
        let mut positives = Vec::new();
        for (observation, column) in Observation::COLUMNS {
            match self.optional_number(column)? {
                Some(1.0) => positives.push((observation, column)),
                None | Some(0.0 | -1.0) => {}
                Some(other) => {
                    return Err(self.error(format!("`{other}` in `{column}` is not a label. Use 1, 0, -1 or nothing.")));
                }
            }
        }
        Ok(positives)
    }
}
