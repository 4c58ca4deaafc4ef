use anyhow::{Context, Result, bail};
use reading::{
    Check, CriticalResult, Draft, FollowUpChoice, ImageId, Loop, LoopKind, Report, Review, Seen, SignRequest, Stage,
    StudyId, Workstation,
};
use serde::Serialize;

use super::loops::Manner;
use super::output::{Format, note};
use super::{ArchiveCommand, export, report_search, versions};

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
        #[command(flatten)]
        told: Told,
        /// Sign although the checks found something
        #[arg(long)]
        acknowledge: bool,
    },
    /// Fetch what other workstations have signed for the study, from the servers that take all reports
    #[command(after_help = "Example:\n  app report fetch p17-01")]
    Fetch {
        study: String,
    },
    /// Print every signed version, each with the words that differ from the one before
    #[command(after_help = "Example:\n  app report versions p17-01")]
    Versions {
        study: String,
    },
    /// List your preliminary reports that someone else has changed and made final
    #[command(after_help = "Example:\n  app report revised")]
    Revised,
    Export(export::Report),
    Search(report_search::Search),
}

#[derive(clap::Args)]
struct Told {
    /// Record that this person has just been told of a critical result, or of a change from the preliminary report
    #[arg(long = "critical-told", value_name = "NAME", id = "told")]
    critical_told: Option<String>,
    #[command(flatten)]
    manner: Manner,
}

impl Told {
    fn call(&self) -> Option<CriticalResult> {
        self.critical_told.as_deref().map(|told| self.manner.of_call_to(told))
    }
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
    /// Have the report's follow-ups fall due on this day, and not when its words say
    #[arg(long, value_name = "YYYY-MM-DD")]
    follow_up_due: Option<chrono::NaiveDate>,
    /// Keep no follow-up for the report's recommendations
    #[arg(long, conflicts_with = "follow_up_due")]
    no_follow_up: bool,
    #[command(flatten)]
    told: Told,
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
    /// The study's outstanding calls and open follow-ups.
    loops: &'a [Loop],
    earlier_follow_ups: &'a [Loop],
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        !matches!(self.command, Command::Export(_) | Command::Search(_))
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let name = match &self.command {
            Command::Search(search) => return search.run(workstation, self.format).await,
            Command::Revised => return versions::list_revised(workstation, self.format).await,
            Command::Show { study }
            | Command::Fetch { study }
            | Command::Versions { study }
            | Command::Edit { study, .. }
            | Command::Sign { study, .. }
            | Command::Addendum { study, .. }
            | Command::Export(export::Report { study, .. }) => study,
        };
        let study = workstation.patients.find_study(name).await?;
        match &self.command {
            Command::Show { .. } => workstation.viewer.note_viewed(study).await?,
            Command::Revised | Command::Search(_) => unreachable!("it names no study"),
            Command::Versions { .. } => return versions::show(workstation, study, self.format).await,
            Command::Fetch { .. } => {
                fetch_reports(workstation, study).await?;
                workstation.viewer.note_viewed(study).await?;
            }
            Command::Edit { edits, .. } => drop(edits.save(workstation, study).await?),
            Command::Sign { edits, preliminary, acknowledge, .. } => {
                let revision = edits.save(workstation, study).await?;
                fetch_reports(workstation, study).await?;
                let stage = if *preliminary { Stage::Preliminary } else { Stage::Final };
                let request = SignRequest { study, revision, stage, seen: Seen::default(), acknowledged: *acknowledge };
                workstation.reports.sign(request).await.map_err(with_remedy("The text is saved: correct it"))?;
            }
            Command::Addendum { text, told, acknowledge, .. } => {
                let critical = told.call();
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
        content.critical = self.told.call().or(content.critical);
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
        let revision = if content == before {
            revision
        } else {
            workstation.reports.save_report(study, revision, &content).await?
        };
        if self.follow_up_due.is_none() && !self.no_follow_up {
            return Ok(revision);
        }
        let recommended = workstation.reports.recommendations(&content.text).await?;
        content.follow_ups =
            recommended.into_iter().map(|words| FollowUpChoice { words, due: self.follow_up_due }).collect();
        Ok(workstation.reports.save_report(study, revision, &content).await?)
    }
}

async fn fetch_reports(workstation: &Workstation, study: StudyId) -> Result<()> {
    workstation.pacs.fetch_reports(study).await?.iter().for_each(|problem| note(format!("Warning: {problem}")));
    Ok(())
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
    let loops = &workstation.reports.loops(Some(study), false).await?;
    let earlier_follow_ups = &workstation.reports.follow_ups_before(study).await?;
    for Loop { id, duty, about, .. } in loops.iter().chain(earlier_follow_ups) {
        text += &match (duty.kind, duty.due) {
            (LoopKind::FollowUp, Some(due)) if about.study == study => {
                format!("\nFOLLOW-UP {id}, due {due}: {}\n", duty.words)
            }
            (LoopKind::FollowUp, _) => format!(
                "\nFOLLOW-UP {id} of an earlier study: {}\nIf this study answers it: app follow-ups close {id} --by {name}\n",
                duty.words
            ),
            _ => format!("\nOUTSTANDING CALL {id}: {}\n", duty.words),
        };
    }
    let (signed, addenda, critical) = (&signed, &addenda, &content.critical);
    let shown = Shown {
        study: name,
        status,
        text: &content.text,
        critical,
        signed,
        addenda,
        draft: &draft,
        checks: &checks,
        loops,
        earlier_follow_ups,
    };
    format.print(&shown, || text)
}
