use std::path::PathBuf;

use anyhow::{Result, bail};
use clinical::Finding;
use reading::{Caption, CompareOptions, Comparison, FindingChange, NOTICE, PlanRow, Workstation};
use serde::Serialize;

use super::ArchiveCommand;
use super::output::{Format, table};
use super::render::write_picture;

/// Judge how findings changed between two studies of one patient
///
/// The studies are taken in the order given.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app compare p17-00 p17-01 --finding effusion --out change.png")]
pub struct Arguments {
    /// The earlier study: a Study Instance UID, or a data set's study_id
    prior: String,
    /// The later study
    current: String,
    /// A model folder or an installed model's name [default: the one in use]
    #[arg(long)]
    model: Option<String>,
    /// Only this finding, such as effusion, opacity or nodule
    #[arg(long)]
    finding: Option<Finding>,
    /// Write both images with the map of --finding, or of the finding that changed most
    #[arg(long, value_name = "PNG")]
    out: Option<PathBuf>,
    /// Override the image guards
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Compared<'a> {
    findings: &'a [FindingChange],
    model: &'a str,
    caption: Option<&'a str>,
    caption_model: Option<&'a str>,
    warnings: Vec<&'a str>,
    plan: &'a [PlanRow],
}

impl ArchiveCommand for Arguments {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (prior, current) = (
            workstation.patients.find_study(&self.prior).await?,
            workstation.patients.find_study(&self.current).await?,
        );
        let options = CompareOptions { model: self.model, force: self.force };
        let mut comparison = workstation.inference.compare(prior, current, &options).await?;
        comparison.findings.retain(|change| self.finding.is_none_or(|wanted| change.finding.0 == wanted));
        if let Some(finding) = self.finding.filter(|_| comparison.findings.is_empty()) {
            bail!(
                "The model {} does not judge {finding}. Leave out --finding to see those that it does.",
                comparison.model
            );
        }
        if let Some((out, change)) = self.out.zip(comparison.most_changed()) {
            write_picture(&out, &workstation.exporter.comparison_figure(&comparison, change).await?)?;
        }
        workstation.viewer.comparison_onto_stored_grids(&mut comparison).await?;
        // The verdicts stand even if the captioner's language model cannot be had.
        let (caption, failure) = match workstation.inference.caption(prior, current, &options).await {
            Ok(caption) => (caption, None),
            Err(cause) => (None, Some(format!("There is no caption. {cause}"))),
        };
        let warnings = comparison.warnings.iter().map(|warning| warning.message.as_str());
        let objections = caption.iter().flat_map(|caption| &caption.objections).map(String::as_str);
        let compared = Compared {
            findings: &comparison.findings,
            model: &comparison.model,
            caption: caption.as_ref().map(|caption| caption.text.as_str()),
            caption_model: caption.as_ref().map(|caption| caption.model.as_str()),
            warnings: warnings.chain(objections).chain(failure.as_deref()).collect(),
            plan: &comparison.plan,
        };
        self.format.print(&compared, || describe(&comparison, caption.as_ref(), &compared.warnings))
    }
}

fn describe(comparison: &Comparison, caption: Option<&Caption>, warnings: &[&str]) -> String {
    let rows = comparison.findings.iter().map(|change| {
        let odds = &change.probabilities;
        let [improved, stable, worsened] = [odds.improved, odds.stable, odds.worsened].map(|odds| format!("{odds:.2}"));
        let verdict = if change.new { "new".to_owned() } else { change.verdict.to_string() };
        let place = [change.side.map(|side| side.name()), change.zone.map(|zone| zone.name())];
        let side = place.into_iter().flatten().collect::<Vec<_>>().join(" ");
        [change.finding.0.to_string(), verdict, side, improved, stable, worsened]
    });
    let caption = caption.map(|Caption { text, model, .. }| format!("Written by the model {model}: {text:?}\n"));
    let caption = caption.unwrap_or_default();
    let warnings: String = warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
    format!(
        "{}\n{caption}{warnings}Judged by the model {}. Not assessed: {}. {NOTICE}",
        table(["FINDING", "VERDICT", "SIDE", "IMPROVED", "STABLE", "WORSENED"], rows),
        comparison.model,
        [&comparison.not_assessed.chief[..], &comparison.not_assessed.others].concat().join(", ")
    )
}
