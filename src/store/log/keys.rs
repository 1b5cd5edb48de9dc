//! Sessions' keys and tombstones, in checksummed slots, in two copies, outside sled.
//!
//! A tombstone is written over the key that it destroys, so one write does both. A slot only ever
//! moves forward through its states, so where the copies disagree the later state is right.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::seal::Key;
use crate::model::SessionHash;
use crate::platform::files;

/// It divides a disk sector, so no slot is ever half-written.
const SLOT_BYTES: usize = 64;
pub const COPIES: [&str; 2] = ["keys-a", "keys-b"];

/// A slot's number. Slots are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KeyId(pub u32);

/// How a pack names its key. A key file from another time may hold another key in the same slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyName {
    pub id: KeyId,
    pub fingerprint: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Neither copy holds it. It is never written over, so that a copy which comes back can fill it.
    Lost,
    Live(Key),
    /// Forgotten because the session `by` was, which may be itself. Until it is erased, the views may hold it.
    Forgotten {
        by: SessionHash,
        is_erased: bool,
    },
    /// A key that was replaced, or a tombstone that was lifted.
    Released,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    session: SessionHash,
    state: State,
}

impl Slot {
    const LOST: Self = Self {
        session: SessionHash(0),
        state: State::Lost,
    };

    fn stage(&self) -> u8 {
        match self.state {
            State::Lost => 0,
            State::Live(_) => 1,
            State::Forgotten {
                is_erased: false, ..
            } => 2,
            State::Forgotten {
                is_erased: true, ..
            } => 3,
            State::Released => 4,
        }
    }

    fn to_bytes(self) -> [u8; SLOT_BYTES] {
        let mut bytes = [0; SLOT_BYTES];
        bytes[0] = self.stage();
        bytes[8..16].copy_from_slice(&self.session.0.to_be_bytes());
        match self.state {
            State::Live(key) => bytes[16..48].copy_from_slice(&key.0),
            State::Forgotten { by, .. } => bytes[16..24].copy_from_slice(&by.0.to_be_bytes()),
            State::Lost | State::Released => {}
        }
        let checksum = crc32fast::hash(&bytes[..60]);
        bytes[60..].copy_from_slice(&checksum.to_be_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (content, checksum) = bytes.get(..SLOT_BYTES)?.split_last_chunk::<4>()?;
        let hash_at = |at: usize| {
            let bytes = content[at..].first_chunk()?;
            Some(SessionHash(u64::from_be_bytes(*bytes)))
        };
        if crc32fast::hash(content) != u32::from_be_bytes(*checksum) {
            return None;
        }
        let state = match content[0] {
            1 => State::Live(Key(*content[16..].first_chunk()?)),
            stage @ (2 | 3) => State::Forgotten {
                by: hash_at(16)?,
                is_erased: stage == 3,
            },
            4 => State::Released,
            _ => return None,
        };
        Some(Self {
            session: hash_at(8)?,
            state,
        })
    }
}

pub struct Keys {
    directory: PathBuf,
    slots: Vec<Slot>,
    newest: HashMap<SessionHash, KeyId>,
    unsynced: BTreeSet<KeyId>,
    /// Slots that could be read from one copy only.
    half_read: Vec<KeyId>,
}

impl Keys {
    /// Reads both copies without writing. What one lacks is mended at the next [`Self::sync`].
    pub fn load(directory: &Path) -> Result<Self> {
        let mut copies = Vec::new();
        for path in COPIES.map(|name| directory.join(name)) {
            copies.push(match std::fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                read => read.with_context(|| format!("Cannot read {}", path.display()))?,
            });
        }
        let mut keys = Self {
            directory: directory.to_owned(),
            slots: Vec::new(),
            newest: HashMap::new(),
            unsynced: BTreeSet::new(),
            half_read: Vec::new(),
        };
        let length = copies.iter().map(Vec::len).max().unwrap_or(0);
        for at in (0..length).step_by(SLOT_BYTES) {
            let versions: Vec<_> = copies
                .iter()
                .map(|copy| Slot::from_bytes(copy.get(at..)?))
                .collect();
            let Some(best) = versions.iter().flatten().copied().max_by_key(Slot::stage) else {
                keys.slots.push(Slot::LOST);
                continue;
            };
            let id = keys.push(best);
            if versions.iter().all(|version| *version == Some(best)) {
                keys.unsynced.remove(&id);
            } else if versions.contains(&None) {
                keys.half_read.push(id);
            }
        }
        keys.forget_returned();
        Ok(keys)
    }

    /// A key that was away when its session was forgotten is destroyed now that it is back.
    fn forget_returned(&mut self) {
        for (id, slot) in self.all() {
            if matches!(slot.state, State::Live(_))
                && let Some(State::Forgotten { by, .. }) = self.state(slot.session)
            {
                let is_erased = false;
                self.advance(id, State::Forgotten { by, is_erased });
            }
        }
    }

    pub fn slot_count(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Keeps new keys out of the first `count` slots, which were in use even if the files lack them.
    pub fn reserve(&mut self, count: u32) {
        if self.slot_count() < count {
            self.slots.resize(count as usize, Slot::LOST);
        }
    }

    /// How many of the first `count` slots neither copy holds. A crash may have cut off a later one.
    pub fn lost(&self, count: u32) -> u32 {
        let slots = self.slots.iter().take(count as usize);
        slots.filter(|slot| slot.state == State::Lost).count() as u32
    }

    /// How many of the first `count` slots only one copy holds.
    pub fn mended(&self, count: u32) -> usize {
        self.half_read.iter().filter(|id| id.0 < count).count()
    }

    /// Gives a session a new key for what is sealed from now on. The old one still opens.
    pub fn replace(&mut self, session: SessionHash) -> Result<(KeyId, Key)> {
        let key = Key::random()?;
        let state = State::Live(key);
        Ok((self.push(Slot { session, state }), key))
    }

    /// Destroys every key that has been replaced.
    pub fn release_replaced(&mut self) -> Result<()> {
        for (id, slot) in self.all() {
            if matches!(slot.state, State::Live(_)) && self.newest.get(&slot.session) != Some(&id) {
                self.advance(id, State::Released);
            }
        }
        self.sync()
    }

    pub fn get(&self, id: KeyId) -> Option<Key> {
        match self.slots.get(id.0 as usize)?.state {
            State::Live(key) => Some(key),
            _ => None,
        }
    }

    pub fn has(&self, name: KeyName) -> bool {
        self.get(name.id)
            .is_some_and(|key| key.name(name.id) == name)
    }

    /// The key that a session's events are sealed with from now on.
    pub fn of(&self, session: SessionHash) -> Option<(KeyId, Key)> {
        let id = *self.newest.get(&session)?;
        Some((id, self.get(id)?))
    }

    pub fn of_or_new(&mut self, session: SessionHash) -> Result<(KeyId, Key)> {
        match self.of(session) {
            Some(key) => Ok(key),
            None => self.replace(session),
        }
    }

    /// Each tombstone: its session, and whether the erasure is complete.
    pub fn tombstones(&self) -> impl Iterator<Item = (SessionHash, bool)> {
        self.slots.iter().filter_map(|slot| match slot.state {
            State::Forgotten { is_erased, .. } => Some((slot.session, is_erased)),
            _ => None,
        })
    }

    pub fn is_forgotten(&self, session: SessionHash) -> bool {
        matches!(self.state(session), Some(State::Forgotten { .. }))
    }

    pub fn is_being_erased(&self, session: SessionHash) -> bool {
        matches!(self.state(session), Some(State::Forgotten { is_erased, .. }) if !is_erased)
    }

    /// Destroys the sessions' keys and leaves tombstones. Each session comes with the one that it goes with.
    pub fn forget(&mut self, sessions: &HashMap<SessionHash, SessionHash>) -> Result<()> {
        let tombstone = |by: SessionHash| State::Forgotten {
            by,
            is_erased: false,
        };
        for (id, slot) in self.all() {
            if let Some(by) = sessions.get(&slot.session) {
                self.advance(id, tombstone(*by));
            }
        }
        for (&session, &by) in sessions {
            if !self.is_forgotten(session) {
                let state = tombstone(by);
                self.push(Slot { session, state });
            }
        }
        self.sync()
    }

    pub fn mark_erased(&mut self) -> Result<()> {
        for (id, slot) in self.all() {
            if let State::Forgotten { by, .. } = slot.state {
                let is_erased = true;
                self.advance(id, State::Forgotten { by, is_erased });
            }
        }
        self.sync()
    }

    /// Lifts the tombstone of `session` and of all that went with it. Gives those sessions.
    pub fn allow(&mut self, session: SessionHash) -> Result<HashSet<SessionHash>> {
        let mut lifted = HashSet::new();
        loop {
            let before = lifted.len();
            for (id, slot) in self.all() {
                if let State::Forgotten { by, .. } = slot.state
                    && (slot.session == session || lifted.contains(&by))
                {
                    lifted.insert(slot.session);
                    self.advance(id, State::Released);
                }
            }
            if lifted.len() == before {
                self.sync()?;
                return Ok(lifted);
            }
        }
    }

    /// Makes every change durable in the first copy, then in the second.
    pub fn sync(&mut self) -> Result<()> {
        if self.unsynced.is_empty() {
            return Ok(());
        }
        for path in COPIES.map(|name| self.directory.join(name)) {
            self.write_unsynced(&path)
                .with_context(|| format!("Cannot write {}", path.display()))?;
        }
        self.unsynced.clear();
        Ok(())
    }

    fn write_unsynced(&self, path: &Path) -> io::Result<()> {
        let is_new = !path.exists();
        let mut file = files::private().open(path)?;
        for id in &self.unsynced {
            file.seek(SeekFrom::Start(u64::from(id.0) * SLOT_BYTES as u64))?;
            file.write_all(&self.slots[id.0 as usize].to_bytes())?;
        }
        file.sync_data()?;
        if is_new {
            files::sync_dir(&self.directory)?;
        }
        Ok(())
    }

    /// The state of a session's newest slot.
    fn state(&self, session: SessionHash) -> Option<State> {
        let id = self.newest.get(&session)?;
        Some(self.slots[id.0 as usize].state)
    }

    /// A copy of the slots, to go through while changing them.
    fn all(&self) -> Vec<(KeyId, Slot)> {
        (0..).map(KeyId).zip(self.slots.iter().copied()).collect()
    }

    fn push(&mut self, slot: Slot) -> KeyId {
        let id = KeyId(self.slot_count());
        self.slots.push(slot);
        self.newest.insert(slot.session, id);
        self.unsynced.insert(id);
        id
    }

    /// Moves a slot to `state`, unless it is there or further already.
    fn advance(&mut self, id: KeyId, state: State) {
        let slot = &mut self.slots[id.0 as usize];
        let next = Slot { state, ..*slot };
        if next.stage() > slot.stage() {
            *slot = next;
            self.unsynced.insert(id);
        }
    }
}
