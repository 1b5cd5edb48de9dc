//! One exchange, from the look at the folder to the card that tells the others of it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cipher::MachineId;
use super::courier::{Line, Occasion};
use super::folder::{self, FileId, Listing};
use super::format::Header;
use super::logbook::Numbers;
use super::memory::{Content, Keyring, Known, Memory};
use super::{Exchanged, Pairing};
use crate::config::context::Context;
use crate::model::{SessionHash, Time, digest};
use crate::pipeline::indexer::Indexer;
use crate::pipeline::writer::Writer;
use crate::redact::RULES_VERSION;

/// A long exchange that is ended loses this much work.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(8);

pub(super) struct Exchange<'a> {
    pub context: &'a Context,
    pub pairing: &'a Pairing,
    pub line: &'a Line,
    pub memory: Memory,
    pub me: MachineId,
    pub now: Time,
    pub done: Exchanged,
    /// The machines that have any file in the folder.
    pub present: BTreeSet<MachineId>,
    /// The sessions of the log, as they were when the exchange began.
    pub logged: BTreeMap<SessionHash, Numbers>,
    keyring: Keyring,
    pub listing: Listing,
    /// Machines' folders that cannot be listed.
    pub unlisted: Vec<PathBuf>,
    pub locked: Vec<PathBuf>,
    has_written: bool,
    last_checkpoint: Instant,
}

pub(super) fn run(
    context: &Context,
    pairing: &Pairing,
    occasion: Occasion,
    line: &Line,
) -> Result<Exchanged> {
    let mut exchange = Exchange::begin(context, pairing, line)?;
    let news = exchange.look()?;
    let exclusions = digest(&[context.settings.exclude.join("\n").as_bytes()]);
    let are_exclusions_new = exclusions != exchange.memory.exclusions;
    let is_card_due = exchange.is_card_due(occasion);
    if occasion == Occasion::Routine && !news.has_changes && !are_exclusions_new && !is_card_due {
        if news.has_cards {
            exchange.memory.save(&context.data)?;
            exchange.tell_status(exchange.memory.card_time)?;
        }
        return Ok(exchange.done);
    }

    exchange.compare_with_log()?;
    exchange.take_note_of(news.parts);
    if are_exclusions_new {
        exchange.memory.drop_verdicts();
    }
    exchange.settle_tombstones(news.tombstones)?;
    if news.has_twin {
        tracing::debug!("another machine writes to this one's folder, so it takes a new one");
        let (memory, keyring) = (&mut exchange.memory, &mut exchange.keyring);
        exchange.me = take_new_name(context, pairing, memory, keyring)?;
    }
    let mut filter = line.ask(Indexer::session_filter)?;
    exchange.receive(&mut filter)?;

    // A folder that is full or read-only holds up only what would be written to it.
    let told = exchange.send_tombstones();
    let cleared = exchange.clear_forgotten();
    let sent = told.and_then(|()| exchange.send(&mut filter, are_exclusions_new));
    if sent.is_ok() {
        exchange.memory.exclusions = exclusions;
        exchange.memory.rules = RULES_VERSION;
    }
    let has_exchanged = exchange.has_written || exchange.done != Exchanged::default();
    let writes_card = sent.is_ok() && (has_exchanged || exchange.is_card_due(occasion));
    if writes_card {
        // It is saved first, or after a crash the card would look like a twin's.
        exchange.memory.card_time = exchange.now.max(exchange.memory.card_time);
    }
    exchange.checkpoint()?;
    exchange.tell_status(exchange.now)?;
    if writes_card {
        exchange.write_card()?;
    }
    sent.and(cleared)?;
    Ok(exchange.done)
}

impl<'a> Exchange<'a> {
    /// Lists the folder, and gets the key of each machine in it.
    fn begin(context: &'a Context, pairing: &'a Pairing, line: &'a Line) -> Result<Self> {
        let data = &context.data;
        let mut machines = pairing.folder.machines()?;
        let mut memory = Memory::load(data);
        let mut keyring = Keyring::load(data, pairing.secret);
        for &machine in machines.iter().chain(&memory.machine) {
            if let Entry::Vacant(unknown) = keyring.keys.entry(machine) {
                unknown.insert(pairing.secret.key_of(machine)?);
                keyring.save(data)?;
                line.alive()?;
            }
        }
        let me = match memory.machine {
            Some(me) if keyring.of(me).is_some() => me,
            earlier => {
                // What this machine wrote under another passphrase is of no use to anyone.
                if let Some(earlier) = earlier {
                    folder::remove(&pairing.folder.of(earlier))?;
                    machines.remove(&earlier);
                }
                take_new_name(context, pairing, &mut memory, &mut keyring)?
            }
        };
        let mut exchange = Self {
            context,
            pairing,
            line,
            memory,
            me,
            now: SystemTime::now().into(),
            done: Exchanged::default(),
            present: BTreeSet::new(),
            logged: BTreeMap::new(),
            keyring,
            listing: Listing::default(),
            unlisted: Vec::new(),
            locked: Vec::new(),
            has_written: false,
            last_checkpoint: Instant::now(),
        };
        exchange.list(machines)?;
        Ok(exchange)
    }

    fn list(&mut self, machines: BTreeSet<MachineId>) -> Result<()> {
        let folder = &self.pairing.folder;
        for machine in machines {
            if self.keyring.of(machine).is_none() {
                // A carrier may leave an empty folder behind.
                let mut unread = Listing::default();
                if folder.list(machine, &mut unread).is_err() || !unread.files.is_empty() {
                    self.locked.push(folder.of(machine));
                }
            } else if let Err(error) = folder.list(machine, &mut self.listing) {
                if machine == self.me {
                    return Err(error);
                }
                self.unlisted.push(folder.of(machine));
                self.present.insert(machine);
            }
            self.line.alive()?;
        }
        let files = self.listing.files.keys();
        self.present.extend(files.map(|file| file.machine));
        Ok(())
    }

    pub fn header(&self, file: FileId) -> Option<Header> {
        let opened = self
            .pairing
            .folder
            .open(file, &self.keyring.of(file.machine)?);
        Some(self.unless_unreadable(file, opened)?.header)
    }

    /// A whole file. None if it cannot be read for now.
    pub fn body<T: DeserializeOwned>(&self, file: FileId) -> Option<(Header, T)> {
        let key = self.keyring.of(file.machine)?;
        let mut opened = self.unless_unreadable(file, self.pairing.folder.open(file, &key))?;
        let body = self.unless_unreadable(file, opened.body(&key, &file.name))?;
        Some((opened.header, body))
    }

    fn unless_unreadable<T>(&self, file: FileId, read: Result<T>) -> Option<T> {
        if let Err(error) = &read {
            let path = self.pairing.folder.path_of(file);
            tracing::debug!("cannot read {}: {error:#}", path.display());
        }
        read.ok()
    }

    pub fn write(
        &mut self,
        header: &Header,
        body: &impl Serialize,
        content: Content,
    ) -> Result<FileId> {
        let key = self.keyring.of(self.me).context("There is no key.")?;
        let (file, stamp) = self.pairing.folder.write(self.me, &key, header, body)?;
        self.memory.files.insert(file, Known { stamp, content });
        self.has_written = true;
        self.line.alive()?;
        Ok(file)
    }

    /// Removes a file, and the copies that a carrier has made of it.
    pub fn remove(&mut self, file: FileId) -> Result<()> {
        for copy in self.listing.copies.remove(&file).unwrap_or_default() {
            folder::remove(&copy)?;
        }
        folder::remove(&self.pairing.folder.path_of(file))?;
        self.memory.files.remove(&file);
        self.line.alive()
    }

    /// This machine's files whose content `chosen` admits.
    pub fn own_files(&self, chosen: impl Fn(&Content) -> bool) -> Vec<FileId> {
        let files = self.memory.files.iter();
        let own = files.filter(|(file, known)| file.machine == self.me && chosen(&known.content));
        own.map(|(file, _)| *file).collect()
    }

    /// Removes what is damaged or was left half-written in this machine's folder.
    pub fn clear_own_folder(&mut self) -> Result<()> {
        for file in self.own_files(|content| matches!(content, Content::Unreadable)) {
            self.remove(file)?;
        }
        for (machine, path) in &self.listing.partial {
            if *machine == self.me {
                folder::remove(path)?;
            }
        }
        Ok(())
    }

    /// The memory must never be ahead of the log.
    fn checkpoint(&mut self) -> Result<()> {
        self.line.write(Writer::commit)?;
        self.last_checkpoint = Instant::now();
        self.memory.save(&self.context.data)
    }

    pub fn checkpoint_if_due(&mut self) -> Result<()> {
        if self.last_checkpoint.elapsed() >= CHECKPOINT_INTERVAL {
            self.checkpoint()?;
        }
        Ok(())
    }
}

/// Gives this machine a folder that no other has written to. Its earlier files count as another's.
fn take_new_name(
    context: &Context,
    pairing: &Pairing,
    memory: &mut Memory,
    keyring: &mut Keyring,
) -> Result<MachineId> {
    let (me, key) = pairing.secret.new_machine()?;
    keyring.keys.insert(me, Some(key));
    keyring.save(&context.data)?;
    for standing in memory.sessions.values_mut() {
        if !std::mem::take(&mut standing.own).is_empty() {
            standing.supplier = memory.machine;
        }
    }
    memory.machine = Some(me);
    memory.tombstones_file = None;
    memory.rules = RULES_VERSION;
    memory.save(&context.data)?;
    Ok(me)
}
