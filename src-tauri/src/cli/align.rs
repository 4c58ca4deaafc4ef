use std::path::PathBuf;

use anyhow::Result;
use reading::Workstation;
use serde::Serialize;

use super::ArchiveCommand;
use super::output::Format;
use super::render::write_picture;

/// Find where each point of a study's film lies in a prior's
///
/// The JSON has the field: rows of positions in the prior, laid over the current film from corner to corner.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app align p17-00 p17-01 --out warped.png")]
pub struct Arguments {
    /// The earlier study: a Study Instance UID, or a data set's study_id
    prior: String,
    /// The later study
    current: String,
    /// Write the prior as it lies on the current film, unless alignment fails
    #[arg(long, value_name = "PNG")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Output<'a> {
    field: Option<&'a imaging::Field>,
    warnings: &'a [String],
}

impl ArchiveCommand for Arguments {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let prior = workstation.patients.find_study(&self.prior).await?;
        let current = workstation.patients.find_study(&self.current).await?;
        let aligned = workstation.inference.align_studies(prior, current).await?;
        if let Some((out, alignment)) = self.out.zip(aligned.alignment.as_ref()) {
            write_picture(&out, &workstation.exporter.warped_prior(aligned.images, alignment).await?)?;
        }
        let output = Output { field: aligned.alignment.as_ref().map(|it| &it.to_prior), warnings: &aligned.warnings };
        self.format.print(&output, || {
            let success = output.field.map(|_| "The films are aligned. Add --json for the field.".to_owned());
            let warnings = output.warnings.iter().map(|warning| format!("Warning: {warning}"));
            success.into_iter().chain(warnings).collect::<Vec<_>>().join("\n")
        })
    }
}
