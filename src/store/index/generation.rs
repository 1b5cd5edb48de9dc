//! `views/<generation>/`, and the pointer that says which one readers use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::model::Seq;
use crate::platform::files::{self, Durability};
use crate::store::DataDir;

const POINTER: &str = "CURRENT";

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
        Ok(serde_json::from_str(
            meta.payload
                .as_deref()
                .context("the views were never committed")?,
        )?)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generation {
    views: PathBuf,
    name: String,
}

impl Generation {
    pub fn current(data: &DataDir) -> Option<Self> {
        let name = fs::read_to_string(data.views().join(POINTER)).ok()?;
        (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| Self {
            views: data.views(),
            name,
        })
    }

    /// An empty one that no reader sees yet. Its name was never used, even if `views/` was deleted.
    pub fn create(data: &DataDir) -> Result<Self> {
        let name = format!(
            "{:016x}",
            getrandom::u64().map_err(|error| anyhow::anyhow!("{error}"))?
        );
        let generation = Self {
            views: data.views(),
            name,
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
        Ok(files::replace(
            &self.views.join(POINTER),
            self.name.as_bytes(),
            Durability::Synced,
        )?)
    }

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
}

/// Whether every file of the current generation matches its checksum. It reads them all.
pub fn are_intact(data: &DataDir) -> bool {
    let check = || {
        let directory =
            tantivy::directory::MmapDirectory::open(Generation::current(data)?.path()).ok()?;
        Some(
            tantivy::Index::open(crate::store::index::read_only::ReadOnly(directory))
                .ok()?
                .validate_checksum()
                .ok()?
                .is_empty(),
        )
    };
    crate::panics::contain(check).flatten() == Some(true)
}
