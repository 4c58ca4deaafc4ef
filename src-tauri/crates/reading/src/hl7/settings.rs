//! The listener's settings, and the destinations of results.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use exchange::hl7::check_address;

use crate::{Error, Hl7, Hl7Destination, Hl7Listener, Result, Tls, tls};

/// The fields of OBR in which a site can keep accession numbers.
const ACCESSION_FIELDS: [u8; 6] = [2, 3, 18, 19, 20, 21];
const LONGEST_NAME: usize = 64;
const LONGEST_TIMEOUT: u32 = 600;

/// A sending application, from any computer or from one.
#[derive(Clone)]
pub(super) struct Sender {
    pub application: String,
    pub computer: Option<IpAddr>,
}

impl FromStr for Sender {
    type Err = Error;

    fn from_str(text: &str) -> Result<Sender> {
        let unusable =
            || Error::Invalid(format!("{text:?} is no sender. Write its application: RIS, or RIS@10.0.0.5."));
        let (application, computer) = match text.rsplit_once('@') {
            Some((application, address)) => (application, Some(address.trim().parse().map_err(|_| unusable())?)),
            None => (text, None),
        };
        Ok(Sender { application: name(application).ok().filter(|it| !it.is_empty()).ok_or_else(unusable)?, computer })
    }
}

impl fmt::Display for Sender {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.application)?;
        self.computer.map_or(Ok(()), |computer| write!(formatter, "@{computer}"))
    }
}

pub(super) fn socket_address(listener: &Hl7Listener) -> Result<SocketAddr> {
    let address = listener.address.trim().parse().ok().filter(|address: &SocketAddr| address.port() != 0);
    address.ok_or_else(|| Error::Invalid("Write where to listen as an IP address and a port: 127.0.0.1:2575.".into()))
}

pub(super) fn encryption(settings: &Tls) -> Result<Option<exchange::tls::Server>> {
    settings.tls.then(|| tls::server(settings)).transpose()
}

fn name(text: &str) -> Result<String> {
    match text.trim() {
        name if name.chars().count() <= LONGEST_NAME && !name.contains(char::is_control) => Ok(name.to_owned()),
        _ => Err(Error::Invalid(format!("A name has one line of at most {LONGEST_NAME} characters. Shorten it."))),
    }
}

impl Hl7 {
    pub async fn listener(&self) -> Result<Hl7Listener> {
        Ok(self.archive.hl7_listener().await?)
    }

    /// Whichever process serves the archive follows within a second.
    pub async fn save_listener(&self, listener: Hl7Listener) -> Result<()> {
        let listed = listener.senders.iter().filter(|sender| !sender.trim().is_empty());
        let senders: Vec<_> = listed.map(|it| Ok(it.parse::<Sender>()?.to_string())).collect::<Result<_>>()?;
        if listener.enabled && senders.is_empty() {
            return Err(Error::Invalid(
                "The listener would refuse everyone. List the applications that may send.".into(),
            ));
        }
        if listener.accession_field.is_some_and(|field| !ACCESSION_FIELDS.contains(&field)) {
            return Err(Error::Invalid("The accession number's field of OBR must be 2, 3, 18, 19, 20 or 21.".into()));
        }
        let (application, facility) = (name(&listener.application)?, name(&listener.facility)?);
        let address = socket_address(&listener)?.to_string();
        let tls = tls::tidied(&listener.tls);
        // A listener can be turned off even when its files have gone.
        if listener.enabled || tls != self.listener().await?.tls {
            encryption(&tls)?;
        }
        let tidied = Hl7Listener { address, senders, application, facility, tls, ..listener };
        Ok(self.archive.save_hl7_listener(&tidied).await?)
    }

    pub async fn destinations(&self) -> Result<Vec<Hl7Destination>> {
        Ok(self.archive.hl7_destinations().await?)
    }

    /// Replaces the one of the same name. It is sent whatever is signed from now on.
    pub async fn save_destination(&self, destination: Hl7Destination) -> Result<()> {
        let destination = Hl7Destination {
            name: name(&destination.name)?,
            address: destination.address.trim().to_owned(),
            application: name(&destination.application)?,
            facility: name(&destination.facility)?,
            tls: tls::tidied(&destination.tls),
            ..destination
        };
        check_address(&destination.address)?;
        if destination.name.is_empty() {
            return Err(Error::Invalid("A destination needs a name, such as RIS.".into()));
        }
        if !(1..=LONGEST_TIMEOUT).contains(&destination.timeout_seconds) {
            return Err(Error::Invalid(format!("Allow between 1 and {LONGEST_TIMEOUT} seconds for an answer.")));
        }
        destination.tls.tls.then(|| tls::client(&destination.tls)).transpose()?;
        Ok(self.archive.save_hl7_destination(&destination).await?)
    }

    pub async fn remove_destination(&self, name: &str) -> Result<()> {
        Ok(self.archive.remove_hl7_destination(&self.destination(name).await?.name).await?)
    }

    /// Connects and sends nothing, since HL7 has no message that every system answers and none acts on.
    pub async fn test_destination(&self, name: &str) -> Result<()> {
        super::results::connect(self.destination(name).await?).await.map(drop)
    }

    pub(super) async fn destination(&self, name: &str) -> Result<Hl7Destination> {
        let found = self.destinations().await?.into_iter().find(|it| it.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::Invalid(format!("No destination is called {name:?}. `app hl7 list` lists them.")))
    }
}
