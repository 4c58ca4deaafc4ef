use anyhow::{Result, bail};
use reading::{DraftOptions, ErrorCode, NOTICE, Section, Workstation};
use serde::Serialize;
use serde_json::json;

use super::ArchiveCommand;
use super::output::{Format, PartlyFailed, note};

/// Draft reports from each study and its priors
///
/// A draft is a model's proposal. It enters the report only when a reader accepts its sentences.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app draft 1.2.840.113619.2.55.3 --json")]
pub struct Arguments {
    /// Study Instance UIDs, or a data set's study_ids
    #[arg(required = true, value_name = "STUDY")]
    studies: Vec<String>,
    /// A model folder or an installed model's name [default: the one in use]
    #[arg(long)]
    model: Option<String>,
    /// Draft from the study alone
    #[arg(long)]
    no_history: bool,
    /// Override the image guards
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Drafted {
    study: String,
    findings: String,
    impression: String,
    history: Vec<String>,
    model: String,
    warnings: Vec<String>,
}

impl ArchiveCommand for Arguments {
    fn format(&self) -> Format {
        self.format
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let Arguments { studies, model, no_history, force, format } = self;
        let options = DraftOptions { model, no_history, force };
        let mut failures = 0;
        // A model that failed to load, perhaps after a long wait for the network, is not tried for each study.
        let mut model_failure = None;
        for study in &studies {
            let result = match &model_failure {
                Some(message) => Err(String::clone(message)),
                None => draft(workstation, study, &options).await.map_err(|error| {
                    model_failure = (error.code() == ErrorCode::ModelUnavailable).then(|| error.to_string());
                    error.to_string()
                }),
            };
            failures += usize::from(result.is_err());
            match result {
                Ok(drafted) => format.print(&drafted, || describe(&drafted))?,
                Err(error) if format.json => format.print(&json!({ "study": study, "error": error }), String::new)?,
                Err(error) => note(format!("{study}: {error}")),
            }
        }
        if failures > 0 {
            bail!(PartlyFailed(format!("{failures} of {} could not be drafted.", studies.len())));
        }
        Ok(())
    }
}

async fn draft(workstation: &Workstation, study: &str, options: &DraftOptions) -> reading::Result<Drafted> {
    let draft = workstation.inference.draft(workstation.patients.find_study(study).await?, options).await?;
    let mut history = Vec::new();
    for &prior in &draft.history {
        history.push(workstation.archive().study(prior).await?.details.uid);
    }
    Ok(Drafted {
        study: study.to_owned(),
        findings: draft.text(Section::Findings),
        impression: draft.text(Section::Impression),
        history,
        model: draft.model,
        warnings: draft.warnings.into_iter().map(|warning| warning.message).collect(),
    })
}

fn describe(Drafted { study, findings, impression, history, model, warnings }: &Drafted) -> String {
    let history = if history.is_empty() { "none".to_owned() } else { history.join(", ") };
    let warnings: String = warnings.iter().map(|warning| format!("  Warning: {warning}\n")).collect();
    format!(
        "{study}\n  History: {history}\n  Findings: {findings}\n  Impression: {impression}\n{warnings}  \
         Drafted by the model {model}, not reviewed. {NOTICE}"
    )
}
