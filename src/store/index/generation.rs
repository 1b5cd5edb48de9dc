//! `views/<generation>/`, and the pointer that says which one readers use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::schema::Value;
use tantivy::{Index, SegmentReader, TantivyDocument};

use super::read_only::ReadOnly;
use crate::model::{Seq, SessionHash, Time};
use crate::panics::contain;
use crate::platform::files::{self, Durability};
use crate::store::DataDir;

const POINTER: &str = "CURRENT";
/// While this file exists, the next writer builds the views anew.
const STALE: &str = "STALE";

/// A commit's payload, so that it advances with the documents in one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Every event up to here is applied, and none after.
    pub applied: Seq,
    /// Of the code that made the documents.
    pub version: String,
}

impl Position {
    pub(super) fn of(meta: &tantivy::IndexMeta) -> Result<Self> {
        let payload = meta.payload.as_deref();
        let payload = payload.context("the views were never committed")?;
        Ok(serde_json::from_str(payload)?)
    }
}

/// What the documents of every version have in common.
pub struct Stored<'a> {
    pub session: SessionHash,
    pub ordinal: u32,
    pub time: Time,
    pub body: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generation {
    views: PathBuf,
    name: String,
}

impl Generation {
    pub fn current(data: &DataDir) -> Option<Self> {
        let name = fs::read_to_string(data.views().join(POINTER)).ok()?;
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }
        let views = data.views();
        Some(Self { views, name })
    }

    /// Notes that events have come or changed behind the views' position. Readers go on using them.
    pub fn mark_stale(data: &DataDir) -> Result<()> {
        let path = data.views().join(STALE);
        files::replace(&path, b"", Durability::Synced)
            .with_context(|| format!("Cannot write {}", path.display()))
    }

    /// The mark goes with [`Self::remove_others`], once a new generation is published.
    pub fn is_stale(data: &DataDir) -> bool {
        data.views().join(STALE).exists()
    }

    /// An empty one that no reader sees yet. Its name was never used, even if `views/` was deleted.
    pub fn create(data: &DataDir) -> Result<Self> {
        let number = getrandom::u64().map_err(|error| anyhow!("{error}"))?;
        let generation = Self {
            views: data.views(),
            name: format!("{number:016x}"),
        };
        files::create_private_dir(&generation.path())
            .with_context(|| format!("Cannot create {}", generation.path().display()))?;
        Ok(generation)
    }

    pub fn path(&self) -> PathBuf {
        self.views.join(&self.name)
    }

    /// Where the saved folds of large sessions are.
    pub fn folds(&self) -> PathBuf {
        self.path().join("folds")
    }

    pub fn publish(&self) -> Result<()> {
        let path = self.views.join(POINTER);
        files::replace(&path, self.name.as_bytes(), Durability::Synced)
            .with_context(|| format!("Cannot write {}", path.display()))
    }

    /// Removes all in `views/` but this generation and the pointer.
    pub fn remove_others(&self) -> Result<()> {
        for entry in fs::read_dir(&self.views)? {
            let entry = entry?;
            if entry.file_name() != POINTER && entry.file_name() != *self.name {
                files::remove(&entry.path())
                    .with_context(|| format!("Cannot remove {}", entry.path().display()))?;
            }
        }
        Ok(())
    }

    /// Calls `visit` with each document that has a body, or only with those of one ordinal. It looks
    /// fields up by name, so it reads the views of other versions too.
    pub fn read_stored(
        &self,
        only_ordinal: Option<u32>,
        mut visit: impl FnMut(Stored<'_>),
    ) -> Result<()> {
        let read = || {
            let index = self.open_read_only()?;
            let body = index.schema().get_field("body")?;
            for segment in index.searchable_segments()? {
                let reader = SegmentReader::open(&segment)?;
                let sessions = reader.fast_fields().u64("session")?;
                let ordinals = reader.fast_fields().u64("ordinal")?;
                let times = reader.fast_fields().u64("time")?;
                let store = reader.get_store_reader(1)?;
                for doc in reader.doc_ids_alive() {
                    let ordinal = ordinals.first(doc).unwrap_or_default() as u32;
                    if only_ordinal.is_some_and(|only| only != ordinal) {
                        continue;
                    }
                    let document: TantivyDocument = store.get(doc)?;
                    if let Some(body) = document.get_first(body).and_then(|body| body.as_bytes()) {
                        visit(Stored {
                            session: SessionHash(sessions.first(doc).unwrap_or_default()),
                            ordinal,
                            time: Time(times.first(doc).unwrap_or_default() as i64),
                            body,
                        });
                    }
                }
            }
            Ok(())
        };
        contain(read).unwrap_or_else(|| Err(anyhow!("they are damaged")))
    }

    fn open_read_only(&self) -> Result<Index> {
        Ok(Index::open(ReadOnly(MmapDirectory::open(self.path())?))?)
    }
}

/// Whether every file of the current generation matches its checksum. It reads them all.
pub fn are_intact(data: &DataDir) -> bool {
    let damaged_files = || {
        let index = Generation::current(data)?.open_read_only().ok()?;
        index.validate_checksum().ok()
    };
    contain(damaged_files)
        .flatten()
        .is_some_and(|files| files.is_empty())
}
