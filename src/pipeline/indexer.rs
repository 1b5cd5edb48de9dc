//! The one writer of a data directory: it knows the roots, finds what changed, and has it read.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::lock::{Tenure, WriterLock};
use super::pass::{Pass, Passed};
use super::state::{
    Directories, IndexerErrors, Progress, Remembered, Scan, Seen, Shared, SourceFailure,
};
use super::survey::{self, Whereabouts, root_hash};
use super::unseen;
use super::writer::Writer;
use crate::config::context::Context;
use crate::ingest::{Found, Root, Scope, SessionFilter, Source};
use crate::platform::{files, process};
use crate::query::ViewReader;
use crate::store::index::{self, Generation};

/// What catching up did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CaughtUp {
    pub sources_read: usize,
    pub failures: Vec<SourceFailure>,
}

pub struct Indexer {
    pub(super) context: Context,
    /// Opened when there is something to write.
    writer: Option<Writer>,
    pub(super) scan: Scan,
    is_scan_saved: bool,
    remembered: Remembered,
    /// Where sessions ran.
    directories: Directories,
    /// Where clients are running.
    client_directories: BTreeSet<PathBuf>,
    roots: Vec<Root>,
    pub(super) stop: Arc<AtomicBool>,
    /// The log may have changed since an exchange with the sync folder last began.
    pub(super) has_written: bool,
    /// Last, so that it is released after everything is closed.
    lock: WriterLock,
}

impl Indexer {
    pub fn new(context: Context, lock: WriterLock) -> Self {
        // A pass that was killed leaves its progress behind.
        let _ = files::remove(&Progress::path(&context.data));
        let mut indexer = Self {
            writer: None,
            scan: Scan::load(&context),
            is_scan_saved: true,
            remembered: Remembered::load(&context.data),
            directories: Directories::load(&context.data),
            client_directories: BTreeSet::new(),
            roots: Vec::new(),
            stop: Arc::default(),
            has_written: true,
            lock,
            context,
        };
        if !indexer.learn(Whereabouts::of(&indexer.context.env)) {
            indexer.find_roots();
        }
        indexer
    }

    pub(super) fn tenure(&self) -> &Arc<Tenure> {
        &self.lock.tenure
    }

    /// Adds a process's roots and directories to those looked in. True if any was new.
    pub fn learn(&mut self, whereabouts: Whereabouts) -> bool {
        let has_new_roots = !whereabouts.roots.is_subset(&self.remembered.0);
        if !has_new_roots && whereabouts.directories.is_subset(&self.client_directories) {
            return false;
        }
        self.client_directories.extend(whereabouts.directories);
        if has_new_roots {
            self.remembered.0.extend(whereabouts.roots);
            self.tenure().step();
            if let Err(error) = self.remembered.save(&self.context.data) {
                tracing::warn!("cannot remember a root: {error:#}");
            }
        }
        self.find_roots();
        true
    }

    /// Goes on under other settings.
    pub(super) fn change_context(&mut self, context: Context) {
        self.scan = Scan::load(&context);
        self.context = context;
        self.find_roots();
    }

    fn find_roots(&mut self) {
        let directories = self.known_directories();
        self.roots = self.context.roots(&self.remembered.0, &directories);
    }

    fn known_directories(&self) -> BTreeSet<PathBuf> {
        &self.directories.0 | &self.client_directories
    }

    /// Runs `work` on the open log and views. After a failure, what they hold in memory is dropped,
    /// and the next use starts from the disk as after a crash.
    pub(super) fn write<T>(&mut self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = match self.writer.take() {
            Some(writer) => writer,
            None => self.open(false)?,
        };
        self.tenure().step();
        self.has_written = true;
        let done = work(&mut writer);
        // Work that went into a directory which is gone must not be reported as done.
        self.tenure().step();
        if done.is_err() {
            self.tenure().set_log_open(false);
            return done;
        }
        self.writer = Some(writer);
        // An erasure may take the list with it, since it names the erased sessions' directories.
        if !Directories::path(&self.context.data).exists() {
            self.recount_directories()?;
        }
        done
    }

    fn open(&mut self, replay: bool) -> Result<Writer> {
        self.tenure().step();
        let opened = Writer::open(&self.context.data, replay);
        self.tenure().set_log_open(opened.is_ok());
        // Mending the log removes the last scan from the disk, even if something fails afterwards.
        let is_scan_valid = opened.as_ref().is_ok_and(|writer| !writer.log.was_salvaged);
        if !is_scan_valid {
            self.scan = Scan::load(&self.context);
        }
        opened
    }

    /// The open writer, for the caller to close or drop.
    fn take_writer(&mut self) -> Option<Writer> {
        self.tenure().step();
        self.tenure().set_log_open(false);
        self.writer.take()
    }

    pub(super) fn session_filter(&mut self) -> Result<SessionFilter> {
        let forgotten = self.write(|writer| Ok(writer.forgotten()))?;
        let directories = self.known_directories();
        let mut filter = self.context.session_filter(forgotten, directories);
        let data = self.context.data.clone();
        // Few passes need it.
        let reader = LazyCell::new(move || ViewReader::open(&data).unwrap_or_default());
        filter.look_up_indexed_with(Box::new(move |id| reader.stored_session(id.hashed()).ok()));
        Ok(filter)
    }

    pub fn replay(&mut self) -> Result<()> {
        tracing::debug!("making the views from the log");
        // The old views may be beyond closing, which is no reason not to replace them.
        if let Some(writer) = self.take_writer()
            && let Err(error) = writer.close()
        {
            tracing::warn!("cannot close the views before a replay: {error:#}");
        }
        self.writer = Some(self.open(true)?);
        self.recount_directories()
    }

    /// Takes the directories from the views, after sessions came or went other than by a pass.
    pub(super) fn recount_directories(&mut self) -> Result<()> {
        let mut directories = BTreeSet::new();
        for session in ViewReader::open(&self.context.data)?.stored_sessions()? {
            directories.extend(session.cwd.map(PathBuf::from));
            directories.extend(session.project.map(|project| project.as_str().into()));
        }
        self.directories = Directories(directories);
        self.find_roots();
        self.directories.save(&self.context.data)
    }

    /// Closes the log and the views, and gives their memory back, until there is work again.
    pub fn rest(&mut self) -> Result<()> {
        let _working = self.tenure().begin_work();
        if let Some(writer) = self.take_writer() {
            writer.close()?;
            tracing::debug!("closed the log and the views");
        }
        crate::analysis::run::release_parsed();
        crate::text::tokens::release_stems();
        process::release_memory();
        self.save_scan()
    }

    pub(super) fn save_scan(&mut self) -> Result<()> {
        if self.is_scan_saved {
            return Ok(());
        }
        // Also if saving fails: that costs only a look at every source, and is not tried again.
        self.is_scan_saved = true;
        self.tenure().step();
        self.scan.save(&self.context.data)
    }

    /// Takes the views away if their files are damaged, so that the next open makes them again.
    pub(super) fn discard_damaged_views(&mut self) -> bool {
        let _working = self.tenure().begin_work();
        let data = self.context.data.clone();
        if Generation::current(&data).is_none() || index::are_intact(&data) {
            return false;
        }
        // A merge that removes files during the check looks like damage, so the views are closed first.
        if let Some(writer) = self.take_writer() {
            drop(writer);
            if index::are_intact(&data) {
                return false;
            }
        }
        tracing::warn!("the views are damaged, and will be made again");
        files::remove(&data.views()).is_ok()
    }

    pub fn is_resting(&self) -> bool {
        self.writer.is_none() && self.is_scan_saved
    }

    /// Reads what changed within `scopes`. `look` sees what is there before any of it is read.
    pub fn catch_up(
        &mut self,
        scopes: &BTreeSet<Scope>,
        mut look: impl FnMut(&[Root], &Found),
        on_progress: &dyn Fn(Progress),
    ) -> Result<CaughtUp> {
        let is_full = scopes.contains(&Scope::Everything);
        let mut found = survey::find(&self.roots, scopes);
        look(&self.roots, &found);
        if is_full {
            let views = ViewReader::open(&self.context.data);
            if !views.is_ok_and(|reader| reader.views().position().is_some()) {
                self.replay()?;
            }
            self.note_gone(&found)?;
        }
        let mut caught_up = CaughtUp::default();
        let mut retries_failures = is_full;
        let mut has_new_directories = false;
        loop {
            let known_before = self.directories.0.clone();
            let due = self.due_sources(&found, retries_failures);
            self.read(&due, &mut caught_up, on_progress)?;
            if self.directories.0 == known_before {
                if is_full || has_new_directories {
                    self.look_at_unseen()?;
                }
                return Ok(caught_up);
            }
            has_new_directories = true;
            // A project that has just become known may hold a store of its own.
            self.directories.save(&self.context.data)?;
            self.find_roots();
            let mut in_projects = self.roots.clone();
            in_projects.retain(|root| root.in_project);
            found = survey::find(&in_projects, &BTreeSet::from([Scope::Everything]));
            look(&in_projects, &found);
            retries_failures = false;
        }
    }

    /// Logs what has come to light of directories in which sessions ran earlier.
    pub(super) fn look_at_unseen(&mut self) -> Result<()> {
        let views = ViewReader::open(&self.context.data)?;
        let events = unseen::events(&views, &self.known_directories(), &self.context.env.home)?;
        if events.is_empty() {
            return Ok(());
        }
        let (stop, tenure) = (Arc::clone(&self.stop), Arc::clone(self.tenure()));
        self.write(|writer| {
            for (session, event) in events {
                if stop.load(Ordering::Relaxed) {
                    break;
                }
                tenure.step();
                // The views may still show a session that the log has lost.
                if !writer.log.outline(session)?.is_empty() {
                    writer.append(session, vec![event], None)?;
                }
            }
            writer.commit()
        })
    }

    /// The sources that have to be read, the most wanted first.
    fn due_sources<'a>(&self, found: &'a Found, retries_failures: bool) -> Vec<&'a Source> {
        let is_due = |source: &&Source| {
            !self.scan.has_read(source) || retries_failures && self.scan.has_failed(source)
        };
        let mut due: Vec<_> = found.sources.iter().filter(is_due).collect();
        survey::prioritize(&mut due, &self.client_directories);
        tracing::debug!("{} of {} sources are due", due.len(), found.sources.len());
        due
    }

    fn note_gone(&mut self, found: &Found) -> Result<()> {
        let present = found.sources.iter().map(|source| source.hash).collect();
        let gone = survey::gone(&self.roots, &present, &found.unreadable, &self.scan);
        if gone.is_empty() {
            return Ok(());
        }
        tracing::debug!("{} sources are gone", gone.len());
        self.write(|writer| {
            for (source, store) in &gone {
                writer.source_gone(*source, store, SystemTime::now().into())?;
            }
            writer.commit()
        })?;
        for (source, _) in &gone {
            self.scan.sources.remove(source);
        }
        self.is_scan_saved = false;
        Ok(())
    }

    fn read(
        &mut self,
        sources: &[&Source],
        caught_up: &mut CaughtUp,
        on_progress: &dyn Fn(Progress),
    ) -> Result<()> {
        if sources.is_empty() || self.stop.load(Ordering::Relaxed) {
            return Ok(());
        }
        let pass = Pass {
            filter: self.session_filter()?,
            stop: Arc::clone(&self.stop),
            tenure: Arc::clone(self.tenure()),
            on_progress,
        };
        let Passed {
            finished,
            directories,
        } = self.write(|writer| pass.run(writer, sources))?;
        self.directories.0.extend(directories);
        self.is_scan_saved = false;

        let mut read_paths = BTreeSet::new();
        let mut failures = Vec::new();
        for (source, failure) in finished {
            let seen = Seen {
                stamp: source.stamp,
                root: root_hash(source.agent.id, source.store.name, &source.root),
                has_failed: failure.is_some(),
            };
            self.scan.sources.insert(source.hash, seen);
            caught_up.sources_read += 1;
            read_paths.insert(source.path.to_string_lossy());
            failures.extend(failure);
        }
        caught_up.failures.extend(failures.clone());
        IndexerErrors::update(&self.context.data, |errors| {
            errors.indexer = None;
            errors
                .sources
                .retain(|old| !read_paths.contains(&*old.path));
            errors.sources.extend(failures);
            errors.sources.retain(|it| Path::new(&it.path).exists());
        })
    }
}
