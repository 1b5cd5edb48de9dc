//! What talk settles: the sentences that decide, forbid, explain or leave something open, and the
//! line that says what a prompt asks for. Everything is quoted, never reworded.

mod cues;
#[cfg(test)]
mod tests;

pub use cues::Stance;

use crate::model::{Role, Turn};
use crate::text::{self, tokens::content_terms};

/// A longer sentence is a paste, and a cut one may lose its point.
const SENTENCE_BYTES: usize = 400;
/// Of a longer turn the middle is a paste.
const TURN_BYTES: usize = 12_000;
/// "yes", "continue" and "commit this" ask for nothing new.
const REQUEST_TERMS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub stance: Stance,
    pub text: String,
}

/// Whether the person wrote it for the occasion, and did not paste a plan or a log.
pub fn is_typed(turn: &Turn) -> bool {
    const TYPED_BYTES: usize = 1200;
    turn.role == Role::User && turn.text.len() <= TYPED_BYTES
}

pub fn statements(turn: &Turn) -> Vec<Statement> {
    let text = text::middle_out(&turn.text, TURN_BYTES);
    let mut found = Vec::new();
    for line in prose(&text).filter(|line| cues::has_any(line)) {
        let mut parts = sentences(line).peekable();
        while let Some(sentence) = parts.next() {
            let Some(stance) =
                cues::stance(sentence, turn.role, is_typed(turn)).filter(|_| sentence.len() <= SENTENCE_BYTES)
            else {
                continue;
            };
            let mut text = plain(sentence);
            // "I found the cause." is followed by the cause.
            if content_terms(&text).len() < REQUEST_TERMS + 1
                && stance == Stance::Finding
                && let Some(next) =
                    parts.next_if(|next| next.len() <= SENTENCE_BYTES && !next.ends_with(['?', '？', ':', '：']))
            {
                text = format!("{text} {}", plain(next));
            }
            let least = if is_typed(turn) { 1 } else { REQUEST_TERMS };
            if content_terms(&text).len() >= least + usize::from(stance != Stance::Constraint) {
                found.push(Statement { stance, text });
            }
        }
    }
    found
}

/// What a prompt asks for, in one line. None for one that only nods.
pub fn request(prompt: &str, bytes: usize) -> Option<String> {
    const OPENING_LINES: usize = 3;
    let opening = text::head(prompt, 4 * bytes.max(SENTENCE_BYTES));
    // A pasted plan or issue says it best in its title.
    let title = opening
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(OPENING_LINES)
        .find_map(|line| line.strip_prefix("# "));
    let line = text::line(&plain(title.map_or(opening, |title| title.trim_start_matches("Plan: "))), bytes);
    (title.is_some() || content_terms(&line).len() >= REQUEST_TERMS).then_some(line)
}

/// The start of an answer, without "Done." and the like.
pub fn opening(answer: &str, bytes: usize) -> Option<String> {
    let is_filler = |sentence: &&str| {
        content_terms(sentence).len() < REQUEST_TERMS || sentence.starts_with("All ") && sentence.contains(" pass")
    };
    let kept =
        prose(text::head(answer, TURN_BYTES)).flat_map(sentences).filter(|sentence| !sentence.starts_with("Here"));
    let mut joined = String::new();
    for sentence in kept.skip_while(is_filler).map(plain) {
        if joined.len() > bytes {
            break;
        }
        let is_open = joined.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '`' | ')'));
        joined += &format!("{} {sentence}", if is_open { ";" } else { "" });
    }
    Some(text::line(if joined.is_empty() { answer } else { &joined }, bytes)).filter(|line| !line.is_empty())
}

/// The lines that are neither code, tables, quotations nor headings, without their bullets.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    text.lines().filter_map(move |line| {
        let line = line.trim();
        is_code ^= line.starts_with("```");
        let is_prose = !is_code
            && !line.starts_with(['|', '#', '>', '<', '{', '}', '/', '+', '$'])
            && !line.starts_with("```")
            && !line.is_empty();
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ");
        is_prose.then(|| unnumbered.or(line.strip_prefix("- ")).or(line.strip_prefix("* ")).unwrap_or(line))
    })
}

fn sentences(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_end = |(at, mark): &(usize, &str)| {
            let (before, after) = (&line[..*at], &line[at + mark.len()..]);
            let is_abbreviation = ["e.g", "i.e", "vs", "etc", "."].iter().any(|short| before.ends_with(short));
            !mark.is_ascii() || after.starts_with(' ') && !is_abbreviation && before.matches('`').count() % 2 == 0
        };
        let end = line
            .match_indices(['.', '!', '?', '。', '！', '？'])
            .find(is_end)
            .map_or(line.len(), |(at, mark)| at + mark.len());
        let sentence;
        (sentence, line) = line.split_at(end);
        (end > 0).then(|| sentence.trim())
    })
}

/// Without emphasis and the addresses of links.
fn plain(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = text.find("](http")
        && let Some(length) = text[start..].find(')')
    {
        text.replace_range(start + 1..=start + length, "");
    }
    text.replace("**", "")
}
