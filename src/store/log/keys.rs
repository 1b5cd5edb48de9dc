//! Sessions' keys and tombstones, in checksummed slots, in two copies, outside sled.
//!
//! A tombstone is written over the key that it destroys, so one write does both. A slot only ever
//! moves forward through its states, so where the copies disagree the later state is right.

use std::collections::{BTreeSet, HashMap};
use std::io::{ErrorKind, Seek, SeekFrom, Write};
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Neither copy can be read.
    Damaged,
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
    fn stage(&self) -> u8 {
        match self.state {
            State::Damaged => 0,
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
            State::Damaged | State::Released => {}
        }
        let checksum = crc32fast::hash(&bytes[..60]);
        bytes[60..].copy_from_slice(&checksum.to_be_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (content, checksum) = bytes.get(..SLOT_BYTES)?.split_last_chunk::<4>()?;
        let hash_at = |at: usize| {
            Some(SessionHash(u64::from_be_bytes(
                *content[at..].first_chunk()?,
            )))
        };
        let state = match content[0] {
            _ if crc32fast::hash(content) != u32::from_be_bytes(*checksum) => return None,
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
        for at in (0..copies.iter().map(Vec::len).max().unwrap_or(0)).step_by(SLOT_BYTES) {
            let versions: Vec<_> = copies
                .iter()
                .map(|copy| Slot::from_bytes(copy.get(at..)?))
                .collect();
            let best = versions.iter().flatten().copied().max_by_key(Slot::stage);
            let id = keys.push(best.unwrap_or(Slot {
                session: SessionHash::default(),
                state: State::Damaged,
            }));
            if versions.iter().all(|version| *version == best) {
                keys.unsynced.remove(&id);
            } else if versions.contains(&None) {
                keys.half_read.push(id);
            }
        }
        Ok(keys)
    }

    pub fn slots(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Of the first `synced` slots, how many are damaged in one copy, and how many in both. A later
    /// one may merely have been cut off by a crash.
    pub fn flaws(&self, synced: u32) -> (usize, usize) {
        let whole = self
            .slots
            .iter()
            .take(synced as usize)
            .filter(|slot| slot.state != State::Damaged)
            .count();
        (
            self.half_read.iter().filter(|id| id.0 < synced).count(),
            synced as usize - whole,
        )
    }

    /// Gives up on the slots that are lost, so that their numbers are never used again.
    pub fn release_lost(&mut self, synced: u32) {
        while self.slots() < synced {
            self.push(Slot {
                session: SessionHash::default(),
                state: State::Damaged,
            });
        }
        self.advance(|_, slot| (slot.state == State::Damaged).then_some(State::Released));
    }

    /// Gives a session a new key for what is sealed from now on. The old one still opens.
    pub fn replace(&mut self, session: SessionHash) -> Result<(KeyId, Key)> {
        let key = Key::random()?;
        Ok((
            self.push(Slot {
                session,
                state: State::Live(key),
            }),
            key,
        ))
    }

    /// Destroys every key that has been replaced.
    pub fn release_replaced(&mut self) -> Result<()> {
        let newest = self.newest.clone();
        let is_replaced = |id, slot: &Slot| {
            matches!(slot.state, State::Live(_)) && newest.get(&slot.session) != Some(&id)
        };
        self.advance(|id, slot| is_replaced(id, slot).then_some(State::Released));
        self.sync()
    }

    pub fn get(&self, id: KeyId) -> Option<Key> {
        if let State::Live(key) = self.slots.get(id.0 as usize)?.state {
            Some(key)
        } else {
            None
        }
    }

    pub fn of(&self, session: SessionHash) -> Option<(KeyId, Key)> {
        let id = *self.newest.get(&session)?;
        Some((id, self.get(id)?))
    }

    pub fn of_or_new(&mut self, session: SessionHash) -> Result<(KeyId, Key)> {
        self.of(session).map_or_else(|| self.replace(session), Ok)
    }

    /// Each tombstone: its session, and whether the erasure is complete.
    pub fn tombstones(&self) -> impl Iterator<Item = (SessionHash, bool)> {
        self.slots.iter().filter_map(|slot| match slot.state {
            State::Forgotten { is_erased, .. } => Some((slot.session, is_erased)),
            _ => None,
        })
    }

    /// Destroys the sessions' keys and leaves tombstones. Each session comes with the one that it goes with.
    pub fn forget(&mut self, sessions: &HashMap<SessionHash, SessionHash>) -> Result<()> {
        let tombstone = |by: &SessionHash| State::Forgotten {
            by: *by,
            is_erased: false,
        };
        self.advance(|_, slot| {
            sessions
                .get(&slot.session)
                .filter(|_| matches!(slot.state, State::Live(_)))
                .map(tombstone)
        });
        for (session, by) in sessions {
            let newest = self
                .newest
                .get(session)
                .map(|id| self.slots[id.0 as usize].state);
            if matches!(newest, None | Some(State::Released)) {
                self.push(Slot {
                    session: *session,
                    state: tombstone(by),
                });
            }
        }
        self.sync()
    }

    pub fn mark_erased(&mut self) -> Result<()> {
        self.advance(|_, slot| match slot.state {
            State::Forgotten {
                by,
                is_erased: false,
            } => Some(State::Forgotten {
                by,
                is_erased: true,
            }),
            _ => None,
        });
        self.sync()
    }

    /// Lifts the tombstone of `session` and of all that went with it. Gives their number.
    pub fn allow(&mut self, session: SessionHash) -> Result<usize> {
        let mut lifted = BTreeSet::new();
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, lifted.len()) != lifted.len() {
            self.advance(|_, slot| {
                let State::Forgotten { by, .. } = slot.state else {
                    return None;
                };
                (slot.session == session || lifted.contains(&by))
                    .then(|| lifted.insert(slot.session))
                    .map(|_| State::Released)
            });
        }
        self.sync().map(|()| count)
    }

    /// Makes every change durable in the first copy, then in the second.
    pub fn sync(&mut self) -> Result<()> {
        if self.unsynced.is_empty() {
            return Ok(());
        }
        for path in COPIES.map(|name| self.directory.join(name)) {
            let write = || {
                let is_new = !path.exists();
                let mut file = files::private().open(&path)?;
                for id in &self.unsynced {
                    file.seek(SeekFrom::Start(u64::from(id.0) * SLOT_BYTES as u64))?;
                    file.write_all(&self.slots[id.0 as usize].to_bytes())?;
                }
                file.sync_data()?;
                if is_new {
                    files::sync_dir(&self.directory)
                } else {
                    Ok(())
                }
            };
            write().with_context(|| format!("Cannot write {}", path.display()))?;
        }
        self.unsynced.clear();
        Ok(())
    }

    fn push(&mut self, slot: Slot) -> KeyId {
        let id = KeyId(self.slots.len() as u32);
        self.slots.push(slot);
        self.newest.insert(slot.session, id);
        self.unsynced.insert(id);
        id
    }

    fn advance(&mut self, mut next: impl FnMut(KeyId, &Slot) -> Option<State>) {
        for (id, slot) in (0..).zip(&mut self.slots) {
            if let Some(state) = next(KeyId(id), slot) {
                slot.state = state;
                self.unsynced.insert(KeyId(id));
            }
        }
    }
}
