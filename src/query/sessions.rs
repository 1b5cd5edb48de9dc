//! The list of sessions: one document of metadata for each, and a table of them for every query.

use std::collections::HashSet;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::agents;
use crate::model::{ProjectId, Session, SessionHash, Time, digest, path};
use crate::store::encode;
use crate::store::index::{Address, Document, Kind, Row, Snapshot, Tag};

const SESSION: Kind = Kind("session");

const IS_SUBAGENT: u64 = 1;
const HAS_TURNS: u64 = 1 << 1;
const SUPERSEDES_LINK: u64 = 1 << 2;
const COPIES_LINK: u64 = 1 << 3;
const ITEMS_SHIFT: u32 = 4;

pub(super) fn directory_tag(directory: &str) -> Tag {
    SESSION.tag(&["directory", &path::normalize(directory)])
}

fn agent_hash(agent: &str) -> u64 {
    digest(&[agent.as_bytes()]) >> 32
}

pub(super) fn document(session: &Session) -> Result<Document> {
    let link = session
        .supersedes
        .as_ref()
        .or(session.copy_of.as_ref())
        .or(session.parent.as_ref());
    let flags = [
        (IS_SUBAGENT, session.parent.is_some()),
        (HAS_TURNS, session.counts.turns > 0),
        (SUPERSEDES_LINK, session.supersedes.is_some()),
        (
            COPIES_LINK,
            session.copy_of.is_some() && session.supersedes.is_none(),
        ),
    ];
    let flags = flags.iter().filter(|(_, is_set)| *is_set).fold(
        u64::from(session.counts.items) << ITEMS_SHIFT,
        |all, (flag, _)| all | flag,
    );
    Ok(Document {
        tags: session.cwd.iter().map(|cwd| directory_tag(cwd)).collect(),
        values: [
            flags,
            session.counts.talk_bytes,
            agent_hash(session.id.agent()),
            link.map_or(0, |link| link.hashed().0),
        ],
        body: encode(session)?,
        ..Document::new(
            SESSION,
            session.updated,
            session.project.as_ref().map_or(0, ProjectId::hashed),
        )
    })
}

/// What is known of a session without loading it.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    pub hash: SessionHash,
    pub updated: Time,
    pub items: u32,
    pub talk_bytes: u64,
    pub is_subagent: bool,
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
    pub fn project_hash(&self) -> u64 {
        self.project
    }
}

pub(super) fn table(views: &Snapshot) -> Result<FxHashMap<SessionHash, Listed>> {
    let rows = views.rows(SESSION.tag(&[]))?;
    let has = |row: &Row, flag: u64| row.values[0] & flag != 0;
    let notes = agent_hash(agents::NOTES.id);
    let listed = |row: &Row| {
        let [flags, talk_bytes, agent, link] = row.values;
        let listed = Listed {
            hash: row.session,
            updated: row.time,
            items: (flags >> ITEMS_SHIFT) as u32,
            talk_bytes,
            is_subagent: has(row, IS_SUBAGENT),
            is_note: agent == notes,
            is_shown: has(row, HAS_TURNS),
            link: (link != 0 && link != row.session.0).then_some(SessionHash(link)),
            address: row.address,
            project: row.identity,
            agent,
        };
        (row.session, listed)
    };
    let mut table: FxHashMap<_, _> = rows.iter().map(listed).collect();
    let mut hidden = HashSet::new();
    for row in rows
        .iter()
        .filter(|row| has(row, HAS_TURNS) && has(row, SUPERSEDES_LINK | COPIES_LINK))
    {
        let Some(other) = table
            .get(&row.session)
            .and_then(|own| table.get(&own.link?))
            .filter(|other| other.is_shown)
        else {
            continue;
        };
        hidden.insert(if has(row, SUPERSEDES_LINK) {
            other.hash
        } else {
            row.session
        });
    }
    for hash in hidden {
        table
            .entry(hash)
            .and_modify(|listed| listed.is_shown = false);
    }
    Ok(table)
}

/// Which sessions an answer may draw on.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub project: Option<ProjectId>,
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
    pub fn admits(&self) -> impl Fn(&Listed) -> bool + use<> {
        let (project, agent, since) = (
            self.project.as_ref().map(ProjectId::hashed),
            self.agent.as_deref().map(agent_hash),
            self.since,
        );
        move |listed| {
            listed.is_shown
                && project.is_none_or(|project| project == listed.project)
                && agent.is_none_or(|agent| agent == listed.agent)
                && since.is_none_or(|since| listed.updated >= since)
        }
    }
}
