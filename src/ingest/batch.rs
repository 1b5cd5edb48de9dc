//! What ingest hands to the log, and what it asks back in order to go on where it stopped.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::{
    Identity, Placement, ProjectId, Record, SessionHash, SessionId, SourceHash, Time, digest,
};

/// How far one session of one source has been read. The log keeps it sealed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub session: SessionId,
    pub source: String,
    /// What the records read so far say about the session.
    pub identity: Identity,
    /// The directory and the project that it was resolved to, which stands once the directory is gone.
    pub project: Option<(String, ProjectId)>,
    /// A hash of the placement last logged.
    pub placed: u64,
    /// In a file that is appended to: where to go on, and a hash showing that what was read is still there.
    pub offset: u64,
    pub check: u64,
    /// The file's length and stamp, and the container's own version of the session, once read to the end.
    pub length: u64,
    pub stamp: u64,
    pub version: Option<u64>,
    pub unfinished: bool,
}

impl Cursor {
    /// Makes the next read start from the beginning.
    pub(super) fn void(&mut self) {
        (self.check, self.length, self.stamp, self.version) = (0, 0, 0, None);
    }

    /// `placement`, unless it is the one last logged.
    pub(super) fn if_changed(&mut self, placement: Placement) -> Result<Option<Placement>> {
        let placed = digest(&[&serde_json::to_vec(&placement)?]);
        Ok((std::mem::replace(&mut self.placed, placed) != placed).then_some(placement))
    }
}

/// How a batch's records relate to those already logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// They follow them.
    Appended,
    /// They are part of all that the source holds now, to be compared with them.
    Whole { is_first: bool },
}

pub struct Batch {
    pub source: SourceHash,
    pub store: &'static str,
    pub written: Time,
    /// Set when it is new or has changed.
    pub placement: Option<Placement>,
    pub extent: Extent,
    pub records: Vec<Record>,
    pub is_last: bool,
    pub cursor: Cursor,
    /// The source's end has become, or ceased to be, a half-written record.
    pub ending_changed: bool,
}

pub enum Message {
    Batch(Box<Batch>),
    /// A session that belongs to a forgotten one, and so is forgotten too.
    Covered {
        session: SessionHash,
        by: SessionHash,
    },
}
