//! Whether a new model is better than the one that it would replace, by their scores on the same patients.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::measures::CASES_OF_HARMS;
use crate::scoreboard::cases;
use crate::{ENOUGH_CASES, FindingRows, KnownTo, Row, Scoreboard, Standing};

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
    pub fn new(board: &Scoreboard) -> ModelComparison {
        let gains = board.rows().filter(|row| !row.is_harm || is_bad(row)).filter_map(gain);
        ModelComparison { outcome: board.outcome(), summary: board.verdict().join(" "), gains: gains.collect() }
    }
}

impl Scoreboard<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.worse().is_some() {
            Outcome::Worse
        } else if self.better().is_some() && !self.is_in_doubt() {
            Outcome::Better
        } else {
            Outcome::Undecided
        }
    }

    pub fn is_in_doubt(&self) -> bool {
        self.doubts().is_some()
    }

    /// In sentences: the judgement, the harms in doubt, what is new, and what could not be judged.
    pub fn verdict(&self) -> Vec<String> {
        let noun = if self.patients == 1 { "patient" } else { "patients" };
        let mut sentences = vec![format!("On {} {noun}, the new model {}.", self.patients, self.judgement())];
        sentences.extend(self.doubts().map(|doubts| format!("It may be worse at {doubts}.")));
        sentences.extend(self.findings.iter().filter(|it| it.known_to == KnownTo::New).map(novelty));
        sentences.extend(self.unjudged());
        sentences
    }

    fn judgement(&self) -> String {
        match (self.worse(), self.better()) {
            (Some(worse), None) => format!("is worse than the former one at {worse}"),
            (Some(worse), Some(better)) => {
                format!("is worse than the former one at {worse}, though better at {better}")
            }
            (None, Some(better)) if self.is_in_doubt() => {
                format!("gains at {better}, but cannot yet be called better than the former one")
            }
            (None, Some(better)) => format!("is better than the former one at {better}"),
            (None, None) => "cannot yet be told from the former one".into(),
        }
    }

    fn worse(&self) -> Option<String> {
        let lost = self.findings.iter().filter(|it| it.known_to == KnownTo::Former);
        let lost = lost.map(|it| format!("finding {}, which it does not know", it.finding));
        listed(meanings(self.rows().filter(|row| row.standing == Standing::Worse)).chain(lost))
    }

    fn better(&self) -> Option<String> {
        listed(meanings(self.rows().filter(|row| !row.is_harm && row.standing == Standing::Better)))
    }

    fn doubts(&self) -> Option<String> {
        listed(self.rows().filter(|row| row.standing == Standing::InDoubt).filter_map(|row| {
            let gain = row.gain.as_ref()?;
            Some(format!("{} (by {} of {} cases)", meaning(row), cases(gain.value.abs(), gain.count), gain.count))
        }))
    }

    fn unjudged(&self) -> Option<String> {
        if self.patients < ENOUGH_CASES {
            return Some(format!("It takes at least {ENOUGH_CASES} patients to show a difference."));
        }
        let is_judged =
            |row: Option<&Row>| row.and_then(|it| it.gain.as_ref()).is_some_and(|it| it.count >= ENOUGH_CASES);
        let shared = self.findings.iter().filter(|it| it.known_to == KnownTo::Both);
        let mut rare =
            Vec::from_iter(shared.filter_map(|FindingRows { finding, rows: [found, alarms, ..], .. }| {
                match [found, alarms].map(|row| is_judged(row.as_ref())) {
                    [false, _] => Some(finding.clone()),
                    [true, false] => Some(format!("films without {finding}")),
                    [true, true] => None,
                }
            }));
        for harms in CASES_OF_HARMS {
            let rows = harms.map(|(name, cases)| (self.overall.iter().find(|row| row.score.name == name), cases));
            // With neither score, the model does not speak of such things.
            if rows.iter().any(|(row, _)| row.is_some()) {
                rare.extend(rows.into_iter().filter(|(row, _)| !is_judged(*row)).map(|(_, cases)| cases.to_owned()));
            }
        }
        (!rare.is_empty())
            .then(|| format!("There were under {ENOUGH_CASES} cases, too few to judge, of {}.", rare.join(", ")))
    }
}

fn is_bad(row: &Row) -> bool {
    matches!(row.standing, Standing::Worse | Standing::InDoubt)
}

fn gain(row: &Row) -> Option<Gain> {
    let outcome = match row.standing {
        Standing::Worse => Outcome::Worse,
        Standing::Better => Outcome::Better,
        Standing::InDoubt | Standing::TooFew | Standing::Undecided => Outcome::Undecided,
    };
    let gain = row.gain.as_ref()?;
    Some(Gain { name: gain.name.clone(), meaning: meaning(row), value: gain.value, interval: gain.interval, outcome })
}

fn novelty(FindingRows { finding, rows: [found, alarms, ..], .. }: &FindingRows) -> String {
    let found =
        found.as_ref().map_or("had no case to find".into(), |row| format!("finds {} cases", row.spell(row.score)));
    let alarms = alarms.as_ref().map(|row| format!(", with a false alarm on {} without it", row.spell(row.score)));
    format!("Only the new model knows {finding}: it {found}{}.", alarms.unwrap_or_default())
}

fn meaning(Row { meaning: (words, finding), .. }: &Row) -> String {
    format!("{words} {finding}").trim_end().to_owned()
}

/// Rows that differ only in their finding share their words: "finding effusion, nodule".
fn meanings<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> impl Iterator<Item = String> {
    let mut joined = Vec::<(&str, String)>::new();
    for row in rows {
        match joined.iter_mut().find(|(words, _)| *words == row.meaning.0) {
            Some((_, text)) => *text += &format!(", {}", row.meaning.1),
            None => joined.push((row.meaning.0, meaning(row))),
        }
    }
    joined.into_iter().map(|(_, text)| text)
}

fn listed(meanings: impl Iterator<Item = String>) -> Option<String> {
    Some(meanings.collect::<Vec<_>>().join(" and at ")).filter(|joined| !joined.is_empty())
}
