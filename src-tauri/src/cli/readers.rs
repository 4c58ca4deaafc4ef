use anyhow::Result;
use reading::{Account, Role, Staff, Workstation};

use super::ArchiveCommand;
use super::output::{Format, table, word};

/// List the operating system's accounts that read here, or give one its name and role
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app readers --name \"J. Doe\" --role attending")]
pub struct Arguments {
    /// The account to change [default: your own]
    #[arg(long, requires = "change")]
    account: Option<String>,
    #[command(flatten)]
    change: Change,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
#[group(id = "change")]
struct Change {
    /// The name that it signs with
    #[arg(long)]
    name: Option<String>,
    /// A trainee signs only preliminary reports. Once there is an attending, so does an account with no role
    #[arg(long)]
    role: Option<RoleChoice>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RoleChoice {
    Trainee,
    Attending,
    None,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let Change { name, role } = self.change;
        if name.is_some() || role.is_some() {
            let mut changed = workstation.reader.account(self.account.as_deref()).await?;
            changed.name = name.unwrap_or(changed.name);
            changed.role = role.map_or(changed.role, |role| match role {
                RoleChoice::Trainee => Some(Role::Trainee),
                RoleChoice::Attending => Some(Role::Attending),
                RoleChoice::None => None,
            });
            workstation.reader.save_account(&changed).await?;
        }
        let staff = workstation.reader.staff().await?;
        let Staff { own, accounts, .. } = &staff;
        let others = accounts.iter().filter(|it| it.account != own.account);
        let rows = [own].into_iter().chain(others).map(|Account { account, name, role }| {
            let mark = if *account == own.account { " (you)" } else { "" };
            [format!("{account}{mark}"), name.clone(), role.map(word).unwrap_or_default()]
        });
        self.format.print(&staff, || table(["ACCOUNT", "NAME", "ROLE"], rows))
    }
}
