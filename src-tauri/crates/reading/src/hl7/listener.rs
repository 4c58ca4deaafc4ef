//! Listens for orders and for changes of patients.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::{IpAddr, Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use archive::Effects;
use exchange::hl7::{self, Condition, Header, Message, Refusal};
use tokio::net::TcpListener;
use tokio::runtime::Handle;

use super::settings::{Sender, encryption, socket_address};
use super::{party, requests};
use crate::journal::TICK;
use crate::{Error, Hl7, Hl7Listener, Result};

/// Senders keep their connection open for days, and one that dies says nothing. Past this number an old one is closed.
const MAX_CONNECTIONS: usize = 16;

/// Closed when dropped, so that nobody stays in under settings that have changed.
struct Connection {
    stream: TcpStream,
    /// A listed sender has used it.
    is_known: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}

impl Hl7 {
    /// Listens, if that is turned on, until the settings change.
    pub(super) async fn listen(&self) -> Result<()> {
        let settings = self.listener().await?;
        if !settings.enabled {
            return Ok(());
        }
        let senders: Vec<Sender> = settings.senders.iter().map(|sender| sender.parse()).collect::<Result<_>>()?;
        let address = socket_address(&settings)?;
        encryption(&settings.tls)?;
        let socket = TcpListener::bind(address).await.map_err(|cause| {
            Error::Invalid(format!("Cannot listen for HL7 on {address}: {cause}. Choose another address or port."))
        })?;
        *self.listening.lock() = Some(address);
        self.journal.tell(Ok(format!("Listening for HL7 on {address}.")));
        let changed = tokio::select! {
            never = self.admit(socket, &settings, &senders) => match never {},
            changed = self.until_changed(&settings) => changed,
        };
        *self.listening.lock() = None;
        self.journal.tell(Ok(format!("No longer listening for HL7 on {address}.")));
        changed
    }

    async fn until_changed(&self, settings: &Hl7Listener) -> Result<()> {
        while self.listener().await? == *settings {
            tokio::time::sleep(TICK).await;
        }
        Ok(())
    }

    async fn admit(&self, socket: TcpListener, settings: &Hl7Listener, senders: &[Sender]) -> Infallible {
        let mut connections = VecDeque::<Connection>::new();
        loop {
            let accepted = socket.accept().await;
            connections.retain(|connection| !connection.thread.is_finished());
            match accepted.and_then(|(stream, peer)| self.converse(stream.into_std()?, peer.ip(), settings, senders)) {
                Ok(connection) => {
                    if connections.len() >= MAX_CONNECTIONS {
                        let stranger = connections.iter().position(|it| !it.is_known.load(Ordering::Relaxed));
                        connections.remove(stranger.unwrap_or(0));
                    }
                    connections.push_back(connection);
                }
                // Such as running out of file handles, which passes.
                Err(_) => tokio::time::sleep(TICK).await,
            }
        }
    }

    /// On a thread of its own: the runtime would wait at its end for a blocking task, and a connection may never end.
    fn converse(
        &self,
        stream: TcpStream,
        peer: IpAddr,
        settings: &Hl7Listener,
        senders: &[Sender],
    ) -> std::io::Result<Connection> {
        stream.set_nonblocking(false)?;
        let is_here = |sender: &&Sender| sender.computer.is_none_or(|it| it.to_canonical() == peer.to_canonical());
        let senders = Vec::from_iter(senders.iter().filter(is_here).map(|sender| sender.application.clone()));
        let (hl7, settings, runtime) = (self.clone(), settings.clone(), Handle::current());
        let (socket, closing) = (stream.try_clone()?, stream.try_clone()?);
        let is_known = Arc::new(AtomicBool::new(false));
        let known = is_known.clone();
        let thread = thread::Builder::new().spawn(move || {
            let take = |header: &Header, message: Result<&Message, Refusal>| {
                let taken = message.and_then(|message| {
                    let sender = senders.iter().find(|sender| sender.eq_ignore_ascii_case(header.sender()));
                    let sender = sender.ok_or_else(|| unlisted(header, peer))?;
                    known.store(true, Ordering::Relaxed);
                    runtime.block_on(hl7.take(sender, message, settings.accession_field))
                });
                taken.inspect_err(|refusal| hl7.journal.tell(Err(format!("Refused a message from {peer}. {refusal}"))))
            };
            // The files are read for each connection, so that a renewed certificate needs no restart.
            let tls = encryption(&settings.tls).map_err(|error| hl7::Error::Tls(error.to_string()));
            match tls.and_then(|tls| hl7::receive(socket, tls.as_ref(), &party(&settings), take)) {
                Err(hl7::Error::Tls(cause)) => hl7.journal.tell(Err(format!("Refused {peer}. {cause}"))),
                Err(_) if known.load(Ordering::Relaxed) => {
                    hl7.journal.tell(Err(format!("{peer} broke off. What was acknowledged is in the archive.")));
                }
                _ => {}
            }
            let _ = closing.shutdown(Shutdown::Both);
        })?;
        Ok(Connection { stream, is_known, thread })
    }

    /// Returns only when all that the message says is on the disk.
    async fn take(&self, sender: &str, message: &Message, accession_field: Option<u8>) -> Result<(), Refusal> {
        let requests = Vec::from_iter(message.requests(accession_field)?.into_iter().map(requests::to_archive));
        if requests.is_empty() {
            return Ok(());
        }
        let effects = self.archive.receive_message(sender, &message.digest(), &requests).await.map_err(|error| {
            let (condition, cause) = match error {
                archive::Error::CancelsAnothersOrder => (Condition::UnknownOrder, error.to_string()),
                archive::Error::NotFound("order") => {
                    (Condition::UnknownOrder, "No order has these numbers, and PID-3 names no patient.".into())
                }
                _ => {
                    self.journal.tell(Err(error.to_string()));
                    (Condition::NotStored, "The message could not be stored. Send it again later.".into())
                }
            };
            Refusal::new(condition, cause)
        })?;
        let Effects { repeated, orders, patients, doubtful } = effects;
        let news = [
            (repeated, format!("{sender} sent a message again, which changed nothing.")),
            (orders == 1, format!("Received an order, or a change to one, from {sender}.")),
            (orders > 1, format!("Received {orders} orders, or changes to them, from {sender}.")),
            (patients > 0, format!("{sender} has updated or merged a patient.")),
        ];
        news.into_iter().filter(|(happened, _)| *happened).for_each(|(_, line)| self.journal.tell(Ok(line)));
        if doubtful {
            self.journal
                .tell(Err(format!("A message from {sender} needs a reader. See the orders and patient updates.")));
        }
        self.announcer.announce_changes().await;
        Ok(())
    }
}

fn unlisted(header: &Header, peer: IpAddr) -> Refusal {
    let named = String::from_iter(header.sender().chars().take(24));
    Refusal::new(Condition::UnlistedSender, format!("{named:?} at {peer} is not among the listed senders."))
}
