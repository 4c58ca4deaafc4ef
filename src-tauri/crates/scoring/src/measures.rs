//! The scores that a verdict rests on, each in a reader's words.

use crate::Score;

pub(crate) struct Measure {
    /// A model is measured by the first of these that it has. For a finding, each is followed by that finding's name.
    pub names: &'static [&'static str],
    /// As a table's row or column is headed.
    pub label: &'static str,
    /// What a model is better or worse at.
    pub meaning: &'static str,
    pub more_is_better: bool,
}

const fn more(names: &'static [&'static str], label: &'static str, meaning: &'static str) -> Measure {
    Measure { names, label, meaning, more_is_better: true }
}

const fn less(names: &'static [&'static str], label: &'static str, meaning: &'static str) -> Measure {
    Measure { names, label, meaning, more_is_better: false }
}

/// These can make a model better.
pub(crate) const DECIDING: [Measure; 8] = [
    // A plan words consolidation and pneumonia as opacity, which `finding_macro_f1` would count as misses.
    more(&["plan_macro_f1", "finding_macro_f1"], "Findings stated rightly (F1)", "stating the right findings"),
    more(&["macro_auc"], "Findings told apart (AUC)", "telling films with a finding from those without"),
    less(&["ratio_error"], "Error of the cardiothoracic ratio", "measuring the heart"),
    more(&["comparison_accuracy"], "Changes worded as in the report", "stating changes"),
    more(&["bleu_4"], "Phrases shared with the report (BLEU-4)", "using the reports' phrases"),
    more(&["rouge_l"], "Wording shared with the report (ROUGE-L)", "following the reports' wording"),
    more(&["macro_accuracy"], "Change judged rightly", "judging change"),
    more(&["direction"], "Improved told from worsened", "telling improved from worsened"),
];

/// Shares of cases that a mean can hide harm in. They never make a model better, since any one can be bought with another.
pub(crate) const HARMS: [Measure; 6] = [
    less(&["alarms_on_normal"], "Normal films with an alarm", "leaving normal films alone"),
    less(&["reassured_when_ill"], "Ill films called normal", "not reassuring on ill films"),
    less(&["false_changes"], "Normal pairs with a change stated", "stating no change between normal films"),
    more(&["changes_stated"], "Real changes stated", "stating real changes"),
    more(&["stated_right"], "Stated changes with the right direction", "giving a stated change its direction"),
    more(&["right_when_stable"], "Rightly called unchanged", "calling a finding unchanged rightly"),
];
/// The harms of a model that speaks of single films, and of one that speaks of change, each with the cases that it needs.
pub(crate) const CASES_OF_HARMS: [[(&str, &str); 2]; 2] = [
    [("alarms_on_normal", "normal films"), ("reassured_when_ill", "ill films")],
    [("false_changes", "pairs of normal films"), ("changes_stated", "real changes")],
];

/// The same, for each finding.
pub(crate) const HARMS_BY_FINDING: [Measure; 4] = [
    more(&["plan_sensitivity_", "sensitivity_"], "found", "finding"),
    less(&["plan_false_alarms_", "false_alarms_"], "false alarms", "avoiding false alarms of"),
    less(&["denied_when_present_"], "false denials", "avoiding false denials of"),
    more(&["accuracy_"], "change judged rightly", "judging the change of"),
];

impl Measure {
    /// `finding` is empty unless this is one of [`HARMS_BY_FINDING`].
    pub fn among<'a>(&self, scores: &'a [Score], finding: &str) -> impl Iterator<Item = &'a Score> {
        let named = move |name: &&str| scores.iter().find(|score| score.name.strip_prefix(*name) == Some(finding));
        self.names.iter().filter_map(named)
    }
}
