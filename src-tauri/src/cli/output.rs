//! Printing, as text or as JSON.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

/// Part of a command failed, and its output has already said which.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PartlyFailed(pub String);

impl Format {
    /// That of whichever command was named.
    pub fn of(matches: &clap::ArgMatches) -> Format {
        let mut commands = std::iter::successors(Some(matches), |matches| Some(matches.subcommand()?.1));
        Format { json: commands.any(|command| matches!(command.try_get_one("json"), Ok(Some(true)))) }
    }

    /// `value` as one line of JSON, or `text`.
    pub fn print(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let output = if self.json { serde_json::to_string(value)? } else { printable(text().trim_end()) };
        Ok(writeln!(io::stdout(), "{output}")?)
    }

    /// With `--json`, a command that failed as a whole prints `{"error"}`.
    pub fn reporting_failure(self, result: Result<()>) -> Result<()> {
        if let Err(error) = &result
            && self.json
            && !error.is::<PartlyFailed>()
        {
            self.print(&json!({ "error": format!("{error:#}") }), String::new)?;
        }
        result
    }
}

/// To stderr.
pub fn note(text: impl AsRef<str>) {
    // With stderr gone there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}", printable(text.as_ref()));
}

/// The reader of the output, such as `head`, has had enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An enum's variant as JSON spells it.
pub fn word(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}

/// Left-aligned columns, one row a line.
pub fn table<const COLUMNS: usize>(header: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>) -> String {
    let rows: Vec<_> = std::iter::once(header.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.replace(['\n', '\r', '\t'], " ") + &" ".repeat(width + 2 - cell.chars().count()));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Names and reports come from files, and must not reach a terminal as escape sequences.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{FFFD}")
}

/// By this computer's clock.
pub fn moment(at: chrono::DateTime<chrono::Utc>) -> String {
    at.with_timezone(&chrono::Local).format("%F %T").to_string()
}
