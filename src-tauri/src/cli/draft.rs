use anyhow::Result;
use reading::{DraftOptions, NOTICE, Section, Subject, Workstation};
use serde::Serialize;

use super::ArchiveCommand;
use super::each_study::each_study;
use super::output::Format;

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
    sentences: Vec<Sentence>,
}

#[derive(Serialize)]
struct Sentence {
    section: Section,
    text: String,
    #[serde(flatten)]
    subject: Subject,
    confidence: f32,
}

impl ArchiveCommand for Arguments {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let Arguments { studies, model, no_history, force, format } = self;
        let options = DraftOptions { model, no_history, force };
        each_study(&studies, format, "drafted", async |study| draft(workstation, study, &options).await, describe).await
    }
}

async fn draft(workstation: &Workstation, study: &str, options: &DraftOptions) -> reading::Result<Drafted> {
    let mut draft = workstation.inference.draft(workstation.patients.find_study(study).await?, options).await?;
    workstation.viewer.onto_stored_grid(draft.study, &mut draft).await?;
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
        sentences: draft
            .sentences
            .into_iter()
            .map(|it| Sentence { section: it.section, text: it.text, subject: it.subject, confidence: it.confidence })
            .collect(),
    })
}

fn describe(Drafted { study, findings, impression, history, model, warnings, .. }: &Drafted) -> String {
    let history = if history.is_empty() { "none".to_owned() } else { history.join(", ") };
    let warnings: String = warnings.iter().map(|warning| format!("  Warning: {warning}\n")).collect();
    format!(
        "{study}\n  History: {history}\n  Findings: {findings}\n  Impression: {impression}\n{warnings}  \
         Drafted by the model {model}, not reviewed. {NOTICE}"
    )
}
