//! One HTML page that says how a model did, and whether anything got worse. It loads nothing, and has no script.

mod charts;
mod mistakes;
mod tables;

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use scoring::{Outcome, Scoreboard, capitalised};

use crate::{Result, Results, curves, entries, kept_step};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Where a page will be written. It holds patients' pictures, so only its owner can read it.
pub struct Page(PathBuf);

impl Page {
    /// Makes its folder now, and never again. A page whose folder went with a deleted patient is then not written.
    pub fn reserve(path: &Path) -> Result<Page> {
        let path = std::path::absolute(path).map_err(nn::Error::file(path))?;
        path.parent().map_or(Ok(()), entries::create_private_folder)?;
        Ok(Page(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `others` get only their tables. `run` is the folder of the run that has just made the model.
    pub fn write(&self, results: &Results, others: &[Results], run: Option<&Path>) -> Result<()> {
        let (title, board) = (capitalised_title(results), results.scoreboard());
        let mistakes = mistakes::section(results)?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    p.quiet { "Interval, for research only. This page shows patients' films, so keep it as you keep the data." }
                    h1 { (title) }
                    @if results.former.is_some() { (verdict(&board)) }
                    @for caution in cautions(results) { p.caution { (caution) } }
                    (tables::overall(&board))
                    (tables::by_finding(&board))
                    (charts::section(results))
                    (mistakes)
                    @if let Some(run) = run { (training(run)) }
                    h2 { "Every score" }
                    @for results in std::iter::once(results).chain(others) { (tables::every_score(results)) }
                }
            }
        };
        entries::store(&self.0, page.into_string().as_bytes())?;
        Ok(())
    }
}

/// A model's name keeps its spelling.
fn capitalised_title(results: &Results) -> String {
    if results.new.runs.len() > 1 { capitalised(&results.title()) } else { results.title() }
}

fn verdict(board: &Scoreboard) -> Markup {
    let (class, headline) = match board.outcome() {
        Outcome::Worse => ("worse", "The new model is worse."),
        Outcome::Better => ("better", "The new model is better, as far as these patients show."),
        Outcome::Undecided if board.is_in_doubt() => ("doubt", "The new model may be worse."),
        Outcome::Undecided => ("", "These patients show no overall difference."),
    };
    html! {
        section class={ "verdict " (class) } {
            h2 { (headline) }
            ul { @for sentence in board.verdict() { li { (sentence) } } }
        }
    }
}

fn cautions(results: &Results) -> impl Iterator<Item = &'static str> {
    let split = match results.evaluation.split.as_str() {
        "test" => None,
        "val" => {
            Some("Training chooses its weights and thresholds on validation patients, so these scores may be too good.")
        }
        _ => {
            Some("Training patients are included. A model that learned from them scores better here than on new ones.")
        }
    };
    let synthetic =
        "These patients are synthetic. The scores show that the method works, and say nothing about real ones.";
    split.into_iter().chain(results.evaluation.synthetic.then_some(synthetic))
}

fn training(run: &Path) -> Markup {
    html! {
        h2 { "The training run" }
        p {
            (kept_step(run).unwrap_or_default())
            " The validation curve is a quick score that only chooses among steps. It is taken before the thresholds are set, \
             and sight's covers other findings, so it differs from the scores on this page."
        }
        @if let Ok(picture) = std::fs::read(run.join(curves::FILE)) {
            img.run src=(data_url("image/svg+xml", &picture)) alt="Losses and validation scores by step";
        }
    }
}

fn data_url(kind: &str, bytes: &[u8]) -> String {
    format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}
