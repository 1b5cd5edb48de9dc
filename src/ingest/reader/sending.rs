//! Cutting a session's records into batches, each with the cursor that it brings the source to.

use anyhow::Result;

use super::opening::check;
use super::{OpenSession, RecordSink};
use crate::ingest::{Batch, Cursor, Extent, Message};
use crate::model::{Placement, Record, Time};

/// Large enough to compress well, small enough to lose little to a crash.
const BATCH_BYTES: usize = 1 << 20;
/// How much is held back, waiting for a record that names the directory.
const HOLD_BYTES: usize = 8 << 20;

impl RecordSink<'_> {
    pub(super) fn send_if_full(&mut self) -> Result<()> {
        let Some(mut open) = self.open.take() else {
            return Ok(());
        };
        if self.is_full(&open) {
            self.send_held(&mut open, false)?;
        }
        self.open = Some(open);
        Ok(())
    }

    /// Sends what is left of the open session.
    pub(super) fn close(&mut self) -> Result<()> {
        let Some(mut open) = self.open.take() else {
            return Ok(());
        };
        let is_empty =
            open.is_first_batch() && open.records.is_empty() && open.subagents.is_empty();
        if is_empty || open.is_dropped || self.is_cancelled {
            return Ok(());
        }
        self.send_held(&mut open, true)
    }

    fn is_full(&mut self, open: &OpenSession) -> bool {
        if open.is_dropped {
            return false;
        }
        if self.is_preview && open.records.len() == 1 {
            // A sidecar may tell the directory.
            let (identity, _) = self.identify(open);
            return identity.cwd.is_some();
        }
        match (open.is_located, self.is_preview) {
            (true, true) => !open.records.is_empty(),
            (true, false) => open.bytes >= BATCH_BYTES,
            (false, _) => open.bytes >= HOLD_BYTES,
        }
    }

    fn send_held(&mut self, open: &mut OpenSession, is_last: bool) -> Result<()> {
        if self.is_preview {
            self.preview(open);
            open.is_dropped = true;
            return Ok(());
        }
        let placement = self.place(open);
        let records = std::mem::take(&mut open.records);
        open.bytes = 0;
        let own_site = self.own_site(&placement, open);
        if !self.admits(&placement, own_site.as_ref())? {
            open.is_dropped = true;
            return Ok(());
        }
        if open.is_first_batch() && self.cursor(&placement.session).is_none() {
            open.last_active = self.last_active(&placement, &records);
        }
        let sites = self.sites(own_site, open);
        let mut subagents = Vec::new();
        if is_last {
            subagents = self.subagent_batches(open, &placement, &sites)?;
        }
        let placement = open.cursor.update_placement(placement)?;
        // It was opened only to see whether its placement has changed.
        let is_unchanged = open.file.is_none() && open.extent == Extent::Appended;
        if is_unchanged && placement.is_none() {
            return Ok(());
        }
        // What is there today says little of a session that has not gone on.
        let sites = if records.is_empty() {
            Vec::new()
        } else {
            open.cursor.update_sites(&sites)?
        };
        self.advance_cursor(open, is_last)?;
        let ending_changed = !is_unchanged && open.cursor.unfinished != open.unfinished;
        if ending_changed {
            open.cursor.unfinished = open.unfinished;
        }
        let batch = Batch {
            written: open.last_active.unwrap_or(self.source.stat.modified),
            placement,
            sites,
            extent: open.extent,
            records,
            is_last,
            ending_changed,
            ..self.cursor_batch(open.cursor.clone())
        };
        if open.extent != Extent::Appended {
            open.extent = Extent::Whole { is_first: false };
        }
        self.send_with_subagents(batch, subagents, open);
        Ok(())
    }

    fn last_active(&self, placement: &Placement, records: &[Record]) -> Option<Time> {
        let mut asked = placement.sidecars.iter().chain(records.first());
        asked.find_map(|record| self.source.store.format.last_active(record))
    }

    fn advance_cursor(&self, open: &mut OpenSession, is_last: bool) -> Result<()> {
        let cursor = &mut open.cursor;
        if let Some(file) = &mut open.file {
            cursor.check = check(file, cursor.offset, self.source.stat.inode)?;
        }
        if is_last {
            cursor.length = self.source.stat.length;
            cursor.stamp = self.source.stamp.content;
            cursor.session_version = open.session_version;
        } else {
            cursor.length = 0;
            cursor.stamp = 0;
            cursor.session_version = None;
        }
        Ok(())
    }

    /// The parent's position counts only once the sub-agents' records are logged too. After a crash
    /// before that, all is read again and compared with the log.
    fn send_with_subagents(&mut self, mut own: Batch, subagents: Vec<Batch>, open: &OpenSession) {
        if !subagents.is_empty() || !open.subagents.is_empty() {
            own.cursor.void();
        }
        self.send_batch(own);
        if subagents.is_empty() {
            return;
        }
        for batch in subagents {
            self.send_batch(batch);
        }
        self.send_batch(self.cursor_batch(open.cursor.clone()));
    }

    fn send_batch(&mut self, batch: Batch) {
        if !self.is_cancelled {
            self.is_cancelled = !(self.send)(Message::Batch(Box::new(batch)));
        }
    }

    /// A batch that only saves `cursor`.
    pub(super) fn cursor_batch(&self, mut cursor: Cursor) -> Batch {
        cursor.state.reader_version = self.source.store.reader_version;
        Batch {
            source: self.source.hash,
            store: self.source.store.name,
            written: self.source.stat.modified,
            placement: None,
            sites: Vec::new(),
            extent: Extent::Appended,
            records: Vec::new(),
            is_last: true,
            cursor,
            ending_changed: false,
        }
    }
}
