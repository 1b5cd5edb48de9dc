//! What to mark in a text for a query. It needs no index.

use std::ops::Range;

use super::spelling::{MIN_PREFIX_BYTES, MIN_SLIP_BYTES};
use super::syntax::{Phrase, Query};
use super::terms::MAX_TERMS;
use crate::text::tokens::{Form, Sense, Token, other_stems, tokenize, tokenize_document};

struct Word {
    term: String,
    bytes: Range<usize>,
    form: Form,
    sense: Sense,
}

impl From<Token<'_>> for Word {
    fn from(token: Token<'_>) -> Self {
        Self {
            term: token.term.to_owned(),
            bytes: token.bytes,
            form: token.form,
            sense: token.sense,
        }
    }
}

fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    tokenize(text, |token| words.push(token.into()));
    words
}

/// The bytes of `text` that match `query`, in order and not overlapping.
pub fn highlights(query: &str, text: &str) -> Vec<Range<usize>> {
    let query = Query::parse(query);
    let mut stemmed: Vec<Word> = Vec::new();
    tokenize_document(text, |token| stemmed.push(token.into()));
    let mut found = Vec::new();
    for wanted in wanted_words(&query.words) {
        let typed = query.words[wanted.bytes.clone()].to_lowercase();
        let mut spellings = other_stems(&typed);
        spellings.push(wanted.term);
        let mut matching: Vec<_> = stemmed
            .iter()
            .filter(|word| spellings.contains(&word.term))
            .collect();
        if matching.is_empty() && typed.is_ascii() {
            let is_last = wanted.bytes.end == query.words.trim_end().len();
            matching.extend(
                stemmed
                    .iter()
                    .filter(|word| is_near(&text[word.bytes.clone()], &typed, is_last)),
            );
        }
        found.extend(matching.iter().map(|word| word.bytes.clone()));
    }
    for phrase in &query.required {
        found.extend(occurrences(phrase, &words(text)));
    }
    merged(found)
}

/// The words of a query that are worth a mark.
fn wanted_words(query: &str) -> Vec<Word> {
    let mut wanted = words(query);
    if wanted.iter().any(|word| word.sense != Sense::Stop) {
        wanted.retain(|word| word.sense != Sense::Stop);
    }
    // A character of a pair is marked with its pair only.
    let pairs: Vec<_> = wanted
        .iter()
        .filter(|word| word.form == Form::Pair)
        .map(|pair| pair.bytes.clone())
        .collect();
    wanted.retain(|word| {
        word.form != Form::Character || !pairs.iter().any(|pair| pair.contains(&word.bytes.start))
    });
    wanted.truncate(2 * MAX_TERMS);
    wanted
}

/// Whether `typed` is a slip for `word`, or its start if nothing was typed after it.
fn is_near(word: &str, typed: &str, is_last: bool) -> bool {
    let word = word.to_lowercase();
    let is_unfinished = is_last && typed.len() >= MIN_PREFIX_BYTES && word.starts_with(typed);
    let may_be_slip =
        typed.len() >= MIN_SLIP_BYTES && word.chars().count().abs_diff(typed.len()) <= 1;
    is_unfinished || may_be_slip && strsim::osa_distance(&word, typed) == 1
}

fn occurrences(phrase: &Phrase, words: &[Word]) -> Vec<Range<usize>> {
    let words: Vec<_> = words
        .iter()
        .filter(|word| matches!(word.form, Form::Word | Form::Character))
        .collect();
    let mut found = Vec::new();
    for run in words.windows(phrase.terms.len()) {
        if run
            .iter()
            .zip(&phrase.terms)
            .all(|(word, (term, _))| word.term == *term)
        {
            found.push(run[0].bytes.start..run[run.len() - 1].bytes.end);
        }
    }
    found
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(query: &str, text: &'a str) -> Vec<&'a str> {
        highlights(query, text)
            .into_iter()
            .map(|bytes| &text[bytes])
            .collect()
    }

    #[test]
    fn every_kind_of_match_is_marked_and_grammar_is_not() {
        assert_eq!(
            marked("the mooring -buoy", "The buoy was moored"),
            ["moored"]
        );
        assert_eq!(
            marked("tide_height", "maxTideHeight and tides"),
            ["TideHeight", "tides"]
        );
        assert_eq!(
            marked("\"out of the harbour\"", "out of the harbour, out of sight"),
            ["out of the harbour"]
        );
        assert_eq!(
            marked("harbuor ligh", "harbour lighthouse"),
            ["harbour", "lighthouse"]
        );
        assert_eq!(marked("潮汐表", "涨潮时查潮汐表"), ["潮汐表"]);
    }
}
