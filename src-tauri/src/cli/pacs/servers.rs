use std::env;
use std::io::{self, IsTerminal};

use anyhow::Result;
use console::Term;
use reading::{Authentication, Pacs, PacsCredentials, PacsServer, Retrieval, Tls, Workstation};

use crate::cli::output::{Format, note, table, word};
use crate::cli::tls;

/// Add a server, or replace the one of this name
///
/// A password or token is asked for, or read from standard input. It is never an argument, which others could see.
/// It is kept in the system's key store. Where there is none, it is not kept: each command asks for it, or reads the
/// variable INTERVAL_PACS_SECRET_NAME, where NAME is the server's.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  app pacs add ward ORTHANC@pacs.example.org:4242 --send-reports --fetch-priors\n  \
                        app pacs add safe PACS@pacs.example.org:2762 --certificate pacs.pem --own-certificate own.pem\n  \
                        app pacs add web https://pacs.example.org/dicom-web --user reader --certificate ca.pem\n  \
                        cat token.txt | app pacs add cloud https://pacs.example.org/dicom-web --bearer"
)]
pub struct Add {
    /// What to call it here
    name: String,
    /// TITLE@host:port, or the URL of its DICOMweb root
    address: String,
    /// Retrieve by C-MOVE, not C-GET; the server must know this workstation as a destination
    #[arg(long = "move")]
    by_move: bool,
    /// Log in to DICOMweb with this name and a password
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Log in to DICOMweb with a bearer token
    #[arg(long, conflicts_with = "user")]
    bearer: bool,
    /// How long the server may stay silent
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u32,
    /// Put the report of every DICOM study in the outbox for this server when it is signed
    #[arg(long)]
    send_reports: bool,
    /// Ask this server for the priors of each study that arrives, before it is drafted
    #[arg(long)]
    fetch_priors: bool,
    #[command(flatten)]
    tls: tls::Flags,
}

impl Add {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        let secret = |prompt| env::var(Pacs::secret_variable(&self.name)).or_else(|_| secret(prompt));
        let (authentication, credentials) = match (self.user, self.bearer) {
            (Some(user), _) => (Authentication::Basic, Some(PacsCredentials { user, secret: secret("Password")? })),
            (_, true) => {
                (Authentication::Bearer, Some(PacsCredentials { user: String::new(), secret: secret("Token")? }))
            }
            _ => (Authentication::None, None),
        };
        let server = PacsServer {
            name: self.name,
            address: self.address,
            retrieval: if self.by_move { Retrieval::Move } else { Retrieval::Get },
            authentication,
            tls: self.tls.over(Tls::default()),
            timeout_seconds: self.timeout,
            send_reports: self.send_reports,
            fetch_priors: self.fetch_priors,
        };
        if let Some(warning) = workstation.pacs.save_server(server, credentials).await? {
            note(format!("Warning: {warning}"));
        }
        list(workstation, format).await
    }
}

fn secret(prompt: &str) -> io::Result<String> {
    if io::stdin().is_terminal() {
        let terminal = Term::stderr();
        terminal.write_str(&format!("{prompt}: "))?;
        return terminal.read_secure_line();
    }
    Ok(io::stdin().lines().next().transpose()?.unwrap_or_default())
}

/// Asks whoever is at the terminal for what no key store holds: for the server of this name, or for all.
pub async fn ask_for_secrets(workstation: &Workstation, name: Option<&str>) -> Result<()> {
    for server in workstation.pacs.servers().await? {
        if io::stdin().is_terminal() && name.is_none_or(|name| server.name.eq_ignore_ascii_case(name.trim())) {
            workstation.pacs.ask_for_secret(&server, || secret(&format!("Password or token for {}", server.name)))?;
        }
    }
    Ok(())
}

pub async fn list(workstation: &Workstation, format: Format) -> Result<()> {
    let servers = workstation.pacs.servers().await?;
    format.print(&servers, || match &servers[..] {
        [] => "No servers. `app pacs add NAME ADDRESS` adds one.".into(),
        servers => table(["SERVER", "ADDRESS", ""], servers.iter().map(cells)),
    })
}

fn cells(server: &PacsServer) -> [String; 3] {
    let remarks = [
        (server.retrieval == Retrieval::Move, "C-MOVE".to_owned()),
        (server.authentication != Authentication::None, format!("{} login", word(server.authentication))),
        (server.tls.tls, "TLS".to_owned()),
        (server.fetch_priors, "is asked for priors".to_owned()),
        (server.send_reports, "gets every signed report".to_owned()),
    ];
    let remarks: Vec<_> = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
    [server.name.clone(), server.address.clone(), remarks.join("; ")]
}
