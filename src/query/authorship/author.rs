//! What is told of a session that wrote something: its task, its reason, and where to read on.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::claims::{Claim, Source};
use crate::analysis::lexicon::lessons::NARRATING;
use crate::analysis::statements::{self, lessons, prose};
use crate::model::{Item, ProjectId, Role, SessionHash, SessionId, Time, Turn};
use crate::query::facts::TextKind;
use crate::query::file_history;
use crate::query::reader::ViewReader;
use crate::query::render::counted;
use crate::query::render::injection::{citation, short_id};
use crate::query::sessions::Listed;
use crate::store::index::Row;
use crate::text::{self, tokens::content_terms};

const REASON_BYTES: usize = 280;
/// How many items away from an edit its reason may stand.
const REASON_WITHIN: u32 = 24;
/// An announcement with fewer content words, such as "Now let me update the tests", explains nothing.
const EXPLAINING_TERMS: usize = 7;
/// Sub-agents start sub-agents, and a damaged store may make that a circle.
const GENERATIONS: usize = 8;

/// How a session is known to be behind something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The text is what it wrote.
    Wrote,
    /// It ran the `git commit`.
    Committed,
    Both,
    /// It wrote the text into a plan or a scratch file.
    Drafted,
}

#[derive(Clone, Debug, Serialize)]
pub struct Author {
    /// A sub-agent counts for the session that started it.
    pub session: SessionId,
    pub time: Time,
    /// The task.
    pub why: String,
    /// What was said nearest to the edit.
    pub reason: Option<String>,
    /// The session, or its sub-agent, of which `item` is the edit that wrote the most.
    pub read_session: SessionId,
    pub item: u32,
    /// How many of the lines it wrote.
    pub lines: usize,
    pub evidence: Evidence,
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cited = citation(&self.session, self.time);
        writeln!(f, "{cited}  {}", self.deed())?;
        if !self.why.is_empty() {
            writeln!(f, "  Task: {}", self.why)?;
        }
        if let Some(reason) = &self.reason {
            writeln!(f, "  Said: {reason}")?;
        }
        let id = short_id(&self.read_session);
        write!(f, "  Read on: deja show {id} --at {}", self.item)
    }
}

impl Author {
    /// The author of the item at `row`. If a project asks, nothing is quoted that the session was
    /// asked in another one.
    pub(super) fn at<C>(
        reader: &ViewReader,
        project: Option<&ProjectId>,
        row: &Row<C>,
        lines: usize,
        evidence: Evidence,
    ) -> Result<Self> {
        let main = reader.session(main_session(reader, row.session))?;
        let why = match task(reader, project, main.id.hashed(), row)? {
            Some(task) => task,
            None if is_quotable(reader, project, main.id.hashed(), 0)? => main.title,
            None => String::new(),
        };
        Ok(Self {
            why,
            session: main.id,
            time: row.time,
            reason: reason(reader, row.session, row.ordinal)?,
            read_session: reader.session(row.session)?.id,
            item: row.ordinal,
            lines,
            evidence,
        })
    }

    pub(super) fn has_only_drafted(&self) -> bool {
        self.evidence == Evidence::Drafted
    }

    /// `wrote 3 lines`, and the like.
    pub fn deed(&self) -> String {
        let lines = counted(self.lines, "line");
        match self.evidence {
            Evidence::Wrote => format!("wrote {lines}"),
            Evidence::Drafted => format!("drafted {lines} in another file"),
            Evidence::Committed => "ran the commit".to_owned(),
            Evidence::Both => format!("wrote {lines}, ran the commit"),
        }
    }
}

/// The session that the person started, which is `session` unless that is a sub-agent.
pub fn main_session(reader: &ViewReader, session: SessionHash) -> SessionHash {
    let parent = |child: &SessionHash| {
        let parent = reader.listed(*child).and_then(Listed::parent)?;
        reader.listed(parent).map(|listed| listed.hash)
    };
    let ancestors = std::iter::successors(Some(session), parent);
    ancestors.take(GENERATIONS).last().unwrap_or(session)
}

/// One author for each session with a claim, the one with the most lines first. Those that only
/// drafted come last.
pub fn of_claims(
    reader: &ViewReader,
    project: &ProjectId,
    claims: &[Claim],
) -> Result<Vec<Author>> {
    let session_of = |claim: &&Claim| main_session(reader, claim.write.session);
    let mut authors = Vec::new();
    for claims in claims.iter().into_group_map_by(session_of).into_values() {
        let item_of = |claim: &Claim| (claim.write.session, claim.write.ordinal);
        let lines = claims.iter().copied().counts_by(item_of);
        let chief = claims.iter().max_by_key(|claim| {
            let item = item_of(claim);
            let is_written = claim.source != Source::Draft;
            (is_written, lines[&item], claim.write.time, item)
        });
        let Some(chief) = chief else { continue };
        let evidence = match chief.source {
            Source::Draft => Evidence::Drafted,
            Source::Moved | Source::SameFile => Evidence::Wrote,
        };
        authors.push(Author::at(
            reader,
            Some(project),
            &chief.write,
            claims.len(),
            evidence,
        )?);
    }
    authors.sort_by_key(|author| {
        let weight = Reverse((author.lines, author.time));
        (author.has_only_drafted(), weight, author.session.hashed())
    });
    Ok(authors)
}

/// What the person had asked of `main` when it, or its sub-agent, did what is at `row`.
fn task<C>(
    reader: &ViewReader,
    project: Option<&ProjectId>,
    main: SessionHash,
    row: &Row<C>,
) -> Result<Option<String>> {
    let is_own = main == row.session;
    let end = if is_own { row.ordinal } else { u32::MAX };
    let rows = reader.item_rows(main, 0..end)?;
    let prompts = rows.iter().rev().filter(|prompt| {
        prompt.columns.kind == TextKind::Prompt
            && !prompt.columns.is_abandoned
            && (is_own || prompt.time <= row.time)
    });
    let mut items: Vec<Item> = Vec::new();
    for prompt in prompts.take(file_history::TASK_PROMPTS) {
        if is_quotable(reader, project, main, prompt.ordinal)? {
            items.push(reader.views().body(prompt.address)?);
        }
    }
    Ok(file_history::task_among(items.iter()))
}

pub fn is_quotable(
    reader: &ViewReader,
    project: Option<&ProjectId>,
    session: SessionHash,
    ordinal: u32,
) -> Result<bool> {
    project.map_or(Ok(true), |it| reader.is_item_in(it, session, ordinal))
}

/// What the model said of the item with this number: before it, or else when it had finished.
fn reason(reader: &ViewReader, session: SessionHash, ordinal: u32) -> Result<Option<String>> {
    let before = reader.items(session, ordinal.saturating_sub(REASON_WITHIN)..ordinal)?;
    let mut said = Vec::new();
    for item in before.iter().rev().take_while(|item| !item.is_prompt()) {
        // One remark may announce several edits. What came before those was said of others.
        if item.edit().is_some() && !said.is_empty() {
            break;
        }
        said.extend(item.turn().filter(|turn| turn.role == Role::Assistant));
    }
    if let Some(reason) = said.iter().find_map(|turn| explanation(turn)) {
        return Ok(Some(reason));
    }

    let end = ordinal.saturating_add(REASON_WITHIN);
    let after = reader.items(session, ordinal..end)?;
    let exchange = after.iter().take_while(|item| !item.is_prompt());
    // A turn that an edit follows is about that edit.
    let closing = exchange
        .skip_while(|item| item.turn().is_none())
        .collect_vec();
    let is_last_edit = closing.iter().all(|item| item.edit().is_none());
    let mut turns = closing.iter().filter_map(|item| item.turn());
    if is_last_edit && let Some(reason) = turns.find_map(explanation) {
        return Ok(Some(reason));
    }
    let nearest = said.first();
    Ok(nearest.map(|turn| text::line(&prose::plain(&turn.text), REASON_BYTES)))
}

/// The words in which a turn explains something. None if it only says what comes next.
fn explanation(turn: &Turn) -> Option<String> {
    let only_announces = |sentence: &str| {
        NARRATING.start(&sentence.to_lowercase())
            && content_terms(sentence).len() < EXPLAINING_TERMS
    };
    let mut sentences = prose::all_sentences(&turn.text);
    if turn.role != Role::Assistant || sentences.all(only_announces) {
        return None;
    }
    let whole = text::line(&prose::plain(&turn.text), REASON_BYTES);
    if turn.text.len() <= REASON_BYTES {
        return Some(whole);
    }
    lessons::stated_reason(turn).or_else(|| statements::opening(&turn.text, REASON_BYTES))
}
