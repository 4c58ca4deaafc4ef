//! What a model folder says that it is.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Sight,
    Hergen,
    Protrans,
    Captioner,
    Cxrmate,
}

impl Architecture {
    fn details(self) -> Details {
        use Input::{Dates, EveryView, FrontalImage, PriorImages, PriorReports};
        let kind = |key, title, role, inputs| Details { key, title, role, inputs };
        match self {
            Self::Sight => kind("sight", "sight", ModelRole::Sight, &[FrontalImage][..]),
            Self::Hergen => kind("hergen", "HERGen", ModelRole::Report, &[FrontalImage, PriorImages, Dates]),
            Self::Protrans => kind("protrans", "ProTrans", ModelRole::Change, &[FrontalImage, PriorImages]),
            Self::Captioner => kind("captioner", "captioner", ModelRole::Caption, &[FrontalImage, PriorImages]),
            Self::Cxrmate => kind("cxrmate", "CXRMate", ModelRole::Report, &[EveryView, PriorReports]),
        }
    }

    /// As `app train` and `config.json` name it.
    pub fn key(self) -> &'static str {
        self.details().key
    }

    pub fn role(self) -> ModelRole {
        self.details().role
    }
}

struct Details {
    key: &'static str,
    title: &'static str,
    role: ModelRole,
    inputs: &'static [Input],
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.details().title)
    }
}

/// The job that a model does. The settings name one model for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModelRole {
    Report,
    Change,
    Caption,
    Sight,
}

impl ModelRole {
    pub const ALL: [ModelRole; 4] = [Self::Report, Self::Change, Self::Caption, Self::Sight];

    /// In the settings.
    pub fn key(self) -> &'static str {
        ["report", "change", "caption", "sight"][self as usize]
    }

    pub fn task(self) -> &'static str {
        ["drafts reports", "judges change", "captions change", "sees findings"][self as usize]
    }

    /// Of the models that are trained here.
    pub fn architecture(self) -> Architecture {
        [Architecture::Hergen, Architecture::Protrans, Architecture::Captioner, Architecture::Sight][self as usize]
    }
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
    pub role: ModelRole,
    /// Empty for a model that only writes text.
    pub findings: Vec<String>,
    pub inputs: Vec<Input>,
}

impl Identity {
    pub fn of(architecture: Architecture) -> Identity {
        let Details { role, inputs, .. } = architecture.details();
        Identity { architecture, role, findings: Vec::new(), inputs: inputs.into() }
    }

    pub fn with_findings(self, findings: impl IntoIterator<Item = impl ToString>) -> Identity {
        Identity { findings: findings.into_iter().map(|finding| finding.to_string()).collect(), ..self }
    }
}
