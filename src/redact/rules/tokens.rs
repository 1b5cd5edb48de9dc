//! Credentials known by their own shape: the providers' tokens, and JWTs.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::providers::{Lead, PROVIDERS};
use super::wrapped;
use crate::redact::judge::{is_placeholder, is_random};
use crate::redact::span::{Mask, Span};
use crate::redact::syntax::{
    LOOKAHEAD, byte, byte_before, is_base64, is_word, run_end, run_start, starts_word,
};

/// No provider's token is shorter, counted from its keyword.
const MIN_TOKEN: usize = 16;

/// Compiled one by one on first use: a hook has no time for more.
static PATTERNS: [OnceLock<Regex>; PROVIDERS.len()] = [const { OnceLock::new() }; PROVIDERS.len()];

/// The token of the provider at `index`, whose keyword stands at `at`.
pub(super) fn provider(text: &[u8], at: usize, index: usize) -> Option<Span> {
    let rule = &PROVIDERS[index];
    let has_exact_case = |keyword: &&str| text[at..].starts_with(keyword.as_bytes());
    if !rule.keywords.iter().any(has_exact_case) {
        return None;
    }
    let start = match rule.lead {
        Lead::Keyword if starts_word(text, at) => at,
        Lead::Keyword => return None,
        Lead::Word => run_start(text, at, 40, |byte| byte.is_ascii_alphanumeric()),
    };
    let end = run_end(text, at, LOOKAHEAD, |byte| {
        is_base64(byte) || b".:~".contains(&byte)
    });
    let range = match token_in(&text[start..end], index) {
        Some(token) if token.end >= LOOKAHEAD => {
            start + token.start..run_end(text, start + token.end, usize::MAX, is_base64)
        }
        Some(token) => start + token.start..start + token.end,
        None => broken_token(text, start..end, index)?,
    };
    Some(Span {
        range,
        mask: Mask::Token(rule.kind),
    })
}

/// A token that is too short for its pattern until the next line is joined to it.
fn broken_token(text: &[u8], first: Range<usize>, index: usize) -> Option<Range<usize>> {
    let second = wrapped::next_piece(text, first.end)?;
    // The quotes between two strings have to stay.
    if text[first.end..second.start].contains(&b'"') {
        return None;
    }
    let joined = [&text[first.clone()], &text[second.clone()]].concat();
    let token = token_in(&joined, index)?;
    let is_broken = token.start < first.len() && token.end > first.len();
    is_broken.then(|| first.start + token.start..second.start + token.end - first.len())
}

/// The token of the provider at `index` that `window` starts with.
fn token_in(window: &[u8], index: usize) -> Option<Range<usize>> {
    // Names in code share prefixes with tokens (`hf_hub_download`), but seldom have digits or capitals.
    let is_in_name = |byte: &u8| byte.is_ascii_lowercase() || b"_-.:/".contains(byte);
    if window.len() < MIN_TOKEN || window.len() < 32 && window.iter().all(is_in_name) {
        return None;
    }
    let pattern = PATTERNS[index].get_or_init(|| {
        let anchored = format!("^(?:{})", PROVIDERS[index].pattern);
        RegexBuilder::new(&anchored)
            .unicode(false)
            .build()
            .expect("the table's patterns are tested")
    });
    // Matching is far cheaper than capturing, and seldom succeeds.
    if !pattern.is_match(window) {
        return None;
    }
    let captures = pattern.captures(window)?;
    let token = captures.get(1).or(captures.get(0))?;
    if token.end() >= LOOKAHEAD {
        return Some(token.range());
    }
    let bytes = token.as_bytes();
    let is_whole = !byte(window, token.end()).is_ascii_alphanumeric();
    let is_real = !is_placeholder(bytes) && !reads_as_words(bytes) || is_random(bytes);
    (is_whole && is_real).then(|| token.range())
}

/// `sk-learn-is-a-library-for-python3`: no part is long enough to be the random one.
fn reads_as_words(token: &[u8]) -> bool {
    token
        .split(|byte| !byte.is_ascii_alphanumeric())
        .all(|part| part.len() < 10 || part.len() < 16 && part.iter().all(u8::is_ascii_lowercase))
}

/// The JWT whose first dot stands at `dot`. The signature may be cut off.
pub(super) fn jwt(text: &[u8], dot: usize) -> Option<Span> {
    if !text[dot..].starts_with(b".eyJ") || !is_word(byte_before(text, dot)) {
        return None;
    }
    let word = run_start(text, dot, usize::MAX, is_word);
    let start = word + memchr::memmem::find(&text[word..dot], b"eyJ")?;
    let mut end = run_end(text, dot + 1, usize::MAX, is_word);
    if byte(text, end) == b'.' && is_word(byte(text, end + 1)) {
        end = run_end(text, end + 1, usize::MAX, is_word);
    }
    (dot - start >= 10 && end - dot >= MIN_TOKEN).then_some(Span {
        range: start..end,
        mask: Mask::Token("jwt"),
    })
}
