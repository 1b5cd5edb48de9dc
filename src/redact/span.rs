//! What the rules report: ranges of bytes, and what takes their place.

use std::ops::Range;

/// The name that a mask shows, as in `[redacted:<kind>]`.
pub(super) type Kind = &'static str;

#[derive(Clone, Copy, Debug)]
pub(super) enum Mask {
    /// A credential known by its own shape.
    Token(Kind),
    /// A credential known by what stands next to it.
    Value(Kind),
    /// A JSON number, whose mask needs quotes, each behind this many backslashes.
    Number { kind: Kind, backslashes: usize },
    /// Base64 that decodes to this many bytes.
    Binary { bytes: usize },
}

#[derive(Clone, Debug)]
pub(super) struct Span {
    pub range: Range<usize>,
    pub mask: Mask,
}

impl Span {
    pub fn value(kind: Kind, range: Range<usize>) -> Self {
        Self {
            range,
            mask: Mask::Value(kind),
        }
    }
}

/// Sorts spans and joins those that overlap. Of two that start together, a token gives the name,
/// since it says more.
pub(super) fn merge(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| (span.range.start, !matches!(span.mask, Mask::Token(_))));
    spans.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    spans
}
