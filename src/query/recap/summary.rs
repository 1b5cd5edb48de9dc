//! What a stint was for, how it ended, and what it left open. All of it is quoted.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Serialize;

use super::open::{Sequel, answer};
use super::stints::{Stint, commits};
use crate::analysis::statements;
use crate::model::{Item, ProjectId, Session, SessionId, Time, Turn};
use crate::query::facts::TextKind;
use crate::query::reader::ViewReader;
use crate::text;

/// How much of the end of a stint is read, and how many of its first prompts.
const LAST_ITEMS: u32 = 400;
const FIRST_PROMPTS: usize = 6;
/// Two lines of a terminal, and three.
const TASK_BYTES: usize = 140;
const ENDING_BYTES: usize = 210;
const FOLDERS_BYTES: usize = 48;
/// An answer such as "All done!".
const NOD_BYTES: usize = 32;

#[derive(Serialize)]
pub struct Summary {
    pub session: SessionId,
    /// When it ended.
    pub time: Time,
    pub purpose: String,
    /// The last piece of work that was asked for, if that is another.
    pub last_task: Option<String>,
    /// How the last answer began.
    pub ending: Option<String>,
    /// The number of that answer, or else of the last item.
    pub at: u32,
    /// The subjects of its commits, the latest first.
    pub commits: Vec<String>,
    pub open: Vec<String>,
}

impl Summary {
    /// Of a session on all its branches, whatever came after it.
    pub fn of(reader: &ViewReader, session: Session, project: Option<&ProjectId>) -> Result<Self> {
        let stint = Stint::whole(session).within(reader, project)?;
        let stint = stint.context("The session did not run in this project")?;
        Self::before(reader, &stint, &mut Sequel::default())
    }

    /// Of a stint that came before `sequel`, which then takes it in.
    pub(super) fn before(reader: &ViewReader, stint: &Stint, sequel: &mut Sequel) -> Result<Self> {
        let session = &stint.session;
        let end = stint.items.end;
        let start = end.saturating_sub(LAST_ITEMS).max(stint.items.start);
        let loaded = reader.items(session.id.hashed(), start..end)?;
        let numbered = (start..).zip(loaded).filter(|(_, item)| !item.abandoned);
        let (ordinals, items): (Vec<u32>, Vec<Item>) = numbered.unzip();

        let purpose = purpose(reader, stint)?;
        let answer = closing_answer(&items);
        let commits = items.iter().flat_map(commits).rev();
        let summary = Self {
            session: session.id.clone(),
            time: stint.time,
            last_task: items
                .iter()
                .rev()
                .find_map(task)
                .filter(|it| *it != purpose),
            purpose,
            ending: answer.and_then(|(_, turn)| opening(&turn.text)),
            at: answer.map_or(end.saturating_sub(1), |(at, _)| ordinals[at]),
            commits: commits
                .unique()
                .map(|subject| text::line(&subject, TASK_BYTES))
                .collect(),
            open: sequel.leaves_open(&items, session.cwd.as_deref()),
        };
        sequel.add(items);
        Ok(summary)
    }
}

/// The first prompt that names a piece of work, or else the session's title.
fn purpose(reader: &ViewReader, stint: &Stint) -> Result<String> {
    let mut rows = reader.item_rows(stint.session.id.hashed(), stint.items.clone())?;
    rows.retain(|row| row.columns.kind == TextKind::Prompt && !row.columns.is_abandoned);
    for (at, row) in rows.iter().enumerate().take(FIRST_PROMPTS) {
        let item: Item = reader.views().body(row.address)?;
        // The first prompt has nothing to follow up, however it is worded.
        let task = match item.turn() {
            Some(turn) if at == 0 => asked(turn),
            _ => task(&item),
        };
        if let Some(task) = task {
            return Ok(task);
        }
    }
    // The title is of the session's start.
    if stint.items.start == 0 {
        return Ok(stint.session.title.clone());
    }
    let Some(first) = rows.first() else {
        return Ok("what the session had been asked before".to_owned());
    };
    let prompt: Item = reader.views().body(first.address)?;
    Ok(text::line(
        prompt.turn().map_or("", |turn| &turn.text),
        TASK_BYTES,
    ))
}

/// A file that was dragged into a prompt would fill the line with its folders.
fn asked(prompt: &Turn) -> Option<String> {
    let task = statements::task(&prompt.text, 4 * TASK_BYTES)?;
    let mut words = task.split(' ').map(|word| match word.rsplit_once('/') {
        Some((folders, name)) if folders.len() > FOLDERS_BYTES => format!("…/{name}"),
        _ => word.to_owned(),
    });
    Some(text::line(&words.join(" "), TASK_BYTES))
}

/// What a prompt asks for, unless it only steers the work in hand.
fn task(item: &Item) -> Option<String> {
    if !item.is_prompt() {
        return None;
    }
    let task = asked(item.turn()?)?;
    (!statements::is_follow_up(&task)).then_some(task)
}

/// Of the last answers in a row the longest, since a report is often followed by a remark or two.
/// If those are only a nod, the report came before the last calls.
fn closing_answer(items: &[Item]) -> Option<(usize, &Turn)> {
    let latest_first = items.iter().enumerate().rev();
    let from_last = latest_first.skip_while(|(_, item)| answer(item).is_none());
    let in_a_row = from_last
        .clone()
        .map_while(|(at, item)| Some((at, answer(item)?)));
    let longest = in_a_row.max_by_key(|(_, turn)| turn.text.len())?;
    if longest.1.text.len() > NOD_BYTES {
        return Some(longest);
    }
    let since_prompt = from_last.take_while(|(_, item)| !item.is_prompt());
    let mut answers = since_prompt.filter_map(|(at, item)| Some((at, answer(item)?)));
    answers
        .find(|(_, turn)| turn.text.len() > ENDING_BYTES)
        .or(Some(longest))
}

/// The start of an answer, without Markdown's rules.
fn opening(answer: &str) -> Option<String> {
    let text = answer
        .lines()
        .filter(|line| line.trim() != "---")
        .join("\n");
    statements::opening(&text, ENDING_BYTES)
}
