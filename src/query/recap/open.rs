//! What a stint left open, as far as no later one has dealt with it.

use rustc_hash::FxHashSet;

use super::stints::commits;
use crate::analysis::lexicon::Words;
use crate::analysis::run::{Run, Verdict};
use crate::analysis::shell::Purpose;
use crate::analysis::statements::{self, prose};
use crate::model::{Command, Item, Role, Turn, path};
use crate::query::compaction_record;
use crate::text;

const LINE_BYTES: usize = 140;
const HEADING_BYTES: usize = 60;
/// How many of the commands that passed in later sessions may settle a failure.
const LATER_PASSES: usize = 200;
/// How the headings start under which an answer lists what is left.
#[rustfmt::skip]
const WHAT_IS_LEFT: Words = Words(&[
    "next step", "remaining", "still ", "follow-up", "todo", "to do", "to-do", "left to do",
    "what's left", "not done", "not yet", "outstanding", "open question", "open item", "open issue",
    "待办", "待辦", "下一步", "后续", "後續", "尚未",
]);

/// What the later sessions on a branch did, as far as it may have finished an earlier one's work.
#[derive(Default)]
pub struct Sequel {
    /// Any later session that changed something took over all that was open.
    is_one_piece: bool,
    has_sessions: bool,
    files: FxHashSet<String>,
    passes: Vec<Item>,
}

impl Sequel {
    pub fn new(is_one_piece: bool) -> Self {
        Self {
            is_one_piece,
            ..Self::default()
        }
    }

    pub fn leaves_open(&self, items: &[Item], cwd: Option<&str>) -> Vec<String> {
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
        for entry in closing_list(items) {
            if !open.iter().any(|line| line.contains(&entry)) {
                open.push(entry);
            }
        }
        // A question is answered by whatever the person did next.
        if !self.has_sessions {
            open.extend(last_word(without_remarks(items)));
        }
        open
    }

    pub fn add(&mut self, items: Vec<Item>) {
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

pub fn answer(item: &Item) -> Option<&Turn> {
    item.turn().filter(|turn| turn.role == Role::Assistant)
}

/// Without a last prompt that asks for nothing, such as "exit" typed to the model.
fn without_remarks(items: &[Item]) -> &[Item] {
    let is_remark = |item: &Item| {
        let is_request = |turn: &Turn| statements::objective(&turn.text, LINE_BYTES).is_some();
        item.is_prompt() && !item.turn().is_some_and(is_request)
    };
    let remarks = items
        .iter()
        .rev()
        .take_while(|item| is_remark(item))
        .count();
    &items[..items.len() - remarks]
}

/// The items that may still matter. A record has to keep more, since its session goes on.
fn unsettled(items: &[Item]) -> Vec<Item> {
    let items = without_remarks(items);
    let last_commit = items.iter().rposition(|item| !commits(item).is_empty());
    let last_answer = items.iter().rposition(|item| answer(item).is_some());
    let last_call = items.iter().rposition(|item| item.turn().is_none());
    let mut kept = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let is_committed = item.edit().is_some() && Some(at) < last_commit;
        // Between two calls, "this still fails" is no more than the reason for the next step.
        let is_narration = answer(item).is_some()
            && Some(at) != last_answer
            && items.get(at + 1).is_some_and(|next| next.turn().is_none());
        let was_passed_over = Some(at) != last_call && item.command().is_some_and(is_errand);
        if !is_committed && !is_narration && !was_passed_over {
            kept.push(item.clone());
        }
    }
    kept
}

/// Whether a command checks nothing, so that its failure says nothing about the work.
fn is_errand(call: &Command) -> bool {
    let run = Run::of(call);
    run.script.work().all(|step| step.purpose > Purpose::Tidy)
}

/// The entries under a heading such as "Next steps" in the last answer.
fn closing_list(items: &[Item]) -> Vec<String> {
    let Some(answer) = without_remarks(items).last().and_then(answer) else {
        return Vec::new();
    };
    let lines = answer.text.lines().map(str::trim_end);
    let below = lines.skip_while(|line| !heads_what_is_left(line)).skip(1);
    let entries = below
        .filter(|line| !line.is_empty() && !line.starts_with(' '))
        .map_while(prose::bullet);
    entries
        .filter(|entry| !entry.starts_with("[x]") && !entry.starts_with("None"))
        .map(|entry| text::line(&prose::plain(entry), LINE_BYTES))
        .collect()
}

fn heads_what_is_left(line: &str) -> bool {
    let is_heading = line.starts_with('#') || line.starts_with("**") || line.ends_with([':', '：']);
    let title = line.trim_start_matches(|c: char| !c.is_alphabetic());
    is_heading && line.len() <= HEADING_BYTES && WHAT_IS_LEFT.start(&title.to_lowercase())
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
        let command = text::line(&call.command, LINE_BYTES / 2);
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
    is_question.then(|| format!("Asked you: {}", text::line(&sentence, LINE_BYTES)))
}
