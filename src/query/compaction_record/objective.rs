//! What a session is working on, among all that its prompts asked.

use itertools::Itertools;

use super::constraints;
use super::said::{LINE_BYTES, OBJECTIVE_BYTES, Spoken};
use crate::analysis::errors;
use crate::analysis::statements::{self, Stance, prose};
use crate::model::{Role, Turn, TurnKind};
use crate::text;

pub const BEFORE_THAT: &str = "Before that: ";
pub const EARLIER_TASKS: usize = 2;
/// The task at hand is often a list, whose last points are the ones still to do.
const CURRENT_TASK_BYTES: usize = 700;
const NOD_BYTES: usize = 40;

pub struct Requests {
    /// The task at hand, then the latest request if that is another, then the earlier tasks back to
    /// the first.
    pub lines: Vec<String>,
    /// The positions of the turns that set a task.
    pub tasks: Vec<usize>,
}

impl Requests {
    pub fn of(turns: &[Spoken]) -> Self {
        let last_prompt = turns.iter().rposition(|spoken| spoken.is_prompt);
        let has_edits = turns.iter().any(|spoken| spoken.led_to_edits);
        let mut tasks = Vec::new();
        let mut agreed = None;
        let mut latest = None;
        // The first prompt that named new work after a commit, and so far was only talked about.
        let mut discussed = None;
        let mut is_committed = false;
        for (at, prompt) in turns.iter().enumerate() {
            let was_committed = is_committed;
            is_committed |= prompt.led_to_commit;
            if !prompt.is_prompt {
                continue;
            }
            let is_last = Some(at) == last_prompt;
            let text = &prompt.turn.text;
            // Where the work is editing, a prompt that was answered without an edit only asked.
            let only_asked = has_edits && !prompt.led_to_edits && !is_last;
            let is_task = tasks.is_empty() || !only_asked && sets_new_task(prompt);
            if only_asked && was_committed && discussed.is_none() {
                discussed = opened_subject(text).map(|subject| (at, subject));
            } else if !is_task
                && prompt.led_to_edits
                && let Some(task) = discussed.take()
            {
                tasks.push(task);
                (agreed, latest, is_committed) = (None, None, prompt.led_to_commit);
            }
            if is_task && let Some(task) = objective(text) {
                tasks.push((at, task));
                (agreed, latest, discussed) = (None, None, None);
                is_committed = prompt.led_to_commit;
            } else if is_slash_command(text) {
                latest = Some(format!("Latest request: {text}"));
            } else if (prompt.led_to_edits || at + 1 == turns.len())
                && let Some(line) = agreement(&turns[..at], text)
            {
                (agreed, latest) = (Some(line), None);
            } else if let Some(request) = statements::request(text, LINE_BYTES) {
                latest = Some(format!("Latest request: {request}"));
            } else if prompt.led_to_edits && !is_nod(text) {
                latest = Some(format!("Latest request: {}", text::line(text, LINE_BYTES)));
            }
        }
        let (positions, mut tasks): (Vec<_>, Vec<_>) = tasks.into_iter().unzip();
        let mut lines = Vec::new();
        if let Some(current) = tasks.pop() {
            tasks.retain(|task| *task != current);
            lines.push(current);
            lines.extend(agreed);
            lines.extend(latest);
            lines.extend(earlier(&tasks));
        } else if let Some(first) = turns.iter().find(|spoken| spoken.is_prompt) {
            lines.push(text::line(&first.turn.text, LINE_BYTES));
        }
        Self {
            lines,
            tasks: positions,
        }
    }
}

/// The first task, then the latest of the others.
fn earlier(tasks: &[String]) -> Vec<String> {
    let Some((first, between)) = tasks.split_first() else {
        return Vec::new();
    };
    let mut lines = vec![format!(
        "Began with: {}",
        text::line(first, OBJECTIVE_BYTES)
    )];
    for task in between.iter().rev().unique().take(EARLIER_TASKS) {
        lines.push(format!("{BEFORE_THAT}{}", text::line(task, LINE_BYTES)));
    }
    lines
}

fn is_slash_command(prompt: &str) -> bool {
    prompt.starts_with('/') && !prompt.contains(char::is_whitespace)
}

/// Whether a prompt opens with what a check printed.
fn is_pasted(prompt: &str) -> bool {
    prompt.lines().take(3).any(errors::is_report)
}

/// What a prompt brings up, unless it carries on from the answer before it.
fn opened_subject(prompt: &str) -> Option<String> {
    statements::task(prompt, CURRENT_TASK_BYTES)
        .filter(|subject| !is_pasted(prompt) && !statements::is_follow_up(subject))
}

/// Whether a reply is too short to be more than an answer to what was asked.
fn is_nod(reply: &str) -> bool {
    reply.len() <= NOD_BYTES && statements::request(reply, LINE_BYTES).is_none()
}

/// What the model had offered, if the reply does no more than answer that: "Shall I …?" "Yes."
fn agreement(before: &[Spoken], reply: &str) -> Option<String> {
    let objects = reply.contains(" but ") || reply.ends_with(['?', '？']);
    let is_reply = is_nod(reply) || statements::is_follow_up(reply) && !objects;
    let offer = &before.last()?.turn;
    if !is_reply || offer.role != Role::Assistant {
        return None;
    }
    let offered = picked(&offer.text, reply).or_else(|| {
        let ending = prose::lines(&offer.text).pop()?;
        ending.contains(['?', '？']).then(|| ending.to_owned())
    })?;
    let [offered, reply] = [&prose::plain(&offered), reply].map(|it| text::line(it, LINE_BYTES));
    Some(format!("Agreed since: {offered} → {reply}"))
}

/// The points of the offer's last list, if the reply is nothing but their numbers.
fn picked(offer: &str, reply: &str) -> Option<String> {
    if reply.contains(char::is_alphabetic) {
        return None;
    }
    let digits = reply.chars().filter(char::is_ascii_digit).unique();
    let mut points = digits.filter_map(|digit| {
        let start = format!("{digit}. ");
        offer.lines().rfind(|line| line.starts_with(&start))
    });
    Some(points.join(" ")).filter(|points| !points.is_empty())
}

/// Whether a later prompt names work of its own, and does not just steer the work in hand.
fn sets_new_task(spoken: &Spoken) -> bool {
    let prompt: &Turn = &spoken.turn;
    if prompt.kind == TurnKind::ApprovedPlan {
        return true;
    }
    let Some(task) = statements::task(&prompt.text, LINE_BYTES) else {
        return false;
    };
    let only_limits = statements::statements(prompt)
        .first()
        .is_some_and(|statement| {
            let limits = statement.stance != Stance::Constraint
                || constraints::is_only_limit(&statement.text);
            limits && task.starts_with(&statement.text)
        });
    let is_question =
        task.ends_with(['?', '？']) && !statements::asks_for_work(&task) && !spoken.led_to_edits;
    !only_limits && !is_question && !is_pasted(&prompt.text) && !statements::is_follow_up(&task)
}

fn objective(prompt: &str) -> Option<String> {
    let objective = statements::objective(prompt, CURRENT_TASK_BYTES)?;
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
