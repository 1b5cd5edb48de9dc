//! Values known by their name: in `.env`, JSON, YAML, TOML, XML, code, flags and name/value pairs.

use std::ops::Range;

use super::{prose, web};
use crate::redact::judge::{Form, is_credential};
use crate::redact::names::{self, Hint, is_shouted};
use crate::redact::span::{Mask, Span};
use crate::redact::syntax::{
    LOOKAHEAD, Quote, Value, after, after_any, byte, byte_before, contains_any, ends_line, is_any,
    is_word, run_end, run_start, skip_blanks, skip_space,
};

/// How far a name may reach on either side of its keyword.
const MAX_NAME: usize = 48;

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `name=value`
    Tight,
    /// `name: value`
    Colon,
    /// `name = value` and other operators, where a bare word is a variable.
    Operator,
    /// `<name>value`, `--name value`, or a `value` field beside the name.
    Field,
    /// `"name", "value"`: a call's arguments, or just the next in a list of names.
    List,
}

/// The value of the name that holds the keyword at `start..end`.
pub(super) fn named(text: &[u8], start: usize, end: usize) -> Option<Span> {
    // Most keywords are met inside other words: `tokens`, `keyboard`, `author`, `passed`.
    if byte(text, end).is_ascii_lowercase()
        && after_any(text, end, &["w", "phrase", "code", "orization"]).is_none()
        && after_any(text, start, &["secrets", "credentials"]).is_none()
    {
        return None;
    }
    let end = run_end(text, end, MAX_NAME, is_word);
    let name = run_start(text, start, MAX_NAME, is_word)..end;
    if let Some(span) = prose::given_as(text, name.clone()) {
        return Some(span);
    }
    if !matches!(
        byte(text, end),
        b'=' | b':'
            | b'"'
            | b'\''
            | b'`'
            | b'\\'
            | b' '
            | b'\t'
            | b'\n'
            | b'>'
            | b'('
            | b'*'
            | 0x80..
    ) {
        return None;
    }
    let word = &text[name.clone()];
    let closed = Quote::at(text, end);
    let Some((joint, at, closed)) = joint(text, &name, closed) else {
        return match closed {
            Some(quote) if quote.mark != b'`' => value_before(text, &name, quote),
            _ => prose::english(text, name),
        };
    };
    let value = Value::at(text, at, closed)?;
    if word.len() >= 13 && is_any(&word[word.len() - 13..], &["authorization"]) {
        // In a list, only a scheme and its credential tell a header from the next name.
        let has_scheme = value.bytes(text).contains(&b' ');
        return web::authorization(text, &value).filter(|_| joint != Joint::List || has_scheme);
    }
    if word == b"PASS" && joint == Joint::Colon && is_test(text, &name, &value) {
        return None;
    }
    let hint = names::hint(word)?;
    if let (Some(quote @ Quote { mark: b'"', .. }), None) = (closed, Quote::at(text, at)) {
        return number(text, at, hint, quote);
    }
    let (hint, form) = match joint {
        Joint::List if !word.starts_with(b"-") && !is_shouted(word) => {
            (Hint::Vague(hint.kind()), Form::Loose)
        }
        Joint::List if !word.starts_with(b"-") => (hint, Form::Loose),
        _ if value.quote.is_some_and(|quote| quote.mark != b'`')
            || is_literal(text, &name, joint, &value) =>
        {
            (hint, Form::Literal)
        }
        _ => (hint, Form::Loose),
    };
    // No label or message stands in quotes after a flag.
    let is_phrase = hint == Hint::Password
        && word.starts_with(b"--")
        && joint != Joint::Colon
        && value.quote.is_some_and(|quote| quote.mark != b'`')
        && is_credential(hint, &value.bytes(text).to_ascii_lowercase(), form);
    let is_flag = word.starts_with(b"--") && value.bytes(text).starts_with(b"-");
    let is_secret = is_phrase
        || is_credential(hint, value.bytes(text), form)
        || is_plain_secret(text, &name, joint, hint, &value);
    (is_secret && !is_flag && !echoes(word, value.bytes(text)))
        .then(|| Span::value(hint.kind(), value.whole(text)))
}

/// `--- PASS: TestFoo2 (0.01s)`: what follows a test runner's verdict.
fn is_test(text: &[u8], verdict: &Range<usize>, value: &Value) -> bool {
    text[..verdict.start].ends_with(b"--- ")
        || after(text, value.range.end, " (").is_some_and(|at| byte(text, at).is_ascii_digit())
        || after(text, value.range.start, "test")
            .is_some_and(|at| matches!(byte(text, at), b'A'..=b'Z' | b'_' | b's'))
}

/// `RESET_PASSWORD = "reset-password"`: a constant that spells its own name.
fn echoes(name: &[u8], value: &[u8]) -> bool {
    let letters = |text: &[u8]| {
        text.iter()
            .filter(|byte| byte.is_ascii_alphanumeric())
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<_>>()
    };
    letters(name).ends_with(&letters(value))
}

/// What follows the name, where its value starts, and the last quote that closed before that.
fn joint(
    text: &[u8],
    name: &Range<usize>,
    closed: Option<Quote>,
) -> Option<(Joint, usize, Option<Quote>)> {
    let past_name = closed.map_or(name.end, |quote| quote.end);
    // Past `env["NAME"]` and Markdown's `**Name**`.
    let at = skip_blanks(
        text,
        run_end(text, past_name, 2, |byte| matches!(byte, b']' | b'*')),
    );
    if let Some(end) = after_any(text, at, &[":=", "=>", "===", "==", "?=", "="]) {
        let value = skip_blanks(text, end);
        let is_tight = (at, end, value) == (name.end, at + 1, at + 1);
        // `NAME= other` sets nothing.
        let is_empty =
            at == name.end && end == at + 1 && !is_tight && is_shouted(&text[name.clone()]);
        return (!is_empty).then_some((
            if is_tight {
                Joint::Tight
            } else {
                Joint::Operator
            },
            value,
            None,
        ));
    }
    if let Some(end) = after_any(text, at, &[":", "："]) {
        return match byte(text, end) {
            b':' => None,
            // The default in `${NAME:-value}`.
            b'-' if byte_before(text, name.start) == b'{' && closed.is_none() => {
                Some((Joint::Tight, end + 1, None))
            }
            _ if closed.is_some_and(|quote| quote.mark == b'"') => {
                Some((Joint::Colon, skip_space(text, end), closed))
            }
            _ => {
                let value = skip_blanks(text, after(text, end, "** ").unwrap_or(end));
                Some(
                    past_type(text, value).map_or((Joint::Colon, value, closed), |value| {
                        (Joint::Operator, value, None)
                    }),
                )
            }
        };
    }
    if let Some((value, closed)) = value_field(text, past_name) {
        return Some((Joint::Field, value, closed));
    }
    match (closed, byte(text, at)) {
        (Some(quote), _) => quote
            .next_element(text)
            .map(|next| (Joint::List, next, closed)),
        (None, b'>')
            if byte_before(text, name.start) == b'<' && !b"]@:".contains(&byte(text, at + 1)) =>
        {
            Some((Joint::Field, at + 1, None))
        }
        (None, b'(') if after_any(text, name.start, &["set", "with"]).is_some() => {
            Some((Joint::Operator, at + 1, None))
        }
        (None, _) if at > name.end && text[name.clone()].starts_with(b"--") => {
            Some((Joint::Field, at, None))
        }
        _ => None,
    }
}

/// The value in `name: Type = value`.
fn past_type(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 24, |byte| {
        byte.is_ascii_alphabetic() || b"&[]<>?".contains(&byte)
    });
    after(text, end, " = ").filter(|_| end > at)
}

/// The value in `"name": "X", "value": …`, `name="X" value=…` or their YAML form.
fn value_field(text: &[u8], past_name: usize) -> Option<(usize, Option<Quote>)> {
    let at = skip_space(text, after(text, past_name, ",").unwrap_or(past_name));
    let end = after(
        text,
        Quote::at(text, at).map_or(at, |quote| quote.end),
        "value",
    )?;
    let closed = Quote::at(text, end);
    let separator = after_any(
        text,
        skip_blanks(text, closed.map_or(end, |quote| quote.end)),
        &[":", "="],
    )?;
    Some((skip_blanks(text, separator), closed))
}

/// The value in `"value": "…", "name": "X"`.
fn value_before(text: &[u8], name: &Range<usize>, closed: Quote) -> Option<Span> {
    let key_end = Quote::start_before(
        text,
        run_start(text, Quote::start_before(text, name.start)?, 3, |byte| {
            b": ".contains(&byte)
        }),
    )?;
    if !text[..key_end].ends_with(b"\"name") && !text[..key_end].ends_with(b"\"key") {
        return None;
    }
    let hint = names::hint(&text[name.clone()])?;
    let from = key_end.saturating_sub(LOOKAHEAD);
    let field = from + memchr::memmem::rfind(&text[from..key_end], b"\"value")?;
    let (at, quote) = value_field(text, field)?;
    let value = Value::at(text, at, quote)
        .filter(|value| value.quote.is_some_and(|quote| quote.is_like(closed)))?;
    let next = Quote::at(
        text,
        skip_space(text, Quote::at(text, value.range.end)?.next_element(text)?),
    )?;
    (key_end.checked_sub(next.end)? <= "name".len()
        && is_credential(hint, value.bytes(text), Form::Literal))
    .then(|| Span::value(hint.kind(), value.range))
}

/// A bare value under a JSON key is a number, a literal or a container. Only a PIN is masked.
fn number(text: &[u8], at: usize, hint: Hint, key: Quote) -> Option<Span> {
    let end = run_end(text, at, LOOKAHEAD, |byte| byte.is_ascii_digit());
    let is_whole = !is_word(byte(text, end)) && byte(text, end) != b'.';
    (hint == Hint::Password && end - at >= 4 && is_whole).then_some(Span {
        range: at..end,
        mask: Mask::Number {
            kind: hint.kind(),
            backslashes: key.backslashes,
        },
    })
}

/// Whether a bare value stands where code cannot, so that a plain word is the value itself.
fn is_literal(text: &[u8], name: &Range<usize>, joint: Joint, value: &Value) -> bool {
    let (word, bytes) = (&text[name.clone()], value.bytes(text));
    let is_variable = || contains_any(bytes, &["pass", "pwd", "_", ".", "(", "["]);
    let is_last = || ends_line(text, value.range.end);
    match joint {
        Joint::Tight if is_shouted(word) || word.starts_with(b"-") => {
            !contains_any(bytes, &["(", "["]) || contains_any(bytes, &["@", "#", "!", "$$"])
        }
        Joint::Tight => !is_variable() && !matches!(byte(text, value.range.end), b',' | b')'),
        Joint::Colon if is_shouted(word) => is_last() && !contains_any(bytes, &[".", "(", "["]),
        Joint::Colon => {
            value.range.start > name.end + 1
                && is_last()
                && !is_variable()
                && bytes.iter().all(u8::is_ascii_lowercase)
                && starts_entry(text, name.start)
        }
        // In a manual, the word after a flag is its description.
        Joint::Field if word.starts_with(b"--") => {
            let next = skip_blanks(text, value.range.end);
            value.range.start == name.end + 1
                && !is_shouted(bytes)
                && !is_any(
                    bytes,
                    &[
                        "flag",
                        "option",
                        "argument",
                        "parameter",
                        "instead",
                        "switch",
                    ],
                )
                && (is_last()
                    || b"-|&>".contains(&byte(text, next))
                    || bytes.len() >= 6 && !bytes.ends_with(b"s"))
        }
        Joint::Field => {
            byte(text, name.end) != b'>' || after(text, value.range.end, "</").is_some()
        }
        Joint::Operator | Joint::List => false,
    }
}

/// Whether `at` opens a line or follows a comma, past indentation, a list's dash or a line number.
fn starts_entry(text: &[u8], at: usize) -> bool {
    let start = run_start(text, at, MAX_NAME, |byte| b" -+\t".contains(&byte));
    matches!(text[..start], [] | [.., b'\n' | b',' | b'"' | b'0'..=b'9' | 0x80..] | [.., b'\\', b'n' | b't'])
}

/// `JWT_SECRET=keyboardcat`: a secret that a person chose, under the name of an environment variable.
fn is_plain_secret(
    text: &[u8],
    name: &Range<usize>,
    joint: Joint,
    hint: Hint,
    value: &Value,
) -> bool {
    let (word, bytes) = (&text[name.clone()], value.bytes(text));
    let is_variable = is_shouted(bytes) && bytes.contains(&b'_');
    matches!(hint, Hint::Secret(_))
        && is_shouted(word)
        && contains_any(
            word,
            &[
                "_SECRET",
                "SECRET_",
                "API_KEY",
                "_PASS",
                "_TOKEN",
                "ACCESS_KEY",
            ],
        )
        && (matches!(joint, Joint::Tight | Joint::Field)
            || joint == Joint::Colon && value.quote.is_some())
        && bytes.len() >= 6
        && !is_variable
        && after(text, value.range.end, "...").is_none()
        && bytes
            .iter()
            .all(|&byte| is_word(byte) || b"!@#".contains(&byte))
        && is_credential(Hint::Password, bytes, Form::Literal)
}
