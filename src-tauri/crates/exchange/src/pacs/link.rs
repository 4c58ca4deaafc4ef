//! Whole messages over an association, which carries them in fragments (PS3.8 annex E).

use std::collections::VecDeque;
use std::time::Duration;

use dicom_ul::pdu::{PDataValue, PDataValueType, Pdu, PresentationContextNegotiated, PresentationContextResultReason};
use imaging::MAX_FILE_BYTES;

use super::association::Association;
use super::error::too_large;
use super::message::{Elements, Message, announces_data};
use super::{Error, Result};

/// The most that DCMTK, and so many a PACS, can use.
pub(super) const MAX_PDU_BYTES: u32 = 128 << 10;
const FRAGMENT_HEADER_BYTES: u32 = 6;

type Patience<'a> = dyn FnMut(bool) -> Result<()> + 'a;

pub(super) struct Link {
    association: Box<dyn Association>,
    /// One PDU may hold the end of a message and the start of the next.
    fragments: VecDeque<PDataValue>,
}

impl Link {
    pub fn new(mut association: impl Association + 'static) -> Result<Link> {
        association.socket().set_nodelay(true)?;
        Ok(Link { association: Box::new(association), fragments: VecDeque::new() })
    }

    pub fn accepted(&self) -> impl Iterator<Item = &PresentationContextNegotiated> {
        let contexts = self.association.contexts().iter();
        contexts.filter(|context| context.reason == PresentationContextResultReason::Acceptance)
    }

    pub fn transfer_syntax(&self, context: u8) -> Result<&str> {
        let context = self.accepted().find(|accepted| accepted.id == context);
        let context = context.ok_or_else(|| Error::garbled("it uses a presentation context that was not agreed"))?;
        Ok(context.transfer_syntax.trim_end_matches('\0'))
    }

    pub fn send(&mut self, message: Message) -> Result<()> {
        let context = message.context;
        let (command, data) = message.encode();
        self.send_part(context, PDataValueType::Command, &command)?;
        data.map_or(Ok(()), |data| self.send_part(context, PDataValueType::Data, &data))
    }

    fn send_part(&mut self, presentation_context_id: u8, value_type: PDataValueType, bytes: &[u8]) -> Result<()> {
        let room = self.association.peer_max_pdu_bytes().min(MAX_PDU_BYTES).saturating_sub(FRAGMENT_HEADER_BYTES);
        // A fragment has an even length.
        let mut chunks = bytes.chunks((room as usize & !1).max(2)).peekable();
        while let Some(chunk) = chunks.next() {
            let (value_type, is_last) = (value_type.clone(), chunks.peek().is_none());
            let fragment = PDataValue { presentation_context_id, value_type, is_last, data: chunk.to_vec() };
            self.association.send(&Pdu::PData { data: vec![fragment] })?;
        }
        Ok(())
    }

    /// `None` when the other side has released the association.
    pub fn next(&mut self) -> Result<Option<Message>> {
        self.next_with(&mut |heard| if heard { Ok(()) } else { Err(Error::TimedOut) })
    }

    /// From now on a wait ends after `interval`, so that [`Self::next_with`] can ask whether to go on.
    pub fn poll_every(&mut self, interval: Duration) -> Result<()> {
        Ok(self.association.socket().set_read_timeout(Some(interval))?)
    }

    /// `patience` is called after each wait, with whether anything was heard. Its error ends the waiting.
    pub fn next_with(&mut self, patience: &mut Patience) -> Result<Option<Message>> {
        let Some((context, command)) = self.next_part(PDataValueType::Command, patience)? else { return Ok(None) };
        let command = Elements::decode(&command)?;
        let data = match announces_data(&command) {
            true => Some(self.next_part(PDataValueType::Data, patience)?.ok_or(Error::Lost)?.1),
            false => None,
        };
        Ok(Some(Message { context, command, data }))
    }

    pub fn expect(&mut self) -> Result<Message> {
        self.next()?.ok_or(Error::Lost)
    }

    fn next_part(&mut self, expected: PDataValueType, patience: &mut Patience) -> Result<Option<(u8, Vec<u8>)>> {
        let mut bytes = Vec::new();
        loop {
            while let Some(fragment) = self.fragments.pop_front() {
                if fragment.value_type != expected {
                    return Err(Error::garbled("its fragments are out of order"));
                }
                if (bytes.len() + fragment.data.len()) as u64 > MAX_FILE_BYTES {
                    return Err(too_large());
                }
                bytes.extend(fragment.data);
                if fragment.is_last {
                    return Ok(Some((fragment.presentation_context_id, bytes)));
                }
            }
            let pdu = match self.association.receive().map_err(Error::from) {
                // The association keeps the part of a PDU that has come.
                Err(Error::TimedOut) => None,
                received => Some(received?),
            };
            patience(pdu.is_some())?;
            let Some(pdu) = pdu else { continue };
            match pdu {
                Pdu::PData { data } => self.fragments.extend(data),
                Pdu::ReleaseRQ => {
                    self.association.send(&Pdu::ReleaseRP)?;
                    return Ok(None);
                }
                Pdu::AbortRQ { .. } => return Err(Error::Aborted),
                _ => return Err(Error::garbled("it is not DICOM")),
            }
        }
    }

    /// The request has had its answer, which a failure to say goodbye does not change.
    pub fn release(self) {
        let _ = self.association.release();
    }

    pub fn abort(self) {
        let _ = self.association.abort();
    }
}
