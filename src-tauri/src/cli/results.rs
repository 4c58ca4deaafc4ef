//! How `app train` and `app eval` end: with a dozen lines, and a page for the rest.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use nn::ModelFolder;
use reading::Options;
use training::{Page, Results, Row, Standing};

use super::data::Data;
use super::output::{Format, table};

/// With the title, the verdict and the closing lines, about a dozen.
const MOST_ROWS: usize = 6;

#[derive(clap::Args)]
pub struct PageChoice {
    /// Write the page of scores, curves and worst cases here. It holds patients' pictures [default: in the trainer's cache; with --json, none]
    #[arg(long, value_name = "FILE")]
    pub page: Option<PathBuf>,
}

impl PageChoice {
    /// `subject` tells this command's page from others in the cache. `out` is a model folder that is yet to be written.
    pub fn reserve(
        &self,
        (name, subject): (&str, impl Hash),
        out: Option<&Path>,
        data: &Data,
        (format, options): (Format, &Options),
    ) -> Result<Option<Page>> {
        let Some(path) = &self.page else {
            let mut hasher = DefaultHasher::new();
            subject.hash(&mut hasher);
            // The archive's cache goes when any patient is deleted.
            let path = data.feature_cache.join("pages").join(format!("{name}-{:08x}.html", hasher.finish() as u32));
            return Ok((!format.json).then(|| Page::reserve(&path)).transpose()?);
        };
        let (place, is_model) =
            (resolved(path), |folder: &Path| ModelFolder::exists(folder) && ModelFolder::open(folder).is_ok());
        ensure!(
            !place.is_dir(),
            "{} is a folder. Give --page the name of a file, such as results.html.",
            path.display()
        );
        ensure!(
            !out.is_some_and(|out| place.starts_with(resolved(out))) && !place.ancestors().any(is_model),
            "The page holds patients' pictures, which must not travel with a model. Give --page a file outside the model's folder."
        );
        let data_folder = options.data_folder.clone().map_or_else(reading::default_data_folder, Ok);
        ensure!(
            !data_folder.is_ok_and(|folder| place.starts_with(resolved(&folder))),
            "In the data folder the page would outlive a deleted patient. Leave out --page, or give it a file elsewhere."
        );
        Ok(Some(Page::reserve(path)?))
    }
}

/// Without links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = path.ancestors().find_map(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)));
    existing.unwrap_or(path)
}

/// The key scores, old and new side by side, and the verdict. After the main score, whatever got worse comes first.
pub fn summary(results: &Results, page: Option<&Page>) -> String {
    let board = results.scoreboard();
    let is_bad = |row: &&Row| matches!(row.standing, Standing::Worse | Standing::InDoubt);
    let mut rows: Vec<_> = board.overall.iter().chain(board.rows().skip(board.overall.len()).filter(is_bad)).collect();
    if let [_, others @ ..] = &mut rows[..] {
        others.sort_by_key(|row| !is_bad(row));
    }
    let rows = rows.into_iter().take(MOST_ROWS);
    let mut lines = vec![format!("{}:", results.title())];
    if results.evaluation.baseline.is_some() {
        let cells = |row: &Row| {
            let (former, standing) = (row.former.map(|it| row.spell(it)).unwrap_or_default(), row.standing.words());
            [row.label.clone(), former, row.spell(row.score), row.spell_gain(), row.spell_baseline(), standing.into()]
        };
        lines.push(table(["", "FORMER", "NEW", "DIFFERENCE (95%)", "IMAGE-BLIND", ""], rows.map(cells)));
        lines.extend(board.verdict());
    } else {
        let cells = |row: &Row| [row.label.clone(), row.spell(row.score), row.spell_interval(), row.spell_baseline()];
        lines.push(table(["", "MODEL", "95% INTERVAL", "IMAGE-BLIND"], rows.map(cells)));
    }
    lines.extend(page.map(whereabouts));
    lines.join("\n")
}

pub fn whereabouts(page: &Page) -> String {
    format!("Every score, the curves and the worst cases: {}", page.path().display())
}
