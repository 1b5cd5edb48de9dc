//! Setting apart the records of sub-agents that write into their parent's transcript. Each
//! becomes a session of the same source, which is read when its parent is.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::{OpenSession, RecordSink};
use crate::ingest::{Batch, Cursor, Extent, Source};
use crate::model::{Author, Identity, Placement, Record, SessionId, Site, digest};

const ID_PREFIX: &str = "agent-";

/// The sub-agents' records from one read of one session. They wait for its end, since the log compares
/// only one session at a time.
#[derive(Default)]
pub struct Subagents {
    /// By each sub-agent's name.
    records: BTreeMap<String, Vec<Record>>,
    /// The sub-agent that wrote each chained record.
    chains: HashMap<String, String>,
    /// The sub-agent that wrote the record before, if one did.
    latest: Option<String>,
}

/// Whose a record turned out to be.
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
                let continued = after.as_ref().and_then(|after| self.chains.get(after));
                if after.is_some() && continued.is_none() && !reads_from_start {
                    return Sorted::Unplaced;
                }
                let name = continued.unwrap_or(&id).clone();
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
    let authors = source.store.authors?;
    let is_subagent = identity.parent.is_some() || source.capture("parent").is_some();
    if is_subagent || record.kind == Record::SKIPPED {
        return None;
    }
    Some(authors(&record.kind, &record.json))
}

/// The sub-agents among `cursors` that were set apart.
pub fn by_parent(cursors: &[Cursor]) -> HashMap<SessionId, Vec<SessionId>> {
    let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
    for cursor in cursors {
        let session = &cursor.session;
        if let Some(parent) = &cursor.identity.parent
            && session.local().starts_with(ID_PREFIX)
        {
            let parent = SessionId::new(session.agent(), parent);
            by_parent.entry(parent).or_default().push(session.clone());
        }
    }
    by_parent
}

impl RecordSink<'_> {
    /// Whether the log lacks a sub-agent of this session: one that was forgotten may since be allowed.
    pub(super) fn lacks_subagents(&self, cursor: &Cursor) -> bool {
        let logged = self.set_apart.get(&cursor.session).map_or(0, Vec::len);
        logged < cursor.state.subagents
    }

    /// One for each sub-agent that has records in this read, or whose parent has moved.
    pub(super) fn subagent_batches(
        &mut self,
        open: &mut OpenSession,
        parent: &Placement,
        sites: &[Site],
    ) -> Result<Vec<Batch>> {
        let mut sessions = BTreeMap::new();
        for logged in self.set_apart.get(&parent.session).into_iter().flatten() {
            sessions.insert(logged.clone(), Vec::new());
        }
        for (name, records) in std::mem::take(&mut open.subagents).records {
            sessions.insert(session_of(&name, &parent.session), records);
        }
        open.cursor.state.subagents = sessions.len();

        let mut batches = Vec::new();
        for (session, records) in sessions {
            let placement = place(session, parent);
            if !self.admits(&placement, None)? {
                continue;
            }
            let is_new = self.cursor(&placement.session).is_none();
            let mut cursor = Cursor {
                session: placement.session.clone(),
                source: placement.source.clone(),
                identity: placement.identity.clone(),
                placed: self.cursor(&placement.session).map_or(0, |it| it.placed),
                ..Cursor::default()
            };
            let placement = cursor.update_placement(placement)?;
            if placement.is_none() && records.is_empty() {
                continue;
            }
            let extent = if open.extent == Extent::Appended || records.is_empty() {
                Extent::Appended
            } else {
                Extent::Whole { is_first: true }
            };
            batches.push(Batch {
                placement,
                sites: if is_new { sites.to_vec() } else { Vec::new() },
                extent,
                records,
                ..self.cursor_batch(cursor)
            });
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
