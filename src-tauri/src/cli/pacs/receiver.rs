use std::path::PathBuf;

use anyhow::Result;
use reading::{Event, Receiver, Tls, Workstation};
use tokio::sync::broadcast::error::RecvError;

use crate::cli::output::{Format, note};
use crate::cli::tls;

/// Show or change how studies come in unasked
///
/// They come in while the window is open or `app pacs serve` runs.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app pacs receiver --on --listen 0.0.0.0:11112 --allow ORTHANC,CR_ROOM_1\n  \
                        app pacs receiver --watch /mnt/incoming\n  \
                        app pacs receiver --own-certificate own.pem --own-key own.key --certificate senders.pem")]
pub struct Settings {
    /// Accept C-STORE
    #[arg(long, conflicts_with = "off")]
    on: bool,
    /// Accept nothing, as at first
    #[arg(long)]
    off: bool,
    /// This workstation's AE title, as receiver and as client [at first: INTERVAL]
    #[arg(long, value_name = "TITLE")]
    ae_title: Option<String>,
    /// Where to listen [at first: 127.0.0.1:11112, which no other computer can reach]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<String>,
    /// The AE titles that may send, in place of those listed before
    #[arg(long, value_name = "TITLE", value_delimiter = ',')]
    allow: Option<Vec<String>>,
    /// Import the files that appear in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "no_watch")]
    watch: Option<PathBuf>,
    /// Watch no folder
    #[arg(long)]
    no_watch: bool,
    /// Receive unencrypted, as at first
    #[arg(long, conflicts_with_all = ["tls", "certificate", "own_certificate", "own_key"])]
    no_tls: bool,
    #[command(flatten)]
    encryption: tls::Flags,
}

impl Settings {
    pub async fn run(self, workstation: &Workstation, format: Format) -> Result<()> {
        let before = workstation.pacs.receiver().await?;
        let changed = Receiver {
            enabled: self.on || (before.enabled && !self.off),
            ae_title: self.ae_title.unwrap_or(before.ae_title),
            address: self.listen.unwrap_or(before.address),
            callers: self.allow.unwrap_or(before.callers),
            watched_folder: self.watch.or(before.watched_folder).filter(|_| !self.no_watch),
            tls: if self.no_tls { Tls::default() } else { self.encryption.over(before.tls) },
        };
        workstation.pacs.save_receiver(changed).await?;
        let receiver = workstation.pacs.receiver().await?;
        format.print(&receiver, || describe(&receiver))
    }
}

fn describe(Receiver { enabled, ae_title, address, callers, watched_folder, tls }: &Receiver) -> String {
    let encryption = match &tls.certificate {
        _ if !tls.tls => "off".into(),
        Some(trusted) => format!("on, and senders must show a certificate that {trusted} vouches for"),
        None => "on, and senders need show no certificate".to_owned(),
    };
    format!(
        "Receiver: {}, as {ae_title} on {address}\nTLS: {encryption}\nMay send: {}\nWatched folder: {}",
        if *enabled { "on" } else { "off" },
        if callers.is_empty() { "nobody".into() } else { callers.join(", ") },
        watched_folder.as_ref().map_or("none".into(), |folder| folder.display().to_string()),
    )
}

/// Prints a line for each thing that happens. Whenever it is stopped, all that it has acknowledged is on the disk.
pub async fn serve(workstation: &Workstation, format: Format) -> Result<()> {
    note(describe(&workstation.pacs.receiver().await?) + "\nStop with Ctrl-C.");
    let mut events = workstation.activity.subscribe();
    let pacs = workstation.pacs.clone();
    tokio::spawn(async move { pacs.serve().await });
    loop {
        match events.recv().await {
            Ok(Event::Pacs { activity }) => format
                .print(&activity, || format!("{} {}", crate::cli::output::moment(activity.at), activity.message))?,
            Err(RecvError::Closed) => return Ok(()),
            _ => {}
        }
    }
}
