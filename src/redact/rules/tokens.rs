//! Credentials known by their own shape: the providers' tokens, and JWTs.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::providers::{Lead, PROVIDERS};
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
    if !rule
        .keywords
        .iter()
        .any(|keyword| text[at..].starts_with(keyword.as_bytes()))
    {
        return None;
    }
    let start = match rule.lead {
        Lead::Keyword => Some(at).filter(|&at| starts_word(text, at))?,
        Lead::Word => run_start(text, at, 40, |byte| byte.is_ascii_alphanumeric()),
    };
    let window = &text[start..run_end(text, at, LOOKAHEAD, |byte| {
        is_base64(byte) || b".:~".contains(&byte)
    })];
    // Names in code share prefixes with tokens (`hf_hub_download`), but seldom have digits or capitals.
    let is_name = || {
        window
            .iter()
            .all(|&byte| byte.is_ascii_lowercase() || b"_-.:/".contains(&byte))
            && window.len() < 32
    };
    if window.len() < MIN_TOKEN || is_name() {
        return None;
    }
    let pattern = PATTERNS[index].get_or_init(|| {
        let anchored = format!("^(?:{})", rule.pattern);
        RegexBuilder::new(&anchored)
            .unicode(false)
            .build()
            .expect("the table's patterns are tested")
    });
    if !pattern.is_match(window) {
        return None;
    }
    let captures = pattern.captures(window)?;
    let token = captures.get(1).or(captures.get(0))?;
    let mut end = start + token.end();
    if token.end() >= LOOKAHEAD {
        end = run_end(text, end, usize::MAX, is_base64);
    } else if byte(text, end).is_ascii_alphanumeric() {
        return None;
    }
    let is_real = token.end() >= LOOKAHEAD
        || !is_placeholder(token.as_bytes()) && !reads_as_words(token.as_bytes())
        || is_random(token.as_bytes());
    is_real.then_some(Span {
        range: start + token.start()..end,
        mask: Mask::Token(rule.kind),
    })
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
