//! Outstanding calls, and follow-ups.

use anyhow::Result;
use chrono::{NaiveDate, Utc};
use reading::{CriticalResult, Loop, LoopId, LoopKind, Means, Settings, Workstation};

use super::ArchiveCommand;
use super::output::{Format, moment, note, table};

/// List the critical results and discrepancies that were signed untold, or close one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app calls")]
pub struct Calls {
    #[command(subcommand)]
    command: Option<CallCommand>,
    /// List the closed ones too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum CallCommand {
    /// Sign into a study's report who has just been told, which closes its calls
    #[command(after_help = "Example:\n  app calls record p17-01 \"Ward 4\" --told-by telephone --read-back")]
    Record {
        study: String,
        /// Who was told
        told: String,
        #[command(flatten)]
        manner: Manner,
    },
    /// Close a call that need not be made
    #[command(after_help = "Example:\n  app calls dismiss 3 \"The ward has known since yesterday.\"")]
    Dismiss { number: i64, reason: String },
}

#[derive(clap::Args)]
pub struct Manner {
    /// How they were told
    #[arg(long, value_name = "MEANS", requires = "told")]
    told_by: Option<MeansChoice>,
    /// They repeated the result to you
    #[arg(long, requires = "told")]
    read_back: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MeansChoice {
    Telephone,
    InPerson,
    Message,
}

impl Manner {
    pub fn of_call_to(&self, told: &str) -> CriticalResult {
        let means = self.told_by.map(|means| match means {
            MeansChoice::Telephone => Means::Telephone,
            MeansChoice::InPerson => Means::InPerson,
            MeansChoice::Message => Means::Message,
        });
        CriticalResult { told: told.to_owned(), at: Utc::now(), means, read_back: self.read_back }
    }
}

/// List the follow-ups that reports have recommended, as they fall due, or close one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app follow-ups --overdue")]
pub struct FollowUps {
    #[command(subcommand)]
    command: Option<FollowUpCommand>,
    /// List only those that are past their date
    #[arg(long)]
    overdue: bool,
    /// List the closed ones too
    #[arg(long, conflicts_with = "overdue")]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum FollowUpCommand {
    /// From now on, make a follow-up of each recommendation that is signed
    #[command(after_help = "Example:\n  app follow-ups on")]
    On,
    /// Make no more follow-ups. Those that are open stay
    #[command(after_help = "Example:\n  app follow-ups off")]
    Off,
    /// Close a follow-up
    #[command(after_help = "Example:\n  app follow-ups close 3 --by p17-02")]
    Close {
        number: i64,
        /// What was done, or why nothing is needed
        #[arg(required_unless_present = "by")]
        reason: Option<String>,
        /// The later study that answers it
        #[arg(long, value_name = "STUDY", conflicts_with = "reason")]
        by: Option<String>,
    },
    /// Give a follow-up another date
    #[command(after_help = "Example:\n  app follow-ups move 3 2025-06-30")]
    Move { number: i64, due: NaiveDate },
}

impl ArchiveCommand for Calls {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let reports = &workstation.reports;
        match self.command {
            Some(CallCommand::Record { study, told, manner }) => {
                reports.record_call(workstation.patients.find_study(&study).await?, manner.of_call_to(&told)).await?;
            }
            Some(CallCommand::Dismiss { number, reason }) => reports.close_loop(LoopId(number), &reason).await?,
            None => {}
        }
        let mut calls = reports.loops(None, self.all).await?;
        calls.retain(|it| it.duty.kind != LoopKind::FollowUp);
        print(&calls, "SINCE", self.format)
    }
}

impl ArchiveCommand for FollowUps {
    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (reports, settings) = (&workstation.reports, workstation.preferences.settings().await?);
        match self.command {
            Some(switch @ (FollowUpCommand::On | FollowUpCommand::Off)) => {
                let follow_ups = matches!(switch, FollowUpCommand::On);
                workstation.preferences.save_settings(&Settings { follow_ups, ..settings }).await?;
            }
            Some(FollowUpCommand::Close { number, by: Some(later), .. }) => {
                reports.close_follow_up_by(LoopId(number), workstation.patients.find_study(&later).await?).await?;
            }
            Some(FollowUpCommand::Close { number, reason, .. }) => {
                reports.close_loop(LoopId(number), &reason.unwrap_or_default()).await?;
            }
            Some(FollowUpCommand::Move { number, due }) => reports.move_follow_up(LoopId(number), due).await?,
            None if !settings.follow_ups => note("No new follow-ups are kept. `app follow-ups on` turns them on."),
            None => {}
        }
        let mut follow_ups = reports.loops(None, self.all).await?;
        follow_ups.retain(|it| it.duty.kind == LoopKind::FollowUp && (it.overdue || !self.overdue));
        print(&follow_ups, "DUE", self.format)
    }
}

fn print(loops: &[Loop], when: &str, format: Format) -> Result<()> {
    let rows = loops.iter().cloned().map(|Loop { id, duty, about, overdue, opened_at, outcome, .. }| {
        let when = duty.due.map_or(moment(opened_at), |due| format!("{due}{}", if overdue { " OVERDUE" } else { "" }));
        let closed = outcome.map(|outcome| format!(" CLOSED: {outcome}")).unwrap_or_default();
        [id.to_string(), when, about.patient_id.unwrap_or_default(), about.study_uid, duty.words + &closed]
    });
    format.print(&loops, || table(["NUMBER", when, "PATIENT ID", "STUDY", "WHAT"], rows))
}
