//! Feeding the records of one session in one store to that store's normalizer.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agents::Store;
use crate::model::{Change, Counts, Event, Ledger, Record, Seq, Time};
use crate::normalize::{self, Reader, Reading, Setting, Transcript};
use crate::panics::contain;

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
        self.written = event.written;
        self.is_unfinished = records.unfinished;
        self.transcript.written(event.written);
        for added in &records.added {
            self.read(&added.record);
        }
    }

    /// Reads the stream's first events. Call it once, before [`Self::append`].
    pub fn read_rewritten(&mut self, events: &Rewritten, removals_are_rewinds: bool) {
        self.written = events.written;
        self.is_unfinished = events.is_unfinished;
        let moved = events.moved_out();
        for (_, slot) in events.ledger.iter() {
            let (record, written) = &slot.value;
            let withdrawn = slot.lifetime.withdrawn;
            if withdrawn.is_some_and(|event| moved.contains(&(event, record.fingerprint()))) {
                continue;
            }
            self.transcript.lifetime(slot.lifetime);
            self.transcript.written(*written);
            let counts_before = self.counts;
            let skips_before = self.skips.len();
            self.read(record);
            // The counts are of what the source holds now.
            if withdrawn.is_some() {
                self.counts = counts_before;
                self.skips.truncate(skips_before);
            }
        }
        self.transcript.drop_restated(removals_are_rewinds);
    }

    pub fn save_reader(&mut self) -> Result<()> {
        if let Some(reader) = &self.reader {
            self.saved_reader = reader.save()?;
        }
        Ok(())
    }

    pub fn resume_reader(&mut self, store: &Store) -> Option<()> {
        self.reader = Some(store.format.resume(&self.saved_reader)?);
        Some(())
    }

    fn read(&mut self, record: &Record) {
        if record.kind == Record::MOVED || self.reader.is_none() {
            return;
        }
        self.counts.records += 1;
        if record.kind == Record::SKIPPED {
            let reason: String = serde_json::from_str(&record.json).unwrap_or_default();
            return self.skip(&reason);
        }
        match self.normalize(&record.kind, &record.json) {
            Some(Ok(Reading::Known)) => {}
            Some(Ok(Reading::Unknown)) => self.counts.unknown += 1,
            Some(Err(error)) => {
                // A record that was cut short may have the next one on the same line.
                if let Some(next) = normalize::glued_record(&record.json) {
                    self.normalize(&record.kind, next);
                }
                self.skip(&describe(&error));
            }
            None => self.skip("its normalizer crashed"),
        }
    }

    /// None if the normalizer panics. The record stays in the log, so a bug that it finds would
    /// otherwise stop every replay.
    fn normalize(&mut self, kind: &str, json: &str) -> Option<serde_json::Result<Reading>> {
        let reader = self.reader.as_mut()?;
        contain(|| reader.read(kind, json, &mut self.transcript))
    }

    fn skip(&mut self, reason: &str) {
        self.counts.skipped += 1;
        if self.skips.len() < NAMED_SKIPS {
            let number = self.counts.records;
            self.skips.push(format!("record {number}: {reason}"));
        }
    }
}

/// Why a record is not JSON, without quoting it.
fn describe(error: &serde_json::Error) -> String {
    // serde_json has no type or category for this error.
    if error.to_string().starts_with("recursion limit") {
        "nested more than 128 deep".to_owned()
    } else {
        format!("not JSON at byte {}", error.column())
    }
}

/// Events among which some revise or withdraw records, so that their order is known only at the end.
#[derive(Default)]
pub struct Rewritten {
    /// Each record with the time at which it was written.
    ledger: Ledger<(Record, Time)>,
    written: Time,
    is_unfinished: bool,
}

impl Rewritten {
    pub fn take(&mut self, seq: Seq, event: &Event) {
        if let Change::Records(records) = &event.change {
            self.written = event.written;
            self.is_unfinished = records.unfinished;
            let keep = |record: &Record| (record.clone(), event.written);
            self.ledger.apply(seq, records, keep);
        }
    }

    /// The fingerprints of the records that are now another session's, each with the event at which it left.
    fn moved_out(&self) -> HashSet<(Seq, u32)> {
        let mut moved = HashSet::new();
        for (_, slot) in self.ledger.iter() {
            let (record, _) = &slot.value;
            if record.kind == Record::MOVED {
                let fingerprints: Vec<u32> = serde_json::from_str(&record.json).unwrap_or_default();
                moved.extend(fingerprints.into_iter().map(|it| (slot.lifetime.added, it)));
            }
        }
        moved
    }
}
