//! What a model folder says that it is.

use serde::{Deserialize, Serialize};

/// Folders of format 1 name no findings. These are the ones that their architectures had, in the order of their tensors.
const DRAFTED_IN_FORMAT_1: &[&str] =
    &["atelectasis", "cardiomegaly", "consolidation", "edema", "effusion", "pneumonia", "pneumothorax"];
const COMPARED_IN_FORMAT_1: &[&str] = &["consolidation", "edema", "effusion", "pneumonia", "pneumothorax"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Sight,
    Hergen,
    Protrans,
    Captioner,
    Cxrmate,
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Sight => "sight",
            Self::Hergen => "HERGen",
            Self::Protrans => "ProTrans",
            Self::Captioner => "captioner",
            Self::Cxrmate => "CXRMate",
        })
    }
}

/// The job that a model does. The settings name one model for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Sight,
    Report,
    Change,
    Caption,
}

/// Something that a model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    FrontalImage,
    EveryView,
    PriorImages,
    Dates,
    PriorReports,
    /// What sight saw and what the plan makes of it.
    Plan,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub architecture: Architecture,
    pub role: Role,
    /// Empty for a model that only writes text.
    pub findings: Vec<String>,
    pub inputs: Vec<Input>,
}

impl Identity {
    /// What a folder means that names only its architecture, as those of format 1 do.
    pub fn of(architecture: Architecture) -> Identity {
        use Input::{Dates, EveryView, FrontalImage, PriorImages, PriorReports};
        let (role, findings, inputs): (_, &[&str], &[Input]) = match architecture {
            Architecture::Sight => (Role::Sight, &[], &[FrontalImage]),
            Architecture::Hergen => (Role::Report, DRAFTED_IN_FORMAT_1, &[FrontalImage, PriorImages, Dates]),
            Architecture::Cxrmate => (Role::Report, &[], &[EveryView, PriorReports]),
            Architecture::Protrans => (Role::Change, COMPARED_IN_FORMAT_1, &[FrontalImage, PriorImages]),
            Architecture::Captioner => (Role::Caption, &[], &[FrontalImage, PriorImages]),
        };
        Identity { architecture, role, findings: Vec::new(), inputs: inputs.into() }.with_findings(findings)
    }

    pub fn with_findings(self, findings: impl IntoIterator<Item = impl ToString>) -> Identity {
        Identity { findings: findings.into_iter().map(|finding| finding.to_string()).collect(), ..self }
    }
}
