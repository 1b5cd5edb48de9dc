//! Shapes of values and of tool output that several formats share.

use itertools::Itertools;
use serde_json::Value;

use super::json::Json;
use crate::text::without_half_pairs;

/// Opens the last line of a command's output in pi, Goose and others.
pub const EXIT_LINE: &str = "Command exited with code";

/// The elements of a list, or any other value alone.
pub fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The name and data of a Rust enum's variant, which without data is a bare string.
pub fn variant(value: &Value) -> (&str, &Value) {
    match value.fields().next() {
        Some((name, data)) => (name, data),
        None => (value.text(), &Value::Null),
    }
}

/// The JSON that `text` starts with. Hosts and hooks append to results.
pub fn leading_json(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(&without_half_pairs(text))
        .into_iter()
        .next()?
        .ok()
}

/// What comes before the last line, and that line.
pub fn last_line(text: &str) -> (&str, &str) {
    text.trim_end().rsplit_once('\n').unwrap_or(("", text))
}

pub fn after_first_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}

pub fn without_exit_line(text: &str) -> &str {
    let (output, last) = last_line(text);
    if last.starts_with(EXIT_LINE) || last.starts_with("Exited with code ") {
        output
    } else {
        text
    }
}

/// Output without the labels that open the line on which each stream starts.
pub fn unlabelled(text: &str, labels: [&str; 2]) -> String {
    let mut text = format!("\n{text}");
    for label in labels {
        text = text.replacen(&format!("\n{label}"), "\n", 1);
    }
    text.trim().to_owned()
}

/// What stands between the first code fence and the last, or else all of `text`.
pub fn fenced(text: &str) -> &str {
    let inside = text
        .split_once("```\n")
        .and_then(|(_, rest)| rest.rsplit_once("```"));
    inside.map_or(text, |(inside, _)| inside)
}

/// A result's `stdout` and then its `stderr`.
pub fn streams(result: &Value) -> String {
    [result["stdout"].text().trim_end(), result["stderr"].text()].join("\n")
}

/// Those of `values` that are strings and not empty, one a line.
pub fn lines_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().filter_map(Json::some).join("\n")
}

/// Adds to a list that forgets its oldest entry beyond `most`, so that saved state stays small.
pub fn push_bounded<T>(list: &mut Vec<T>, value: T, most: usize) {
    if list.len() >= most {
        list.remove(0);
    }
    list.push(value);
}
