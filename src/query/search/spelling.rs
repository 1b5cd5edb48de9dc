//! What a word that matches nothing may have meant: the start of a longer one, or a slip.

use std::collections::BTreeSet;

use anyhow::Result;

use super::scope::{FIELDS, Scope};
use super::terms::Term;
use crate::analysis::lexicon::prompts as lexicon;
use crate::store::index::TextField;
use crate::text::tokens::{Form, Sense, tokenize};

/// A shorter word is one slip away from too many others.
pub const MIN_SLIP_BYTES: usize = 5;
pub const MIN_PREFIX_BYTES: usize = 2;
/// How much of a commit's hash git prints.
const SHORT_HASH_BYTES: usize = 7;
const LISTED_COMPLETIONS: usize = 256;
const USED_COMPLETIONS: usize = 12;

/// The first term of a word, which for an identifier is its whole.
fn term_of(word: &str) -> Option<String> {
    let mut first = None;
    tokenize(word, |token| {
        first.get_or_insert_with(|| token.term.to_owned());
    });
    first
}

fn plain(term: &Term) -> String {
    term.written.to_lowercase().replace('_', "")
}

/// The shortest terms in scope of the words that start with this one, if it may be unfinished.
pub fn completed(scope: &Scope<'_>, term: &Term) -> Result<Vec<String>> {
    let typed = plain(term);
    let is_hash =
        typed.len() >= SHORT_HASH_BYTES && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
    if typed.len() < MIN_PREFIX_BYTES || !(term.is_last || is_hash) {
        return Ok(Vec::new());
    }
    let mut candidates = scope.completions(&typed, LISTED_COMPLETIONS)?;
    for (ending, typed_of_it) in lexicon::ENDINGS
        .iter()
        .flat_map(|ending| (1..ending.len()).map(move |length| (ending, length)))
    {
        if typed.len() > typed_of_it + MIN_PREFIX_BYTES && typed.ends_with(&ending[..typed_of_it]) {
            candidates.extend(term_of(&format!("{typed}{}", &ending[typed_of_it..])));
        }
    }
    candidates.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    candidates.dedup();
    let mut used = Vec::new();
    for candidate in candidates {
        for field in FIELDS {
            if used.len() < USED_COMPLETIONS && !scope.postings(field, &[&candidate])?.is_empty() {
                used.push(candidate);
                break;
            }
        }
    }
    Ok(used)
}

/// The telling characters of a word in a script without spaces. Its synonyms mostly share one.
pub fn characters(term: &Term) -> Vec<String> {
    let mut characters = Vec::new();
    tokenize(&term.written, |token| {
        if token.form == Form::Character && token.sense == Sense::Content {
            characters.push(token.term.to_owned());
        }
    });
    characters
}

/// The term most used in `field` among those of the words one letter away.
pub fn corrected(scope: &Scope<'_>, term: &Term, field: TextField) -> Result<Option<String>> {
    const MAX_SLIP_BYTES: usize = 30;
    let typed = plain(term);
    if !(MIN_SLIP_BYTES..=MAX_SLIP_BYTES).contains(&typed.len())
        || !typed.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        return Ok(None);
    }
    // Slips are made in words and the index holds stems, so the words come first.
    let mut words = Vec::new();
    for at in 0..=typed.len() {
        let (before, rest) = typed.split_at(at);
        let after = rest.get(1..).unwrap_or("");
        words.push(format!("{before}{after}"));
        if let Some(two) = rest.get(..2) {
            words.push(format!("{before}{}{}{}", &two[1..], &two[..1], &rest[2..]));
        }
        // The first letter is rarely wrong, and changing it makes many real words.
        if at == 0 {
            continue;
        }
        for letter in 'a'..='z' {
            words.extend([
                format!("{before}{letter}{rest}"),
                format!("{before}{letter}{after}"),
            ]);
        }
    }
    let mut best = None;
    let mut most_uses = 0;
    for candidate in words
        .iter()
        .filter_map(|word| term_of(word))
        .collect::<BTreeSet<_>>()
    {
        let uses = scope.postings(field, &[&candidate])?.len();
        if uses > most_uses {
            most_uses = uses;
            best = Some(candidate);
        }
    }
    Ok(best)
}
