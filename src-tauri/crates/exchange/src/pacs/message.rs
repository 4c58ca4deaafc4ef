//! DIMSE command sets (PS3.7 9.3 and annex E).

use std::collections::BTreeMap;

use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::{Error, Result};

pub(super) const C_STORE: u16 = 0x0001;
pub(super) const C_GET: u16 = 0x0010;
pub(super) const C_FIND: u16 = 0x0020;
pub(super) const C_MOVE: u16 = 0x0021;
pub(super) const C_ECHO: u16 = 0x0030;
const C_CANCEL: u16 = 0x0FFF;
/// Set in the command field of every response.
const RESPONSE: u16 = 0x8000;
const NO_DATA_SET: u16 = 0x0101;
/// No association has two of our requests.
const MESSAGE_ID: u16 = 1;

pub(super) const UTF_8: &str = "ISO_IR 192";

pub(super) const SUCCESS: u16 = 0x0000;
pub(super) const DUPLICATE_INSTANCE: u16 = 0x0111;
pub(super) const CANCELLED: u16 = 0xFE00;

pub(super) fn is_pending(status: u16) -> bool {
    matches!(status, 0xFF00 | 0xFF01)
}

pub(super) fn is_warning(status: u16) -> bool {
    matches!(status, 0x0001 | 0x0107 | 0x0116 | 0xB000..=0xBFFF)
}

/// Flat elements in implicit VR little endian, as every command set and each of our queries is. dicom-rs's object
/// reader is not used for them, since it allocates whatever length the other side declares.
#[derive(Default)]
pub(super) struct Elements(BTreeMap<Tag, Vec<u8>>);

impl Elements {
    pub fn with_number(mut self, tag: Tag, number: u16) -> Elements {
        self.0.insert(tag, number.to_le_bytes().into());
        self
    }

    pub fn with_text(self, tag: Tag, text: &str) -> Elements {
        self.with_padded(tag, text, b' ')
    }

    pub fn with_uid(self, tag: Tag, uid: &str) -> Elements {
        self.with_padded(tag, uid, 0)
    }

    fn with_padded(mut self, tag: Tag, text: &str, padding: u8) -> Elements {
        let mut value = text.as_bytes().to_vec();
        value.resize(value.len().next_multiple_of(2), padding);
        self.0.insert(tag, value);
        self
    }

    pub fn number(&self, tag: Tag) -> Option<u16> {
        self.0.get(&tag)?.first_chunk().copied().map(u16::from_le_bytes)
    }

    /// Empty when absent.
    pub fn text(&self, tag: Tag) -> &str {
        self.0.get(&tag).and_then(|value| str::from_utf8(value).ok()).unwrap_or_default().trim_matches([' ', '\0'])
    }

    pub fn encode(&self) -> Vec<u8> {
        let encode = |(Tag(group, element), value): (&Tag, &Vec<u8>)| {
            [&group.to_le_bytes()[..], &element.to_le_bytes(), &(value.len() as u32).to_le_bytes(), value].concat()
        };
        self.0.iter().flat_map(encode).collect()
    }

    pub fn decode(mut bytes: &[u8]) -> Result<Elements> {
        let mut elements = BTreeMap::new();
        while let Some((&[g0, g1, e0, e1, length @ ..], rest)) = bytes.split_first_chunk::<8>() {
            let split = rest.split_at_checked(u32::from_le_bytes(length) as usize);
            let (value, rest) = split.ok_or_else(|| Error::garbled("a command is cut short"))?;
            elements.insert(Tag(u16::from_le_bytes([g0, g1]), u16::from_le_bytes([e0, e1])), value.to_vec());
            bytes = rest;
        }
        Ok(Elements(elements))
    }
}

pub(super) struct Message {
    pub context: u8,
    pub command: Elements,
    pub data: Option<Vec<u8>>,
}

impl Message {
    pub fn request(context: u8, field: u16, class: &str, data: Option<Vec<u8>>) -> Message {
        const MEDIUM: u16 = 0;
        let command = Elements::default()
            .with_uid(tags::AFFECTED_SOP_CLASS_UID, class)
            .with_number(tags::COMMAND_FIELD, field)
            .with_number(tags::MESSAGE_ID, MESSAGE_ID);
        let command = if field == C_ECHO { command } else { command.with_number(tags::PRIORITY, MEDIUM) };
        Message { context, command, data }
    }

    /// Of our one request on `context`.
    pub fn cancellation(context: u8) -> Message {
        let command = Elements::default()
            .with_number(tags::COMMAND_FIELD, C_CANCEL)
            .with_number(tags::MESSAGE_ID_BEING_RESPONDED_TO, MESSAGE_ID);
        Message { context, command, data: None }
    }

    pub fn response(&self, status: u16) -> Message {
        let mut command = Elements::default()
            .with_number(tags::COMMAND_FIELD, self.field() | RESPONSE)
            .with_number(tags::MESSAGE_ID_BEING_RESPONDED_TO, self.command.number(tags::MESSAGE_ID).unwrap_or_default())
            .with_number(tags::STATUS, status);
        for tag in [tags::AFFECTED_SOP_CLASS_UID, tags::AFFECTED_SOP_INSTANCE_UID] {
            if !self.command.text(tag).is_empty() {
                command = command.with_uid(tag, self.command.text(tag));
            }
        }
        Message { context: self.context, command, data: None }
    }

    pub fn field(&self) -> u16 {
        self.command.number(tags::COMMAND_FIELD).unwrap_or_default()
    }

    /// Of a response to the request `field`.
    pub fn status(&self, field: u16) -> Result<u16> {
        let status = self.command.number(tags::STATUS).filter(|_| self.field() == field | RESPONSE);
        status.ok_or_else(|| Error::garbled("it answers another request"))
    }

    /// The command set, with the two elements that follow from the rest, and the data set.
    pub fn encode(self) -> (Vec<u8>, Option<Vec<u8>>) {
        let data_set_type = if self.data.is_some() { 0 } else { NO_DATA_SET };
        let mut command = self.command.with_number(tags::COMMAND_DATA_SET_TYPE, data_set_type);
        let length = command.encode().len() as u32;
        command.0.insert(tags::COMMAND_GROUP_LENGTH, length.to_le_bytes().into());
        (command.encode(), self.data)
    }
}

pub(super) fn announces_data(command: &Elements) -> bool {
    command.number(tags::COMMAND_DATA_SET_TYPE).is_some_and(|kind| kind != NO_DATA_SET)
}
