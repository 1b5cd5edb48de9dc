//! Getting what can be had from JSON that does not parse.

/// The whole JSON object that a malformed line ends with, if it does. An agent that dies mid-line
/// writes its next record onto the same line.
pub fn glued_record(line: &str) -> Option<&str> {
    let bytes = line.trim_end().as_bytes();
    if bytes.last() != Some(&b'}') {
        return None;
    }
    let mut depth = 0_usize;
    let mut in_string = false;
    for (at, byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' if !is_escaped(&bytes[..at]) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return (at > 0).then(|| &line[at..]),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Whether the character that follows `before` is escaped.
fn is_escaped(before: &[u8]) -> bool {
    let backslashes = before.iter().rev().take_while(|byte| **byte == b'\\');
    backslashes.count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_after_a_torn_one_is_found() {
        let whole = r#"{"text":"a \"}\" b","inner":{}}"#;
        assert_eq!(
            glued_record(&format!(r#"{{"text":"torn{whole}"#)),
            Some(whole)
        );
        assert_eq!(glued_record(r#"{"text":"torn"#), None);
    }
}
