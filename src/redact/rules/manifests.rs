//! Files whose layout alone tells where the credential is: `.pgpass`, and a Kubernetes Secret.

use std::ops::Range;

use memchr::memmem;

use crate::redact::judge::{Form, is_credential, is_placeholder};
use crate::redact::lines::{Break, Line, after_line_number, is_line_end, line_start};
use crate::redact::names::Hint;
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, byte, byte_before, is_base64, is_word, run_end, run_start,
    skip_blanks,
};

/// Room for the metadata between a manifest's kind and its data.
const MAX_METADATA: usize = 1024;

/// The password in `host:port:database:user:password`. `at` is within the port, or just before it.
pub(super) fn pgpass(text: &[u8], at: usize) -> Option<Span> {
    let is_in_field = |byte| is_word(byte) || b".*@".contains(&byte);
    let port = run_start(text, at, 2, |byte| byte.is_ascii_digit());
    let host_end = if text[at] == b':' {
        at
    } else {
        port.checked_sub(1)?
    };
    if text[host_end] != b':' || !is_in_field(byte_before(text, host_end)) {
        return None;
    }
    let mut start = host_end + 1;
    for _ in ["port", "database", "user"] {
        let end = run_end(text, start, 64, is_in_field);
        // A number here is the column after a line number.
        let is_column = start > host_end + 1 && byte(text, start).is_ascii_digit();
        if end == start || is_column {
            return None;
        }
        start = after(text, end, ":")?;
    }
    let value = Value::bare(text, start, LOOKAHEAD);
    let is_last = is_line_end(text, value.range.end) || Quote::at(text, value.range.end).is_some();
    let bytes = value.bytes(text);
    (is_last && !bytes.contains(&b':') && is_credential(Hint::Password, bytes, Form::Literal))
        .then(|| Span::value("password", value.range))
}

/// Masks the values under the `data` or `stringData` key that holds `at`, if they are a Secret's.
/// Gives how far it read.
pub(super) fn secret_data(text: &[u8], at: usize, spans: &mut Vec<Span>) -> usize {
    let key = run_start(text, at, 16, is_word)..at + "ata".len();
    if !matches!(&text[key.clone()], b"data" | b"stringData") {
        return at;
    }
    let past_key = Quote::at(text, key.end).map_or(key.end, |quote| quote.end);
    let line_end = run_end(text, past_key, 3, |byte| b": {".contains(&byte));
    let Some(Break { depth, next }) = Break::at(text, line_end) else {
        return at;
    };
    let Some(start) = line_start(text, key.start, depth, LOOKAHEAD) else {
        return at;
    };
    let (values, end) = entries(text, next, depth, indentation(text, start).len());
    if is_secret(text, key.start, end) {
        let is_encoded = key.len() == "data".len();
        for value in values {
            let bytes = &text[value.clone()];
            let is_base64 =
                bytes.len().is_multiple_of(4) && bytes.iter().all(|&byte| is_base64(byte));
            let is_value = if is_encoded {
                is_base64 && !is_placeholder(bytes)
            } else {
                is_credential(Hint::Password, bytes, Form::Loose)
            };
            if is_value {
                spans.push(Span::value("secret", value));
            }
        }
    }
    end
}

/// The blanks and the mark of a diff that open a line, after its number.
fn indentation(text: &[u8], start: usize) -> Range<usize> {
    let start = match after_line_number(text, start) {
        // The number's own tab is not told from the blanks after it.
        Some(end) => run_start(text, end, LOOKAHEAD, |byte| byte == b' '),
        None => start,
    };
    start..run_end(text, start, LOOKAHEAD, |byte| b" +-".contains(&byte))
}

/// The values of the lines that are indented further than `outer`, and where those lines end.
fn entries(
    text: &[u8],
    mut start: usize,
    depth: usize,
    outer: usize,
) -> (Vec<Range<usize>>, usize) {
    let mut values = Vec::new();
    loop {
        let indent = indentation(text, start);
        if indent.len() <= outer {
            return (values, start);
        }
        let closed = Quote::at(text, indent.end);
        let key = closed.map_or(indent.end, |quote| quote.end);
        let key_end = run_end(text, key, LOOKAHEAD, |byte| is_word(byte) || byte == b'.');
        let past_key = Quote::at(text, key_end).map_or(key_end, |quote| quote.end);
        let mut read = start;
        if let Some(past_colon) = after(text, past_key, ":")
            && let Some(value) = Value::at(text, skip_blanks(text, past_colon), closed)
            && (closed.is_none() || value.is_string())
        {
            values.push(value.whole(text));
            read = value.whole(text).end;
        }
        match Line::at(text, read, depth).next {
            Some(next) => start = next,
            None => return (values, read),
        }
    }
}

/// `kubectl` prints the kind right after the data, and people write it before.
fn is_secret(text: &[u8], data_start: usize, data_end: usize) -> bool {
    let following = &text[data_end..text.len().min(data_end + 64)];
    let from = data_start.saturating_sub(MAX_METADATA);
    let kind = match memmem::find(following, b"kind") {
        Some(at) if memmem::find(&following[..at], b"--").is_none() => Some(data_end + at),
        _ => memmem::rfind(&text[from..data_start], b"kind").map(|at| from + at),
    };
    let Some(kind) = kind else {
        return false;
    };
    let value = run_end(text, kind + "kind".len(), 16, |byte| {
        b"\\\": ".contains(&byte)
    });
    after(text, value, "Secret").is_some_and(|end| !is_word(byte(text, end)))
}
