//! What a machine keeps between exchanges, so that each costs only what is new.
//!
//! It holds hashes, and nothing of any session. If it is lost, the machine takes a new folder of its
//! own, and compares all that the others hold with the log once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cipher::{Key, MachineId, Secret};
use super::folder::{FileId, Stamp};
use super::format::{Card, Mark, PartHeader, SharedId, Span, Tombstone};
use super::logbook::Extent;
use crate::model::{SessionHash, SessionId, Time};
use crate::platform::files::{self, Durability};
use crate::store::{DataDir, decode_checked, encode_checked};

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub machine: Option<MachineId>,
    /// Of the last card that this machine wrote.
    pub card_time: Time,
    /// A hash of the exclusions under which sessions were judged.
    pub exclusions: u64,
    /// The version of the redaction rules that this machine's files have been through.
    pub rules: u32,
    pub files: BTreeMap<FileId, Known>,
    /// By the hash that the session has in this machine's log.
    pub sessions: BTreeMap<SessionHash, Standing>,
    pub tombstones: BTreeSet<Tombstone>,
    /// The file of this machine's that holds exactly those.
    pub tombstones_file: Option<FileId>,
}

#[derive(Serialize, Deserialize)]
pub struct Known {
    pub stamp: Stamp,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Unreadable,
    Card(Card),
    Tombstones,
    Part(Part),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Part {
    pub span: Span,
    /// In this machine's log.
    pub session: SessionHash,
    pub fate: Fate,
}

/// What has become of a part here.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    New,
    /// Its header could be read, and its events could not.
    Unreadable,
    /// Whether it is excluded depends on this session, its parent, which has not come.
    Awaits(SessionHash),
    /// Excluded or forgotten here.
    Refused,
    InLog,
}

/// How one session of the log stands to the folder.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub id: SharedId,
    /// All of this has been put in the folder, by one machine or another.
    pub shared: Extent,
    /// What the log's session is, while it has just that extent.
    pub follows: Follows,
    /// The machine whose part was last taken.
    pub supplier: Option<MachineId>,
    /// This machine's parts. They hold the log's events from the first on.
    pub own: Vec<OwnPart>,
    pub is_excluded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Follows {
    /// The very events up to this mark, so that any which come next can be appended.
    Events(Mark),
    /// Their records under other numbers, so that only more records at the end can.
    Records(Mark),
    Nothing,
}

impl Default for Follows {
    fn default() -> Self {
        Self::Events(Mark::default())
    }
}

impl Follows {
    pub fn mark(self) -> Option<Mark> {
        match self {
            Self::Events(mark) | Self::Records(mark) => Some(mark),
            Self::Nothing => None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OwnPart {
    pub file: FileId,
    pub until: Extent,
    pub to: Mark,
    /// Before compression.
    pub bytes: usize,
    pub written: Time,
}

impl Standing {
    pub fn of(id: SharedId) -> Self {
        Self {
            id,
            ..Self::default()
        }
    }

    /// Takes it that the folder has nothing of the session.
    pub fn reset(&mut self) {
        *self = Self::of(self.id);
    }
}

impl Memory {
    fn path(data: &DataDir) -> PathBuf {
        data.sync().join("memory")
    }

    pub fn load(data: &DataDir) -> Self {
        load(Self::path(data))
    }

    pub fn save(&self, data: &DataDir) -> Result<()> {
        save(Self::path(data), self)
    }

    pub fn standing(&mut self, session: SessionHash) -> &mut Standing {
        self.sessions.entry(session).or_default()
    }

    pub fn part(&self, file: FileId) -> Option<Part> {
        match self.files.get(&file)?.content {
            Content::Part(part) => Some(part),
            _ => None,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (FileId, Part)> {
        self.files
            .iter()
            .filter_map(|(file, known)| match known.content {
                Content::Part(part) => Some((*file, part)),
                _ => None,
            })
    }

    pub fn files_by_session(&self) -> BTreeMap<SessionHash, Vec<FileId>> {
        let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (file, part) in self.parts() {
            files.entry(part.session).or_default().push(file);
        }
        files
    }

    pub fn set_fate(&mut self, file: FileId, fate: Fate) {
        if let Some(Content::Part(part)) = self.files.get_mut(&file).map(|it| &mut it.content) {
            part.fate = fate;
        }
    }

    /// Has the parts that `is_due` chooses looked at again.
    pub fn renew(&mut self, is_due: impl Fn(&Part) -> bool) {
        for known in self.files.values_mut() {
            if let Content::Part(part) = &mut known.content
                && is_due(part)
            {
                part.fate = Fate::New;
            }
        }
    }

    /// Has every session that was kept in or out judged again.
    pub fn drop_verdicts(&mut self) {
        self.renew(|part| matches!(part.fate, Fate::Refused | Fate::Awaits(_)));
        for standing in self.sessions.values_mut() {
            standing.is_excluded = false;
        }
    }

    /// The hash under which the log holds a part's session. It differs where an unrelated session
    /// has the id here.
    pub fn place(&mut self, header: &PartHeader) -> SessionHash {
        let id = header.span.session;
        let here = self.sessions.get(&id.hash).and_then(|it| it.id.origin);
        let is_namesake = here.is_some() && id.origin.is_some() && here != id.origin;
        let session = if is_namesake {
            apart(&header.id, id).hashed()
        } else {
            id.hash
        };
        self.sessions.entry(session).or_insert(Standing::of(id));
        session
    }
}

/// The id of another machine's session whose own id is taken here.
pub fn apart(id: &SessionId, shared: SharedId) -> SessionId {
    id.in_directory(&shared.origin.unwrap_or_default().to_string())
}

/// The keys that have been derived, since each takes a while. None stands for another passphrase.
#[derive(Default, Serialize, Deserialize)]
pub struct Keyring {
    secret: Option<Secret>,
    pub keys: BTreeMap<MachineId, Option<Key>>,
}

impl Keyring {
    pub fn path(data: &DataDir) -> PathBuf {
        data.sync().join("keys")
    }

    pub fn load(data: &DataDir, secret: Secret) -> Self {
        let mut kept: Self = load(Self::path(data));
        if kept.secret.replace(secret) != Some(secret) {
            kept.keys.clear();
        }
        kept
    }

    pub fn save(&self, data: &DataDir) -> Result<()> {
        save(Self::path(data), self)
    }

    pub fn of(&self, machine: MachineId) -> Option<Key> {
        self.keys.get(&machine).copied().flatten()
    }
}

fn load<T: DeserializeOwned + Default>(path: PathBuf) -> T {
    let bytes = fs::read(path).unwrap_or_default();
    decode_checked(&bytes).unwrap_or_default()
}

fn save(path: PathBuf, value: &impl Serialize) -> Result<()> {
    files::replace(&path, &encode_checked(value)?, Durability::Synced)
        .with_context(|| format!("Cannot write {}", path.display()))
}
