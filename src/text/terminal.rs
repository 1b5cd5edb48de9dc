//! Taking out everything that could steer a terminal or reorder what a reader sees.

use std::borrow::Cow;
use std::str::Chars;

fn is_control(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` without escape sequences, control characters and bidi controls. Line ends become `\n`.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Every control character starts with one of these bytes, and a fold over bytes vectorizes.
    let suspect = |byte: u8| {
        (byte < 0x20) & (byte != b'\n') & (byte != b'\t')
            | matches!(byte, 0x7f | 0xc2 | 0xd8 | 0xe2)
    };
    if !text
        .bytes()
        .fold(false, |found, byte| found | suspect(byte))
        || !text.contains(is_control)
    {
        return text.into();
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_sequence(&mut chars),
            '\r' if !chars.as_str().starts_with(['\n', '\r']) => clean.push('\n'),
            c if is_control(c) => {}
            c => clean.push(c),
        }
    }
    clean.into()
}

/// Skips what follows an escape. An unterminated sequence ends with its line.
fn skip_sequence(chars: &mut Chars<'_>) {
    let rest = chars.as_str();
    let through = |first: usize, inner: std::ops::RangeInclusive<u8>| {
        let end = first
            + rest
                .bytes()
                .skip(first)
                .take_while(|byte| inner.contains(byte))
                .count();
        end + usize::from(rest.as_bytes().get(end).is_some_and(u8::is_ascii_graphic))
    };
    let length = match rest.bytes().next() {
        Some(b'[') => through(1, 0x20..=0x3f),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            rest.find(['\x07', '\x1b', '\n']).unwrap_or(rest.len())
        }
        _ => through(0, 0x20..=0x2f),
    };
    *chars = rest[length..].chars();
}

#[cfg(test)]
mod tests {
    use super::*;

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
