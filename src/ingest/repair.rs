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
        Err(_) => without_half_pairs(String::from_utf8_lossy(bytes).trim_matches(is_padding))
            .into_owned()
            .into(),
    }
}

/// `json` with a placeholder for each list or object that lies deeper than the parser goes.
pub fn shallow(json: &str) -> String {
    const MAX_DEPTH: usize = 126;
    let (mut kept, mut from, mut depth) = (String::new(), Some(0), 0_usize);
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                depth += 1;
                if let Some(from) = from.take_if(|_| depth > MAX_DEPTH) {
                    kept.extend([&json[from..at], r#""[nested too deeply]""#]);
                }
            }
            b']' | b'}' if !in_string => {
                depth = depth.saturating_sub(1);
                from = from.or((depth == MAX_DEPTH).then_some(at + 1));
            }
            _ => {}
        }
    }
    kept + from.map_or("", |from| &json[from..])
}

pub fn record(kind: &str, id: Option<&str>, json: &str) -> Record {
    Record {
        kind: kind.to_owned(),
        id: id.map(str::to_owned),
        json: redact::json(json).into_owned(),
    }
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
