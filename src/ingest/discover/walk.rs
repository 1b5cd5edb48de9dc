//! Finding the sources below a root, with `stat` and directory listings alone.

use std::collections::HashMap;
use std::fs::{self, DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crossbeam_channel::{Receiver, select};

use super::pattern::{self, ANY_DEPTH, Captures};
use crate::ingest::{Root, Source};
use crate::model::Time;
use crate::panics::lock;
use crate::platform::cores::spawn_beside;
use crate::platform::files::Stat;

/// Deeper than any agent's layout, and the end of a loop of symbolic links.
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

/// `T` is what is kept of each source.
pub struct Found<T = Source> {
    pub sources: Vec<T>,
    /// The folders in which a source may appear or change, each with the time it was last active.
    pub folders: HashMap<PathBuf, Time>,
    /// It is one share of a folder's scan, which is not split again.
    is_shared: bool,
    /// Closes when a core is free for a second thread. Without it, one is free at once.
    spare_core: Option<Receiver<()>>,
}

impl<T> Default for Found<T> {
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            folders: HashMap::new(),
            is_shared: false,
            spare_core: None,
        }
    }
}

/// An entry of a folder, with its handle if the folder was listed.
type Name = (String, Option<DirEntry>);

/// What is left of one pattern at some folder.
#[derive(Clone)]
struct Partial {
    rest: &'static str,
    captures: Captures,
}

impl Partial {
    fn next(&self) -> (&'static str, &'static str) {
        self.rest.split_once('/').unwrap_or((self.rest, ""))
    }

    /// The ways in which this goes on past an entry called `name`.
    fn past(&self, name: &str, into: &mut Vec<Self>) {
        let (segment, rest) = self.next();
        if segment == ANY_DEPTH {
            into.extend((!name.starts_with('.')).then(|| self.clone()));
            return Self {
                rest,
                captures: self.captures.clone(),
            }
            .past(name, into);
        }
        let mut captures = Captures::new();
        if pattern::matches(segment, name, &mut captures) {
            captures.extend(self.captures.iter().cloned());
            into.push(Self { rest, captures });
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
        let Ok(metadata) = fs::metadata(&root.path) else {
            return;
        };
        let patterns = if metadata.is_file() {
            &[""]
        } else {
            root.location.files
        };
        let partials = patterns
            .iter()
            .map(|rest| Partial {
                rest,
                captures: Captures::new(),
            })
            .collect();
        self.visit(root, root.path.clone(), &metadata, partials, only, 0);
    }

    /// Gives the time of the source at `path`, if it is one.
    fn visit(
        &mut self,
        root: &Root,
        path: PathBuf,
        metadata: &Metadata,
        mut partials: Vec<Partial>,
        only: &Path,
        depth: usize,
    ) -> Option<Time> {
        if metadata.is_file() {
            let whole = partials
                .into_iter()
                .find(|partial| partial.rest.is_empty())?;
            let source = Source::new(root, path, metadata.into(), whole.captures);
            let modified = source.stat.modified;
            self.sources.push(source.into());
            return Some(modified);
        }
        partials.retain(|partial| !partial.rest.is_empty());
        if !metadata.is_dir() || partials.is_empty() || depth > MAX_DEPTH {
            return None;
        }
        let mut below = only.components();
        let unlisted = |name: &str| (name.to_owned(), None);
        let mut names: Vec<Name> = match below.next() {
            Some(name) => name
                .as_os_str()
                .to_str()
                .map(unlisted)
                .into_iter()
                .collect(),
            None if partials
                .iter()
                .all(|partial| pattern::is_literal(partial.next().0)) =>
            {
                partials
                    .iter()
                    .map(|partial| unlisted(partial.next().0))
                    .collect()
            }
            None => fs::read_dir(&path)
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|entry| Some((entry.file_name().into_string().ok()?, Some(entry))))
                .collect(),
        };
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        names.dedup_by(|a, b| a.0 == b.0);
        let visit = |found: &mut Self, names: &[Name]| {
            found.visit_each(root, &path, names, &partials, below.as_path(), depth + 1)
        };
        let is_small = self.is_shared || names.len() < SHARED_ENTRIES;
        let newest = if is_small {
            visit(self, &names)
        } else {
            self.share(&names, visit)
        };
        let modified = Stat::from(metadata).modified;
        self.note_active(path, newest.unwrap_or(modified).max(modified));
        None
    }

    fn note_active(&mut self, folder: PathBuf, active: Time) {
        self.folders
            .entry(folder)
            .and_modify(|known| *known = active.max(*known))
            .or_insert(active);
    }

    /// Every query waits for a scan, which is mostly system calls, so a second thread takes part.
    fn share(
        &mut self,
        names: &[Name],
        visit: impl Fn(&mut Self, &[Name]) -> Option<Time> + Sync,
    ) -> Option<Time> {
        let size = names.len().div_ceil(SHARES);
        let mut shares: Vec<_> = names
            .chunks(size)
            .map(|names| {
                (
                    names,
                    Self {
                        is_shared: true,
                        ..Self::default()
                    },
                    None,
                )
            })
            .collect();
        let waiting = Mutex::new(shares.iter_mut());
        let work = || {
            for (names, found, newest) in std::iter::from_fn(|| lock(&waiting).next()) {
                *newest = visit(found, names);
            }
        };
        std::thread::scope(|scope| {
            let (_working, finished) = crossbeam_channel::bounded::<()>(0);
            let spare_core = self.spare_core.as_ref();
            // Without it, this thread does all.
            let _ = spawn_beside(scope, move || {
                if let Some(spare_core) = spare_core {
                    select! { recv(spare_core) -> _ => {}, recv(finished) -> _ => {} }
                }
                work();
            });
            work();
        });
        let newest = shares.iter().filter_map(|(.., newest)| *newest).max();
        for (_, found, _) in shares {
            self.sources.extend(found.sources);
            found
                .folders
                .into_iter()
                .for_each(|(folder, active)| self.note_active(folder, active));
        }
        newest
    }

    /// Gives the time of the newest source among `names`.
    fn visit_each(
        &mut self,
        root: &Root,
        folder: &Path,
        names: &[Name],
        partials: &[Partial],
        only: &Path,
        depth: usize,
    ) -> Option<Time> {
        let mut newest = None;
        for (name, entry) in names {
            let mut next = Vec::new();
            partials
                .iter()
                .for_each(|partial| partial.past(name, &mut next));
            if next.is_empty()
                || root
                    .store
                    .skip
                    .iter()
                    .any(|skip| pattern::matches(skip, name, &mut Captures::new()))
            {
                continue;
            }
            let path = folder.join(name);
            // Asking through the entry spares the walk down the path. On Windows it may tell an old size.
            let listed = entry
                .as_ref()
                .filter(|_| cfg!(unix))
                .and_then(|entry| entry.metadata().ok());
            if let Some(metadata) = listed
                .filter(|listed| !listed.is_symlink())
                .or_else(|| fs::metadata(&path).ok())
            {
                newest = newest.max(self.visit(root, path, &metadata, next, only, depth));
            }
        }
        newest
    }
}
