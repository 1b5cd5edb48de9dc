//! The compaction record: what a session must not lose when its context is summarized.
//!
//! It is made from the session's items and never from an earlier record, so it does not wear
//! out over repeated compactions. It stores nothing of its own.

mod constraints;
mod objective;
mod said;
mod work;

use anyhow::Result;

use super::digest::conclusions;
use super::evidence::hash;
use super::reader::ViewReader;
use super::render::budget::{self, Section};
use super::render::injection::{Injection, citation};
use crate::model::{Body, Item, SessionHash, Tool};

const RECORD_BYTES: usize = 4000;
/// Of a longer session the start, the end, and the turns between that state something are read.
const FIRST_ITEMS: u32 = 64;
const LAST_ITEMS: u32 = 1500;
const TURNS_BETWEEN: usize = 300;

/// The framed record of a session. None if nothing has happened in it.
pub fn record(reader: &ViewReader, session: SessionHash) -> Result<Option<Injection>> {
    let Some(listed) = reader.listed(session) else {
        return Ok(None);
    };
    let end = listed.items.saturating_sub(LAST_ITEMS);
    let start = end.min(FIRST_ITEMS);
    let mut items = reader.items(session, 0..start)?;
    items.retain(|item| item.turn().is_some());
    let mut between = conclusions::stating_turns(reader, session)?;
    between.retain(|ordinal| (start..end).contains(ordinal));
    for ordinal in &between[between.len().saturating_sub(TURNS_BETWEEN)..] {
        items.extend(reader.item(session, *ordinal)?);
    }
    items.extend(reader.items(session, end..listed.items)?);
    let about = reader.session(session)?;
    let source = citation(&about.id, about.updated);
    let Some(text) = write(&items, about.cwd.as_deref(), Some(source)) else {
        return Ok(None);
    };
    let evidence = vec![(session, listed.items.saturating_sub(1))];
    Ok(Some(Injection {
        keys: vec![hash(&text)],
        text,
        sessions: vec![about.id],
        evidence,
    }))
}

/// The framed record of these items, for messages that a host hands over.
pub fn record_of(items: &[Item], cwd: Option<&str>) -> Option<String> {
    write(items, cwd, None)
}

fn write(items: &[Item], cwd: Option<&str>, source: Option<String>) -> Option<String> {
    let items: Vec<_> = items.iter().filter(|item| !item.abandoned).collect();
    let said = said::Said::of(&items);
    let work = work::Work::of(&items, cwd);
    let open = open_lines(&items, &work, &said);
    let section = |heading, share, lines: Vec<String>| Section {
        heading,
        share,
        lines: lines.into_iter().map(|line| (line, ())).collect(),
    };
    let mut sections = vec![
        section("Objective:", 3, said.requests),
        section("The user's constraints:", 6, said.constraints),
        section("Still open:", 3, open),
        section("Files changed:", 1, work.files),
        section("Commands, the latest first:", 5, work.commands),
        section("Dead ends:", 2, [said.dead_ends, work.dead_ends].concat()),
        section("Conclusions, the latest first:", 3, said.conclusions),
        section(
            "From the summary of an earlier compaction:",
            3,
            said.summarized,
        ),
    ];
    if sections.iter().all(|section| section.lines.is_empty()) {
        return None;
    }
    sections.insert(
        0,
        section("Record of the session:", 1, source.into_iter().collect()),
    );
    budget::fit(sections, RECORD_BYTES).map(|(text, _)| text)
}

/// The lines that a record of these items has under "Still open".
pub fn still_open(items: &[Item], cwd: Option<&str>) -> Vec<String> {
    let items: Vec<_> = items.iter().filter(|item| !item.abandoned).collect();
    open_lines(
        &items,
        &work::Work::of(&items, cwd),
        &said::Said::of(&items),
    )
}

fn open_lines(items: &[&Item], work: &work::Work, said: &said::Said) -> Vec<String> {
    [&work.open[..], &to_do(items), &said.open].concat()
}

/// What the agent's latest to-do list has left.
fn to_do(items: &[&Item]) -> Vec<String> {
    let latest = items.iter().rev().find_map(|item| match &item.body {
        Body::Tool(tool) if tool.name == Tool::TO_DO => Some(tool.input.as_str()),
        _ => None,
    });
    latest
        .unwrap_or_default()
        .lines()
        .map(|entry| format!("To do: {entry}"))
        .collect()
}
