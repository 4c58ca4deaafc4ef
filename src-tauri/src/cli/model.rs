use std::path::PathBuf;

use anyhow::Result;
use reading::{Model, ModelOffer, ModelRole, Outcome, Workstation};

use super::ArchiveCommand;
use super::output::{Format, note, table};

/// List, install, choose and remove models
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app model add runs/ward && app model use ward")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the starters, the installed models and those that can be downloaded
    #[command(after_help = "Example:\n  app model list --json")]
    List,
    /// Check a model folder and copy it into the data folder, under the folder's name; or download a published model
    #[command(
        after_help = "Examples:\n  app model add runs/ward\n  app model add aehrc/cxrmate && app model use cxrmate"
    )]
    Add {
        /// A model's folder, a folder with CXRMate's published files, or aehrc/cxrmate
        #[arg(value_name = "FOLDER|NAME")]
        source: PathBuf,
    },
    /// Use a model from now on, here and in the window
    #[command(after_help = "Example:\n  app model use hergen-starter")]
    Use { name: String },
    /// Remove an installed model; if it was in use, the starter takes over
    #[command(after_help = "Example:\n  app model remove ward")]
    Remove { name: String },
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        match &self.command {
            Command::List => {}
            Command::Add { source } => {
                if let Some(ModelOffer { title, terms, .. }) = source.to_str().and_then(ModelOffer::named) {
                    note(format!("{title}'s scores were not measured here. Its publisher's terms apply: {terms}"));
                }
                workstation.models.add(source).await?;
            }
            Command::Use { name } => {
                workstation.models.choose(name).await?;
                let chosen = workstation.models.list().await?.into_iter().filter(|model| model.name == *name);
                let comparisons = chosen.flat_map(|model| model.evaluations).filter_map(|it| it.baseline?.comparison);
                comparisons
                    .filter(|it| it.outcome == Outcome::Worse)
                    .for_each(|it| note(format!("Warning: {}", it.summary)));
            }
            Command::Remove { name } => workstation.models.remove(name).await?,
        }
        let (models, offers) = (workstation.models.list().await?, workstation.models.offers().await?);
        let rows = || models.iter().map(cells).chain(offers.iter().map(offer_cells));
        self.format.print(&models, || table(["MODEL", "TASK", ""], rows()))
    }
}

fn cells(model: &Model) -> [String; 3] {
    [model.name.as_str(), model.role.task(), if model.in_use { "in use" } else { "" }].map(str::to_owned)
}

fn offer_cells(offer: &ModelOffer) -> [String; 3] {
    let state = format!("not installed; `app model add` downloads {} MB", offer.megabytes);
    [offer.name.clone(), ModelRole::Report.task().to_owned(), state]
}
