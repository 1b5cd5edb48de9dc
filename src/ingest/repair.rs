//! The limits on a record, and what is made of one that is past them.

use crate::model::Record;
use crate::redact;

/// Room for a screenshot or a dump in one record, while one bad file cannot take all memory.
pub const MAX_RECORD_BYTES: usize = 128 << 20;

/// `json` with a placeholder for each list or object that lies deeper than the parser goes.
pub fn shallow(json: &str) -> String {
    const MAX_DEPTH: usize = 126;
    let mut kept = String::new();
    // Where the text that is being kept starts. None within a part that is left out.
    let mut keep_from = Some(0);
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut is_escaped = false;
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                depth += 1;
                if depth > MAX_DEPTH
                    && let Some(from) = keep_from.take()
                {
                    kept += &json[from..at];
                    kept += r#""[nested too deeply]""#;
                }
            }
            b']' | b'}' if !in_string => {
                depth = depth.saturating_sub(1);
                if depth == MAX_DEPTH && keep_from.is_none() {
                    keep_from = Some(at + 1);
                }
            }
            _ => {}
        }
    }
    if let Some(from) = keep_from {
        kept += &json[from..];
    }
    kept
}

/// Why a record past [`MAX_RECORD_BYTES`] is skipped.
pub fn too_large() -> String {
    format!("larger than {} MiB", MAX_RECORD_BYTES >> 20)
}

/// A record that is masked by itself, without regard to those before it.
pub fn record(kind: &str, id: Option<&str>, json: &str) -> Record {
    Record {
        kind: kind.to_owned(),
        id: id.map(str::to_owned),
        json: redact::json(json).into_owned(),
    }
}
