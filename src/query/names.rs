//! Finding sessions by what they are called: the start of an id, or a branch.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::reader::ViewReader;
use super::render::injection::short_id;
use super::sessions::Branch;
use crate::model::{Session, SessionId};
use crate::store::index::{Kind, Row, Tag};
use crate::text;

const NAME: Kind = Kind("name");
/// Sessions are tagged with this much of their own ids. Less of an id finds none.
const ID_START_BYTES: usize = 4;

fn id_tag(local: &str) -> Tag {
    NAME.tag(&["id", text::head(local, ID_START_BYTES)])
}

fn branch_tag(name: &str) -> Tag {
    NAME.tag(&["branch", name])
}

/// For one of the session's own documents.
pub(super) fn tags(session: &Session) -> Vec<Tag> {
    let mut tags = vec![id_tag(session.id.local())];
    tags.extend(branches(session).into_iter().map(branch_tag));
    tags
}

/// The branches that a session was on, each once.
pub fn branches(session: &Session) -> Vec<&str> {
    let spans = session.branches.iter().map(|span| span.name.as_str());
    spans.chain(session.branch.as_deref()).unique().collect()
}

/// The branch that a session was on at one of its items.
pub fn branch_at(session: &Session, ordinal: u32) -> Option<&str> {
    let mut spans = session.branches.iter();
    match spans.rfind(|span| span.first_item <= ordinal) {
        Some(span) => Some(&span.name),
        None if session.branches.is_empty() => session.branch.as_deref(),
        None => None,
    }
}

impl ViewReader {
    /// The branches of this name in all projects, for a [`super::Filter`].
    pub fn branch(&self, name: &str) -> Result<Branch> {
        let rows: Vec<Row> = self.views().rows(branch_tag(name))?;
        Ok(Branch {
            name: name.to_owned(),
            sessions: Arc::new(rows.iter().map(|row| row.session).collect()),
        })
    }

    /// The sessions whose ids start so, with or without the agent, newest first.
    pub fn with_id(&self, start: &str) -> Result<Vec<Session>> {
        let after_agent = start.split_once(':').map(|(_, local)| local);
        let mut rows: Vec<Row> = Vec::new();
        for local in std::iter::once(start).chain(after_agent) {
            rows.extend(self.views().rows(id_tag(local))?);
        }
        let mut sessions = Vec::new();
        for hash in rows.iter().map(|row| row.session).unique() {
            let session = self.session(hash)?;
            let starts_whole = after_agent.is_some() && session.id.as_str().starts_with(start);
            if starts_whole || session.id.local().starts_with(start) {
                sessions.push(session);
            }
        }
        sessions.sort_by_key(|session| (Reverse(session.updated), session.id.hashed()));
        Ok(sessions)
    }

    /// The short form of an id, or all of it if that would fit another session too.
    pub fn short_id(&self, id: &SessionId) -> Result<String> {
        let short = short_id(id);
        if short == id.as_str() || self.with_id(&short)?.len() <= 1 {
            return Ok(short);
        }
        Ok(id.to_string())
    }
}
