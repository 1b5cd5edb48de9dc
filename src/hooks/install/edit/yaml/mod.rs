//! deja's entry among the MCP servers of a YAML file, edited line by line.
//!
//! Only one document in block style is understood. Anything else is refused rather than guessed at.

pub mod plugins;

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::{
    Blanks, NAME, ServerEntry, as_only_server, insert_lines, nested, remove_lines, splice,
};
use crate::agents::wiring::Server;

const INDENT: usize = 2;
/// The key in [`Blanks`] of what stood after the servers' key, such as ` []`.
const SERVERS: &str = "servers";

/// A line that is neither empty nor a comment.
#[derive(Clone)]
struct Line<'a> {
    /// With its line end.
    span: Range<usize>,
    indent: usize,
    /// Without the indent and a comment.
    content: &'a str,
}

impl<'a> Line<'a> {
    fn is_item(&self) -> bool {
        self.content == "-" || self.content.starts_with("- ")
    }

    fn field(&self) -> Option<(String, &'a str)> {
        let content = self.content.trim_start_matches("- ").trim_start();
        let (key, value) = content
            .split_once(": ")
            .or_else(|| Some((content.strip_suffix(':')?, "")))?;
        Some((unquoted(key.trim_end()), value.trim_start()))
    }

    fn value_of(&self, keys: &[&str]) -> Option<&'a str> {
        self.field()
            .filter(|(key, _)| keys.contains(&key.as_str()))
            .map(|(_, value)| value)
    }

    fn content_end(&self) -> usize {
        self.span.start + self.indent + self.content.len()
    }
}

fn unquoted(scalar: &str) -> String {
    if let Some(inside) = scalar
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    {
        return inside.replace("''", "'");
    }
    serde_json::from_str(scalar).unwrap_or_else(|_| scalar.to_owned())
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let mut previous = ' ';
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') if previous.is_whitespace() => return &line[..at],
            (None, '"' | '\'') if matches!(previous, ' ' | '\'' | '[') => quote = Some(c),
            (Some(open), _) if c == open && previous != '\\' => quote = None,
            _ => {}
        }
        previous = c;
    }
    line
}

/// Of a document that is a list, or else a map.
fn lines(text: &str, is_list: bool) -> Result<Vec<Line<'_>>> {
    let mut lines = Vec::<Line<'_>>::new();
    let mut start = 0;
    for (index, whole) in text.split_inclusive('\n').enumerate() {
        let indent = whole.len() - whole.trim_start_matches(' ').len();
        let line = Line {
            span: start..start + whole.len(),
            indent,
            content: without_comment(&whole[indent..]).trim_end(),
        };
        start = line.span.end;
        if line.content.is_empty() || (lines.is_empty() && line.content == "---") {
            continue;
        }
        let is_plain = if is_list {
            line.is_item() || (lines.is_empty() && line.content == "[]")
        } else {
            let is_key = line.field().is_some() && !line.content.starts_with(['{', '[', '\t', '?']);
            if line.is_item() {
                !lines.is_empty()
            } else {
                is_key
            }
        };
        let is_known = if indent == 0 {
            is_plain
        } else {
            !lines.is_empty()
        };
        ensure!(
            is_known && !line.content.contains('\r'),
            "line {} is not the plain YAML that deja can edit",
            index + 1
        );
        lines.push(line);
    }
    Ok(lines)
}

/// The servers' place in a file.
struct Block<'a> {
    /// The line of their key.
    head: Option<Line<'a>>,
    body: Vec<Line<'a>>,
}

impl<'a> Block<'a> {
    fn of(text: &'a str, server: &Server) -> Result<Self> {
        let mut lines = lines(text, server.at.is_empty())?;
        if server.at.is_empty() {
            let is_empty_list = lines.first().is_some_and(|line| line.content == "[]");
            let head = if is_empty_list {
                Some(lines.remove(0))
            } else {
                None
            };
            return Ok(Self { head, body: lines });
        }
        let is_key = |line: &Line<'_>| line.indent == 0 && !line.is_item();
        let Some(at) = lines
            .iter()
            .rposition(|line| is_key(line) && line.value_of(server.at).is_some())
        else {
            return Ok(Self {
                head: None,
                body: Vec::new(),
            });
        };
        let body = lines[at + 1..]
            .iter()
            .take_while(|line| !is_key(line))
            .cloned()
            .collect();
        Ok(Self {
            head: Some(lines[at].clone()),
            body,
        })
    }

    /// The lines of the server called deja.
    fn entry(&self, server: &Server) -> Option<&[Line<'a>]> {
        let indent = self.body.first()?.indent;
        self.body
            .chunk_by(|_, next| next.indent > indent)
            .find(|entry| {
                if server.is_list {
                    let names = |line: &Line<'_>| {
                        line.value_of(&["name", "serverName"])
                            .is_some_and(|name| unquoted(name) == NAME)
                    };
                    entry.iter().any(names)
                } else {
                    entry[0].value_of(&[NAME]).is_some()
                }
            })
    }
}

pub fn find(text: &str, server: &Server) -> Result<Option<ServerEntry>> {
    let block = Block::of(text, server)?;
    let Some(entry) = block.entry(server) else {
        return Ok(None);
    };
    let commands: Vec<_> = entry
        .iter()
        .filter_map(|line| Some((line, line.value_of(&["command", "cmd"])?)))
        .collect();
    let rows = entry
        .iter()
        .filter(|line| line.value_of(&["id"]).is_some())
        .count();
    ensure!(
        commands.len() <= 1 && rows <= 1,
        "the server `{NAME}` shares its item with others"
    );
    let is_off = |line: &Line<'_>| line.value_of(&["enabled"]) == Some("false");
    let mut found = ServerEntry {
        program: String::new(),
        span: 0..0,
        is_off: entry.iter().any(is_off),
    };
    if let Some((line, value)) = commands.first() {
        found.program = unquoted(value);
        found.span = line.content_end() - value.len()..line.content_end();
    }
    Ok(Some(found))
}

pub fn add(text: &str, server: &Server, entry: &Value, blanks: &mut Blanks) -> Result<String> {
    let Block { head, body } = Block::of(text, server)?;
    let servers = as_only_server(server, entry);
    let name = server.at.join(".");
    let written = head
        .as_ref()
        .map_or("", |head| head.value_of(server.at).unwrap_or(head.content));
    if let (Some(first), Some(last)) = (body.first(), body.last()) {
        let is_block = first.is_item()
            || (first.field().is_some() && !first.content.starts_with(['{', '[', '\t']));
        ensure!(
            written.is_empty() && is_block && first.is_item() == server.is_list,
            "`{name}` is not a plain block"
        );
        return Ok(insert_lines(
            text,
            last.span.end,
            &render(&servers, first.indent),
        ));
    }
    let Some(head) = head else {
        let whole = nested(server.at, servers);
        return Ok(insert_lines(text, text.len(), &render(&whole, 0)));
    };
    if !matches!(written, "" | "[]" | "{}" | "null" | "~") {
        bail!("`{name}` is written on one line");
    }
    let start = head.span.start
        + head.content[..head.content.len() - written.len()]
            .trim_end()
            .len();
    let blank = start..head.content_end();
    blanks.insert(SERVERS.into(), text[blank.clone()].to_owned());
    if server.at.is_empty() {
        let lines = render(&servers, 0).join(super::line_end(text));
        return Ok(splice(text, blank, &lines));
    }
    let filled = insert_lines(text, head.span.end, &render(&servers, INDENT));
    Ok(splice(&filled, blank, ""))
}

pub fn remove(text: &str, server: &Server, blanks: &mut Blanks) -> Result<String> {
    let block = Block::of(text, server)?;
    let Some(entry @ [first, ..]) = block.entry(server) else {
        return Ok(text.to_owned());
    };
    let last = entry.last().unwrap_or(first);
    let without = remove_lines(text, first.span.start..last.span.end);
    if entry.len() < block.body.len() {
        return Ok(without);
    }
    Ok(match (&block.head, blanks.remove(SERVERS)) {
        (Some(head), Some(blank)) => {
            splice(&without, head.content_end()..head.content_end(), &blank)
        }
        (Some(head), None) => {
            remove_lines(&without, head.span.start..head.span.end.min(without.len()))
        }
        (None, Some(blank)) => splice(text, first.span.start..last.content_end(), &blank),
        (None, None) => without,
    })
}

/// Maps and lists of maps in block style, and everything else as JSON, which YAML includes.
pub fn render(value: &Value, indent: usize) -> Vec<String> {
    let margin = " ".repeat(indent);
    let field = |(key, value): (&String, &Value)| {
        if value.is_object() || value[0].is_object() {
            [
                vec![format!("{margin}{key}:")],
                render(value, indent + INDENT),
            ]
            .concat()
        } else {
            vec![format!("{margin}{key}: {value}")]
        }
    };
    let item = |value| {
        let mut lines = render(value, indent + INDENT);
        if let Some(first) = lines.first_mut() {
            *first = format!("{margin}- {}", first.trim_start());
        }
        lines
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(field).collect(),
        Value::Array(items) => items.iter().flat_map(item).collect(),
        scalar => vec![format!("{margin}{scalar}")],
    }
}
