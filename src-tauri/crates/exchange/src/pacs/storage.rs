//! Takes objects in by C-STORE (PS3.4 annex B), whether they were asked for or not.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use dicom_dictionary_std::{tags, uids};
use dicom_object::FileMetaTableBuilder;
use dicom_ul::ServerAssociationOptions;
use dicom_ul::association::server::AccessControl;
use dicom_ul::pdu::{AssociationRJServiceUserReason as Reason, UserIdentity};

use super::link::{Link, MAX_PDU_BYTES};
use super::message::{C_ECHO, C_STORE, Message, SUCCESS};
use super::{AeTitle, Error, Result};
use crate::tls;

/// How long a sender may stay silent.
const IDLE: Duration = Duration::from_secs(60);
/// How long the rest of a TLS greeting may take, once it has begun.
const GREETING: Duration = Duration::from_secs(10);

pub(super) const UNCOMPRESSED: [&str; 2] = [uids::EXPLICIT_VR_LITTLE_ENDIAN, uids::IMPLICIT_VR_LITTLE_ENDIAN];
/// The others that `imaging` decodes.
pub(super) const COMPRESSED: [&str; 10] = [
    uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN,
    uids::JPEG_LOSSLESS_SV1,
    uids::JPEG_LOSSLESS,
    uids::JPEGLS_LOSSLESS,
    uids::JPEG2000_LOSSLESS,
    uids::RLE_LOSSLESS,
    uids::JPEGLS_NEAR_LOSSLESS,
    uids::JPEG2000,
    uids::JPEG_EXTENDED12_BIT,
    uids::JPEG_BASELINE8_BIT,
];

pub struct Arrival {
    /// A whole DICOM file, whose data set is byte for byte what was sent.
    pub file: Vec<u8>,
    /// It says that it is part of a retrieval of ours, so the sender keeps its copy. A C-MOVE need not say so.
    pub requested: bool,
}

/// Each is the status that the sender gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Refusal {
    UnwantedKind = 0x0122,
    NoRoom = 0xA700,
    Unreadable = 0xC000,
}

/// The sender hears of success only when this has returned `Ok`.
pub type Sink<'a> = dyn FnMut(Arrival) -> Result<(), Refusal> + 'a;

/// Serves one association to its end, if it calls `title` and comes from one of `callers`.
pub fn receive(
    stream: TcpStream,
    tls: Option<&tls::Server>,
    title: &AeTitle,
    callers: &[AeTitle],
    sink: &mut Sink,
) -> Result<()> {
    const UNRECOGNISED_OPERATION: u16 = 0x0211;
    if !await_greeting(&stream, tls.is_some())? {
        return Ok(());
    }
    let options = ServerAssociationOptions::new()
        .ae_access_control(Listed(callers))
        .ae_title(title.as_str())
        // Every kind of object, since a PACS may give up a whole C-MOVE over one that it cannot deliver.
        .promiscuous(true)
        .max_pdu_length(MAX_PDU_BYTES)
        .read_timeout(IDLE)
        .write_timeout(IDLE);
    let options = UNCOMPRESSED.into_iter().chain(COMPRESSED).fold(options, |all, one| all.with_transfer_syntax(one));
    let mut link = match tls {
        None => Link::new(options.establish(stream)?)?,
        Some(tls) => Link::new(options.tls_config(tls.0.clone()).establish_tls(stream)?)?,
    };
    while let Some(message) = link.next()? {
        match message.field() {
            C_ECHO => link.send(message.response(SUCCESS))?,
            C_STORE => {
                let requested = message.command.text(tags::MOVE_ORIGINATOR_APPLICATION_ENTITY_TITLE) == title.as_str();
                take(&mut link, message, requested, sink)?;
            }
            _ => link.send(message.response(UNRECOGNISED_OPERATION))?,
        }
    }
    Ok(())
}

/// Says whether the sender has spoken, which a monitor that only tries the port does not. Nothing is consumed.
///
/// dicom-ul 0.10.1 loops for ever on a connection that ends before a whole TLS greeting, even where TLS is off. So it
/// gets only those that begin as they should.
fn await_greeting(stream: &TcpStream, expects_tls: bool) -> Result<bool> {
    const ASSOCIATE_REQUEST: u8 = 0x01;
    const TLS_HANDSHAKE: u8 = 0x16;
    stream.set_read_timeout(Some(IDLE))?;
    let (mut buffer, mut begun) = (vec![0; 1 << 16], None);
    loop {
        let length = stream.peek(&mut buffer)?;
        let mut said = &buffer[..length];
        match (said.first(), expects_tls) {
            (None, _) => return Ok(false),
            (Some(&ASSOCIATE_REQUEST), false) => return Ok(true),
            (Some(&ASSOCIATE_REQUEST), true) => {
                return Err(Error::Tls("The sender does not use TLS. Turn it on there, or off here.".into()));
            }
            (Some(&TLS_HANDSHAKE), false) => {
                return Err(Error::Tls("The sender speaks TLS on this port. Turn it on here, or off there.".into()));
            }
            (Some(&TLS_HANDSHAKE), true) => {}
            (Some(_), _) => return Err(Error::garbled("it is not DICOM")),
        }
        let mut trial = rustls::server::Acceptor::default();
        while trial.read_tls(&mut said)? > 0 {
            if !matches!(trial.accept(), Ok(None)) {
                return Ok(true);
            }
        }
        if begun.get_or_insert_with(Instant::now).elapsed() > GREETING {
            return Err(Error::TimedOut);
        }
        // A peek does not wait while anything is unread.
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Answers one C-STORE request.
pub(super) fn take(link: &mut Link, mut request: Message, requested: bool, sink: &mut Sink) -> Result<()> {
    let meta = FileMetaTableBuilder::new()
        .media_storage_sop_class_uid(request.command.text(tags::AFFECTED_SOP_CLASS_UID))
        .media_storage_sop_instance_uid(request.command.text(tags::AFFECTED_SOP_INSTANCE_UID))
        .transfer_syntax(link.transfer_syntax(request.context)?);
    let mut file = [&[0; 128][..], b"DICM"].concat();
    meta.build().and_then(|meta| meta.write(&mut file)).map_err(Error::garbled)?;
    file.append(&mut request.data.take().unwrap_or_default());
    let status = sink(Arrival { file, requested }).map_or_else(|refusal| refusal as u16, |()| SUCCESS);
    link.send(request.response(status))
}

struct Listed<'a>(&'a [AeTitle]);

impl AccessControl for Listed<'_> {
    fn check_access(&self, own: &str, calling: &str, called: &str, _: Option<&UserIdentity>) -> Result<(), Reason> {
        if !self.0.iter().any(|listed| listed.as_str() == calling) {
            return Err(Reason::CallingAETitleNotRecognized);
        }
        if called == own { Ok(()) } else { Err(Reason::CalledAETitleNotRecognized) }
    }
}
