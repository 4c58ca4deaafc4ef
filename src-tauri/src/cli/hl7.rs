use anyhow::{Result, bail};
use reading::{
    Hl7Destination, Hl7Listener, Identity, Order, OrderId, OrderLink, OrderQuery, OutboxEntry, Tls, UpdateId,
    Workstation,
};
use serde_json::json;

use super::ArchiveCommand;
use super::output::{Format, PartlyFailed, count, note, table, word};
use super::pacs::print_outbox;
use super::tls;

/// Take orders from a RIS, and send results back, by HL7
///
/// Orders come in and results go out while the window is open or `app pacs serve` runs.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app hl7 listener --on --allow RIS\n  app hl7 add ris ris.example.org:2575")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    Listener(Listener),
    /// List the orders that wait for images or need a reader
    #[command(after_help = "Examples:\n  app hl7 orders\n  app hl7 orders ACC100 --json")]
    Orders {
        /// An accession number or a patient ID, whose orders are all listed
        search: Option<String>,
        /// Also list those that are matched or cancelled
        #[arg(long)]
        all: bool,
    },
    /// Say that a study is an order's
    #[command(after_help = "Example:\n  app hl7 match 12 1.2.3")]
    Match {
        order: i64,
        study: String,
        /// The two patients differ, and you have made sure that they are one person
        #[arg(long)]
        same_patient: bool,
    },
    /// Say that a study is not an order's, which then waits for other images
    #[command(after_help = "Example:\n  app hl7 part 12 1.2.3")]
    Part {
        order: i64,
        study: String,
    },
    /// Delete an order from this workstation
    #[command(after_help = "Example:\n  app hl7 delete 12")]
    Delete {
        order: i64,
    },
    /// List or settle the updates and merges that may mean another patient
    #[command(after_help = "Examples:\n  app hl7 updates\n  app hl7 updates --take 3")]
    Updates {
        /// Apply this update
        #[arg(long, value_name = "UPDATE", conflicts_with = "dismiss")]
        take: Option<i64>,
        /// Leave its patient as they are
        #[arg(long, value_name = "UPDATE")]
        dismiss: Option<i64>,
    },
    Add(Add),
    /// List the destinations of results
    #[command(after_help = "Example:\n  app hl7 list --json")]
    List,
    /// Remove a destination
    #[command(after_help = "Example:\n  app hl7 remove ris")]
    Remove {
        destination: String,
    },
    /// Check that a destination accepts a connection
    #[command(after_help = "Example:\n  app hl7 test ris")]
    Test {
        destination: String,
    },
    /// List the results that wait, and the latest that have gone
    #[command(after_help = "Example:\n  app hl7 outbox --send")]
    Outbox {
        /// Try those that wait now, and list only them
        #[arg(long)]
        send: bool,
    },
    /// Send a report that was signed before the destination was added, or send one again
    #[command(after_help = "Example:\n  app hl7 send ris 1.2.3")]
    Send {
        destination: String,
        study: String,
    },
    /// Take a study's waiting results out of the outbox
    #[command(after_help = "Example:\n  app hl7 withdraw ris 1.2.3")]
    Withdraw {
        destination: String,
        study: String,
    },
}

/// Show or change how orders come in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app hl7 listener --on --listen 0.0.0.0:2575 --allow RIS@10.0.0.5,ADT@10.0.0.6")]
struct Listener {
    /// Accept messages
    #[arg(long, conflicts_with = "off")]
    on: bool,
    /// Accept nothing, as at first
    #[arg(long)]
    off: bool,
    /// Where to listen [at first: 127.0.0.1:2575, which no other computer can reach]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<String>,
    /// The sending applications (MSH-3) that may send, in place of those listed before
    #[arg(long, value_name = "APPLICATION[@IP]", value_delimiter = ',')]
    allow: Option<Vec<String>>,
    /// This workstation's application, in results too [at first: INTERVAL]
    #[arg(long, value_name = "NAME")]
    application: Option<String>,
    /// This workstation's facility
    #[arg(long, value_name = "NAME")]
    facility: Option<String>,
    /// The field of OBR that holds the accession number, or 0 for the usual places
    #[arg(long, value_name = "NUMBER")]
    accession_field: Option<u8>,
    /// Listen unencrypted, as at first
    #[arg(long, conflicts_with_all = ["tls", "certificate", "own_certificate", "own_key"])]
    no_tls: bool,
    #[command(flatten)]
    encryption: tls::Flags,
}

/// Add a destination, or replace the one of this name
///
/// It is sent every version of a report that is signed here from now on.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app hl7 add ris ris.example.org:2575 --application RIS")]
struct Add {
    name: String,
    #[arg(value_name = "HOST:PORT")]
    address: String,
    /// The receiving application (MSH-5)
    #[arg(long, value_name = "NAME")]
    application: Option<String>,
    /// The receiving facility (MSH-6)
    #[arg(long, value_name = "NAME")]
    facility: Option<String>,
    /// How long to wait for an acknowledgement
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u32,
    #[command(flatten)]
    encryption: tls::Flags,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let (Workstation { hl7, patients, .. }, format) = (workstation, self.format);
        match self.command {
            Command::Listener(command) => command.run(workstation, format).await,
            Command::Orders { search, all } => {
                orders(workstation, &OrderQuery { search: search.unwrap_or_default(), all }, format).await
            }
            Command::Match { order, study, same_patient } => {
                hl7.match_order(OrderId(order), patients.find_study(&study).await?, same_patient).await?;
                orders(workstation, &OrderQuery::default(), format).await
            }
            Command::Part { order, study } => {
                hl7.part_order(OrderId(order), patients.find_study(&study).await?).await?;
                orders(workstation, &OrderQuery::default(), format).await
            }
            Command::Delete { order } => {
                hl7.delete_order(OrderId(order)).await?;
                orders(workstation, &OrderQuery::default(), format).await
            }
            Command::Updates { take, dismiss } => {
                if let Some(update) = take.or(dismiss) {
                    hl7.settle_patient_update(UpdateId(update), take.is_some()).await?;
                }
                updates(workstation, format).await
            }
            Command::Add(Add { name, address, application, facility, timeout, encryption }) => {
                let tls = encryption.over(Tls::default());
                let (application, facility) = (application.unwrap_or_default(), facility.unwrap_or_default());
                hl7.save_destination(Hl7Destination {
                    name,
                    address,
                    application,
                    facility,
                    timeout_seconds: timeout,
                    tls,
                })
                .await?;
                destinations(workstation, format).await
            }
            Command::List => destinations(workstation, format).await,
            Command::Remove { destination } => {
                hl7.remove_destination(&destination).await?;
                destinations(workstation, format).await
            }
            Command::Test { destination } => {
                hl7.test_destination(&destination).await?;
                format.print(&json!({ "destination": destination }), || format!("{destination} accepts a connection."))
            }
            Command::Outbox { send: false } => print_outbox(&hl7.outbox().await?, format),
            Command::Outbox { send: true } => print_tried(&hl7.send_outbox().await?, format),
            Command::Send { destination, study } => {
                print_tried(&hl7.send_result(&destination, patients.find_study(&study).await?).await?, format)
            }
            Command::Withdraw { destination, study } => {
                hl7.withdraw_results(&destination, patients.find_study(&study).await?).await?;
                print_outbox(&hl7.outbox().await?, format)
            }
        }
    }
}

impl Listener {
    async fn run(self, Workstation { hl7, .. }: &Workstation, format: Format) -> Result<()> {
        let before = hl7.listener().await?;
        let changed = Hl7Listener {
            enabled: self.on || (before.enabled && !self.off),
            address: self.listen.unwrap_or(before.address.clone()),
            senders: self.allow.unwrap_or(before.senders.clone()),
            application: self.application.unwrap_or(before.application.clone()),
            facility: self.facility.unwrap_or(before.facility.clone()),
            accession_field: self.accession_field.or(before.accession_field).filter(|field| *field != 0),
            tls: if self.no_tls { Tls::default() } else { self.encryption.over(before.tls.clone()) },
        };
        if changed != before {
            hl7.save_listener(changed).await?;
        }
        let listener = hl7.listener().await?;
        format.print(&listener, || {
            let Hl7Listener { enabled, address, senders, application, accession_field, tls, .. } = &listener;
            format!(
                "Listener: {}, as {application} on {address}\nTLS: {}\nMay send: {}\nAccession number: {}",
                if *enabled { "on" } else { "off" },
                if tls.tls { "on" } else { "off" },
                if senders.is_empty() { "nobody".into() } else { senders.join(", ") },
                accession_field.map_or("in the usual places".into(), |field| format!("in OBR-{field}")),
            )
        })
    }
}

async fn orders(workstation: &Workstation, query: &OrderQuery, format: Format) -> Result<()> {
    let listed = workstation.hl7.orders(query).await?;
    let cells = |order: &Order| {
        let studies = order.studies.iter().map(|it| match (it.link, &it.difference) {
            (OrderLink::Offered, _) => format!("{} has no order", it.study_uid),
            (OrderLink::Apart, _) => format!("not {}", it.study_uid),
            (_, Some(difference)) => format!("{} differs in {difference}: {}", it.study_uid, described(&it.patient)),
            (_, None) => it.study_uid.clone(),
        });
        [
            order.id.to_string(),
            word(order.state),
            order.accession.clone().unwrap_or_default(),
            described(&order.patient),
            if order.urgent { "urgent" } else { "" }.into(),
            Vec::from_iter(studies).join("; "),
        ]
    };
    format.print(&listed, || match &listed.orders[..] {
        [] if query.all || !query.search.is_empty() => "No order was found.".into(),
        [] => "No order is waiting.".into(),
        orders => table(["ORDER", "STATE", "ACCESSION", "PATIENT", "", "STUDIES"], orders.iter().map(cells)),
    })?;
    if listed.more {
        note("There are older orders too. Name an accession number or a patient ID to find one.");
    }
    Ok(())
}

async fn updates(workstation: &Workstation, format: Format) -> Result<()> {
    let updates = workstation.hl7.patient_updates().await?;
    let rows = updates
        .iter()
        .map(|it| [it.id.to_string(), it.sender.clone(), described(&it.patient.identity), described(&it.stated)]);
    format.print(&updates, || match updates.is_empty() {
        true => "No update is waiting.".into(),
        false => table(["UPDATE", "SENDER", "THE ARCHIVE HAS", "THE SENDER SAYS"], rows),
    })
}

async fn destinations(workstation: &Workstation, format: Format) -> Result<()> {
    let destinations = workstation.hl7.destinations().await?;
    let rows = destinations.iter().map(|it| {
        [&*it.name, &it.address, if it.tls.tls { "on" } else { "off" }, &it.application, &it.facility]
            .map(str::to_owned)
    });
    format.print(&destinations, || match destinations.is_empty() {
        true => "No destination yet. `app hl7 add` adds one.".into(),
        false => table(["NAME", "ADDRESS", "TLS", "APPLICATION", "FACILITY"], rows),
    })
}

fn print_tried(entries: &[OutboxEntry], format: Format) -> Result<()> {
    print_outbox(entries, format)?;
    match entries.iter().filter(|entry| !entry.sent).count() {
        0 => Ok(()),
        waiting => bail!(PartlyFailed(format!(
            "{} left in the outbox. The window and `app pacs serve` keep trying; `app hl7 outbox --send` tries now.",
            count(waiting, "result")
        ))),
    }
}

fn described(Identity { identifier, issuer, name, birth_date, .. }: &Identity) -> String {
    let issuer = Some(format!("({issuer})")).filter(|_| !issuer.is_empty());
    let parts = [identifier.clone(), issuer, name.clone(), birth_date.map(|date| date.to_string())];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}
