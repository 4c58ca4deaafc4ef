use std::io;
use std::iter::successors;

use dicom_ul::association::Error as LinkError;

use crate::tls;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// No message quotes what a web server said, which may echo the request's credentials.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("The server cannot be reached ({0}). Check its address, and that it is running.")]
    Unreachable(String),
    #[error("The server did not answer in time. Try again, or give it a longer time-out.")]
    TimedOut,
    #[error("The fetch was cancelled. What had come is kept, and fetching again adds the rest.")]
    Cancelled,
    #[error("The connection was lost halfway. Try again when the server is back.")]
    Lost,
    #[error(
        "The server hung up before it answered. Check whether it wants TLS on this port, and a certificate from us."
    )]
    HungUp,
    #[error("The association was refused ({0}). Check that each side lists the other's AE title.")]
    Rejected(String),
    #[error("The server aborted the association. Check that it lists this workstation's AE title for this service.")]
    Aborted,
    #[error("The server does not offer {0}. Ask its administrator to turn that on, or use another protocol.")]
    NotOffered(&'static str),
    #[error("{0}")]
    Tls(String),
    #[error("The server did not let us in (HTTP {0}). Enter its credentials again.")]
    Unauthorised(u16),
    #[error("The server answered HTTP {0}. {remedy}", remedy = http_remedy(*.0))]
    Http(u16),
    #[error("The server failed the request (status {0:04X}). {remedy}", remedy = status_remedy(*.0))]
    Status(u16),
    #[error("{0} of the study's objects did not come. Fetch it again, or by another protocol.")]
    Incomplete(usize),
    #[error("The other side's message makes no sense ({0}). Check the address and the port.")]
    Garbled(String),
}

impl Error {
    /// The next request to this server would fail in the same way.
    pub fn is_about_the_server(&self) -> bool {
        use Error::*;
        matches!(self, Unreachable(_) | TimedOut | Rejected(_) | Tls(_) | Unauthorised(_))
    }

    pub(super) fn garbled(cause: impl ToString) -> Error {
        Error::Garbled(cause.to_string())
    }
}

fn http_remedy(status: u16) -> &'static str {
    match status {
        300..=399 => "Redirects are not followed: enter the address that it leads to.",
        404 => "Check that the address is its DICOMweb root, such as https://host/dicom-web.",
        500.. => "Try again later.",
        _ => "Its log says why.",
    }
}

/// PS3.4 B.2.3 and C.4.
fn status_remedy(status: u16) -> &'static str {
    match status {
        0x0122 => "It does not take this kind of object: ask its administrator to allow it.",
        0x0124 => "Ask its administrator to allow this workstation's AE title.",
        0xA700..=0xA7FF => "It is out of space or overloaded: try again later.",
        0xA801 => "Ask its administrator to list this workstation's AE title, address and port as a destination.",
        _ => "Its log says why.",
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        match ureq::Error::from(error) {
            ureq::Error::Io(error) => from_socket(&error),
            other => other.into(),
        }
    }
}

fn from_socket(error: &io::Error) -> Error {
    use io::ErrorKind::*;
    if let Some(explained) = tls::explain(error) {
        return Error::Tls(explained);
    }
    match error.kind() {
        TimedOut | WouldBlock => Error::TimedOut,
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => Error::Lost,
        InvalidData => Error::garbled(error),
        _ => Error::Unreachable(error.to_string()),
    }
}

impl From<ureq::Error> for Error {
    fn from(error: ureq::Error) -> Error {
        match error {
            ureq::Error::Io(error) => from_socket(&error),
            ureq::Error::Timeout(_) => Error::TimedOut,
            ureq::Error::Protocol(_) => Error::garbled("it is not HTTP"),
            ureq::Error::BodyExceedsLimit(_) => too_large(),
            other => Error::Unreachable(other.to_string()),
        }
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Error {
        let causes = successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        if let Some(cause) = causes.filter_map(|cause| cause.downcast_ref()).next() {
            return from_socket(cause);
        }
        match error {
            LinkError::Rejected { association_rj, .. } => Error::Rejected(association_rj.source.to_string()),
            LinkError::TlsConnection { source, .. } => Error::Tls(tls::describe(&source)),
            LinkError::ConnectionClosed { .. } => Error::Lost,
            LinkError::UnexpectedPdu { pdu, .. } if matches!(*pdu, dicom_ul::Pdu::AbortRQ { .. }) => Error::Aborted,
            _ => Error::garbled("it is not DICOM"),
        }
    }
}

pub(super) fn too_large() -> Error {
    Error::Invalid(imaging::Limit::FileSize.to_string())
}
