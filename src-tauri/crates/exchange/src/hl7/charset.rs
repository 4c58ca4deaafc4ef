//! The character sets of MSH-18 (HL7 table 0211).

use encoding_rs::{BIG5, EUC_KR, Encoding, GB18030, ISO_2022_JP, SHIFT_JIS, UTF_8, WINDOWS_1252};

use super::{Condition, Refusal};

/// The encoding of a message whose MSH-18 has these repetitions.
pub(super) fn encoding(declared: &[&str], bytes: &[u8]) -> Result<&'static Encoding, Refusal> {
    let names = Vec::from_iter(declared.iter().map(|name| name.to_ascii_uppercase()));
    let encoding = match names.first().map_or("", String::as_str) {
        _ if names.iter().any(|name| name == "ISO IR87") => ISO_2022_JP,
        // ASCII is the default, and senders that declare nothing write more than that.
        "" | "ASCII" | "ISO IR6" => WINDOWS_1252,
        "UNICODE UTF-8" | "UNICODE" => UTF_8,
        "ISO IR14" => SHIFT_JIS,
        "GB 18030-2000" => GB18030,
        "KS X 1001" => EUC_KR,
        "BIG-5" => BIG5,
        other => Encoding::for_label_no_replacement(other.replace("8859/", "iso-8859-").as_bytes())
            .filter(|encoding| encoding.is_ascii_compatible())
            .ok_or_else(|| {
                Refusal::new(Condition::UnknownValue, "MSH-18 names an unknown character set. Use UTF-8.")
            })?,
    };
    // Accented text in a one-byte set is next to never valid UTF-8, and many senders declare the one and write the other.
    let is_declared = names.first().is_some_and(|name| !name.is_empty());
    let is_utf_8 = str::from_utf8(bytes).is_ok() && !(is_declared && bytes.is_ascii());
    Ok(if encoding.is_single_byte() && is_utf_8 { UTF_8 } else { encoding })
}
