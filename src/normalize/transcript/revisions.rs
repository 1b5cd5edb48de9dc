//! Reading a store that repeats its records, or was rewritten with other versions of them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Namespace, Span, Transcript};
use crate::model::Lifetime;
use crate::normalize::rewrite;

/// What is tracked while the records of a rewritten store are read, withdrawn ones among them.
#[derive(Default)]
pub(super) struct Rewrite {
    /// The lifetime of the record that is being read.
    current: Lifetime,
    /// For each item, the lifetime of its record.
    lifetimes: Vec<Lifetime>,
    /// For each record, the number of its first item.
    record_starts: Vec<u32>,
    /// For each id, the record in which it was last met.
    record_of: FxHashMap<u64, usize>,
    /// The items whose next version stands further on.
    superseded: Vec<Range<u32>>,
}

impl Rewrite {
    pub fn item_added(&mut self) {
        self.lifetimes.push(self.current);
    }

    pub fn item_replaced(&mut self, ordinal: u32) {
        if let Some(lifetime) = self.lifetimes.get_mut(ordinal as usize) {
            lifetime.withdrawn = self.current.withdrawn;
        }
    }

    /// Gives an id to the current record, and returns the items of the record that had it before.
    fn take_over(&mut self, key: u64) -> Option<Range<u32>> {
        let current = self.record_starts.len().checked_sub(1)?;
        let earlier = self.record_of.insert(key, current)?;
        Some(self.record_starts[earlier]..*self.record_starts.get(earlier + 1)?)
    }
}

impl Transcript {
    /// False if this was called with `id` before: for stores that repeat records. A record that
    /// took the earlier one's place in a rewrite is no repeat, and abandons that one's turns.
    pub fn first_time(&mut self, id: &str) -> bool {
        if id.is_empty() {
            return true;
        }
        let key = Namespace::Record.key(id);
        let current = self.rewrite.as_ref().map(|rewrite| rewrite.current);
        let current = current.unwrap_or_default();
        if let Some(withdrawn) = self.seen.get(&key)
            && *withdrawn != Some(current.added)
        {
            return false;
        }
        self.seen.insert(key, current.withdrawn);
        let displaced = self
            .rewrite
            .as_mut()
            .and_then(|rewrite| rewrite.take_over(key));
        for ordinal in displaced.unwrap_or_default() {
            if let Some(item) = self.item_to_change(ordinal)
                && item.turn().is_some()
            {
                item.abandoned = true;
            }
        }
        true
    }

    /// Whether a new version of what is at `span` goes there. Where its record has taken the place
    /// of the earlier one's, it stays among that record's other items, and the old version goes.
    pub(super) fn revises_in_place(&mut self, span: Span) -> bool {
        if self.is_superseded(span)
            && let Some(rewrite) = &mut self.rewrite
        {
            rewrite.superseded.push(span.ordinals());
            return false;
        }
        span.count > 0
    }

    /// Whether the record behind `span` left its store as the current one entered.
    pub(super) fn is_superseded(&self, span: Span) -> bool {
        let Some(rewrite) = &self.rewrite else {
            return false;
        };
        let earlier = rewrite.lifetimes.get(span.first as usize);
        earlier.is_some_and(|earlier| earlier.withdrawn == Some(rewrite.current.added))
    }

    /// Says when the next record entered and left its store.
    pub fn lifetime(&mut self, lifetime: Lifetime) {
        let first_item = self.len();
        let rewrite = self.rewrite.get_or_insert_default();
        rewrite.current = lifetime;
        rewrite.record_starts.push(first_item);
    }

    /// Removes the items of withdrawn records that their replacements say again. If the withdrawals
    /// `were_rewinds`, the others are abandoned.
    pub fn drop_restated(&mut self, were_rewinds: bool) {
        let Some(rewrite) = self.rewrite.take() else {
            return;
        };
        let mut restated = rewrite::restated(&self.items, &rewrite.lifetimes);
        for ordinal in rewrite.superseded.into_iter().flatten() {
            if let Some(is_restated) = restated.get_mut(ordinal as usize) {
                *is_restated = true;
            }
        }
        for (item, lifetime) in self.items.iter_mut().zip(&rewrite.lifetimes) {
            item.abandoned |= were_rewinds && lifetime.withdrawn.is_some();
        }
        let mut new_ordinals = vec![0];
        for (item, is_restated) in std::mem::take(&mut self.items).into_iter().zip(restated) {
            if is_restated {
                self.summary.count_out(&item.body);
            } else {
                self.items.push(item);
            }
            new_ordinals.push(self.len());
        }
        self.renumber(&new_ordinals);
    }

    fn renumber(&mut self, new_ordinals: &[u32]) {
        let moved = |ordinal: u32| new_ordinals.get(ordinal as usize).copied().unwrap_or(0);
        for span in self.spans.values_mut() {
            let end = moved(span.ordinals().end);
            span.first = moved(span.first);
            span.count = end - span.first;
        }
        self.summary.opening_item = moved(self.summary.opening_item);
        for branch in &mut self.summary.branches {
            branch.first_item = moved(branch.first_item);
        }
        for stay in &mut self.summary.stays {
            stay.first_item = moved(stay.first_item);
        }
        for fork in &mut self.forks {
            fork.first_item = moved(fork.first_item);
            fork.origin.first = moved(fork.origin.first);
        }
    }
}
