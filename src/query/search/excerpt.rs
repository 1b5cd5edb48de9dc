//! The part of a text to show for a question, and what to mark in it.

use std::ops::Range;

use super::matches::{Held, Matches};
use super::spelling::{MIN_PREFIX_BYTES, MIN_SLIP_BYTES};
use super::syntax::Query;
use super::terms::MAX_TERMS;
use crate::text::tokens::{Form, Sense, tokenize};
use crate::text::{line, tail};

const SENTENCE_ENDS: [&str; 7] = ["\n", ". ", "? ", "! ", "。", "？", "！"];

/// The question's terms in `text`, each with the byte that it starts at.
fn marks(matches: &Matches<'_>, text: &str) -> Vec<(usize, usize)> {
    let mut marks = Vec::new();
    tokenize(text, |token| {
        marks.extend(
            matches
                .index_of(token.term)
                .map(|term| (token.bytes.start, term)),
        )
    });
    marks
}

/// Which of the question's terms `text` holds.
pub fn held(matches: &Matches<'_>, text: &str) -> Held {
    marks(matches, text)
        .iter()
        .fold(Held::default(), |held, (_, term)| held.with(*term))
}

/// Where the sentence or line around a byte starts, looking back at most `reach` bytes.
fn sentence_start(text: &str, at: usize, reach: usize) -> Option<usize> {
    let before = tail(&text[..at], reach);
    let after_end = SENTENCE_ENDS
        .iter()
        .filter_map(|end| Some(before.rfind(end)? + end.len()))
        .max();
    after_end
        .map(|start| at - before.len() + start)
        .or((before.len() == at).then_some(0))
}

/// The sentences and lines of `text`.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['\n', '。', '？', '！'])
        .flat_map(|part| part.split_inclusive(". "))
}

/// One line of at most `bytes` bytes. It starts at the sentence where most of the question is
/// said, since an answer follows its subject, or at the beginning if that is nearly as good.
pub fn excerpt(matches: &Matches<'_>, text: &str, bytes: usize) -> String {
    /// A later start has to hold this much more, since it costs the context.
    const MARGIN: f32 = 1.2;
    let marks = if text.len() <= bytes {
        Vec::new()
    } else {
        marks(matches, text)
    };
    let share_from = |start: usize| {
        let from = marks.partition_point(|(at, _)| *at < start);
        let near = marks[from..]
            .iter()
            .take_while(|(at, _)| *at < start + bytes * 3 / 4);
        matches.share(near.fold(Held::default(), |held, (_, term)| held.with(*term)))
    };
    let mut best = (share_from(0), 0);
    for (at, _) in &marks {
        let start = sentence_start(text, *at, bytes / 2).unwrap_or_else(|| {
            let lead = tail(&text[..*at], bytes / 5);
            at - lead.split_once(' ').map_or(lead, |(_, words)| words).len()
        });
        let share = share_from(start);
        if share > best.0 * MARGIN {
            best = (share, start);
        }
    }
    let cut = if best.1 == 0 { "" } else { "…" };
    format!(
        "{cut}{}",
        line(&text[best.1..], bytes.saturating_sub(cut.len()))
    )
}

/// The bytes of `text` that match `query`, in order and not overlapping.
pub fn highlights(query: &str, text: &str) -> Vec<Range<usize>> {
    let query = Query::parse(query);
    let mut wanted: Vec<(String, Range<usize>, Form, Sense)> = Vec::new();
    tokenize(&query.words, |token| {
        wanted.push((token.term.to_owned(), token.bytes, token.form, token.sense))
    });
    if wanted.iter().any(|(.., sense)| *sense != Sense::Stop) {
        wanted.retain(|(.., sense)| *sense != Sense::Stop);
    }
    // A character of a pair is marked with its pair only.
    let pairs: Vec<_> = wanted
        .iter()
        .filter(|(_, _, form, _)| *form == Form::Pair)
        .map(|(_, bytes, ..)| bytes.clone())
        .collect();
    wanted.retain(|(_, bytes, form, _)| {
        *form != Form::Character || !pairs.iter().any(|pair| pair.contains(&bytes.start))
    });
    wanted.truncate(2 * MAX_TERMS);

    let mut tokens = Vec::new();
    tokenize(text, |token| {
        tokens.push((token.term.to_owned(), token.bytes, token.form))
    });
    let mut found: Vec<Range<usize>> = Vec::new();
    for (term, bytes, ..) in &wanted {
        let (known, typed) = (found.len(), query.words[bytes.clone()].to_lowercase());
        found.extend(
            tokens
                .iter()
                .filter(|token| token.0 == *term)
                .map(|token| token.1.clone()),
        );
        if found.len() == known && typed.is_ascii() {
            let may_be_unfinished =
                bytes.end == query.words.trim_end().len() && typed.len() >= MIN_PREFIX_BYTES;
            let is_near = |word: String| {
                may_be_unfinished && word.starts_with(&typed)
                    || typed.len() >= MIN_SLIP_BYTES && strsim::osa_distance(&word, &typed) == 1
            };
            found.extend(
                tokens
                    .iter()
                    .map(|token| token.1.clone())
                    .filter(|bytes| is_near(text[bytes.clone()].to_lowercase())),
            );
        }
    }
    let words: Vec<_> = tokens
        .iter()
        .filter(|token| matches!(token.2, Form::Word | Form::Character))
        .collect();
    for phrase in &query.required {
        let runs = words.windows(phrase.terms.len()).filter(|run| {
            run.iter()
                .zip(&phrase.terms)
                .all(|(token, (term, _))| token.0 == *term)
        });
        found.extend(runs.map(|run| run[0].1.start..run[run.len() - 1].1.end));
    }
    found.sort_by_key(|bytes| bytes.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    found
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
