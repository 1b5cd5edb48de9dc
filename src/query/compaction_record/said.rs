//! The part of a record that comes from what was said.

use itertools::Itertools;

use crate::analysis::errors;
use crate::analysis::lexicon::statements as lexicon;
use crate::analysis::statements::{self, Stance, Statement};
use crate::model::{Body, Item, Role, Turn, TurnKind};
use crate::text::{self, frame};

const OBJECTIVE_BYTES: usize = 360;
const LINE_BYTES: usize = 220;
const EARLIER_ANSWERS: usize = 2;
const EARLIER_TASKS: usize = 2;
/// The constraints of the first prompts frame the whole task; after them the newest matter most.
const FIRST_CONSTRAINTS: usize = 3;
const BEFORE_THAT: &str = "Before that: ";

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
struct Spoken {
    turn: Turn,
    is_prompt: bool,
}

impl Said {
    pub fn of(items: &[&Item]) -> Self {
        let turns: Vec<_> = items.iter().filter_map(|item| spoken(item)).collect();
        let mut said = Self {
            requests: requests(&turns),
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
        let last_request = turns.iter().rposition(|spoken| {
            spoken.is_prompt && statements::request(&spoken.turn.text, LINE_BYTES).is_some()
        });
        let mut previous: Option<&Turn> = None;
        for (at, Spoken { turn, .. }) in turns.iter().enumerate() {
            if turn.kind == TurnKind::Answer {
                // Whatever the person said in a dialog holds, even if it is one word.
                let answer = statements::with_question(previous, turn, turn.text.clone());
                self.constraints.push(text::line(&answer, LINE_BYTES));
            } else {
                for statement in statements::statements(turn) {
                    if let Some(list) = self.list_for(&statement, turn, Some(at) >= last_request) {
                        list.push(text::line(&statement.text, LINE_BYTES));
                    }
                }
            }
            previous = Some(turn);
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
            (Stance::Decision, Role::Assistant) if is_next_step(&statement.text) => None,
            (Stance::Open, _) if !is_current || turn.kind == TurnKind::ApprovedPlan => None,
            (Stance::Open, Role::User) if !statements::is_typed(turn) => None,
            (Stance::Open, _) => Some(&mut self.open),
            (Stance::DeadEnd, _) => Some(&mut self.dead_ends),
            (_, Role::User) => Some(&mut self.constraints),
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
                let prompt = text::line(&last.turn.text, LINE_BYTES);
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

fn spoken(item: &Item) -> Option<Spoken> {
    let turn = item.turn()?;
    let text = frame::strip(&turn.text).trim().to_owned();
    if text.is_empty() {
        return None;
    }
    Some(Spoken {
        turn: Turn { text, ..*turn },
        is_prompt: item.is_prompt(),
    })
}

/// Whether `whole` says what `line` does, which may have been cut.
fn is_within(line: &str, whole: &str) -> bool {
    whole.contains(line.trim_end_matches('…'))
}

/// "I'll use X to …" announces a step. With a reason it is a choice.
fn is_next_step(sentence: &str) -> bool {
    sentence.contains("I'll use") && !lexicon::GIVING_REASON.occur_in(sentence)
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

/// The task at hand, then the latest request if that is another, then the earlier tasks back to the
/// first.
fn requests(turns: &[Spoken]) -> Vec<String> {
    let prompts: Vec<_> = turns.iter().filter(|spoken| spoken.is_prompt).collect();
    let mut tasks = Vec::new();
    let mut latest = None;
    for Spoken { turn, .. } in &prompts {
        let is_task = tasks.is_empty() || sets_new_task(turn);
        if is_task && let Some(task) = objective(&turn.text) {
            tasks.push(task);
            latest = None;
        } else if let Some(request) = statements::request(&turn.text, LINE_BYTES) {
            latest = Some(request);
        }
    }
    let Some(current) = tasks.pop() else {
        let first = prompts.iter().take(1);
        return first
            .map(|first| text::line(&first.turn.text, LINE_BYTES))
            .collect();
    };
    let mut lines = vec![current];
    lines.extend(latest.map(|request| format!("Latest request: {request}")));
    if let Some((first, between)) = tasks.split_first() {
        lines.push(format!("Began with: {first}"));
        for task in between.iter().rev().unique().take(EARLIER_TASKS) {
            lines.push(format!("{BEFORE_THAT}{}", text::line(task, LINE_BYTES)));
        }
    }
    lines
}

/// Whether a later prompt names work of its own, and does not just steer the work in hand.
fn sets_new_task(prompt: &Turn) -> bool {
    if prompt.kind == TurnKind::ApprovedPlan {
        return true;
    }
    let Some(task) = statements::task(&prompt.text, LINE_BYTES) else {
        return false;
    };
    let only_limits = statements::statements(prompt)
        .first()
        .is_some_and(|statement| task.starts_with(&statement.text));
    let is_question = task.ends_with(['?', '？']) && !statements::asks_for_work(&task);
    let is_pasted = prompt.text.lines().take(3).any(errors::is_report);
    !only_limits && !is_question && !is_pasted && !statements::is_follow_up(&task)
}

fn objective(prompt: &str) -> Option<String> {
    let objective = statements::objective(prompt, OBJECTIVE_BYTES)?;
    // A plan's title alone does not say what it is for.
    let is_title = !prompt.starts_with(text::head(&objective, 8));
    let from_heading = prompt
        .strip_prefix('#')
        .or_else(|| Some(prompt.split_once("\n#")?.1));
    if is_title
        && let Some((_, plan)) = from_heading.and_then(|heading| heading.split_once('\n'))
        && let Some(purpose) = statements::opening(plan, OBJECTIVE_BYTES)
    {
        return Some(format!("{objective}: {purpose}"));
    }
    Some(objective)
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
