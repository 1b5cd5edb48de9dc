//! Finds a known credential wherever else it stands in the same record.
//!
//! Agents keep several copies of one result: as the model saw it, as the screen showed it, as the
//! lines of a patch. Not every copy has the telling name beside it.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::judge::is_distinctive;
use super::span::{Mask, Span};
use super::syntax::{LOOKAHEAD, Quote, byte, byte_before, skip_blanks, starts_word};

/// Bounds the automaton. A record with more credentials is a list, each under its own name.
const MAX_VALUES: usize = 256;

/// The other places of those masked values that nothing else could be spelt like.
pub(super) fn of_spans(text: &[u8], spans: &[Span]) -> Vec<Span> {
    let mut values = BTreeMap::new();
    for span in spans.iter().take(MAX_VALUES) {
        // A token is found everywhere by its shape.
        if let Mask::Value(_) = span.mask
            && let Some(value) = text.get(span.range.clone())
            && value.len() <= LOOKAHEAD
            && !value.iter().any(|byte| b"\\\"".contains(byte))
            && is_distinctive(value)
        {
            values.entry(value.to_vec()).or_insert(span.mask);
        }
    }
    find(text, &values)
}

/// Each place where one of `values` stands as a whole word, other than as a JSON key or number.
pub(super) fn find(text: &[u8], values: &BTreeMap<Vec<u8>, Mask>) -> Vec<Span> {
    if values.is_empty() {
        return Vec::new();
    }
    let masks: Vec<Mask> = values.values().copied().collect();
    let finder = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostLongest)
        .build(values.keys())
        .expect("the values are few and short");
    let mut spans = Vec::new();
    for found in finder.find_iter(text) {
        let range = found.range();
        let is_whole = starts_word(text, range.start)
            && !byte(text, range.end).is_ascii_alphanumeric()
            && !text[..range.start].ends_with(super::SECRET_MASK.as_bytes());
        if is_whole && !is_key(text, range.start, range.end) && !is_number(text, &found) {
            let mask = masks[found.pattern()];
            spans.push(Span { range, mask });
        }
    }
    spans
}

fn is_key(text: &[u8], start: usize, end: usize) -> bool {
    byte_before(text, start) == b'"'
        && Quote::at(text, end).is_some_and(|quote| byte(text, quote.end) == b':')
}

/// Whether digits stand where JSON has a number, which a mask cannot replace.
fn is_number(text: &[u8], found: &aho_corasick::Match) -> bool {
    let is_numeric = |byte: &u8| b"0123456789.eE+-".contains(byte);
    let before = text[..found.start()].trim_ascii_end().last();
    let next = byte(text, skip_blanks(text, found.end()));
    text[found.range()].iter().all(is_numeric)
        && (before.is_some_and(|byte| b":,[.-".contains(byte)) || b",}].".contains(&next))
}
