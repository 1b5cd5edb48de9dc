//! From bytes as they really come to the masked JSON that the log holds.

use std::borrow::Cow;

use crate::model::Record;
use crate::redact;
use crate::text::without_half_pairs;

/// Room for a screenshot or a dump in one record, while one bad file cannot take all memory.
pub const MAX_RECORD_BYTES: usize = 128 << 20;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Valid UTF-8 without a byte order mark, the zeros that a crash leaves, or half a surrogate pair.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let is_padding = |c: char| c == BYTE_ORDER_MARK || c == '\0' || c.is_ascii_whitespace();
    // `from_utf8` is several times faster than the lossy conversion on valid text.
    match str::from_utf8(bytes) {
        Ok(text) => without_half_pairs(text.trim_matches(is_padding)),
        Err(_) => without_half_pairs(String::from_utf8_lossy(bytes).trim_matches(is_padding)).into_owned().into(),
    }
}

pub fn record(kind: &str, id: Option<&str>, json: &str) -> Record {
    Record { kind: kind.to_owned(), id: id.map(str::to_owned), json: redact::json(json).into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_text_becomes_json_that_parses() {
        let bytes = b"\xef\xbb\xbf\"\\ud83d\\ude00 \\ud83d \\ude00 \\\\ud83d \xff\"\r";
        let parsed: String = serde_json::from_str(&text(bytes)).unwrap();
        assert_eq!(parsed, "😀 \u{fffd} \u{fffd} \\ud83d \u{fffd}");
    }
}
