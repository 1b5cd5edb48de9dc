//! Finding the sources below a root, with `stat` and directory listings alone.
//!
//! Symbolic links are set aside and followed last, so that a file which several paths lead to is
//! found once, and by its own path if that matches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use crossbeam_channel::{Receiver, select};

use super::pattern::{self, ANY_DEPTH, Captures};
use crate::ingest::{Root, Source};
use crate::model::Time;
use crate::panics::lock;
use crate::platform::files::Stat;

/// Deeper than any agent's layout.
const MAX_DEPTH: usize = 12;
/// A folder with this many entries is worth a thread.
const SHARED_ENTRIES: usize = 24;
/// Enough shares of such a folder that neither thread waits long for the other.
const SHARES: usize = 32;

/// The part of the stores that a scan covers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Everything,
    /// This file or folder.
    Below(PathBuf),
}

/// What scans have found. `T` is what is kept of each source.
pub struct Found<T = Source> {
    pub sources: Vec<T>,
    /// The folders in which a source may appear or change, each with the time it was last active.
    pub folders: HashMap<PathBuf, Time>,
    /// Sources in these may be there, although they were not found.
    pub unreadable: Vec<Unreadable>,
    /// Closes when a core is free for a second thread. Without it, one is free at once.
    spare_core: Option<Receiver<()>>,
}

/// A folder of a store that cannot be listed or entered.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub root: PathBuf,
    pub path: PathBuf,
    pub reason: String,
}

impl<T> Default for Found<T> {
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            folders: HashMap::new(),
            unreadable: Vec::new(),
            spare_core: None,
        }
    }
}

impl<T: From<Source> + Send> Found<T> {
    /// Scans on one thread until `spare_core` closes.
    pub fn beside_other_work(spare_core: Option<Receiver<()>>) -> Self {
        Self {
            spare_core,
            ..Self::default()
        }
    }

    pub fn scan(&mut self, root: &Root, scope: &Scope) {
        let only = match scope {
            Scope::Below(path) if !root.path.starts_with(path) => {
                match path.strip_prefix(&root.path) {
                    Ok(below) => below,
                    Err(_) => return,
                }
            }
            _ => Path::new(""),
        };
        let mut walk = Walk::new(root, std::mem::take(self));
        walk.run(only);
        *self = walk.found;
    }

    fn note_active(&mut self, folder: PathBuf, active: Time) {
        let known = self.folders.entry(folder).or_insert(active);
        *known = active.max(*known);
    }
}

/// What is left of one pattern at some folder.
#[derive(Clone)]
struct Partial {
    rest: &'static str,
    captures: Captures,
}

impl Partial {
    fn new(pattern: &'static str) -> Self {
        Self {
            rest: pattern,
            captures: Captures::new(),
        }
    }

    /// The next segment, and those after it.
    fn split(&self) -> (&'static str, &'static str) {
        self.rest.split_once('/').unwrap_or((self.rest, ""))
    }

    /// Adds the ways in which this goes on past an entry called `name`.
    fn pass(&self, name: &str, into: &mut Vec<Self>) {
        let (segment, rest) = self.split();
        if segment == ANY_DEPTH {
            if !name.starts_with('.') {
                into.push(self.clone());
            }
            let captures = self.captures.clone();
            Self { rest, captures }.pass(name, into);
            return;
        }
        let mut captures = Captures::new();
        if pattern::matches(segment, name, &mut captures) {
            captures.extend(self.captures.iter().cloned());
            into.push(Self { rest, captures });
        }
    }
}

/// A path that the patterns lead to or through.
struct Step<'a> {
    path: PathBuf,
    partials: Vec<Partial>,
    /// The only way to go on from here, if the scan's scope lies further down.
    only: &'a Path,
    depth: usize,
}

/// A name in a folder, with its handle if the folder was listed.
struct Child {
    name: String,
    listed: Option<DirEntry>,
}

/// The scan of one root, or a thread's share of it.
struct Walk<'a, T> {
    root: &'a Root,
    found: Found<T>,
    /// The links that are yet to be followed, by their paths.
    links: BTreeMap<PathBuf, Step<'a>>,
    /// Once links are followed: the real path of all that was visited since, with what was looked for there.
    behind_links: Option<HashSet<(PathBuf, Vec<&'static str>)>>,
    may_share: bool,
}

impl<'a, T: From<Source> + Send> Walk<'a, T> {
    fn new(root: &'a Root, found: Found<T>) -> Self {
        Self {
            root,
            found,
            links: BTreeMap::new(),
            behind_links: None,
            may_share: true,
        }
    }

    fn run(&mut self, only: &'a Path) {
        let root = self.root;
        let metadata = match fs::metadata(&root.path) {
            Ok(metadata) => metadata,
            Err(error) => return self.report(&root.path, &error),
        };
        let patterns = if metadata.is_file() {
            &[""]
        } else {
            root.location.files
        };
        let step = Step {
            path: root.path.clone(),
            partials: patterns.iter().copied().map(Partial::new).collect(),
            only,
            depth: 0,
        };
        self.visit(step, &metadata);

        self.may_share = false;
        self.behind_links = Some(HashSet::new());
        while let Some((link, step)) = self.links.pop_first() {
            match fs::metadata(&link) {
                Ok(metadata) if !leads_back(&link) => {
                    self.visit(step, &metadata);
                }
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    self.report(&link, &error);
                }
                _ => {}
            }
        }
    }

    /// Gives the time of the source at this step, if it is one.
    fn visit(&mut self, mut step: Step<'a>, metadata: &Metadata) -> Option<Time> {
        step.partials
            .retain(|partial| partial.rest.is_empty() == metadata.is_file());
        if step.partials.is_empty() || self.is_repeat(&step, metadata) {
            return None;
        }
        if metadata.is_file() {
            let captures = step.partials.swap_remove(0).captures;
            let source = Source::new(self.root, step.path, metadata.into(), captures);
            let modified = source.stat.modified;
            self.found.sources.push(source.into());
            return Some(modified);
        }
        if metadata.is_dir() && step.depth <= MAX_DEPTH {
            let children = self.children(&step);
            let newest = if self.may_share && children.len() >= SHARED_ENTRIES {
                self.visit_on_two_threads(&step, &children)
            } else {
                self.visit_each(&step, &children)
            };
            let modified = Stat::from(metadata).modified;
            let active = newest.map_or(modified, |newest| newest.max(modified));
            self.found.note_active(step.path, active);
        }
        None
    }

    /// Whether a link has led to something that is found another way too.
    fn is_repeat(&mut self, step: &Step<'_>, metadata: &Metadata) -> bool {
        let Some(visited) = &mut self.behind_links else {
            return false;
        };
        let Ok(real) = step.path.canonicalize() else {
            return false;
        };
        if metadata.is_file() && is_source_by_own_path(self.root, &real) {
            return true;
        }
        let mut wanted: Vec<_> = step.partials.iter().map(|partial| partial.rest).collect();
        wanted.sort_unstable();
        wanted.dedup();
        !visited.insert((real, wanted))
    }

    /// The names to look at in a folder, sorted. It is listed only if a pattern needs that.
    fn children(&mut self, folder: &Step<'_>) -> Vec<Child> {
        let unlisted = |name: &str| Child {
            name: name.to_owned(),
            listed: None,
        };
        let segments = folder.partials.iter().map(|partial| partial.split().0);
        let mut children = Vec::new();
        if let Some(name) = folder.only.iter().next() {
            children.extend(name.to_str().map(unlisted));
        } else if segments.clone().all(pattern::is_literal) {
            children.extend(segments.map(unlisted));
        } else if let Err(error) = list(&folder.path, &mut children) {
            self.report(&folder.path, &error);
        }
        children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        children.dedup_by(|a, b| a.name == b.name);
        children
    }

    /// Gives the time of the newest source among `children`.
    fn visit_each(&mut self, folder: &Step<'a>, children: &[Child]) -> Option<Time> {
        let mut only = folder.only.components();
        only.next();
        let mut newest = None;
        for child in children {
            let partials = pass_all(self.root, &folder.partials, &child.name);
            if partials.is_empty() {
                continue;
            }
            let step = Step {
                path: folder.path.join(&child.name),
                partials,
                only: only.as_path(),
                depth: folder.depth + 1,
            };
            let metadata = match &child.listed {
                // Asking through the entry spares the walk down the path. On Windows it may tell an old size.
                Some(entry) if cfg!(unix) => entry.metadata(),
                _ => fs::symlink_metadata(&step.path),
            };
            match metadata {
                Ok(metadata) if metadata.is_symlink() => {
                    self.links.insert(step.path.clone(), step);
                }
                Ok(metadata) => newest = newest.max(self.visit(step, &metadata)),
                Err(error) => self.report(&folder.path, &error),
            }
        }
        newest
    }

    /// Every query waits for a scan, which is mostly system calls, so a second thread takes part.
    fn visit_on_two_threads(&mut self, folder: &Step<'a>, children: &[Child]) -> Option<Time> {
        let mut shares = Vec::new();
        for share in children.chunks(children.len().div_ceil(SHARES)) {
            let mut walk = Self::new(self.root, Found::default());
            walk.may_share = false;
            shares.push((share, walk, None));
        }
        let waiting = Mutex::new(shares.iter_mut());
        let next_share = || lock(&waiting).next();
        let work = || {
            while let Some((share, walk, newest)) = next_share() {
                *newest = walk.visit_each(folder, share);
            }
        };
        thread::scope(|scope| {
            let (_working, finished) = crossbeam_channel::bounded::<()>(0);
            let spare_core = self.found.spare_core.as_ref();
            // If no thread can be started, this one does all.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                if let Some(spare_core) = spare_core {
                    select! { recv(spare_core) -> _ => {}, recv(finished) -> _ => {} }
                }
                work();
            });
            work();
        });

        let mut newest_of_all = None;
        for (_, walk, newest) in shares {
            newest_of_all = newest_of_all.max(newest);
            self.links.extend(walk.links);
            self.found.sources.extend(walk.found.sources);
            self.found.unreadable.extend(walk.found.unreadable);
            for (folder, active) in walk.found.folders {
                self.found.note_active(folder, active);
            }
        }
        newest_of_all
    }

    fn report(&mut self, path: &Path, error: &io::Error) {
        let is_absent = matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
        );
        let is_reported = self
            .found
            .unreadable
            .last()
            .is_some_and(|last| last.path == path);
        if !is_absent && !is_reported {
            self.found.unreadable.push(Unreadable {
                root: self.root.path.clone(),
                path: path.to_owned(),
                reason: error.to_string(),
            });
        }
    }
}

fn list(folder: &Path, children: &mut Vec<Child>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Ok(name) = entry.file_name().into_string() {
            let listed = Some(entry);
            children.push(Child { name, listed });
        }
    }
    Ok(())
}

/// What is left of `partials` past an entry called `name`. Nothing, if the store skips it.
fn pass_all(root: &Root, partials: &[Partial], name: &str) -> Vec<Partial> {
    let mut left = Vec::new();
    for partial in partials {
        partial.pass(name, &mut left);
    }
    let is_skipped = |skip: &&'static str| pattern::matches(skip, name, &mut Captures::new());
    if !left.is_empty() && root.store.skip.iter().any(is_skipped) {
        left.clear();
    }
    left
}

/// Whether the patterns match a file by its `real` path.
fn is_source_by_own_path(root: &Root, real: &Path) -> bool {
    let Ok(real_root) = root.path.canonicalize() else {
        return false;
    };
    let Ok(below) = real.strip_prefix(real_root) else {
        return false;
    };
    let patterns = root.location.files.iter().copied();
    let mut partials: Vec<_> = patterns.map(Partial::new).collect();
    for name in below {
        partials = pass_all(root, &partials, &name.to_string_lossy());
    }
    partials.iter().any(|partial| partial.rest.is_empty())
}

/// Whether a link leads to a folder that it lies in.
fn leads_back(link: &Path) -> bool {
    let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
    match (folder, link.canonicalize()) {
        (Some(folder), Ok(target)) => folder.starts_with(target),
        _ => false,
    }
}
