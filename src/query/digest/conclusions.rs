//! The statements of a project's sessions that outlast them.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::analysis::statements::{self, Stance, Statement, lessons};
use crate::model::{Item, Role, SessionHash, SessionId, Turn, TurnKind};
use crate::query::evidence::hash;
use crate::query::reader::ViewReader;
use crate::query::view::{ItemContext, View};
use crate::store::index::{Columns, Document, Kind, Row, Tag};

const STATEMENT: Kind = Kind("statement");
/// How many statements of one turn are kept, the weightiest first.
const STATEMENTS: usize = 6;

/// How much a statement matters to later sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    /// It matters only to its own session's compaction record.
    OwnSession,
    /// It is shown only as the later word on something weightier.
    Revision,
    /// A choice that may hold for its task alone: "let's use the short name".
    Choice,
    /// One whose wording shows that it is meant to last.
    Decision,
    /// The person laid it down for good.
    Rule,
}

#[derive(Clone, Copy)]
pub struct StatementColumns {
    pub weight: Weight,
    /// Its place among the statements of its turn.
    pub position: usize,
    /// It chooses between ways.
    pub is_choice: bool,
    /// The number of the prompt that it answers.
    pub prompt: Option<u32>,
}

impl Columns for StatementColumns {
    fn pack(self) -> [u64; 4] {
        [
            self.weight as u64,
            self.position as u64,
            self.is_choice.into(),
            self.prompt.map_or(u64::MAX, u64::from),
        ]
    }

    fn unpack([weight, position, is_choice, prompt]: [u64; 4]) -> Self {
        let weight = match weight {
            1 => Weight::Revision,
            2 => Weight::Choice,
            3 => Weight::Decision,
            4 => Weight::Rule,
            _ => Weight::OwnSession,
        };
        Self {
            weight,
            position: position as usize,
            is_choice: is_choice != 0,
            prompt: prompt.try_into().ok(),
        }
    }
}

/// The body of a statement that can be quoted to another session.
#[derive(Serialize, Deserialize)]
pub struct StoredStatement {
    pub session: SessionId,
    pub role: Role,
    pub text: String,
}

/// It is on the statements that can be quoted to the project's other sessions.
pub fn project_tag(project: &str) -> Tag {
    STATEMENT.tag(&[project])
}

fn session_tag(session: SessionHash) -> Tag {
    STATEMENT.tag(&["session", &session.0.to_string()])
}

pub struct Conclusions;

impl View for Conclusions {
    fn of_item(&self, context: &ItemContext<'_>) -> Result<Vec<Document>> {
        let Some(turn) = context.item.turn() else {
            return Ok(Vec::new());
        };
        if context.item.abandoned {
            return Ok(Vec::new());
        }
        let mut statements = statements::statements(turn);
        statements.sort_by_key(|statement| statement.stance);
        statements.truncate(STATEMENTS);

        let mut documents = Vec::new();
        for (position, statement) in statements.iter().enumerate() {
            let weight = weight(context, turn, statement);
            // A model reports changes all the time, and the record has no use for that either.
            if weight == Weight::OwnSession
                && turn.role == Role::Assistant
                && statement.stance == Stance::Revision
            {
                continue;
            }
            let columns = StatementColumns {
                weight,
                position,
                is_choice: statement.stance == Stance::Decision,
                prompt: last_prompt(context),
            };
            let mut document = context
                .document(STATEMENT)
                .about(hash(&statement.text))
                .with_tag(session_tag(context.origin.session.hashed()))
                .with_columns(columns);
            if weight > Weight::OwnSession
                && let Some(text) = statement.standalone(turn)
            {
                let question = context.before.last().and_then(Item::turn);
                let stored = StoredStatement {
                    session: context.origin.session.clone(),
                    role: turn.role,
                    text: statements::with_question(question, turn, text),
                };
                document = document
                    .with_tag(project_tag(context.project()))
                    .with_body(&stored)?;
            }
            documents.push(document);
        }
        Ok(documents)
    }
}

fn weight(context: &ItemContext<'_>, turn: &Turn, statement: &Statement) -> Weight {
    // A sub-agent's prompt is its parent's words, and its answer is not yet accepted.
    if context.origin.is_subagent {
        return Weight::OwnSession;
    }
    // What the model says between two tool calls is a thought, and may be dropped at the next.
    let is_reply = turn.role == Role::Assistant
        && turn.kind == TurnKind::Plain
        && context.next.is_none_or(Item::is_prompt);
    let is_typed = statements::is_typed(turn);
    let previous = context.before.last().and_then(Item::turn);
    let follows_question = previous.is_some_and(|turn| turn.kind == TurnKind::Question);
    match statement.stance {
        Stance::Rule if !lessons::lays_down(&statement.text) => Weight::OwnSession,
        // The rules of a plan are for its task, but a rule beside a pasted log is the person's own.
        Stance::Rule if is_typed || turn.role == Role::User && !turn.text.contains("\n#") => {
            Weight::Rule
        }
        // The agent stopped to ask, so this was no remark in passing.
        Stance::Decision if turn.kind == TurnKind::Answer && follows_question => Weight::Decision,
        Stance::Decision if lessons::is_firm(&statement.text, turn) => Weight::Decision,
        Stance::Decision if is_typed || is_reply => Weight::Choice,
        Stance::Constraint if !statement.rejects() => Weight::OwnSession,
        Stance::Revision | Stance::Constraint | Stance::DeadEnd if is_reply || is_typed => {
            Weight::Revision
        }
        _ => Weight::OwnSession,
    }
}

/// The number of the last prompt before the item.
fn last_prompt(context: &ItemContext<'_>) -> Option<u32> {
    let back = context.before.iter().rev().position(Item::is_prompt)?;
    context.ordinal.checked_sub(back as u32 + 1)
}

/// The numbers of a session's turns that state something, in order.
pub fn stating_turns(reader: &ViewReader, session: SessionHash) -> Result<Vec<u32>> {
    let rows: Vec<Row> = reader.views().rows(session_tag(session))?;
    let mut ordinals: Vec<_> = rows.iter().map(|row| row.ordinal).collect();
    ordinals.sort_unstable();
    ordinals.dedup();
    Ok(ordinals)
}
