//! The white space and comments between the tokens of JSON, which an edit has to leave in place.

use super::line_start;

/// `gap` is what lies between two members.
pub fn ends_in_line_comment(gap: &str) -> bool {
    let is_filler = |c: char| c.is_whitespace() || c == ',';
    let mut rest = gap.trim_start_matches(is_filler);
    while let Some(length) = comment_length(rest) {
        if length == rest.len() {
            return rest.starts_with("//");
        }
        rest = rest[length..].trim_start_matches(is_filler);
    }
    false
}

fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        Some(text.find(['\r', '\n']).unwrap_or(text.len()))
    } else {
        text.strip_prefix("/*")?
            .find("*/")
            .map(|length| length + "/**/".len())
    }
}

/// Where the text goes on after comments and the characters that `is_space` accepts.
fn skip_trivia(text: &str, at: usize, is_space: fn(char) -> bool) -> usize {
    let mut rest = text[at..].trim_start_matches(is_space);
    while let Some(length) = comment_length(rest) {
        rest = rest[length..].trim_start_matches(is_space);
    }
    text.len() - rest.len()
}

pub fn comma_after(text: &str, at: usize) -> Option<usize> {
    Some(skip_trivia(text, at, char::is_whitespace)).filter(|next| text[*next..].starts_with(','))
}

/// The end of the line if only comments follow `at` on it, so that they stay beside what they explain.
pub fn line_rest(text: &str, at: usize) -> usize {
    let end = skip_trivia(text, at, |c| c == ' ' || c == '\t');
    if text[end..].starts_with(['\r', '\n']) {
        end
    } else {
        at
    }
}

pub fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
