//! The indexer that keeps running: it sleeps until a store changes, a client asks, or a scan is due.

pub mod control;
pub mod protocol;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use self::control::{Control, Notice};
use self::protocol::Reply;
use super::Request;
use super::indexer::Indexer;
use super::state::{IndexerErrors, Scan, Shared};
use crate::config::context::Context;
use crate::ingest::{Scope, Watcher};
use crate::platform::process;

/// Writes come in bursts. Waiting this long lets one commit take a whole burst.
const GATHER: Duration = Duration::from_millis(20);
/// After a pass the indexer pauses this many times as long, so that steady writes cannot keep a core busy.
const PAUSE_FACTOR: u32 = 2;
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// The log and the views stay open this long after the last write, since opening them takes time.
const REST_AFTER: Duration = Duration::from_secs(30);
/// sled's threads never let go of some buffers. An indexer at rest that holds more than this starts anew.
const MAX_RESTING_BYTES: u64 = 20 << 20;
const LINGER: Duration = Duration::from_secs(60);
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

#[derive(PartialEq, Eq)]
pub enum Ending {
    Done,
    /// It should go on as a fresh process.
    Bloated,
}

struct Daemon<'a> {
    indexer: Indexer,
    watcher: Watcher,
    report: &'a dyn Fn(&str),
    due: BTreeSet<Scope>,
    not_before: Instant,
    next_scan: Instant,
    last_work: Instant,
    retry: Duration,
    clients: usize,
    needed_until: Instant,
}

/// `report` gets each failure that the indexer survives.
pub fn run(indexer: Indexer, lifetime: Lifetime, report: &dyn Fn(&str)) -> Result<Ending> {
    let (stop, data, now) = (
        Arc::clone(&indexer.stop),
        indexer.context.data.clone(),
        Instant::now(),
    );
    let mut daemon = Daemon {
        indexer,
        watcher: Watcher::new(),
        report,
        due: BTreeSet::new(),
        not_before: now,
        next_scan: now,
        last_work: now,
        retry: FIRST_RETRY,
        clients: 0,
        needed_until: now
            + if lifetime == (Lifetime::WhileNeeded { was_visited: true }) {
                VISIT
            } else {
                LINGER
            },
    };
    // Declared after the daemon, so that the socket is gone before the lock is released.
    let control = Control::open(&data, Arc::clone(&stop), lifetime)?;
    // Hooks cannot mend views, and fail silently on damaged ones.
    daemon.indexer.discard_damaged_views();
    let events = if daemon.watcher.is_working() {
        daemon.watcher.events()
    } else {
        crossbeam_channel::never()
    };
    while !stop.load(Ordering::Relaxed) && data.path().exists() {
        let leaves = (lifetime != Lifetime::UntilStopped && daemon.clients == 0)
            .then_some(daemon.needed_until);
        let works = (!daemon.due.is_empty()).then_some(daemon.not_before);
        let rests = (!daemon.indexer.is_resting()).then_some(daemon.last_work + REST_AFTER);
        let now = Instant::now();
        let has_come = |moment: Option<Instant>| moment.is_some_and(|moment| moment <= now);
        if let Ok(notice) = control.notices.try_recv() {
            daemon.hear(notice);
        } else if has_come(works) {
            events
                .try_iter()
                .for_each(|event| daemon.watcher.interpret(event, &mut daemon.due));
            daemon.work();
        } else if has_come(leaves) {
            break;
        } else if has_come(rests) {
            daemon.last_work = now;
            let rested = daemon.indexer.rest();
            let is_wanted =
                leaves.is_none_or(|leaves| leaves > now + LINGER) && !stop.load(Ordering::Relaxed);
            if rested.is_ok() && is_wanted && process::own_memory() > Some(MAX_RESTING_BYTES) {
                drop(control);
                return Ok(if stop.load(Ordering::Relaxed) {
                    Ending::Done
                } else {
                    Ending::Bloated
                });
            }
            daemon.survive(rested);
        } else if daemon.next_scan <= now {
            daemon.due.insert(Scope::Everything);
            daemon.next_scan = now + MAX_SCAN_INTERVAL;
        } else {
            let wake = [leaves, works, rests]
                .into_iter()
                .flatten()
                .fold(daemon.next_scan, Instant::min);
            crossbeam_channel::select! {
                recv(control.notices) -> notice => daemon.hear(notice?),
                recv(events) -> event => {
                    if daemon.due.is_empty() {
                        daemon.not_before = daemon.not_before.max(Instant::now() + GATHER);
                    }
                    daemon.watcher.interpret(event?, &mut daemon.due);
                }
                default(wake - now) => {}
            }
        }
    }
    drop(control);
    if data.path().exists() {
        daemon.indexer.rest()?;
    }
    Ok(Ending::Done)
}

impl Daemon<'_> {
    fn hear(&mut self, notice: Notice) {
        let now = Instant::now();
        match notice {
            Notice::Met(whereabouts) => self
                .due
                .extend(self.indexer.learn(whereabouts).then_some(Scope::Everything)),
            Notice::Attached => self.clients += 1,
            Notice::Detached => {
                (self.clients, self.needed_until) = (
                    self.clients.saturating_sub(1),
                    self.needed_until.max(now + LINGER),
                )
            }
            Notice::Visited => self.needed_until = now + VISIT,
            Notice::Stopped => {}
            Notice::Asked(request, reply) => {
                let is_index = matches!(request, Request::Index);
                let answer = self
                    .reload_settings()
                    .and_then(|()| self.indexer.handle(request));
                let was_cut_short = is_index && self.indexer.stop.load(Ordering::Relaxed);
                let answer =
                    answer.map_or_else(|error| Reply::Failed(format!("{error:#}")), Reply::Done);
                let _ = reply.send(if was_cut_short {
                    Reply::Leaving
                } else {
                    answer
                });
                (self.last_work, self.needed_until) = (
                    Instant::now(),
                    self.needed_until.max(Instant::now() + LINGER),
                );
            }
        }
    }

    /// An exclusion has to hold from the moment that it is saved.
    fn reload_settings(&mut self) -> Result<()> {
        let context = Context::load(self.indexer.context.env.clone())?;
        let (old, new) = (&self.indexer.context.settings, &context.settings);
        if (&old.exclude, &old.roots, &old.projects) != (&new.exclude, &new.roots, &new.projects) {
            self.indexer.scan = Scan::load(&context);
            self.indexer.context = context;
            self.indexer.find_roots();
            self.due.insert(Scope::Everything);
        }
        Ok(())
    }

    fn work(&mut self) {
        let started = Instant::now();
        let reloaded = self.reload_settings();
        let scopes = std::mem::take(&mut self.due);
        let (mut scanning, mut newly_watched) = (None, Vec::new());
        let caught_up = reloaded.and_then(|()| {
            self.indexer.catch_up(&scopes, |roots, found| {
                let is_source = |scope: &Scope| {
                    found
                        .sources
                        .iter()
                        .any(|source| matches!(scope, Scope::Below(path) if *path == source.path))
                };
                let only_files =
                    scopes.len() == found.sources.len() && scopes.iter().all(is_source);
                newly_watched.extend(
                    self.watcher
                        .cover(if only_files { &[] } else { roots }, found),
                );
                scanning.get_or_insert(started.elapsed());
            })
        });
        let now = Instant::now();
        if scopes.contains(&Scope::Everything) {
            let (least, factor) = if self.watcher.ran_out() {
                POLLED_SCANS
            } else {
                WATCHED_SCANS
            };
            self.next_scan =
                now + (scanning.unwrap_or_default() * factor).clamp(least, MAX_SCAN_INTERVAL);
            let _ = IndexerErrors::update(&self.indexer.context.data, |troubles| {
                troubles.is_polling = self.watcher.ran_out()
            });
        }
        // What was written between the scan and the start of a watch raised no event.
        self.due.extend(super::survey::outermost(newly_watched));
        self.not_before = now + (started.elapsed() * PAUSE_FACTOR).min(MAX_PAUSE);
        if caught_up
            .as_ref()
            .is_ok_and(|caught_up| caught_up.sources_read > 0)
        {
            (self.last_work, self.retry) = (now, FIRST_RETRY);
        } else if self.indexer.is_resting() {
            process::release_memory();
        }
        self.survive(caught_up.map(|_| ()));
    }

    fn survive(&mut self, outcome: Result<()>) {
        let Err(error) = outcome else { return };
        let reason = format!("{error:#}");
        (self.report)(&reason);
        self.indexer.discard_damaged_views();
        let _ = IndexerErrors::update(&self.indexer.context.data, |troubles| {
            troubles.indexer = Some((SystemTime::now().into(), reason))
        });
        self.due.insert(Scope::Everything);
        self.not_before = Instant::now() + self.retry;
        self.retry = (self.retry * 2).min(MAX_RETRY);
    }
}
