//! deja's entry among the MCP servers of a TOML file.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use toml_edit::{Document, Item, Table};

use super::{NAME, ServerEntry, insert_lines, line_start, remove_lines, splice, without_line_end};
use crate::agents::wiring::Server;

pub fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        anyhow::anyhow!(
            "it is not valid TOML: {} on line {}",
            error.message(),
            before.matches('\n').count() + 1
        )
    })
}

fn servers<'a>(document: &'a Document<&str>, server: &Server) -> Option<&'a Item> {
    server
        .at
        .iter()
        .try_fold(document.as_item(), |item, key| item.get(key))
}

fn entry(servers: &Item, server: &Server) -> Option<Item> {
    if !server.is_list {
        return servers.get(NAME).cloned();
    }
    let mut entries = (0..).map_while(|index: usize| servers.get(index));
    entries
        .find(|entry| entry.get("name").and_then(Item::as_str) == Some(NAME))
        .cloned()
}

pub fn find(text: &str, server: &Server) -> Result<Option<ServerEntry>> {
    let document = parse(text)?;
    let Some(entry) = servers(&document, server).and_then(|servers| entry(servers, server)) else {
        return Ok(None);
    };
    let command = entry.get("command");
    let program = command.and_then(Item::as_str).unwrap_or_default();
    Ok(Some(ServerEntry {
        program: program.to_owned(),
        span: command.and_then(Item::span).unwrap_or_default(),
        is_off: entry.get("enabled").and_then(Item::as_bool) == Some(false),
    }))
}

pub fn add(text: &str, server: &Server, entry: &Value) -> Result<String> {
    let document = parse(text)?;
    let name = server.at.join(".");
    // Strings and lists of strings are written the same way in JSON.
    let fields = entry
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key} = {value}"));
    let fields: Vec<_> = fields.collect();
    let edited = match servers(&document, server) {
        Some(servers) if is_inline(servers) => add_inline(text, server, servers, &fields)?,
        _ => add_table(text, server, fields),
    };
    ensure!(
        matches!(find(&edited, server), Ok(Some(_))),
        "`{name}` has a form to which deja cannot add a server"
    );
    Ok(edited)
}

fn is_inline(servers: &Item) -> bool {
    let is_dotted = servers
        .as_table_like()
        .is_some_and(|table| table.is_dotted());
    servers.is_value() && !is_dotted
}

/// Puts the entry first in servers that are written as `{ … }` or `[ … ]`.
fn add_inline(text: &str, server: &Server, servers: &Item, fields: &[String]) -> Result<String> {
    let (key, is_empty) = match (servers.as_array(), servers.as_inline_table()) {
        (Some(list), _) if server.is_list => (String::new(), list.is_empty()),
        (_, Some(table)) if !server.is_list => (format!("{NAME} = "), table.is_empty()),
        _ => bail!("`{}` does not hold servers", server.at.join(".")),
    };
    let separator = if is_empty { "" } else { ", " };
    let member = format!("{key}{{ {} }}{separator}", fields.join(", "));
    let span = servers
        .span()
        .context("the servers have no place in the file")?;
    let after_bracket = span.start + 1;
    Ok(splice(text, after_bracket..after_bracket, &member))
}

/// Appends the entry as a table of its own.
fn add_table(text: &str, server: &Server, fields: Vec<String>) -> String {
    let name = server.at.join(".");
    let mut lines = Vec::new();
    if !text.is_empty() {
        lines.push(String::new());
    }
    if server.is_list {
        lines.push(format!("[[{name}]]"));
    } else {
        lines.push(format!("[{name}.{NAME}]"));
    }
    lines.extend(fields);
    insert_lines(text, text.len(), &lines)
}

pub fn remove(text: &str, server: &Server) -> Result<String> {
    let document = parse(text)?;
    let Some(servers) = servers(&document, server) else {
        return Ok(text.to_owned());
    };
    let Some(entry) = entry(servers, server) else {
        return Ok(text.to_owned());
    };
    let edited = if servers.is_value() {
        let key = servers
            .as_inline_table()
            .and_then(|table| table.key(NAME)?.span());
        let span = entry.span().context("the entry has no place in the file")?;
        without_inline(text, key.map_or(span.start, |key| key.start)..span.end)
    } else {
        let mut lines = Vec::new();
        lines_of(text, &entry, &mut lines);
        lines.sort_by_key(|lines| std::cmp::Reverse(lines.start));
        lines.into_iter().fold(text.to_owned(), |text, lines| {
            remove_lines(&text, lines.start..lines.end.min(text.len()))
        })
    };
    ensure!(
        matches!(find(&edited, server), Ok(None)),
        "the entry `{NAME}` has a form that deja cannot remove"
    );
    Ok(edited)
}

fn without_inline(text: &str, member: Range<usize>) -> String {
    let before = &text[..member.start];
    let after = &text[member.end..];
    match after.trim_start().strip_prefix(',') {
        Some(rest) => [before, rest.strip_prefix(' ').unwrap_or(rest)].concat(),
        None => [before.trim_end().strip_suffix(',').unwrap_or(before), after].concat(),
    }
}

/// The lines on which an item is written, with the empty one above a table's header.
fn lines_of(text: &str, item: &Item, found: &mut Vec<Range<usize>>) {
    let next_line = |at: usize| {
        text[at..]
            .find('\n')
            .map_or(text.len(), |length| at + length + 1)
    };
    let mut note_table = |table: &Table| {
        if let Some(header) = table.span()
            && !table.is_implicit()
            && !table.is_dotted()
        {
            let start = line_start(text, header.start);
            let above = without_line_end(&text[..start]);
            let start = if above.is_empty() || above.ends_with('\n') {
                above.len()
            } else {
                start
            };
            found.push(start..next_line(header.start));
        }
        for (_, item) in table {
            lines_of(text, item, found);
        }
    };
    match item {
        Item::Table(table) => note_table(table),
        Item::ArrayOfTables(tables) => {
            for table in tables {
                note_table(table);
            }
        }
        _ => found.extend(
            item.span()
                .map(|span| line_start(text, span.start)..next_line(span.end)),
        ),
    }
}
