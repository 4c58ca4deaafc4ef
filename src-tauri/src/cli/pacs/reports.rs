use anyhow::{Result, bail};
use reading::{Attachments, OutboxEntry, Workstation};

use crate::cli::output::{Format, PartlyFailed, count, table, word};

/// Send a signed report to a server, as DICOM SR and PDF
///
/// If it cannot go now, it waits in the outbox. Later versions of the report follow it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app pacs send ward 1.2.3\n  app pacs send ward 1.2.3 --maps --measurements")]
pub struct Send {
    pub server: String,
    study: String,
    /// Also send the maps of what has changed since the latest prior, as images
    #[arg(long)]
    maps: bool,
    /// Also send each image that was measured on, with its marks
    #[arg(long)]
    measurements: bool,
}

/// List the reports that wait, and the latest that have gone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app pacs outbox --send")]
pub struct Outbox {
    /// Try those that wait now, and list only them
    #[arg(long)]
    pub send: bool,
}

impl Send {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        let study = workstation.patients.find_study(&self.study).await?;
        let with = Attachments { maps: self.maps, measurements: self.measurements };
        print_tried(&workstation.pacs.send_report(&self.server, study, with).await?, format)
    }
}

impl Outbox {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        match self.send {
            true => print_tried(&workstation.pacs.send_outbox().await?, format),
            false => print(&workstation.pacs.status().await?.outbox, format),
        }
    }
}

pub fn print(entries: &[OutboxEntry], format: Format) -> Result<()> {
    format.print(&entries, || match entries {
        [] => "No report is waiting.".into(),
        entries => table(["SERVER", "ID", "STUDY", "STATE", ""], entries.iter().map(cells)),
    })
}

fn print_tried(entries: &[OutboxEntry], format: Format) -> Result<()> {
    print(entries, format)?;
    match entries.iter().filter(|entry| !entry.sent).count() {
        0 => Ok(()),
        waiting => bail!(PartlyFailed(format!(
            "{} left in the outbox. The window and `app pacs serve` keep trying; `app pacs outbox --send` tries now.",
            count(waiting, "report")
        ))),
    }
}

fn cells(entry: &OutboxEntry) -> [String; 5] {
    [
        entry.server.clone(),
        entry.patient_identifier.clone().unwrap_or_default(),
        entry.study_uid.clone(),
        entry.result.map_or(String::new(), |result| word(result) + " result ")
            + if entry.sent { "sent" } else { "waiting" },
        entry.problem.clone().unwrap_or_default(),
    ]
}
