//! Reads lines in text that may lie at any depth of JSON, past what tools put in front of them:
//! line numbers, file names and the marks of a diff.

use std::ops::Range;

use super::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, backslashes, backslashes_before, byte, byte_before,
    is_word, run_end, skip_blanks, skip_space,
};

/// No longer line is read to its end, which keeps every look bounded.
pub(super) const MAX_LINE: usize = 2048;
/// Room for the path that `grep` puts before a line.
const MAX_PATH: usize = 120;
/// Blank lines and the opening of a code block may stand before a value.
const MAX_EMPTY_LINES: usize = 3;

/// The end of a line.
#[derive(Clone, Copy)]
pub(super) struct Break {
    /// The backslashes of its `\n`: none in plain text, then 1, 2, 4… for each level of JSON.
    pub depth: usize,
    /// Where the next line starts.
    pub next: usize,
}

impl Break {
    pub fn at(text: &[u8], at: usize) -> Option<Self> {
        if let Some(next) = after_any(text, at, &["\n", "\r\n"]) {
            return Some(Self { depth: 0, next });
        }
        let depth = backslashes(text, at);
        let mut letter = at + depth;
        if byte(text, letter) == b'r' && backslashes(text, letter + 1) == depth {
            letter += 1 + depth;
        }
        let is_break = depth.is_power_of_two() && byte(text, letter) == b'n';
        is_break.then_some(Self {
            depth,
            next: letter + 1,
        })
    }
}

/// Whether `quote` ends the string whose line breaks have this depth.
fn ends_string(quote: Quote, depth: usize) -> bool {
    quote.mark == b'"' && quote.backslashes + 1 < 2 * depth
}

/// One line, and where the next starts if the text goes on.
pub(super) struct Line {
    pub range: Range<usize>,
    pub next: Option<usize>,
}

impl Line {
    /// The line that starts at `start`, among line breaks of this depth.
    pub fn at(text: &[u8], start: usize, depth: usize) -> Self {
        let mut end = start;
        while end < text.len().min(start + MAX_LINE) {
            if !matches!(text[end], b'\\' | b'"' | b'\r' | b'\n') {
                end += 1;
                continue;
            }
            if let Some(found) = Break::at(text, end)
                && found.depth <= depth
            {
                return Self {
                    range: start..end,
                    next: (found.depth == depth).then_some(found.next),
                };
            }
            if Quote::at(text, end).is_some_and(|quote| ends_string(quote, depth)) {
                break;
            }
            end += backslashes(text, end) + 1;
        }
        Self {
            range: start..end.min(text.len()),
            next: None,
        }
    }
}

/// Where the line that holds `at` starts, if that is within `limit` bytes.
pub(super) fn line_start(text: &[u8], at: usize, depth: usize, limit: usize) -> Option<usize> {
    for start in (at.saturating_sub(limit)..=at).rev() {
        let escapes = || backslashes_before(text, start - 1);
        let is_start = match byte_before(text, start) {
            0 | b'\n' => true,
            b'n' => depth > 0 && (1..=depth).contains(&escapes()),
            b'"' => escapes() + 1 < 2 * depth,
            _ => false,
        };
        if is_start {
            return Some(start);
        }
    }
    None
}

/// The position past `12\t`, `12→`, `12 |`, `12:`, `L12:`, `12 +` or `src/a.rs-12-`, if one opens the line.
pub(super) fn after_line_number(text: &[u8], start: usize) -> Option<usize> {
    let digits = skip_blanks(text, start);
    let digits = digits + usize::from(byte(text, digits) == b'L');
    let end = run_end(text, digits, 7, |byte| byte.is_ascii_digit());
    if end == digits {
        return after_file_and_number(text, start);
    }
    if let Some(past) = after_any(text, end, &["→", ":", "|", " |", "│", " │"]) {
        return Some(past);
    }
    let past_blanks = skip_blanks(text, end);
    if past_blanks > end {
        return Some(past_blanks);
    }
    // A dash also follows the first digits of a date or a UUID.
    after(text, end, "-").filter(|&past| !byte(text, past).is_ascii_alphanumeric())
}

fn after_file_and_number(text: &[u8], start: usize) -> Option<usize> {
    let end = run_end(text, start, MAX_PATH, |byte| {
        is_word(byte) || b"./:".contains(&byte)
    });
    let path = text.get(start..end)?;
    let mut at = memchr::memchr2(b'.', b'/', path)?;
    while let Some(separator) = memchr::memchr2(b':', b'-', &path[at..]) {
        at += separator + 1;
        let digits_end = run_end(path, at, 7, |byte| byte.is_ascii_digit());
        if digits_end > at && byte(path, digits_end) == path[at - 1] {
            return Some(start + digits_end + 1);
        }
    }
    None
}

/// The position past `web-1  |`, as `docker compose` opens each line of a log.
fn after_service(text: &[u8], start: usize) -> Option<usize> {
    let end = run_end(text, start, 40, is_word);
    if end == start
        || !byte_before(text, end).is_ascii_digit()
        || !b"-_".contains(&byte_before(text, end - 1))
    {
        return None;
    }
    after(text, skip_blanks(text, end), "| ")
}

/// Where the text of the line at `start` begins: past its number, the mark of a diff, a list, a
/// quotation or a comment, and its indentation.
pub(super) fn skip_margin(text: &[u8], start: usize) -> usize {
    let past_label = after_line_number(text, start).or_else(|| after_service(text, start));
    let mut at = skip_blanks(text, past_label.unwrap_or(start));
    for _ in 0..2 {
        at = match byte(text, at) {
            b'+' | b'-' if byte(text, at + 1) != b'-' => at + 1,
            _ => after_any(text, at, &["> ", "< ", "# ", "// ", "* ", "│ "]).unwrap_or(at),
        };
        at = skip_blanks(text, at);
    }
    at
}

/// Where the next line starts, if only blanks stand between `at` and the end of this one. The lines
/// of a patch or a notebook, which are the strings of a list, count too.
pub(super) fn next_line(text: &[u8], at: usize) -> Option<usize> {
    let end = skip_blanks(text, at);
    let past_break = Break::at(text, end).map(|found| found.next);
    let Some(quote) = Quote::at(text, past_break.unwrap_or(end)) else {
        return past_break;
    };
    let Some(element) = quote.next_element(text) else {
        return past_break;
    };
    let start = Quote::at(text, element)?.end;
    let is_patch = after_any(text, start, &["+", "- ", " "]).is_some();
    (past_break.is_some() || is_patch).then_some(start)
}

/// Skips blanks, and a line's end together with the margin of the next.
pub(super) fn skip_to_text(text: &[u8], at: usize) -> usize {
    match next_line(text, at) {
        Some(start) => skip_space(text, skip_margin(text, start)),
        None => skip_blanks(text, at),
    }
}

/// Whether the line or the string ends at `at`, blanks and a closing tag aside.
pub(super) fn is_line_end(text: &[u8], at: usize) -> bool {
    let end = skip_blanks(text, at);
    end >= text.len()
        || Break::at(text, end).is_some()
        || after(text, end, "</").is_some()
        || Quote::at(text, end).is_some_and(|quote| quote.may_close(text))
}

/// Where the text of the next line that has any starts, if this line ends at `at`.
pub(super) fn text_below(text: &[u8], at: usize) -> Option<usize> {
    let mut start = skip_margin(text, next_line(text, at)?);
    for _ in 0..MAX_EMPTY_LINES {
        let end = match after(text, start, "```") {
            Some(past_fence) => run_end(text, past_fence, 12, |byte| byte.is_ascii_lowercase()),
            None => start,
        };
        match next_line(text, end) {
            Some(next) => start = skip_margin(text, next),
            None => break,
        }
    }
    Some(start)
}

/// The text of the next line, if a backslash at `at` continues this one.
pub(super) fn continued_line(text: &[u8], at: usize) -> Option<usize> {
    // The backslash has twice as many of its own as the `\n` after it, or stands alone.
    [1, 2, 4, 8].into_iter().find_map(|own| {
        let end = run_end(text, at, own, |byte| byte == b'\\');
        if end != at + own {
            return None;
        }
        text_below(text, end)
    })
}

/// The value at `at`, if nothing follows it on its line but punctuation or a comment.
pub(super) fn lone_value(text: &[u8], at: usize) -> Option<Value> {
    let value = Value::at(text, at, None)?;
    // No sentence has a word this long, and its end may be very far.
    if value.range.len() >= LOOKAHEAD {
        return (!is_assignment(value.bytes(text))).then_some(value);
    }
    let end = value.end(text);
    let is_quoted = value.quote.is_some();
    let end = run_end(text, end, 3, |byte| {
        b".,;".contains(&byte) || is_quoted && b")]}+ ".contains(&byte)
    });
    let is_last = is_line_end(text, end)
        || continued_line(text, skip_blanks(text, end)).is_some()
        || after_any(text, skip_blanks(text, end), &["# ", "// ", "```"]).is_some();
    (is_last && (is_quoted || !is_assignment(value.bytes(text)))).then_some(value)
}

/// Whether a bare word is `NAME=value`, and not base64 with its padding.
pub(super) fn is_assignment(word: &[u8]) -> bool {
    let Some(equals) = memchr::memchr(b'=', word) else {
        return false;
    };
    let is_padding = word[equals..].iter().all(|&byte| byte == b'=') && !word.contains(&b'_');
    let is_in_name = |&byte: &u8| is_word(byte) || byte == b'.';
    let name = word[..equals].strip_prefix(b"+").unwrap_or(&word[..equals]);
    !is_padding && name.iter().all(is_in_name)
}
