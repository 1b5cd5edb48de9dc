//! Reading a session back from the log in its agent's own schema.

use std::collections::BTreeMap;

use anyhow::Result;

use super::writer::Writer;
use crate::agents::put_back::Logged;
use crate::model::{Change, Ledger, Record, SessionHash};

impl Writer {
    /// What each of the session's stores held when it was last read.
    pub(super) fn logged(&mut self, session: SessionHash) -> Result<Vec<Logged>> {
        let mut streams: BTreeMap<String, (Logged, Ledger<Record>)> = BTreeMap::new();
        for outline in self.log.outline(session)? {
            let event = self.log.read(&outline)?;
            let (logged, ledger) = streams.entry(event.store).or_default();
            match event.change {
                Change::Records(records) => ledger.apply(outline.seq, &records, Record::clone),
                Change::Placed(placement) => {
                    logged.source = placement.source;
                    // An agent may delete the sidecars a moment before the transcript.
                    if !placement.sidecars.is_empty() {
                        logged.sidecars = placement.sidecars;
                    }
                }
                _ => {}
            }
        }
        let mut all = Vec::new();
        for (store, (mut logged, ledger)) in streams {
            logged.store = store;
            for (_, slot) in ledger.iter() {
                let is_dejas = [Record::SKIPPED, Record::MOVED].contains(&&*slot.value.kind);
                if slot.lifetime.withdrawn.is_none() && !is_dejas {
                    logged.records.push(slot.value.clone());
                }
            }
            all.push(logged);
        }
        Ok(all)
    }
}
