//! The [`later`] word on an item that a search has found.

use std::collections::HashSet;

use anyhow::Result;

use super::conversation::Conversation;
use super::later;
use super::prompt::Prompt;
use super::quotation::Quoter;
use super::sentences::Focus;
use crate::model::{Session, SessionId, Time};
use crate::query::reader::ViewReader;
use crate::query::requester::Requester;
use crate::query::search::matches::Matches;
use crate::query::search::scope::{Posting, Scope};
use crate::query::search::terms;
use crate::query::sessions::Filter;

const TEXT_BYTES: usize = 240;

/// A turn or note that takes back an earlier one.
pub struct LaterWord {
    pub session: SessionId,
    pub time: Time,
    pub ordinal: u32,
    pub text: String,
}

/// The last word in the session's project that takes back what its item `ordinal` says on `query`.
pub fn later_word(
    reader: &ViewReader,
    query: &str,
    session: &Session,
    ordinal: u32,
) -> Result<Option<LaterWord>> {
    let hash = session.id.hashed();
    let row = reader
        .item_rows(hash, ordinal..ordinal.saturating_add(1))?
        .pop();
    let (Some(project), Some(listed), Some(row)) = (&session.project, reader.listed(hash), row)
    else {
        return Ok(None);
    };
    let requester = Requester {
        project,
        session: None,
        now: session.updated,
        directory: None,
        branch: None,
    };
    let conversation = Conversation::of(reader, None)?;
    let is_history = |at: &Posting<'_>| conversation.may_be_told(at.session, at.facts, at.identity);
    let scope = Scope::new(reader, &Filter::project(project), Box::new(is_history))?;
    let matches = Matches::in_talk(&scope, terms::of(&scope, query, None, false)?)?;
    let quoter = Quoter {
        scope: &scope,
        matches: &matches,
        requester: &requester,
        conversation: &conversation,
        // A search may well be for the very words of a turn, which are then no echo.
        prompt: &Prompt::read(&scope, &requester, "")?,
        told: &HashSet::new(),
    };
    let Some(found) = quoter.part(listed, row)? else {
        return Ok(None);
    };
    let revision = later::revision(&quoter, &found)?;
    let Some((said_in, part)) = revision.filter(|(_, part)| !reader.is_row_muted(&part.row)) else {
        return Ok(None);
    };
    Ok(Some(LaterWord {
        session: reader.session(said_in.hash)?.id,
        time: part.row.time,
        ordinal: part.row.ordinal,
        text: part.stretch(&Focus::on(&matches), TEXT_BYTES).text,
    }))
}
