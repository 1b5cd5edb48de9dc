//! `damaged/<number>/`: the files that were found damaged, the views from before, and what it cost.
//! deja never deletes such a folder. `forget` erases sessions from it too.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::DataDir;
use super::index::{Generation, ViewWriter};
use crate::model::SessionHash;
use crate::platform::files::{self, Durability};

const REPORT: &str = "loss.json";

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Loss {
    pub lost_events: u64,
    /// Slots that were damaged in both copies, and in one only.
    pub lost_keys: usize,
    pub mended_keys: usize,
}

/// It is laid out as a data directory, so that its views can be opened.
pub struct Incident(pub DataDir);

impl Incident {
    /// Oldest first.
    pub fn all(data: &DataDir) -> Vec<Self> {
        let entries = fs::read_dir(data.damaged()).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .collect();
        paths.sort_unstable();
        paths
            .into_iter()
            .map(|path| Self(DataDir::new(path)))
            .collect()
    }

    pub fn create(data: &DataDir) -> Result<Self> {
        let numbered =
            |number: u32| Self(DataDir::new(data.damaged().join(format!("{number:04}"))));
        // One without a report was cut short, and is taken up again unless it already holds a log.
        let is_free = |incident: &Self| incident.loss().is_none() && !incident.0.log().exists();
        let incident = (1..)
            .map(numbered)
            .find(is_free)
            .context("too many damaged logs")?;
        files::create_private_dir(&incident.keys()).with_context(|| {
            format!(
                "The log is damaged, and {} cannot be created",
                incident.keys().display()
            )
        })?;
        Ok(incident)
    }

    pub fn keys(&self) -> PathBuf {
        self.0.path().join("keys")
    }

    pub fn keep_sled(&self, sled: &Path) -> Result<()> {
        if sled.exists() {
            Ok(fs::rename(sled, self.0.log())?)
        } else {
            Ok(())
        }
    }

    /// The views may hold what the log has lost. Without the last scan, every source is read again.
    pub fn keep_views(&self, data: &DataDir) -> Result<()> {
        files::remove(&data.scan())?;
        if data.views().exists() && !self.0.views().exists() {
            Ok(fs::rename(data.views(), self.0.views())?)
        } else {
            Ok(files::remove(&data.views())?)
        }
    }

    pub fn report(&self, loss: &Loss) -> Result<()> {
        Ok(files::replace(
            &self.0.path().join(REPORT),
            &serde_json::to_vec(loss)?,
            Durability::Synced,
        )?)
    }

    pub fn loss(&self) -> Option<Loss> {
        serde_json::from_slice(&fs::read(self.0.path().join(REPORT)).ok()?).ok()
    }

    /// The kept log is sealed, so it is enough that no copy of a key remains. Views that are too
    /// damaged to erase from have to go whole.
    pub fn erase(&self, sessions: &HashSet<SessionHash>) -> Result<()> {
        files::remove(&self.keys())?;
        let erase = || {
            let generation = Generation::current(&self.0).context("no views")?;
            generation.remove_others()?;
            files::remove(&generation.folds())?;
            ViewWriter::open(generation)?.erase(sessions)
        };
        let is_erased = crate::panics::contain(erase).is_some_and(|erased| erased.is_ok());
        if is_erased {
            Ok(())
        } else {
            Ok(files::remove(&self.0.views())?)
        }
    }
}
