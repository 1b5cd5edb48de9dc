//! What ingest hands to the log, and what it asks back in order to go on where it stopped.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::{
    Identity, Placement, ProjectId, Record, SessionHash, SessionId, Site, SourceHash, Time, digest,
};
use crate::redact::Masker;

/// How far one session of one source has been read. The log keeps it sealed, as bincode, so new fields
/// go into [`ReaderState`].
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
    /// In a file that is appended to: where to go on.
    pub offset: u64,
    /// A hash that shows whether what lies before `offset` is still there.
    pub check: u64,
    /// The file's length, once it is read to the end.
    pub length: u64,
    /// The source's stamp, once it is read to the end.
    pub stamp: u64,
    /// Where a source holds several sessions: a hash of what changes when this one does.
    pub session_version: Option<u64>,
    /// The source ends in a half-written record.
    pub unfinished: bool,
    #[serde(deserialize_with = "default_if_absent")]
    pub state: ReaderState,
}

/// The part of a cursor that format 1 lacks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReaderState {
    /// The store's [`reader_version`](super::Store::reader_version) at the time.
    pub reader_version: u32,
    /// Stands for something that was missing, and for want of which a record was skipped.
    pub awaited: Option<u64>,
    /// How many sub-agents were set apart from this session.
    pub subagents: usize,
    /// What the records before the offset mean for the masking of those after it.
    pub masker: Masker,
    pub trail: Trail,
}

/// Where a session has been, as far as it has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    /// The directory that it is in, once it has left its first.
    pub current: Option<String>,
    /// The fingerprints of the exclusions for which records were left out.
    pub exclusions: BTreeSet<u64>,
    /// By the hash of each checkout's path, a hash of what was last logged of it.
    pub sites: BTreeMap<u64, u64>,
}

fn default_if_absent<'de, D: Deserializer<'de>>(from: D) -> Result<ReaderState, D::Error> {
    Ok(ReaderState::deserialize(from).unwrap_or_default())
}

impl Cursor {
    /// Makes the next read start from the beginning.
    pub(super) fn void(&mut self) {
        self.check = 0;
        self.length = 0;
        self.stamp = 0;
        self.session_version = None;
    }

    /// Notes `placement` as the one last logged. Gives it back unless it was that already.
    pub(super) fn update_placement(&mut self, placement: Placement) -> Result<Option<Placement>> {
        let placed = digest(&[&serde_json::to_vec(&placement)?]);
        if placed == self.placed {
            return Ok(None);
        }
        self.placed = placed;
        Ok(Some(placement))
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

/// Some records of one session, with the cursor that they bring its source to.
pub struct Batch {
    pub source: SourceHash,
    pub store: &'static str,
    pub written: Time,
    /// Set when it is new or has changed.
    pub placement: Option<Placement>,
    /// What was newly seen of the session's directories.
    pub sites: Vec<Site>,
    pub extent: Extent,
    pub records: Vec<Record>,
    pub is_last: bool,
    pub cursor: Cursor,
    /// The source's end has become, or ceased to be, a half-written record.
    pub ending_changed: bool,
}

/// What reading a source sends to the writer.
pub enum Message {
    Batch(Box<Batch>),
    /// A session that belongs to a forgotten one, and so is forgotten too.
    Covered {
        session: SessionHash,
        by: SessionHash,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_of_format_1_is_decoded() {
        let config = bincode::config::standard();
        let cursor = Cursor {
            offset: 300,
            unfinished: true,
            ..Cursor::default()
        };
        let whole = bincode::serde::encode_to_vec(&cursor, config).unwrap();
        let state = bincode::serde::encode_to_vec(&cursor.state, config).unwrap();
        let without_state = &whole[..whole.len() - state.len()];
        let (decoded, _): (Cursor, _) =
            bincode::serde::decode_from_slice(without_state, config).unwrap();
        assert_eq!(decoded, cursor);
    }
}
