//! The rest of a credential that a terminal, an editor or a formatter broke across lines.

use std::ops::Range;

use crate::redact::judge::{is_hash, is_path, is_random, is_uuid};
use crate::redact::lines::{continued_line, is_assignment, is_line_end, next_line, skip_margin};
use crate::redact::span::Span;
use crate::redact::syntax::{Quote, after, byte, count_digits, is_base64, run_end, skip_blanks};

/// The last piece may be too short to be seen as random, but no shorter than this.
const MIN_TAIL: usize = 4;

/// Masks the pieces that follow the mask whose kind stands at `kind`.
pub(super) fn rest_of_value(text: &[u8], kind: Range<usize>, spans: &mut Vec<Span>) {
    // A key block has found its own end, and a URL goes on after its password.
    if matches!(&text[kind.clone()], b"private-key" | b"url-password") {
        return;
    }
    let Some(mut end) = after(text, kind.end, "]") else {
        return;
    };
    while let Some(piece) = next_piece(text, end) {
        let bytes = &text[piece.clone()];
        let is_whole_line = is_line_end(text, piece.end)
            || Quote::at(text, piece.end).is_some()
            || continued_line(text, skip_blanks(text, piece.end)).is_some();
        let is_rest = is_random(bytes) || is_whole_line && is_tail(bytes);
        if !is_rest || is_hash(bytes) && bytes.len() > 16 || is_uuid(bytes) || is_path(bytes) {
            return;
        }
        end = piece.end;
        spans.push(Span::value("continued", piece));
    }
}

/// The run of a token's characters that opens the next line, if a piece ends this one at `end`.
pub(super) fn next_piece(text: &[u8], end: usize) -> Option<Range<usize>> {
    let start = match text_of_next_line(text, end) {
        Some(start) => start,
        None => next_string(text, end)?,
    };
    let end = run_end(text, start, usize::MAX, |byte| {
        is_base64(byte) || byte == b'.'
    });
    let piece = text.get(start..end)?;
    let is_key = byte(text, end) == b':' || is_assignment(piece);
    (!piece.is_empty() && !is_key).then_some(start..end)
}

fn text_of_next_line(text: &[u8], end: usize) -> Option<usize> {
    match next_line(text, end) {
        Some(start) => Some(skip_margin(text, start)),
        None => continued_line(text, end),
    }
}

/// The text of the string that is joined to the one that closes at `end`, by `+` or by nothing.
fn next_string(text: &[u8], end: usize) -> Option<usize> {
    let closed = Quote::at(text, end)?;
    let operator = skip_blanks(text, closed.end);
    let past_operator = run_end(text, operator, 2, |byte| b"+. ".contains(&byte));
    let start = match text_of_next_line(text, past_operator) {
        Some(start) => start,
        None if past_operator > operator => past_operator,
        None => return None,
    };
    let opened = Quote::at(text, start)?;
    opened.is_like(closed).then_some(opened.end)
}

/// Whether a short piece has both cases and changes between them and digits as no word does.
fn is_tail(piece: &[u8]) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = piece
        .windows(2)
        .filter(|pair| class(pair[0]) != class(pair[1]))
        .count();
    let is_mixed =
        piece.iter().any(u8::is_ascii_uppercase) && piece.iter().any(u8::is_ascii_lowercase);
    let is_encoded = count_digits(piece) > 0 || piece.ends_with(b"=") || changes * 2 >= piece.len();
    let min_percent = if piece.len() < 12 { 40 } else { 30 };
    piece.len() >= MIN_TAIL
        && !piece.contains(&b'.')
        && is_mixed
        && is_encoded
        && changes * 100 >= piece.len() * min_percent
}
