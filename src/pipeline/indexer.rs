//! The one writer of a data directory: it knows the roots, finds what changed, and has it read.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::lock::WriterLock;
use super::pass::Pass;
use super::state::{Directories, IndexerErrors, Progress, Remembered, Scan, Seen, Shared};
use super::survey::{self, Whereabouts, root_hash};
use super::writer::Writer;
use crate::config::context::Context;
use crate::ingest::{self, Found, IdCollisions, Root, Scope, SessionFilter, Source};
use crate::platform::{files, process};
use crate::query::ViewReader;
use crate::store::index::{self, Generation};

/// What catching up did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CaughtUp {
    pub sources_read: usize,
    /// Sources that could not be read, each with the reason.
    pub failures: Vec<(String, String)>,
}

pub struct Indexer {
    pub(super) context: Context,
    /// Opened when there is something to write.
    writer: Option<Writer>,
    pub(super) scan: Scan,
    is_scan_saved: bool,
    remembered: Remembered,
    /// Where sessions ran, and where clients are running.
    directories: Directories,
    current: BTreeSet<PathBuf>,
    roots: Vec<Root>,
    pub(super) stop: Arc<AtomicBool>,
    pub(super) on_progress: Box<dyn FnMut(Progress)>,
    /// Last, so that it is released after everything is closed.
    _lock: WriterLock,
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
            current: BTreeSet::new(),
            roots: Vec::new(),
            stop: Arc::default(),
            on_progress: Box::new(|_| {}),
            _lock: lock,
            context,
        };
        if !indexer.learn(Whereabouts::of(&indexer.context.env)) {
            indexer.find_roots();
        }
        indexer
    }

    /// Adds a process's roots and directories to those looked in. True if any was new.
    pub fn learn(&mut self, whereabouts: Whereabouts) -> bool {
        let counts = (self.remembered.0.len(), self.current.len());
        self.remembered.0.extend(whereabouts.roots);
        self.current.extend(whereabouts.directories);
        if self.remembered.0.len() != counts.0 {
            let _ = self.remembered.save(&self.context.data);
        }
        let is_news = counts != (self.remembered.0.len(), self.current.len());
        if is_news {
            self.find_roots();
        }
        is_news
    }

    pub(super) fn find_roots(&mut self) {
        self.roots = ingest::roots(
            &self.context.env,
            &self.context.settings,
            &self.remembered.0,
            &self.projects(),
        );
    }

    fn projects(&self) -> BTreeSet<PathBuf> {
        self.directories.0.union(&self.current).cloned().collect()
    }

    /// Runs `work` on the open log and views. After a failure, what they hold in memory is dropped,
    /// and the next use starts from the disk as after a crash.
    pub(super) fn write<T>(&mut self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = self.writer.take().map_or_else(|| self.open(false), Ok)?;
        let done = work(&mut writer)?;
        self.writer = Some(writer);
        Ok(done)
    }

    fn open(&mut self, replay: bool) -> Result<Writer> {
        let opened = Writer::open(&self.context.data, replay);
        // Mending the log removes the last scan from the disk, even if something fails afterwards.
        if opened
            .as_ref()
            .map_or(true, |writer| writer.log.was_salvaged)
        {
            self.scan = Scan::load(&self.context);
        }
        opened
    }

    pub(super) fn gate(&mut self) -> Result<SessionFilter> {
        let forgotten = self.write(|writer| {
            Ok(writer
                .log
                .keys()
                .tombstones()
                .map(|(session, _)| session)
                .collect())
        })?;
        let mut gate = self.context.session_filter(forgotten, self.projects());
        let data = self.context.data.clone();
        // Few passes need it.
        let memory = LazyCell::new(move || ViewReader::open(&data).unwrap_or_default());
        gate.namesakes = IdCollisions::among(Box::new(move |id| memory.session(id.hashed()).ok()));
        Ok(gate)
    }

    pub fn replay(&mut self) -> Result<()> {
        // The old views may be beyond closing, which is no reason not to replace them.
        let _ = self.writer.take().map(Writer::close);
        self.writer = Some(self.open(true)?);
        self.recount_directories()
    }

    /// Takes the directories from the views, after sessions came or went other than by a pass.
    pub(super) fn recount_directories(&mut self) -> Result<()> {
        let sessions = ViewReader::open(&self.context.data)?.load_all()?;
        let directories = sessions.into_iter().flat_map(|session| {
            [
                session.cwd,
                session.project.map(|project| project.to_string()),
            ]
        });
        self.directories.0 = directories.flatten().map(PathBuf::from).collect();
        self.find_roots();
        self.directories.save(&self.context.data)
    }

    /// Closes the log and the views, and gives their memory back, until there is work again.
    pub fn rest(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), Writer::close)?;
        crate::analysis::run::release_parsed();
        crate::text::tokens::release_stems();
        process::release_memory();
        self.save_scan()
    }

    pub(super) fn save_scan(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_scan_saved, true) {
            Ok(())
        } else {
            self.scan.save(&self.context.data)
        }
    }

    /// Takes the views away if their files are damaged, so that the next open makes them again.
    pub(super) fn discard_damaged_views(&mut self) -> bool {
        let data = &self.context.data;
        let is_damaged = Generation::current(data).is_some() && !index::are_intact(data);
        if is_damaged {
            self.writer = None;
        }
        is_damaged && files::remove(&data.views()).is_ok()
    }

    pub fn is_resting(&self) -> bool {
        self.writer.is_none() && self.is_scan_saved
    }

    /// Reads what changed within `scopes`. `look` sees what is there before any of it is read.
    pub fn catch_up(
        &mut self,
        scopes: &BTreeSet<Scope>,
        mut look: impl FnMut(&[Root], &Found),
    ) -> Result<CaughtUp> {
        let is_full = scopes.contains(&Scope::Everything);
        let mut found = survey::find(&self.roots, scopes);
        look(&self.roots, &found);
        if is_full {
            if !ViewReader::open(&self.context.data)
                .is_ok_and(|memory| memory.views().position().is_some())
            {
                self.replay()?;
            }
            self.note_gone(&found)?;
        }
        let (mut caught_up, mut retries_failed) = (CaughtUp::default(), is_full);
        loop {
            let is_due = |source: &&Source| {
                !self.scan.has_read(source)
                    || retries_failed && self.scan.sources[&source.hash].has_failed
            };
            let mut due: Vec<_> = found.sources.iter().filter(is_due).collect();
            survey::prioritize(&mut due, &self.current);
            let known = self.directories.0.len();
            self.read(&due, &mut caught_up)?;
            if self.directories.0.len() == known {
                return Ok(caught_up);
            }
            // A project that has just become known may hold a store of its own.
            self.directories.save(&self.context.data)?;
            self.find_roots();
            let in_projects: Vec<_> = self
                .roots
                .iter()
                .filter(|root| root.in_project)
                .cloned()
                .collect();
            (found, retries_failed) = (
                survey::find(&in_projects, &BTreeSet::from([Scope::Everything])),
                false,
            );
            look(&in_projects, &found);
        }
    }

    fn note_gone(&mut self, found: &Found) -> Result<()> {
        let gone = survey::gone(
            &self.roots,
            &found.sources.iter().map(|source| source.hash).collect(),
            &self.scan,
        );
        if gone.is_empty() {
            return Ok(());
        }
        self.write(|writer| {
            gone.iter().try_for_each(|(source, store)| {
                writer.source_gone(*source, store, SystemTime::now().into())
            })?;
            writer.commit()
        })?;
        gone.iter()
            .for_each(|(source, _)| _ = self.scan.sources.remove(source));
        self.is_scan_saved = false;
        Ok(())
    }

    fn read(&mut self, sources: &[&Source], caught_up: &mut CaughtUp) -> Result<()> {
        if sources.is_empty() || self.stop.load(Ordering::Relaxed) {
            return Ok(());
        }
        let (gate, stop) = (self.gate()?, Arc::clone(&self.stop));
        let mut on_progress = std::mem::replace(&mut self.on_progress, Box::new(|_| {}));
        let passed = self.write(|writer| {
            Pass {
                gate,
                stop: &stop,
                on_progress: &mut on_progress,
            }
            .run(writer, sources)
        });
        self.on_progress = on_progress;
        let passed = passed?;
        self.directories.0.extend(passed.directories);
        self.is_scan_saved = false;
        IndexerErrors::update(&self.context.data, |troubles| {
            troubles.indexer = None;
            for (source, failure) in passed.finished {
                let (root, path) = (
                    root_hash(source.agent.id, source.store.name, &source.root),
                    source.path.to_string_lossy(),
                );
                self.scan.sources.insert(
                    source.hash,
                    Seen {
                        stamp: source.stamp,
                        root,
                        has_failed: failure.is_some(),
                    },
                );
                let failure = failure.map(|reason| (path.to_string(), reason));
                caught_up.sources_read += 1;
                caught_up.failures.extend(failure.clone());
                troubles.sources.retain(|(known, _)| *known != path);
                troubles.sources.extend(failure);
            }
            troubles
                .sources
                .retain(|(path, _)| Path::new(path).exists());
        })
    }
}
