//! Private key blocks: PEM, OpenSSH, PGP and PuTTY.
//!
//! A block in a transcript may be cut off, numbered, quoted line by line or folded into one line,
//! so its body is taken to be the runs of base64 that follow one another closely.

use std::ops::Range;

use crate::redact::SECRET_MASK;
use crate::redact::span::Span;
use crate::redact::syntax::{
    Quote, after, contains_any, ends_line, escape_end, run_end, run_start, skip_space,
};

/// A run this long is a line of the body, not a header's word or a line number.
const MIN_LINE: usize = 20;
/// Room for `Proc-Type`, `Version` and `Comment` headers before the body.
const MAX_HEADERS: usize = 300;
/// Room between two lines for indentation, quotes, a line number or a file name.
const MAX_GAP: usize = 100;
/// The size of a 4096-bit key with a number on each line.
const MAX_HEADLESS: usize = 4096;

fn is_in_body(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn is_line(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    run.len() >= MIN_LINE && capitals * 6 >= run.len()
}

/// The position past a label such as `RSA PRIVATE KEY-----`, if it names a private key.
fn private_label(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 48, |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    });
    contains_any(text.get(at..end)?, &["PRIVATE KEY", "SECRET KEY"])
        .then(|| run_end(text, end, 5, |byte| byte == b'-'))
}

/// Masks the body of the block that opens at `at`, and returns how far it read.
pub(super) fn block(text: &[u8], at: usize, spans: &mut Vec<Span>) -> usize {
    let Some(start) = after(text, at, "Private-Lines:").or_else(|| private_label(text, at + 1))
    else {
        return at;
    };
    let lines = body(text, start, MAX_HEADERS);
    let end = lines.last().map_or(at, |line| line.end);
    spans.extend(
        lines
            .into_iter()
            .map(|range| Span::value("private-key", range)),
    );
    end
}

/// Masks a body whose opening line is cut off. `before` ends in the dashes of the closing line.
pub(super) fn headless_block(text: &[u8], before: Range<usize>, spans: &mut Vec<Span>) {
    if before.is_empty() || private_label(text, before.end + 1).is_none() {
        return;
    }
    let from = run_start(
        text,
        before.start.max(before.end.saturating_sub(MAX_HEADLESS)),
        128,
        is_in_body,
    );
    let mut at = from;
    while at < before.end {
        let lines = body(&text[..=before.end], at, MAX_HEADLESS);
        let Some(last) = lines.last() else { return };
        at = last.end;
        if before.end.saturating_sub(at) <= MAX_GAP / 4 {
            spans.extend(
                lines
                    .into_iter()
                    .map(|range| Span::value("private-key", range)),
            );
        }
    }
}

/// The body that starts within `reach` of `at`: one range, or one for each string that it spans.
fn body(text: &[u8], mut at: usize, reach: usize) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut limit = at + reach;
    // What has come since the last line of the body.
    let mut has_quote = false;
    let mut has_word = false;
    while at < limit.min(text.len())
        && !text[at..].starts_with(b"----")
        && !text[at..].starts_with(SECRET_MASK.as_bytes())
    {
        if let Some(quote) = Quote::at(text, at) {
            has_quote = true;
            at = quote.end;
        } else if text[at] == b'\\' {
            at = escape_end(text, at);
        } else if !is_in_body(text[at]) {
            at += 1;
        } else {
            let end = run_end(text, at, usize::MAX, is_in_body);
            let run = &text[at..end];
            let is_number = run
                .iter()
                .all(|byte| byte.is_ascii_digit() || *byte == b'+');
            let may_be_last = !lines.is_empty() && !has_word && !is_number;
            if is_line(run) || may_be_last && is_last_line(text, at..end, has_quote) {
                match lines.last_mut() {
                    Some(last) if !has_quote && !has_word => last.end = end,
                    _ => lines.push(at..end),
                }
                has_quote = false;
                has_word = false;
                limit = end + MAX_GAP;
            } else {
                has_word |= !is_number;
            }
            at = end;
        }
    }
    lines
}

/// Whether a short run is the rest of the body, or its checksum.
fn is_last_line(text: &[u8], run: Range<usize>, has_quote: bool) -> bool {
    let bytes = &text[run.clone()];
    let is_closed = after(text, skip_space(text, run.end), "--").is_some();
    let is_encoded = bytes.contains(&b'=') || bytes[1..].iter().any(u8::is_ascii_uppercase);
    // Past a quote the run may be a JSON key or literal, and only padding tells otherwise.
    if has_quote {
        bytes.ends_with(b"=")
    } else {
        is_closed || is_encoded && ends_line(text, run.end)
    }
}
