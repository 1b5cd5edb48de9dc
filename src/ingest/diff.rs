//! Comparing all that a source holds now with what the log has of it, so that only changes are logged.

use std::collections::HashMap;

use crate::model::{Added, Ledger, Record, RecordKey, Records, Seq, digest};

#[derive(Clone, Copy)]
struct Hashes {
    name: u64,
    content: u64,
}

impl Hashes {
    fn of(record: &Record) -> Self {
        let name = record.name();
        Self {
            name,
            content: if record.id.is_some() {
                digest(&[record.json.as_bytes()])
            } else {
                name
            },
        }
    }
}

/// The hashes of a stream's logged records.
#[derive(Default)]
pub struct Known(Ledger<Hashes>);

impl Known {
    pub fn apply(&mut self, seq: Seq, records: &Records) {
        self.0.apply(seq, records, Hashes::of);
    }
}

struct Candidate {
    key: RecordKey,
    position: usize,
    content: u64,
    is_withdrawn: bool,
}

/// Takes a source's records one by one, in order.
#[derive(Default)]
pub struct Diff {
    unmatched: HashMap<u64, Vec<Candidate>>,
    unmatched_live: usize,
    /// The position after the latest match.
    position: usize,
    /// Added records from this index on have had no known record after them yet.
    trailing: usize,
    changes: Records,
}

impl Diff {
    pub fn new(known: &Known) -> Self {
        let mut diff = Self::default();
        for (position, (key, entry)) in known.0.iter().enumerate() {
            let is_withdrawn = entry.lifetime.withdrawn.is_some();
            diff.unmatched_live += usize::from(!is_withdrawn);
            diff.unmatched
                .entry(entry.value.name)
                .or_default()
                .push(Candidate {
                    key,
                    position,
                    content: entry.value.content,
                    is_withdrawn,
                });
        }
        diff
    }

    pub fn push(&mut self, record: Record) {
        let Some((known, content)) = self.take_match(&record) else {
            return self.changes.added.push(Added {
                before: None,
                record,
            });
        };
        for added in &mut self.changes.added[self.trailing..] {
            added.before = Some(known.key);
        }
        self.trailing = self.changes.added.len();
        self.position = known.position + 1;
        self.unmatched_live -= usize::from(!known.is_withdrawn);
        if known.is_withdrawn || known.content != content {
            self.changes.revised.push((known.key, record));
        }
    }

    fn take_match(&mut self, record: &Record) -> Option<(Candidate, u64)> {
        if self.unmatched.is_empty() {
            return None;
        }
        let Hashes { name, content } = Hashes::of(record);
        let candidates = self.unmatched.get_mut(&name)?;
        let is_ahead = |candidate: &Candidate| candidate.position >= self.position;
        // A file read while it was being rewritten seems to lose its end, which then comes back in
        // order. An equal record anywhere else is a new one: the same prompt typed again.
        let may_return = self.trailing == self.changes.added.len();
        let at = (candidates
            .iter()
            .position(|candidate| !candidate.is_withdrawn && is_ahead(candidate)))
        .or_else(|| {
            candidates
                .iter()
                .position(|candidate| may_return && is_ahead(candidate))
        })
        .or_else(|| {
            candidates
                .iter()
                .position(|candidate| !candidate.is_withdrawn || record.id.is_some())
        })?;
        Some((candidates.remove(at), content))
    }

    /// The changes so far, if no later record can alter them. It bounds the memory of a long first read.
    pub fn take_settled(&mut self) -> Option<Records> {
        (self.unmatched_live == 0 && self.changes.only_appends()).then(|| {
            if !self.changes.added.is_empty() {
                self.unmatched.clear();
            }
            self.trailing = 0;
            std::mem::take(&mut self.changes)
        })
    }

    pub fn finish(mut self) -> Records {
        let gone = self
            .unmatched
            .values()
            .flatten()
            .filter(|candidate| !candidate.is_withdrawn);
        self.changes.withdrawn = gone.map(|candidate| candidate.key).collect();
        self.changes.withdrawn.sort_unstable();
        self.changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Saves each version of a file of one-letter records. Gives what each save added and withdrew.
    fn saves(versions: &[&str]) -> Vec<(String, usize)> {
        let mut known = Known::default();
        let save = |(seq, version): (u64, &&str)| {
            let mut diff = Diff::new(&known);
            version.chars().for_each(|letter| {
                diff.push(Record {
                    json: letter.into(),
                    ..Record::default()
                })
            });
            let changes = diff.finish();
            known.apply(Seq(seq), &changes);
            (
                changes
                    .added
                    .iter()
                    .map(|added| added.record.json.as_str())
                    .collect(),
                changes.withdrawn.len(),
            )
        };
        (1..).zip(versions).map(save).collect()
    }

    #[test]
    fn only_what_changed_is_logged() {
        assert_eq!(
            saves(&["aba", "abac", "axbac"]),
            [("aba".into(), 0), ("c".into(), 0), ("x".into(), 0)]
        );
    }

    #[test]
    fn a_file_seen_half_rewritten_is_not_logged_twice() {
        assert_eq!(
            saves(&["abc", "a", "abcd"]),
            [("abc".into(), 0), (String::new(), 2), ("d".into(), 0)]
        );
    }

    #[test]
    fn a_record_repeated_after_a_compaction_is_new() {
        assert_eq!(
            saves(&["ab", "s", "sa"]),
            [("ab".into(), 0), ("s".into(), 2), ("a".into(), 0)]
        );
    }
}
