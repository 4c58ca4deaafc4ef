//! Whether a new model is better than the one that it would replace, by their scores on the same patients.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Score;

/// With fewer cases, the intervals themselves cannot be trusted.
const ENOUGH: usize = 20;

/// The scores that decide, each with what it means to a reader. A score gives way to an earlier one with the same meaning: a plan
/// words consolidation and pneumonia as opacity, which `finding_macro_f1` would count as misses.
const DECIDING: [(&str, &str); 9] = [
    ("plan_macro_f1", "stating the right findings"),
    ("finding_macro_f1", "stating the right findings"),
    ("macro_auc", "telling films with a finding from those without"),
    (RATIO_ERROR, "measuring the heart"),
    ("comparison_accuracy", "stating changes"),
    ("bleu_4", "using the reports' phrases"),
    ("rouge_l", "following the reports' wording"),
    ("macro_accuracy", "judging change"),
    ("direction", "telling improved from worsened"),
];
/// The only one of which less is better.
const RATIO_ERROR: &str = "ratio_error";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Better,
    Worse,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ModelComparison {
    /// Worse if any deciding score is, however much the others gained.
    pub outcome: Outcome,
    /// The same in plain words.
    pub summary: String,
    pub gains: Vec<Gain>,
}

/// One deciding score of the new model, less that of the former.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Gain {
    pub name: String,
    pub meaning: String,
    pub value: f64,
    /// The paired 95% bootstrap interval by patient.
    pub interval: [f64; 2],
    pub outcome: Outcome,
}

impl ModelComparison {
    /// See [`Score::gain_over`] for what the scores must be.
    pub fn new(new: &[Score], baseline: &[Score], patients: usize) -> ModelComparison {
        let mut gains = Vec::<Gain>::new();
        for (name, meaning) in DECIDING {
            let [own, other] = [new, baseline].map(|scores| scores.iter().find(|score| score.name == name));
            let gain = own.zip(other).and_then(|(own, other)| own.gain_over(other));
            let Some(Score { value, interval, count, .. }) = gain else { continue };
            let outcome = match interval {
                _ if count.min(patients) < ENOUGH => Outcome::Undecided,
                [low, high] if low <= 0.0 && high >= 0.0 => Outcome::Undecided,
                [low, _] if (low > 0.0) == (name != RATIO_ERROR) => Outcome::Better,
                _ => Outcome::Worse,
            };
            if gains.iter().all(|gain| gain.meaning != meaning) {
                gains.push(Gain { name: name.into(), meaning: meaning.into(), value, interval, outcome });
            }
        }
        let meanings = |outcome| {
            let meanings = gains.iter().filter(|gain| gain.outcome == outcome).map(|gain| gain.meaning.as_str());
            Some(meanings.collect::<Vec<_>>().join(" and at ")).filter(|joined| !joined.is_empty())
        };
        let (outcome, judgement) = match (meanings(Outcome::Worse), meanings(Outcome::Better)) {
            (Some(worse), None) => (Outcome::Worse, format!("is worse than the former one at {worse}")),
            (Some(worse), Some(better)) => {
                (Outcome::Worse, format!("is worse than the former one at {worse}, though better at {better}"))
            }
            (None, Some(better)) => (
                Outcome::Better,
                format!("is better than the former one at {better}, and was not shown to be worse at anything"),
            ),
            (None, None) => (Outcome::Undecided, "cannot yet be told from the former one".into()),
        };
        let (noun, few) = (if patients == 1 { "patient" } else { "patients" }, patients < ENOUGH);
        let remedy = if few { format!(" It takes at least {ENOUGH} to show a difference.") } else { String::new() };
        ModelComparison {
            outcome,
            summary: format!("On {patients} held-out {noun}, the new model {judgement}.{remedy}"),
            gains,
        }
    }
}
