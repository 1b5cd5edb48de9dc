//! A stream's records in order, as its events leave them. Withdrawn ones keep their place.

use std::collections::HashMap;

use super::{Record, RecordKey, Records, Seq};

/// The events that added and withdrew a record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lifetime {
    pub added: Seq,
    pub withdrawn: Option<Seq>,
}

pub struct Entry<T> {
    pub value: T,
    pub lifetime: Lifetime,
}

/// Holds a `T` for each record: the record itself, or just its hashes.
pub struct Ledger<T> {
    by_key: Vec<Entry<T>>,
    order: Vec<RecordKey>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self {
            by_key: Vec::new(),
            order: Vec::new(),
        }
    }
}

impl<T> Ledger<T> {
    pub fn apply(&mut self, seq: Seq, records: &Records, keep: impl Fn(&Record) -> T) {
        for key in &records.withdrawn {
            if let Some(entry) = self.by_key.get_mut(key.0 as usize) {
                entry.lifetime.withdrawn = Some(seq);
            }
        }
        for (key, record) in &records.revised {
            if let Some(entry) = self.by_key.get_mut(key.0 as usize) {
                entry.value = keep(record);
                if entry.lifetime.withdrawn.take().is_some() {
                    entry.lifetime.added = seq;
                }
            }
        }
        let known = self.by_key.len();
        let mut inserted: HashMap<RecordKey, Vec<RecordKey>> = HashMap::new();
        for added in &records.added {
            let key = RecordKey(self.by_key.len() as u32);
            self.by_key.push(Entry {
                value: keep(&added.record),
                lifetime: Lifetime {
                    added: seq,
                    withdrawn: None,
                },
            });
            match added.before.filter(|before| (before.0 as usize) < known) {
                Some(before) => inserted.entry(before).or_default().push(key),
                None => self.order.push(key),
            }
        }
        if !inserted.is_empty() {
            let with_inserted =
                |key: &RecordKey| inserted.remove(key).into_iter().flatten().chain([*key]);
            self.order = self.order.iter().flat_map(with_inserted).collect();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (RecordKey, &Entry<T>)> {
        self.order
            .iter()
            .map(|key| (*key, &self.by_key[key.0 as usize]))
    }
}
