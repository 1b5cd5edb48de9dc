//! The part of a record that comes from what was said.

use itertools::Itertools;

use super::objective::{BEFORE_THAT, Requests};
use super::{constraints, work};

use crate::analysis::lexicon::{Words, statements as lexicon};
use crate::analysis::statements::{self, Stance, Statement};
use crate::model::{Body, Item, Role, Turn, TurnKind};
use crate::text::{self, frame};

pub const OBJECTIVE_BYTES: usize = 360;
pub const LINE_BYTES: usize = 220;
/// Enough to tell which of the requests under the objective is meant.
const REMINDER_BYTES: usize = 80;
const EARLIER_ANSWERS: usize = 2;
/// The constraints of the first prompts frame the whole task; after them the newest matter most.
const FIRST_CONSTRAINTS: usize = 3;
/// After "Now", these open a report of how things stand.
const REPORTING: Words = Words(&["we ", "the ", "it ", "that ", "there ", "all ", "only "]);

/// Each list has its most important line first.
#[derive(Default)]
pub struct Said {
    pub requests: Vec<String>,
    pub constraints: Vec<String>,
    pub conclusions: Vec<String>,
    pub dead_ends: Vec<String>,
    pub open: Vec<String>,
    /// What is known only through a summary, when the items start with one.
    pub summarized: Vec<String>,
}

/// A turn without what deja added to it.
pub struct Spoken {
    pub turn: Turn,
    pub is_prompt: bool,
    /// A file was edited after it, and before the next prompt.
    pub led_to_edits: bool,
    /// Work was committed after it, and before the next turn.
    pub led_to_commit: bool,
}

impl Spoken {
    pub fn is_request(&self) -> bool {
        self.is_prompt && statements::request(&self.turn.text, LINE_BYTES).is_some()
    }
}

impl Said {
    pub fn of(items: &[&Item]) -> Self {
        let turns = turns(items);
        let requests = Requests::of(&turns);
        let mut said = Self {
            constraints: constraints::in_force(&turns, &requests),
            requests: requests.lines,
            summarized: summarized(items),
            ..Self::default()
        };
        said.add_statements(&turns);
        said.drop_repeats();

        let first = said.constraints.len().min(FIRST_CONSTRAINTS);
        said.constraints[first..].reverse();
        said.conclusions.reverse();
        said.dead_ends.reverse();
        said.open.reverse();
        said.conclusions
            .extend(earlier_answers(&turns, &said.conclusions));
        said.add_last_turn(&turns);
        said
    }

    fn add_statements(&mut self, turns: &[Spoken]) {
        let last_request = turns.iter().rposition(Spoken::is_request);
        for (at, Spoken { turn, .. }) in turns.iter().enumerate() {
            if turn.kind == TurnKind::Answer {
                continue;
            }
            for statement in statements::statements(turn) {
                if let Some(list) = self.list_for(&statement, turn, Some(at) >= last_request) {
                    list.push(text::line(&statement.text, LINE_BYTES));
                }
            }
        }
    }

    /// `is_current` says that no request came after the turn.
    fn list_for(
        &mut self,
        statement: &Statement,
        turn: &Turn,
        is_current: bool,
    ) -> Option<&mut Vec<String>> {
        match (statement.stance, turn.role) {
            (Stance::Revision, _) => None,
            (Stance::Decision | Stance::Open, Role::Assistant) if is_next_step(&statement.text) => {
                None
            }
            (Stance::Open, _) if !is_current || turn.kind == TurnKind::ApprovedPlan => None,
            (Stance::Open, Role::User) if !statements::is_typed(turn) => None,
            (Stance::Open, _) => Some(&mut self.open),
            (Stance::DeadEnd, _) => Some(&mut self.dead_ends),
            (_, Role::User) => None,
            (_, Role::Assistant) => Some(&mut self.conclusions),
        }
    }

    fn drop_repeats(&mut self) {
        for list in [
            &mut self.constraints,
            &mut self.conclusions,
            &mut self.dead_ends,
            &mut self.open,
        ] {
            *list = std::mem::take(list).into_iter().unique().collect();
        }
        if let Some(objective) = self.requests.first() {
            self.constraints
                .retain(|constraint| !is_within(constraint, objective));
        }
        let is_constraint = |request: &str| self.constraints.iter().any(|known| known == request);
        self.requests
            .retain(|line| !line.strip_prefix(BEFORE_THAT).is_some_and(is_constraint));
    }

    fn add_last_turn(&mut self, turns: &[Spoken]) {
        let Some(last) = turns.last() else {
            return;
        };
        if last.is_prompt {
            if turns.len() > 1 {
                let start = text::line(&last.turn.text, REMINDER_BYTES);
                let is_quoted = self.requests.iter().any(|line| is_within(&start, line));
                let prompt = if is_quoted {
                    start
                } else {
                    text::line(&last.turn.text, LINE_BYTES)
                };
                self.open.push(format!("Not answered yet: {prompt}"));
            }
        } else if last.turn.role == Role::Assistant
            && let Some(opening) = statements::opening(&last.turn.text, OBJECTIVE_BYTES)
        {
            self.conclusions
                .retain(|conclusion| !is_within(conclusion, &opening));
            self.conclusions.insert(0, format!("Last said: {opening}"));
        }
    }
}

fn turns(items: &[&Item]) -> Vec<Spoken> {
    let mut turns = Vec::new();
    let mut led_to_edits = false;
    let mut led_to_commit = false;
    for item in items.iter().rev() {
        led_to_commit |= item.command().is_some_and(work::commits);
        led_to_edits |= item.edit().is_some_and(|edit| edit.ok() != Some(false));
        if let Body::Tool(tool) = &item.body
            && tool.is_slash_command()
        {
            turns.push(Spoken {
                turn: Turn::new(Role::User, &tool.name),
                is_prompt: true,
                led_to_edits: std::mem::take(&mut led_to_edits),
                led_to_commit: std::mem::take(&mut led_to_commit),
            });
        }
        let Some(turn) = item.turn() else {
            continue;
        };
        let text = frame::strip(&turn.text).trim().to_owned();
        if !text.is_empty() {
            turns.push(Spoken {
                turn: Turn { text, ..*turn },
                is_prompt: item.is_prompt(),
                led_to_edits,
                led_to_commit: std::mem::take(&mut led_to_commit),
            });
            led_to_edits &= !item.is_prompt();
        }
    }
    turns.reverse();
    turns
}

/// Whether `whole` says what `line` does, which may have been cut.
pub fn is_within(line: &str, whole: &str) -> bool {
    whole.contains(line.trim_end_matches('…'))
}

/// "Now add X" and "I'll use X to …" announce a step. With a reason the latter is a choice.
fn is_next_step(sentence: &str) -> bool {
    let is_narration = sentence.starts_with("Now ") && !REPORTING.start(&sentence["Now ".len()..]);
    is_narration || sentence.contains("I'll use") && !lexicon::GIVING_REASON.occur_in(sentence)
}

/// How the answers before the last one began, the latest first. Most conclusions have no telling
/// word.
fn earlier_answers(turns: &[Spoken], known: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    for (next, answer) in turns.iter().rev().tuple_windows() {
        if lines.len() == EARLIER_ANSWERS {
            break;
        }
        let is_reply = answer.turn.role == Role::Assistant && answer.turn.kind == TurnKind::Plain;
        if is_reply
            && next.is_prompt
            && answer.turn.text.len() > LINE_BYTES
            && let Some(opening) = statements::opening(&answer.turn.text, LINE_BYTES)
            && !known.iter().any(|conclusion| opening.contains(conclusion))
        {
            lines.push(format!("Said earlier: {opening}"));
        }
    }
    lines
}

/// A host hands over only what follows its last summary, which is then the one witness of the
/// start.
fn summarized(items: &[&Item]) -> Vec<String> {
    let mut summary = None;
    for item in items {
        match &item.body {
            Body::Turn(turn) if turn.role == Role::Assistant && !item.is_prompt() => break,
            Body::Compaction(text) => summary = Some(text),
            _ => {}
        }
    }
    let Some(summary) = summary else {
        return Vec::new();
    };
    let summary = Turn::new(Role::User, frame::strip(summary));
    let mut lines = Vec::from_iter(statements::opening(&summary.text, OBJECTIVE_BYTES));
    for statement in statements::statements(&summary) {
        if !lines.iter().any(|line| line.contains(&statement.text)) {
            lines.push(text::line(&statement.text, LINE_BYTES));
        }
    }
    lines
}
