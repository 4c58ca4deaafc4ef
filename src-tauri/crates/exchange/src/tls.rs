//! TLS 1.2 and 1.3 for every protocol that carries patient data. Checking the other side cannot be turned off.
//!
//! ```ignore
//! let files = Files { trusted: Some(Path::new("ris.pem")), ..Files::default() };
//! let stream = Client::new(files)?.connect("ris.example.org", socket)?;
//! ```

use std::io;
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, DistinguishedName,
    RootCertStore, ServerConfig, ServerConnection, SignatureScheme, StreamOwned,
};

pub type ClientStream<S = TcpStream> = StreamOwned<ClientConnection, S>;
pub type ServerStream = StreamOwned<ServerConnection, TcpStream>;

/// Far more than all of the world's public authorities take.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// A file that cannot be used. It names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Each is a PEM file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files<'a> {
    /// Authorities, or the other side's very certificate. Without it, a client trusts the system's authorities, and
    /// a server asks for no certificate.
    pub trusted: Option<&'a Path>,
    /// What this side shows, followed by any intermediate authorities. A server needs it.
    pub certificate: Option<&'a Path>,
    /// Its private key, unless that is in the same file.
    pub key: Option<&'a Path>,
}

#[derive(Clone, Debug)]
pub struct Client(pub(crate) Arc<ClientConfig>);

impl Client {
    pub fn new(files: Files) -> Result<Client, Error> {
        let verifier: Arc<dyn ServerCertVerifier> = match files.trusted {
            Some(file) => {
                let (named, roots) = read_trusted(file)?;
                let usual = WebPkiServerVerifier::builder_with_provider(roots, provider()).build();
                Arc::new(Named { named, usual: usual.map_err(|cause| unusable(file, cause))? })
            }
            None => Arc::new(rustls_platform_verifier::Verifier::new(provider()).map_err(|cause| {
                Error(format!("The system's authorities cannot be read ({cause}). Name the certificate to trust."))
            })?),
        };
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.expect("the provider has them").dangerous().with_custom_certificate_verifier(verifier);
        let config = match read_identity(files)? {
            Some((chain, key)) => builder.with_client_auth_cert(chain, key).map_err(unfitting)?,
            None => builder.with_no_client_auth(),
        };
        Ok(Client(Arc::new(config)))
    }

    /// Shakes hands, within the socket's own time-outs. `host` has no port.
    pub fn connect<S: io::Read + io::Write>(&self, host: &str, mut socket: S) -> io::Result<ClientStream<S>> {
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)?;
        let mut connection = ClientConnection::new(self.0.clone(), name).map_err(io::Error::other)?;
        connection.complete_io(&mut socket)?;
        Ok(StreamOwned::new(connection, socket))
    }
}

#[derive(Clone, Debug)]
pub struct Server(pub(crate) Arc<ServerConfig>);

impl Server {
    pub fn new(files: Files) -> Result<Server, Error> {
        let lacking = || Error("Receiving over TLS needs this workstation's own certificate. Name its file.".into());
        let (chain, key) = read_identity(files)?.ok_or_else(lacking)?;
        let verifier: Arc<dyn ClientCertVerifier> = match files.trusted {
            Some(file) => {
                let (named, roots) = read_trusted(file)?;
                let usual = WebPkiClientVerifier::builder_with_provider(roots, provider()).build();
                Arc::new(Named { named, usual: usual.map_err(|cause| unusable(file, cause))? })
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.expect("the provider has them").with_client_cert_verifier(verifier);
        Ok(Server(Arc::new(builder.with_single_cert(chain, key).map_err(unfitting)?)))
    }

    /// Shakes hands, within the socket's own time-outs.
    pub fn accept(&self, mut socket: TcpStream) -> io::Result<ServerStream> {
        let mut connection = ServerConnection::new(self.0.clone()).map_err(io::Error::other)?;
        connection.complete_io(&mut socket)?;
        Ok(StreamOwned::new(connection, socket))
    }
}

/// Cause and remedy, if it was TLS that failed a connection or a read. In TLS 1.3, a client hears that its certificate
/// was refused only at its first read.
pub fn explain(error: &io::Error) -> Option<String> {
    error.get_ref()?.downcast_ref().map(describe)
}

pub(crate) fn describe(error: &rustls::Error) -> String {
    use AlertDescription as Alert;
    use rustls::Error::*;
    match error {
        InvalidCertificate(fault) => format!("The other side's certificate was not accepted. {}", remedy(fault)),
        NoCertificatesPresented => {
            "The other side showed no certificate. Have it show one that is trusted here.".into()
        }
        AlertReceived(
            Alert::CertificateRequired
            | Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnsupportedCertificate
            | Alert::UnknownCA,
        ) => {
            "The other side does not trust this workstation. Name a certificate of its own that the other side accepts."
                .into()
        }
        InvalidMessage(_) => "The other side does not speak TLS on this port. Check the port, or turn TLS off.".into(),
        other => format!(
            "TLS failed ({other}). Check that each side trusts the other's certificate, and offers TLS 1.3, or 1.2 with \
             ECDHE."
        ),
    }
}

fn remedy(fault: &CertificateError) -> &'static str {
    use CertificateError::*;
    match fault {
        fault if is_out_of_date(fault) => "It has expired or is not valid yet: have it renewed, or set the clock.",
        NotValidForName | NotValidForNameContext { .. } => {
            "It does not list this host among its alternative names: use the address that it lists."
        }
        Other(cause) if cause.to_string().contains("UnsupportedCertVersion") => {
            "It is of X.509 version 1: have it issued again as version 3."
        }
        _ => "Name the PEM file of that very certificate, or of the authority that issued it.",
    }
}

fn is_out_of_date(fault: &CertificateError) -> bool {
    use CertificateError::*;
    matches!(fault, Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. })
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

fn unusable(file: &Path, cause: impl ToString) -> Error {
    Error(format!("Cannot use {file:?}: {}. Name a PEM file of certificates.", cause.to_string()))
}

fn unfitting(cause: rustls::Error) -> Error {
    Error(format!(
        "This workstation's certificate and key cannot be used ({cause}). Name an X.509 version 3 certificate, and the \
         key that belongs to it."
    ))
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(file)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is no file, or far too large"));
    }
    let bytes = std::fs::read(file)?;
    // Notepad puts a byte order mark before the first line.
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

fn read_certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let bytes = read(file).map_err(|cause| unusable(file, cause))?;
    let mut certificates: Vec<_> = CertificateDer::pem_slice_iter(&bytes).flatten().collect();
    // Windows exports a certificate in binary form unless it is told otherwise.
    let binary = CertificateDer::from(bytes);
    if certificates.is_empty() && ParsedCertificate::try_from(&binary).is_ok() {
        certificates.push(binary);
    }
    if certificates.is_empty() { Err(unusable(file, "it holds no certificate")) } else { Ok(certificates) }
}

fn read_trusted(file: &Path) -> Result<(Vec<CertificateDer<'static>>, Arc<RootCertStore>), Error> {
    let (named, mut roots) = (read_certificates(file)?, RootCertStore::empty());
    roots.add_parsable_certificates(named.iter().cloned());
    Ok((named, Arc::new(roots)))
}

fn read_identity(files: Files) -> Result<Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>, Error> {
    let Some(certificate) = files.certificate else {
        let alone = Error("A key needs its certificate. Name this workstation's own certificate too.".into());
        return files.key.map_or(Ok(None), |_| Err(alone));
    };
    let (chain, file) = (read_certificates(certificate)?, files.key.unwrap_or(certificate));
    let keyless = |cause: &dyn ToString| {
        Error(format!("Cannot use {file:?}: {}. Name a PEM file with the unencrypted private key.", cause.to_string()))
    };
    let bytes = read(file).map_err(|cause| keyless(&cause))?;
    let key =
        PrivateKeyDer::from_pem_slice(&bytes).map_err(|_| keyless(&"it holds no key, or one under a password"))?;
    Ok(Some((chain, key)))
}

/// Also accepts the very certificates that the user has named. What `openssl req -x509` makes is marked as an authority
/// and has no alternative name, so the web's rules refuse it. The other side must still prove that it holds the key.
#[derive(Debug)]
struct Named<Usual: ?Sized> {
    named: Vec<CertificateDer<'static>>,
    usual: Arc<Usual>,
}

impl<Usual: ?Sized> Named<Usual> {
    /// The usual check looks at the dates before anything else, so no other fault hides an expiry.
    fn excuses(&self, shown: &CertificateDer, error: &rustls::Error) -> bool {
        self.named.iter().any(|named| named == shown)
            && matches!(error, rustls::Error::InvalidCertificate(fault) if !is_out_of_date(fault))
    }
}

macro_rules! signatures_as_usual {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            shown: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            self.usual.verify_tls12_signature(message, shown, signature)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            shown: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            self.usual.verify_tls13_signature(message, shown, signature)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.usual.supported_verify_schemes()
        }
    };
}

impl ServerCertVerifier for Named<WebPkiServerVerifier> {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.usual.verify_server_cert(shown, intermediates, host, ocsp, now) {
            // One that does list hosts is held to them.
            Err(error) if self.excuses(shown, &error) => match verify_server_name(&shown.try_into()?, host) {
                Err(rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                    presented, ..
                })) if presented.is_empty() => Ok(ServerCertVerified::assertion()),
                named => named.map(|()| ServerCertVerified::assertion()),
            },
            verdict => verdict,
        }
    }

    signatures_as_usual!();
}

impl ClientCertVerifier for Named<dyn ClientCertVerifier> {
    /// None, or a sender would withhold a certificate that is named here while its issuer is not.
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        match self.usual.verify_client_cert(shown, intermediates, now) {
            Err(error) if self.excuses(shown, &error) => Ok(ClientCertVerified::assertion()),
            verdict => verdict,
        }
    }

    signatures_as_usual!();
}
