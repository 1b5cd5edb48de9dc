//! What the views share when they are asked: which rows count, and in which order.

use std::cmp::Reverse;
use std::hash::Hash;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::ViewReader;
use super::render::injection::citation;
use super::sessions::Listed;
use crate::model::{SessionHash, SessionId, Time, digest};
use crate::store::index::{Columns, Row, Tag};

/// Orders the copies that forks hold of one item. The least is most likely the original.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CopyOrder {
    is_retelling: bool,
    time: Time,
    is_derived: bool,
    updated: Time,
    session: SessionHash,
}

impl CopyOrder {
    /// A copy often keeps the original's time, and then the sessions have to tell.
    pub fn of(session: &Listed, time: Time) -> Self {
        Self {
            is_retelling: session.is_retelling,
            time,
            is_derived: session.link.is_some(),
            updated: session.updated,
            session: session.hash,
        }
    }
}

/// The rows with `tag` that count as evidence for the session `asking`, newest first.
pub fn rows<C: Columns>(
    reader: &ViewReader,
    tag: Tag,
    asking: Option<SessionHash>,
) -> Result<Vec<Row<C>>> {
    Ok(witnesses(reader, reader.views().rows(tag)?, asking))
}

/// Those of `rows` that count, newest first. Of the copies that forks hold only the original
/// counts, and none if the session `asking` has one.
pub fn witnesses<C>(
    reader: &ViewReader,
    mut rows: Vec<Row<C>>,
    asking: Option<SessionHash>,
) -> Vec<Row<C>> {
    let mut own = FxHashSet::default();
    let mut originals = FxHashMap::default();
    for row in &rows {
        if Some(row.session) == asking {
            own.insert(row.identity);
        } else if let Some(session) = reader.listed(row.session)
            && session.is_shown
            && !session.is_retelling
        {
            let copy = CopyOrder::of(session, row.time);
            let original = originals.entry(row.identity).or_insert(copy);
            *original = copy.min(*original);
        }
    }
    rows.retain(|row| {
        let is_original = originals
            .get(&row.identity)
            .is_some_and(|original| original.session == row.session);
        is_original && !own.contains(&row.identity)
    });
    rows.sort_unstable_by_key(|row| (recency(row), Reverse(row.identity)));
    rows
}

/// Rows with the same key, in the order of each group's first row.
pub fn grouped<C, K: Hash + Eq>(
    rows: impl IntoIterator<Item = Row<C>>,
    key: impl Fn(&Row<C>) -> K,
) -> Vec<Vec<Row<C>>> {
    let mut groups: Vec<Vec<Row<C>>> = Vec::new();
    let mut positions = FxHashMap::default();
    for row in rows {
        let at = *positions.entry(key(&row)).or_insert(groups.len());
        match groups.get_mut(at) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

/// Sorts newest first.
pub fn recency<C>(row: &Row<C>) -> Reverse<(Time, SessionHash, u32)> {
    Reverse((row.time, row.session, row.ordinal))
}

/// In how many sessions these rows stand. A sub-agent counts as its parent, whose work it does.
pub fn sessions_in<C>(reader: &ViewReader, rows: &[Row<C>]) -> usize {
    let mut sessions = FxHashSet::default();
    for row in rows {
        let parent = reader.listed(row.session).and_then(Listed::parent);
        sessions.insert(parent.unwrap_or(row.session));
    }
    sessions.len()
}

/// A citation, with the other machine on which it happened. That has a working tree of its own,
/// and perhaps another system.
pub fn citation_on(session: &SessionId, time: Time, machine: Option<&str>) -> String {
    let source = citation(session, time);
    match machine {
        Some(machine) => format!("{source} on {machine}"),
        None => source,
    }
}

/// A text as a column or a key.
pub fn hash(text: &str) -> u64 {
    digest(&[text.as_bytes()])
}

/// A set of words in 64 bits, to pass over most rows without loading their bodies.
pub fn sketch(words: impl IntoIterator<Item = impl AsRef<str>>) -> u64 {
    let mut bits = 0;
    for word in words {
        let mut hash = 0_u64;
        for byte in word.as_ref().bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        bits |= 1 << (hash >> 58);
    }
    bits
}
