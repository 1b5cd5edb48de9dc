//! Masks credentials in plain text and in JSON records.
//!
//! Nothing is parsed. [`prefilter`] finds keywords in the raw bytes, the [`rules`] look at the few
//! bytes round each one and name the spans to replace, and all else is copied through. [`syntax`]
//! reads quotes and escapes at any depth of nesting, and keeps each span inside its string.

mod binary;
mod escapes;
mod ids;
mod judge;
mod names;
mod prefilter;
mod rules;
mod span;
mod syntax;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::escapes::Decoded;
use self::span::{Mask, Span};

/// Raised whenever the rules change, so that a replay scrubs what older rules let through.
pub const RULES_VERSION: u32 = 1;

/// A mask can bring a value within reach of a keyword, so masking repeats until nothing changes.
/// Real text settles after one pass; the limit keeps the time linear on any other.
const MAX_PASSES: usize = 8;

/// Replaces each credential in `text` with `[redacted:<kind>]`, leaving its name and surroundings.
pub fn text(text: &str) -> Cow<'_, str> {
    settle(text, |bytes| rules::find(bytes, &[]).secrets)
}

/// Masks the credentials in one JSON record and replaces binary bodies with `[binary: N bytes]`.
///
/// Ids and all other bytes stay. Valid JSON stays valid, as does JSON nested in its strings;
/// malformed JSON is masked all the same.
pub fn json(record: &str) -> Cow<'_, str> {
    settle(record, |bytes| {
        let bodies = binary::long_bodies(bytes);
        let found = rules::find(bytes, &bodies);
        let mut spans = found.secrets;
        spans.extend(bodies);
        spans.extend(found.binaries);
        spans.retain(|span| !ids::is_in_id(bytes, span.range.start));
        spans
    })
}

fn settle(input: &str, find: impl Fn(&[u8]) -> Vec<Span>) -> Cow<'_, str> {
    let mut current = Cow::Borrowed(input);
    for _ in 0..MAX_PASSES {
        let decoded = Decoded::new(current.as_bytes());
        let mut spans = find(decoded.bytes());
        spans.retain(|span| !span.range.is_empty());
        if spans.is_empty() {
            break;
        }
        current = Cow::Owned(replace(&current, &decoded, spans));
    }
    current
}

fn replace(input: &str, decoded: &Decoded, spans: Vec<Span>) -> String {
    let mut output = String::new();
    let mut copied = 0;
    for Span { range, mask } in span::merge(spans) {
        let (start, end) = (
            decoded.raw_offset(range.start),
            decoded.raw_offset(range.end),
        );
        let Some(before) = input
            .get(copied..start)
            .filter(|_| input.is_char_boundary(end))
        else {
            continue;
        };
        output.push_str(before);
        output.push_str(&match mask {
            Mask::Token(kind) | Mask::Value(kind) => format!("[redacted:{kind}]"),
            Mask::Number { kind, backslashes } => {
                let escape = "\\".repeat(backslashes);
                format!("{escape}\"[redacted:{kind}]{escape}\"")
            }
            Mask::Binary { bytes } => format!("[binary: {bytes} bytes]"),
        });
        copied = end;
    }
    output.push_str(&input[copied..]);
    output
}
