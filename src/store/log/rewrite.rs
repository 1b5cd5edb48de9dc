//! Writing the log anew, beside the old one and then in its place: to pack small events together,
//! or to pass every event through newer redaction rules under a new key.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::guard::Condition;
use super::layout::Pack;
use super::tables::Tables;
use super::{Keys, Log, SLED};
use crate::model::{Event, Seq, SessionHash};
use crate::platform::files;

const UNFINISHED: &str = "sled.next";
const FINISHED: &str = "sled.ready";
/// Packs are gathered up to this many sealed bytes, past which they compress no better.
const PACK_BYTES: usize = 256 << 10;
/// About what one small commit leaves behind in sled.
const LOOSE_COMMIT_WASTE: u64 = 3 << 10;
const MIN_WASTE: u64 = 2 << 20;

pub(super) fn begin(directory: &Path) -> Result<Tables> {
    files::remove(&directory.join(UNFINISHED))?;
    Tables::open(directory.join(UNFINISHED))
}

/// Gives the number of events in the new sled.
pub(super) fn end(mut next: Tables, keys: &mut Keys, head: Seq) -> Result<u64> {
    next.raise_head(head);
    next.commit(keys)?;
    next.database.sync()?;
    next.database.close();
    files::sync_dir(next.database.path())?;
    Ok(next.extent.events)
}

/// The rename is the moment at which the new sled counts.
pub(super) fn switch(directory: &Path) -> Result<()> {
    fs::rename(directory.join(UNFINISHED), directory.join(FINISHED))?;
    files::sync_dir(directory)?;
    finish_switch(directory)
}

pub(super) fn finish_switch(directory: &Path) -> Result<()> {
    let finish = || {
        if directory.join(FINISHED).exists() {
            files::remove(&directory.join(SLED))?;
            fs::rename(directory.join(FINISHED), directory.join(SLED))?;
            files::sync_dir(directory)?;
        }
        files::remove(&directory.join(UNFINISHED))
    };
    finish().with_context(|| format!("Cannot write to {}", directory.display()))
}

impl Log {
    /// The oldest version of the redaction rules that any event has been through.
    pub fn rules(&self) -> u32 {
        self.guard.rules
    }

    /// Packs the log once a quarter of it is waste, so the work stays in proportion to the appends.
    pub fn pack_if_loose(&mut self) -> Result<()> {
        let waste = self.guard.loose_commits * LOOSE_COMMIT_WASTE;
        if waste < MIN_WASTE || waste < files::size(&self.directory) / 4 {
            Ok(())
        } else {
            self.rewrite(None)
        }
    }

    /// Logs every session again through `mask`, under a new key, and destroys the old keys.
    pub fn scrub(&mut self, rules: u32, mask: fn(&mut Event)) -> Result<()> {
        self.rewrite(Some(mask))?;
        self.keys.release_replaced()?;
        self.guard.rules = rules;
        self.save_guard(Condition::Open)
    }

    pub(super) fn rewrite(&mut self, mask: Option<fn(&mut Event)>) -> Result<()> {
        self.commit()?;
        let written = self.guarded(|log| log.write_next(mask));
        written.inspect_err(|_| _ = files::remove(&self.directory.join(UNFINISHED)))?;
        self.tables.database.close();
        switch(&self.directory)?;
        self.tables = Tables::open(self.directory.join(SLED))?;
        self.unread = Default::default();
        self.guard.loose_commits = 0;
        self.save_guard(Condition::Open)
    }

    fn write_next(&mut self, mask: Option<fn(&mut Event)>) -> Result<()> {
        let mut next = begin(&self.directory)?;
        let outlines = self.tables.outlines(None)?;
        let mut sessions: Vec<_> = outlines.chunk_by(|a, b| a.0 == b.0).collect();
        sessions.retain(|events| self.keys.of(events[0].0).is_some());
        sessions.sort_unstable_by_key(|events| events[events.len() - 1].1.seq);
        for events in sessions {
            let session = events[0].0;
            if mask.is_some() {
                self.keys.replace(session)?;
            }
            let (mut gathered, mut bytes) = (Pack::new(), 0);
            for pack in events
                .chunk_by(|a, b| a.1.pack == b.1.pack)
                .map(|events| events[0].1.pack)
            {
                bytes += self.tables.sealed_pack(pack)?.len();
                gathered.extend(self.tables.pack(&self.keys, pack)?);
                if bytes >= PACK_BYTES {
                    put(
                        &mut next,
                        &mut self.keys,
                        session,
                        std::mem::take(&mut gathered),
                        mask,
                    )?;
                    bytes = 0;
                }
            }
            put(&mut next, &mut self.keys, session, gathered, mask)?;
        }
        // A cursor quotes records, so a scrub leaves none: each source is compared with the log once more.
        for (session, key, sealed) in self
            .tables
            .cursors()?
            .into_iter()
            .filter(|_| mask.is_none())
        {
            next.put(session, key.to_vec(), Some(sealed.to_vec()));
        }
        end(next, &mut self.keys, self.tables.extent.head).map(drop)
    }
}

fn put(
    next: &mut Tables,
    keys: &mut Keys,
    session: SessionHash,
    mut pack: Pack,
    mask: Option<fn(&mut Event)>,
) -> Result<()> {
    if let Some(mask) = mask {
        pack.iter_mut().for_each(|(_, event)| mask(event));
    }
    next.put_events(
        keys,
        session,
        &pack
            .iter()
            .map(|(seq, event)| (*seq, event))
            .collect::<Vec<_>>(),
    )?;
    if next.is_full() {
        next.commit(keys).map(drop)
    } else {
        Ok(())
    }
}
