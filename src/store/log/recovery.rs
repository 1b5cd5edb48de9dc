//! Opening the log: finding what its files hold, and comparing that with what was last committed.
//!
//! Usually sled's list is right, and only what lies behind it in the files has to be searched.
//! Whole packs there are taken in, whether a crash kept them from being listed or sled lost its
//! last commits. At any doubt every file is searched. No pack is ever changed or removed here.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};

use super::catalog::{Catalog, Tally};
use super::commit::Committer;
use super::database::{self, Changes, Database};
use super::guard::{Condition, Extent, Guard};
use super::keys::{self, Keys};
use super::packs::{Flaw, Found, Label, Location, PackFiles};
use super::{Damaged, Log, format1};
use crate::model::Seq;
use crate::platform::files;
use crate::store::DataDir;
use crate::store::damage::{Incident, Loss};
use crate::store::index::Generation;

/// What sled holds, cursors aside.
struct Listing {
    extent: Extent,
    packs: Vec<(Location, Label)>,
}

/// What the files hold.
struct Contents {
    catalog: Catalog,
    flaws: Vec<Flaw>,
}

/// The state in which a log was found.
struct Inspection {
    guard: Option<Guard>,
    /// None if sled is damaged, empty or missing.
    listing: Option<Listing>,
    /// The newer of sled's extent and the guard's. None if both are gone.
    committed: Option<Extent>,
    contents: Contents,
    /// Of the events that can be read, those that were committed.
    tally: Tally,
}

impl Log {
    /// The caller holds the writer lock. `rules` is the version of the redaction rules that appended
    /// events have been through.
    pub fn open(data: &DataDir, rules: u32) -> Result<Self> {
        let directory = data.log();
        files::create_private_dir(&directory)
            .with_context(|| format!("Cannot create {}", directory.display()))?;
        format1::migrate_if_needed(data)?;
        let guard = Guard::load(&directory)?;
        let mut keys = Keys::load(&directory)?;
        let mut database = Database::new(directory.join(database::FOLDER));
        database.finish_replacing()?;

        let found = Inspection::of(&directory, guard, &mut database, &keys)?;
        keys.reserve(found.key_slots());
        found.report_damage(data, &mut database, &keys)?;
        let was_salvaged = !found.has_valid_cursors() && !found.is_new();
        if was_salvaged {
            files::remove(&data.scan())?;
        }
        if found.has_other_events() {
            Generation::mark_stale(data)?;
        }
        keys.sync()?;
        let extent = found.bring_up_to_date(&directory, &mut database, &keys)?;

        let mut catalog = found.contents.catalog;
        catalog.drop_forgotten(&keys);
        // The guard's version lags until a scrub has also destroyed the old keys.
        let oldest_rules = catalog
            .in_use()
            .map(|(_, label)| label.rules)
            .fold(guard.map_or(rules, |guard| guard.rules), u32::min);
        let guard = Guard::new(oldest_rules, extent);
        guard.save(&directory)?;
        Ok(Self {
            committer: Committer::new(PackFiles::of(&directory), database),
            directory,
            keys,
            catalog,
            batch: Default::default(),
            sealer: Default::default(),
            extent,
            guard,
            rules,
            record_counts: Default::default(),
            open_pack: Default::default(),
            awaits_file: Incident::all(data).iter().any(Incident::awaits_file),
            was_salvaged,
        })
    }

    /// Reads every event and every cursor. Gives the number of events.
    pub fn verify(&mut self) -> Result<u64> {
        self.commit()?;
        self.with_database(|database| database.cursors(None))?;
        let verified = self.verify_packs();
        self.noting_damage(verified)
    }

    fn verify_packs(&self) -> Result<u64> {
        let found = Contents::search(&self.files(), &[], &self.keys)?;
        let is_kept = |session| !self.keys.is_forgotten(session);
        let tally = found.catalog.tally(Seq::MAX, is_kept);
        if tally != self.extent.tally {
            let expected = self.extent.tally.events;
            return Err(Damaged(format!("it holds {} of {expected} events", tally.events)).into());
        }
        for (location, _) in self.catalog.in_use() {
            self.pack_reader(location)?.open()?;
        }
        Ok(tally.events)
    }
}

impl Listing {
    fn read(database: &mut Database) -> Result<Option<Self>> {
        if !database.path().exists() {
            return Ok(None);
        }
        let mut read = || -> Result<Option<Self>> {
            let Some(extent) = database.extent()? else {
                return Ok(None);
            };
            let packs = database.packs()?;
            Ok(Some(Self { extent, packs }))
        };
        match read() {
            Err(error) if error.is::<Damaged>() => {
                tracing::warn!("{error}");
                Ok(None)
            }
            read => read,
        }
    }
}

impl Contents {
    /// Takes the `listed` packs on trust as far as their files reach, and searches the rest.
    fn search(files: &PackFiles, listed: &[(Location, Label)], keys: &Keys) -> Result<Self> {
        let mut found = Found::default();
        for (file, length) in files.list()? {
            let first = listed.partition_point(|(at, _)| at.file < file);
            let mut listed_until = 0;
            for (location, label) in &listed[first..] {
                if location.file != file || location.end() > length {
                    break;
                }
                found.packs.push((*location, label.clone()));
                listed_until = location.end();
            }
            files.search(file, listed_until..length, &mut found)?;
        }
        Ok(Self {
            catalog: Catalog::of(found.packs, keys),
            flaws: found.flaws,
        })
    }

    fn tally(&self, committed: Option<Extent>, keys: &Keys) -> Tally {
        let Extent { head, tally, .. } = committed.unwrap_or_default();
        // An erasure that was cut short may or may not have been committed.
        if self.catalog.tally(head, |_| true) == tally {
            return tally;
        }
        let is_kept = |session| !keys.is_forgotten(session);
        self.catalog.tally(head, is_kept)
    }
}

impl Inspection {
    fn of(
        directory: &Path,
        guard: Option<Guard>,
        database: &mut Database,
        keys: &Keys,
    ) -> Result<Self> {
        // This comes first, since opening sled writes to it.
        let is_trusted = match guard.map(|guard| guard.condition) {
            Some(Condition::Open) => true,
            Some(Condition::Damaged) | None => false,
            Some(closed) => closed == Condition::closed_now(directory),
        };
        let listing = Listing::read(database)?;
        let extents = [
            listing.as_ref().map(|listing| listing.extent),
            guard.map(|guard| guard.extent),
        ];
        let committed = extents.into_iter().flatten().max_by_key(|at| at.commits);
        let files = PackFiles::of(directory);
        let listed = match &listing {
            Some(listing) if is_trusted => listing.packs.as_slice(),
            _ => &[],
        };
        let mut contents = Contents::search(&files, listed, keys)?;
        let mut tally = contents.tally(committed, keys);
        if !listed.is_empty() && Some(tally) != committed.map(|extent| extent.tally) {
            contents = Contents::search(&files, &[], keys)?;
            tally = contents.tally(committed, keys);
        }
        Ok(Self {
            guard,
            listing,
            committed,
            contents,
            tally,
        })
    }

    fn expected(&self) -> Extent {
        self.committed.unwrap_or_default()
    }

    fn condition(&self) -> Option<Condition> {
        self.guard.map(|guard| guard.condition)
    }

    fn is_new(&self) -> bool {
        self.expected().commits == 0 && self.contents.catalog.packs.is_empty()
    }

    /// Events were lost, or lost ones are back.
    fn has_other_events(&self) -> bool {
        self.tally != self.expected().tally
    }

    /// A cursor says that all before it is in the log, which holds only if nothing was lost.
    fn has_valid_cursors(&self) -> bool {
        let listed = self.listing.as_ref().map(|listing| listing.extent);
        listed.is_some_and(|listed| listed.commits == self.expected().commits)
            && self.condition() != Some(Condition::Damaged)
            && !self.has_other_events()
    }

    /// How many key slots there must have been.
    fn key_slots(&self) -> u32 {
        let labels = self.contents.catalog.packs.values();
        labels
            .map(|label| label.key.id.0 + 1)
            .fold(self.expected().key_slots, u32::max)
    }

    /// Whether the views may hold something that the log no longer does.
    fn may_have_lost_events(&self, keys: &Keys) -> bool {
        let Contents { catalog, flaws } = &self.contents;
        let Some(committed) = self.committed else {
            return keys.slot_count() > 0 || !flaws.is_empty();
        };
        let has_locked_packs = catalog.packs.values().any(|label| label.is_locked(keys));
        let has_only_gained = self.tally.events > committed.tally.events
            && !has_locked_packs
            && (flaws.is_empty() || committed.commits == 0);
        // Without the guard, a torn end may also be the last of commits that sled has lost.
        let is_unexplained = self.guard.is_none() && !flaws.is_empty();
        self.has_other_events() && !has_only_gained || is_unexplained
    }

    /// Whether a file may be absent or cut short. Only a list that is up to date can rule that out.
    fn may_lack_a_file(&self, files: &PackFiles) -> bool {
        let Some(listing) = &self.listing else {
            return true;
        };
        let mut by_file = listing.packs.chunk_by(|(a, _), (b, _)| a.file == b.file);
        let is_short = |packs: &[(Location, Label)]| {
            let (last, _) = packs[packs.len() - 1];
            files::size(&files.path(last.file)) < last.end()
        };
        listing.extent.commits < self.expected().commits || by_file.any(is_short)
    }

    /// Whether the events that are missing can be counted.
    fn is_loss_known(&self, keys: &Keys) -> bool {
        if self.may_have_lost_events(keys) {
            return self.tally.events < self.expected().tally.events;
        }
        // The guard of a log that was left open may lag behind the commits that sled has lost.
        let was_closed = matches!(self.condition(), Some(Condition::Closed { .. }));
        self.listing.is_some() || was_closed || self.contents.flaws.is_empty()
    }

    /// If anything was damaged, keeps the evidence in `damaged/` and writes down what it cost.
    fn report_damage(&self, data: &DataDir, database: &mut Database, keys: &Keys) -> Result<()> {
        let expected = self.expected();
        let slots = self.key_slots();
        let files = PackFiles::of(&data.log());
        let may_have_lost_events = self.may_have_lost_events(keys);
        let loss = Loss {
            lost_events: expected.tally.events.saturating_sub(self.tally.events),
            lost_keys: keys.lost(slots).saturating_sub(expected.lost_keys) as usize,
            mended_keys: keys.mended(expected.key_slots),
            is_file_missing: may_have_lost_events && self.may_lack_a_file(&files),
        };
        let is_sled_suspect = self.condition() == Some(Condition::Damaged)
            || self.listing.is_none() && expected.commits > 0;
        let are_keys_damaged = loss.lost_keys + loss.mended_keys > 0;
        if !may_have_lost_events && !is_sled_suspect && !are_keys_damaged {
            return Ok(());
        }
        tracing::warn!("the log is damaged: {loss:?}");
        let incident = Incident::create(data)?;
        if are_keys_damaged {
            incident.keep_keys(&keys::COPIES.map(|name| data.log().join(name)))?;
        }
        for Flaw { file, range } in &self.contents.flaws {
            let name = format!("{file:08}-{}", range.start);
            incident.keep_bytes(&name, &files.bytes(*file, range.clone())?)?;
        }
        let is_loss_known = self.is_loss_known(keys);
        if may_have_lost_events || !is_loss_known {
            incident.keep_views(data)?;
        }
        if is_sled_suspect || self.listing.is_none() {
            database.close();
            incident.keep_sled(database.path())?;
        }
        incident.report(loss, is_loss_known)
    }

    /// Makes sled list what the files hold. Gives the new extent.
    fn bring_up_to_date(
        &self,
        directory: &Path,
        database: &mut Database,
        keys: &Keys,
    ) -> Result<Extent> {
        let files = PackFiles::of(directory);
        let catalog = &self.contents.catalog;
        let expected = self.expected();
        let mut extent = Extent {
            commits: expected.commits,
            head: expected.head.max(catalog.head()),
            tally: catalog.tally(Seq::MAX, |session| !keys.is_forgotten(session)),
            file: self.file_to_append_to(&files)?,
            key_slots: keys.slot_count(),
            lost_keys: keys.lost(keys.slot_count()),
        };
        let keeps_sled = self.has_valid_cursors();
        let listed: HashSet<Location> = match &self.listing {
            Some(listing) if keeps_sled => listing.packs.iter().map(|(at, _)| *at).collect(),
            _ => HashSet::new(),
        };
        let mut unlisted: Vec<_> = catalog.packs.iter().collect();
        unlisted.retain(|(at, _)| !listed.contains(at));
        let is_list_right = unlisted.is_empty() && listed.len() == catalog.packs.len();
        if keeps_sled && is_list_right && extent == expected {
            return Ok(extent);
        }

        tracing::debug!("listing {} packs that sled lacks", unlisted.len());
        extent.commits += 1;
        let mut changes = Changes::new(&extent)?;
        for in_file in unlisted.chunk_by(|(a, _), (b, _)| a.file == b.file) {
            files.sync(in_file[0].0.file)?;
            for (location, label) in in_file {
                changes.list(**location, label)?;
            }
        }
        if !keeps_sled {
            database.replace(changes)?;
            return Ok(extent);
        }
        for gone in listed.iter().filter(|at| !catalog.packs.contains_key(at)) {
            changes.unlist(*gone);
        }
        let is_new = |label: &&Label| label.events.iter().any(|event| event.seq > expected.head);
        let adopted: Vec<_> = catalog.packs.values().filter(is_new).collect();
        remove_outrun_cursors(&adopted, database, &mut changes)?;
        database.commit(changes)?;
        Ok(extent)
    }

    /// The newest file, unless its end is torn or a lost part of it might yet be put back.
    fn file_to_append_to(&self, files: &PackFiles) -> Result<u32> {
        let newest = files.list()?.last().map_or(1, |(file, _)| *file);
        let file = newest.max(self.expected().file);
        let is_flawed = self.contents.flaws.iter().any(|flaw| flaw.file == file);
        Ok(file + u32::from(is_flawed || self.has_other_events()))
    }
}

/// Going on from the cursor that preceded an `adopted` pack would log its records twice. Without a
/// cursor, the source is compared with the log.
fn remove_outrun_cursors(
    adopted: &[&Label],
    database: &mut Database,
    changes: &mut Changes,
) -> Result<()> {
    if adopted.is_empty() {
        return Ok(());
    }
    let sessions: HashSet<_> = adopted.iter().map(|label| label.session).collect();
    let sources: HashSet<_> = adopted.iter().filter_map(|label| label.source).collect();
    for (key, _) in database.cursors(None)? {
        if sessions.contains(&key.session) || sources.contains(&key.source) {
            changes.set_cursor(key, None);
        }
    }
    Ok(())
}
