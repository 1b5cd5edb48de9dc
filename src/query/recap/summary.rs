//! What a stint was for, how it ended, and what it left open. All of it is quoted.

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::stints::Stint;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::statements::{self, prose};
use crate::model::{Item, Role, SessionId, Time, Turn, path};
use crate::query::compaction_record;
use crate::query::facts::TextKind;
use crate::query::reader::ViewReader;
use crate::text;

/// How much of the end of a stint is read, and how many of its first prompts.
const LAST_ITEMS: u32 = 400;
const FIRST_PROMPTS: usize = 6;
/// Two lines of a terminal, and three.
const TASK_BYTES: usize = 140;
const ENDING_BYTES: usize = 210;
/// How many of the commands that passed in later sessions may settle a failure.
const LATER_PASSES: usize = 200;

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
    pub open: Vec<String>,
}

/// What the later sessions on a branch did, as far as it may have finished an earlier one's work.
#[derive(Default)]
pub(super) struct Sequel {
    /// Any later session that changed something took over all that was open.
    is_one_piece: bool,
    has_sessions: bool,
    files: FxHashSet<String>,
    passes: Vec<Item>,
}

impl Summary {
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
        let summary = Self {
            session: session.id.clone(),
            time: stint.time,
            last_task: items
                .iter()
                .rev()
                .find_map(task)
                .filter(|it| *it != purpose),
            purpose,
            ending: answer.and_then(|(_, turn)| statements::opening(&turn.text, ENDING_BYTES)),
            at: answer.map_or(end.saturating_sub(1), |(at, _)| ordinals[at]),
            open: sequel.leaves_open(&items, session.cwd.as_deref()),
        };
        sequel.add(items);
        Ok(summary)
    }
}

impl Sequel {
    pub fn new(is_one_piece: bool) -> Self {
        Self {
            is_one_piece,
            ..Self::default()
        }
    }

    fn leaves_open(&self, items: &[Item], cwd: Option<&str>) -> Vec<String> {
        let mut edits = items.iter().filter_map(Item::edit);
        let was_taken_over = if self.is_one_piece {
            !self.files.is_empty()
        } else {
            edits.any(|edit| self.files.contains(&edit.path))
        };
        if was_taken_over {
            return Vec::new();
        }
        let mut open = compaction_record::still_open(items, cwd);
        if !open.is_empty() && !self.passes.is_empty() {
            let in_the_end = compaction_record::still_open(&[items, &self.passes].concat(), cwd);
            open.retain(|line| in_the_end.contains(line));
        }
        // A question is answered by whatever the person did next.
        if !self.has_sessions {
            open.extend(last_word(items));
        }
        open
    }

    fn add(&mut self, items: Vec<Item>) {
        self.has_sessions = true;
        for item in items.into_iter().rev() {
            if let Some(edit) = item.edit() {
                self.files.insert(edit.path.clone());
            } else if self.passes.len() < LATER_PASSES
                && let Some(command) = item.command()
                && Run::of(command).verdict == Verdict::Passed
            {
                self.passes.push(item);
            }
        }
    }
}

/// The first prompt that names a piece of work, or else the session's title.
fn purpose(reader: &ViewReader, stint: &Stint) -> Result<String> {
    let mut rows = reader.item_rows(stint.session.id.hashed(), stint.items.clone())?;
    rows.retain(|row| row.columns.kind == TextKind::Prompt && !row.columns.is_abandoned);
    for row in rows.iter().take(FIRST_PROMPTS) {
        let item: Item = reader.views().body(row.address)?;
        if let Some(task) = item
            .turn()
            .and_then(|it| statements::task(&it.text, TASK_BYTES))
        {
            return Ok(task);
        }
    }
    Ok(stint.session.title.clone())
}

/// What a prompt asks for, unless it only steers the work in hand.
fn task(item: &Item) -> Option<String> {
    if !item.is_prompt() {
        return None;
    }
    let task = statements::task(&item.turn()?.text, TASK_BYTES)?;
    (!statements::is_follow_up(&task)).then_some(task)
}

fn answer(item: &Item) -> Option<&Turn> {
    item.turn().filter(|turn| turn.role == Role::Assistant)
}

/// Of the last answers in a row the longest, since a report is often followed by a remark or two.
fn closing_answer(items: &[Item]) -> Option<(usize, &Turn)> {
    let latest_first = items.iter().enumerate().rev();
    latest_first
        .skip_while(|(_, item)| answer(item).is_none())
        .map_while(|(at, item)| Some((at, answer(item)?)))
        .max_by_key(|(_, turn)| turn.text.len())
}

/// A line on a session that ended with a question to the person, or in the middle of its work.
fn last_word(items: &[Item]) -> Option<String> {
    let last = items.last()?;
    if let Some(call) = last.command() {
        let command = text::line(&call.command, TASK_BYTES / 2);
        return Some(format!("Broke off after `{command}`"));
    }
    if let Some(edit) = last.edit() {
        return Some(format!(
            "Broke off while editing {}",
            path::file_name(&edit.path)
        ));
    }
    let line = prose::lines(&answer(last)?.text).pop()?;
    let sentence = prose::plain(prose::sentences(line).last()?);
    let is_question = sentence.ends_with(['?', '？']);
    is_question.then(|| format!("Asked you: {}", text::line(&sentence, TASK_BYTES)))
}
