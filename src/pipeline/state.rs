//! The small files under `state/` by which any process sees where indexing stands, without the log.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::context::Context;
use crate::ingest::{RootName, Source, Stamp};
use crate::model::{SourceHash, Time, digest};
use crate::platform::files::{self, Durability};
use crate::platform::json_file;
use crate::query::view;
use crate::store::{DataDir, decode_checked, encode_checked};

/// Every source as it was when last read. It holds hashes only, and is saved after the log.
#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    /// Of the code and settings under which the sources were read. Under others, all are looked at again.
    basis: u64,
    pub sources: FxHashMap<SourceHash, Seen>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub stamp: Stamp,
    /// Of its root's name, to tell a deleted file from a root that is out of sight.
    pub root: u64,
    pub has_failed: bool,
}

impl Scan {
    pub fn load(context: &Context) -> Self {
        let basis = digest(&[
            view::version().as_bytes(),
            context.settings.exclude.join("\n").as_bytes(),
        ]);
        match Self::read(&context.data) {
            Some(saved) if saved.basis == basis => saved,
            _ => Self {
                basis,
                ..Self::default()
            },
        }
    }

    fn read(data: &DataDir) -> Option<Self> {
        // Without a log, nothing that was read is there any more.
        if !data.log().exists() {
            return None;
        }
        decode_checked(&fs::read(data.scan()).ok()?)
    }

    pub fn save(&self, data: &DataDir) -> Result<()> {
        files::replace(&data.scan(), &encode_checked(self)?, Durability::BestEffort)?;
        Ok(())
    }

    /// Makes the next pass look at every source again.
    pub fn reset(&mut self, data: &DataDir) -> Result<()> {
        self.sources.clear();
        Ok(files::remove(&data.scan())?)
    }

    pub fn has_read(&self, source: &Source) -> bool {
        self.has_stamp(source.hash, source.stamp)
    }

    pub fn has_failed(&self, source: &Source) -> bool {
        let seen = self.sources.get(&source.hash);
        seen.is_some_and(|seen| seen.has_failed)
    }

    pub fn has_stamp(&self, source: SourceHash, stamp: Stamp) -> bool {
        self.sources
            .get(&source)
            .is_some_and(|seen| seen.stamp == stamp)
    }
}

/// A JSON file that the writer keeps for other processes. One that is missing or damaged reads as the default.
pub trait Shared: Default + Clone + PartialEq + Serialize + DeserializeOwned {
    fn path(data: &DataDir) -> PathBuf;

    fn load(data: &DataDir) -> Self {
        json_file::load(&Self::path(data)).unwrap_or_default()
    }

    fn save(&self, data: &DataDir) -> Result<()> {
        json_file::save(&Self::path(data), self, Durability::BestEffort)?;
        Ok(())
    }

    /// Writes only if `change` changes something.
    fn update(data: &DataDir, change: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::load(data);
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            after.save(data)?;
        }
        Ok(())
    }
}

/// Every root that was ever seen, since a variable may be set in one shell only.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Remembered(pub BTreeSet<RootName>);

impl Shared for Remembered {
    fn path(data: &DataDir) -> PathBuf {
        data.state().join("roots.json")
    }
}

/// The directories in which sessions ran, for the agents that keep their store inside a project.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Directories(pub BTreeSet<PathBuf>);

impl Shared for Directories {
    fn path(data: &DataDir) -> PathBuf {
        data.traces().join("directories.json")
    }
}

/// How far a long pass has come, in bytes of transcripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    /// Nothing had been indexed when it began.
    pub is_first: bool,
}

impl Shared for Progress {
    fn path(data: &DataDir) -> PathBuf {
        data.state().join("progress.json")
    }
}

/// What is going wrong, for `status` and `doctor`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexerErrors {
    pub sources: Vec<SourceFailure>,
    /// Why the indexer last failed as a whole.
    pub indexer: Option<(Time, String)>,
    /// The system gives no more file watches, so changes are polled for.
    pub is_polling: bool,
}

/// A source that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFailure {
    pub path: String,
    pub reason: String,
    /// The agent has changed its format.
    #[serde(default)]
    pub is_format_drift: bool,
}

impl Shared for IndexerErrors {
    fn path(data: &DataDir) -> PathBuf {
        data.traces().join("troubles.json")
    }
}
