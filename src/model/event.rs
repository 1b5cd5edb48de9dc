//! What the log holds. These types are stored with bincode, so their layout is the log format:
//! add variants at the end, and change nothing else without a new format version.

use serde::{Deserialize, Serialize};

use super::{ProjectId, SessionId, Site, Time, digest};

/// One unit of an agent's store, as JSON in the agent's own schema, with credentials masked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The table, list or sidecar that it came from. Empty for a line of the transcript.
    pub kind: String,
    /// Set where the agent revises records in place: a later one of this kind and id replaces it.
    pub id: Option<String>,
    pub json: String,
}

impl Record {
    /// The kind of a record that stands for one that could not be taken. Its JSON is the reason.
    pub const SKIPPED: &'static str = "deja:skipped";

    /// The kind of a record that lists the [fingerprints](Self::fingerprint) of those which left
    /// for another session as it came.
    pub const MOVED: &'static str = "deja:moved";

    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(self.json.as_bytes())
    }

    /// Equal for two records of which the later replaces, or merely repeats, the earlier.
    pub fn name(&self) -> u64 {
        match &self.id {
            Some(id) => digest(&[self.kind.as_bytes(), b"id", id.as_bytes()]),
            None => digest(&[self.kind.as_bytes(), self.json.as_bytes()]),
        }
    }
}

/// Who wrote a record, in a store whose sub-agents write among their parent's records. It is not stored.
#[derive(Debug, PartialEq, Eq)]
pub enum Author {
    Parent,
    /// The sub-agent that has this name within its parent.
    Subagent(String),
    /// A sub-agent without a name: the one that wrote the record `after`, or else a new one.
    Chain {
        id: String,
        after: Option<String>,
    },
    /// Whoever wrote the record before.
    Same,
}

/// A record's number among those ever added to its stream, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordKey(pub u32);

/// Something that happened to one session in one of its agent's stores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The store's name in its agent's row. The events of one session and store are a *stream*.
    pub store: String,
    /// When the source was last written. It dates records that carry no time.
    pub written: Time,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Opens every stream, and follows whenever more is learnt about the session.
    Placed(Box<Placement>),
    Records(Records),
    /// The transcript at this path is no longer on disk.
    SourceGone(String),
    /// What was found in a directory in which the session ran.
    Seen(Box<Site>),
    /// The placement before it was made on the machine of this name, and came by sync.
    Machine(String),
}

/// Whose a stream is and where it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub session: SessionId,
    pub identity: Identity,
    /// Resolved at ingest, since the directory may be gone by the time of a replay.
    pub project: Option<ProjectId>,
    /// The transcript's path.
    pub source: String,
    pub sidecars: Vec<Record>,
}

/// What a path, a sidecar or the first records say about a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The agent's own id.
    pub id: Option<String>,
    pub cwd: Option<String>,
    /// The hex SHA-256 of the directory, for stores that record nothing else of it.
    pub cwd_sha256: Option<String>,
    /// The agent's id of the session that this one is a sub-agent of. A fork has none.
    pub parent: Option<String>,
    pub title: Option<String>,
    pub started: Option<Time>,
    /// A session that this one was migrated from. That one is no longer listed.
    pub supersedes: Option<SessionId>,
    /// A session that this one mirrors. This one is listed only while that one is unknown.
    pub copy_of: Option<SessionId>,
}

impl Identity {
    /// The parent of a sub-agent whose records do not name one.
    pub const UNKNOWN_PARENT: &'static str = "unknown";

    /// Keeps what is known here and takes the rest from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            id: self.id.or(other.id),
            cwd: self.cwd.or(other.cwd),
            cwd_sha256: self.cwd_sha256.or(other.cwd_sha256),
            parent: self.parent.or(other.parent),
            title: self.title.or(other.title),
            started: self.started.or(other.started),
            supersedes: self.supersedes.or(other.supersedes),
            copy_of: self.copy_of.or(other.copy_of),
        }
    }
}

/// How a stream's records changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Records {
    pub added: Vec<Added>,
    /// A new version of a record, or a withdrawn one that came back.
    pub revised: Vec<(RecordKey, Record)>,
    /// No longer in the source. What they said stays, unless an added record says it again.
    pub withdrawn: Vec<RecordKey>,
    /// The source ends in a half-written record.
    pub unfinished: bool,
}

impl Records {
    /// True if everything before it stays as it was, so that a fold can simply go on.
    pub fn only_appends(&self) -> bool {
        self.revised.is_empty()
            && self.withdrawn.is_empty()
            && self.added.iter().all(|added| added.before.is_none())
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.only_appends()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Added {
    /// The earlier record in front of which it belongs; none for the end.
    pub before: Option<RecordKey>,
    pub record: Record,
}
