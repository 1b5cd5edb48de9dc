//! What is quoted from a session, and the block that it is written into.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::conversation::Conversation;
use super::prompt::{self, Prompt};
use super::sentences::{Focus, Sentences, Stretch};
use crate::analysis::lexicon::prompts::NARRATING;
use crate::model::{Body, Item, Role, Session, SessionId, Time, Turn, TurnKind};
use crate::query::facts::Facts;
use crate::query::render::injection::{Injection, citation};
use crate::query::requester::Requester;
use crate::query::search::documents::text_of;
use crate::query::search::excerpt::excerpt;
use crate::query::search::matches::Matches;
use crate::query::search::scope::Scope;
use crate::query::sessions::Listed;
use crate::store::index::Row;
use crate::text::{frame, line};

const COMMAND_BYTES: usize = 50;
const QUESTION_BYTES: usize = 140;

/// One item that may be quoted.
pub struct Part {
    pub row: Row<Facts>,
    /// Whose words they are, so that output never passes for something that the person said.
    pub speaker: String,
    content: Content,
}

enum Content {
    Prose(Sentences),
    Output(String),
}

impl Part {
    /// What it says about the prompt in at most `bytes` bytes: whole sentences, if any is so short.
    pub fn stretch(&self, focus: &Focus<'_, '_>, bytes: usize) -> Stretch {
        if let Content::Prose(sentences) = &self.content
            && let Some(stretch) = sentences.best(focus, bytes)
        {
            return stretch;
        }
        Stretch::cut(excerpt(focus.matches, &self.whole(), bytes), focus.matches)
    }

    /// That of all its sentences.
    pub fn worth(&self, focus: &Focus<'_, '_>, bytes: usize) -> f32 {
        match &self.content {
            Content::Prose(sentences) => sentences.worth(focus, bytes),
            Content::Output(_) => 0.0,
        }
    }

    /// What a quote of it takes apart from the quoted words.
    pub fn overhead(&self) -> usize {
        self.speaker.len() + ": \n".len()
    }

    pub fn quote(&self, text: &str) -> Quote {
        Quote {
            row: self.row,
            line: format!("{}: {text}\n", self.speaker),
        }
    }

    /// Its sentences, and the items of its lists.
    pub fn sentences(&self) -> Vec<&str> {
        match &self.content {
            Content::Prose(sentences) => sentences.each().collect(),
            Content::Output(_) => Vec::new(),
        }
    }

    pub fn whole(&self) -> String {
        match &self.content {
            Content::Prose(sentences) => sentences.whole(),
            Content::Output(output) => output.clone(),
        }
    }
}

/// Reads items for quoting, and leaves out what the requester has no use for.
pub struct Quoter<'q, 'a> {
    pub scope: &'q Scope<'a>,
    pub matches: &'q Matches<'a>,
    pub requester: &'q Requester<'q>,
    pub conversation: &'q Conversation,
    pub prompt: &'q Prompt<'q>,
    /// The keys of what the requester was told already.
    pub told: &'q HashSet<u64>,
}

impl Quoter<'_, '_> {
    pub fn is_told(&self, row: &Row<Facts>) -> bool {
        self.told.contains(&row.identity)
    }

    /// Whether an item is the project's. A session may have moved to another repository.
    fn is_here(&self, session: &Listed, ordinal: u32) -> Result<bool> {
        let reader = self.scope.reader;
        reader.is_item_in(self.requester.project, session.hash, ordinal)
    }

    /// The item of `row`, unless nothing of it is left to quote.
    pub fn part(&self, session: &Listed, row: Row<Facts>) -> Result<Option<Part>> {
        let is_news = self
            .conversation
            .may_be_told(session, row.columns, row.identity);
        if !is_news || self.is_told(&row) || !self.is_here(session, row.ordinal)? {
            return Ok(None);
        }
        let item: Item = self.scope.reader.views().body(row.address)?;
        let part = match &item.body {
            Body::Turn(turn) => self.turn_part(session, row, turn)?,
            Body::Command(call) => {
                let shows_command = call.command.len() <= COMMAND_BYTES && !call.output.is_empty();
                let output = if shows_command {
                    call.output.clone()
                } else {
                    text_of(&item).into_owned()
                };
                Part {
                    row,
                    speaker: format!("output of `{}`", line(&call.command, COMMAND_BYTES)),
                    content: Content::Output(output),
                }
            }
            Body::Edit(_) | Body::Tool(_) | Body::Compaction(_) => return Ok(None),
        };
        Ok(Some(part).filter(|part| !part.whole().is_empty()))
    }

    fn turn_part(&self, session: &Listed, row: Row<Facts>, turn: &Turn) -> Result<Part> {
        // A dialog's question is quoted as its answer, which is what counts.
        if turn.kind == TurnKind::Question
            && let Some((next, answer)) = self.turn_at(session, row.ordinal + 1)?
            && answer.kind == TurnKind::Answer
        {
            return self.turn_part(session, next, &answer);
        }
        let is_quotable = |sentence: &str| {
            // That the person chose this is news, even if the prompt has the same words.
            if session.is_note || turn.kind == TurnKind::Answer {
                Ok(true)
            } else if self.prompt.has(sentence) {
                Ok(false)
            } else if turn.role == Role::User {
                Ok(!prompt::is_template(self.scope, self.requester, sentence)?)
            } else {
                // An offer to do more was made to another conversation.
                Ok(!sentence.ends_with(['?', '？']) && !NARRATING.start(sentence))
            }
        };
        Ok(Part {
            row,
            speaker: self.speaker(session, row.ordinal, turn)?,
            content: Content::Prose(Sentences::of(&turn.text, self.matches, is_quotable)?),
        })
    }

    /// One sentence or more of a turn that is read already.
    pub fn part_from(&self, whole: &Part, text: &str) -> Result<Part> {
        Ok(Part {
            row: whole.row,
            speaker: whole.speaker.clone(),
            content: Content::Prose(Sentences::of(text, self.matches, |_| Ok(true))?),
        })
    }

    fn speaker(&self, session: &Listed, ordinal: u32, turn: &Turn) -> Result<String> {
        let speaker = match turn.kind {
            _ if session.is_note => "the user's note",
            TurnKind::Answer => return self.answering(session, ordinal),
            TurnKind::ApprovedPlan => "plan that the user approved",
            TurnKind::Plan | TurnKind::RefusedPlan => "plan that was only proposed",
            _ if turn.role == Role::Assistant => "assistant",
            _ if session.is_subagent => "task for a sub-agent",
            _ => "user",
        };
        Ok(speaker.to_owned())
    }

    /// An answer in a dialog means nothing without what it answers.
    fn answering(&self, session: &Listed, ordinal: u32) -> Result<String> {
        let before = self.turn_at(session, ordinal.saturating_sub(1))?;
        Ok(match before.map(|(_, turn)| (turn.kind, turn.text)) {
            Some((TurnKind::Question, question)) => {
                format!("user, asked \"{}\"", line(&question, QUESTION_BYTES))
            }
            Some((TurnKind::RefusedPlan, _)) => "user, refusing a plan".to_owned(),
            _ => "user".to_owned(),
        })
    }

    fn turn_at(&self, session: &Listed, ordinal: u32) -> Result<Option<(Row<Facts>, Turn)>> {
        let reader = self.scope.reader;
        let Some(row) = reader.item_rows(session.hash, ordinal..ordinal + 1)?.pop() else {
            return Ok(None);
        };
        let item: Item = reader.views().body(row.address)?;
        Ok(item.turn().map(|turn| (row, turn.clone())))
    }
}

/// One line of a block.
pub struct Quote {
    row: Row<Facts>,
    line: String,
}

/// What is quoted from one session.
pub struct Quotation {
    session: SessionId,
    updated: Time,
    machine: Option<String>,
    /// Follows the citation: why it is here, or what the session was about.
    pub label: String,
    pub quotes: Vec<Quote>,
}

impl Quotation {
    pub fn of(session: &Session, label: String) -> Self {
        Self {
            session: session.id.clone(),
            updated: session.updated,
            machine: session.machine.clone(),
            label,
            quotes: Vec::new(),
        }
    }

    pub fn heading(&self) -> String {
        let last = self.quotes.iter().map(|quote| quote.row.time).max();
        let mut source = citation(&self.session, last.unwrap_or(self.updated));
        if let Some(machine) = &self.machine {
            source += &format!(" on {machine}");
        }
        let heading = format!("[{source}] {}", self.label);
        format!("{}\n", heading.trim_end())
    }
}

/// What a block of `bytes` bytes has left for quotes, after its frame and its headings.
pub fn room(quotations: &[Quotation], bytes: usize) -> usize {
    let headings: usize = quotations.iter().map(|each| each.heading().len()).sum();
    bytes.saturating_sub(frame::BLOCK_OVERHEAD + headings)
}

/// A framed block, with each session's quotes in the order in which they were said.
pub fn block(quotations: &[Quotation]) -> Injection {
    let mut injection = Injection::default();
    let mut body = String::new();
    for quotation in quotations {
        body += &quotation.heading();
        let quotes = quotation.quotes.iter();
        for quote in quotes.sorted_by_key(|quote| quote.row.ordinal) {
            body += &quote.line;
            injection.cite(&quotation.session, quote.row.ordinal);
            injection.keys.push(quote.row.identity);
        }
    }
    injection.text = frame::block(&body);
    injection
}
