//! `damaged/<number>/`: what was found damaged, the views from before, and what it cost.
//!
//! deja never deletes such a folder. But its views are plain text, and may hold sessions that the
//! log has lost, so `forget` and newer redaction rules reach into them.

mod session;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::DataDir;
use super::index::{Generation, SESSION_ORDINAL, Tag, ViewWriter, are_intact};
use crate::model::{Session, SessionHash};
use crate::panics::contain;
use crate::platform::files::{self, Durability};
use crate::platform::json_file;

const REPORT: &str = "loss.json";
const KEYS: &str = "keys";
const PACKS: &str = "packs";

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Loss {
    pub lost_events: u64,
    /// Slots that neither copy of the keys holds.
    pub lost_keys: usize,
    /// Slots that one copy held.
    pub mended_keys: usize,
    /// A file of packs was absent or cut short, and so may yet be put back.
    #[serde(default)]
    pub is_file_missing: bool,
}

#[derive(Serialize, Deserialize)]
struct Report {
    #[serde(flatten)]
    loss: Loss,
    /// More may be lost than could be counted.
    #[serde(default)]
    is_uncertain: bool,
}

/// It is laid out as a data directory, so that its views can be opened.
pub struct Incident(pub DataDir);

impl Incident {
    /// Oldest first.
    pub fn all(data: &DataDir) -> Vec<Self> {
        let entries = fs::read_dir(data.damaged()).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.is_dir());
        paths.sort_unstable();
        paths.into_iter().map(DataDir::new).map(Self).collect()
    }

    pub fn create(data: &DataDir) -> Result<Self> {
        let mut number = 1;
        loop {
            let incident = Self(DataDir::new(data.damaged().join(format!("{number:04}"))));
            // One without a report was cut short, and is taken up again unless it already holds a log.
            if incident.read_report().is_none() && !incident.0.log().exists() {
                let path = incident.0.path();
                files::create_private_dir(path).with_context(|| {
                    format!(
                        "The log is damaged, and {} cannot be created",
                        path.display()
                    )
                })?;
                return Ok(incident);
            }
            number += 1;
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn generation(&self) -> Result<Generation> {
        Generation::current(&self.0).context("no generation of the views is current")
    }

    /// Copies the key files as they were found.
    pub fn keep_keys(&self, copies: &[PathBuf]) -> Result<()> {
        for copy in copies {
            if let Ok(bytes) = fs::read(copy)
                && let Some(name) = copy.file_name()
            {
                write(&self.path(KEYS).join(name), &bytes)?;
            }
        }
        Ok(())
    }

    /// Keeps a damaged part of a pack file, which a later rewrite of that file leaves out.
    pub fn keep_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write(&self.path(PACKS).join(name), bytes)
    }

    pub fn keep_sled(&self, sled: &Path) -> Result<()> {
        if sled.exists() {
            fs::rename(sled, self.0.log())
                .with_context(|| format!("Cannot move {}", sled.display()))?;
        }
        Ok(())
    }

    /// The views may hold what the log has lost. Without the last scan, every source is read again.
    pub fn keep_views(&self, data: &DataDir) -> Result<()> {
        files::remove(&data.scan())?;
        if data.views().exists() && !self.0.views().exists() {
            fs::rename(data.views(), self.0.views())?;
        } else {
            files::remove(&data.views())?;
        }
        Ok(())
    }

    /// Closes the incident. `is_complete` says that nothing can be lost beyond `loss`.
    pub fn report(&self, loss: Loss, is_complete: bool) -> Result<()> {
        let report = Report {
            loss,
            is_uncertain: !is_complete,
        };
        let path = self.path(REPORT);
        json_file::save(&path, &report, Durability::Synced)
            .with_context(|| format!("Cannot write {}", path.display()))
    }

    fn read_report(&self) -> Option<Report> {
        json_file::load(&self.path(REPORT))
    }

    #[cfg(test)]
    pub fn loss(&self) -> Option<Loss> {
        Some(self.read_report()?.loss)
    }

    /// Whether it is known that every event and every key is still there.
    pub fn lost_nothing(&self) -> bool {
        self.read_report()
            .is_some_and(|Report { loss, is_uncertain }| {
                !is_uncertain && loss.lost_events == 0 && loss.lost_keys == 0
            })
    }

    /// Whether what was lost may come back with a file of packs.
    pub fn awaits_file(&self) -> bool {
        self.read_report()
            .is_some_and(|report| report.loss.is_file_missing)
    }

    /// What the damage cost, in a sentence or three.
    pub fn describe(&self) -> String {
        let Some(Report { loss, is_uncertain }) = self.read_report() else {
            return "The log was damaged, and mending it was cut short.".into();
        };
        let events = match loss.lost_events {
            0 if is_uncertain => "an unknown number of events".into(),
            lost if is_uncertain => format!("at least {}", count(lost, "event")),
            lost => count(lost, "event"),
        };
        if loss.lost_keys > 0 {
            let slots = count(loss.lost_keys as u64, "key slot");
            format!(
                "{slots} damaged in both copies, which cost {events}. \
                 They come back if log/keys-a is put back from a backup. \
                 If one was a tombstone, its session may be indexed again."
            )
        } else if is_uncertain || loss.lost_events > 0 {
            format!("The log was damaged, and lost {events}.")
        } else if loss.mended_keys > 0 {
            let slots = count(loss.mended_keys as u64, "key slot");
            format!("{slots} damaged in one copy, and mended from the other. Nothing was lost.")
        } else {
            "The log was damaged. Every event was recovered.".into()
        }
    }

    /// The sessions in its views, whichever deja made them. An error means that some cannot be named.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let mut sessions = Vec::new();
        if !self.0.views().exists() {
            return Ok(sessions);
        }
        let mut unnamed = HashSet::new();
        let generation = self.generation()?;
        generation.read_stored(Some(SESSION_ORDINAL), |document| {
            unnamed.insert(document.session);
            sessions.extend(session::read(&document));
        })?;
        for session in &sessions {
            unnamed.remove(&session.id.hashed());
        }
        anyhow::ensure!(unnamed.is_empty(), "they are damaged");
        Ok(sessions)
    }

    /// Erases sessions. All but the views is sealed, so there it is enough that no key remains.
    pub fn erase(&self, sessions: &HashSet<SessionHash>) -> Result<()> {
        self.erase_from_views(|| Ok(sessions.iter().copied().map(Tag::of_session).collect()))
    }

    /// Erases every turn, command or edit that `holds_secret`, since views cannot be masked in place.
    pub fn scrub(&self, holds_secret: impl Fn(&[u8]) -> bool) -> Result<()> {
        self.erase_from_views(|| {
            let mut tags = HashSet::new();
            self.generation()?.read_stored(None, |document| {
                if !holds_secret(document.body) {
                    return;
                }
                // Without the document that names a session, `forget` could not find the rest.
                tags.insert(match document.ordinal {
                    SESSION_ORDINAL => Tag::of_session(document.session),
                    ordinal => Tag::of_unit(document.session, ordinal),
                });
            })?;
            Ok(tags)
        })
    }

    /// Views that are too damaged to erase from have to go whole.
    fn erase_from_views(&self, tags: impl FnOnce() -> Result<HashSet<Tag>>) -> Result<()> {
        files::remove(&self.path(KEYS))?;
        if !self.0.views().exists() {
            return Ok(());
        }
        let erase = || {
            let generation = self.generation()?;
            generation.remove_others()?;
            files::remove(&generation.folds())?;
            ViewWriter::open(generation)?.erase_tagged(&tags()?)
        };
        match contain(erase) {
            Some(Ok(_)) => Ok(()),
            // They are whole, so the fault is the disk's, and the next run tries again.
            Some(Err(error)) if are_intact(&self.0) => Err(error),
            _ => {
                tracing::warn!("removing the views in {}", self.0.path().display());
                Ok(files::remove(&self.0.views())?)
            }
        }
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    files::replace(path, bytes, Durability::Synced)
        .with_context(|| format!("Cannot write {}", path.display()))
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
