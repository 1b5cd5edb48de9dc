//! The keys and values inside sled. Outside sealed bodies there are only numbers and hashes.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::keys::KeyId;
use crate::model::{Change, Event, Seq, SessionHash, SourceHash, digest};

pub const FORMAT_VERSION: u16 = 1;

/// `e` sequence → [`Envelope`] of an event.
pub const EVENTS: u8 = b'e';
/// `s` session, sequence → [`Outline`].
pub const SESSIONS: u8 = b's';
/// `c` source, session → [`Envelope`] of a cursor.
pub const CURSORS: u8 = b'c';
/// The last sequence number given out, which outlives a forgotten event.
pub const HEAD: &[u8] = b"head";

pub fn key(table: u8, numbers: &[u64]) -> Vec<u8> {
    [table].into_iter().chain(numbers.iter().flat_map(|number| number.to_be_bytes())).collect()
}

pub fn event_key(seq: Seq) -> Vec<u8> {
    key(EVENTS, &[seq.0])
}

pub fn session_key(session: SessionHash, seq: Seq) -> Vec<u8> {
    key(SESSIONS, &[session.0, seq.0])
}

pub fn cursor_key(source: SourceHash, session: SessionHash) -> Vec<u8> {
    key(CURSORS, &[source.0, session.0])
}

/// The number at `index` of a key.
pub fn number(key: &[u8], index: usize) -> Result<u64> {
    let bytes = key.get(1 + 8 * index..).and_then(<[u8]>::first_chunk).context("a key of the log is cut short")?;
    Ok(u64::from_be_bytes(*bytes))
}

/// A bincode header, and after it the sealed body.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub version: u16,
    pub session: SessionHash,
    pub key: KeyId,
}

impl Envelope {
    pub fn split(value: &[u8]) -> Result<(Self, &[u8])> {
        let (envelope, used): (Self, _) = bincode::serde::decode_from_slice(value, bincode::config::standard())?;
        ensure!(
            envelope.version <= FORMAT_VERSION,
            "The log is in format {}, from a newer deja. Upgrade deja.",
            envelope.version
        );
        Ok((envelope, &value[used..]))
    }
}

/// Enough of an event to plan a fold without opening it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outline {
    store: u64,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// It is about the session, and holds no records.
    Fact,
    Append,
    Rewrite,
}

impl Outline {
    pub fn of(event: &Event) -> Self {
        let shape = match &event.change {
            Change::Records(records) if records.only_appends() => Shape::Append,
            Change::Records(_) => Shape::Rewrite,
            Change::Placed(_) | Change::SourceGone(_) => Shape::Fact,
        };
        Self { store: digest(&[event.store.as_bytes()]), shape }
    }

    pub fn has_records_of(&self, store: &str) -> bool {
        self.shape != Shape::Fact && self.store == digest(&[store.as_bytes()])
    }
}
