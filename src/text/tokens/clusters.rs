//! Thai, Lao, Khmer and Burmese, which put no spaces between words.
//!
//! A cluster is a consonant with the vowels and marks that cannot stand without it, so no word
//! starts or ends inside one. Every cluster and every pair is a term, as characters are in Chinese.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Form, MAX_TERM_BYTES, Sense, Token};

/// The letters, marks and digits of these scripts, without their punctuation.
pub fn holds(c: char) -> bool {
    let is_thai =
        matches!(c, '\u{e01}'..='\u{e3a}' | '\u{e40}'..='\u{e4e}' | '\u{e50}'..='\u{e59}');
    let is_lao = matches!(c, '\u{e81}'..='\u{edf}');
    let is_burmese = matches!(c, '\u{1000}'..='\u{1049}' | '\u{104c}'..='\u{109d}');
    let is_khmer = matches!(c, '\u{1780}'..='\u{17d3}' | '\u{17dc}'..='\u{17e9}');
    is_thai || is_lao || is_burmese || is_khmer
}

/// Emits the tokens of a run of such characters, and gives the number of positions that it takes.
pub fn tokenize(
    run: &str,
    offset: usize,
    first_position: usize,
    emit: &mut impl FnMut(Token<'_>),
) -> usize {
    let clusters = clusters(run);
    let mut term = String::new();
    for (at, first) in clusters.iter().enumerate() {
        for (form, last) in [(Form::Pair, at + 1), (Form::Character, at)] {
            let Some(last) = clusters.get(last) else {
                continue;
            };
            if last.end - first.start > MAX_TERM_BYTES {
                continue;
            }
            term.clear();
            term.extend(run[first.start..last.end].nfkc());
            emit(Token {
                term: &term,
                position: first_position + at,
                bytes: offset + first.start..offset + last.end,
                form,
                sense: Sense::Content,
            });
        }
    }
    clusters.len()
}

fn clusters(run: &str) -> Vec<Range<usize>> {
    let mut clusters: Vec<Range<usize>> = Vec::new();
    let mut awaits_consonant = false;
    for (at, c) in run.char_indices() {
        let end = at + c.len_utf8();
        match clusters.last_mut() {
            Some(last) if awaits_consonant || follows_consonant(c) => last.end = end,
            _ => clusters.push(at..end),
        }
        awaits_consonant = precedes_consonant(c);
    }
    clusters
}

/// Marks, and the Thai and Lao vowels that are written after their consonant.
fn follows_consonant(c: char) -> bool {
    is_combining_mark(c) || matches!(c, '\u{e30}'..='\u{e33}' | '\u{eb0}'..='\u{eb3}')
}

/// The Thai and Lao vowels that are written first, and the signs that stack two consonants.
fn precedes_consonant(c: char) -> bool {
    matches!(c, '\u{e40}'..='\u{e44}' | '\u{ec0}'..='\u{ec4}' | '\u{1039}' | '\u{17d2}')
}
