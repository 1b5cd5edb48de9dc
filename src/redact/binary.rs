//! Finds the base64 bodies of a JSON record: images, files and the opaque blobs of reasoning blocks.

use std::ops::Range;

use super::ids::key_before;
use super::span::{Mask, Span};
use super::syntax::{
    Quote, byte, byte_before, contains_any, is_base64, is_word, run_end, run_start,
};

/// A whole string of this much base64 is nothing that a person reads.
const MIN_BODY: usize = 1024;
/// From this size a run is dropped even if it is uniform, or has text round it.
const MIN_HUGE: usize = 64 * 1024;
/// A labelled body shorter than this is about as short as the note that would replace it.
const MIN_LABELLED: usize = 32;
/// Bundlers inline smaller images than this, and screenshots are larger.
const MAX_ASSET: usize = 16 * 1024;

/// The long bodies, in order. Probing one byte in each [`MIN_BODY`] cannot miss one.
pub(super) fn long_bodies(record: &[u8]) -> Vec<Span> {
    let mut bodies = Vec::new();
    let mut probe = MIN_BODY - 1;
    while probe < record.len() {
        let end = base64_end(record, probe);
        // From past the probe, so that an escape which it has hit is left whole.
        let start = run_start(record, end.min(probe + 8), 2 * MIN_BODY, is_base64);
        let run = &record[start..end];
        let is_whole_string =
            byte_before(record, start) == b'"' && Quote::at(record, end).is_some();
        let is_number = || run.iter().all(|byte| b"0123456789eE+-".contains(byte));
        if run.len() >= MIN_HUGE && !is_number()
            || run.len() >= MIN_BODY && is_whole_string && is_varied(run)
        {
            bodies.push(body(record, start..end));
        }
        probe = end + MIN_BODY;
    }
    bodies
}

/// The base64 that starts at `at`, after its label.
pub(super) fn labelled_body(record: &[u8], at: usize) -> Option<Span> {
    let end = base64_end(record, at);
    (end - at >= MIN_LABELLED).then(|| body(record, at..end))
}

/// Whether the `data:` URI with this body is an icon or a font in a file's text, which `restore`
/// should give back. An attachment is a field of its own.
pub(super) fn is_inline_asset(record: &[u8], body: &Range<usize>) -> bool {
    let label_start = run_start(record, body.start, 64, |byte| {
        is_word(byte) || b":/+.;,=".contains(&byte)
    });
    let label = &record[label_start..body.start];
    let is_attachment = key_before(record, label_start)
        .is_some_and(|key| contains_any(key, &["url", "uri", "data", "image", "content"]));
    contains_any(label, &["data:image/", "font"]) && body.len() <= MAX_ASSET && !is_attachment
}

/// A string of base64 that starts at `at` with the first bytes of an image or document.
pub(super) fn file(record: &[u8], at: usize) -> Option<Span> {
    key_before(record, at)?;
    labelled_body(record, at)
}

/// The value of a key such as `signature` or `encrypted_content`; `at` is within the key.
pub(super) fn blob(record: &[u8], at: usize) -> Option<Span> {
    let close = Quote::at(record, run_end(record, at, 16, is_base64))?;
    let past_colon = run_end(record, close.end, 8, |byte| matches!(byte, b':' | b' '));
    let open = Quote::at(record, past_colon)?;
    if !contains_any(
        key_before(record, open.end)?,
        &["signature", "encrypted", "opaque"],
    ) {
        return None;
    }
    let end = base64_end(record, open.end);
    let run = &record[open.end..end];
    let is_whole_string = matches!(byte(record, end), 0 | b'"' | b'\\');
    (run.len() >= MIN_LABELLED && is_whole_string && is_varied(run))
        .then(|| body(record, open.end..end))
}

fn base64_end(record: &[u8], at: usize) -> usize {
    // Whole chunks are tested without a branch for each byte.
    let chunks = record[at..].chunks_exact(32);
    let whole = chunks
        .take_while(|chunk| chunk.iter().fold(true, |all, &byte| all & is_base64(byte)))
        .count();
    run_end(record, at + whole * 32, 32, is_base64)
}

/// Tells base64 from hex, digits and rules of dashes.
fn is_varied(run: &[u8]) -> bool {
    run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase)
}

fn body(record: &[u8], range: Range<usize>) -> Span {
    let backwards = record[range.clone()].iter().rev();
    let padding = backwards.take_while(|&&byte| byte == b'=').count();
    let bytes = (range.len() - padding) * 3 / 4;
    Span {
        range,
        mask: Mask::Binary { bytes },
    }
}
