//! Export and import.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::scrub;
use crate::ingest::{Diff, Known, SessionFilter};
use crate::model::{Change, Event, Ledger, Record, Records, Seq, SessionHash, Time};
use crate::pipeline::writer::Writer;
use crate::store::archive::{ArchiveReader, ArchiveWriter, Entry};

/// Numbers of sessions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Imported {
    pub new: usize,
    pub extended: usize,
    pub unchanged: usize,
    /// Forgotten or excluded here.
    pub refused: usize,
}

/// One store's share of a session that is both in the archive and in the log.
#[derive(Default)]
struct Incoming {
    placed: Vec<Event>,
    records: Ledger<Record>,
    written: Time,
    /// The events that took more records away than they added: compactions, whose turns still count.
    shrinkings: HashSet<Seq>,
}

impl Writer {
    /// Gives the number of sessions.
    pub fn export(&mut self, path: &Path) -> Result<usize> {
        let (mut archive, sessions) = (
            ArchiveWriter::create(path)?,
            self.log.sessions_after(Seq::default())?,
        );
        self.log
            .keys()
            .tombstones()
            .try_for_each(|(session, _)| archive.write(&Entry::Forgotten(session)))?;
        for &session in &sessions {
            archive.write(&Entry::Session(session))?;
            let mut outline = self.log.outline(session)?;
            // Who a session is comes first, so that an import can refuse it before taking any record.
            outline.sort_by_key(|outline| outline.shape != crate::store::log::Shape::Fact);
            outline
                .iter()
                .try_for_each(|outline| archive.write(&Entry::Event(self.log.read(outline)?)))?;
        }
        archive.finish().map(|()| sessions.len())
    }

    pub fn import(&mut self, path: &Path, gate: &mut SessionFilter) -> Result<Imported> {
        ArchiveReader::check(path)?;
        let (mut archive, mut imported) = (ArchiveReader::open(path)?, Imported::default());
        let (mut forgotten, mut extended) = (HashMap::new(), HashSet::new());
        let known_tombstones: HashSet<_> = self
            .log
            .keys()
            .tombstones()
            .map(|(session, _)| session)
            .collect();
        let mut entry = archive.next()?;
        while let Some(current) = entry.take() {
            let Entry::Session(session) = current else {
                // An import erases nothing: a tombstone only keeps out what is not here.
                if let Entry::Forgotten(session) = current
                    && self.log.keys().of(session).is_none()
                    && !known_tombstones.contains(&session)
                {
                    forgotten.insert(session, session);
                }
                entry = archive.next()?;
                continue;
            };
            let mut events = std::iter::from_fn(|| match archive.next() {
                Ok(Some(Entry::Event(mut event))) => {
                    scrub::mask(&mut event);
                    Some(Ok(event))
                }
                Ok(other) => {
                    entry = other;
                    None
                }
                Err(error) => Some(Err(error)),
            })
            .fuse()
            .peekable();
            let is_fact = |event: &Result<Event>| {
                !event
                    .as_ref()
                    .is_ok_and(|event| matches!(event.change, Change::Records(_)))
            };
            let facts: Vec<_> =
                std::iter::from_fn(|| events.next_if(is_fact)).collect::<Result<_>>()?;
            let mut placements = facts.iter().filter_map(|event| {
                if let Change::Placed(placed) = &event.change {
                    Some(placed)
                } else {
                    None
                }
            });
            if known_tombstones.contains(&session) || placements.any(|placed| !gate.admits(placed))
            {
                imported.refused += 1;
                events.try_for_each(|event| event.map(drop))?;
            } else if self.log.outline(session)?.is_empty() {
                imported.new += 1;
                facts
                    .into_iter()
                    .map(Ok)
                    .chain(events)
                    .try_for_each(|event| self.append(session, vec![event?], None))?;
            } else if self.merge(session, facts.into_iter().map(Ok).chain(events))? {
                extended.insert(session);
            } else {
                imported.unchanged += 1;
            }
        }
        self.log.remove_cursors(&extended)?;
        self.forget(&forgotten)?;
        Ok(Imported {
            extended: extended.len(),
            ..imported
        })
    }

    /// Adds the records that the log lacks, and takes none away. False if there were none.
    fn merge(
        &mut self,
        session: SessionHash,
        events: impl Iterator<Item = Result<Event>>,
    ) -> Result<bool> {
        let mut stores: BTreeMap<String, Incoming> = BTreeMap::new();
        for (seq, event) in (1..).map(Seq).zip(events) {
            let event = event?;
            let incoming = stores.entry(event.store.clone()).or_default();
            let Change::Records(records) = &event.change else {
                incoming.placed.push(event);
                continue;
            };
            incoming.records.apply(seq, records, Record::clone);
            incoming
                .shrinkings
                .extend((records.withdrawn.len() > records.added.len()).then_some(seq));
            incoming.written = event.written;
        }
        let mut has_changed = false;
        for (store, incoming) in stores {
            let (mut known, mut names, mut written) =
                (Known::default(), HashMap::<u64, usize>::new(), None);
            for outline in self
                .log
                .outline(session)?
                .iter()
                .filter(|outline| outline.has_records_of(&store))
            {
                let Event {
                    change: Change::Records(records),
                    written: time,
                    ..
                } = self.log.read(outline)?
                else {
                    continue;
                };
                records
                    .added
                    .iter()
                    .for_each(|added| *names.entry(added.record.name()).or_default() += 1);
                known.apply(outline.seq, &records);
                written = Some(time);
            }
            let mut diff = Diff::new(&known);
            let counts = |withdrawn: Option<Seq>| {
                withdrawn.is_none_or(|event| incoming.shrinkings.contains(&event))
            };
            incoming
                .records
                .iter()
                .filter(|(_, entry)| counts(entry.lifetime.withdrawn))
                .for_each(|(_, entry)| diff.push(entry.value.clone()));
            let Records {
                mut added,
                mut revised,
                ..
            } = diff.finish();
            // The log may have a record as withdrawn, which the comparison takes for a new one.
            let mut wanted = HashMap::<u64, usize>::new();
            incoming
                .records
                .iter()
                .for_each(|(_, entry)| *wanted.entry(entry.value.name()).or_default() += 1);
            added
                .retain(|added| wanted.get(&added.record.name()) > names.get(&added.record.name()));
            revised.retain(|(_, record)| record.id.is_some() && Some(incoming.written) > written);
            let changes = Records {
                added,
                revised,
                ..Records::default()
            };
            if !changes.is_empty() {
                let mut events = if written.is_none() {
                    incoming.placed
                } else {
                    Vec::new()
                };
                events.push(Event {
                    store,
                    written: incoming.written.max(written.unwrap_or_default()),
                    change: Change::Records(changes),
                });
                self.append(session, events, None)?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}
