//! Making `forget` and `forget --allow` travel.
//!
//! Each machine passes on every tombstone that it knows of. A session is forgotten for as long as
//! one of its tombstones is not lifted, so the order in which they arrive does not matter.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::exchange::Exchange;
use super::folder::FileId;
use super::format::{Header, SharedId, Tombstone};
use super::memory::{Content, Fate, Memory, Standing};
use crate::model::SessionHash;
use crate::pipeline::request::Request;
use crate::platform::files::{self, Durability};
use crate::platform::json_file;
use crate::store::{DataDir, random};

fn allowed_path(data: &DataDir) -> PathBuf {
    data.sync().join("allowed.json")
}

/// Keeps the sessions for the next exchange. That a tombstone is gone would not tell it: the log may
/// have been restored from a backup.
pub fn note_allowed(data: &DataDir, sessions: &HashSet<SessionHash>) -> Result<()> {
    if data.sync().exists() {
        let path = allowed_path(data);
        let mut allowed: BTreeSet<SessionHash> = json_file::load(&path).unwrap_or_default();
        allowed.extend(sessions);
        json_file::save(&path, &allowed, Durability::Synced)?;
    }
    Ok(())
}

impl Memory {
    fn forgotten(&self) -> HashSet<SharedId> {
        let standing = self.tombstones.iter().filter(|it| !it.is_lifted);
        standing.map(|tombstone| tombstone.session).collect()
    }

    fn learn(&mut self, tombstone: Tombstone) {
        let with = |is_lifted| Tombstone {
            is_lifted,
            ..tombstone
        };
        if self.tombstones.contains(&with(true)) || !self.tombstones.insert(tombstone) {
            return;
        }
        if tombstone.is_lifted {
            self.tombstones.remove(&with(false));
        }
        self.tombstones_file = None;
    }

    fn id_of(&mut self, session: SessionHash) -> SharedId {
        let id = SharedId {
            hash: session,
            origin: None,
        };
        self.sessions.entry(session).or_insert(Standing::of(id)).id
    }

    /// The sessions of this machine's log that tombstones are about. An id that agents use more
    /// than once stands only for the very session that was forgotten.
    fn here(&self, forgotten: &HashSet<SharedId>) -> BTreeSet<SessionHash> {
        let standings = self.sessions.iter();
        let known = standings.filter(|(_, standing)| forgotten.contains(&standing.id));
        let unknown = forgotten
            .iter()
            .filter(|id| id.origin.is_none() && !self.sessions.contains_key(&id.hash));
        let known = known.map(|(session, _)| *session);
        known.chain(unknown.map(|id| id.hash)).collect()
    }
}

impl Exchange<'_> {
    /// Joins this machine's tombstones with those that have `arrived`, and brings the log in line.
    pub fn settle_tombstones(&mut self, arrived: Vec<Tombstone>) -> Result<()> {
        let before = self.memory.tombstones.clone();
        let mut erased = self.learn_own_tombstones()?;
        for tombstone in arrived {
            self.memory.learn(tombstone);
        }
        if (self.memory.tombstones.difference(&before)).any(|new| new.is_lifted) {
            self.memory.drop_verdicts();
        }

        let forgotten = self.memory.here(&self.memory.forgotten());
        let allowed: Vec<_> = erased.difference(&forgotten).copied().collect();
        if !allowed.is_empty() {
            erased = self.line.ask(move |indexer| {
                for session in allowed {
                    indexer.allow(session)?;
                }
                indexer.write(|writer| Ok(writer.forgotten().into_iter().collect()))
            })?;
        }
        let due: Vec<_> = forgotten.difference(&erased).copied().collect();
        if !due.is_empty() {
            let request = Request::Forget(due);
            self.line
                .ask(move |indexer| indexer.handle(&request, &|_| {}))?;
            // Sub-agents and copies that only this machine had went with them.
            erased = self.learn_own_tombstones()?;
        }
        for session in erased {
            self.done.forgotten += usize::from(self.logged.remove(&session).is_some());
            self.memory.standing(session).reset();
        }
        for file in self.forgotten_files() {
            self.memory.set_fate(file, Fate::Refused);
        }
        Ok(())
    }

    /// Takes in what was forgotten and allowed here. Gives all that is forgotten in the log.
    fn learn_own_tombstones(&mut self) -> Result<BTreeSet<SessionHash>> {
        let path = allowed_path(&self.context.data);
        let (allowed, erased) = self.line.write(move |writer| {
            let allowed: Vec<SessionHash> = json_file::load(&path).unwrap_or_default();
            files::remove(&path)?;
            Ok((allowed, BTreeSet::from_iter(writer.forgotten())))
        })?;
        if !allowed.is_empty() {
            let ids = allowed.iter().map(|session| self.memory.id_of(*session));
            let ids: HashSet<_> = ids.collect();
            for mut tombstone in self.memory.tombstones.clone() {
                tombstone.is_lifted |= ids.contains(&tombstone.session);
                self.memory.learn(tombstone);
            }
        }
        let known = self.memory.forgotten();
        for session in &erased {
            let session = self.memory.id_of(*session);
            if !known.contains(&session) {
                self.memory.learn(Tombstone {
                    session,
                    act: random()?,
                    is_lifted: false,
                });
            }
        }
        Ok(erased)
    }

    pub fn send_tombstones(&mut self) -> Result<()> {
        let mut earlier = self.own_files(|content| matches!(content, Content::Tombstones));
        let current = self.memory.tombstones_file;
        if !self.memory.tombstones.is_empty() && current.is_none_or(|it| !earlier.contains(&it)) {
            let tombstones = Vec::from_iter(self.memory.tombstones.iter().copied());
            let file = self.write(&Header::Tombstones, &tombstones, Content::Tombstones)?;
            self.memory.tombstones_file = Some(file);
        }
        earlier.retain(|file| Some(*file) != self.memory.tombstones_file);
        earlier.into_iter().try_for_each(|file| self.remove(file))
    }

    fn forgotten_files(&self) -> Vec<FileId> {
        let forgotten = self.memory.forgotten();
        let parts = self.memory.parts();
        let parts = parts.filter(|(_, part)| forgotten.contains(&part.span.session));
        parts.map(|(file, _)| file).collect()
    }

    /// Removes forgotten sessions from the folder, whoever wrote them: their machine may never come
    /// back. Files never change, so removing one makes no conflict.
    pub fn clear_forgotten(&mut self) -> Result<()> {
        let mut cleared = Ok(());
        for file in self.forgotten_files() {
            cleared = cleared.and(self.remove(file));
        }
        cleared
    }
}
