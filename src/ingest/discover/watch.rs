//! Hearing of changes in the stores. It is a hint that makes indexing prompt: scans are the guarantee.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crossbeam_channel::{Receiver, Sender};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::recent::RecentSources;
use crate::ingest::{Found, Root, Scope, Source};
use crate::model::Time;

/// Watches are scarce and shared with editors, so only the folders most recently active get one.
const MAX_WATCHES: usize = 2048;
const QUEUED_EVENTS: usize = 4096;

/// What the system, or a look at a recent transcript, has to tell.
pub enum Heard {
    /// The content of a file changed. Its folder is spelled without symbolic links.
    Written(PathBuf),
    /// A file or a folder came, went or was renamed. It is spelled in the same way.
    Replaced(PathBuf),
    /// A source, as a scan spells it, changed whether or not the system said so.
    Grew(PathBuf),
    /// Events were lost.
    Gap,
}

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
    queue: Sender<Heard>,
    events: Receiver<Heard>,
    folders: HashMap<PathBuf, Interest>,
    /// The keys of `folders` by their real paths. Those are what is watched, since macOS reports
    /// no other spelling, and Linux only one of several.
    spellings: HashMap<PathBuf, BTreeSet<PathBuf>>,
    recent: RecentSources,
    ran_out: bool,
}

impl Watcher {
    pub fn new() -> Self {
        let (queue, events) = crossbeam_channel::bounded(QUEUED_EVENTS);
        let sender = queue.clone();
        let system = notify::recommended_watcher(move |event| forward(event, &sender));
        if let Err(error) = &system {
            tracing::warn!("the system gives no file watcher: {error}");
        }
        let sender = queue.clone();
        Self {
            ran_out: system.is_err(),
            system: system.ok(),
            queue,
            events,
            folders: HashMap::new(),
            spellings: HashMap::new(),
            recent: RecentSources::new(move |path| enqueue(Heard::Grew(path), &sender)),
        }
    }

    pub fn events(&self) -> Receiver<Heard> {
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
    pub fn interpret(&mut self, event: Heard, scopes: &mut BTreeSet<Scope>) {
        match event {
            Heard::Gap => {
                scopes.insert(Scope::Everything);
            }
            Heard::Grew(source) => {
                scopes.insert(Scope::Below(source));
            }
            // Windows says so of a folder whenever a file in it changes. Its own watch tells which.
            Heard::Written(path) if self.spellings.contains_key(&path) => {}
            Heard::Written(path) => self.scan_around(&path, scopes),
            Heard::Replaced(path) => {
                // A watch dies with its folder, and one made again under the same name needs a new one.
                for folder in self.spellings.get(&path).into_iter().flatten() {
                    if let Some(interest) = self.folders.get_mut(folder) {
                        interest.is_watched = false;
                    }
                    scopes.insert(Scope::Below(folder.clone()));
                }
                self.scan_around(&path, scopes);
            }
        }
    }

    /// Adds the scopes that depend on an entry of a watched folder.
    fn scan_around(&self, real: &Path, scopes: &mut BTreeSet<Scope>) {
        let (Some(real_folder), Some(name)) = (real.parent(), real.file_name()) else {
            return;
        };
        for folder in self.spellings.get(real_folder).into_iter().flatten() {
            let Some(interest) = self.folders.get(folder) else {
                continue;
            };
            let path = folder.join(name);
            let holders = [&path, folder]
                .into_iter()
                .filter_map(|changed| interest.companions.get(changed));
            scopes.extend(holders.cloned().map(Scope::Below));
            if interest.entries || interest.awaited.contains(&path) {
                scopes.insert(Scope::Below(path));
            }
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
        self.recent.note(&found.sources);
        let has_dropped = self.drop_least_active();
        if !has_dropped && self.folders.values().all(|interest| interest.is_watched) {
            return Vec::new();
        }
        self.renew_watches()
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

    /// False if there was room for all.
    fn drop_least_active(&mut self) -> bool {
        if self.folders.len() <= MAX_WATCHES {
            return false;
        }
        let mut by_activity = Vec::from_iter(self.folders.drain());
        by_activity
            .sort_unstable_by(|(a, of_a), (b, of_b)| (of_b.active, b).cmp(&(of_a.active, a)));
        by_activity.truncate(MAX_WATCHES);
        self.folders = by_activity.into_iter().collect();
        true
    }

    /// Makes the system's watches those of `folders`. Gives the folders that are watched from now on.
    fn renew_watches(&mut self) -> Vec<PathBuf> {
        let mut ended = Vec::new();
        for (real, spellings) in &mut self.spellings {
            spellings.retain(|folder| self.folders.get(folder).is_some_and(|it| it.is_watched));
            if spellings.is_empty() {
                ended.push(real.clone());
            }
        }
        self.spellings.retain(|_, spellings| !spellings.is_empty());
        let mut wanted = Vec::new();
        for (folder, interest) in &self.folders {
            if !interest.is_watched
                && let Ok(real) = folder.canonicalize()
            {
                wanted.push((folder.clone(), real));
            }
        }
        let has_changes = !ended.is_empty() || !wanted.is_empty();
        let Some(system) = self.system.as_mut().filter(|_| has_changes) else {
            self.folders.retain(|_, interest| interest.is_watched);
            return Vec::new();
        };

        // All in one step, since macOS starts its stream anew for each.
        let mut watches = system.paths_mut();
        for real in ended {
            // It fails if the folder is gone, and then so is its watch.
            let _ = watches.remove(&real);
        }
        let mut started = Vec::new();
        for (folder, real) in wanted {
            if !self.spellings.contains_key(&real)
                && let Err(error) = watches.add(&real, RecursiveMode::NonRecursive)
            {
                self.ran_out |= matches!(error.kind, notify::ErrorKind::MaxFilesWatch);
                continue;
            }
            self.folders.entry(folder.clone()).or_default().is_watched = true;
            self.spellings
                .entry(real)
                .or_default()
                .insert(folder.clone());
            started.push(folder);
        }
        if let Err(error) = watches.commit() {
            tracing::warn!("the system's file watcher did not start: {error}");
            self.ran_out = true;
        }
        // Nothing was heard of any folder while the stream stood still.
        if cfg!(target_os = "macos") {
            enqueue(Heard::Gap, &self.queue);
        }
        self.folders.retain(|_, interest| interest.is_watched);
        started
    }
}

fn forward(event: notify::Result<notify::Event>, queue: &Sender<Heard>) {
    let event = match event {
        Ok(event) if !event.need_rescan() => event,
        _ => return enqueue(Heard::Gap, queue),
    };
    if !is_write(event.kind) {
        return;
    }
    let heard = match event.kind {
        EventKind::Modify(ModifyKind::Name(_)) => Heard::Replaced,
        EventKind::Modify(_) | EventKind::Access(_) => Heard::Written,
        _ => Heard::Replaced,
    };
    for path in event.paths {
        enqueue(heard(path), queue);
    }
}

fn enqueue(heard: Heard, queue: &Sender<Heard>) {
    // The last free place is kept for saying that the queue ran over.
    let has_room = queue.len() + 1 < QUEUED_EVENTS;
    let _ = queue.try_send(if has_room { heard } else { Heard::Gap });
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

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;

    fn hear_of(watcher: &mut Watcher, paths: &[PathBuf]) {
        let mut scopes = BTreeSet::new();
        while !paths
            .iter()
            .all(|path| scopes.contains(&Scope::Below(path.clone())))
        {
            let heard = watcher.events.recv_timeout(Duration::from_secs(90));
            watcher.interpret(heard.unwrap(), &mut scopes);
        }
    }

    #[test]
    fn a_folder_is_heard_under_each_of_its_names_also_when_it_is_made_again() {
        let scratch = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| scratch.path().join(name));
        std::os::unix::fs::symlink(&real, &link).unwrap();
        let mut found = Found::default();
        found.folders.insert(real.clone(), Time::default());
        found.folders.insert(link.clone(), Time::default());
        let mut watcher = Watcher::new();
        for name in ["first", "second"] {
            fs::create_dir(&real).unwrap();
            assert_eq!(watcher.cover(&[], &found).len(), 2);
            assert!(watcher.cover(&[], &found).is_empty());
            fs::write(real.join(name), "a line").unwrap();
            hear_of(&mut watcher, &[real.join(name), link.join(name)]);
            fs::remove_dir_all(&real).unwrap();
            hear_of(&mut watcher, &[real.clone(), link.clone()]);
        }
    }
}
