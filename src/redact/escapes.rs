//! Gives the rules one spelling of each text. The escapes that a JSON writer may use or not
//! (`\u0041`, `\/`) are undone at any depth of nesting, and colour codes and zero-width characters
//! are left out. Most records have none of these and are not copied.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::syntax::{after, after_any, backslashes, byte, run_end};

const ESCAPE: u8 = 0x1b;
/// Room for two colours given by their red, green and blue.
const MAX_PARAMETERS: usize = 48;
const ZERO_WIDTH: [char; 6] = [
    '\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}',
];

/// How programs write the escape character when they print a string that holds one.
const SPELT_ESCAPES: [&str; 4] = [r"\x1b", r"\033", r"\e", "^["];
/// Room for the address in a terminal's hyperlink.
const MAX_LINK: usize = 512;

/// The JSON escapes that may be decoded.
static OPENINGS: LazyLock<[Finder; 2]> = LazyLock::new(|| [r"\u", r"\/"].map(Finder::new));

/// What becomes of colour codes and zero-width characters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Styling {
    Dropped,
    Kept,
}

pub(super) struct Decoded<'a> {
    bytes: Cow<'a, [u8]>,
    marks: Vec<Mark>,
}

/// The offsets just past something that was decoded or dropped.
struct Mark {
    decoded: usize,
    raw: usize,
    is_dropped: bool,
}

/// Raw bytes that stand for one character, or for nothing.
struct Spelling {
    raw: Range<usize>,
    character: Option<char>,
    /// The backslashes that the character needs at its depth.
    backslashes: usize,
}

impl<'a> Decoded<'a> {
    pub fn new(raw: &'a [u8], styling: Styling) -> Self {
        let mut bytes = Vec::new();
        let mut marks = Vec::new();
        let mut copied = 0;
        for at in openings(raw) {
            if at < copied {
                continue;
            }
            let Some(spelling) = Spelling::at(raw, copied, at) else {
                continue;
            };
            if spelling.character.is_none() && styling == Styling::Kept {
                continue;
            }
            bytes.extend_from_slice(&raw[copied..spelling.raw.start]);
            bytes.resize(bytes.len() + spelling.backslashes, b'\\');
            if let Some(character) = spelling.character {
                bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            copied = spelling.raw.end;
            marks.push(Mark {
                decoded: bytes.len(),
                raw: copied,
                is_dropped: spelling.character.is_none(),
            });
        }
        if marks.is_empty() {
            let bytes = Cow::Borrowed(raw);
            return Self { bytes, marks };
        }
        bytes.extend_from_slice(&raw[copied..]);
        let bytes = Cow::Owned(bytes);
        Self { bytes, marks }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn has_dropped(&self) -> bool {
        self.marks.iter().any(|mark| mark.is_dropped)
    }

    /// The raw bytes of a decoded range, without what was dropped at its ends.
    pub fn raw_range(&self, range: Range<usize>) -> Range<usize> {
        let start = self.raw_offset(range.start, |mark| mark.decoded <= range.start);
        let end = self.raw_offset(range.end, |mark| {
            mark.decoded < range.end || mark.decoded == range.end && !mark.is_dropped
        });
        start..end
    }

    fn raw_offset(&self, offset: usize, is_passed: impl Fn(&Mark) -> bool) -> usize {
        match self.marks[..self.marks.partition_point(is_passed)].last() {
            Some(mark) => mark.raw + (offset - mark.decoded),
            None => offset,
        }
    }
}

/// Where a [`Spelling`] may stand, in order.
fn openings(raw: &[u8]) -> Vec<usize> {
    let mut openings = Vec::new();
    for finder in OPENINGS.iter() {
        openings.extend(finder.find_iter(raw));
    }
    for at in memchr::memchr2_iter(ESCAPE, b'[', raw) {
        match raw[..=at] {
            [.., ESCAPE] => openings.push(at),
            // Most brackets follow none of these last letters.
            [.., b'b' | b'3' | b'e' | b'[', _] => {
                let before = &raw[..at];
                let spelt = SPELT_ESCAPES
                    .iter()
                    .find(|spelt| before.ends_with(spelt.as_bytes()));
                openings.extend(spelt.map(|spelt| at - spelt.len()));
            }
            _ => {}
        }
    }
    // The first bytes of the zero-width characters.
    for at in memchr::memchr3_iter(0xc2, 0xe2, 0xef, raw) {
        if zero_width_end(raw, at).is_some() {
            openings.push(at);
        }
    }
    openings.sort();
    openings
}

impl Spelling {
    /// What opens at `at`. Its backslashes reach no further back than `from`.
    fn at(raw: &[u8], from: usize, at: usize) -> Option<Self> {
        match raw[at] {
            b'\\' => Self::escaped(raw, from, at),
            ESCAPE => Some(Self::dropped(at..control_sequence_end(raw, at + 1, 0)?)),
            b'^' => Some(Self::dropped(at..control_sequence_end(raw, at + 2, 0)?)),
            _ => Some(Self::dropped(at..zero_width_end(raw, at)?)),
        }
    }

    fn dropped(raw: Range<usize>) -> Self {
        Self {
            raw,
            character: None,
            backslashes: 0,
        }
    }

    /// `at` is the last backslash of a run.
    fn escaped(raw: &[u8], from: usize, at: usize) -> Option<Self> {
        let before = raw[from..=at].iter().rev();
        let run = before.take_while(|&&byte| byte == b'\\').count();
        // Each level of nesting doubles an escape's backslash; the rest of the run is text.
        let own = 1 << run.trailing_zeros();
        let (character, own, end) = match raw[at + 1] {
            b'/' => ('/', run, at + 2),
            b'u' => (hex_character(raw, at + 2)?, own, at + 6),
            _ => ('\x1b', own, after_any(raw, at, &SPELT_ESCAPES)?),
        };
        let start = at + 1 - own;
        if character == '"' {
            return Some(Self {
                raw: start..end,
                character: Some(character),
                backslashes: 2 * own - 1,
            });
        }
        // After a backslash that is text, whatever came next would read as another escape.
        if own < run {
            return None;
        }
        match character {
            '\x1b' => Some(Self::dropped(start..control_sequence_end(raw, end, own)?)),
            _ if ZERO_WIDTH.contains(&character) => Some(Self::dropped(start..end)),
            _ if character.is_control() || character == '\\' => None,
            _ => Some(Self {
                raw: start..end,
                character: Some(character),
                backslashes: 0,
            }),
        }
    }
}

/// The character of four hex digits. None for half a surrogate pair.
fn hex_character(raw: &[u8], at: usize) -> Option<char> {
    let mut code = 0;
    for &digit in raw.get(at..at + 4)? {
        code = code * 16 + char::from(digit).to_digit(16)?;
    }
    char::from_u32(code)
}

/// The end of the colour, cursor, character set or hyperlink code whose escape ends at `at`, and
/// was written with `depth` backslashes.
fn control_sequence_end(raw: &[u8], at: usize, depth: usize) -> Option<usize> {
    if let Some(address) = after(raw, at, "]8;") {
        return link_end(raw, address, depth);
    }
    if let Some(end) = after(raw, at, "(B") {
        return Some(end);
    }
    let parameters = after(raw, at, "[")?;
    let end = run_end(raw, parameters, MAX_PARAMETERS, |byte| {
        matches!(byte, b'0'..=b'9' | b';' | b':' | b'?')
    });
    byte(raw, end).is_ascii_alphabetic().then_some(end + 1)
}

/// A hyperlink code ends with a bell, or with an escape and a backslash.
fn link_end(raw: &[u8], address: usize, depth: usize) -> Option<usize> {
    let end = run_end(raw, address, MAX_LINK, |byte| {
        byte > b' ' && !b"\"\\".contains(&byte)
    });
    if depth == 0 {
        return after_any(raw, end, &["\x07", "\x1b\\"]);
    }
    if backslashes(raw, end) != depth {
        return None;
    }
    if let Some(past_escape) = after(raw, end + depth, "u001b") {
        return (backslashes(raw, past_escape) >= 2 * depth).then_some(past_escape + 2 * depth);
    }
    after(raw, end + depth, "u0007")
}

/// The end of the one of [`ZERO_WIDTH`] whose UTF-8 starts at `at`.
fn zero_width_end(raw: &[u8], at: usize) -> Option<usize> {
    match raw[at..] {
        [0xc2, 0xad, ..] => Some(at + 2),
        [0xe2, 0x80, 0x8b..=0x8d, ..] | [0xe2, 0x81, 0xa0, ..] | [0xef, 0xbb, 0xbf, ..] => {
            Some(at + 3)
        }
        _ => None,
    }
}
