//! Gathering writes in a [`Batch`], and taking it to the disk on another thread.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow, ensure};

use super::database::{Changes, CursorKey, Database};
use super::guard::Extent;
use super::packs::{Label, Location, PackFiles};
use super::sealer::Sealing;
use crate::model::{SessionHash, SourceHash};
use crate::panics::lock;

/// Each commit waits for the disk once, and this much is little to read again after a crash.
const COMMIT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Batch {
    packs: Vec<(Label, Sealing)>,
    /// None removes a cursor.
    cursors: BTreeMap<CursorKey, Option<Vec<u8>>>,
    /// Packs to take off the list, since their file is about to be removed.
    pub unlisted: Vec<Location>,
    /// The sessions that have a pack in it.
    pub sessions: HashSet<SessionHash>,
    /// False if its packs only copy events that are committed.
    pub has_new_events: bool,
    bytes: usize,
}

impl Batch {
    pub fn add_pack(&mut self, label: Label, sealing: Sealing) {
        self.bytes += sealing.expected_bytes();
        self.sessions.insert(label.session);
        self.packs.push((label, sealing));
    }

    pub fn set_cursor(
        &mut self,
        source: SourceHash,
        session: SessionHash,
        sealed: Option<Vec<u8>>,
    ) {
        // Should a crash keep the packs and not the cursor, their labels say which source is affected.
        for (label, _) in self.packs.iter_mut().rev() {
            if label.session != session || label.source.is_some() {
                break;
            }
            label.source = Some(source);
        }
        self.bytes += sealed.as_ref().map_or(0, Vec::len);
        self.cursors.insert(CursorKey { source, session }, sealed);
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= COMMIT_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.packs.is_empty() && self.cursors.is_empty() && self.unlisted.is_empty()
    }
}

pub struct Committed {
    pub packs: Vec<(Location, Label)>,
    pub extent: Extent,
}

/// What a commit writes to.
pub struct Disk {
    files: PackFiles,
    pub database: Database,
}

impl Disk {
    /// The packs are synced before sled lists them, so sled never names what a power cut took.
    fn write(&mut self, batch: Batch, mut extent: Extent) -> Result<Committed> {
        let mut sealed = Vec::new();
        for (label, sealing) in batch.packs {
            sealed.push((label, sealing.wait()?));
        }
        let packs = self.files.append(extent.file, sealed)?;
        if let Some((last, _)) = packs.last() {
            extent.file = last.file;
        }
        extent.commits += 1;
        let mut changes = Changes::new(&extent)?;
        for (location, label) in &packs {
            changes.list(*location, label)?;
        }
        for location in batch.unlisted {
            changes.unlist(location);
        }
        for (key, sealed) in batch.cursors {
            changes.set_cursor(key, sealed);
        }
        self.database.commit(changes)?;
        Ok(Committed { packs, extent })
    }
}

/// Runs one commit at a time, while the caller goes on to gather the next.
pub struct Committer {
    disk: Arc<Mutex<Disk>>,
    running: Option<JoinHandle<Result<Committed>>>,
    /// The sessions that have a pack in the running commit.
    sessions: HashSet<SessionHash>,
    /// Events were numbered that are not known to be on the disk. If their commit fails, no later
    /// one may count them.
    has_unwritten_events: bool,
}

impl Committer {
    pub fn new(files: PackFiles, database: Database) -> Self {
        Self {
            disk: Arc::new(Mutex::new(Disk { files, database })),
            running: None,
            sessions: HashSet::new(),
            has_unwritten_events: false,
        }
    }

    /// Call [`Self::finish`] first.
    pub fn start(&mut self, mut batch: Batch, extent: Extent) -> Result<()> {
        ensure!(
            !self.has_unwritten_events,
            "An earlier write to the log failed."
        );
        self.has_unwritten_events = batch.has_new_events;
        self.sessions = std::mem::take(&mut batch.sessions);
        let disk = Arc::clone(&self.disk);
        let write = move || lock(&disk).write(batch, extent);
        self.running = Some(std::thread::Builder::new().spawn(write)?);
        Ok(())
    }

    /// Waits for the running commit. None if there is none.
    pub fn finish(&mut self) -> Result<Option<Committed>> {
        let Some(running) = self.running.take() else {
            return Ok(None);
        };
        self.sessions.clear();
        let committed = running
            .join()
            .map_err(|_| anyhow!("Writing the log crashed."))??;
        self.has_unwritten_events = false;
        Ok(Some(committed))
    }

    pub fn is_writing(&self, session: SessionHash) -> bool {
        self.sessions.contains(&session)
    }

    pub fn disk(&self) -> MutexGuard<'_, Disk> {
        lock(&self.disk)
    }
}

impl Drop for Committer {
    /// No write may outlast the writer lock.
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::warn!("{error:#}");
        }
    }
}
