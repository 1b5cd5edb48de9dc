//! deja's entry among the MCP servers of a TOML file.

pub mod hooks;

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
    let edited = add_member(
        text,
        &name,
        servers(&document, server),
        server.is_list,
        entry,
    )?;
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

/// Adds `entry` to the list, or as deja's to the map, that is called `name`. It is `container` if the file has it.
fn add_member(
    text: &str,
    name: &str,
    container: Option<&Item>,
    is_list: bool,
    entry: &Value,
) -> Result<String> {
    // Strings, numbers and lists of strings are written the same way in JSON.
    let fields = entry.as_object().into_iter().flatten();
    let fields: Vec<_> = fields
        .map(|(key, value)| format!("{key} = {value}"))
        .collect();
    match container {
        Some(container) if is_inline(container) => {
            add_inline(text, name, container, is_list, &fields)
        }
        _ => Ok(add_table(text, name, is_list, fields)),
    }
}

/// Puts the entry first in a container that is written as `{ … }` or `[ … ]`.
fn add_inline(
    text: &str,
    name: &str,
    container: &Item,
    is_list: bool,
    fields: &[String],
) -> Result<String> {
    let (key, is_empty) = match (container.as_array(), container.as_inline_table()) {
        (Some(list), _) if is_list => (String::new(), list.is_empty()),
        (_, Some(table)) if !is_list => (format!("{NAME} = "), table.is_empty()),
        _ => bail!(
            "`{name}` is not {}",
            if is_list { "a list" } else { "a table" }
        ),
    };
    let separator = if is_empty { "" } else { ", " };
    let member = format!("{key}{{ {} }}{separator}", fields.join(", "));
    let span = container
        .span()
        .with_context(|| format!("`{name}` has no place in the file"))?;
    let after_bracket = span.start + 1;
    Ok(splice(text, after_bracket..after_bracket, &member))
}

/// Appends the entry as a table of its own.
fn add_table(text: &str, name: &str, is_list: bool, fields: Vec<String>) -> String {
    let mut lines = Vec::new();
    if !text.is_empty() {
        lines.push(String::new());
    }
    if is_list {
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
    let edited = without_member(text, servers, &entry)?;
    ensure!(
        matches!(find(&edited, server), Ok(None)),
        "the entry `{NAME}` has a form that deja cannot remove"
    );
    Ok(edited)
}

fn without_member(text: &str, container: &Item, entry: &Item) -> Result<String> {
    Ok(if container.is_value() {
        let key = container
            .as_inline_table()
            .and_then(|table| table.key(NAME)?.span());
        let span = entry.span().context("the entry has no place in the file")?;
        without_inline(text, key.map_or(span.start, |key| key.start)..span.end)
    } else {
        let mut lines = Vec::new();
        lines_of(text, entry, &mut lines);
        lines.sort_by_key(|lines| std::cmp::Reverse(lines.start));
        lines.into_iter().fold(text.to_owned(), |text, lines| {
            remove_lines(&text, lines.start..lines.end.min(text.len()))
        })
    })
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
