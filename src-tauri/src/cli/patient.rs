use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use reading::{PatientId, Workstation};
use serde_json::json;

use super::output::{Format, count, note};
use super::{ArchiveCommand, export};

/// Merge, separate, export or delete patients
///
/// A patient is named by the archive's own key: the PATIENT column of `app studies`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app patient merge 7 --into 3")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Give one patient's studies to another, who is the same person
    #[command(after_help = "Example:\n  app patient merge 7 --into 3")]
    Merge {
        patient: i64,
        /// The patient whose name and ID are kept
        #[arg(long, value_name = "PATIENT")]
        into: i64,
    },
    /// Undo a patient's merge
    #[command(after_help = "Example:\n  app patient unmerge 7")]
    Unmerge {
        patient: i64,
    },
    Export(export::Patients),
    /// Remove a patient with their images, reports and results, for good
    #[command(after_help = "Example:\n  app patient delete 7")]
    Delete {
        patient: i64,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        matches!(self.command, Command::Export(_))
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        match self.command {
            Command::Merge { patient, into } => {
                workstation.patients.merge_patients(PatientId(patient), PatientId(into)).await?;
                let text = format!("Merged patient {patient} into {into}. `app patient unmerge {patient}` undoes it.");
                self.format.print(&json!({ "merged": patient, "into": into }), || text)
            }
            Command::Unmerge { patient } => {
                let mut questioned = Vec::new();
                for study in workstation.patients.unmerge_patient(PatientId(patient)).await? {
                    questioned.push(workstation.archive().study(study).await?.details.uid);
                }
                let doubt = |uid| {
                    format!(
                        "\nThe report of {uid} was written during the merge, so its Comparison and its findings may rest \
                         on the other patient's film. Read it again, and if it is final, add an addendum."
                    )
                };
                let text =
                    format!("Patient {patient} stands apart again.{}", String::from_iter(questioned.iter().map(doubt)));
                self.format.print(&json!({ "unmerged": patient, "questioned": questioned }), || text)
            }
            Command::Export(export) => export.run(workstation, self.format).await,
            Command::Delete { patient, yes } => {
                if !yes {
                    confirm_deletion(workstation, PatientId(patient)).await?;
                }
                workstation.patients.delete_patient(PatientId(patient)).await?;
                self.format.print(&json!({ "deleted": patient }), || format!("Deleted patient {patient}."))
            }
        }
    }
}

async fn confirm_deletion(workstation: &Workstation, patient: PatientId) -> Result<()> {
    let identity = workstation.archive().patient(patient).await?.identity;
    let (_, images) = workstation.archive().studies_of(patient).await?;
    let [name, identifier] = [identity.name, identity.identifier].map(|part| part.unwrap_or_else(|| "unknown".into()));
    let loss = format!("{name} (ID {identifier}) with {} and all their reports", count(images.len(), "image"));
    if !io::stdin().is_terminal() {
        bail!("This would delete {loss}. Pass --yes to do it.");
    }
    note(format!("Delete {loss}? This cannot be undone. Type yes to go on."));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !answer.trim().eq_ignore_ascii_case("yes") {
        bail!("Nothing was deleted.");
    }
    Ok(())
}
