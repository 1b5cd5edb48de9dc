//! The part of a text to show for a question.

use super::matches::{Held, Matches};
use crate::text::tokens::tokenize_document;
use crate::text::{line, tail};

const SENTENCE_ENDS: [&str; 7] = ["\n", ". ", "? ", "! ", "。", "？", "！"];

/// The question's terms in `text`, each with the byte that it starts at.
fn marks(matches: &Matches<'_>, text: &str) -> Vec<(usize, usize)> {
    let mut marks = Vec::new();
    tokenize_document(text, |token| {
        if let Some(term) = matches.index_of(token.term) {
            marks.push((token.bytes.start, term));
        }
    });
    marks
}

/// Which of the question's terms `text` holds.
pub fn held(matches: &Matches<'_>, text: &str) -> Held {
    marks(matches, text).iter().map(|(_, term)| *term).collect()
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
        matches.share(near.map(|(_, term)| *term).collect())
    };
    let mut best_share = share_from(0);
    let mut best_start = 0;
    for (at, _) in &marks {
        let start = sentence_start(text, *at, bytes / 2).unwrap_or_else(|| {
            let lead = tail(&text[..*at], bytes / 5);
            at - lead.split_once(' ').map_or(lead, |(_, words)| words).len()
        });
        let share = share_from(start);
        if share > best_share * MARGIN {
            best_share = share;
            best_start = start;
        }
    }
    let cut = if best_start == 0 { "" } else { "…" };
    format!(
        "{cut}{}",
        line(&text[best_start..], bytes.saturating_sub(cut.len()))
    )
}
