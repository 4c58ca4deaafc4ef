//! TensorBoard's event files: TFRecords, each of which holds one `Event` of its `event.proto`.

use std::time::SystemTime;

const CRC32C: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);

// Each field's key: its number times eight, plus its wire type.
const EVENT_WALL_TIME: u8 = 1 << 3 | 1;
const EVENT_STEP: u8 = 2 << 3;
const EVENT_FILE_VERSION: u8 = 3 << 3 | 2;
const EVENT_SUMMARY: u8 = 5 << 3 | 2;
const SUMMARY_VALUE: u8 = 1 << 3 | 2;
const VALUE_TAG: u8 = 1 << 3 | 2;
const VALUE_SIMPLE: u8 = 2 << 3 | 5;

/// The record that a file starts with.
pub fn header() -> Vec<u8> {
    record(0, &nested(EVENT_FILE_VERSION, b"brain.Event:2"))
}

/// The record of one step's numbers, each under its tag.
pub fn scalars(step: u64, numbers: &[(String, f64)]) -> Vec<u8> {
    let value = |(tag, number): &(String, f64)| {
        let fields =
            [&nested(VALUE_TAG, tag.as_bytes())[..], &[VALUE_SIMPLE], &(*number as f32).to_le_bytes()].concat();
        nested(SUMMARY_VALUE, &fields)
    };
    record(step, &nested(EVENT_SUMMARY, &numbers.iter().flat_map(value).collect::<Vec<_>>()))
}

fn record(step: u64, content: &[u8]) -> Vec<u8> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let event = [&[EVENT_WALL_TIME][..], &now.to_le_bytes(), &[EVENT_STEP], &varint(step), content].concat();
    let length = (event.len() as u64).to_le_bytes();
    [&length[..], &checksum(&length), &event, &checksum(&event)].concat()
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    CRC32C.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

fn nested(key: u8, bytes: &[u8]) -> Vec<u8> {
    [&[key][..], &varint(bytes.len() as u64), bytes].concat()
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
