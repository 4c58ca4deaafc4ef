//! A model's scores on one split, and their table.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Gain, ModelComparison, Score};

/// A model's scores on one split of one data set.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Evaluation {
    pub data: String,
    pub split: String,
    pub synthetic: bool,
    pub scores: Vec<Score>,
    #[serde(rename = "former", default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub baseline: Option<Baseline>,
}

/// The model that a new one would replace, scored on the same patients.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Baseline {
    pub model: String,
    pub patients: usize,
    pub scores: Vec<Score>,
    /// Models of earlier releases have none.
    #[serde(rename = "rivalry", default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub comparison: Option<ModelComparison>,
}

impl Evaluation {
    /// Every score less the former model's, with a paired interval. Empty unless both have just been measured.
    pub fn differences(&self) -> Vec<Score> {
        let former = self.baseline.as_ref().map_or(&[][..], |baseline| &baseline.scores);
        self.scores.iter().filter_map(|own| own.gain_over(former.iter().find(|it| it.name == own.name)?)).collect()
    }
}

/// Markdown, which also reads well in a terminal.
impl fmt::Display for Evaluation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "### {}, {} ({})\n", self.data, self.split, if self.synthetic { "synthetic" } else { "real" })?;
        write_table(out, &self.scores)?;
        if let Some(Baseline { model, patients, scores, comparison }) = &self.baseline {
            writeln!(out, "\nThe former model, `{model}`, on the same patients ({patients}):\n")?;
            write_table(out, scores)?;
            comparison.iter().try_for_each(|comparison| write_comparison(out, comparison))?;
        }
        Ok(())
    }
}

fn write_comparison(
    out: &mut fmt::Formatter<'_>,
    ModelComparison { summary, gains, .. }: &ModelComparison,
) -> fmt::Result {
    let width = gains.iter().map(|gain| gain.name.len()).fold("Score".len(), usize::max);
    writeln!(out, "\n| {:width$} | New less former | Paired 95% interval |", "Score")?;
    writeln!(out, "| {:-<width$} | --------------: | ------------------: |", "")?;
    for Gain { name, value, interval: [low, high], .. } in gains {
        writeln!(out, "| {name:width$} | {value:+15.3} | {:>19} |", format!("{low:+.3} to {high:+.3}"))?;
    }
    writeln!(out, "\n{summary}")
}

fn write_table(out: &mut fmt::Formatter<'_>, scores: &[Score]) -> fmt::Result {
    let width = scores.iter().map(|score| score.name.len()).max().unwrap_or(0);
    let is_rivalled = scores.iter().any(|score| score.subtraction.is_some());
    let last = |cell: &str| if is_rivalled { format!(" {cell:>16} |") } else { String::new() };
    writeln!(
        out,
        "| {:width$} |   Value |     95% interval | Image-blind |  Cases |{}",
        "Score",
        last("Sight subtracted")
    )?;
    writeln!(
        out,
        "| {:-<width$} | ------: | ---------------: | ----------: | -----: |{}",
        "",
        last("---------------:")
    )?;
    for Score { name, value, interval: [low, high], baseline, count, subtraction, .. } in scores {
        let digits = if *high > 1.0 && value.fract() == 0.0 { 0 } else { 3 };
        let interval = format!("{low:.digits$} to {high:.digits$}");
        let rival = last(&subtraction.map_or(String::new(), |rival| format!("{rival:.3}")));
        writeln!(
            out,
            "| {name:width$} | {value:7.digits$} | {interval:>16} | {baseline:11.digits$} | {count:6} |{rival}"
        )?;
    }
    Ok(())
}
