//! deja's name in the list `plugins.enabled` of a YAML file.

use anyhow::{Result, bail, ensure};

use super::{INDENT, Line, lines, unquoted};
use crate::hooks::install::edit::{Blanks, NAME, insert_lines, remove_lines, splice};

/// Each is also the key in [`Blanks`] of what stood after it while it was empty.
const KEYS: [&str; 2] = ["plugins", "enabled"];
const EMPTY: &[&str] = &["", "[]", "{}", "null", "~"];

/// As much of the way to the list as the file has.
struct Way<'a> {
    /// The line of each key that is there.
    heads: Vec<Line<'a>>,
    /// The lines below the last of them, or else the whole file's.
    body: Vec<Line<'a>>,
}

impl<'a> Way<'a> {
    fn of(text: &'a str) -> Result<Self> {
        let mut heads = Vec::new();
        let mut body = lines(text, false)?;
        for key in KEYS {
            let indent = body.first().map_or(0, |line| line.indent);
            let is_key = |line: &Line<'_>| line.indent <= indent && !line.is_item();
            let is_this = |line: &Line<'_>| is_key(line) && line.value_of(&[key]).is_some();
            let Some(at) = body.iter().rposition(is_this) else {
                break;
            };
            heads.push(body[at].clone());
            body = body
                .drain(at + 1..)
                .take_while(|line| !is_key(line))
                .collect();
        }
        Ok(Self { heads, body })
    }

    /// deja's line, in a list that has one for each item.
    fn item(&self) -> Option<&Line<'a>> {
        let names_deja =
            |line: &&Line<'_>| line.is_item() && unquoted(line.content[1..].trim()) == NAME;
        self.body
            .iter()
            .find(names_deja)
            .filter(|_| self.heads.len() == KEYS.len())
    }

    /// The inside of a list that is written on its key's line, and where that starts.
    fn inline(&self) -> Option<(usize, &'a str)> {
        let head = self.heads.get(KEYS.len() - 1)?;
        let inside = head.value_of(&KEYS)?.strip_prefix('[')?.strip_suffix(']')?;
        Some((head.content_end() - inside.len() - 1, inside))
    }
}

fn is_name(item: &str) -> bool {
    unquoted(item.trim()) == NAME
}

pub fn has(text: &str) -> Result<bool> {
    let way = Way::of(text)?;
    let is_inline = way
        .inline()
        .is_some_and(|(_, inside)| inside.split(',').any(is_name));
    Ok(is_inline || way.item().is_some())
}

pub fn add(text: &str, blanks: &mut Blanks) -> Result<String> {
    if has(text)? {
        return Ok(text.to_owned());
    }
    let way = Way::of(text)?;
    if let Some((start, inside)) = way.inline() {
        let separator = if inside.is_empty() { "" } else { "," };
        return Ok(splice(text, start..start, &format!("{NAME}{separator}")));
    }
    let missing = &KEYS[way.heads.len()..];
    let from = |indent: usize| {
        let words = missing
            .iter()
            .map(|key| format!("{key}:"))
            .chain([format!("- {NAME}")]);
        let indented = words
            .enumerate()
            .map(|(depth, word)| " ".repeat(indent + depth * INDENT) + &word);
        indented.collect::<Vec<_>>()
    };
    let Some(head) = way.heads.last() else {
        return Ok(insert_lines(text, text.len(), &from(0)));
    };
    let key = KEYS[way.heads.len() - 1];
    let written = head.value_of(&KEYS).unwrap_or("");
    if let Some(first) = way.body.first() {
        let is_expected =
            first.is_item() == missing.is_empty() && !first.content.starts_with(['{', '[']);
        ensure!(
            written.is_empty() && is_expected,
            "`{key}` is not a plain block"
        );
        return Ok(insert_lines(text, first.span.start, &from(first.indent)));
    }
    if !EMPTY.contains(&written) {
        bail!("`{key}` is written on one line");
    }
    let before = head.content[..head.content.len() - written.len()].trim_end();
    let blank = head.span.start + head.indent + before.len()..head.content_end();
    blanks.insert(key.into(), text[blank.clone()].to_owned());
    let filled = insert_lines(text, head.span.end, &from(head.indent + INDENT));
    Ok(splice(&filled, blank, ""))
}

pub fn remove(text: &str, blanks: &mut Blanks) -> Result<String> {
    let way = Way::of(text)?;
    if let Some((start, inside)) = way.inline() {
        let others: Vec<_> = inside.split(',').filter(|item| !is_name(item)).collect();
        return Ok(splice(text, start..start + inside.len(), &others.join(",")));
    }
    let Some(item) = way.item() else {
        return Ok(text.to_owned());
    };
    let mut text = remove_lines(text, item.span.clone());
    // Keys that were only there for deja go too.
    for (depth, key) in KEYS.into_iter().enumerate().rev() {
        let way = Way::of(&text)?;
        let Some(head) = way.heads.get(depth).filter(|_| way.body.is_empty()) else {
            break;
        };
        if let Some(blank) = blanks.remove(key) {
            return Ok(splice(
                &text,
                head.content_end()..head.content_end(),
                &blank,
            ));
        }
        text = remove_lines(&text, head.span.clone());
    }
    Ok(text)
}
