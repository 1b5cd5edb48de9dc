//! Undoes the escapes that a JSON writer may use or not (`\u0041`, `\/`), at any depth of nesting,
//! so that the rules meet one spelling of each character. Most records have none and are not copied.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

static UNICODE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));
static SLASH: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\/"));

pub(super) struct Decoded<'a> {
    bytes: Cow<'a, [u8]>,
    /// The decoded and the raw offset just past each escape.
    marks: Vec<(usize, usize)>,
}

impl<'a> Decoded<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        let mut escapes: Vec<usize> = UNICODE.find_iter(raw).chain(SLASH.find_iter(raw)).collect();
        escapes.sort();
        let (mut bytes, mut marks, mut copied) = (Vec::new(), Vec::new(), 0);
        for at in escapes {
            let run = raw[copied..=at]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b'\\')
                .count();
            let (character, backslashes, end) = match raw[at + 1] {
                b'/' => ('/', run, at + 2),
                // Each level of nesting doubles an escape's backslash; the rest of the run is text.
                _ => match printable(raw, at + 2) {
                    Some(character) => (character, 1 << run.trailing_zeros(), at + 6),
                    None => continue,
                },
            };
            // After a backslash that is text, a decoded letter would read as another escape.
            if backslashes < run && character != '"' {
                continue;
            }
            bytes.extend_from_slice(&raw[copied..at + 1 - backslashes]);
            if character == '"' {
                bytes.resize(bytes.len() + 2 * backslashes - 1, b'\\');
            }
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            marks.push((bytes.len(), end));
            copied = end;
        }
        if marks.is_empty() {
            return Self {
                bytes: Cow::Borrowed(raw),
                marks,
            };
        }
        bytes.extend_from_slice(&raw[copied..]);
        Self {
            bytes: Cow::Owned(bytes),
            marks,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where the character at a decoded offset starts in the raw text.
    pub fn raw_offset(&self, offset: usize) -> usize {
        let passed = self
            .marks
            .partition_point(|&(decoded, _)| decoded <= offset);
        self.marks[..passed]
            .last()
            .map_or(offset, |&(decoded, raw)| raw + (offset - decoded))
    }
}

/// The character of four hex digits. Controls, backslashes and surrogates stay escaped.
fn printable(raw: &[u8], at: usize) -> Option<char> {
    let code = raw.get(at..at + 4)?.iter().try_fold(0, |code, &digit| {
        Some(code * 16 + char::from(digit).to_digit(16)?)
    })?;
    char::from_u32(code).filter(|&character| !character.is_control() && character != '\\')
}
