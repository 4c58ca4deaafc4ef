//! The list of servers, and a client for each.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use exchange::pacs::{self, Address, Credentials, Dimse, Web};

use super::credentials;
use crate::blocking::blocking;
use crate::{Authentication, Error, Pacs, PacsCredentials, PacsServer, Result, Retrieval, tls};

const NAME_LENGTHS: RangeInclusive<usize> = 1..=64;
const TIMEOUT_SECONDS: RangeInclusive<u32> = 1..=3600;

/// A server, and the means to ask it.
pub(super) struct Client {
    pub server: PacsServer,
    pacs: Arc<dyn pacs::Pacs>,
}

impl Client {
    pub async fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&dyn pacs::Pacs) -> pacs::Result<T> + Send + 'static,
    ) -> Result<T> {
        let pacs = self.pacs.clone();
        blocking(move || Ok(request(&*pacs)?)).await
    }
}

impl Pacs {
    pub async fn servers(&self) -> Result<Vec<PacsServer>> {
        self.secure_credentials().await;
        Ok(self.archive.pacs_servers().await?)
    }

    /// Replaces the server of the same name. Without `given`, it keeps the credentials it has for this address.
    /// Returns a warning if they could not go into the key store.
    pub async fn save_server(&self, server: PacsServer, given: Option<PacsCredentials>) -> Result<Option<String>> {
        let server = tidied(server)?;
        let given = given.filter(|_| server.authentication != Authentication::None);
        if given.as_ref().is_some_and(|given| given.secret.trim().is_empty()) {
            return Err(Error::Invalid("The password or token is empty. Enter it.".into()));
        }
        self.connect(server.clone(), given.clone()).await?;
        let replaced = self.server(&server.name).await.ok();
        let warning = match given {
            Some(given) => credentials::save(&server, given).await?,
            None => None,
        };
        self.archive.save_pacs_server(&server).await?;
        if let Some(replaced) = replaced {
            credentials::forget(&replaced, Some(&server)).await?;
        }
        Ok(warning)
    }

    pub async fn remove_server(&self, name: &str) -> Result<()> {
        let server = self.server(name).await?;
        self.archive.remove_pacs_server(&server.name).await?;
        credentials::forget(&server, None).await
    }

    /// A C-ECHO, or a QIDO-RS search that matches nothing.
    pub async fn test_server(&self, name: &str) -> Result<()> {
        self.client(name).await?.ask(|pacs| pacs.test()).await
    }

    pub(super) async fn server(&self, name: &str) -> Result<PacsServer> {
        let server = self.servers().await?.into_iter().find(|server| server.name.eq_ignore_ascii_case(name.trim()));
        server.ok_or_else(|| Error::Invalid(format!("No server is called {name:?}. `app pacs list` lists them.")))
    }

    pub(super) async fn client(&self, name: &str) -> Result<Client> {
        self.connect(self.server(name).await?, None).await
    }

    /// Sends nothing yet.
    pub(super) async fn connect(&self, server: PacsServer, given: Option<PacsCredentials>) -> Result<Client> {
        let timeout = Duration::from_secs(server.timeout_seconds.into());
        let pacs: Arc<dyn pacs::Pacs> = match server.address.parse()? {
            Address::Dimse { title, host_and_port } => {
                let own_title = self.receiver().await?.ae_title.parse()?;
                let retrieval = match server.retrieval {
                    Retrieval::Get => pacs::Retrieval::Get,
                    Retrieval::Move => pacs::Retrieval::Move,
                };
                let tls = server.tls.tls.then(|| tls::client(&server.tls)).transpose()?;
                Arc::new(Dimse { host_and_port, title, own_title, retrieval, tls, timeout })
            }
            Address::Web(root) => {
                let known = async {
                    match given {
                        Some(given) => Ok(given),
                        None => credentials::load(&server).await,
                    }
                };
                let credentials = match server.authentication {
                    Authentication::None => None,
                    Authentication::Bearer => Some(Credentials::Bearer(known.await?.secret)),
                    Authentication::Basic => {
                        let PacsCredentials { user, secret: password } = known.await?;
                        Some(Credentials::Basic { user, password })
                    }
                };
                let tls = root.starts_with("https://").then(|| tls::client(&server.tls)).transpose()?;
                Arc::new(Web::new(&root, credentials, tls, timeout)?)
            }
        };
        Ok(Client { server, pacs })
    }
}

fn tidied(server: PacsServer) -> Result<PacsServer> {
    let invalid = |message: String| Err(Error::Invalid(message));
    let name = server.name.trim().to_owned();
    if !NAME_LENGTHS.contains(&name.chars().count()) {
        return invalid(format!("Give the server a name of at most {} characters.", NAME_LENGTHS.end()));
    }
    if !TIMEOUT_SECONDS.contains(&server.timeout_seconds) {
        let (least, most) = TIMEOUT_SECONDS.into_inner();
        return invalid(format!("The time-out must be from {least} to {most} seconds."));
    }
    let (address, mut tls) = (server.address.parse()?, tls::tidied(&server.tls));
    match &address {
        Address::Dimse { .. } if server.authentication != Authentication::None => {
            return invalid("Credentials are for DICOMweb. Leave them out, or give an https address.".into());
        }
        Address::Dimse { .. } => {}
        Address::Web(_) if server.retrieval == Retrieval::Move => {
            return invalid("DICOMweb has no C-MOVE. Leave it out, or give a TITLE@host:port address.".into());
        }
        Address::Web(root) if root.starts_with("https://") => tls.tls = true,
        Address::Web(_) if tls.tls => {
            return invalid("An http address is not encrypted. Give the server's https address.".into());
        }
        Address::Web(_) => {}
    }
    Ok(PacsServer { name, address: address.to_string(), tls, ..server })
}
