use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WorklistOrder {
    #[default]
    Date,
    Suspicion,
}

/// What the models make of an unread film, as far as the worklist's order needs it. None of it says that a film is normal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Suspicion {
    /// A finding of which a clinician must be told at once is at least possible. `finding` is its name in prose.
    Critical {
        finding: String,
        probability: f32,
    },
    /// `probability` is that of anything abnormal.
    Scored {
        probability: f32,
    },
    NotAssessed {
        reason: String,
    },
}
