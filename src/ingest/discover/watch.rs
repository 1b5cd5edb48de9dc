//! Hearing of changes in the stores. It is a hint that makes indexing prompt: scans are the guarantee.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crossbeam_channel::{Receiver, Sender};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::ingest::{Found, Root, Scope, Source};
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
        let system = notify::recommended_watcher(move |event| forward(event, &sender));
        if let Err(error) = &system {
            tracing::warn!("the system gives no file watcher: {error}");
        }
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
        let Some(folder) = path.parent() else {
            return;
        };
        let Some(interest) = self.folders.get(folder) else {
            return;
        };
        let holders = [path.as_path(), folder]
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
            self.await_root(root);
        }
        for source in &found.sources {
            for companion in source.related().chain(source.sidecar_paths()) {
                self.add_companion(companion, source);
            }
        }
        self.drop_least_active();
        self.start_watches()
    }

    /// Watches the deepest existing folder on the way to a root.
    fn await_root(&mut self, root: &Root) {
        // There are many roots in projects, and they are the first to go without a watch.
        let active = if root.in_project {
            Time::default()
        } else {
            Time(i64::MAX)
        };
        for entry in root.path.ancestors() {
            if let Some(folder) = entry.parent()
                && folder.is_dir()
            {
                self.interest(folder, active)
                    .awaited
                    .insert(entry.to_owned());
                return;
            }
        }
    }

    fn add_companion(&mut self, companion: PathBuf, source: &Source) {
        let folder = match companion.parent() {
            _ if companion.is_dir() => &companion,
            Some(parent) => parent,
            None => return,
        };
        let companions = &mut self.interest(folder, source.stat.modified).companions;
        let holder = companions.entry(companion).or_insert(source.path.clone());
        while !source.path.starts_with(&holder) && holder.pop() {}
    }

    fn interest(&mut self, folder: &Path, active: Time) -> &mut Interest {
        let interest = self.folders.entry(folder.to_owned()).or_default();
        interest.active = interest.active.max(active);
        interest
    }

    fn drop_least_active(&mut self) {
        if self.folders.len() <= MAX_WATCHES {
            return;
        }
        let mut by_activity = Vec::from_iter(self.folders.drain());
        by_activity
            .sort_unstable_by(|(a, of_a), (b, of_b)| (of_b.active, b).cmp(&(of_a.active, a)));
        for (folder, interest) in by_activity.drain(MAX_WATCHES..) {
            if interest.is_watched
                && let Some(system) = &mut self.system
            {
                // It fails if the folder is gone, and then so is its watch.
                let _ = system.unwatch(&folder);
            }
        }
        self.folders = by_activity.into_iter().collect();
    }

    /// Gives the folders that are watched from now on.
    fn start_watches(&mut self) -> Vec<PathBuf> {
        let Some(system) = &mut self.system else {
            return Vec::new();
        };
        let mut started = Vec::new();
        for (folder, interest) in &mut self.folders {
            if interest.is_watched {
                continue;
            }
            match system.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    interest.is_watched = true;
                    started.push(folder.clone());
                }
                Err(error) => {
                    self.ran_out |= matches!(error.kind, notify::ErrorKind::MaxFilesWatch);
                }
            }
        }
        self.folders.retain(|_, interest| interest.is_watched);
        started
    }
}

/// Queues the paths of an event, or None if events were lost.
fn forward(event: notify::Result<notify::Event>, queue: &Sender<Option<PathBuf>>) {
    let event = match event {
        Ok(event) if !event.need_rescan() => event,
        _ => {
            let _ = queue.try_send(None);
            return;
        }
    };
    if !is_write(event.kind) {
        return;
    }
    for path in event.paths {
        // The last free place is kept for saying that the queue ran over.
        let has_room = queue.len() + 1 < QUEUED_EVENTS;
        let _ = queue.try_send(if has_room { Some(path) } else { None });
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
