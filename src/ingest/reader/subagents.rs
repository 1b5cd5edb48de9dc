//! Setting apart the records of sub-agents that write into their parent's transcript. Each
//! becomes a session of the same source, which is read when its parent is.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use anyhow::Result;

use super::{Open, RecordSink};
use crate::ingest::{Batch, Cursor, Extent, Source, repair};
use crate::model::{Author, Identity, Placement, Record, SessionId, digest};

const ID_PREFIX: &str = "agent-";

/// The sub-agents' records from one read of one session. They wait for its end, since the log compares
/// only one session at a time.
#[derive(Default)]
pub struct Subagents {
    /// By each sub-agent's name.
    records: BTreeMap<String, Vec<Record>>,
    /// The sub-agent that wrote each chained record.
    chains: HashMap<String, String>,
    latest: Option<String>,
}

pub enum Sorted {
    Parents(Record),
    SetApart,
    /// It goes on from a record that came before this read began.
    Unplaced,
}

impl Subagents {
    pub fn sort(&mut self, author: Author, record: Record, reads_from_start: bool) -> Sorted {
        self.latest = match author {
            Author::Parent => None,
            Author::Same => self.latest.take(),
            Author::Subagent(name) => Some(name),
            Author::Chain { id, after } => {
                let name = match after.map(|after| self.chains.get(&after).cloned()) {
                    Some(None) if !reads_from_start => return Sorted::Unplaced,
                    known => known.flatten().unwrap_or_else(|| id.clone()),
                };
                self.chains.insert(id, name.clone());
                Some(name)
            }
        };
        let Some(name) = self.latest.clone() else {
            return Sorted::Parents(record);
        };
        self.records.entry(name).or_default().push(record);
        Sorted::SetApart
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }
}

/// None where there is no question: all that a sub-agent's own transcript holds is its own.
pub fn author(source: &Source, identity: &Identity, record: &Record) -> Option<Author> {
    let authors = source
        .store
        .authors
        .filter(|_| identity.parent.is_none() && source.capture("parent").is_none())?;
    (record.kind != Record::SKIPPED).then(|| authors(&record.kind, &record.json))
}

pub fn by_parent(cursors: &[Cursor]) -> HashMap<SessionId, Vec<SessionId>> {
    let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
    for Cursor {
        session, identity, ..
    } in cursors
    {
        if let Some(parent) = identity
            .parent
            .as_ref()
            .filter(|_| session.local().starts_with(ID_PREFIX))
        {
            by_parent
                .entry(SessionId::new(session.agent(), parent))
                .or_default()
                .push(session.clone());
        }
    }
    by_parent
}

/// A parent's version also tells how many sub-agents it has. So it is read again if the log lacks
/// one: it was forgotten and may since be allowed, or an earlier deja left it among the parent's records.
fn counting(version: Option<u64>, subagents: usize) -> Option<u64> {
    Some(version.unwrap_or(0) ^ (subagents as u64 + 1))
}

impl RecordSink<'_> {
    /// The version that `cursor` has if the log holds all of its session at the container's `version`.
    pub(super) fn expected(&self, version: Option<u64>, cursor: &Cursor) -> Option<u64> {
        let known = self.set_apart.get(&cursor.session).map_or(0, Vec::len);
        self.source
            .store
            .authors
            .map_or(version, |_| counting(version, known))
    }

    /// Whether the lines before `cursor` may hold a sub-agent that the log lacks.
    pub(super) fn lacks_subagents(&self, file: &mut File, cursor: &Cursor) -> bool {
        let is_subagents = |line: Vec<u8>| {
            let record = Record {
                json: repair::text(&line).into_owned(),
                ..Record::default()
            };
            author(self.source, &cursor.identity, &record)
                .is_some_and(|author| author != Author::Parent)
        };
        self.source.store.authors.is_some()
            && cursor.version != self.expected(None, cursor)
            && file.rewind().is_ok()
            && BufReader::new(file.take(cursor.offset))
                .split(b'\n')
                .map_while(Result::ok)
                .any(is_subagents)
    }

    /// One for each sub-agent that has records in this read, or whose parent has moved.
    pub(super) fn subagent_batches(
        &mut self,
        open: &mut Open,
        parent: &Placement,
    ) -> Result<Vec<Batch>> {
        if self.source.store.authors.is_none() {
            return Ok(Vec::new());
        }
        let known = self.set_apart.get(&parent.session).into_iter().flatten();
        let mut sessions: BTreeMap<_, _> =
            known.map(|session| (session.clone(), Vec::new())).collect();
        let read = std::mem::take(&mut open.subagents).records.into_iter();
        sessions.extend(read.map(|(name, records)| (session_of(&name, &parent.session), records)));
        open.version = counting(open.version, sessions.len());
        let mut batches = Vec::new();
        for (session, records) in sessions {
            let placement = place(session, parent);
            if !self.admits(&placement)? {
                continue;
            }
            let Placement {
                session,
                identity,
                source,
                ..
            } = placement.clone();
            let placed = self.cursor(&session).map_or(0, |known| known.placed);
            let mut cursor = Cursor {
                session,
                source,
                identity,
                placed,
                ..Cursor::default()
            };
            let placement = cursor.if_changed(placement)?;
            let is_whole = open.extent != Extent::Appended && !records.is_empty();
            let extent = if is_whole {
                Extent::Whole { is_first: true }
            } else {
                Extent::Appended
            };
            if placement.is_some() || !records.is_empty() {
                batches.push(Batch {
                    placement,
                    extent,
                    records,
                    ..self.batch(cursor)
                });
            }
        }
        Ok(batches)
    }
}

/// A name is unique only within its parent, and both together are too long to cite.
fn session_of(name: &str, parent: &SessionId) -> SessionId {
    let hash = digest(&[parent.local().as_bytes(), name.as_bytes()]);
    SessionId::new(parent.agent(), &format!("{ID_PREFIX}{hash:016x}"))
}

/// A sub-agent ran where its parent did, and is a copy if its parent is.
fn place(session: SessionId, parent: &Placement) -> Placement {
    let identity = Identity {
        id: Some(session.local().to_owned()),
        cwd: parent.identity.cwd.clone(),
        parent: Some(parent.session.local().to_owned()),
        copy_of: parent.identity.copy_of.clone(),
        ..Identity::default()
    };
    Placement {
        session,
        identity,
        project: parent.project.clone(),
        source: parent.source.clone(),
        sidecars: Vec::new(),
    }
}
