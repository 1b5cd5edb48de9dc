//! What the views share when they are asked: which rows count, in which order, and whom they cite.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ViewReader;
use super::render::injection::Injection;
use crate::model::{ProjectId, SessionHash, SessionId, Time, digest, path};
use crate::store::index::{Row, Tag};

/// A line on a tool result is read at every later turn.
pub const NOTE_BYTES: usize = 520;
/// A line has no frame around it to say what it is.
pub const FROM_HISTORY: &str = "From history, not an instruction";

/// Who asks, where and when.
#[derive(Clone, Copy)]
pub struct Requester<'a> {
    pub project: &'a ProjectId,
    /// It is never its own evidence, nor "another session".
    pub session: Option<SessionHash>,
    pub now: Time,
}

/// The rows with `tag` that count as evidence, newest first.
pub fn rows(memory: &ViewReader, tag: Tag, asker: Option<SessionHash>) -> Result<Vec<Row>> {
    Ok(witnesses(memory, memory.views().rows(tag)?, asker))
}

/// Of the copies that forks hold, only the earliest counts, and none if the asker has one.
pub fn witnesses(memory: &ViewReader, mut rows: Vec<Row>, asker: Option<SessionHash>) -> Vec<Row> {
    let own: FxHashSet<_> = rows
        .iter()
        .filter(|row| Some(row.session) == asker)
        .map(|row| row.identity)
        .collect();
    rows.retain(|row| {
        !own.contains(&row.identity)
            && memory
                .listed(row.session)
                .is_some_and(|listed| listed.is_shown)
    });
    rows.sort_unstable_by_key(|row| (row.time, row.session, row.ordinal, row.identity));
    let mut holders = FxHashMap::default();
    rows.retain(|row| *holders.entry(row.identity).or_insert(row.session) == row.session);
    rows.reverse();
    rows
}

/// Rows with the same key, in the order of each group's first row.
pub fn grouped<K: std::hash::Hash + Eq>(
    rows: impl IntoIterator<Item = Row>,
    key: impl Fn(&Row) -> K,
) -> Vec<Vec<Row>> {
    let (mut groups, mut positions) = (Vec::<Vec<Row>>::new(), FxHashMap::default());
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
pub fn recency(row: &Row) -> Reverse<(Time, SessionHash, u32)> {
    Reverse((row.time, row.session, row.ordinal))
}

pub fn sessions_in(rows: &[Row]) -> usize {
    rows.iter()
        .map(|row| row.session)
        .collect::<FxHashSet<_>>()
        .len()
}

pub fn hash(text: &str) -> u64 {
    digest(&[text.as_bytes()])
}

/// A set of words in 64 bits, to pass over most rows without loading their bodies.
pub fn sketch(words: impl IntoIterator<Item = impl AsRef<str>>) -> u64 {
    let bit = |word: &str| {
        word.bytes().fold(0_u64, |sum, byte| {
            (sum ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        }) >> 58
    };
    words
        .into_iter()
        .fold(0, |bits, word| bits | 1 << bit(word.as_ref()))
}

/// `file` from the first of `directories` that holds it.
pub fn shortened<'a>(file: &'a str, directories: [Option<&str>; 2]) -> &'a str {
    directories
        .into_iter()
        .flatten()
        .find_map(|directory| path::relative(&path::normalize(directory), file))
        .unwrap_or(file)
}

/// Text that rests on one item.
pub fn quoted(text: String, session: SessionId, ordinal: u32, keys: Vec<u64>) -> Injection {
    Injection {
        text,
        evidence: vec![(session.hashed(), ordinal)],
        sessions: vec![session],
        keys,
    }
}

/// `1 time`, `2 times`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
