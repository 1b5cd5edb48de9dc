//! Making text of bytes as agents and hosts really write them.

use std::borrow::Cow;

const BYTE_ORDER_MARK: char = '\u{feff}';
const ESCAPE_BYTES: usize = r"\ud83d".len();

/// `bytes` as text, with U+FFFD in place of whatever is not UTF-8.
fn repair(bytes: &[u8]) -> Cow<'_, str> {
    // `from_utf8` is several times faster than the lossy conversion on valid text.
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    }
}

/// Text that a JSON parser takes: valid UTF-8 without a byte order mark, the zeros that a crash
/// leaves, or half a surrogate pair.
pub fn repair_json(bytes: &[u8]) -> Cow<'_, str> {
    let is_padding = |c: char| c == BYTE_ORDER_MARK || c == '\0' || c.is_ascii_whitespace();
    match repair(bytes) {
        Cow::Borrowed(text) => without_half_pairs(text.trim_matches(is_padding)),
        Cow::Owned(text) => {
            Cow::Owned(without_half_pairs(text.trim_matches(is_padding)).into_owned())
        }
    }
}

/// `json` with `\ufffd` in place of each half of a surrogate pair, so that every offset stays.
///
/// JavaScript writes such an escape when it cuts a string inside an emoji, and parsers refuse it.
pub fn without_half_pairs(json: &str) -> Cow<'_, str> {
    let mut repaired = Cow::Borrowed(json);
    let mut paired_until = 0;
    for at in memchr::memmem::find_iter(json.as_bytes(), "\\u") {
        let Some(first @ 0xd800..=0xdfff) = code_unit(json, at) else {
            continue;
        };
        if at < paired_until || is_escaped(json, at) {
            continue;
        }
        let next = at + ESCAPE_BYTES;
        if first < 0xdc00 && matches!(code_unit(json, next), Some(0xdc00..=0xdfff)) {
            paired_until = next + ESCAPE_BYTES;
        } else {
            repaired.to_mut().replace_range(at..next, r"\ufffd");
        }
    }
    repaired
}

/// The number in the `\u` escape at `at`.
fn code_unit(json: &str, at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}

fn is_escaped(json: &str, at: usize) -> bool {
    let backslashes = at - json[..at].trim_end_matches('\\').len();
    backslashes % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_bytes_become_json_that_parses() {
        let bytes = b"\xef\xbb\xbf\"\\ud83d \xff\"\r\0\0";
        let parsed: String = serde_json::from_str(&repair_json(bytes)).unwrap();
        assert_eq!(parsed, "\u{fffd} \u{fffd}");
    }

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let mended = without_half_pairs(r"\ud83d\ude00 \ud83d \uDE00 \\ud83d");
        assert_eq!(mended, r"\ud83d\ude00 \ufffd \ufffd \\ud83d");
    }
}
