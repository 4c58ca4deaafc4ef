//! One face for dicom-ul's four kinds of association: asked for or accepted, and plain or over TLS.

use std::net::TcpStream;

use dicom_ul::association::{Error, SyncAssociation};
use dicom_ul::pdu::{Pdu, PresentationContextNegotiated};
use dicom_ul::{ClientAssociation, ServerAssociation};

use crate::tls::{ClientStream, ServerStream};

pub(super) trait Association {
    fn socket(&mut self) -> &TcpStream;
    fn contexts(&self) -> &[PresentationContextNegotiated];
    fn peer_max_pdu_bytes(&self) -> u32;
    fn send(&mut self, pdu: &Pdu) -> Result<(), Error>;
    fn receive(&mut self) -> Result<Pdu, Error>;
    fn release(self: Box<Self>) -> Result<(), Error>;
    fn abort(self: Box<Self>) -> Result<(), Error>;
}

macro_rules! association {
    ($kind:ty $(, $socket:ident)?) => {
        impl Association for $kind {
            fn socket(&mut self) -> &TcpStream {
                SyncAssociation::inner_stream(self)$(.$socket())?
            }

            fn contexts(&self) -> &[PresentationContextNegotiated] {
                dicom_ul::association::Association::presentation_contexts(self)
            }

            fn peer_max_pdu_bytes(&self) -> u32 {
                dicom_ul::association::Association::peer_max_pdu_length(self)
            }

            fn send(&mut self, pdu: &Pdu) -> Result<(), Error> {
                SyncAssociation::send(self, pdu)
            }

            fn receive(&mut self) -> Result<Pdu, Error> {
                SyncAssociation::receive(self)
            }

            fn release(self: Box<Self>) -> Result<(), Error> {
                SyncAssociation::release(*self)
            }

            fn abort(self: Box<Self>) -> Result<(), Error> {
                SyncAssociation::abort(*self)
            }
        }
    };
}

association!(ClientAssociation<TcpStream>);
association!(ClientAssociation<ClientStream>, get_ref);
association!(ServerAssociation<TcpStream>);
association!(ServerAssociation<ServerStream>, get_ref);
