//! Looking after the archive: backups and rebuilding.

use std::path::PathBuf;

use anyhow::{Result, bail};
use archive::Copied;
use reading::{Options, Workstation};
use tokio::runtime::Runtime;

use super::ArchiveCommand;
use super::output::{Format, PartlyFailed, count, note};
use super::progress::{self, Bar};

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

/// Make a lost or damaged database anew, with its reports, issuers and merges
///
/// The old database is kept under another name until a patient is next deleted. A sound one stays as it is. Stored
/// images that the database does not name are imported either way.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app --data-dir ~/interval rebuild")]
pub struct Rebuild {
    #[command(flatten)]
    format: Format,
}

/// The data folder, if it holds no archive. Opening it would make an empty one, which is no answer to a mistyped path.
pub fn missing_archive(options: &Options) -> Option<PathBuf> {
    options.folder().ok().filter(|folder| !archive::exists(folder))
}

pub fn back_up(command: Backup, options: Options) -> Result<()> {
    match missing_archive(&options) {
        Some(folder) => bail!("{} holds no archive to back up. Check --data-dir.", folder.display()),
        None => super::on_archive(options, command),
    }
}

impl ArchiveCommand for Backup {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (reader, bar) = (workstation.reader.name().await?, Bar::of_files("Backing up"));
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
    report_copy(copied?, *format)
}

pub fn rebuild(Rebuild { format }: &Rebuild, options: Options) -> Result<()> {
    let rebuilding = async {
        let mut bar = None;
        let follow =
            |activity: &reading::Activity| bar = Some(tokio::spawn(progress::show_import(activity.subscribe())));
        let rebuilt = Workstation::rebuild(options, follow).await;
        if let Some(bar) = bar {
            bar.abort();
            let _ = bar.await;
        }
        let (workstation, summary) = rebuilt?;
        workstation.archive().close().await;
        super::import::report(&summary, *format)
    };
    Runtime::new()?.block_on(rebuilding)
}

fn report_copy(copied: Copied, format: Format) -> Result<()> {
    format.print(&copied, || format!("Copied the database and {}.", count(copied.files as usize, "image file")))?;
    if copied.unaudited {
        note(
            "Warning: neither the archive nor your home folder can be written, so the audit log does not tell of this backup.",
        );
    }
    if copied.damaged > 0 {
        let files = count(copied.damaged as usize, "image file");
        bail!(PartlyFailed(format!("Left out {files} that the source lacks or has damaged. `app doctor` lists them.")));
    }
    Ok(())
}
