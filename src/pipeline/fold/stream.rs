//! Feeding the records of one session in one store to that store's normalizer.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agents::Store;
use crate::model::{Change, Counts, Event, Ledger, Record, Seq, Time};
use crate::normalize::{self, Reader, Reading, Setting, Transcript};
use crate::panics::contain;
use crate::store::log::{Events, Outline};

const NAMED_SKIPS: usize = 5;

#[derive(Default, Serialize, Deserialize)]
pub struct Stream {
    pub store: String,
    pub transcript: Transcript,
    pub counts: Counts,
    pub skips: Vec<String>,
    pub is_unfinished: bool,
    pub written: Time,
    #[serde(skip)]
    reader: Option<Box<dyn Reader>>,
    saved_reader: String,
}

impl Stream {
    pub fn new(store: &Store, setting: Setting) -> Self {
        Self {
            store: store.name.to_owned(),
            reader: Some(store.format.start()),
            transcript: Transcript::new(setting),
            ..Self::default()
        }
    }

    pub fn append(&mut self, event: &Event) {
        let Change::Records(records) = &event.change else {
            return;
        };
        (self.written, self.is_unfinished) = (event.written, records.unfinished);
        self.transcript.written(event.written);
        records
            .added
            .iter()
            .for_each(|added| self.read(&added.record));
    }

    /// Reads events among which some revise or withdraw records, so their order is known only at the end.
    pub fn read_rewritten(
        &mut self,
        log: &mut impl Events,
        events: &[&Outline],
        were_rewinds: bool,
    ) -> Result<()> {
        let mut ledger = Ledger::default();
        for outline in events {
            let Event {
                written,
                change: Change::Records(records),
                ..
            } = log.read(outline)?
            else {
                continue;
            };
            (self.written, self.is_unfinished) = (written, records.unfinished);
            ledger.apply(outline.seq, &records, |record| (record.clone(), written));
        }
        let moved = moved_out(&ledger);
        for (_, entry) in ledger.iter() {
            let (record, written) = &entry.value;
            if entry
                .lifetime
                .withdrawn
                .is_some_and(|event| moved.contains(&(event, record.fingerprint())))
            {
                continue;
            }
            self.transcript.lifetime(entry.lifetime);
            self.transcript.written(*written);
            let (counts, skips) = (self.counts, self.skips.len());
            self.read(record);
            if entry.lifetime.withdrawn.is_some() {
                self.counts = counts;
                self.skips.truncate(skips);
            }
        }
        self.transcript.drop_restated(were_rewinds);
        Ok(())
    }

    pub fn save_reader(&mut self) -> Result<()> {
        self.saved_reader = self
            .reader
            .as_ref()
            .map(|reader| reader.save())
            .transpose()?
            .unwrap_or_default();
        Ok(())
    }

    pub fn resume_reader(&mut self, store: &Store) -> Option<()> {
        self.reader = Some(store.format.resume(&self.saved_reader)?);
        Some(())
    }

    fn read(&mut self, record: &Record) {
        let Some(reader) = self
            .reader
            .as_mut()
            .filter(|_| record.kind != Record::MOVED)
        else {
            return;
        };
        self.counts.records += 1;
        // The record stays in the log, so a bug that it finds would otherwise stop every replay.
        let mut read = |json| contain(|| reader.read(&record.kind, json, &mut self.transcript));
        let reason = match (record.kind != Record::SKIPPED).then(|| read(&record.json)) {
            Some(Some(Ok(reading))) => {
                return self.counts.unknown += u32::from(reading == Reading::Unknown);
            }
            Some(Some(Err(error))) => {
                normalize::glued_record(&record.json).map(read);
                let is_deep = error.to_string().starts_with("recursion limit");
                if is_deep {
                    "nested more than 128 deep".to_owned()
                } else {
                    format!("not JSON at byte {}", error.column())
                }
            }
            Some(None) => "its normalizer crashed".to_owned(),
            None => serde_json::from_str(&record.json).unwrap_or_default(),
        };
        self.counts.skipped += 1;
        if self.skips.len() < NAMED_SKIPS {
            self.skips
                .push(format!("record {}: {reason}", self.counts.records));
        }
    }
}

/// The records that are now another session's, each with the event at which it left.
fn moved_out(ledger: &Ledger<(Record, Time)>) -> HashSet<(Seq, u32)> {
    let mut moved = HashSet::new();
    for (_, entry) in ledger
        .iter()
        .filter(|(_, entry)| entry.value.0.kind == Record::MOVED)
    {
        let fingerprints: Vec<u32> = serde_json::from_str(&entry.value.0.json).unwrap_or_default();
        moved.extend(
            fingerprints
                .into_iter()
                .map(|fingerprint| (entry.lifetime.added, fingerprint)),
        );
    }
    moved
}
