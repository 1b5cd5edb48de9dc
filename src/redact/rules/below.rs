//! Values on the line below what announces them: a label, a question, or a command at a prompt.

use crate::redact::judge::{Form, is_credential};
use crate::redact::lines::{Break, Line, line_start, lone_value, text_below};
use crate::redact::names::Hint;
use crate::redact::requests;
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after_any, contains_any, ends_with_any, is_word, run_end, skip_blanks,
};

/// Room for "for the staging cluster is" between a name and the end of its line.
const MAX_QUALIFIER: usize = 60;
/// What ends the prompt of a shell.
const PROMPTS: &[&str] = &["$ ", "% ", "# ", "> ", "❯ ", "➜ "];
/// What opens a reply in a conversation that was pasted.
const SPEAKERS: &[&str] = &["a:", "answer:", "user:", "me:", "human:"];

/// The value under a line that ends soon after a name: "here is the token for staging:".
pub(super) fn introduced(text: &[u8], name_end: usize, hint: Hint) -> Option<Span> {
    let end = run_end(text, name_end, MAX_QUALIFIER, |byte| {
        is_word(byte) || b" :*`()',.<=$".contains(&byte) || !byte.is_ascii()
    });
    let value = lone_value(text, text_below(text, end)?)?;
    let qualifier = text[name_end..end].trim_ascii();
    let announces = ends_with_any(qualifier, &[":", "：", ":**", "is", "below"])
        || contains_any(qualifier, &["<<"])
        || qualifier.iter().all(|byte| b"*`".contains(byte));
    // After a bracket or a comma, the next line is the next argument of a call.
    if ends_with_any(qualifier, &["(", ","]) {
        return None;
    }
    let is_long_enough = value.range.len() >= 6;
    let hint = if announces && is_long_enough {
        hint
    } else {
        hint.weakened()
    };
    masked(text, &value, hint)
}

/// The answer that follows a question in the same text. `end` is past the question's last mark.
pub(super) fn answer(text: &[u8], end: usize, hint: Hint) -> Option<Span> {
    // Tools that ask give back `"question"="answer"`, or the two as a key and its value.
    if let Some(closed) = Quote::at(text, end)
        && let Some(joined) = after_any(text, closed.end, &["=", ":"])
    {
        let value = Value::at(text, skip_blanks(text, joined), Some(closed))?;
        return if value.is_string() {
            masked(text, &value, hint)
        } else {
            None
        };
    }
    let start = text_below(text, end).unwrap_or(skip_blanks(text, end));
    let start = skip_blanks(text, after_any(text, start, SPEAKERS).unwrap_or(start));
    masked(text, &lone_value(text, start)?, hint)
}

/// What a command printed in a pasted terminal, if the line that holds `at` asks for a credential.
pub(super) fn output(text: &[u8], at: usize) -> Option<Span> {
    let (line_end, found) = end_of_line(text, at)?;
    let value = lone_value(text, text_below(text, line_end)?)?;
    if !is_credential(Hint::Password, value.bytes(text), Form::Loose) {
        return None;
    }
    let start = line_start(text, at, found.depth, LOOKAHEAD)?;
    let command = (start..=at).find_map(|at| after_any(text, at, PROMPTS))?;
    let line = Line::at(text, command, found.depth);
    let asked = requests::command(text.get(line.range)?)?;
    masked(text, &value, asked.hint)
}

fn end_of_line(text: &[u8], from: usize) -> Option<(usize, Break)> {
    let rest = &text[from..text.len().min(from + LOOKAHEAD)];
    memchr::memchr3_iter(b'\\', b'\r', b'\n', rest)
        .find_map(|offset| Some((from + offset, Break::at(text, from + offset)?)))
}

fn masked(text: &[u8], value: &Value, hint: Hint) -> Option<Span> {
    let bytes = value.bytes(text);
    let has_letter = bytes
        .iter()
        .any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
    // Bare digits may be a number of the JSON round the text.
    let is_text = has_letter || value.quote.is_some();
    (is_text && !bytes.contains(&b' ') && is_credential(hint, bytes, Form::Loose))
        .then(|| Span::value(hint.kind(), value.whole(text)))
}
