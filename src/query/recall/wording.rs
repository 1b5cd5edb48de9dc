//! Writing the block: who said what and when, within the budget.

use std::collections::HashSet;

use anyhow::Result;

use crate::model::{Body, Item, Role, SessionId, Time};
use crate::query::facts::Facts;
use crate::query::reader::ViewReader;
use crate::query::render::injection::{Injection, citation};
use crate::query::search::documents::text_of;
use crate::query::search::excerpt::excerpt;
use crate::query::search::matches::Matches;
use crate::query::sessions::Listed;
use crate::store::index::Row;
use crate::text::{frame, line};

/// About 300 tokens of English, frame included.
const BUDGET_BYTES: usize = 1200;
const COMMAND_BYTES: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Best,
    /// It came later, and takes the best one back.
    Revision,
    Rival,
}

pub struct Part {
    pub row: Row<Facts>,
    /// Whose words they are, so that output never passes for something that the person said.
    speaker: String,
    pub text: String,
    /// The text was already cut to start at what matters.
    starts_right: bool,
}

/// What is quoted from one session.
pub struct Quotation {
    pub session: SessionId,
    pub standing: Standing,
    pub parts: Vec<Part>,
}

impl Quotation {
    pub fn load(
        reader: &ViewReader,
        session: &Listed,
        rows: &[Row<Facts>],
        standing: Standing,
    ) -> Result<Self> {
        let part = |row: &Row<Facts>| {
            let item: Item = reader.views().body(row.address)?;
            let speaker = match &item.body {
                Body::Turn(_) if session.is_note => "the user's note".to_owned(),
                Body::Turn(turn) if turn.role == Role::User => "user".to_owned(),
                Body::Turn(_) => "assistant".to_owned(),
                Body::Command(call) => {
                    format!("output of `{}`", line(&call.command, COMMAND_BYTES))
                }
                Body::Edit(_) | Body::Tool(_) | Body::Compaction(_) => "tool".to_owned(),
            };
            let text = match item.command() {
                Some(call) if call.command.len() <= COMMAND_BYTES && !call.output.is_empty() => {
                    call.output.clone()
                }
                _ => text_of(&item).into_owned(),
            };
            Ok(Part {
                row: *row,
                speaker,
                text,
                starts_right: standing == Standing::Revision,
            })
        };
        let parts = rows.iter().map(part).collect::<Result<_>>()?;
        Ok(Self {
            session: reader.session(session.hash)?.id,
            standing,
            parts,
        })
    }

    pub fn time(&self) -> Time {
        self.parts
            .last()
            .map_or(Time::default(), |part| part.row.time)
    }

    pub fn is_among(&self, told: &HashSet<u64>) -> bool {
        self.parts
            .iter()
            .any(|part| told.contains(&part.row.identity))
    }

    fn heading(&self) -> String {
        let later = if self.standing == Standing::Revision {
            " (later)"
        } else {
            ""
        };
        format!("[{}]{later}\n", citation(&self.session, self.time()))
    }

    /// Its claim on the budget for one part. An answer counts for more than what led to it.
    fn claim(&self, part: usize) -> usize {
        let is_answer = part + 1 == self.parts.len();
        match (self.standing, is_answer) {
            (Standing::Best, true) => 6,
            (Standing::Best, false) | (Standing::Revision, _) => 4,
            (Standing::Rival, _) => 3,
        }
    }
}

pub fn quote(matches: &Matches<'_>, entries: &[Quotation]) -> Injection {
    let parts: Vec<_> = entries
        .iter()
        .flat_map(|entry| {
            entry
                .parts
                .iter()
                .enumerate()
                .map(move |(at, part)| (part, entry.claim(at)))
        })
        .collect();
    let headings: usize = entries.iter().map(|entry| entry.heading().len()).sum();
    let labels: usize = parts
        .iter()
        .map(|(part, _)| part.speaker.len() + ": \n".len())
        .sum();
    let mut room = (BUDGET_BYTES - frame::BLOCK_OVERHEAD).saturating_sub(headings + labels);

    // Those that need least of their claim go first, and leave the rest to the others.
    let mut order: Vec<_> = (0..parts.len()).collect();
    order.sort_by_key(|at| parts[*at].0.text.len() / parts[*at].1);
    let mut lines = vec![String::new(); parts.len()];
    let mut claims: usize = parts.iter().map(|(_, claim)| claim).sum();
    for at in order {
        let (part, claim) = parts[at];
        let bytes = room * claim / claims;
        let text = if part.starts_right {
            line(&part.text, bytes)
        } else {
            excerpt(matches, &part.text, bytes)
        };
        room = room.saturating_sub(text.len());
        claims -= claim;
        lines[at] = format!("{}: {text}\n", part.speaker);
    }

    let mut injection = Injection::default();
    let mut body = String::new();
    let mut lines = lines.into_iter();
    for entry in entries {
        body += &entry.heading();
        for (part, line) in entry.parts.iter().zip(&mut lines) {
            body += &line;
            injection.cite(&entry.session, part.row.ordinal);
            injection.keys.push(part.row.identity);
        }
    }
    injection.text = frame::block(&body);
    injection
}
