//! Reading sessions back, also from several threads at once.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::packs::{Location, PackFiles};
use super::seal::Key;
use super::{Damaged, Log, Outline, Pack};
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

impl Log {
    pub fn read(&mut self, outline: &Outline) -> Result<Event> {
        let mut open_pack = std::mem::take(&mut self.open_pack);
        let event = open_pack.read(outline, || self.pack_reader(outline.pack)?.open());
        self.open_pack = open_pack;
        self.noting_damage(event)
    }

    pub(super) fn files(&self) -> PackFiles {
        PackFiles::of(&self.directory)
    }

    pub(super) fn pack_reader(&self, location: Location) -> Result<PackReader> {
        let label = self.catalog.packs.get(&location);
        let Some(key) = label.and_then(|label| self.keys.get(label.key.id)) else {
            anyhow::bail!("The session was forgotten or rewritten while it was being read.");
        };
        Ok(PackReader {
            files: self.files(),
            location,
            key,
        })
    }
}

/// All that opening one pack takes, so that it needs no lock on the log.
pub(super) struct PackReader {
    files: PackFiles,
    location: Location,
    key: Key,
}

impl PackReader {
    pub fn open(self) -> Result<Pack> {
        let sealed = self.files.read(self.location)?;
        let pack = self.key.open(&sealed).and_then(|plain| decode(&plain));
        pack.map_err(|error| Damaged(format!("a pack cannot be read, as {error}")).into())
    }
}

/// The rest of the pack last opened, since events are read in order.
#[derive(Default)]
pub(super) struct OpenPack {
    location: Option<Location>,
    unread: VecDeque<(Seq, Event)>,
}

impl OpenPack {
    fn read(&mut self, outline: &Outline, open: impl FnOnce() -> Result<Pack>) -> Result<Event> {
        let is_ahead = self
            .unread
            .front()
            .is_some_and(|(seq, _)| *seq <= outline.seq);
        if self.location != Some(outline.pack) || !is_ahead {
            self.unread = open()?.into();
            self.location = Some(outline.pack);
        }
        while let Some((seq, event)) = self.unread.pop_front() {
            if seq == outline.seq {
                return Ok(outline.repaired(event));
            }
        }
        Err(Damaged(format!("event {} is missing", outline.seq.0)).into())
    }
}

/// One thread's way into a shared log. It holds the lock to find a pack, and not to open it.
pub struct SharedReader<'a, 'log> {
    log: &'a Mutex<&'log mut Log>,
    open_pack: OpenPack,
}

impl<'a, 'log> SharedReader<'a, 'log> {
    pub fn new(log: &'a Mutex<&'log mut Log>) -> Self {
        Self {
            log,
            open_pack: OpenPack::default(),
        }
    }

    pub fn lock(&self) -> MutexGuard<'a, &'log mut Log> {
        crate::panics::lock(self.log)
    }
}

impl Events for SharedReader<'_, '_> {
    fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>> {
        self.lock().outline(session)
    }

    fn read(&mut self, outline: &Outline) -> Result<Event> {
        let event = self.open_pack.read(outline, || {
            let reader = crate::panics::lock(self.log).pack_reader(outline.pack)?;
            reader.open()
        });
        event.or_else(|error| self.lock().noting_damage(Err(error)))
    }
}
