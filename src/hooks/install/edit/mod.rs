//! Adding one entry to a person's settings file, and taking it out again.
//!
//! A parser only finds the places. Every edit is a splice into the text, because writing a syntax
//! tree back changes line ends and layout, and an uninstall has to give back the same bytes.

pub mod json;
pub mod toml;
mod trivia;
pub mod yaml;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::agents::wiring::Server;

/// The name of deja's entry, everywhere.
pub const NAME: &str = "deja";

/// How empty maps and lists were written before deja put something into them, by their place in
/// the file. Those that are not named here are deja's own, and go when they are empty again.
pub type Blanks = BTreeMap<String, String>;

/// An MCP server called deja, as a file has it.
pub struct ServerEntry {
    /// Empty if it starts none.
    pub program: String,
    /// Where the program's string is written, with its quotes.
    pub span: Range<usize>,
    pub is_off: bool,
}

/// The map or list of servers that holds deja's entry alone.
pub fn as_only_server(server: &Server, entry: &Value) -> Value {
    if server.is_list {
        json!([entry])
    } else {
        json!({ NAME: entry })
    }
}

/// `value` inside one object for each of `keys`, the first outermost.
pub fn nested(keys: &[&str], value: Value) -> Value {
    keys.iter()
        .rev()
        .fold(value, |inner, key| json!({ *key: inner }))
}

/// A double-quoted string, which JSON, TOML, YAML and JavaScript all read alike.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

fn line_end(text: &str) -> &'static str {
    if text
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    }
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n")
        .or_else(|| text.strip_suffix('\n'))
        .unwrap_or(text)
}

/// Puts whole lines at the start of a line or the end of the text, which keeps its way of ending.
fn insert_lines(text: &str, at: usize, lines: &[String]) -> String {
    let end = line_end(text);
    let lines = lines.join(end);
    let follows_open_line = at > 0 && !text[..at].ends_with('\n');
    let inserted = if follows_open_line {
        format!("{end}{lines}")
    } else {
        format!("{lines}{end}")
    };
    splice(text, at..at, &inserted)
}

/// The inverse of [`insert_lines`].
fn remove_lines(text: &str, lines: Range<usize>) -> String {
    if text[..lines.end].ends_with('\n') {
        splice(text, lines, "")
    } else {
        without_line_end(&text[..lines.start]).to_owned()
    }
}
