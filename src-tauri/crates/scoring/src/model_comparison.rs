//! Whether a new model is better than the one that it would replace, by their scores on the same patients.

use clinical::Finding;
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

/// Shares of cases that a mean can hide harm in. They never make a model better, since any one can be bought with another.
/// Each has its name, its meaning, and whether more is better.
const HARMS: [(&str, &str, bool); 5] = [
    ("alarms_on_normal", "leaving normal films alone", false),
    ("reassured_when_ill", "not reassuring on ill films", false),
    ("false_changes", "stating no change between normal films", false),
    ("stated_right", "giving a stated change its direction", true),
    ("right_when_stable", "calling a finding unchanged rightly", true),
];
/// The same, for each finding.
const HARMS_BY_FINDING: [(&str, &str, bool); 3] = [
    ("plan_sensitivity", "finding", true),
    ("plan_false_alarms", "avoiding false alarms of", false),
    ("denied_when_present", "avoiding false denials of", false),
];
/// A harm that chance could explain still casts a doubt, from this many cases and this share of them on.
const DOUBT: (f64, f64) = (1.5, 0.1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Better,
    Worse,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ModelComparison {
    /// Worse if any deciding score or any harm is, however much the others gained. Never better while a harm is in doubt.
    pub outcome: Outcome,
    /// The same in plain words.
    pub summary: String,
    pub gains: Vec<Gain>,
}

/// One deciding score of the new model, or one in which it may do harm, less that of the former.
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
    /// See [`Score::gain_over`] for what the scores must be. `findings` are those that the models can state.
    pub fn new(new: &[Score], baseline: &[Score], patients: usize, findings: &[Finding]) -> ModelComparison {
        // With the number of its cases.
        let gain = |name: &str, meaning: &str, more_is_better: bool| {
            let [own, other] = [new, baseline].map(|scores| scores.iter().find(|score| score.name == name));
            let Score { value, interval, count, .. } = own?.gain_over(other?)?;
            let outcome = match interval {
                _ if count.min(patients) < ENOUGH => Outcome::Undecided,
                [low, high] if low <= 0.0 && high >= 0.0 => Outcome::Undecided,
                [low, _] if (low > 0.0) == more_is_better => Outcome::Better,
                _ => Outcome::Worse,
            };
            Some((Gain { name: name.into(), meaning: meaning.into(), value, interval, outcome }, count))
        };
        let mut gains: Vec<_> =
            DECIDING.iter().filter_map(|&(name, meaning)| Some(gain(name, meaning, name != RATIO_ERROR)?.0)).collect();
        gains.dedup_by(|later, first| later.meaning == first.meaning);

        let by_finding = findings.iter().flat_map(|finding| {
            HARMS_BY_FINDING.map(|(name, lead, more)| (format!("{name}_{finding}"), format!("{lead} {finding}"), more))
        });
        let harms = HARMS.map(|(name, meaning, more)| (name.to_owned(), meaning.to_owned(), more));
        let mut doubts = Vec::new();
        for (name, meaning, more_is_better) in by_finding.chain(harms) {
            let Some((gain, count)) = gain(&name, &meaning, more_is_better) else { continue };
            let loss = if more_is_better { -gain.value } else { gain.value };
            let lost = loss * count as f64;
            if gain.outcome == Outcome::Undecided && lost >= DOUBT.0 && loss >= DOUBT.1 {
                doubts.push(format!("{meaning} (by {lost:.0} of {count} cases)"));
            } else if gain.outcome != Outcome::Worse {
                continue;
            }
            gains.push(gain);
        }

        let (outcome, judgement) = judgement(&gains, !doubts.is_empty());
        let noun = if patients == 1 { "patient" } else { "patients" };
        let mut summary = format!("On {patients} held-out {noun}, the new model {judgement}.");
        let cases = |name: &str| new.iter().find(|score| score.name == name).map(|score| score.count);
        let rare = findings.iter().filter(|it| cases(&format!("plan_sensitivity_{it}")).unwrap_or(0) < ENOUGH);
        let few_normal = !findings.is_empty() && cases("alarms_on_normal").unwrap_or(0) < ENOUGH;
        let unjudged: Vec<_> = rare.map(|it| it.name()).chain(few_normal.then_some("normal films")).collect();
        if patients < ENOUGH {
            summary += &format!(" It takes at least {ENOUGH} to show a difference.");
        } else if !unjudged.is_empty() {
            summary += &format!(" There were under {ENOUGH} cases, too few to judge, of {}.", unjudged.join(", "));
        }
        if !doubts.is_empty() {
            summary += &format!(" It may be worse at {}.", doubts.join(" and at "));
        }
        ModelComparison { outcome, summary, gains }
    }
}

fn judgement(gains: &[Gain], is_in_doubt: bool) -> (Outcome, String) {
    let meanings = |outcome| {
        let meanings = gains.iter().filter(|gain| gain.outcome == outcome).map(|gain| gain.meaning.as_str());
        Some(meanings.collect::<Vec<_>>().join(" and at ")).filter(|joined| !joined.is_empty())
    };
    match (meanings(Outcome::Worse), meanings(Outcome::Better)) {
        (Some(worse), None) => (Outcome::Worse, format!("is worse than the former one at {worse}")),
        (Some(worse), Some(better)) => {
            (Outcome::Worse, format!("is worse than the former one at {worse}, though better at {better}"))
        }
        (None, Some(better)) if is_in_doubt => {
            (Outcome::Undecided, format!("gains at {better}, but cannot yet be called better than the former one"))
        }
        (None, Some(better)) => (Outcome::Better, format!("is better than the former one at {better}")),
        (None, None) => (Outcome::Undecided, "cannot yet be told from the former one".into()),
    }
}
