//! Knowing a text again after a formatter has been over it.
//!
//! A text becomes a list of [`Token`]s: its words and operators, without the spaces, brackets,
//! quotes and commas that formatters move. A [`Finder`] tells which lines of one such list stand in
//! another, however either is broken into lines.

mod finder;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

pub use self::finder::{Finder, LineMatch, Phrases};
use super::head;
use crate::model::{Token, TokenDiff, quick_digest};

/// Longer text is data, and its start is enough to know it by.
const EDIT_BYTES: usize = 1 << 20;
/// So many unchanged lines around a change tell where it was made.
const CONTEXT_LINES: usize = 3;
const OPERATORS: &str = "<>=!&|+-*/%^~?:";
/// What a formatter repeats on each line when it wraps a comment.
const COMMENT_MARKS: &[&str] = &["///", "//!", "//", "-- ", "* "];
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "if", "else", "elif", "for", "while", "do", "then", "end", "in", "as", "is", "not", "and", "or", "match", "switch",
    "case", "default", "break", "continue", "return", "pass", "try", "catch", "except", "finally", "throw", "raise",
    "let", "mut", "const", "var", "static", "final", "fn", "func", "function", "def", "async", "await", "new", "void",
    "pub", "public", "private", "export", "use", "import", "from", "package", "mod", "crate", "super", "std", "include",
    "class", "struct", "enum", "impl", "interface", "type", "self", "Self", "this", "true", "false", "True", "False",
    "nil", "null", "undefined", "None", "Some", "Ok", "Err", "err", "error", "Error", "int", "bool", "str", "string",
    "String", "derive", "Debug", "Clone", "cfg", "test", "tests", "__name__", "__main__", "__init__", "div", "0", "1",
];

static KEYWORD_HASHES: LazyLock<FxHashSet<u64>> =
    LazyLock::new(|| KEYWORDS.iter().copied().map(hash).collect());

fn hash(word: &str) -> u64 {
    quick_digest(&[word.as_bytes()])
}

/// The tokens of a text, with no line marked.
pub fn of(text: &str) -> Vec<Token> {
    of_lines(text.lines().map(|line| (line, false)))
}

/// The tokens of some lines, each of which comes with whether it is marked.
pub fn of_lines<'a>(lines: impl Iterator<Item = (&'a str, bool)>) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (line, is_marked) in lines {
        let start = tokens.len();
        add_line(line, &mut tokens);
        if let Some(first) = tokens.get_mut(start) {
            first.start_line();
        }
        mark(&mut tokens[start..], is_marked);
    }
    tokens
}

fn add_line(line: &str, tokens: &mut Vec<Token>) {
    let line = line.trim_start();
    let uncommented = COMMENT_MARKS.iter().find_map(|it| line.strip_prefix(it));
    let mut rest = uncommented.unwrap_or(line);
    while let Some(first) = rest.chars().next() {
        let (text, after) = rest.split_at(token_bytes(rest, first));
        rest = after;
        if OPERATORS.contains(first) {
            tokens.push(Token::common(first.into()));
        } else if is_in_word(first) || is_unspaced(first) {
            let hash = hash(text);
            tokens.push(if KEYWORD_HASHES.contains(&hash) {
                Token::common(hash)
            } else {
                Token::telling(hash)
            });
        }
    }
}

/// A letter of Chinese, Japanese or Korean.
fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}' && c.is_alphanumeric()
}

fn is_in_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric() && !is_unspaced(c)
}

/// The size of the word, operator or other character that `text` starts with.
fn token_bytes(text: &str, first: char) -> usize {
    /// Text without spaces is cut after one letter in so many, chosen by its code.
    const LETTERS: u32 = 4;
    let end = if is_in_word(first) {
        text.find(|c| !is_in_word(c))
    } else if is_unspaced(first) {
        let mut letters = text.char_indices();
        letters.find_map(|(at, c)| match is_unspaced(c) {
            true => (u32::from(c) % LETTERS == 0).then(|| at + c.len_utf8()),
            false => Some(at),
        })
    } else if matches!(first, '-' | ':' | ' ') {
        // A table's rule is as long as its formatter likes.
        text.find(|c| c != first)
    } else {
        Some(first.len_utf8())
    };
    end.unwrap_or(text.len())
}

/// The lines that have any token.
pub fn lines(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.chunk_by(|_, next| !next.starts_line())
}

pub fn marked_lines(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    lines(tokens).filter(|line| line[0].is_marked())
}

/// How many different telling words there are, as far as `enough`.
pub fn telling_words(tokens: &[Token], enough: usize) -> usize {
    let mut seen = Vec::new();
    for token in tokens.iter().filter(|token| token.is_telling()) {
        if seen.len() == enough {
            break;
        }
        if !seen.contains(&token.value()) {
            seen.push(token.value());
        }
    }
    seen.len()
}

/// Equal for lines with the same tokens.
pub fn line_key(line: &[Token]) -> u64 {
    line.iter().fold(0, |key: u64, token| {
        (key.rotate_left(23) ^ u64::from(token.value())).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

fn mark(line: &mut [Token], is_marked: bool) {
    for token in line {
        token.set_marked(is_marked);
    }
}

/// Marks the lines of `tokens` that `other` does not have in any layout, and only those.
pub fn mark_missing(tokens: &mut [Token], other: &[Token]) {
    let equal: FxHashSet<_> = lines(other).map(line_key).collect();
    let mut rewrapped = FxHashSet::default();
    if !other.is_empty() {
        let matches = Finder::new(tokens).matches(other).into_iter();
        let whole = matches.filter(|found| found.has_start && found.has_end);
        rewrapped.extend(whole.map(|found| found.line));
    }
    for (number, line) in tokens
        .chunk_by_mut(|_, next| !next.starts_line())
        .enumerate()
    {
        let is_kept = rewrapped.contains(&number) || equal.contains(&line_key(line));
        mark(line, !is_kept);
    }
}

/// What an edit changed, with a few lines around it.
pub fn of_edit(old: Option<&str>, new: Option<&str>) -> TokenDiff {
    let [old, new] = [old, new].map(|side| head(side.unwrap_or_default(), EDIT_BYTES));
    diff(old, new)
}

/// The lines in which two texts differ by more than their layout, with a few lines around them.
pub fn diff(old: &str, new: &str) -> TokenDiff {
    let mut old = of(old);
    let mut new = of(new);
    mark_missing(&mut old, &new);
    mark_missing(&mut new, &old);
    TokenDiff {
        old: near_marks(&old),
        new: near_marks(&new),
    }
}

fn near_marks(tokens: &[Token]) -> Vec<Token> {
    let lines: Vec<_> = lines(tokens).collect();
    let mut kept = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let around = at.saturating_sub(CONTEXT_LINES)..lines.len().min(at + CONTEXT_LINES + 1);
        if lines[around].iter().any(|near| near[0].is_marked()) {
            kept.extend_from_slice(line);
        }
    }
    kept
}
