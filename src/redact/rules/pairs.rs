//! Values that stand apart from their name: in another field of the same object, in the next XML
//! element, or as the second of two arguments.

use std::ops::Range;

use super::joints::{self, Joined};
use crate::redact::judge::{Form, is_credential};
use crate::redact::lines::{Break, skip_to_text};
use crate::redact::names::Hint;
use crate::redact::span::Span;
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, byte, ends_with_any, is_word, run_end, run_start,
    skip_space, starts_word,
};

/// The keys under which an object holds what its name stands for.
const VALUE_KEYS: &[&str] = &[
    "value",
    "defaultValue",
    "default",
    "parameterValue",
    "currentValue",
];
/// Keys that open the next such object.
const NAME_KEYS: &[&str] = &["name", "key", "parameterKey"];

pub(super) fn partner(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Span> {
    element_text(text, name, hint)
        .or_else(|| second_argument(text, name))
        .or_else(|| later_field(text, name, hint))
        .or_else(|| earlier_field(text, name, hint))
}

/// `<string name="X">…</string>`, and `<key>X</key>` followed by `<string>…</string>`.
fn element_text(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Span> {
    let past_tag = |at| after(text, run_end(text, at, 16, is_word), ">");
    let start = match Quote::at(text, name.end) {
        Some(quote) => {
            let attributes_end = after(text, quote.end, " translatable=")
                .and_then(|at| Value::at(text, at, None))
                .map_or(quote.end, |value| value.end(text));
            after(text, attributes_end, ">")?
        }
        None => {
            let closed = after_any(text, name.end, &["</key>", "</name>"])?;
            past_tag(after(text, skip_to_text(text, closed), "<")?)?
        }
    };
    let value = Value::bare(text, start, LOOKAHEAD);
    if value.range.len() < LOOKAHEAD {
        after(text, value.range.end, "</")?;
    }
    // The same elements hold the captions of forms.
    is_credential(hint, value.bytes(text), Form::Loose)
        .then(|| Span::value(hint.kind(), value.whole(text)))
}

/// `auth=("user", "…")`, `NetworkCredential("user", "…")`.
fn second_argument(text: &[u8], name: &Range<usize>) -> Option<Span> {
    if !ends_with_any(&text[name.clone()], &["auth", "credential", "credentials"]) {
        return None;
    }
    let bracket = run_end(text, name.end, 3, |byte| b" =:".contains(&byte));
    let first = skip_to_text(text, after_any(text, bracket, &["(", "["])?);
    let user = Value::at(text, first, None)?;
    let second = skip_to_text(text, after(text, user.end(text), ",")?);
    let password = Value::at(text, after(text, second, "Some(").unwrap_or(second), None)?;
    let is_last = b")]".contains(&byte(text, skip_to_text(text, password.end(text))));
    let is_tuple = byte(text, bracket) == b'(' && bracket > name.end;
    let is_login = is_tuple || ends_with_any(&text[name.clone()], &["basicauth", "basic_auth"]);
    let form = if is_login { Form::Literal } else { Form::Loose };
    (password.is_string() && is_last && is_credential(Hint::Password, password.bytes(text), form))
        .then(|| Span::value("password", password.whole(text)))
}

/// `"X": { …, "value": "…" }`, `variable "X" { default = "…" }`, `"Name": "X", …, "Value": "…"`.
fn later_field(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Span> {
    if matches!(hint, Hint::Vague(_)) {
        return None;
    }
    let past_name = Quote::at(text, name.end).map_or(name.end, |quote| quote.end);
    let past_colon = run_end(text, past_name, 3, |byte| b" :=".contains(&byte));
    let opens_object = byte(text, past_colon) == b'{'
        || byte(text, past_name) == b':' && Break::at(text, past_colon).is_some();
    if !opens_object && !is_name_field(text, name) {
        return None;
    }
    let own_indent = indent_of(text, name.start).unwrap_or(0);
    for at in past_colon + 1..text.len().min(past_colon + LOOKAHEAD) {
        if matches!(text[at], b'{' | b'}' | b'<' | b'>') {
            break;
        }
        if !text[at].is_ascii_alphabetic() || !starts_word(text, at) || text[at - 1] == b'_' {
            continue;
        }
        if opens_object && indent_of(text, at).is_some_and(|indent| indent <= own_indent) {
            break;
        }
        if joints::field(text, at, NAME_KEYS).is_some() {
            break;
        }
        // A diff shows the old value and then the new one.
        if let Some(field) = joints::field(text, at, VALUE_KEYS)
            && let Some(span) = field_value(text, &field, hint)
        {
            return Some(span);
        }
    }
    None
}

/// The spaces before `at`, if nothing else stands before it on its line.
fn indent_of(text: &[u8], at: usize) -> Option<usize> {
    let start = run_start(text, at, 80, |byte| byte == b' ');
    ends_with_any(&text[..start], &["\n", "\\n"]).then_some(at - start)
}

fn field_value(text: &[u8], field: &Joined, hint: Hint) -> Option<Span> {
    let value = Value::at(text, field.at, field.closed)?;
    // A bare value under a quoted key is JSON's number or literal.
    let is_text = value.quote.is_some() || field.closed.is_none();
    let bytes = value.bytes(text);
    (is_text && !bytes.contains(&b' ') && is_credential(hint, bytes, Form::Loose))
        .then(|| Span::value(hint.kind(), value.whole(text)))
}

/// Where the key of the field ends whose value is `name`, or a path that ends with it.
fn key_end(text: &[u8], name: &Range<usize>) -> Option<usize> {
    let start = run_start(text, name.start, 80, |byte| {
        is_word(byte) || b"/.".contains(&byte)
    });
    let start = Quote::start_before(text, start).unwrap_or(start);
    let separator = run_start(text, start, 8, |byte| b":= ".contains(&byte));
    if text[separator..start].trim_ascii().is_empty() {
        return None;
    }
    Some(Quote::start_before(text, separator).unwrap_or(separator))
}

fn is_name_field(text: &[u8], name: &Range<usize>) -> bool {
    key_end(text, name).is_some_and(|end| ends_with_any(&text[..end], NAME_KEYS))
}

/// The value in `"value": "…", "name": "X"`.
fn earlier_field(text: &[u8], name: &Range<usize>, hint: Hint) -> Option<Span> {
    let closed = Quote::at(text, name.end)?;
    let key_end = key_end(text, name)?;
    if !ends_with_any(&text[..key_end], &["\"name", "\"key"]) {
        return None;
    }
    let from = key_end.saturating_sub(LOOKAHEAD);
    let quote = from + memchr::memmem::rfind(&text[from..key_end], b"\"value")?;
    let field = joints::field(text, quote, &["value"])?;
    let value = Value::at(text, field.at, field.closed)?;
    let next_field = Quote::at(text, value.range.end)?.next_element(text)?;
    let next_key = Quote::at(text, skip_space(text, next_field))?.end;
    let is_adjacent = key_end.checked_sub(next_key)? <= "name".len();
    (is_adjacent
        && value.quote?.is_like(closed)
        && is_credential(hint, value.bytes(text), Form::Literal))
    .then(|| Span::value(hint.kind(), value.range))
}
