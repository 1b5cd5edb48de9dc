//! Which of the person's words still bind the work.
//!
//! A rule holds for the whole session. A limit that came with a task ends with that task. A sentence
//! that only has a limit's wording is worth quoting only beside the task that explains it.

use itertools::Itertools;

use super::objective::{EARLIER_TASKS, Requests};
use super::said::{LINE_BYTES, Spoken, is_within};
use crate::analysis::lexicon::{Words, statements as lexicon};
use crate::analysis::statements::{self, Stance, Statement, lessons};
use crate::model::{Role, Turn, TurnKind};
use crate::text;

/// How a question starts, even without its mark.
const ASKING: Words = Words(&["why", "how", "what", "where", "which", "who"]);
/// What may stand before an order in its clause.
const LEAD_INS: Words = Words(&["ok", "okay", "yes", "yeah", "let's", "lets"]);
const ORDERS: Words = Words(&[
    "make sure ",
    "stick ",
    "stop ",
    "change only ",
    "touch only ",
    "edit only ",
]);
/// These start like orders, and are none.
const IDIOMS: Words = Words(&[
    "keep in mind",
    "keep going",
    "don't worry",
    "no wait",
    "no idea",
]);
/// These set a limit wherever they stand.
const LIMITS: Words = Words(&[
    " to stay ",
    " to remain ",
    " to keep ",
    "at most ",
    "no new ",
    "n't want ",
]);
/// Early in a limit, these stand for something that it does not name.
const UNNAMED: Words = Words(&[
    "it",
    "them",
    "this",
    "these",
    "those",
    "recommendation",
    "recommendations",
    "suggestion",
    "suggestions",
]);
const OPENING_WORDS: usize = 5;
/// Fewer letters than these may have been typed again, to pick one of the model's proposals.
const PASTED_LETTERS: usize = 40;
const PASTED_FROM_TURNS: usize = 4;
const PASTED_FROM_BYTES: usize = 4000;

/// How far the work has moved on since a turn.
#[derive(Clone, Copy, PartialEq)]
enum Age {
    /// No task was set after it.
    Current,
    /// The later tasks may only correct the one at hand then.
    Recent,
    /// Its task was committed before another began, or is too far back for the record to list.
    Over,
}

/// The constraints in force, in the order in which they were given.
pub fn in_force(turns: &[Spoken], requests: &Requests) -> Vec<String> {
    let last_request = turns.iter().rposition(Spoken::is_request);
    let last_task = requests.tasks.last().copied().unwrap_or(0);
    let last_commit = turns[..last_task]
        .iter()
        .rposition(|spoken| spoken.led_to_commit);
    let mut lines = Vec::new();
    for (at, Spoken { turn, .. }) in turns.iter().enumerate() {
        if turn.role != Role::User {
            continue;
        }
        let (so_far, later) = requests
            .tasks
            .split_at(requests.tasks.partition_point(|task| *task <= at));
        let age = if later.is_empty() {
            Age::Current
        } else if later.len() > EARLIER_TASKS || Some(at) <= last_commit {
            Age::Over
        } else {
            Age::Recent
        };
        let mut found = statements::statements(turn);
        if turn.kind == TurnKind::Answer {
            // Whatever the person said in a dialog holds, even if it is one word.
            if age != Age::Over || found.iter().any(|it| is_lasting(it, turn)) {
                let question = turns[..at].last().map(|spoken| &spoken.turn);
                lines.push(statements::with_question(question, turn, turn.text.clone()));
            }
            continue;
        }
        found.retain(|it| it.stance <= Stance::Constraint && !is_remark(&it.text));
        drop_pasted_back(&mut found, &turns[..at]);
        if Some(at) < last_request {
            found.retain(|it| it.stance != Stance::Constraint || !it.is_for_the_moment());
        }
        // The first task frames the session, and a prompt that sets none is there for its limits.
        let came_with_task = so_far.len() > 1 && so_far.last() == Some(&at);
        for statement in found {
            if age == Age::Current {
                lines.extend(of_current_task(statement, turn, &requests.lines));
            } else {
                lines.extend(of_earlier_task(&statement, turn, age, came_with_task));
            }
        }
    }
    lines
        .iter()
        .map(|line| text::line(line, LINE_BYTES))
        .collect()
}

/// `requests` are the lines under the objective.
fn of_current_task(statement: Statement, turn: &Turn, requests: &[String]) -> Option<String> {
    if is_lasting(&statement, turn) || is_order(&statement.text) {
        return Some(statement.text);
    }
    let is_quoted = requests.iter().any(|line| is_within(&statement.text, line));
    if is_quoted {
        None
    } else {
        statement.standalone(turn)
    }
}

fn of_earlier_task(
    statement: &Statement,
    turn: &Turn,
    age: Age,
    came_with_task: bool,
) -> Option<String> {
    if is_lasting(statement, turn) {
        return Some(statement.text.clone());
    }
    let holds = if is_order(&statement.text) {
        age == Age::Recent || !came_with_task
    } else {
        age == Age::Recent && statement.stance == Stance::Decision
    };
    let line = statement.standalone(turn)?;
    let needs_context = UNNAMED.has_any(words(&line).iter().take(OPENING_WORDS));
    (holds && !needs_context && !statements::asks_for_work(&line)).then_some(line)
}

fn is_lasting(statement: &Statement, turn: &Turn) -> bool {
    match statement.stance {
        Stance::Rule => true,
        Stance::Decision => {
            lessons::is_firm(&statement.text, turn) && !statements::asks_for_work(&statement.text)
        }
        _ => false,
    }
}

fn words(sentence: &str) -> Vec<String> {
    let words = sentence.split_whitespace();
    words
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()))
        .map(|word| word.replace('’', "'").to_lowercase())
        .collect()
}

/// Drops the words that the model has just said. People paste them to object as often as to agree.
fn drop_pasted_back(found: &mut Vec<Statement>, before: &[Spoken]) {
    if found.is_empty() {
        return;
    }
    // A terminal drops the markup and wraps the lines.
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let recent = before.iter().rev().take(PASTED_FROM_TURNS);
    let said: String = recent
        .filter(|spoken| spoken.turn.role == Role::Assistant)
        .map(|spoken| letters(text::tail(&spoken.turn.text, PASTED_FROM_BYTES)))
        .collect();
    found.retain(|statement| {
        let pasted = letters(&statement.text);
        pasted.len() < PASTED_LETTERS || !said.contains(&pasted)
    });
}

/// Whether a sentence asks, ends a quotation, or reacts with a "no" that lacks its comma.
fn is_remark(sentence: &str) -> bool {
    let is_reaction = |word: &String| word == "i" || word == "wait" || lexicon::POINTING.has(word);
    match &words(sentence)[..] {
        // "Where possible, don't …" asks nothing.
        [first, ..] if ASKING.has(first) => !sentence.split(", ").skip(1).any(opens_with_order),
        [first, rest @ ..] if first == "no" && rest.iter().take(2).any(is_reaction) => {
            !is_order(&rest.join(" "))
        }
        _ => sentence.ends_with('"') && sentence.matches('"').count() == 1,
    }
}

/// Whether a clause of the sentence gives an order. "It fails without a key" gives none.
fn is_order(sentence: &str) -> bool {
    let lower = sentence.replace('’', "'").to_lowercase();
    let mut clauses = lower
        .split([',', ';', ':', '(', '—'])
        .flat_map(|it| it.split(" but "))
        .flat_map(|it| it.split(" and "));
    let forbids = |(first, next): (&String, &String)| first == "without" && next.ends_with("ing");
    lexicon::CONSTRAINT.occur_in(&lower)
        || LIMITS.occur_in(&lower)
        || words(&lower).iter().tuple_windows().any(forbids)
        || clauses.any(opens_with_order)
}

fn opens_with_order(clause: &str) -> bool {
    let is_lead_in = |word: &String| lexicon::BEFORE_ORDER.has(word) || LEAD_INS.has(word);
    let order = words(clause).into_iter().skip_while(is_lead_in).join(" ");
    let starts = |cue: &str| {
        order
            .strip_prefix(cue)
            .is_some_and(|rest| rest.starts_with(' '))
    };
    !IDIOMS.start(&order) && (lexicon::CONSTRAINT_ORDER.iter().any(starts) || ORDERS.start(&order))
}

/// Whether a sentence is there for its limit, unlike "Redraw the chart and keep its colours".
pub fn is_only_limit(sentence: &str) -> bool {
    let ends = [" and ", " without "]
        .into_iter()
        .filter_map(|joint| sentence.find(joint));
    let first = &sentence[..ends.min().unwrap_or(sentence.len())];
    !statements::asks_for_work(sentence) && is_order(first)
}
