//! Reading sessions back, also from several threads at once.

use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::layout::Pack;
use super::{Log, Outline};
use crate::model::{Event, Seq, SessionHash};
use crate::store::decode;

/// What a fold needs of the log.
pub trait Events {
    fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>>;
    fn read(&mut self, outline: &Outline) -> Result<Event>;
}

impl Events for Log {
    fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>> {
        Log::outline(self, session)
    }

    fn read(&mut self, outline: &Outline) -> Result<Event> {
        Log::read(self, outline)
    }
}

/// The rest of the pack last opened, newest first, since events are read in order.
#[derive(Default)]
pub(super) struct Unread(Pack);

impl Unread {
    pub fn new(mut pack: Pack) -> Self {
        pack.reverse();
        Self(pack)
    }

    pub fn has(&self, wanted: Seq) -> bool {
        self.0.iter().rev().any(|(seq, _)| *seq == wanted)
    }

    pub fn take(&mut self, wanted: Seq) -> Option<Event> {
        std::iter::from_fn(|| self.0.pop())
            .find(|(seq, _)| *seq == wanted)
            .map(|(_, event)| event)
    }
}

/// One thread's way into a shared log. It holds the lock to fetch a pack, and not to open it.
pub struct SharedReader<'a, 'log> {
    log: &'a Mutex<&'log mut Log>,
    unread: Unread,
}

impl<'a, 'log> SharedReader<'a, 'log> {
    pub fn new(log: &'a Mutex<&'log mut Log>) -> Self {
        Self {
            log,
            unread: Unread::default(),
        }
    }

    pub fn lock(&self) -> MutexGuard<'a, &'log mut Log> {
        crate::panics::lock(self.log)
    }

    fn open(&self, pack: Seq) -> Result<Pack> {
        let mut log = self.lock();
        let sealed = log.tables.sealed_pack(pack)?;
        let key = log.keys.for_sealed(&sealed)?;
        drop(log);
        decode(&key.open(&sealed)?)
    }
}

impl Events for SharedReader<'_, '_> {
    fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>> {
        self.lock().outline(session)
    }

    fn read(&mut self, outline: &Outline) -> Result<Event> {
        if !self.unread.has(outline.seq) {
            self.unread = Unread::new(self.open(outline.pack).unwrap_or_default());
        }
        // The log's own read names the failure, and notes damage.
        self.unread
            .take(outline.seq)
            .map_or_else(|| self.lock().read(outline), Ok)
    }
}
