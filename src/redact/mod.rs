//! Masks credentials in plain text and in JSON records.
//!
//! Most records are never parsed. [`prefilter`] finds keywords in the raw bytes, the [`rules`] look
//! at the few bytes or [`lines`] round each one and name the spans to replace, and all else is
//! copied through. [`syntax`] reads quotes and escapes at any depth of nesting, and keeps each span
//! inside its string. A [`Masker`] adds what only an earlier record can tell.

mod binary;
mod credentials;
mod escapes;
mod ids;
mod judge;
mod lexicon;
mod lines;
mod masker;
mod names;
mod outline;
mod prefilter;
mod repeats;
mod requests;
mod rules;
mod span;
mod syntax;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use self::credentials::{Credential, Severity};
use self::escapes::{Decoded, Styling};
pub use self::masker::Masker;
pub use self::outline::{has_masks, outline};
use self::span::{Mask, Span};

/// Raised whenever the rules change, so that a replay scrubs what older rules let through.
pub const RULES_VERSION: u32 = 2;

/// How the mask of a credential starts.
pub const SECRET_MASK: &str = "[redacted:";
/// How the note starts that stands for a binary body.
pub const BINARY_MASK: &str = "[binary: ";

/// A mask can bring a value within reach of a keyword, so masking repeats until nothing changes.
/// Real text settles after one pass; the limit keeps the time linear on any other.
const MAX_PASSES: usize = 8;

/// Replaces each credential in `text` with `[redacted:<kind>]`, leaving its name and surroundings.
pub fn text(text: &str) -> Cow<'_, str> {
    settle(text, |bytes| {
        let mut spans = rules::find(bytes, &[]).secrets;
        spans.extend(repeats::of_spans(bytes, &spans));
        spans
    })
}

/// Masks the credentials in one JSON record and replaces binary bodies with `[binary: N bytes]`.
///
/// Ids and all other bytes stay. Valid JSON stays valid, as does JSON nested in its strings;
/// malformed JSON is masked all the same. The records of a transcript go through a [`Masker`].
pub fn json(record: &str) -> Cow<'_, str> {
    mask_record(record, &mut |_, _| {}).json
}

/// Is shown a text with the spans that are about to be masked in it.
type Observer<'a> = dyn FnMut(&[u8], &[Span]) + 'a;

struct MaskedRecord<'a> {
    json: Cow<'a, str>,
    /// Whether it is worth parsing for a command or a question that asks for a credential.
    may_ask: bool,
}

fn mask_record<'a>(record: &'a str, observe: &mut Observer<'_>) -> MaskedRecord<'a> {
    let mut may_ask = false;
    let json = settle(record, |bytes| {
        let bodies = binary::long_bodies(bytes);
        let found = rules::find(bytes, &bodies);
        may_ask |= found.may_ask;
        let mut spans = found.secrets;
        spans.extend(repeats::of_spans(bytes, &spans));
        spans.extend(bodies);
        spans.extend(found.binaries);
        spans.retain(|span| !ids::is_in_id(bytes, span.range.start));
        observe(bytes, &spans);
        spans
    });
    MaskedRecord { json, may_ask }
}

fn settle(input: &str, mut find: impl FnMut(&[u8]) -> Vec<Span>) -> Cow<'_, str> {
    let mut current = Cow::Borrowed(input);
    for _ in 0..MAX_PASSES {
        match mask_once(&current, &mut find) {
            Some(masked) => current = Cow::Owned(masked),
            None => break,
        }
    }
    current
}

/// None if there is nothing to mask.
fn mask_once(input: &str, mut find: impl FnMut(&[u8]) -> Vec<Span>) -> Option<String> {
    // A colour code may split a word, but it may also be all that parts two.
    for styling in [Styling::Dropped, Styling::Kept] {
        let decoded = Decoded::new(input.as_bytes(), styling);
        let mut spans = find(decoded.bytes());
        spans.retain(|span| !span.range.is_empty());
        if !spans.is_empty() {
            return Some(replace(input, &decoded, spans));
        }
        if !decoded.has_dropped() {
            break;
        }
    }
    None
}

fn replace(input: &str, decoded: &Decoded, spans: Vec<Span>) -> String {
    let mut output = String::with_capacity(input.len());
    let mut copied = 0;
    for Span { range, mask } in span::merge(spans) {
        let raw = decoded.raw_range(range);
        if raw.start < copied || input.get(raw.clone()).is_none() {
            continue;
        }
        output.push_str(&input[copied..raw.start]);
        output.push_str(&replacement(mask));
        copied = raw.end;
    }
    output.push_str(&input[copied..]);
    output
}

fn replacement(mask: Mask) -> String {
    match mask {
        Mask::Token(kind) | Mask::Value(kind) => format!("{SECRET_MASK}{kind}]"),
        Mask::Number { kind, backslashes } => {
            let escape = "\\".repeat(backslashes);
            format!("{escape}\"{SECRET_MASK}{kind}]{escape}\"")
        }
        Mask::Binary { bytes } => format!("{BINARY_MASK}{bytes} bytes]"),
    }
}
