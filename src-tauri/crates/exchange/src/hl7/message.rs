//! Reads a message as senders really write it. `hl7-parser` takes it apart.

use encoding_rs::{Encoding, WINDOWS_1252};
use hl7_parser::message::{Field, Repeat, Separators};
use sha2::{Digest, Sha256};

use super::{Condition, Header, Refusal, Segment, Value, charset};

/// Each costs several hundred bytes to parse.
const MAX_DELIMITERS: usize = 50_000;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Debug)]
pub struct Message {
    pub header: Header,
    /// Those after the header.
    pub(super) segments: Vec<Segment>,
}

impl Message {
    pub fn read(bytes: &[u8]) -> Result<Message, Refusal> {
        let bytes = trimmed(bytes);
        let provisional = first_segment(bytes, WINDOWS_1252)?;
        let declared = Vec::from_iter(provisional.repetitions(18).iter().map(|name| name.component(1)));
        let encoding = charset::encoding(&declared, bytes)?;
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
        let text = text.ok_or_else(|| malformed("The message is not in the character set that MSH-18 names."))?;
        let mut segments = parse(&text, encoding)?;
        let header = Header(segments.remove(0));
        if segments.iter().any(|segment| segment.name == "MSH") {
            return Err(malformed("One frame holds several messages. Send each in a frame of its own."));
        }
        Ok(Message { header, segments })
    }

    /// The same for a message that is sent again, even with a new time in its header.
    pub fn digest(&self) -> String {
        let header = [3, 4, 9, 10]
            .into_iter()
            .fold(Segment::new("MSH"), |kept, field| kept.with(field, self.header.0.value(field).clone()));
        let text: String = [&header].into_iter().chain(&self.segments).map(Segment::to_string).collect();
        Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub(super) fn segment(&self, name: &str) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.name == name)
    }
}

impl Header {
    /// As much as can be read of a message that will be refused.
    pub fn of(bytes: &[u8]) -> Header {
        let bytes = trimmed(bytes);
        let encoding = charset::encoding(&[], bytes).unwrap_or(WINDOWS_1252);
        Header(first_segment(bytes, encoding).unwrap_or_default())
    }
}

fn malformed(cause: impl Into<String>) -> Refusal {
    Refusal::new(Condition::Malformed, cause)
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii()
}

fn first_segment(bytes: &[u8], encoding: &'static Encoding) -> Result<Segment, Refusal> {
    let line = &bytes[..memchr::memchr2(b'\r', b'\n', bytes).unwrap_or(bytes.len())];
    Ok(parse(&encoding.decode_without_bom_handling(line).0, encoding)?.remove(0))
}

/// The first segment is the header.
fn parse(text: &str, encoding: &'static Encoding) -> Result<Vec<Segment>, Refusal> {
    let text = normalised(text)?;
    let delimiters = &text.as_bytes()[3..8];
    if text.bytes().filter(|byte| delimiters.contains(byte)).count() > MAX_DELIMITERS {
        return Err(malformed(format!("The message has more than {MAX_DELIMITERS} fields and components.")));
    }
    let parsed = hl7_parser::Message::parse(&text).map_err(|_| malformed("The MSH segment cannot be read."))?;
    // The parser stops without an error at what is no segment.
    if parsed.raw_value().len() < text.len() {
        let number = parsed.segments.len() + 1;
        return Err(malformed(format!("Segment {number} does not begin with a segment's name.")));
    }
    let value = |repeat: &Repeat<'_>| {
        let components = repeat.components.iter().map(|component| {
            component.subcomponents.iter().map(|part| unescaped(part.value, &parsed.separators, encoding)).collect()
        });
        Value(components.collect())
    };
    let field = |field: &Field<'_>| field.repeats.iter().map(value).collect();
    let segments = parsed.segments.iter();
    Ok(segments.map(|it| Segment { name: it.name.to_owned(), fields: it.fields.iter().map(field).collect() }).collect())
}

/// Ends each segment but the last with one carriage return. A line feed that no segment follows stays text.
fn normalised(text: &str) -> Result<String, Refusal> {
    let rest = text.strip_prefix("MSH").ok_or_else(|| malformed("The message does not begin with an MSH segment."))?;
    let unusable = || malformed("MSH-1 and MSH-2 must give five different delimiters.");
    let field = rest.chars().next().filter(char::is_ascii_punctuation).ok_or_else(unusable)?;
    let (others, rest) = rest[1..].split_once(field).ok_or_else(unusable)?;
    let is_usable = |(at, letter): (usize, char)| letter.is_ascii_punctuation() && others.find(letter) == Some(at);
    if !(4..=5).contains(&others.len()) || !others.char_indices().all(is_usable) {
        return Err(unusable());
    }
    let is_name = |name: &str| name.len() == 3 && name.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    // Version 2.7 added a fifth, for truncation, which the parser would take for a field.
    let mut normal = format!("MSH{field}{}{field}", &others[..4]);
    for (number, piece) in rest.split('\r').enumerate() {
        for (within, line) in piece.split('\n').filter(|line| !line.trim().is_empty()).enumerate() {
            let begins_segment = within == 0 || line.split_once(field).is_some_and(|(name, _)| is_name(name));
            if (number, within) != (0, 0) {
                normal.push(if begins_segment { '\r' } else { '\n' });
            }
            normal.push_str(line);
            normal.extend((begins_segment && is_name(line)).then_some(field));
        }
    }
    Ok(normal)
}

/// The parser's own decoder knows no hexadecimal escapes, and miscounts in text that is not ASCII.
fn unescaped(mut raw: &str, delimiters: &Separators, encoding: &'static Encoding) -> String {
    let mut text = String::with_capacity(raw.len());
    while let Some((before, after)) = raw.split_once(delimiters.escape) {
        text.push_str(before);
        let sequence = after.split_once(delimiters.escape);
        let known = sequence.and_then(|(code, rest)| Some((meaning(code, delimiters, encoding)?, rest)));
        // A stray backslash is text.
        let (meaning, rest) = known.unwrap_or_else(|| (delimiters.escape.into(), after));
        text.push_str(&meaning);
        raw = rest;
    }
    text + raw
}

fn meaning(code: &str, delimiters: &Separators, encoding: &'static Encoding) -> Option<String> {
    Some(match code {
        "F" => delimiters.field.into(),
        "S" => delimiters.component.into(),
        "T" => delimiters.subcomponent.into(),
        "R" => delimiters.repetition.into(),
        "E" => delimiters.escape.into(),
        "P" => "#".into(),
        // Highlighting and layout.
        "H" | "N" | ".fi" | ".nf" => String::new(),
        _ if [".br", ".sp", ".ce"].iter().any(|command| code.starts_with(command)) => "\n".into(),
        _ if [".in", ".ti", ".sk"].iter().any(|command| code.starts_with(command)) => " ".into(),
        _ => {
            let digits = code.strip_prefix('X').filter(|digits| !digits.is_empty())?;
            let pairs = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
            let bytes: Vec<u8> = pairs.collect::<Option<_>>()?;
            // A sender that declares no set may mean Latin-1.
            let decoded = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
            decoded.unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(&bytes).0).into_owned()
        }
    })
}
