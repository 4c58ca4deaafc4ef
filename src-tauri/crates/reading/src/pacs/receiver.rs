//! Listens for studies that other DICOM nodes send.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::path;
use std::sync::Arc;

use exchange::pacs::{self, AeTitle};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::intake::Intake;
use super::{CORRECTION_WAITS, TICK};
use crate::{Error, Pacs, PacsServer, Receiver, Result, Tls, tls};

/// Each may hold one file in memory. Further senders wait their turn.
const MAX_ASSOCIATIONS: usize = 8;

/// An open port, and who may use it.
pub(super) struct Door {
    listener: TcpListener,
    title: AeTitle,
    callers: Arc<[AeTitle]>,
    tls: Tls,
    /// Each ends with why it skipped objects.
    associations: JoinSet<BTreeSet<String>>,
    skipped: BTreeSet<String>,
}

impl Door {
    pub async fn open(receiver: &Receiver) -> Result<Door> {
        let title = receiver.ae_title.parse()?;
        let callers = receiver.callers.iter().map(|caller| caller.parse()).collect::<Result<_, _>>()?;
        let (address, tls) = (socket_address(receiver)?, receiver.tls.clone());
        encryption(&tls)?;
        let listener = TcpListener::bind(address).await.map_err(|cause| Error::Listen(address, cause))?;
        Ok(Door { listener, title, callers, tls, associations: JoinSet::new(), skipped: BTreeSet::new() })
    }

    pub async fn admit(&mut self, services: &Pacs) -> Infallible {
        loop {
            tokio::select! {
                Some(ended) = self.associations.join_next() => self.skipped.extend(ended.unwrap_or_default()),
                accepted = self.listener.accept(), if self.associations.len() < MAX_ASSOCIATIONS => match accepted {
                    Ok((stream, peer)) => self.serve(services, stream, peer),
                    // Such as running out of file handles, which passes.
                    Err(_) => tokio::time::sleep(TICK).await,
                },
            }
        }
    }

    /// Stops listening, and waits for the senders that are in. Returns why objects were skipped.
    pub async fn close(self) -> BTreeSet<String> {
        drop(self.listener);
        self.associations.join_all().await.into_iter().flatten().chain(self.skipped).collect()
    }

    fn serve(&mut self, services: &Pacs, stream: TcpStream, peer: SocketAddr) {
        let (services, title, callers) = (services.clone(), self.title.clone(), self.callers.clone());
        let tls = self.tls.clone();
        self.associations.spawn_blocking(move || {
            let (intake, ended) = Intake::of(&services, None, |sink| {
                let stream = stream.into_std()?;
                stream.set_nonblocking(false)?;
                // Read for each sender, so that a renewed certificate needs no restart.
                let tls = encryption(&tls).map_err(|error| pacs::Error::Tls(error.to_string()))?;
                pacs::receive(stream, tls.as_ref(), &title, &callers, sink)
            });
            let sender = peer.ip();
            match intake.imported {
                0 => {}
                1 => services.tell(Ok(format!("Received 1 image from {sender}."))),
                images => services.tell(Ok(format!("Received {images} images from {sender}."))),
            }
            if intake.reports > 0 {
                services.tell(Ok(format!("Received a report from {sender}.")));
            }
            for reason in &intake.skipped {
                services.tell(Err(format!("Skipped an object from {sender}. {reason}")));
            }
            if intake.corrects {
                services.tell(Ok(format!("{sender}: {CORRECTION_WAITS}")));
            }
            for reason in intake.refused {
                services.tell(Err(format!("Refused an object from {sender}. {reason}")));
            }
            match ended {
                Ok(()) => {}
                Err(error @ (pacs::Error::Rejected(_) | pacs::Error::Invalid(_) | pacs::Error::Tls(_))) => {
                    services.tell(Err(format!("{sender}: {error}")));
                }
                Err(_) => services.tell(Err(format!("{sender} broke off. What was acknowledged is in the archive."))),
            }
            intake.skipped
        });
    }
}

fn encryption(settings: &Tls) -> Result<Option<exchange::tls::Server>> {
    settings.tls.then(|| tls::server(settings)).transpose()
}

fn socket_address(receiver: &Receiver) -> Result<SocketAddr> {
    let address = receiver.address.trim().parse().ok().filter(|address: &SocketAddr| address.port() != 0);
    address.ok_or_else(|| Error::Invalid("Write where to listen as an IP address and a port: 127.0.0.1:11112.".into()))
}

impl Pacs {
    pub async fn receiver(&self) -> Result<Receiver> {
        Ok(self.archive.receiver().await?)
    }

    /// Whichever process serves the archive follows within a second.
    pub async fn save_receiver(&self, receiver: Receiver) -> Result<()> {
        let tidy = |title: &String| Ok::<_, Error>(title.parse::<AeTitle>()?.as_str().to_owned());
        let callers: Vec<_> = receiver.callers.iter().map(tidy).collect::<Result<_>>()?;
        if receiver.enabled && callers.is_empty() {
            return Err(Error::Invalid("The receiver would refuse everyone. List the AE titles that may send.".into()));
        }
        let watched_folder = receiver.watched_folder.as_ref().map(|folder| path::absolute(folder).unwrap_or_default());
        // One that was there when it was chosen may be a share that is down for now.
        let before = self.receiver().await?;
        if watched_folder != before.watched_folder
            && let Some(folder) = watched_folder.as_ref().filter(|folder| !folder.is_dir() || folder.to_str().is_none())
        {
            return Err(Error::Invalid(format!("{folder:?} is not a folder. Choose one that exists.")));
        }
        let tls = tls::tidied(&receiver.tls);
        // A certificate that has gone missing must not keep the receiver from being turned off.
        if receiver.enabled || tls != before.tls {
            encryption(&tls)?;
        }
        let (ae_title, address) = (tidy(&receiver.ae_title)?, socket_address(&receiver)?.to_string());
        Ok(self
            .archive
            .save_receiver(&Receiver { ae_title, address, callers, watched_folder, tls, ..receiver })
            .await?)
    }

    /// Receives, if that is turned on, until the settings change.
    pub(super) async fn listen(&self) -> Result<()> {
        let receiver = self.receiver().await?;
        if !receiver.enabled {
            return Ok(());
        }
        let mut door = Door::open(&receiver).await?;
        let address = socket_address(&receiver)?;
        *self.network.listening.lock() = Some(address);
        self.tell(Ok(format!("Receiving as {} on {address}.", receiver.ae_title)));
        let changed = tokio::select! {
            never = door.admit(self) => match never {},
            changed = self.until_changed(&receiver) => changed,
        };
        drop(door);
        *self.network.listening.lock() = None;
        self.tell(Ok(format!("No longer receiving on {address}.")));
        changed
    }

    async fn until_changed(&self, receiver: &Receiver) -> Result<()> {
        while self.receiver().await? == *receiver {
            tokio::time::sleep(TICK).await;
        }
        Ok(())
    }

    /// For the length of one C-MOVE from `sender`. `None` when the receiver is listening already, in any process.
    pub(super) async fn door_for_move(&self, sender: &AeTitle, server: &PacsServer) -> Result<Option<Door>> {
        let (receiver, sender) = (self.receiver().await?, sender.as_str().to_owned());
        if server.tls.tls && !receiver.tls.tls {
            return Err(Error::Invalid(
                "C-MOVE would bring this server's images back unencrypted. Turn TLS on for the receiver too.".into(),
            ));
        }
        match Door::open(&Receiver { callers: vec![sender.clone()], ..receiver.clone() }).await {
            Err(Error::Listen(_, cause)) if receiver.enabled && cause.kind() == io::ErrorKind::AddrInUse => {
                if receiver.callers.contains(&sender) {
                    return Ok(None);
                }
                Err(Error::Invalid(format!(
                    "C-MOVE delivers to the receiver. List {sender} among those that may send."
                )))
            }
            door => door.map(Some),
        }
    }
}
