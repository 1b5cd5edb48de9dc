//! What stands between a name and its value.

use std::ops::Range;

use crate::redact::lines::{continued_line, skip_to_text, text_below};
use crate::redact::names::is_shouted;
use crate::redact::syntax::{
    Quote, after, after_any, byte, byte_before, run_end, skip_blanks, skip_space,
};

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joint {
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
    /// `name || "value"`: what is used if the name is not set.
    Fallback,
    /// Any operator at the end of a line, with the value on the next.
    Below,
    /// YAML's `name: >-` or `name: |`, or a string in triple quotes.
    Block,
}

/// Where a name's value starts.
pub(super) struct Joined {
    pub joint: Joint,
    pub at: usize,
    /// The last quote that closed before the value.
    pub closed: Option<Quote>,
}

impl Joined {
    fn new(joint: Joint, at: usize, closed: Option<Quote>) -> Self {
        Self { joint, at, closed }
    }

    pub fn after(text: &[u8], name: &Range<usize>) -> Option<Self> {
        let closed = Quote::at(text, name.end);
        let past_name = closed.map_or(name.end, |quote| quote.end);
        // Past `env["NAME"]` and Markdown's `**Name**`.
        let past_marks = run_end(text, past_name, 2, |byte| matches!(byte, b']' | b'*'));
        let at = skip_blanks(text, past_marks);
        if let Some(end) = after_any(text, at, &[":=", "=>", "===", "==", "?=", "="]) {
            return Self::after_operator(text, name, at..end);
        }
        if let Some(end) = after_any(text, at, &[":", "："]) {
            return Self::after_colon(text, name, end, closed);
        }
        if let Some(value) = fallback(text, past_marks) {
            return Some(Self::new(Joint::Fallback, value, None));
        }
        if let Some(field) = value_field(text, past_name) {
            return Some(field);
        }
        // The quote may have ended a line of a patch.
        if closed.is_some()
            && let Some(field) = value_field(text, name.end)
        {
            return Some(field);
        }
        if let Some(quote) = closed {
            return Some(Self::new(Joint::List, quote.next_element(text)?, closed));
        }
        match byte(text, at) {
            b'>' if byte_before(text, name.start) == b'<' => {
                let is_usage = b"]@:".contains(&byte(text, at + 1));
                (!is_usage).then(|| Self::here_or_below(text, Joint::Field, at + 1))
            }
            b'(' if after_any(text, name.start, &["set", "with"]).is_some() => {
                Some(Self::here_or_below(text, Joint::Operator, at + 1))
            }
            _ if at > name.end && text[name.clone()].starts_with(b"--") => {
                Some(Self::here_or_below(text, Joint::Field, at))
            }
            _ => None,
        }
    }

    fn after_operator(text: &[u8], name: &Range<usize>, operator: Range<usize>) -> Option<Self> {
        let value = skip_blanks(text, operator.end);
        if operator != (name.end..name.end + 1) {
            return Some(Self::here_or_below(text, Joint::Operator, value));
        }
        if value == operator.end {
            return Some(Self::here_or_below(text, Joint::Tight, value));
        }
        // `NAME= other` sets nothing.
        let is_empty = is_shouted(&text[name.clone()]);
        (!is_empty).then(|| Self::here_or_below(text, Joint::Operator, value))
    }

    fn after_colon(
        text: &[u8],
        name: &Range<usize>,
        end: usize,
        closed: Option<Quote>,
    ) -> Option<Self> {
        match (byte(text, end), closed) {
            (b':', _) => None,
            // The default in `${NAME:-value}`.
            (b'-', None) if byte_before(text, name.start) == b'{' => {
                Some(Self::new(Joint::Tight, end + 1, None))
            }
            (_, Some(Quote { mark: b'"', .. })) => {
                let below = skip_to_text(text, end);
                let is_string = Quote::at(text, below).is_some();
                let value = if is_string {
                    below
                } else {
                    skip_space(text, end)
                };
                Some(Self::new(Joint::Colon, value, closed))
            }
            _ => {
                let value = skip_blanks(text, after(text, end, "** ").unwrap_or(end));
                if let Some(value) = past_type(text, value) {
                    return Some(Self::here_or_below(text, Joint::Operator, value));
                }
                let mut joined = Self::here_or_below(text, Joint::Colon, value);
                if joined.joint == Joint::Colon {
                    joined.closed = closed;
                }
                Some(joined)
            }
        }
    }

    /// The value at `at`, or on the next line if this one only leads there.
    fn here_or_below(text: &[u8], joint: Joint, at: usize) -> Self {
        if let Some(indicator) = after_any(text, at, &[">", "|"]) {
            let end = run_end(text, indicator, 2, |byte| b"+-24".contains(&byte));
            if let Some(below) = text_below(text, end) {
                return Self::new(Joint::Block, below, None);
            }
        }
        if let Some(below) = triple_quote_end(text, at).and_then(|end| text_below(text, end)) {
            return Self::new(Joint::Block, below, None);
        }
        let end = after_any(text, at, &["(", "**"]).unwrap_or(at);
        match text_below(text, end).or_else(|| continued_line(text, at)) {
            Some(below) => Self::new(Joint::Below, below, None),
            None => Self::new(joint, at, None),
        }
    }
}

fn triple_quote_end(text: &[u8], at: usize) -> Option<usize> {
    let first = Quote::at(text, at)?;
    let second = Quote::at(text, first.end)?;
    let third = Quote::at(text, second.end)?;
    (first.mark != b'`' && first.is_like(second) && first.is_like(third)).then_some(third.end)
}

/// The string after `||`, `??`, `or` or `.unwrap_or(`.
fn fallback(text: &[u8], past_name: usize) -> Option<usize> {
    const OPERATORS: &[&str] = &["||", "??", "?:", "or ", ".unwrap_or(", ".orElse("];
    let past_call = after(text, past_name, ")").unwrap_or(past_name);
    let operator_end = after_any(text, skip_to_text(text, past_call), OPERATORS)?;
    let value = skip_to_text(text, operator_end);
    Quote::at(text, value).map(|_| value)
}

/// The value in `name: Type = value`.
fn past_type(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 24, |byte| {
        byte.is_ascii_alphabetic() || b"&[]<>?".contains(&byte)
    });
    let past_operator = after(text, end, " =")?;
    let is_assigned = end > at && matches!(byte(text, past_operator), b' ' | b'\\' | b'\n');
    is_assigned.then(|| skip_blanks(text, past_operator))
}

/// The value in `"name": "X", "value": …`, `name="X" value=…` or their YAML form.
pub(super) fn value_field(text: &[u8], past_name: usize) -> Option<Joined> {
    let at = skip_to_text(text, after(text, past_name, ",").unwrap_or(past_name));
    field(text, at, &["value"])
}

/// The value of the field that starts at `at`, if it has one of these keys.
pub(super) fn field(text: &[u8], at: usize, keys: &[&str]) -> Option<Joined> {
    let key = Quote::at(text, at).map_or(at, |quote| quote.end);
    let key_end = after_any(text, key, keys)?;
    let closed = Quote::at(text, key_end);
    let separator = skip_blanks(text, closed.map_or(key_end, |quote| quote.end));
    let value = skip_blanks(text, after_any(text, separator, &["=>", ":", "="])?);
    if closed.is_some() {
        return Some(Joined::new(Joint::Field, value, closed));
    }
    Some(Joined::here_or_below(text, Joint::Field, value))
}
