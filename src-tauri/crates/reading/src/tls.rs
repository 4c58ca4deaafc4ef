//! From the stored settings of a connection to its TLS.

use std::path::{self, Path};

use exchange::tls::{Client, Files, Server};

use crate::{Error, Result, Tls};

/// Paths are made absolute, since the next command may run in another folder. Naming a file asks for TLS.
pub(crate) fn tidied(settings: &Tls) -> Tls {
    let absolute = |file: &Option<String>| {
        // Windows copies a path with quotation marks around it.
        let file = path::absolute(file.as_deref()?.trim().trim_matches('"')).ok()?;
        Some(file.display().to_string())
    };
    let [certificate, own_certificate, own_key] =
        [&settings.certificate, &settings.own_certificate, &settings.own_key].map(absolute);
    let tls = settings.tls || [&certificate, &own_certificate, &own_key].into_iter().any(Option::is_some);
    Tls { tls, certificate, own_certificate, own_key }
}

pub(crate) fn client(settings: &Tls) -> Result<Client> {
    Client::new(files(settings)).map_err(|fault| Error::Invalid(fault.to_string()))
}

pub(crate) fn server(settings: &Tls) -> Result<Server> {
    Server::new(files(settings)).map_err(|fault| Error::Invalid(fault.to_string()))
}

fn files(settings: &Tls) -> Files<'_> {
    let [trusted, certificate, key] = [&settings.certificate, &settings.own_certificate, &settings.own_key]
        .map(|file| file.as_deref().map(Path::new));
    Files { trusted, certificate, key }
}
