//! Rewriting a file of packs: without forgotten sessions, with small appends packed together, or
//! through newer redaction rules.
//!
//! What is worth keeping is appended to the log again under the same numbers, and only once that is
//! committed is the old file removed. A kill at any point leaves at worst two copies of some events.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::commit::Batch;
use super::database::Changes;
use super::packs::Location;
use super::sealer::Sealing;
use super::{Damaged, Log};
use crate::model::{Event, Seq, SessionHash};
use crate::platform::files;

/// Packs are gathered up to this many sealed bytes, past which they compress no better.
const PACK_BYTES: u32 = 128 << 10;
/// A pack below this size compresses poorly, and about half of it is waste.
const SMALL_PACK_BYTES: u32 = 16 << 10;
/// Even a session that was read in one go has a few small packs.
const USUAL_SMALL_PACKS: usize = 4;
/// sled frees nothing during a batch, and each removal in one leaves it a copy of a page.
const REMOVALS: usize = 2000;
/// Less than this is not worth a rewrite.
const MIN_FILE_WASTE: u64 = 64 << 10;
/// A sled that was just written takes about three times what it holds. At this factor half is garbage.
const MAX_SLED_GROWTH: u64 = 6;
/// Less than any pack's entry in sled.
const MIN_ENTRY_BYTES: u64 = 50;
const MIN_SLED_WASTE: u64 = 2 << 20;

impl Log {
    /// The oldest version of the redaction rules that any event has been through.
    pub fn rules(&self) -> u32 {
        self.guard.rules
    }

    /// The sessions that have a pack on the disk, readable or not.
    pub fn sessions_on_disk(&self) -> HashSet<SessionHash> {
        let labels = self.catalog.packs.values();
        labels.map(|label| label.session).collect()
    }

    /// Drops the sessions whose keys are destroyed, and frees their space if the disk allows.
    pub fn remove_forgotten(&mut self) -> Result<()> {
        let forgotten: HashSet<_> = self.keys.tombstones().map(|(session, _)| session).collect();
        self.remove_cursors(&forgotten)?;
        self.catalog.drop_forgotten(&self.keys);
        self.record_counts.clear();
        self.open_pack = Default::default();
        self.extent.tally = self.catalog.tally(Seq::MAX, |_| true);
        self.commit()?;
        for (file, _) in self.files().list()? {
            if !self.holds_forgotten(file) {
                continue;
            }
            match self.rewrite(file) {
                // No key opens those bytes, so they can wait for free space.
                Err(error) if !error.is::<Damaged>() => tracing::warn!("{error:#}"),
                done => done?,
            }
        }
        Ok(())
    }

    /// Rewrites each file of which a quarter is waste, so the work stays in proportion to the appends.
    pub fn pack_if_loose(&mut self) -> Result<()> {
        self.commit()?;
        for (file, length) in self.files().list()? {
            let waste = self.waste(file, length);
            if waste >= MIN_FILE_WASTE.max(length / 4) || self.holds_forgotten(file) {
                self.rewrite(file)?;
            }
        }
        self.shrink_database()
    }

    /// Logs every session again under a new key, and destroys the old keys. Each session's events
    /// pass in order through a mask of its own.
    pub fn scrub<M: FnMut(&mut Event)>(&mut self, rules: u32, new_mask: fn() -> M) -> Result<()> {
        self.rules = rules;
        // A cursor quotes records, so none stays. Each source is compared with the log once more.
        self.remove_cursors_where(|_| true)?;
        let sessions = self.sessions_after(Seq::default())?;
        let old_files = self.start_new_file()?;
        for session in sessions {
            self.keys.replace(session)?;
            let packs = self.catalog.events(session).iter().map(|(_, pack)| *pack);
            let mut mask = new_mask();
            for group in groups(packs.unique().collect()) {
                let resealed = self.reseal(session, &group, rules, &mut mask);
                self.noting_damage(resealed)?;
                self.commit_if_full()?;
            }
        }
        self.commit()?;
        for (file, _) in old_files {
            self.rewrite(file)?;
        }
        // A file that comes back is sealed with the old keys, and is scrubbed then.
        if !self.awaits_file {
            self.keys.release_replaced()?;
        }
        self.guard.rules = rules;
        self.guard.save(&self.directory)
    }

    /// Makes appends go to a file that does not exist yet. Gives those that do.
    fn start_new_file(&mut self) -> Result<Vec<(u32, u64)>> {
        let listed = self.files().list()?;
        if let Some((newest, _)) = listed.last() {
            self.extent.file = self.extent.file.max(newest + 1);
        }
        Ok(listed)
    }

    fn holds_forgotten(&self, file: u32) -> bool {
        let mut packs = self.catalog.in_file(file);
        packs.any(|(_, label)| self.keys.is_forgotten(label.session))
    }

    /// About how many bytes rewriting a file would save.
    fn waste(&self, file: u32, length: u64) -> u64 {
        let mut needed = 0;
        let mut small: HashMap<SessionHash, Vec<u64>> = HashMap::new();
        for (location, label) in self.catalog.in_file(file) {
            let is_in_use = self.catalog.is_in_use(location, label);
            if is_in_use || label.is_locked(&self.keys) {
                needed += u64::from(location.length);
            }
            if is_in_use && location.length < SMALL_PACK_BYTES {
                let lengths = small.entry(label.session).or_default();
                lengths.push(location.length.into());
            }
        }
        let loose = small.values().filter(|all| all.len() > USUAL_SMALL_PACKS);
        length.saturating_sub(needed) + loose.flatten().sum::<u64>() / 2
    }

    /// Call it with nothing uncommitted.
    fn rewrite(&mut self, file: u32) -> Result<()> {
        tracing::debug!("rewriting pack file {file}");
        if file >= self.extent.file {
            self.start_new_file()?;
        }
        let copied = self.copy_forward(file);
        if copied.is_err() {
            self.batch = Batch::default();
        }
        self.noting_damage(copied)?;
        self.commit()?;
        let listed: Vec<_> = self.catalog.in_file(file).map(|(at, _)| at).collect();
        for unlisted in listed.chunks(REMOVALS) {
            self.batch.unlisted = unlisted.to_vec();
            self.commit()?;
        }
        self.catalog.packs.retain(|at, _| at.file != file);
        self.files().remove(file)
    }

    /// Appends again whatever of a file is in use, or waits for its key.
    fn copy_forward(&mut self, file: u32) -> Result<()> {
        let mut unchanged = Vec::new();
        let mut small: BTreeMap<SessionHash, Vec<Location>> = BTreeMap::new();
        for (location, label) in self.catalog.in_file(file) {
            let is_in_use = self.catalog.is_in_use(location, label);
            if is_in_use && location.length < SMALL_PACK_BYTES {
                small.entry(label.session).or_default().push(location);
            } else if is_in_use || label.is_locked(&self.keys) {
                unchanged.push(location);
            }
        }
        for (session, packs) in small {
            if packs.len() <= USUAL_SMALL_PACKS {
                unchanged.extend(packs);
                continue;
            }
            for group in groups(packs) {
                let rules = group.iter().map(|pack| self.catalog.packs[pack].rules);
                self.reseal(session, &group, rules.min().unwrap_or(0), |_| {})?;
                self.commit_if_full()?;
            }
        }
        for location in unchanged {
            let sealed = self.files().read(location)?;
            let label = self.catalog.packs[&location].clone();
            self.batch.add_pack(label, Sealing::Done(sealed));
            self.commit_if_full()?;
        }
        Ok(())
    }

    /// Makes one pack of several, whose events have been through `rules` once `mask` has seen them.
    pub(super) fn reseal(
        &mut self,
        session: SessionHash,
        packs: &[Location],
        rules: u32,
        mut mask: impl FnMut(&mut Event),
    ) -> Result<()> {
        let mut events = BTreeMap::new();
        for location in packs {
            let opened = self.pack_reader(*location)?.open()?;
            let mut opened: HashMap<Seq, Event> = opened.into_iter().collect();
            for summary in &self.catalog.packs[location].events {
                let Some(event) = opened.remove(&summary.seq) else {
                    bail!(Damaged(format!("event {} is missing", summary.seq.0)));
                };
                events.insert(summary.seq, (*summary, event));
            }
        }
        for (_, event) in events.values_mut() {
            mask(event);
        }
        let summaries = events.values().map(|(summary, _)| *summary).collect();
        let pack: Vec<_> = events
            .iter()
            .map(|(seq, (_, event))| (*seq, event))
            .collect();
        self.put_pack(session, summaries, &pack, rules)
    }

    /// sled keeps what every commit replaced, and never shrinks.
    fn shrink_database(&mut self) -> Result<()> {
        let size = files::size(self.committer.disk().database.path());
        let is_bloated =
            |content_bytes: u64| size > content_bytes * MAX_SLED_GROWTH + MIN_SLED_WASTE;
        if !is_bloated(self.catalog.packs.len() as u64 * MIN_ENTRY_BYTES) {
            return Ok(());
        }
        let mut contents = Changes::new(&self.guard.extent)?;
        for (location, label) in &self.catalog.packs {
            contents.list(*location, label)?;
        }
        self.with_database(|database| {
            for (key, sealed) in database.cursors(None)? {
                contents.set_cursor(key, Some(sealed.to_vec()));
            }
            if is_bloated(contents.bytes) {
                tracing::debug!("writing sled anew");
                database.replace(contents)?;
            }
            Ok(())
        })
    }
}

/// Runs of packs, each of which is to become one.
fn groups(packs: Vec<Location>) -> Vec<Vec<Location>> {
    let mut groups: Vec<Vec<Location>> = Vec::new();
    let mut bytes = 0_u32;
    for pack in packs {
        bytes = bytes.saturating_add(pack.length);
        match groups.last_mut() {
            Some(group) if bytes <= PACK_BYTES => group.push(pack),
            _ => {
                groups.push(vec![pack]);
                bytes = pack.length;
            }
        }
    }
    groups
}
