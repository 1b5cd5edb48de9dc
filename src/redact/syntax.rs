//! Reads quotes, blanks and values in text that may be JSON, or JSON inside JSON, without knowing
//! which. Depth shows in the backslashes: a quote has 0, 1, 3, 7… of its own, a `\n` has 1, 2, 4….
//!
//! A [`Value`] never splits an escape and never holds a quote that may end the string round it,
//! which is why replacing one leaves JSON valid at every level.

use std::ops::Range;

/// How much of a value is read to judge it. Bounding each look keeps the whole scan linear.
pub(super) const LOOKAHEAD: usize = 256;
/// Enough for the alignment of a table or the indentation of a nested document.
const MAX_BLANKS: usize = 80;

/// The byte at `at`, or zero past either end.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

pub(super) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// The end of the run of at most `limit` accepted bytes that starts at `at`.
pub(super) fn run_end(text: &[u8], at: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let rest = text.get(at..).unwrap_or_default().iter().take(limit);
    at + rest.take_while(|&&byte| accept(byte)).count()
}

/// The start of the run of at most `limit` accepted bytes that ends at `at`, less the letters of an
/// escape at its head.
pub(super) fn run_start(
    text: &[u8],
    at: usize,
    limit: usize,
    accept: impl Fn(u8) -> bool,
) -> usize {
    let start = at - count_backwards(&text[..at], limit, accept);
    if byte_before(text, start) == b'\\' {
        escape_end(text, start - 1).min(at)
    } else {
        start
    }
}

/// The position past `literal`, if it stands at `at` in either case.
pub(super) fn after(text: &[u8], at: usize, literal: &str) -> Option<usize> {
    let end = at + literal.len();
    text.get(at..end)?
        .eq_ignore_ascii_case(literal.as_bytes())
        .then_some(end)
}

pub(super) fn after_any(text: &[u8], at: usize, literals: &[&str]) -> Option<usize> {
    literals.iter().find_map(|literal| after(text, at, literal))
}

pub(super) fn is_any(word: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
}

pub(super) fn contains_any(text: &[u8], parts: &[&str]) -> bool {
    (0..text.len()).any(|at| after_any(text, at, parts).is_some())
}

pub(super) fn ends_with_any(text: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        text.len() >= ending.len() && after(text, text.len() - ending.len(), ending).is_some()
    })
}

pub(super) fn count_digits(text: &[u8]) -> usize {
    text.iter().filter(|byte| byte.is_ascii_digit()).count()
}

pub(super) const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Either alphabet of base64, with its padding.
pub(super) fn is_base64(byte: u8) -> bool {
    // A table, since branches on random letters are mispredicted.
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut index = 0;
        while index < 128 {
            table[index] = is_word(index as u8) || matches!(index as u8, b'+' | b'/' | b'=');
            index += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Whether a word starts at `at`, counting `\n`, `%20` and a colour code as gaps.
pub(super) fn starts_word(text: &[u8], at: usize) -> bool {
    match byte_before(text, at) {
        b'\\' => false,
        previous if !previous.is_ascii_alphanumeric() => true,
        _ => match text[..at] {
            [.., b'\\', b'n' | b'r' | b't' | b'f' | b'b'] | [.., b'\\', b'u', _, _, _, _] => true,
            [.., b'%', b'0'..=b'3', _] => true,
            [.., b'm'] => {
                let is_parameter = |byte: u8| byte.is_ascii_digit() || byte == b';';
                byte_before(text, run_start(text, at - 1, 16, is_parameter)) == b'['
            }
            _ => false,
        },
    }
}

/// The length of the run of backslashes that starts at `at`.
pub(super) fn backslashes(text: &[u8], at: usize) -> usize {
    run_end(text, at, LOOKAHEAD, |byte| byte == b'\\') - at
}

/// The length of the run of backslashes that ends at `end`.
pub(super) fn backslashes_before(text: &[u8], end: usize) -> usize {
    count_backwards(&text[..end], LOOKAHEAD, |byte| byte == b'\\')
}

fn count_backwards(text: &[u8], limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let last = text.iter().rev().take(limit);
    last.take_while(|&&byte| accept(byte)).count()
}

/// The position past the backslashes at `at` and the letters that they escape.
pub(super) fn escape_end(text: &[u8], at: usize) -> usize {
    let letter = at + backslashes(text, at);
    match byte(text, letter) {
        b'n' | b'r' | b't' | b'f' | b'b' => letter + 1,
        b'u' => run_end(text, letter + 1, 4, |byte| byte.is_ascii_hexdigit()),
        _ => letter,
    }
}

fn skip(text: &[u8], mut at: usize, plain: &[u8], escaped: &[u8]) -> usize {
    for _ in 0..MAX_BLANKS {
        match byte(text, at) {
            b'\\' if escaped.contains(&byte(text, at + backslashes(text, at))) => {
                at = escape_end(text, at)
            }
            other if plain.contains(&other) => at += 1,
            _ => break,
        }
    }
    at
}

/// Skips spaces and tabs.
pub(super) fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip(text, at, b" \t", b"t")
}

/// Skips line ends too.
pub(super) fn skip_space(text: &[u8], at: usize) -> usize {
    skip(text, at, b" \t\r\n", b"trn")
}

/// Whether only blanks or a comment stand between `at` and the end of the line or string.
pub(super) fn ends_line(text: &[u8], at: usize) -> bool {
    let next = skip_blanks(text, at);
    matches!(byte(text, next), 0 | b'#')
        || skip_space(text, next) > next
        || Quote::at(text, next).is_some_and(|quote| quote.may_close(text))
}

#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub mark: u8,
    /// The backslashes that belong to the quote rather than to the text before it.
    pub backslashes: usize,
    pub end: usize,
}

impl Quote {
    /// The quote at `at`, behind any backslashes.
    pub fn at(text: &[u8], at: usize) -> Option<Self> {
        let run = backslashes(text, at);
        let mark = byte(text, at + run);
        matches!(mark, b'"' | b'\'' | b'`').then(|| Self {
            mark,
            backslashes: (1 << run.trailing_ones()) - 1,
            end: at + run + 1,
        })
    }

    /// Where the quote that ends at `end` starts.
    pub fn start_before(text: &[u8], end: usize) -> Option<usize> {
        if !matches!(byte_before(text, end), b'"' | b'\'') {
            return None;
        }
        Some(end - 1 - backslashes_before(text, end - 1))
    }

    pub fn is_like(self, other: Self) -> bool {
        (self.mark, self.backslashes) == (other.mark, other.backslashes)
    }

    /// Whether what follows could follow a JSON string.
    pub fn may_close(self, text: &[u8]) -> bool {
        let next = skip_space(text, self.end);
        self.mark == b'"'
            && (matches!(byte(text, next), 0 | b',' | b':' | b'}' | b']')
                || skip_space(text, next) > next
                || Quote::at(text, next).is_some_and(|quote| quote.mark == b'"'))
    }

    /// The start of the next element, if this quote closes an element of a list of strings.
    pub fn next_element(self, text: &[u8]) -> Option<usize> {
        let next = skip_space(text, after(text, skip_space(text, self.end), ",")?);
        Quote::at(text, next)?.is_like(self).then_some(next)
    }
}

/// A quoted string without its quotes, or a bare word.
#[derive(Clone)]
pub(super) struct Value {
    pub range: Range<usize>,
    pub quote: Option<Quote>,
}

impl Value {
    /// Reads up to [`LOOKAHEAD`] bytes of the value at `at`. `closed` is the quote that closed the
    /// name or element before it, if any: the next one like it must open a string.
    pub fn at(text: &[u8], at: usize, closed: Option<Quote>) -> Option<Self> {
        let value = match Quote::at(text, at) {
            Some(quote)
                if quote.may_close(text) && !closed.is_some_and(|closed| closed.is_like(quote)) =>
            {
                return None;
            }
            Some(quote) => Self::quoted(text, quote, LOOKAHEAD),
            None => Self::bare(text, at, LOOKAHEAD),
        };
        (!value.range.is_empty()).then_some(value)
    }

    pub fn bytes<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text.get(self.range.clone()).unwrap_or_default()
    }

    /// The position past what was read of the value, and past its closing quote.
    pub fn end(&self, text: &[u8]) -> usize {
        let end = self.range.end;
        match (self.quote, Quote::at(text, end)) {
            (Some(_), Some(closing)) => closing.end,
            _ => end,
        }
    }

    /// Whether it stands in the quotes of a string, as against Markdown's backticks.
    pub fn is_string(&self) -> bool {
        self.quote.is_some_and(|quote| quote.mark != b'`')
    }

    /// The value to its real end, however far that is.
    pub fn whole(&self, text: &[u8]) -> Range<usize> {
        match self.quote {
            _ if self.range.len() < LOOKAHEAD / 2 => self.range.clone(),
            Some(quote) => self.range.start..Self::quoted(text, quote, usize::MAX).range.end,
            None => Self::bare(text, self.range.start, usize::MAX).range,
        }
    }

    fn quoted(text: &[u8], open: Quote, limit: usize) -> Self {
        let closed = |end| Self {
            range: open.end..end,
            quote: Some(open),
        };
        let mut at = open.end;
        while at - open.end < limit {
            let run = backslashes(text, at);
            match (byte(text, at + run), Quote::at(text, at)) {
                (b'"', Some(quote))
                    if open.mark == b'"' && quote.backslashes <= open.backslashes =>
                {
                    if quote.is_like(open) {
                        return closed(quote.end - 1 - quote.backslashes);
                    }
                }
                (_, Some(quote)) if open.mark != b'"' && quote.mark == open.mark => {
                    return closed(at);
                }
                (_, Some(quote)) if open.mark != b'"' && quote.may_close(text) => {}
                (0 | b'\n' | b'\\', _) => {}
                (b'n', _)
                    if run > 0
                        && (open.mark != b'"' || 1 << run.trailing_zeros() <= open.backslashes) => {
                }
                _ => {
                    at += run + 1;
                    continue;
                }
            }
            // The string was cut off, or this was no opening quote.
            return Self::bare(text, open.end, limit);
        }
        closed(at)
    }

    pub fn bare(text: &[u8], start: usize, limit: usize) -> Self {
        let mut end = start;
        while end - start < limit {
            end += match byte(text, end) {
                0..=b' ' | b'"' | b'\'' | b'`' | b'\\' => break,
                b'&' | b';' | b',' if starts_field(text, end + 1) => break,
                b'<' if byte(text, end + 1) == b'/' => break,
                // The end of a Markdown link's text.
                b']' if byte(text, end + 1) == b'(' => break,
                // Scripts of three bytes a character, and their punctuation, follow without a space.
                0xE0.. => break,
                0xC0.. => 2,
                _ => 1,
            };
        }
        while end > start
            && matches!(
                byte_before(text, end),
                b',' | b';' | b'.' | b':' | b')' | b']' | b'}'
            )
        {
            end -= 1;
        }
        Self {
            range: start..end,
            quote: None,
        }
    }
}

/// Whether the next `name=` of a query or connection string stands at `at`.
fn starts_field(text: &[u8], at: usize) -> bool {
    let end = run_end(text, at, 32, is_word);
    end > at && byte(text, end) == b'=' || byte(text, at) == b'&'
}
