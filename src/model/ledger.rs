//! A stream's records in order, as its events leave them. Withdrawn ones keep their place.

use std::collections::HashMap;

use super::{Record, RecordKey, Records, Seq};

/// The events that added and withdrew a record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lifetime {
    pub added: Seq,
    pub withdrawn: Option<Seq>,
}

/// What is kept of one record, and when the record was in its source.
pub struct Slot<T> {
    pub value: T,
    pub lifetime: Lifetime,
}

/// Holds a `T` for each record: the record itself, or just its hashes.
pub struct Ledger<T> {
    by_key: Vec<Slot<T>>,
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
            if let Some(slot) = self.by_key.get_mut(key.0 as usize) {
                slot.lifetime.withdrawn = Some(seq);
            }
        }
        for (key, record) in &records.revised {
            if let Some(slot) = self.by_key.get_mut(key.0 as usize) {
                slot.value = keep(record);
                if slot.lifetime.withdrawn.take().is_some() {
                    slot.lifetime.added = seq;
                }
            }
        }
        let known = self.by_key.len();
        let mut inserted: HashMap<RecordKey, Vec<RecordKey>> = HashMap::new();
        for added in &records.added {
            let key = RecordKey(self.by_key.len() as u32);
            self.by_key.push(Slot {
                value: keep(&added.record),
                lifetime: Lifetime {
                    added: seq,
                    withdrawn: None,
                },
            });
            match added.before {
                Some(before) if (before.0 as usize) < known => {
                    inserted.entry(before).or_default().push(key)
                }
                _ => self.order.push(key),
            }
        }
        if !inserted.is_empty() {
            for key in std::mem::take(&mut self.order) {
                self.order.extend(inserted.remove(&key).unwrap_or_default());
                self.order.push(key);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (RecordKey, &Slot<T>)> {
        self.order
            .iter()
            .map(|key| (*key, &self.by_key[key.0 as usize]))
    }
}
