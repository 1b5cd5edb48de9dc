//! One type for each kind of id.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A stable 64-bit hash of several byte strings. It is stored, so it may never change.
pub fn digest(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let [a, b, c, d, e, f, g, h, ..] = *hasher.finalize().as_bytes();
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

/// Several times quicker than [`digest`], for what only the views hold.
pub fn quick_digest(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |hash, part| {
        xxhash_rust::xxh3::xxh3_64_with_seed(part, hash ^ part.len() as u64)
    })
}

/// `<agent>:<the agent's own id>`. It survives moves and rewrites of the transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(String);

fn directory_mark(directory: &str) -> String {
    format!("~{:08x}", digest(&[directory.as_bytes()]) as u32)
}

impl SessionId {
    pub fn new(agent: &str, local: &str) -> Self {
        Self(format!("{agent}:{local}"))
    }

    pub fn agent(&self) -> &str {
        self.0.split_once(':').map_or("", |(agent, _)| agent)
    }

    /// The id without the agent.
    pub fn local(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, local)| local)
    }

    /// The id of a session in `directory` whose own id an unrelated session has already.
    pub fn in_directory(&self, directory: &str) -> Self {
        Self(format!("{}{}", self.0, directory_mark(directory)))
    }

    /// The id that the agent knows a session in `directory` by.
    pub fn native(&self, directory: Option<&str>) -> &str {
        directory
            .and_then(|directory| self.local().strip_suffix(&directory_mark(directory)))
            .unwrap_or(self.local())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn hashed(&self) -> SessionHash {
        SessionHash(digest(&[self.0.as_bytes()]))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Stands for a session wherever its id must not be readable: log keys, key slots, tombstones.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct SessionHash(pub u64);

/// Stands for one file of one store. It changes when the file moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceHash(pub u64);

/// A position in the log. Events count from 1, so the default is the empty log.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Seq(pub u64);

impl Seq {
    pub const MAX: Self = Self(u64::MAX);

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// The main directory of a git repository (for all its worktrees), else a working directory. In the
/// log it is where that lay at the time. From a query it is the name that the project has now.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProjectId(String);

impl ProjectId {
    pub fn new(directory: &str) -> Self {
        Self(super::path::normalize(directory))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn hashed(&self) -> u64 {
        digest(&[self.0.as_bytes()])
    }
}

impl fmt::Display for ProjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
