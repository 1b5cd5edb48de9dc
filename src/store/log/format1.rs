//! Migrating a log of format 1, which kept its packs inside sled. Nothing else knows that format.
//!
//! The old files move to `log/format1/`, their packs are appended to the pack files as they are,
//! and then that folder goes. Every step can be repeated, so while the folder exists an open simply
//! runs them all again. Cursors are not carried over: each source is compared with the log once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::database::{self, Database, decode_value, key_number};
use super::guard::{self, Extent, Guard};
use super::keys::{self, Keys};
use super::outline::{Shape, Summary};
use super::packs::{self, Label, PackFiles};
use super::seal::{Content, Envelope, MAGIC};
use super::{Damaged, Pack};
use crate::error::UserError;
use crate::model::{Seq, SessionHash};
use crate::platform::files::{self, Durability};
use crate::store::DataDir;
use crate::store::damage::{Incident, Loss};

const FOLDER: &str = "format1";
/// The folder's name while it is being removed.
const MIGRATED: &str = "format1.done";
/// Where format 1 kept a sled, best first: a finished rewrite, the usual one, a copy made before a check.
const SLEDS: [&str; 3] = ["sled.ready", "sled", "aside"];
const UNFINISHED_SLEDS: [&str; 2] = ["sled.next", "aside.partial"];
/// Packs are written in lots of this size.
const LOT_BYTES: usize = 8 << 20;
/// sled keeps a value within one segment or one blob, and this is a whole number of segments.
const WINDOW_BYTES: u64 = 16 << 20;

pub const STEPS: [fn(&DataDir) -> Result<()>; 5] =
    [begin, replace_guard, move_sleds, copy_packs, finish];

/// The first fields of its guard.
#[derive(Clone, Copy, Default, Deserialize)]
struct OldGuard {
    version: u16,
    rules: u32,
    extent: OldExtent,
    key_slots: u32,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct OldExtent {
    head: Seq,
    events: u64,
}

fn old_guard(directory: &Path) -> Option<OldGuard> {
    guard::read::<OldGuard>(directory).filter(|guard| guard.version == 1)
}

pub fn migrate_if_needed(data: &DataDir) -> Result<()> {
    let log = data.log();
    let has_only_sled = || log.join(database::FOLDER).exists() && !log.join(packs::FOLDER).exists();
    let is_format1 = match Guard::load(&log)? {
        Some(_) => false,
        None => old_guard(&log).is_some() || has_only_sled() && holds_packs(&log)?,
    };
    if is_format1 || log.join(FOLDER).exists() {
        tracing::debug!("migrating the log from format 1");
        for step in STEPS {
            step(data)?;
        }
    } else if log.join(MIGRATED).exists() {
        files::remove(&log.join(MIGRATED))?;
    }
    Ok(())
}

/// Whether the sled in `log` has any pack in it, whatever its key.
fn holds_packs(log: &Path) -> Result<bool> {
    let mut holds = false;
    carve(&log.join(database::FOLDER), |_, _, _| holds = true)?;
    Ok(holds)
}

fn begin(data: &DataDir) -> Result<()> {
    let log = data.log();
    let had_keys = old_guard(&log).is_none_or(|guard| guard.key_slots > 0);
    let is_begun = log.join(FOLDER).exists();
    if !is_begun && had_keys && !keys::COPIES.iter().any(|name| log.join(name).exists()) {
        bail!(UserError::new(
            format!("The log in {} has no keys.", log.display()),
            "Put keys-a or keys-b back, or move that folder away to begin a new log."
        ));
    }
    let begin = || {
        files::create_private_dir(&log.join(FOLDER))?;
        if old_guard(&log).is_some() {
            let bytes = fs::read(log.join(guard::NAME))?;
            let copy = log.join(FOLDER).join(guard::NAME);
            files::replace(&copy, &bytes, Durability::Synced)?;
        }
        files::sync_dir(&log)
    };
    begin().with_context(|| format!("Cannot write to {}", log.display()))
}

/// From here on, a deja that knows only format 1 refuses the log.
fn replace_guard(data: &DataDir) -> Result<()> {
    save_guard(data, Seq::default())
}

fn save_guard(data: &DataDir, head: Seq) -> Result<()> {
    let old = old_guard(&data.log().join(FOLDER)).unwrap_or_default();
    let extent = Extent {
        head: head.max(old.extent.head),
        key_slots: old.key_slots,
        ..Extent::default()
    };
    Guard::new(old.rules, extent).save(&data.log())?;
    let saved = files::private().open(data.log().join(guard::NAME))?;
    Ok(saved.sync_data()?)
}

fn move_sleds(data: &DataDir) -> Result<()> {
    let log = data.log();
    for name in UNFINISHED_SLEDS {
        files::remove(&log.join(name))?;
    }
    for name in SLEDS.iter().filter(|name| log.join(name).exists()) {
        fs::rename(log.join(name), log.join(FOLDER).join(name))
            .with_context(|| format!("Cannot move {}", log.join(name).display()))?;
    }
    Ok(files::sync_dir(&log)?)
}

fn copy_packs(data: &DataDir) -> Result<()> {
    let folder = data.log().join(FOLDER);
    let guard = old_guard(&folder);
    let old = guard.unwrap_or_default();
    let keys = Keys::load(&data.log())?;
    let mut sleds = Vec::from(SLEDS.map(|name| folder.join(name)));
    sleds.retain(|sled| sled.exists());

    let mut copier = Copier::new(data, &keys, old.rules)?;
    let listed = match sleds.first() {
        Some(sled) => copy_listed(sled, old.extent, &mut copier),
        None if old.extent.events == 0 => Ok(old.extent.head),
        None => Err(Damaged("sled is missing".into()).into()),
    };
    match listed {
        Ok(head) => return save_guard(data, head),
        Err(error) if error.is::<Damaged>() => tracing::warn!("{error}"),
        Err(error) => return Err(error),
    }

    let mut copier = Copier::new(data, &keys, old.rules)?;
    let events = copy_carved(&sleds, &mut copier)?;
    save_guard(data, copier.head)?;
    let incident = Incident::create(data)?;
    incident.keep_views(data)?;
    incident.keep_sled(&folder)?;
    let loss = Loss {
        lost_events: old.extent.events.saturating_sub(events),
        ..Loss::default()
    };
    // More events than were committed include leftovers, which may stand in for lost ones.
    incident.report(loss, guard.is_some() && events <= old.extent.events)
}

fn finish(data: &DataDir) -> Result<()> {
    let log = data.log();
    if log.join(FOLDER).exists() {
        files::remove(&log.join(MIGRATED))?;
        fs::rename(log.join(FOLDER), log.join(MIGRATED))?;
        files::sync_dir(&log)?;
    }
    Ok(files::remove(&log.join(MIGRATED))?)
}

/// Copies the packs that sled lists, and gives its last sequence number. It fails if any is missing.
fn copy_listed(sled: &Path, guarded: OldExtent, copier: &mut Copier) -> Result<Seq> {
    // sled cuts a damaged file short as it opens it, so it only gets a copy.
    let copy = sled.with_file_name("copy");
    files::remove(&copy)?;
    copy_folder(sled, &copy).with_context(|| format!("Cannot copy {}", sled.display()))?;
    let mut database = Database::new(copy);
    let extent: OldExtent = match database.with(|sled| sled.get("head"))? {
        Some(extent) => decode_value(&extent)?,
        None => OldExtent::default(),
    };
    let mut events = 0;
    for (key, outlines) in database.scan(b"s")? {
        events += decode_value::<Vec<(Seq, Shape, u32)>>(&outlines)?.len() as u64;
        if copier.keys.is_forgotten(SessionHash(key_number(&key, 0)?)) {
            continue;
        }
        let pack_key = [b"e".as_slice(), &key_number(&key, 1)?.to_be_bytes()].concat();
        let sealed = database.with(|sled| sled.get(pack_key))?;
        copier.add(sealed.unwrap_or_default().to_vec())?;
        if copier.lot_bytes >= LOT_BYTES {
            copier.write()?;
            // Only this makes sled let go of the values that it has read.
            database.close();
        }
    }
    if events != extent.events || extent.head < guarded.head {
        bail!(Damaged("sled has lost events".into()));
    }
    copier.write()?;
    Ok(extent.head)
}

/// Copies every pack that is still whole in the sleds' raw files. Gives the number of events.
fn copy_carved(sleds: &[PathBuf], copier: &mut Copier) -> Result<u64> {
    let mut finds = BTreeMap::new();
    for sled in sleds.iter().rev() {
        carve(sled, |path, offset, sealed| {
            if let Ok(pack) = copier.keys.unseal::<Pack>(sealed)
                && let Some((first, _)) = pack.first()
            {
                // Of the packs that start with one event, a repacked one comes first.
                let order = (*first, std::cmp::Reverse(pack.len()));
                finds.insert(order, (path.to_owned(), offset, sealed.len()));
            }
        })?;
    }
    for (path, offset, length) in finds.into_values() {
        let mut file = File::open(path)?;
        let mut sealed = vec![0; length];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut sealed)?;
        copier.add(sealed)?;
        if copier.lot_bytes >= LOT_BYTES {
            copier.write()?;
        }
    }
    copier.write()?;
    Ok(copier.copied.len() as u64)
}

/// Calls `found` with the file, the offset and the bytes of whatever looks like a sealed pack.
fn carve(sled: &Path, mut found: impl FnMut(&Path, u64, &[u8])) -> Result<()> {
    let mut windows = vec![(sled.join("db"), WINDOW_BYTES)];
    for blob in fs::read_dir(sled.join("blobs")).into_iter().flatten() {
        windows.push((blob?.path(), u64::from(u32::MAX)));
    }
    for (path, window) in windows {
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            file => file.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        for start in (0..file.metadata()?.len()).step_by(window as usize) {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(start))?;
            // A bad sector costs the rest of its window, not of the file.
            let _ = (&file).take(window).read_to_end(&mut bytes);
            for at in memchr::memmem::find_iter(&bytes, &MAGIC) {
                if let Ok((envelope, body)) = Envelope::read(&bytes[at..])
                    && envelope.content == Content::Events
                {
                    found(&path, start + at as u64, &bytes[at..at + body.end]);
                }
            }
        }
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    files::create_private_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else if !from.ends_with("blobs") || fs::hard_link(entry.path(), &target).is_err() {
            // sled only ever deletes a blob, so for those a link is as good as a copy.
            fs::copy(entry.path(), &target)?;
        }
    }
    Ok(())
}

/// Labels sealed packs and appends them. It is given each session's packs oldest first.
struct Copier<'a> {
    files: PackFiles,
    file: u32,
    keys: &'a Keys,
    rules: u32,
    record_counts: HashMap<(SessionHash, u32), u32>,
    copied: HashSet<(SessionHash, Seq)>,
    head: Seq,
    lot: Vec<(Label, Vec<u8>)>,
    lot_bytes: usize,
}

impl<'a> Copier<'a> {
    fn new(data: &DataDir, keys: &'a Keys, rules: u32) -> Result<Self> {
        let files = PackFiles::of(&data.log());
        // An attempt that was killed may have left a torn end.
        let file = files.list()?.last().map_or(1, |(newest, _)| newest + 1);
        Ok(Self {
            files,
            file,
            keys,
            rules,
            record_counts: HashMap::new(),
            copied: HashSet::new(),
            head: Seq::default(),
            lot: Vec::new(),
            lot_bytes: 0,
        })
    }

    fn add(&mut self, sealed: Vec<u8>) -> Result<()> {
        let Ok(pack) = self.keys.unseal::<Pack>(&sealed) else {
            bail!(Damaged("a pack cannot be read".into()));
        };
        let (Envelope { session, key, .. }, _) = Envelope::read(&sealed)?;
        let mut events = Vec::new();
        for (seq, event) in &pack {
            if self.copied.insert((session, *seq)) {
                let mut summary = Summary::of(*seq, event);
                let count = self.record_counts.entry((session, summary.store));
                summary.number_from(count.or_default());
                events.push(summary);
                self.head = self.head.max(*seq);
            }
        }
        if !events.is_empty() {
            let label = Label {
                session,
                source: None,
                key: self.keys.for_sealed(&sealed)?.name(key),
                rules: self.rules,
                events,
            };
            self.lot_bytes += sealed.len();
            self.lot.push((label, sealed));
        }
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        self.lot_bytes = 0;
        self.files
            .append(self.file, std::mem::take(&mut self.lot))?;
        Ok(())
    }
}
