//! Looking at the stores without reading them: what is there, and what of it is new.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crossbeam_channel::Receiver;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::state::{Directories, Remembered, Scan, Shared};
use crate::config::context::Context;
use crate::ingest::{self, Found, Root, RootName, Scope, Source, Stamp};
use crate::model::{SourceHash, digest};
use crate::platform::Environment;

/// Where a process's own variables and directory say that stores are, for an indexer that has others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Whereabouts {
    pub roots: BTreeSet<RootName>,
    /// The current directory and its project.
    pub directories: BTreeSet<PathBuf>,
}

impl Whereabouts {
    /// Only what the variables moved: any process finds the other roots by itself.
    pub fn of(env: &Environment) -> Self {
        Self {
            roots: ingest::moved_roots(env),
            directories: current_directories(env).collect(),
        }
    }
}

fn current_directories(env: &Environment) -> impl Iterator<Item = PathBuf> {
    let project = ingest::project::resolve(&env.cwd.to_string_lossy(), &env.home);
    [env.cwd.clone(), project.as_str().into()]
        .into_iter()
        .filter(|path| path.to_str().is_some())
}

pub struct Survey {
    pub roots: Vec<Root>,
    pub found: Found,
}

impl Survey {
    pub fn everything(context: &Context) -> Self {
        let roots = known_roots(context);
        Self {
            found: find(&roots, &BTreeSet::from([Scope::Everything])),
            roots,
        }
    }
}

/// Of every store that this process or an earlier one knows of.
pub fn known_roots(context: &Context) -> Vec<Root> {
    let (Remembered(remembered), Directories(mut directories)) = (
        Remembered::load(&context.data),
        Directories::load(&context.data),
    );
    directories.extend(current_directories(&context.env));
    ingest::roots(&context.env, &context.settings, &remembered, &directories)
}

/// All that it takes to compare a source with the last scan. Keeping no more spares a query megabytes.
struct SourceStamp(SourceHash, Stamp);

impl From<Source> for SourceStamp {
    fn from(source: Source) -> Self {
        Self(source.hash, source.stamp)
    }
}

/// Whether no source has changed or gone since the last scan. See [`Found::beside_other_work`] for `spare_core`.
pub fn is_unchanged(context: &Context, spare_core: Option<Receiver<()>>) -> bool {
    let (roots, scan, mut present) = (
        known_roots(context),
        Scan::load(context),
        FxHashSet::default(),
    );
    let mut found = Found::<SourceStamp>::beside_other_work(spare_core);
    // Most roots are absent, and many share a path. Asking first leaves for last the work that two threads can share.
    let mut known = FxHashMap::default();
    let exists = |root: &&Root| {
        *known
            .entry(root.path.as_os_str().to_owned())
            .or_insert_with(|| root.path.exists())
    };
    let existing: Vec<_> = roots.iter().filter(exists).collect();
    existing
        .into_iter()
        .for_each(|root| found.scan(root, &Scope::Everything));
    present.reserve(found.sources.len());
    let is_read = |SourceStamp(hash, stamp): &SourceStamp| {
        !present.insert(*hash) || scan.has_stamp(*hash, *stamp)
    };
    found.sources.iter().all(is_read) && gone(&roots, &present, &scan).is_empty()
}

/// The sources of `scan` that are no longer `present`, each with its store's name. Those
/// whose root is out of sight are not gone.
pub fn gone(
    roots: &[Root],
    present: &FxHashSet<SourceHash>,
    scan: &Scan,
) -> Vec<(SourceHash, &'static str)> {
    let mut stores = FxHashMap::default();
    let store_in_sight = |hash: u64| {
        let root = roots
            .iter()
            .find(|root| root_hash(root.agent.id, root.store.name, &root.path) == hash)?;
        root.path.exists().then_some(root.store.name)
    };
    let missing = scan
        .sources
        .iter()
        .filter(|(source, _)| !present.contains(source));
    missing
        .filter_map(|(source, seen)| {
            Some((
                *source,
                (*stores
                    .entry(seen.root)
                    .or_insert_with(|| store_in_sight(seen.root)))?,
            ))
        })
        .collect()
}

pub fn root_hash(agent: &str, store: &str, path: &Path) -> u64 {
    digest(&[
        agent.as_bytes(),
        store.as_bytes(),
        path.as_os_str().as_encoded_bytes(),
    ])
}

pub fn find(roots: &[Root], scopes: &BTreeSet<Scope>) -> Found {
    let mut found: Found = Found::default();
    // `Everything` sorts first.
    for scope in scopes.iter().take(if scopes.contains(&Scope::Everything) {
        1
    } else {
        scopes.len()
    }) {
        roots.iter().for_each(|root| found.scan(root, scope));
    }
    let mut seen = FxHashSet::default();
    found.sources.retain(|source| seen.insert(source.hash));
    found
}

/// Scopes for `folders`, leaving out those that lie in another.
pub fn outermost(mut folders: Vec<PathBuf>) -> impl Iterator<Item = Scope> {
    folders.sort_unstable();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders.into_iter().map(Scope::Below)
}

/// The current project's sources first and the newest first, so that recall works early in a first index.
pub fn prioritize(sources: &mut [&Source], current: &BTreeSet<PathBuf>) {
    // Agents flatten the directory into a folder's name, each in its own way.
    let letters = |path: &Path| {
        path.to_string_lossy()
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .collect::<String>()
    };
    let names: Vec<_> = current
        .iter()
        .map(|path| letters(path))
        .filter(|name| !name.is_empty())
        .collect();
    sources.sort_by_cached_key(|source| {
        let below_root = letters(
            source
                .path
                .strip_prefix(&source.root)
                .unwrap_or(&source.path),
        );
        (
            !names.iter().any(|name| below_root.contains(name)),
            Reverse(source.stat.modified),
        )
    });
}
