//! Hearing of changes in the stores. It is a hint that makes indexing prompt: scans are the guarantee.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crossbeam_channel::Receiver;
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::ingest::{Found, Root, Scope};
use crate::model::Time;

/// Watches are scarce and shared with editors, so only the folders most recently active get one.
const MAX_WATCHES: usize = 2048;
const QUEUED_EVENTS: usize = 4096;

/// What has to be scanned when something changes in a watched folder.
#[derive(Default)]
struct Interest {
    /// The entry that changed, since the folder is part of a store.
    entries: bool,
    /// Roots that do not exist yet, or are files: the entry that leads to one.
    awaited: BTreeSet<PathBuf>,
    /// A file or folder that belongs to sources, and the folder that holds them all.
    companions: HashMap<PathBuf, PathBuf>,
    active: Time,
    is_watched: bool,
}

pub struct Watcher {
    system: Option<RecommendedWatcher>,
    /// None stands for events that were lost.
    events: Receiver<Option<PathBuf>>,
    folders: HashMap<PathBuf, Interest>,
    ran_out: bool,
}

impl Watcher {
    pub fn new() -> Self {
        let (sender, events) = crossbeam_channel::bounded(QUEUED_EVENTS);
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let paths: Vec<_> = match event {
                Ok(event) if !event.need_rescan() && !is_write(event.kind) => return,
                Ok(event) if !event.need_rescan() => event.paths.into_iter().map(Some).collect(),
                _ => vec![None],
            };
            for path in paths {
                // The last free place is kept for saying that the queue ran over.
                let _ = sender.try_send(path.filter(|_| sender.len() + 1 < QUEUED_EVENTS));
            }
        });
        Self {
            ran_out: system.is_err(),
            system: system.ok(),
            events,
            folders: HashMap::new(),
        }
    }

    pub fn events(&self) -> Receiver<Option<PathBuf>> {
        self.events.clone()
    }

    /// False if the system gave no watcher at all.
    pub fn is_working(&self) -> bool {
        self.system.is_some()
    }

    /// The system refused a watch, so changes have to be polled for.
    pub fn ran_out(&self) -> bool {
        self.ran_out
    }

    /// Adds what an event calls for to `scopes`.
    pub fn interpret(&mut self, event: Option<PathBuf>, scopes: &mut BTreeSet<Scope>) {
        let Some(path) = event else {
            scopes.insert(Scope::Everything);
            return;
        };
        // A watch dies with its folder, and one made again under the same name needs a new one.
        if let Some(interest) = self.folders.get_mut(&path) {
            interest.is_watched = false;
            scopes.insert(Scope::Below(path.clone()));
        }
        let Some((folder, interest)) = path
            .parent()
            .and_then(|folder| self.folders.get_key_value(folder))
        else {
            return;
        };
        let holders = [&path, folder]
            .into_iter()
            .filter_map(|changed| interest.companions.get(changed));
        scopes.extend(holders.cloned().map(Scope::Below));
        if interest.entries || interest.awaited.contains(&path) {
            scopes.insert(Scope::Below(path));
        }
    }

    /// Watches what a scan found. Gives the folders newly watched, in which a write may just have been missed.
    pub fn cover(&mut self, roots: &[Root], found: &Found) -> Vec<PathBuf> {
        for (folder, active) in &found.folders {
            self.interest(folder, *active).entries = true;
        }
        for root in roots {
            let entry = root
                .path
                .ancestors()
                .find(|entry| entry.parent().is_some_and(Path::is_dir));
            if let Some((entry, folder)) = entry.and_then(|entry| Some((entry, entry.parent()?))) {
                let urgency = if root.in_project {
                    Time::default()
                } else {
                    Time(i64::MAX)
                };
                self.interest(folder, urgency)
                    .awaited
                    .insert(entry.to_owned());
            }
        }
        for source in &found.sources {
            for companion in source.related().chain(source.sidecar_paths()) {
                let Some(folder) = (if companion.is_dir() {
                    Some(companion.as_path())
                } else {
                    companion.parent()
                }) else {
                    continue;
                };
                let holder = self
                    .interest(folder, source.stat.modified)
                    .companions
                    .entry(companion)
                    .or_insert(source.path.clone());
                while !source.path.starts_with(&holder) && holder.pop() {}
            }
        }
        self.rebalance()
    }

    fn interest(&mut self, folder: &Path, active: Time) -> &mut Interest {
        let interest = self.folders.entry(folder.to_owned()).or_default();
        interest.active = interest.active.max(active);
        interest
    }

    fn rebalance(&mut self) -> Vec<PathBuf> {
        let Some(system) = &mut self.system else {
            return Vec::new();
        };
        if self.folders.len() > MAX_WATCHES {
            let mut by_activity: Vec<_> = self
                .folders
                .iter()
                .map(|(folder, interest)| (interest.active, folder.clone()))
                .collect();
            by_activity.sort_unstable_by(|a, b| b.cmp(a));
            for (_, folder) in by_activity.drain(MAX_WATCHES..) {
                if self
                    .folders
                    .remove(&folder)
                    .is_some_and(|interest| interest.is_watched)
                {
                    let _ = system.unwatch(&folder);
                }
            }
            self.folders.shrink_to_fit();
        }
        let mut newly_watched = Vec::new();
        self.folders.retain(|folder, interest| {
            if !interest.is_watched {
                match system.watch(folder, RecursiveMode::NonRecursive) {
                    Ok(()) => newly_watched.push(folder.clone()),
                    Err(error) => {
                        self.ran_out |= matches!(error.kind, notify::ErrorKind::MaxFilesWatch);
                        return false;
                    }
                }
            }
            interest.is_watched = true;
            true
        });
        newly_watched
    }
}

/// Reads, deja's own among them, raise events too.
fn is_write(kind: EventKind) -> bool {
    match kind {
        EventKind::Access(access) => {
            access == AccessKind::Close(AccessMode::Write) && cfg!(not(target_os = "linux"))
        }
        EventKind::Modify(ModifyKind::Metadata(_)) => cfg!(not(target_os = "linux")),
        _ => true,
    }
}
