//! What a stint was for, how it ended, and what it left open. All of it is quoted.

use anyhow::{Context, Result};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::stints::{Stint, commits};
use crate::analysis::run::{Run, Verdict};
use crate::analysis::statements::{self, prose};
use crate::model::{Item, ProjectId, Role, Session, SessionId, Time, Turn, path};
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
/// An answer such as "All done!".
const NOD_BYTES: usize = 32;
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
    /// The subjects of its commits, the latest first.
    pub commits: Vec<String>,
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
        let unsettled = unsettled(items);
        let mut open = compaction_record::still_open(&unsettled, cwd);
        if !open.is_empty() && !self.passes.is_empty() {
            let in_the_end =
                compaction_record::still_open(&[&unsettled[..], &self.passes].concat(), cwd);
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

/// The items without the edits that were committed, and without what the model said between two
/// calls. "This still fails" is then no more than the reason for the next step.
fn unsettled(items: &[Item]) -> Vec<Item> {
    let last_commit = items.iter().rposition(|item| !commits(item).is_empty());
    let last_answer = items.iter().rposition(|item| answer(item).is_some());
    let mut kept = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let is_committed = item.edit().is_some() && Some(at) < last_commit;
        let is_narration = answer(item).is_some()
            && Some(at) != last_answer
            && items.get(at + 1).is_some_and(|next| next.turn().is_none());
        if !is_committed && !is_narration {
            kept.push(item.clone());
        }
    }
    kept
}

/// The first prompt that names a piece of work, or else the session's title.
fn purpose(reader: &ViewReader, stint: &Stint) -> Result<String> {
    let mut rows = reader.item_rows(stint.session.id.hashed(), stint.items.clone())?;
    rows.retain(|row| row.columns.kind == TextKind::Prompt && !row.columns.is_abandoned);
    for row in rows.iter().take(FIRST_PROMPTS) {
        let item: Item = reader.views().body(row.address)?;
        // The first prompt has nothing to follow up, however it is worded.
        let task = match item.turn() {
            Some(turn) if row.ordinal == 0 => statements::task(&turn.text, TASK_BYTES),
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

/// A line on a session that ended with a question to the person, or in the middle of its work.
fn last_word(items: &[Item]) -> Option<String> {
    // A prompt without an answer is among the open lines already.
    if items
        .iter()
        .rfind(|item| item.turn().is_some())?
        .is_prompt()
    {
        return None;
    }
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
