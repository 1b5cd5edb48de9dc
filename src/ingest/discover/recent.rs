//! Looking at the transcripts that were written lately, since some writes raise no event.
//!
//! macOS and Windows say nothing of appends to a file that stays open, as Codex's does. Nor does
//! Linux of a write that another machine makes to a share.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use itertools::Itertools;

use super::source::{Source, stat_of};
use crate::model::Time;
use crate::panics::lock;

const INTERVAL: Duration = Duration::from_secs(1);
const MAX_SOURCES: usize = 32;
/// Long enough for a session that is left open overnight. Older ones wait for a full scan.
const RECENT: i64 = Time::DAY;

/// A source as a scan found it.
#[derive(Clone, PartialEq)]
struct Seen {
    path: PathBuf,
    related: Vec<PathBuf>,
    written: Time,
    stamp: u64,
}

impl Seen {
    fn new(path: PathBuf, related: Vec<PathBuf>, written: Time) -> Self {
        let mut seen = Self {
            path,
            related,
            written,
            stamp: 0,
        };
        seen.stamp = seen.stamp_now();
        seen
    }

    fn stamp_now(&self) -> u64 {
        let files = self.related.iter().chain([&self.path]);
        files
            .filter_map(|path| Some(stat_of(path, &path.metadata().ok()?).stamp))
            .fold(0, u64::wrapping_add)
    }
}

pub struct RecentSources {
    seen: Arc<Mutex<Vec<Seen>>>,
    /// Wakes the thread that looks, which ends when this is dropped.
    wake: Sender<()>,
}

impl RecentSources {
    /// `changed` gets the path of each source that is no longer as a scan found it.
    pub fn new(changed: impl Fn(PathBuf) + Send + 'static) -> Self {
        let seen = Arc::default();
        let (wake, woken) = crossbeam_channel::bounded(1);
        let shared = Arc::clone(&seen);
        std::thread::spawn(move || keep_looking(&shared, &woken, changed));
        Self { seen, wake }
    }

    /// Call it before the sources are read, so that a write during the read counts as a change.
    pub fn note(&self, found: &[Source]) {
        let since = recent_since();
        let recent = found.iter().filter(|source| source.stat.modified > since);
        let newest = recent.k_largest_by_key(MAX_SOURCES, |source| source.stat.modified);
        let seen =
            |it: &Source| Seen::new(it.path.clone(), it.related().collect(), it.stat.modified);
        self.keep(newest.map(seen).collect());
    }

    fn keep(&self, newest: Vec<Seen>) {
        let mut seen = lock(&self.seen);
        if seen.is_empty() && !newest.is_empty() {
            let _ = self.wake.try_send(());
        }
        seen.retain(|old| newest.iter().all(|new| new.path != old.path));
        seen.extend(newest);
        seen.sort_by_key(|source| Reverse(source.written));
        seen.truncate(MAX_SOURCES);
    }
}

fn recent_since() -> Time {
    Time(Time::from(SystemTime::now()).0 - RECENT)
}

fn keep_looking(seen: &Mutex<Vec<Seen>>, woken: &Receiver<()>, changed: impl Fn(PathBuf)) {
    while woken.recv().is_ok() {
        while woken.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Disconnected) {
            // A copy, so that a slow disk does not hold the lock.
            let sources = lock(seen).clone();
            if sources.is_empty() {
                break;
            }
            let since = recent_since();
            for source in sources {
                let has_changed = source.stamp_now() != source.stamp;
                if has_changed || source.written <= since {
                    // The scan that follows a change brings it back, unless it is gone.
                    lock(seen).retain(|other| *other != source);
                }
                if has_changed {
                    changed(source.path);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_a_source_or_its_related_file_is_told_again_and_again() {
        let folder = tempfile::tempdir().unwrap();
        let [quiet, busy, log] = ["quiet", "busy", "busy-wal"].map(|name| folder.path().join(name));
        let (sender, changes) = crossbeam_channel::unbounded();
        let recent = RecentSources::new(move |path| sender.send(path).unwrap());
        let now = SystemTime::now().into();
        recent.keep(vec![Seen::new(quiet, Vec::new(), now)]);
        for changed in [&busy, &log] {
            recent.keep(vec![Seen::new(busy.clone(), vec![log.clone()], now)]);
            std::fs::write(changed, "a line").unwrap();
            assert_eq!(changes.recv_timeout(Duration::from_secs(90)).unwrap(), busy);
        }
    }
}
