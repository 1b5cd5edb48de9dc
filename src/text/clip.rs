//! Shortening text without splitting a character.

use std::borrow::Cow;

/// At most the first `bytes` bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    let mut end = bytes.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

/// At most the last `bytes` bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    let mut start = text.len().saturating_sub(bytes);
    while !text.is_char_boundary(start) {
        start += 1;
    }
    &text[start..]
}

/// One line of at most `bytes` bytes, ending in `…` if anything was cut.
pub fn line(text: &str, bytes: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(head(word, bytes.saturating_add(4)));
        if line.len() > bytes {
            let Some(room) = bytes.checked_sub('…'.len_utf8()) else {
                return String::new();
            };
            return format!("{}…", head(&line, room).trim_end());
        }
    }
    line
}

/// The start and the end, in at most `bytes` bytes.
pub fn middle_out(text: &str, bytes: usize) -> Cow<'_, str> {
    const GAP: &str = "\n…\n";
    if text.len() <= bytes {
        return text.into();
    }
    match bytes.checked_sub(GAP.len()) {
        Some(room) => format!("{}{GAP}{}", head(text, room / 2), tail(text, room / 2)).into(),
        None => head(text, bytes).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_exceeds_its_budget() {
        let text = "潮汐 table\n  for 横浜 port";
        for bytes in 0..40 {
            for cut in [
                head(text, bytes),
                tail(text, bytes),
                &line(text, bytes),
                &middle_out(text, bytes),
            ] {
                assert!(cut.len() <= bytes, "{cut:?} in {bytes}");
            }
        }
        assert_eq!(line(text, 15), "潮汐 table…");
    }
}
