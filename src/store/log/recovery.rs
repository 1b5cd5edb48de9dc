//! Opening the log with care: sled cuts a damaged file short without a word, so it is copied aside
//! first whenever it is not exactly as it was closed.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::guard::{Condition, Guard};
use super::tables::Tables;
use super::{Damaged, Keys, Log, SLED, keys, rewrite, salvage};
use crate::model::Seq;
use crate::platform::files;
use crate::store::DataDir;
use crate::store::damage::{Incident, Loss};

const ASIDE: &str = "aside";

impl Log {
    /// The caller holds the writer lock. `rules` is the version of the redaction rules, for a new log.
    pub fn open(data: &DataDir, rules: u32) -> Result<Self> {
        let directory = data.log();
        let (sled, aside) = (directory.join(SLED), directory.join(ASIDE));
        files::create_private_dir(&directory)
            .with_context(|| format!("Cannot create {}", directory.display()))?;
        let guard = Guard::load(&directory)?;
        rewrite::finish_switch(&directory)?;
        let guard = guard.unwrap_or_else(|| Guard::new(if sled.exists() { 0 } else { rules }));
        let mut keys = Keys::load(&directory)?;
        let (mended_keys, lost_keys) = keys.flaws(guard.key_slots);
        keys.release_lost(guard.key_slots);
        let was_closed = matches!(guard.condition, Condition::Closed { .. });
        let is_as_closed = was_closed && guard.condition == Condition::closed_now(&directory);
        let mut is_damaged = guard.condition == Condition::Damaged || lost_keys > 0;
        if !is_as_closed && !is_damaged && sled.exists() && !aside.exists() {
            // After a plain crash no damage is expected, and a full disk must not lock the log for good.
            copy_aside(&sled, &aside)
                .or_else(|error| if was_closed { Err(error) } else { Ok(()) })?;
        }
        let mut tables = None;
        if !is_damaged {
            match open_checked(&sled, &keys, &guard, was_closed && !is_as_closed) {
                Err(error) if error.is::<Damaged>() => is_damaged = true,
                opened => tables = Some(opened?),
            }
        }
        if is_damaged || mended_keys > 0 {
            let incident = Incident::create(data)?;
            keys::COPIES
                .iter()
                .for_each(|name| _ = fs::copy(directory.join(name), incident.keys().join(name)));

            let mut loss = Loss {
                mended_keys,
                lost_keys,
                lost_events: 0,
            };
            if is_damaged {
                Guard {
                    condition: Condition::Damaged,
                    ..guard
                }
                .save(&directory)?;
                let events =
                    salvage::rebuild(&directory, &[&aside, &sled], &mut keys, guard.extent.head)?;
                loss.lost_events = guard.extent.events.saturating_sub(events);
                incident.keep_views(data)?;
                incident.keep_sled(if aside.exists() { &aside } else { &sled })?;
                rewrite::switch(&directory)?;
            }
            incident.report(&loss)?;
        }
        let tables = tables.map_or_else(|| Tables::open(sled), Ok)?;
        files::remove(&aside)?;
        keys.sync()?;
        let mut log = Self {
            directory,
            keys,
            tables,
            guard,
            unread: Default::default(),
            was_salvaged: is_damaged,
        };
        log.save_guard(Condition::Open).map(|()| log)
    }

    /// Reads every event. Gives their number.
    pub fn verify(&mut self) -> Result<u64> {
        self.commit()?;
        self.guarded(|log| verify(&mut log.tables, &log.keys))
    }
}

fn open_checked(sled: &Path, keys: &Keys, guard: &Guard, reads_all: bool) -> Result<Tables> {
    let mut tables = Tables::open(sled.to_owned())?;
    if tables.extent.head < guard.extent.head {
        return Err(Damaged(format!(
            "it ends at event {} of {}",
            tables.extent.head.0, guard.extent.head.0
        ))
        .into());
    }
    if reads_all {
        verify(&mut tables, keys)?;
    }
    Ok(tables)
}

fn verify(tables: &mut Tables, keys: &Keys) -> Result<u64> {
    let outlines = tables.outlines(None)?;
    if outlines.len() as u64 != tables.extent.events {
        return Err(Damaged(format!(
            "it lists {} of {} events",
            outlines.len(),
            tables.extent.events
        ))
        .into());
    }
    let erasing: Vec<_> = keys.tombstones().map(|(session, _)| session).collect();
    let readable = outlines
        .iter()
        .filter(|(session, _)| keys.of(*session).is_some() || !erasing.contains(session));
    let mut packs: Vec<Seq> = readable.map(|(_, outline)| outline.pack).collect();
    packs.sort_unstable();
    packs.dedup();
    packs
        .into_iter()
        .try_for_each(|pack| tables.pack(keys, pack).map(drop))?;
    tables.cursors().map(|_| tables.extent.events)
}

fn copy_aside(sled: &Path, aside: &Path) -> Result<()> {
    let partial = aside.with_extension("partial");
    let copied = files::remove(&partial)
        .and_then(|()| copy(sled, &partial))
        .and_then(|()| fs::rename(&partial, aside));
    copied
        .inspect_err(|_| _ = files::remove(&partial))
        .with_context(|| format!("Cannot copy {} aside before checking it", sled.display()))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    files::create_private_dir(to)?;
    for entry in fs::read_dir(from)? {
        let (path, target) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if path.is_dir() {
            copy(&path, &target)?;
        } else if !from.ends_with("blobs") || fs::hard_link(&path, &target).is_err() {
            // sled only ever deletes a blob, so for those a link is as good as a copy.
            fs::copy(&path, &target)?;
        }
    }
    Ok(())
}
