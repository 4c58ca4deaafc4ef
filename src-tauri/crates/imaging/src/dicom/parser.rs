//! Splits a data set into elements (PS3.5 7) that borrow the file's bytes.
//!
//! dicom-rs decodes each element's header. Its object reader is not used: it allocates whatever length a file
//! declares, recurses without bound, and decodes text before we can apply ISO 2022 escapes.

use dicom_core::header::DataElementHeader;
use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags;
use dicom_encoding::decode::explicit_be::ExplicitVRBigEndianDecoder;
use dicom_encoding::decode::{Decode, default_reader, file_header_decoder};

use super::charset::Charset;
use super::data_set::{DataSet, Element, Value, dictionary_vr};
use crate::limits::{MAX_ATTRIBUTES, MAX_NESTING};
use crate::{Error, Limit};

pub(super) const PREAMBLE_BYTES: usize = 128;
pub(super) const PREFIX: &[u8] = b"DICM";
const IMAGE_PIXEL_GROUP: u16 = 0x0028;
const ITEM: Tag = Tag(0xFFFE, 0xE000);
const ITEM_END: Tag = Tag(0xFFFE, 0xE00D);
const SEQUENCE_END: Tag = Tag(0xFFFE, 0xE0DD);

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Implicit,
    Explicit,
    ExplicitBigEndian,
}

impl Encoding {
    /// Judged from the first element, since a file header may be missing or may name the wrong transfer syntax.
    fn of(bytes: &[u8]) -> Self {
        match *bytes {
            [_, _, _, _, first, second, ..] if VR::from_binary([first, second]).is_none() => Self::Implicit,
            [0, 1..=0x28, ..] => Self::ExplicitBigEndian,
            _ => Self::Explicit,
        }
    }

    fn header(self, bytes: &mut &[u8]) -> Result<DataElementHeader, Error> {
        let decoded = match self {
            Self::Implicit => default_reader().decode_header(bytes),
            Self::Explicit => file_header_decoder().decode_header(bytes),
            Self::ExplicitBigEndian => ExplicitVRBigEndianDecoder::default().decode_header(bytes),
        };
        decoded.map(|(header, _)| header).map_err(|_| Error::Truncated)
    }
}

/// Where the elements start, if this is DICOM: after the prefix, or at once in a bare data set.
pub(crate) fn first_element(bytes: &[u8]) -> Option<usize> {
    let prefixed = |at: &usize| bytes.get(*at..).is_some_and(|rest| rest.starts_with(PREFIX));
    if let Some(at) = [PREAMBLE_BYTES, 0].into_iter().find(prefixed) {
        return Some(at + PREFIX.len());
    }
    // Tags ascend, so a data set that has a SOP Instance UID opens with a short element no later than that.
    let first = Encoding::of(bytes).header(&mut &*bytes).ok()?;
    (matches!(first.tag.group(), 0x0002 | 0x0008) && first.tag.element() <= 0x0018 && first.len.0 <= 256).then_some(0)
}

/// The elements of group 2, and what follows them. The group's declared length is often wrong, so it is not used.
pub(super) fn file_meta(mut bytes: &[u8]) -> Result<(DataSet<'_>, &[u8]), Error> {
    let scope = Scope::root(bytes);
    let mut parser = Parser::default();
    let mut meta = scope.data_set();
    while bytes.starts_with(&[2, 0]) {
        let header = parser.header(&mut bytes, scope)?;
        meta.elements.push(parser.element(header, &mut bytes, scope)?);
    }
    Ok((meta, bytes))
}

pub(super) fn data_set(mut bytes: &[u8]) -> Result<DataSet<'_>, Error> {
    let scope = Scope::root(bytes);
    Parser::default().data_set(&mut bytes, scope)
}

/// What a nested data set inherits.
#[derive(Clone, Copy)]
struct Scope {
    encoding: Encoding,
    charset: Charset,
    depth: usize,
}

impl Scope {
    fn root(bytes: &[u8]) -> Self {
        Self { encoding: Encoding::of(bytes), charset: Charset::default(), depth: 0 }
    }

    fn data_set<'a>(self) -> DataSet<'a> {
        DataSet {
            elements: Vec::new(),
            charset: self.charset,
            big_endian: self.encoding == Encoding::ExplicitBigEndian,
        }
    }
}

#[derive(Default)]
struct Parser {
    headers_read: usize,
}

impl Parser {
    fn header(&mut self, bytes: &mut &[u8], scope: Scope) -> Result<DataElementHeader, Error> {
        self.headers_read += 1;
        if self.headers_read > MAX_ATTRIBUTES {
            return Err(Error::PastLimit(Limit::Attributes));
        }
        scope.encoding.header(bytes)
    }

    /// Reads to the end of `bytes`, to an item delimiter, or to the end of the image's pixels.
    fn data_set<'a>(&mut self, bytes: &mut &'a [u8], mut scope: Scope) -> Result<DataSet<'a>, Error> {
        let mut data_set = scope.data_set();
        let mut has_charset = false;
        while !bytes.is_empty() {
            let header = self.header(bytes, scope)?;
            if header.tag == ITEM_END {
                break;
            }
            let element = self.element(header, bytes, scope)?;
            data_set.elements.push(element);
            if header.tag == tags::SPECIFIC_CHARACTER_SET && !has_charset {
                has_charset = true;
                scope.charset = Charset::named(&data_set.texts(header.tag));
                data_set.charset = scope.charset;
            }
            // Only padding, signatures and, often enough, junk follow the pixels.
            if header.tag == tags::PIXEL_DATA && scope.depth == 0 {
                break;
            }
        }
        Ok(data_set)
    }

    fn element<'a>(
        &mut self,
        header: DataElementHeader,
        bytes: &mut &'a [u8],
        scope: Scope,
    ) -> Result<Element<'a>, Error> {
        let DataElementHeader { tag, vr, len } = header;
        // An archive that does not know an attribute passes it on as UN, encoded as implicit VR (PS3.5 6.2.2).
        let (vr, inner) = match vr {
            VR::UN => (dictionary_vr(tag), Scope { encoding: Encoding::Implicit, ..scope }),
            _ => (vr, scope),
        };
        let value = match len.get() {
            None if tag == tags::PIXEL_DATA => Value::Fragments(self.fragments(bytes, scope)?),
            None => Value::Items(self.items(bytes, inner)?),
            Some(length) if vr == VR::SQ => {
                let content = take(bytes, length)?;
                match self.items(&mut &*content, inner) {
                    // Its end is known, so a broken sequence can be passed over unless it says how pixels look.
                    Err(Error::Truncated | Error::Damaged(_)) if tag.group() != IMAGE_PIXEL_GROUP => {
                        return Ok(Element { tag, vr: VR::UN, value: Value::Bytes(content) });
                    }
                    items => Value::Items(items?),
                }
            }
            Some(length) => Value::Bytes(take(bytes, length)?),
        };
        Ok(Element { tag, vr, value })
    }

    fn items<'a>(&mut self, bytes: &mut &'a [u8], scope: Scope) -> Result<Vec<DataSet<'a>>, Error> {
        if scope.depth >= MAX_NESTING {
            return Err(Error::PastLimit(Limit::Nesting));
        }
        let mut items = Vec::new();
        while let Some(header) = self.item_header(bytes, scope)? {
            // Writers mix implicit and explicit VR within sequences.
            let encoding = match (scope.encoding, Encoding::of(bytes)) {
                (Encoding::Explicit, Encoding::Implicit) => Encoding::Implicit,
                (Encoding::Implicit, Encoding::Explicit) => Encoding::Explicit,
                (inherited, _) => inherited,
            };
            let inner = Scope { encoding, depth: scope.depth + 1, ..scope };
            items.push(match header.len.get() {
                Some(length) => self.data_set(&mut take(bytes, length)?, inner)?,
                None => self.data_set(bytes, inner)?,
            });
        }
        Ok(items)
    }

    /// The fragments of encapsulated pixels, after the offset table (PS3.5 A.4).
    fn fragments<'a>(&mut self, bytes: &mut &'a [u8], scope: Scope) -> Result<Vec<&'a [u8]>, Error> {
        let mut items = Vec::new();
        while let Some(header) = self.item_header(bytes, scope)? {
            items.push(take(bytes, header.len.0)?);
        }
        Ok(items.into_iter().skip(1).collect())
    }

    /// `None` at the end of the sequence.
    fn item_header(&mut self, bytes: &mut &[u8], scope: Scope) -> Result<Option<DataElementHeader>, Error> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let header = self.header(bytes, scope)?;
        match header.tag {
            ITEM => Ok(Some(header)),
            SEQUENCE_END => Ok(None),
            tag => Err(Error::damaged(format!("a sequence holds {tag} where an item should be"))),
        }
    }
}

fn take<'a>(bytes: &mut &'a [u8], length: u32) -> Result<&'a [u8], Error> {
    bytes.split_off(..length as usize).ok_or(Error::Truncated)
}
