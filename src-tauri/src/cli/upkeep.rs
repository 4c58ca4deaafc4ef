//! Looking after the archive: its audit log and backups.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use archive::Copied;
use reading::{Options, Workstation};
use tokio::runtime::Runtime;

use super::ArchiveCommand;
use super::output::{Format, PartlyFailed, count, table, word};
use super::progress::Bar;

/// List who viewed, drafted, signed, exported or deleted what, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app audit --limit 1000 --json")]
pub struct Audit {
    /// How many entries
    #[arg(long, default_value_t = 50)]
    limit: u32,
    #[command(flatten)]
    format: Format,
}

/// Copy the archive to another folder, even while it is in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app backup /mnt/backups/interval-2024-05-22")]
pub struct Backup {
    /// A folder that holds no archive yet
    folder: PathBuf,
    #[command(flatten)]
    format: Format,
}

/// Copy a backup into a data folder that holds no archive yet
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app --data-dir ~/interval restore /mnt/backups/interval-2024-05-22")]
pub struct Restore {
    /// The folder that `app backup` wrote
    backup: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl ArchiveCommand for Audit {
    fn format(&self) -> Format {
        self.format
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let entries = workstation.preferences.audit_log(0, self.limit).await?;
        let rows = entries.iter().cloned().map(|entry| {
            let at = entry.at.with_timezone(&chrono::Local).format("%F %T").to_string();
            let [patient, study] = [entry.patient_identifier, entry.study_uid].map(Option::unwrap_or_default);
            [
                at,
                entry.actor,
                word(entry.action) + &entry.detail.map(|detail| format!(" {detail}")).unwrap_or_default(),
                patient,
                study,
            ]
        });
        self.format.print(&entries, || table(["WHEN", "WHO", "ACTION", "PATIENT ID", "STUDY"], rows))
    }
}

/// The data folder, if there is none yet. Opening it would make an empty archive, which is no answer to a mistyped path.
pub fn missing_folder(options: &Options) -> Option<PathBuf> {
    let folder = options.data_folder.clone().or_else(|| reading::default_data_folder().ok())?;
    (!archive::exists(&folder) && !folder.join("images").exists()).then_some(folder)
}

pub fn back_up(command: Backup, options: Options) -> Result<()> {
    match missing_folder(&options) {
        Some(folder) => command
            .format
            .reporting_failure(Err(anyhow!("{} holds no archive to back up. Check --data-dir.", folder.display()))),
        None => super::on_archive(options, command),
    }
}

impl ArchiveCommand for Backup {
    fn format(&self) -> Format {
        self.format
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (reader, bar) = (workstation.preferences.reader().await?, Bar::of_files("Backing up"));
        let copied =
            workstation.archive().back_up(&self.folder, &reader, move |done, total| bar.set(done, total)).await?;
        report_copy(copied, self.format)
    }
}

pub fn restore(Restore { backup, format }: &Restore, data_folder: Option<PathBuf>) -> Result<()> {
    let data_folder = data_folder.map_or_else(reading::default_data_folder, Ok)?;
    let bar = Bar::of_files("Restoring");
    let copied =
        Runtime::new()?.block_on(archive::restore(backup, &data_folder, move |done, total| bar.set(done, total)));
    format.reporting_failure(copied.map_err(Into::into).and_then(|copied| report_copy(copied, *format)))
}

fn report_copy(copied: Copied, format: Format) -> Result<()> {
    format.print(&copied, || format!("Copied the database and {}.", count(copied.files as usize, "image file")))?;
    if copied.damaged > 0 {
        let files = count(copied.damaged as usize, "image file");
        bail!(PartlyFailed(format!("Left out {files} that the source lacks or has damaged. `app doctor` lists them.")));
    }
    Ok(())
}
