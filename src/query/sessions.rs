//! The list of sessions: one document of metadata for each, and a table of them for every query.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::ViewReader;
use super::view::View;
use crate::agents;
use crate::model::{ProjectId, Session, SessionHash, Time, digest};
use crate::store::index::{
    Address, Columns, Document, Kind, Row, SESSION_ORDINAL, Snapshot, Tag, pack_flags, unpack_flags,
};

/// The identity of such a document is the hash of the session's project.
const SESSION: Kind = Kind("session");
/// Tags on the sessions that a question about any project may need: deja's own, and those that may
/// stand for another.
const OWN: Kind = Kind("session of deja");
const STAND_IN: Kind = Kind("session that stands in");

#[derive(Clone, Copy)]
struct SessionColumns {
    items: u32,
    talk_bytes: u64,
    agent: u64,
    link: Option<SessionHash>,
    is_subagent: bool,
    has_turns: bool,
    supersedes_link: bool,
    copies_link: bool,
    /// The session that it copies is of the same agent.
    is_own_copy: bool,
    went_on: bool,
    is_retelling: bool,
}

impl Columns for SessionColumns {
    fn pack(self) -> [u64; 4] {
        let flags = [
            self.is_subagent,
            self.has_turns,
            self.supersedes_link,
            self.copies_link,
            self.is_own_copy,
            self.went_on,
            self.is_retelling,
        ];
        let items_and_flags = u64::from(self.items) << 8 | pack_flags(flags);
        [
            items_and_flags,
            self.talk_bytes,
            self.agent,
            self.link.map_or(0, |link| link.0),
        ]
    }

    fn unpack([items_and_flags, talk_bytes, agent, link]: [u64; 4]) -> Self {
        let [
            is_subagent,
            has_turns,
            supersedes_link,
            copies_link,
            is_own_copy,
            went_on,
            is_retelling,
        ] = unpack_flags(items_and_flags);
        Self {
            items: (items_and_flags >> 8) as u32,
            talk_bytes,
            agent,
            link: (link != 0).then_some(SessionHash(link)),
            is_subagent,
            has_turns,
            supersedes_link,
            copies_link,
            is_own_copy,
            went_on,
            is_retelling,
        }
    }
}

pub struct Sessions;

impl View for Sessions {
    fn of_session(&self, session: &Session) -> Result<Vec<Document>> {
        let link = session
            .supersedes
            .as_ref()
            .or(session.copy_of.as_ref())
            .or(session.parent.as_ref());
        let columns = SessionColumns {
            items: session.counts.items,
            talk_bytes: session.counts.talk_bytes,
            agent: agent_hash(session.id.agent()),
            link: link
                .filter(|link| **link != session.id)
                .map(|link| link.hashed()),
            is_subagent: session.parent.is_some() || session.is_retelling,
            has_turns: session.counts.turns > 0,
            supersedes_link: session.supersedes.is_some(),
            copies_link: session.copy_of.is_some() && session.supersedes.is_none(),
            is_own_copy: link.is_some_and(|link| link.agent() == session.id.agent()),
            went_on: session.went_on,
            is_retelling: session.is_retelling,
        };
        let project = session.project.as_ref().map_or(0, ProjectId::hashed);
        let mut document = Document::new(SESSION, session.updated, project)
            .with_columns(columns)
            .with_body(session)?;
        if let Some(project) = &session.project {
            document.tags.push(SESSION.tag(&[project.as_str()]));
        }
        if session.id.agent() == agents::NOTES.id {
            document.tags.push(OWN.tag(&[]));
        }
        if columns.supersedes_link || columns.copies_link {
            document.tags.push(STAND_IN.tag(&[]));
        }
        Ok(vec![document])
    }
}

fn agent_hash(agent: &str) -> u64 {
    digest(&[agent.as_bytes()]) >> 32
}

/// What is known of a session without loading it.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    pub hash: SessionHash,
    pub updated: Time,
    pub items: u32,
    pub talk_bytes: u64,
    /// Another session or its host started it, and not the person.
    pub is_subagent: bool,
    /// It only retells another session, and is no evidence of anything. It counts as a sub-agent.
    pub is_retelling: bool,
    /// One of the person's own notes, which is a session of one turn.
    pub is_note: bool,
    /// It has turns, and no other copy of it is preferred. No answer draws on one that is not.
    pub is_shown: bool,
    /// The session that it supersedes, mirrors or is a sub-agent of.
    pub link: Option<SessionHash>,
    pub(super) address: Address,
    project: u64,
    agent: u64,
}

impl Listed {
    /// Of the directory that its project had at the time, or 0. One project may have had several.
    pub fn project_hash(&self) -> u64 {
        self.project
    }

    /// The session that started it, if it is a sub-agent.
    pub fn parent(&self) -> Option<SessionHash> {
        if self.is_subagent { self.link } else { None }
    }
}

pub(super) type Table = FxHashMap<SessionHash, Listed>;

/// Every session.
pub(super) fn table(views: &Snapshot) -> Result<Table> {
    Ok(table_of(&views.rows(SESSION.tag(&[]))?))
}

/// The part of [`table`] with the sessions that began in a project, and deja's own. A copy is left
/// out if its original is neither, since that decides whether it is shown.
pub(super) fn table_in(views: &Snapshot, project: &ProjectId) -> Result<Table> {
    let mut rows: Vec<Row<SessionColumns>> = views.rows(SESSION.tag(&[project.as_str()]))?;
    rows.extend(views.rows(OWN.tag(&[]))?);
    let mut wanted: FxHashSet<_> = rows.iter().map(|row| row.session).collect();
    rows.extend(views.rows(STAND_IN.tag(&[]))?);
    rows.sort_unstable_by_key(|row| row.session);
    rows.dedup_by_key(|row| row.session);

    let mut table = table_of(&rows);
    for row in rows.iter().filter(|row| row.columns.copies_link) {
        if let Some(original) = row.columns.link
            && wanted.contains(&row.session)
            && !table.contains_key(&original)
            && exists(views, original)?
        {
            wanted.remove(&row.session);
        }
    }
    table.retain(|session, _| wanted.contains(session));
    Ok(table)
}

pub(super) fn exists(views: &Snapshot, session: SessionHash) -> Result<bool> {
    let documents = views.tagged(Tag::of_unit(session, SESSION_ORDINAL))?;
    Ok(!documents.is_empty())
}

fn table_of(rows: &[Row<SessionColumns>]) -> Table {
    let notes = agent_hash(agents::NOTES.id);
    let mut table = FxHashMap::with_capacity_and_hasher(rows.len(), Default::default());
    for row in rows {
        let listed = Listed {
            hash: row.session,
            updated: row.time,
            items: row.columns.items,
            talk_bytes: row.columns.talk_bytes,
            is_subagent: row.columns.is_subagent,
            is_retelling: row.columns.is_retelling,
            is_note: row.columns.agent == notes,
            is_shown: row.columns.has_turns,
            link: row.columns.link,
            address: row.address,
            project: row.identity,
            agent: row.columns.agent,
        };
        table.insert(row.session, listed);
    }
    for hash in redundant(rows, &table) {
        if let Some(listed) = table.get_mut(&hash) {
            listed.is_shown = false;
        }
    }
    table
}

/// The sessions that another one stands for.
fn redundant(rows: &[Row<SessionColumns>], table: &Table) -> Vec<SessionHash> {
    let mut redundant = Vec::new();
    // By original, the copies that its own agent made. The original itself may be unknown.
    let mut copies = FxHashMap::<SessionHash, Vec<&Listed>>::default();
    for row in rows.iter().filter(|row| row.columns.has_turns) {
        let Some(link) = row.columns.link else {
            continue;
        };
        let SessionColumns {
            supersedes_link,
            copies_link,
            is_own_copy,
            went_on,
            ..
        } = row.columns;
        let is_link_shown = table.get(&link).is_some_and(|other| other.is_shown);
        if supersedes_link && is_link_shown {
            redundant.push(link);
        } else if copies_link && is_own_copy {
            copies
                .entry(link)
                .or_default()
                .extend(table.get(&row.session));
        } else if copies_link && is_link_shown && !went_on {
            redundant.push(row.session);
        }
    }
    for (original, mut versions) in copies {
        versions.extend(table.get(&original).filter(|listed| listed.is_shown));
        versions.sort_unstable_by_key(|listed| {
            (
                Reverse(listed.talk_bytes),
                listed.hash != original,
                listed.hash,
            )
        });
        redundant.extend(versions.iter().skip(1).map(|listed| listed.hash));
    }
    redundant
}

/// A git branch, with the sessions that were on it at any time.
#[derive(Clone, Debug)]
pub struct Branch {
    pub name: String,
    pub(super) sessions: Arc<FxHashSet<SessionHash>>,
}

/// Which sessions an answer may draw on.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub project: Option<ProjectId>,
    pub branch: Option<Branch>,
    pub agent: Option<String>,
    /// Searches apply these to each match; lists to when a session was active.
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Filter {
    pub fn project(project: &ProjectId) -> Self {
        Self {
            project: Some(project.clone()),
            ..Self::default()
        }
    }

    /// The test for a session, all but `until`, which its last activity cannot decide.
    pub fn admits(&self, reader: &ViewReader) -> impl Fn(&Listed) -> bool + use<> {
        let project = self.project.as_ref().map(|it| reader.membership(it));
        let agent = self.agent.as_deref().map(agent_hash);
        let on_branch = self.branch.as_ref().map(|it| Arc::clone(&it.sessions));
        let since = self.since;
        move |listed| {
            listed.is_shown
                && project.as_ref().is_none_or(|it| it.has(listed.hash))
                && on_branch
                    .as_ref()
                    .is_none_or(|it| it.contains(&listed.hash))
                && agent.is_none_or(|agent| agent == listed.agent)
                && since.is_none_or(|since| listed.updated >= since)
        }
    }
}
