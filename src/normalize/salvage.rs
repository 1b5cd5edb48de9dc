//! Getting what can be had from JSON that does not parse.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// An escaped backslash, a surrogate pair, or half of one.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)")
        .expect("the pattern is valid")
});

/// For JSON inside a string, which ingest does not repair. None if it has no surrogates.
pub fn without_half_pairs(json: &str) -> Option<String> {
    let mended = |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    (json.contains(r"\ud") || json.contains(r"\uD")).then(|| ESCAPES.replace_all(json, mended).into_owned())
}

/// The whole JSON object that a malformed line ends with, if it does. An agent that dies mid-line
/// writes its next record onto the same line.
pub fn glued_record(line: &str) -> Option<&str> {
    let bytes = line.trim_end().as_bytes();
    if bytes.last() != Some(&b'}') {
        return None;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    for (at, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' if bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 => {
                in_string = !in_string
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return (at > 0).then(|| &line[at..]),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let mended = without_half_pairs(r"\ud83d\ude00 \ud83d \uDE00 \\ud83d");
        assert_eq!(mended.as_deref(), Some(r"\ud83d\ude00 \ufffd \ufffd \\ud83d"));
    }

    #[test]
    fn the_record_after_a_torn_one_is_found() {
        let whole = r#"{"text":"a \"}\" b","inner":{}}"#;
        assert_eq!(glued_record(&format!(r#"{{"text":"torn{whole}"#)), Some(whole));
        assert_eq!(glued_record(r#"{"text":"torn"#), None);
    }
}
