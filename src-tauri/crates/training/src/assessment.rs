//! The ways in which a model can be scored, and the scoring that drafts and captions share.

use std::path::Path;

use language::Report;
use scoring::{ChexbertLabels, ReportCase, Score};

use crate::Result;
use crate::corpus::whole_text;

/// How `app eval` was asked to score. The default is how a model's card is scored.
#[derive(Clone, Copy, Default)]
pub struct Assessment<'a> {
    /// Scores the paper's classifier on the model's frozen representations, and not the model's own output.
    pub probe: bool,
    /// Scores one section of each report, and not both together.
    pub section: Option<Section>,
    /// Writes the texts for outside scorers to this path, with other extensions.
    pub export: Option<&'a Path>,
    /// Scores a plan or a change on these findings alone, whatever else the model knows.
    pub only: Option<&'a [String]>,
    /// Also keeps the model's embedding of each study or pair.
    pub embed: bool,
    /// CheXbert's labels for the exported texts.
    pub chexbert: Option<&'a Path>,
}

#[derive(Clone, Copy)]
pub enum Section {
    Findings,
    Impression,
}

impl Assessment<'_> {
    pub(crate) fn scores(&self, finding: clinical::Finding) -> bool {
        self.only.is_none_or(|only| only.iter().any(|name| name == finding.name()))
    }

    pub(crate) fn text_of(&self, report: &Report) -> String {
        match self.section {
            Some(Section::Findings) => report.findings.clone(),
            Some(Section::Impression) => report.impression.clone(),
            None => whole_text(report),
        }
    }

    /// The image-blind baseline always says the most typical of the `known` texts.
    pub(crate) fn score_texts(
        &self,
        cases: &[ReportCase],
        findings: &[clinical::Finding],
        known: &[String],
    ) -> Result<Vec<Score>> {
        let constant = scoring::constant_report(known.iter().map(String::as_str));
        if let Some(path) = self.export {
            write_lines(&path.with_extension("references.txt"), cases.iter().map(|case| &case.reference))?;
            write_lines(&path.with_extension("candidates.txt"), cases.iter().map(|case| &case.predicted))?;
            write_lines(&path.with_extension("blind.txt"), cases.iter().map(|_| constant))?;
            scoring::write_chexbert_input(&path.with_extension("chexbert.csv"), cases, constant)?;
        }
        let mut scores = scoring::score_reports(cases, findings, constant);
        if let Some(path) = self.chexbert {
            scores.extend(ChexbertLabels::open(path)?.score(cases, constant)?);
        }
        Ok(scores)
    }
}

/// Scorers pair these files line by line, so a text's own line breaks become spaces.
fn write_lines(path: &Path, texts: impl Iterator<Item = impl AsRef<str>>) -> Result<()> {
    let lines = texts.map(|text| text.as_ref().split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
    Ok(nn::write_atomically(path, lines.collect::<String>().as_bytes())?)
}
