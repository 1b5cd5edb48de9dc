//! The indexer that keeps running: it sleeps until a store changes, a client asks, or a scan is due.

mod control;
pub mod protocol;
mod syncing;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use crossbeam_channel::Receiver;

use self::control::{Control, Notice};
use self::protocol::Reply;
use self::syncing::Syncing;
use super::indexer::Indexer;
use super::request::Request;
use super::state::{IndexerErrors, Shared};
use super::survey;
use super::sync::courier::Errand;
use crate::config::context::Context;
use crate::ingest::{Found, Scope, Watcher};
use crate::platform::process;

/// Writes come in bursts. Waiting this long lets one commit take a whole burst.
const GATHER: Duration = Duration::from_millis(20);
/// After a pass the indexer pauses this many times as long, so that steady writes cannot keep a core busy.
const PAUSE_FACTOR: u32 = 2;
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// The log and the views stay open this long after the last write, since opening them takes time.
const REST_AFTER: Duration = Duration::from_secs(30);
/// How long it stays after its last client has gone.
const LINGER: Duration = Duration::from_secs(60);
/// How long a process that exits at once, such as a hook, counts as a client.
const VISIT: Duration = Duration::from_secs(600);
/// The least time between full scans, and how many times a scan's duration at least: while events
/// arrive, and when there are no watches.
const WATCHED_SCANS: (Duration, u32) = (Duration::from_secs(30), 4000);
const POLLED_SCANS: (Duration, u32) = (Duration::from_secs(2), 100);
const MAX_SCAN_INTERVAL: Duration = Duration::from_secs(600);
/// After a failure such as a full disk, the next try waits twice as long as the last.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    UntilStopped,
    /// Until its last client has gone.
    WhileNeeded {
        /// It was started by a process that has already exited.
        was_visited: bool,
    },
}

/// What the indexer does at a set time. Of several that are due, the first here goes first.
#[derive(Clone, Copy)]
enum Chore {
    Work,
    Exchange,
    Leave,
    Rest,
    Scan,
}

struct Daemon<'a> {
    indexer: Indexer,
    lifetime: Lifetime,
    watcher: Watcher,
    syncing: Syncing,
    report: &'a dyn Fn(&str),
    /// Where something may have changed.
    due: BTreeSet<Scope>,
    /// The earliest time for the next pass.
    not_before: Instant,
    next_scan: Instant,
    last_work: Instant,
    retry: Duration,
    clients: usize,
    needed_until: Instant,
}

/// `report` gets each failure that the indexer survives.
pub fn run(indexer: Indexer, lifetime: Lifetime, report: &dyn Fn(&str)) -> Result<()> {
    let mut daemon = Daemon::new(indexer, lifetime, report);
    // Declared after the daemon, so that the socket is gone before the lock is released.
    let control = Control::open(&daemon.indexer, lifetime)?;
    // Hooks cannot mend views, and fail silently on damaged ones.
    daemon.indexer.discard_damaged_views();
    daemon.serve(&control.notices)?;
    tracing::debug!("the indexer leaves");
    drop(control);
    daemon.indexer.rest()
}

impl<'a> Daemon<'a> {
    fn new(indexer: Indexer, lifetime: Lifetime, report: &'a dyn Fn(&str)) -> Self {
        let now = Instant::now();
        let needed_for = match lifetime {
            Lifetime::WhileNeeded { was_visited: true } => VISIT,
            _ => LINGER,
        };
        Self {
            indexer,
            lifetime,
            watcher: Watcher::new(),
            syncing: Syncing::new(),
            report,
            due: BTreeSet::new(),
            not_before: now,
            next_scan: now,
            last_work: now,
            retry: FIRST_RETRY,
            clients: 0,
            needed_until: now + needed_for,
        }
    }

    fn serve(&mut self, notices: &Receiver<Notice>) -> Result<()> {
        let events = if self.watcher.is_working() {
            self.watcher.events()
        } else {
            crossbeam_channel::never()
        };
        while !self.is_stopping() {
            if let Ok(notice) = notices.try_recv() {
                self.hear(notice);
                continue;
            }
            let now = Instant::now();
            let chores = self.chores();
            match chores.iter().find(|(_, time)| *time <= now) {
                Some((Chore::Work, _)) => {
                    for event in events.try_iter() {
                        self.watcher.interpret(event, &mut self.due);
                    }
                    self.work();
                }
                Some((Chore::Exchange, _)) => {
                    let settings = self.reload_settings();
                    self.syncing.attend(&mut self.indexer, settings);
                }
                Some((Chore::Leave, _)) => break,
                Some((Chore::Rest, _)) => {
                    self.last_work = now;
                    if let Err(error) = self.indexer.rest() {
                        self.survive(&error);
                    }
                }
                Some((Chore::Scan, _)) => {
                    self.due.insert(Scope::Everything);
                    self.next_scan = now + MAX_SCAN_INTERVAL;
                }
                None => {
                    let wake = chores.iter().map(|(_, time)| *time).min().unwrap_or(now);
                    let errands = self.syncing.errands();
                    crossbeam_channel::select! {
                        recv(errands) -> errand => self.run_errand(errand?),
                        recv(notices) -> notice => self.hear(notice?),
                        recv(events) -> event => {
                            if self.due.is_empty() {
                                self.not_before = self.not_before.max(Instant::now() + GATHER);
                            }
                            self.watcher.interpret(event?, &mut self.due);
                        }
                        default(wake - now) => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.indexer.stop.load(Ordering::Relaxed)
    }

    fn chores(&self) -> Vec<(Chore, Instant)> {
        let mut chores = Vec::new();
        if !self.due.is_empty() {
            chores.push((Chore::Work, self.not_before));
        }
        chores.extend(self.syncing.due().map(|time| (Chore::Exchange, time)));
        if self.lifetime != Lifetime::UntilStopped && self.clients == 0 && !self.syncing.is_busy() {
            chores.push((Chore::Leave, self.needed_until));
        }
        if !self.indexer.is_resting() {
            chores.push((Chore::Rest, self.last_work + REST_AFTER));
        }
        chores.push((Chore::Scan, self.next_scan));
        chores
    }

    fn hear(&mut self, notice: Notice) {
        match notice {
            Notice::Met(whereabouts) => {
                if self.indexer.learn(whereabouts) {
                    self.due.insert(Scope::Everything);
                }
            }
            Notice::Attached => self.clients += 1,
            Notice::Detached => {
                self.clients = self.clients.saturating_sub(1);
                self.stay_for(LINGER);
            }
            Notice::Visited => self.stay_for(VISIT),
            Notice::Stopped => {}
            Notice::Asked(_, client) if client.is_closed() => {}
            // The indexer goes on with its work while the folder is waited for.
            Notice::Asked(Request::Sync, client) => {
                match self.answer(&Request::Index) {
                    Reply::Done(_) => self.syncing.ask(client, &self.indexer),
                    failed => _ = client.send(failed),
                }
                self.last_work = Instant::now();
                self.stay_for(LINGER);
            }
            Notice::Asked(request, client) => {
                let _ = client.send(self.answer(&request));
                self.last_work = Instant::now();
                self.stay_for(LINGER);
            }
        }
    }

    fn run_errand(&mut self, errand: Errand) {
        let is_work = matches!(errand, Errand::Work(_));
        self.syncing.run(errand, &mut self.indexer);
        if is_work {
            self.last_work = Instant::now();
        }
    }

    fn stay_for(&mut self, duration: Duration) {
        self.needed_until = self.needed_until.max(Instant::now() + duration);
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let answer = self
            .reload_settings()
            .and_then(|()| self.indexer.handle(request, &|_| {}));
        match answer {
            // The pass was cut short, so the client has to see to the rest.
            _ if matches!(request, Request::Index) && self.is_stopping() => Reply::Leaving,
            Ok(answer) => Reply::Done(answer),
            Err(error) => Reply::Failed(format!("{error:#}")),
        }
    }

    /// An exclusion has to hold from the moment that it is saved.
    fn reload_settings(&mut self) -> Result<()> {
        let context = Context::load(self.indexer.context.env.clone())?;
        let old = &self.indexer.context.settings;
        let new = &context.settings;
        if old.exclude != new.exclude || old.roots != new.roots || old.projects != new.projects {
            tracing::debug!("the settings have changed");
            self.indexer.change_context(context);
            self.due.insert(Scope::Everything);
        }
        Ok(())
    }

    /// One pass over what is due.
    fn work(&mut self) {
        let _working = self.indexer.tenure().begin_work();
        let started = Instant::now();
        let read = self.reload_settings().and_then(|()| self.catch_up());
        self.not_before = Instant::now() + (started.elapsed() * PAUSE_FACTOR).min(MAX_PAUSE);
        match read {
            Err(error) => self.survive(&error),
            Ok(0) if self.indexer.is_resting() => process::release_memory(),
            Ok(0) => {}
            Ok(_) => {
                self.last_work = Instant::now();
                self.retry = FIRST_RETRY;
            }
        }
    }

    /// Gives the number of sources read, and watches the folders that it comes across.
    fn catch_up(&mut self) -> Result<usize> {
        let started = Instant::now();
        let scopes = std::mem::take(&mut self.due);
        let mut scan_took = None;
        let mut newly_watched = Vec::new();
        let look = |roots: &[_], found: &Found| {
            // A write to a known file brings no new root to watch.
            let roots = if are_files(&scopes, found) {
                &[]
            } else {
                roots
            };
            newly_watched.extend(self.watcher.cover(roots, found));
            scan_took.get_or_insert(started.elapsed());
        };
        let caught_up = self.indexer.catch_up(&scopes, look, &|_| {});
        if scopes.contains(&Scope::Everything) {
            self.plan_next_scan(scan_took.unwrap_or_default());
        }
        // What was written between the scan and the start of a watch raised no event.
        self.due.extend(survey::outermost(newly_watched));
        Ok(caught_up?.sources_read)
    }

    fn plan_next_scan(&mut self, last_took: Duration) {
        let is_polling = self.watcher.ran_out();
        let (least, factor) = if is_polling {
            POLLED_SCANS
        } else {
            WATCHED_SCANS
        };
        self.next_scan = Instant::now() + (last_took * factor).clamp(least, MAX_SCAN_INTERVAL);
        self.note(|errors| errors.is_polling = is_polling);
    }

    fn survive(&mut self, error: &anyhow::Error) {
        let reason = format!("{error:#}");
        (self.report)(&reason);
        self.indexer.discard_damaged_views();
        self.indexer.tenure().exit_if_displaced();
        tracing::warn!("indexing failed: {reason}");
        self.note(|errors| errors.indexer = Some((SystemTime::now().into(), reason)));
        self.due.insert(Scope::Everything);
        self.not_before = Instant::now() + self.retry;
        self.retry = (self.retry * 2).min(MAX_RETRY);
    }

    fn note(&self, change: impl FnOnce(&mut IndexerErrors)) {
        self.indexer.tenure().exit_if_displaced();
        if let Err(error) = IndexerErrors::update(&self.indexer.context.data, change) {
            tracing::warn!("cannot note the indexer's state: {error:#}");
        }
    }
}

/// Whether every scope is the file of one of the sources found, and not a folder.
fn are_files(scopes: &BTreeSet<Scope>, found: &Found) -> bool {
    let mut sources = found.sources.iter();
    scopes.len() == sources.len()
        && sources.all(|source| scopes.contains(&Scope::Below(source.path.clone())))
}
