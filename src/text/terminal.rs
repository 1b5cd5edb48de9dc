//! Taking out everything that could steer a terminal, or hide or reorder what a reader sees.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::invisible::{is_invisible, shapes};

/// `text` without escape sequences and invisible characters. Line ends become `\n`.
///
/// Agents read what commands print too, so a terminal gets no more than a model does.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_plain_ascii(text) || !text.contains(is_invisible) {
        return text.into();
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match c {
            '\x1b' => chars = rest[sequence_length(rest)..].chars(),
            '\r' if !rest.starts_with(['\n', '\r']) => clean.push('\n'),
            '\u{2028}' | '\u{2029}' => clean.push('\n'),
            _ if !is_invisible(c) => clean.push(c),
            _ if shapes(clean.chars().next_back(), c, rest.chars().next()) => clean.push(c),
            _ => {}
        }
    }
    clean.into()
}

/// Has no branch and no early exit, so that it vectorizes.
fn is_plain_ascii(text: &str) -> bool {
    let is_plain = |byte: u8| (0x20..0x7f).contains(&byte) | (byte == b'\n') | (byte == b'\t');
    text.bytes().fold(true, |all, byte| all & is_plain(byte))
}

/// The length of the sequence that follows an escape. An unterminated one ends with its line.
fn sequence_length(rest: &str) -> usize {
    let through_final_byte = |start: usize, inner: RangeInclusive<u8>| {
        let bytes = &rest.as_bytes()[start..];
        let length = bytes.iter().take_while(|byte| inner.contains(byte)).count();
        let has_final_byte = bytes.get(length).is_some_and(u8::is_ascii_graphic);
        start + length + usize::from(has_final_byte)
    };
    match rest.bytes().next() {
        Some(b'[') => through_final_byte(1, 0x20..=0x3f),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            rest.find(['\x07', '\x1b', '\n']).unwrap_or(rest.len())
        }
        _ => through_final_byte(0, 0x20..=0x2f),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_needs_its_joiners_keeps_them() {
        for text in [
            "👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 👍🏽 ⚠\u{fe0f}",
            "می\u{200c}خواهم",
            "क्\u{200d}ष ශ්\u{200d}රී",
        ] {
            assert_eq!(printable(text), text);
        }
    }

    #[test]
    fn nothing_rides_on_invisible_characters() {
        for (text, visible) in [
            ("ebb\u{e0001}\u{e0072}\u{e006d}\u{e007f}", "ebb"),
            ("e\u{200b}\u{200c}\u{200d}\u{2060}b\u{ad}\u{feff}b", "ebb"),
            ("🌊\u{fe0f}\u{fe0f}\u{fe03}\u{e0151}", "🌊\u{fe0f}"),
            ("🌊\u{200d}\u{200c}\u{200d}\u{200d}🌊", "🌊\u{200d}🌊"),
            ("م\u{200c}\u{200d}\u{200c}\u{200c}ی", "م\u{200c}ی"),
            ("ebb\u{2028}\u{3164}flood", "ebb\nflood"),
        ] {
            assert_eq!(printable(text), visible);
        }
    }

    #[test]
    fn sequences_go_and_text_stays() {
        assert_eq!(
            printable("\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07→ 潮\x1b(B"),
            "red\n→ 潮"
        );
        assert_eq!(
            printable("\x1b]8;;http://a\x1b\\link\u{202e}\u{9b}\x00\x1b潮\x1b"),
            "link潮"
        );
    }
}
