//! The keys and values inside sled. Outside sealed bodies there are only numbers and hashes.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::model::{Change, Event, Seq, SessionHash, SourceHash, digest};

pub const FORMAT_VERSION: u16 = 1;

/// `e` sequence → a sealed [`Pack`], under the number of its last event.
pub const PACKS: u8 = b'e';
/// `s` session, sequence → the [`Outline`] of each event in that pack.
pub const SESSIONS: u8 = b's';
/// `c` source, session → a sealed cursor.
pub const CURSORS: u8 = b'c';
/// → the [`Extent`].
pub const EXTENT: &[u8] = b"head";

/// Events of one session that are compressed and sealed together. An append is a pack of one.
pub type Pack = Vec<(Seq, Event)>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The last sequence number given out, which outlives a forgotten event.
    pub head: Seq,
    pub events: u64,
}

pub fn key(table: u8, numbers: &[u64]) -> Vec<u8> {
    [table]
        .into_iter()
        .chain(numbers.iter().flat_map(|number| number.to_be_bytes()))
        .collect()
}

pub fn cursor_key(source: SourceHash, session: SessionHash) -> Vec<u8> {
    key(CURSORS, &[source.0, session.0])
}

/// The number at `index` of a key.
pub fn number(key: &[u8], index: usize) -> Result<u64> {
    let bytes = key
        .get(1 + 8 * index..)
        .and_then(<[u8]>::first_chunk)
        .context("a key of the log is cut short")?;
    Ok(u64::from_be_bytes(*bytes))
}

/// Enough of an event to plan a fold without opening it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub seq: Seq,
    pub shape: Shape,
    store: u32,
    /// The pack that holds it, which its key tells.
    #[serde(skip)]
    pub(super) pack: Seq,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// It is about the session, and holds no records.
    Fact,
    Append,
    Rewrite,
}

fn store_hash(store: &str) -> u32 {
    digest(&[store.as_bytes()]) as u32
}

impl Outline {
    pub fn of(seq: Seq, event: &Event) -> Self {
        let shape = match &event.change {
            Change::Records(records) if records.only_appends() => Shape::Append,
            Change::Records(_) => Shape::Rewrite,
            Change::Placed(_) | Change::SourceGone(_) => Shape::Fact,
        };
        Self {
            seq,
            shape,
            store: store_hash(&event.store),
            pack: seq,
        }
    }

    pub fn has_records_of(&self, store: &str) -> bool {
        self.shape != Shape::Fact && self.store == store_hash(store)
    }
}
