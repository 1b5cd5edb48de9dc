//! The part of a record that comes from talk.

use crate::analysis::statements::{self, Stance};
use crate::model::{Body, Item, Role, Turn};
use crate::text::{self, frame};

const OBJECTIVE_BYTES: usize = 360;
const LINE_BYTES: usize = 220;
const EARLIER_ANSWERS: usize = 2;
const LATER_REQUESTS: usize = 4;
/// The constraints of the first prompts frame the whole task; after them the newest matter most.
const FIRST_CONSTRAINTS: usize = 3;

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

impl Said {
    pub fn of(items: &[&Item]) -> Self {
        let without_recall = |turn: &Turn| Turn {
            role: turn.role,
            kind: turn.kind,
            text: frame::strip(&turn.text).trim().to_owned(),
        };
        let turns: Vec<_> = items
            .iter()
            .filter_map(|item| item.turn())
            .map(without_recall)
            .filter(|turn| !turn.text.is_empty())
            .collect();
        let last_prompt = turns.iter().rposition(|turn| {
            turn.role == Role::User && statements::request(&turn.text, LINE_BYTES).is_some()
        });
        let mut said = Self {
            requests: requests(&turns),
            summarized: summarized(items),
            ..Self::default()
        };
        for (at, turn) in turns.iter().enumerate() {
            for statement in statements::statements(turn) {
                let list = match (statement.stance, turn.role) {
                    (Stance::Open, _) if Some(at) < last_prompt => continue,
                    (Stance::Revision, _) => continue,
                    (Stance::Decision, Role::Assistant) if is_next_step(&statement.text) => {
                        continue;
                    }
                    (Stance::Open, Role::User) if !statements::is_typed(turn) => continue,
                    (Stance::Open, _) => &mut said.open,
                    (Stance::DeadEnd, _) => &mut said.dead_ends,
                    (_, Role::User) => &mut said.constraints,
                    (_, Role::Assistant) => &mut said.conclusions,
                };
                let line = text::line(&statement.text, LINE_BYTES);
                if !list.contains(&line) {
                    list.push(line);
                }
            }
        }
        let is_in = |whole: &str, part: &str| whole.contains(part.trim_end_matches('…'));
        said.constraints.retain(|constraint| {
            !said
                .requests
                .first()
                .is_some_and(|request| is_in(request, constraint))
        });
        said.requests.retain(|request| {
            request
                .strip_prefix("Before that: ")
                .is_none_or(|request| !said.constraints.iter().any(|known| known == request))
        });
        let first = said.constraints.len().min(FIRST_CONSTRAINTS);
        for newest_first in [
            &mut said.constraints[first..],
            &mut said.conclusions,
            &mut said.dead_ends,
            &mut said.open,
        ] {
            newest_first.reverse();
        }
        said.conclusions
            .extend(earlier_answers(&turns, &said.conclusions));
        match turns.last() {
            Some(turn) if turn.role == Role::Assistant => {
                if let Some(opening) = statements::opening(&turn.text, OBJECTIVE_BYTES) {
                    said.conclusions
                        .retain(|conclusion| !is_in(&opening, conclusion));
                    said.conclusions.insert(0, format!("Last said: {opening}"));
                }
            }
            Some(turn) if turns.len() > 1 => said.open.push(format!(
                "Not answered yet: {}",
                text::line(&turn.text, LINE_BYTES)
            )),
            _ => {}
        }
        said
    }
}

/// "I'll use X to …" announces a step. With a reason it is a choice.
fn is_next_step(sentence: &str) -> bool {
    sentence.contains("I'll use")
        && !["ince ", "ecause ", "instead", "rather"]
            .iter()
            .any(|reason| sentence.contains(reason))
}

/// How the answers before the last one began, the latest first. Most conclusions have no telling word.
fn earlier_answers(turns: &[Turn], known: &[String]) -> Vec<String> {
    let answers = turns
        .windows(2)
        .rev()
        .filter(|pair| pair[0].role == Role::Assistant && pair[1].role == Role::User);
    let openings = answers
        .filter(|pair| pair[0].text.len() > LINE_BYTES)
        .filter_map(|pair| statements::opening(&pair[0].text, LINE_BYTES));
    let new =
        openings.filter(|opening| !known.iter().any(|conclusion| opening.contains(conclusion)));
    new.take(EARLIER_ANSWERS)
        .map(|opening| format!("Said earlier: {opening}"))
        .collect()
}

/// The first request, then the later ones from the latest back.
fn requests(turns: &[Turn]) -> Vec<String> {
    let prompts: Vec<_> = turns
        .iter()
        .filter(|turn| turn.role == Role::User)
        .map(|turn| turn.text.as_str())
        .collect();
    let first = prompts
        .iter()
        .enumerate()
        .find_map(|(at, prompt)| Some((at, statements::objective(prompt, OBJECTIVE_BYTES)?)));
    let Some((at, first)) = first else {
        return prompts
            .iter()
            .take(1)
            .map(|prompt| text::line(prompt, LINE_BYTES))
            .collect();
    };
    // A plan's title alone does not say what it is for.
    let is_title = !prompts[at].starts_with(text::head(&first, 8));
    let purpose = prompts[at]
        .split_once("\n#")
        .filter(|_| is_title)
        .and_then(|(_, plan)| statements::opening(plan.split_once('\n')?.1, OBJECTIVE_BYTES));
    let mut later: Vec<String> = Vec::new();
    for request in prompts[at + 1..]
        .iter()
        .rev()
        .filter_map(|prompt| statements::request(prompt, LINE_BYTES))
    {
        if later.len() < LATER_REQUESTS && !later.contains(&request) {
            later.push(request);
        }
    }
    let first = purpose.map_or(first.clone(), |purpose| format!("{first}: {purpose}"));
    let later = later.into_iter();
    let labelled = later.enumerate().map(|(back, request)| {
        format!(
            "{}: {request}",
            if back == 0 {
                "Latest request"
            } else {
                "Before that"
            }
        )
    });
    [first].into_iter().chain(labelled).collect()
}

/// A host hands over only what follows its last summary, which is then the one witness of the start.
fn summarized(items: &[&Item]) -> Vec<String> {
    let start = items
        .iter()
        .take_while(|item| item.turn().is_none_or(|turn| turn.role == Role::User));
    let Some(summary) = start
        .filter_map(|item| {
            if let Body::Compaction(summary) = &item.body {
                Some(summary)
            } else {
                None
            }
        })
        .last()
    else {
        return Vec::new();
    };
    let text = frame::strip(summary).into_owned();
    let mut lines: Vec<_> = statements::opening(&text, OBJECTIVE_BYTES)
        .into_iter()
        .collect();
    for statement in statements::statements(&Turn::new(Role::User, text)) {
        if !lines.iter().any(|line| line.contains(&statement.text)) {
            lines.push(text::line(&statement.text, LINE_BYTES));
        }
    }
    lines
}
