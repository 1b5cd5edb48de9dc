//! Looking at the stores without reading them: what is there, and what of it is new.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crossbeam_channel::Receiver;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::state::{Directories, Remembered, Scan, Shared};
use crate::agents;
use crate::config::context::Context;
use crate::ingest::{Found, Root, RootName, Scope, Source, Stamp, Unreadable};
use crate::model::{SourceHash, digest};
use crate::platform::{Environment, git};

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
            roots: agents::moved_roots(env),
            directories: current_directories(env),
        }
    }
}

fn current_directories(env: &Environment) -> BTreeSet<PathBuf> {
    let project = git::project_of(&env.cwd.to_string_lossy(), &env.home);
    let mut directories = BTreeSet::from([env.cwd.clone(), project.as_str().into()]);
    // They travel as JSON.
    directories.retain(|path| path.to_str().is_some());
    directories
}

/// Every known root, and what lies in it.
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
    let Remembered(remembered) = Remembered::load(&context.data);
    let Directories(mut directories) = Directories::load(&context.data);
    directories.extend(current_directories(&context.env));
    context.roots(&remembered, &directories)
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
    let roots = known_roots(context);
    let scan = Scan::load(context);
    let mut found = Found::<SourceStamp>::beside_other_work(spare_core);
    for root in existing(&roots) {
        found.scan(root, &Scope::Everything);
    }
    let mut present = FxHashSet::default();
    present.reserve(found.sources.len());
    for &SourceStamp(hash, stamp) in &found.sources {
        // Of a source that two roots reach, the first counts, as in `find`.
        if present.insert(hash) && !scan.has_stamp(hash, stamp) {
            return false;
        }
    }
    gone(&roots, &present, &found.unreadable, &scan).is_empty()
}

/// Most roots are absent, and many share a path, so each path is asked about once.
fn existing(roots: &[Root]) -> Vec<&Root> {
    let mut answers = FxHashMap::default();
    let mut existing = Vec::new();
    for root in roots {
        let answer = answers.entry(root.path.as_os_str());
        if *answer.or_insert_with(|| root.path.exists()) {
            existing.push(root);
        }
    }
    existing
}

/// The sources of `scan` that are no longer `present`, each with its store's name. Those whose root
/// is absent or partly unreadable may only be out of sight, and are not gone.
pub fn gone(
    roots: &[Root],
    present: &FxHashSet<SourceHash>,
    unreadable: &[Unreadable],
    scan: &Scan,
) -> Vec<(SourceHash, &'static str)> {
    let store_in_sight = |hash: u64| {
        let root = roots
            .iter()
            .find(|root| root_hash(root.agent.id, root.store.name, &root.path) == hash)?;
        let is_readable = unreadable.iter().all(|folder| folder.root != root.path);
        (is_readable && root.path.exists()).then_some(root.store.name)
    };
    let mut stores = FxHashMap::default();
    let mut gone = Vec::new();
    for (source, seen) in &scan.sources {
        if present.contains(source) {
            continue;
        }
        let store = stores.entry(seen.root);
        if let Some(store) = *store.or_insert_with(|| store_in_sight(seen.root)) {
            gone.push((*source, store));
        }
    }
    gone
}

pub fn root_hash(agent: &str, store: &str, path: &Path) -> u64 {
    digest(&[
        agent.as_bytes(),
        store.as_bytes(),
        path.as_os_str().as_encoded_bytes(),
    ])
}

/// The sources within `scopes`, each once.
pub fn find(roots: &[Root], scopes: &BTreeSet<Scope>) -> Found {
    let scopes = if scopes.contains(&Scope::Everything) {
        &BTreeSet::from([Scope::Everything])
    } else {
        scopes
    };
    let mut found: Found = Found::default();
    for scope in scopes {
        for root in roots {
            found.scan(root, scope);
        }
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

/// The current projects' sources first and the newest first, so that recall works early in a first index.
///
/// The others go folder by folder. Most agents have one for each project, whose documents then lie
/// in few of the views' segments, and a hook has to read only those.
pub fn prioritize<'a>(sources: &mut [&'a Source], current: &BTreeSet<PathBuf>) {
    let mut names: Vec<_> = current.iter().map(|path| letters(path)).collect();
    names.retain(|name| !name.is_empty());
    let below_root = |source: &'a Source| {
        let below = source.path.strip_prefix(&source.root);
        below.unwrap_or(&source.path)
    };
    // As in `projects/NAME`. The transcripts of sub-agents lie deeper.
    let folder = |source: &'a Source| {
        let deeper = below_root(source).iter().count().saturating_sub(2);
        source.path.ancestors().nth(deeper.max(1))
    };
    let times = sources.iter().map(|it| (folder(it), it.stat.modified));
    let newest = times.into_grouping_map().max();
    sources.sort_by_cached_key(|source| {
        let path = letters(below_root(source));
        let is_current = names.iter().any(|name| path.contains(name));
        let group = (!is_current).then(|| (newest[&folder(source)], folder(source)));
        Reverse((is_current, group, source.stat.modified))
    });
}

/// Agents flatten a directory into a folder's name, each in its own way. The letters and digits stay.
fn letters(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_current_project_is_read_first_and_the_others_folder_by_folder() {
        let home = tempfile::tempdir().unwrap();
        let oldest_first = [
            "-srv-ferry/f.jsonl",
            "-srv-tides/a/subagents/agent-d.jsonl",
            "-srv-winds/b.jsonl",
            "-srv-tides/a.jsonl",
            "-srv-winds/c.jsonl",
        ];
        for (hour, name) in (1..).zip(oldest_first) {
            let path = home.path().join(".claude/projects").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(3600 * hour);
            File::create(path).unwrap().set_modified(time).unwrap();
        }
        let context = Context::load(Environment::new(home.path(), home.path(), [])).unwrap();
        let found = find(&known_roots(&context), &BTreeSet::from([Scope::Everything]));

        let mut sources: Vec<_> = found.sources.iter().collect();
        prioritize(&mut sources, &BTreeSet::from(["/srv/ferry".into()]));
        let names = sources.iter().filter_map(|it| it.path.file_stem());
        assert_eq!(names.collect_vec(), ["f", "c", "b", "a", "agent-d"]);
    }
}
