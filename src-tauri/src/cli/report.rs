use anyhow::{Context, Result, bail};
use reading::{Check, CriticalResult, Draft, ImageId, Report, Review, Seen, SignRequest, Stage, StudyId, Workstation};
use serde::Serialize;

use super::output::Format;
use super::{ArchiveCommand, export};

/// Read, write, sign and export a study's report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app report show p17-01")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the report and, until it is final, the latest draft and the checks before signing
    #[command(after_help = "Example:\n  app report show p17-01 --json")]
    Show {
        study: String,
    },
    /// Save text without signing it
    #[command(after_help = "Example:\n  app report edit p17-01 --findings \"No tubes or lines.\" --accept 1,2,5")]
    Edit {
        study: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Save any text given, run the checks, and sign
    #[command(after_help = "Example:\n  \
        app report sign p17-01 --findings \"The lungs are clear.\" --impression \"Normal chest.\" --reader \"J. Doe\"")]
    Sign {
        study: String,
        #[command(flatten)]
        edits: Edits,
        /// Sign as preliminary, which leaves the text open
        #[arg(long)]
        preliminary: bool,
        /// Sign although the checks found something
        #[arg(long)]
        acknowledge: bool,
    },
    /// Add a signed addendum to a final report
    #[command(after_help = "Example:\n  app report addendum p17-01 \"The effusion is on the left.\"")]
    Addendum {
        study: String,
        text: String,
        /// Record that this person has just been told of a critical result
        #[arg(long, value_name = "NAME")]
        critical_told: Option<String>,
        /// Sign although the checks found something
        #[arg(long)]
        acknowledge: bool,
    },
    Export(export::Report),
}

#[derive(clap::Args)]
struct Edits {
    /// Replace the Indication section
    #[arg(long, value_name = "TEXT")]
    indication: Option<String>,
    /// Replace the Technique section
    #[arg(long, value_name = "TEXT")]
    technique: Option<String>,
    /// Replace the Comparison section
    #[arg(long, value_name = "TEXT")]
    comparison: Option<String>,
    /// Replace the Findings section
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    findings: Option<String>,
    /// Replace the Impression section
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    impression: Option<String>,
    /// Accept these sentences of the latest draft, as `app report show` numbers them
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    accept: Vec<u32>,
    /// Accept the whole draft, but for the reassuring or disputed sentences that must be accepted singly
    #[arg(long)]
    accept_all: bool,
    /// Print these images of the study or of earlier ones with the report, as `app images` numbers them. With no number, print none
    #[arg(long, value_name = "IMAGE,...", value_delimiter = ',', num_args = 0..=1)]
    key_images: Option<Vec<i64>>,
    /// Record that this person has just been told of a critical result
    #[arg(long, value_name = "NAME")]
    critical_told: Option<String>,
}

#[derive(Serialize)]
struct Shown<'a> {
    study: &'a str,
    status: reading::Status,
    #[serde(flatten)]
    text: &'a reading::ReportText,
    critical: &'a Option<CriticalResult>,
    signed: &'a [reading::SignedReport],
    addenda: &'a [reading::Addendum],
    draft: &'a Option<Draft>,
    checks: &'a [Check],
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        !matches!(self.command, Command::Export(_))
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (Command::Show { study: name }
        | Command::Edit { study: name, .. }
        | Command::Sign { study: name, .. }
        | Command::Addendum { study: name, .. }
        | Command::Export(export::Report { study: name, .. })) = &self.command;
        let study = workstation.patients.find_study(name).await?;
        match &self.command {
            // A full disk must not keep a report from being read.
            Command::Show { .. } if workstation.archive().unwritable().is_some() => {}
            Command::Show { .. } => workstation.viewer.note_viewed(study).await?,
            Command::Edit { edits, .. } => drop(edits.save(workstation, study).await?),
            Command::Sign { edits, preliminary, acknowledge, .. } => {
                let revision = edits.save(workstation, study).await?;
                let stage = if *preliminary { Stage::Preliminary } else { Stage::Final };
                let request = SignRequest { study, revision, stage, seen: Seen::default(), acknowledged: *acknowledge };
                workstation.reports.sign(request).await.map_err(with_remedy("The text is saved: correct it"))?;
            }
            Command::Addendum { text, critical_told, acknowledge, .. } => {
                let critical = critical_told.as_deref().map(told_now);
                let added = workstation.reports.add_addendum(study, text, critical, *acknowledge).await;
                added.map_err(with_remedy("Correct the text, record who was told with --critical-told"))?;
            }
            Command::Export(export) => return export.run(workstation, study, self.format).await,
        }
        show(workstation, study, name, self.format).await
    }
}

impl Edits {
    /// Returns the revision that holds the edits.
    async fn save(&self, workstation: &Workstation, study: StudyId) -> Result<u32> {
        let Report { revision, content: before, .. } = workstation.reports.report(study).await?;
        let mut content = before.clone();
        let text = &mut content.text;
        for (section, edit) in [
            (&mut text.indication, &self.indication),
            (&mut text.technique, &self.technique),
            (&mut text.comparison, &self.comparison),
            (&mut text.findings, &self.findings),
            (&mut text.impression, &self.impression),
        ] {
            if let Some(edit) = edit {
                section.clone_from(edit);
            }
        }
        content.critical = self.critical_told.as_deref().map(told_now).or(content.critical);
        if let Some(images) = &self.key_images {
            let offers = workstation.exporter.key_image_offers(study).await?;
            if let Some(image) = images.iter().find(|&&image| offers.iter().all(|offer| offer.image != ImageId(image)))
            {
                bail!(
                    "Image {image} is neither this study's nor an earlier one's. `app images STUDY` lists a study's."
                );
            }
            content.key_images = Some(images.iter().copied().map(ImageId).collect());
        }
        if self.accept_all || !self.accept.is_empty() {
            let draft = workstation
                .inference
                .latest_draft(study)
                .await?
                .context("There is no draft. `app draft` makes one.")?;
            let count = draft.sentences.len() as u32;
            if let Some(number) = self.accept.iter().find(|number| !(1..=count).contains(number)) {
                bail!("The draft has no sentence {number}. `app report show` numbers them, from 1 to {count}.");
            }
            let singly = self.accept.iter().map(|number| Review::Accept(number - 1));
            for review in singly.chain(self.accept_all.then_some(Review::AcceptAll)) {
                content = workstation.reports.review_draft(draft.id, review, content).await?;
            }
        }
        if content == before {
            return Ok(revision);
        }
        Ok(workstation.reports.save_report(study, revision, &content).await?)
    }
}

fn told_now(told: &str) -> CriticalResult {
    CriticalResult { told: told.to_owned(), at: chrono::Utc::now() }
}

fn with_remedy(remedy: &str) -> impl FnOnce(reading::Error) -> anyhow::Error {
    move |error| match &error {
        reading::Error::ChecksFailed(checks) if checks.iter().all(|check| check.overridable) => {
            anyhow::anyhow!("{error} {remedy}, or sign with --acknowledge.")
        }
        _ => error.into(),
    }
}

async fn show(workstation: &Workstation, study: StudyId, name: &str, format: Format) -> Result<()> {
    let Report { status, content, signed, addenda, .. } = workstation.reports.report(study).await?;
    let (mut draft, checks) = match status.is_final() {
        true => (None, Vec::new()),
        false => (
            workstation.inference.latest_draft(study).await?,
            workstation.reports.check_report(study, &Seen::default()).await?,
        ),
    };
    if let Some(draft) = &mut draft {
        workstation.viewer.onto_stored_grid(study, draft).await?;
    }
    let mut text = workstation.exporter.report_as_text(study).await?;
    if let Some(draft) = &draft {
        text += &format!(
            "\nDRAFT by the model {}{}\n",
            draft.model,
            if draft.stale { " (stale: draft again)" } else { "" }
        );
        for (sentence, number) in draft.sentences.iter().zip(1..) {
            text += &format!("{number:3}  {}{}\n", sentence.text, if sentence.unsure { "  (unsure)" } else { "" });
        }
    }
    if !checks.is_empty() {
        text += "\nBEFORE SIGNING\n";
        text.extend(checks.iter().map(|check| format!("- {}\n", check.message)));
    }
    let (signed, addenda, critical) = (&signed, &addenda, &content.critical);
    let shown =
        Shown { study: name, status, text: &content.text, critical, signed, addenda, draft: &draft, checks: &checks };
    format.print(&shown, || text)
}
