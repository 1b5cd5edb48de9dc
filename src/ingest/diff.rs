//! Comparing all that a source holds now with what the log has of it, so that only changes are logged.

use std::collections::{BTreeMap, HashMap};

use crate::model::{Added, Ledger, Record, RecordKey, Records, Seq, digest};
use crate::redact;

#[derive(Clone, Copy)]
struct Hashes {
    name: u64,
    content: u64,
}

impl Hashes {
    fn of(record: &Record) -> Self {
        let name = record.name();
        let content = match record.id {
            Some(_) => digest(&[record.json.as_bytes()]),
            None => name,
        };
        Self { name, content }
    }
}

#[derive(Clone, Copy)]
struct Logged {
    hashes: Hashes,
    /// Set for a record with masks and without an id, which other rules of masking would give another name.
    outline: Option<u64>,
}

impl Logged {
    fn of(record: &Record) -> Self {
        let may_change = record.id.is_none() && redact::has_masks(&record.json);
        Self {
            hashes: Hashes::of(record),
            outline: if may_change {
                redact::outline(&record.json)
            } else {
                None
            },
        }
    }
}

/// The hashes of a stream's logged records.
#[derive(Default)]
pub struct Known(Ledger<Logged>);

impl Known {
    pub fn apply(&mut self, seq: Seq, records: &Records) {
        self.0.apply(seq, records, Logged::of);
    }
}

/// A logged record that no record of the source has matched yet.
struct Candidate {
    key: RecordKey,
    position: usize,
    content: u64,
    is_withdrawn: bool,
}

/// Candidates by name and position, so that one is found at once among any number of equal ones.
#[derive(Default)]
struct Candidates(BTreeMap<(u64, usize), Candidate>);

impl Candidates {
    /// Takes the first of this name at `position` or after it.
    fn take_from(&mut self, name: u64, position: usize) -> Option<Candidate> {
        let (&first, _) = self.0.range((name, position)..=(name, usize::MAX)).next()?;
        self.0.remove(&first)
    }
}

/// Takes a source's records one by one, in order.
#[derive(Default)]
pub struct Diff {
    live: Candidates,
    withdrawn: Candidates,
    /// The name and outline of each candidate that has one, by its position.
    outlines: HashMap<usize, (u64, u64)>,
    /// The position after the latest match.
    position: usize,
    /// Added records from this index on have had no known record after them yet.
    trailing: usize,
    changes: Records,
}

impl Diff {
    pub fn new(known: &Known) -> Self {
        let mut diff = Self::default();
        for (position, (key, logged)) in known.0.iter().enumerate() {
            let Hashes { name, content } = logged.value.hashes;
            let candidate = Candidate {
                key,
                position,
                content,
                is_withdrawn: logged.lifetime.withdrawn.is_some(),
            };
            if let Some(outline) = logged.value.outline {
                diff.outlines.insert(position, (name, outline));
            }
            let Candidates(candidates) = if candidate.is_withdrawn {
                &mut diff.withdrawn
            } else {
                &mut diff.live
            };
            candidates.insert((name, position), candidate);
        }
        diff
    }

    pub fn push(&mut self, record: Record) {
        let Some((known, content)) = self.take_match(&record) else {
            self.changes.added.push(Added {
                before: None,
                record,
            });
            return;
        };
        for added in &mut self.changes.added[self.trailing..] {
            added.before = Some(known.key);
        }
        self.trailing = self.changes.added.len();
        self.position = known.position + 1;
        if known.is_withdrawn || known.content != content {
            self.changes.revised.push((known.key, record));
        }
    }

    /// The logged record that `record` is, and the hash of `record`'s content.
    fn take_match(&mut self, record: &Record) -> Option<(Candidate, u64)> {
        if self.live.0.is_empty() && self.withdrawn.0.is_empty() {
            return None;
        }
        let Hashes { name, content } = Hashes::of(record);
        let mut found = self.live.take_from(name, self.position);
        // A file read while it was being rewritten seems to lose its end, which then comes back in
        // order. An equal record anywhere else is a new one: the same prompt typed again.
        if found.is_none() && self.trailing == self.changes.added.len() {
            found = self.withdrawn.take_from(name, self.position);
        }
        if found.is_none() {
            found = self.live.take_from(name, 0);
        }
        if found.is_none() && record.id.is_some() {
            found = self.withdrawn.take_from(name, 0);
        }
        if found.is_none() {
            found = self.take_next_if_masked_otherwise(record);
        }
        Some((found?, content))
    }

    /// The logged record that is due, if it differs from `record` only in what is masked.
    fn take_next_if_masked_otherwise(&mut self, record: &Record) -> Option<Candidate> {
        let &(name, outline) = self.outlines.get(&self.position)?;
        if redact::outline(&record.json) != Some(outline) {
            return None;
        }
        self.live.0.remove(&(name, self.position))
    }

    /// The changes so far, if no later record can alter them. It bounds the memory of a long first read.
    pub fn take_settled(&mut self) -> Option<Records> {
        if !self.live.0.is_empty() || !self.changes.only_appends() {
            return None;
        }
        if !self.changes.added.is_empty() {
            self.withdrawn.0.clear();
        }
        self.trailing = 0;
        Some(std::mem::take(&mut self.changes))
    }

    pub fn finish(mut self) -> Records {
        self.changes.withdrawn = self.live.0.values().map(|gone| gone.key).collect();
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
            for letter in version.chars() {
                diff.push(Record {
                    json: letter.into(),
                    ..Record::default()
                });
            }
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
    fn a_record_that_is_no_longer_masked_revises_the_logged_one() {
        let record = |json: String| Record {
            json,
            ..Record::default()
        };
        let plain = format!(r#"{{"uuid":"u1","text":"ghp_{}"}}"#, "a1B2c3".repeat(6));
        let masked = redact::json(&plain).into_owned();
        assert_ne!(masked, plain);
        let mut first = Diff::default();
        first.push(record(masked));
        let mut known = Known::default();
        known.apply(Seq(1), &first.finish());

        let mut second = Diff::new(&known);
        second.push(record(plain));
        let changes = second.finish();
        assert_eq!(changes.revised.len(), 1);
        assert!(changes.added.is_empty() && changes.withdrawn.is_empty());
    }

    #[test]
    fn a_record_repeated_after_a_compaction_is_new() {
        assert_eq!(
            saves(&["ab", "s", "sa"]),
            [("ab".into(), 0), ("s".into(), 2), ("a".into(), 0)]
        );
    }
}
