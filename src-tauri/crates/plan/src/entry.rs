use dataset::{Finding, Side};
use scoring::Change;
use serde::{Deserialize, Serialize};

use crate::Span;

/// What a plan can hold. A film does not tell consolidation from pneumonia, so both are opacity.
pub const GRAVEST_FIRST: [Finding; 6] = [
    Finding::Pneumothorax,
    Finding::Opacity,
    Finding::Edema,
    Finding::Effusion,
    Finding::Atelectasis,
    Finding::Cardiomegaly,
];

/// Of an effusion, its size; of an opacity, its density.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Small,
    Large,
}

/// One finding, as a sentence should state it. What is unknown is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub finding: Finding,
    pub side: Option<Side>,
    pub zone: Option<Span>,
    pub extent: Option<Extent>,
    pub change: Option<Change>,
    /// It is worded as possible.
    pub hedged: bool,
}

impl Entry {
    pub fn of(finding: Finding) -> Entry {
        Entry { finding, side: None, zone: None, extent: None, change: None, hedged: false }
    }

    /// False for one that has resolved.
    pub fn is_present(&self) -> bool {
        self.change != Some(Change::Resolved)
    }

    /// Leaves only what a report says of such a finding: the heart has no side, and an effusion no zone.
    pub fn pruned(self) -> Entry {
        use Finding::{Atelectasis, Effusion, Opacity, Pneumothorax};
        let has = |findings: &[Finding]| findings.contains(&self.finding) && self.is_present();
        let side = self.side.filter(|_| [Atelectasis, Effusion, Opacity, Pneumothorax].contains(&self.finding));
        Entry {
            side,
            zone: self
                .zone
                .filter(|zone| side.is_some() && (has(&[Opacity]) || has(&[Atelectasis]) && zone.single().is_some())),
            extent: self.extent.filter(|_| has(&[Effusion, Opacity])),
            hedged: self.hedged && self.is_present(),
            ..self
        }
    }

    /// As the Impression names it.
    pub fn in_brief(self) -> Entry {
        let extent = self.extent.filter(|&extent| extent == Extent::Large);
        Entry { zone: None, extent, ..self }
    }
}
