//! Takes objects in by C-STORE (PS3.4 annex B), whether they were asked for or not.

use std::net::TcpStream;
use std::time::Duration;

use dicom_dictionary_std::{tags, uids};
use dicom_object::FileMetaTableBuilder;
use dicom_ul::ServerAssociationOptions;
use dicom_ul::association::SyncAssociation;
use dicom_ul::association::server::AccessControl;
use dicom_ul::pdu::{AssociationRJServiceUserReason as Reason, UserIdentity};

use super::link::{Link, MAX_PDU_BYTES};
use super::message::{C_ECHO, C_STORE, Message, SUCCESS};
use super::{AeTitle, Error, Result};

/// How long a sender may stay silent.
const IDLE: Duration = Duration::from_secs(60);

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
pub fn receive(stream: TcpStream, title: &AeTitle, callers: &[AeTitle], sink: &mut Sink) -> Result<()> {
    const UNRECOGNISED_OPERATION: u16 = 0x0211;
    let options = ServerAssociationOptions::new()
        .ae_access_control(Listed(callers))
        .ae_title(title.as_str())
        // Every kind of object, since a PACS may give up a whole C-MOVE over one that it cannot deliver.
        .promiscuous(true)
        .max_pdu_length(MAX_PDU_BYTES)
        .read_timeout(IDLE)
        .write_timeout(IDLE);
    let options = UNCOMPRESSED.into_iter().chain(COMPRESSED).fold(options, |all, one| all.with_transfer_syntax(one));
    let mut link = Link::new(options.establish(stream)?)?;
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

/// Answers one C-STORE request.
pub(super) fn take<A>(link: &mut Link<A>, mut request: Message, requested: bool, sink: &mut Sink) -> Result<()>
where
    A: SyncAssociation<TcpStream>,
{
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
