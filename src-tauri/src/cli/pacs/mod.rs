mod receiver;
mod reports;
mod servers;
mod studies;

use anyhow::Result;
use reading::Workstation;
use serde_json::json;

pub(super) use self::reports::print as print_outbox;
use super::ArchiveCommand;
use super::output::{Format, note};

/// Fetch studies from a PACS, receive them, and send reports back
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app pacs add ward ORTHANC@pacs.example.org:4242\n  \
                        app pacs search ward --patient-id 100200\n  app pacs fetch ward 1.2.3 --priors")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(servers::Add),
    /// List the servers
    #[command(after_help = "Example:\n  app pacs list --json")]
    List,
    /// Remove a server and its credentials
    #[command(after_help = "Example:\n  app pacs remove ward")]
    Remove {
        server: String,
    },
    /// Check that a server answers and lets this workstation in
    #[command(after_help = "Example:\n  app pacs test ward")]
    Test {
        server: String,
    },
    Search(studies::Search),
    Fetch(studies::Fetch),
    Priors(studies::Priors),
    /// List the unreported studies whose priors have yet to come by themselves, or did not all come
    #[command(after_help = "Example:\n  app pacs pending --json")]
    Pending,
    Send(reports::Send),
    Outbox(reports::Outbox),
    /// Take a waiting report out of the outbox
    #[command(after_help = "Example:\n  app pacs withdraw ward 1.2.3")]
    Withdraw {
        server: String,
        study: String,
    },
    Receiver(receiver::Settings),
    /// Receive images and orders, watch the folder, fetch priors, draft what arrives and empty the outbox until stopped, as an open window does
    #[command(after_help = "Example:\n  app pacs serve --json")]
    Serve,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        matches!(self.command, Command::Serve)
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let format = self.format;
        if let Some(warning) = workstation.pacs.secure_credentials().await {
            note(format!("Warning: {warning}"));
        }
        match &self.command {
            Command::Test { server }
            | Command::Search(studies::Search { server, .. })
            | Command::Fetch(studies::Fetch { server, .. })
            | Command::Priors(studies::Priors { server, .. })
            | Command::Send(reports::Send { server, .. }) => {
                servers::ask_for_secrets(workstation, Some(server)).await?
            }
            Command::Outbox(reports::Outbox { send: true }) | Command::Serve => {
                servers::ask_for_secrets(workstation, None).await?;
            }
            _ => {}
        }
        match self.command {
            Command::Add(command) => command.run(workstation, format).await,
            Command::List => servers::list(workstation, format).await,
            Command::Remove { server } => {
                workstation.pacs.remove_server(&server).await?;
                servers::list(workstation, format).await
            }
            Command::Test { server } => {
                workstation.pacs.test_server(&server).await?;
                format.print(&json!({ "server": server }), || format!("{server} answers."))
            }
            Command::Search(command) => command.run(workstation, format).await,
            Command::Fetch(command) => command.run(workstation, format).await,
            Command::Priors(command) => command.run(workstation, format).await,
            Command::Pending => studies::pending(workstation, format).await,
            Command::Send(command) => command.run(workstation, format).await,
            Command::Outbox(command) => command.run(workstation, format).await,
            Command::Withdraw { server, study } => {
                workstation.pacs.withdraw_report(&server, workstation.patients.find_study(&study).await?).await?;
                reports::print(&workstation.pacs.status().await?.outbox, format)
            }
            Command::Receiver(command) => command.run(workstation, format).await,
            Command::Serve => receiver::serve(workstation, format).await,
        }
    }
}
