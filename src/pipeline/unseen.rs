//! Logging what can be seen now of directories that told nothing when their sessions were read:
//! those of an earlier version's log, folders that have become repositories, worktrees that git
//! still lists, and directories that a store names by a slug or a hash.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::state::{Directories, Shared};
use super::survey::Whereabouts;
use crate::config::context::Context;
use crate::ingest::{DirectoryFinder, folders_near};
use crate::model::{Change, Event, SessionHash, Site};
use crate::platform::git::{self, Checkout};
use crate::query::ViewReader;
use crate::query::projects::Unseen;

/// Whether the indexer would learn anything, though no source has changed.
pub fn has_news(context: &Context, views: &ViewReader) -> bool {
    let Directories(mut known) = Directories::load(&context.data);
    known.extend(Whereabouts::of(&context.env).directories);
    events(views, &known, &context.env.home).is_ok_and(|events| !events.is_empty())
}

/// The events to log, each with its session. `known` are the directories in which deja has met
/// sessions or clients.
pub(super) fn events(
    views: &ViewReader,
    known: &BTreeSet<PathBuf>,
    home: &Path,
) -> Result<Vec<(SessionHash, Event)>> {
    let worktrees = LazyCell::new(|| listed_worktrees(known));
    let mut finder = None;
    let mut events = Vec::new();
    for (unseen, sessions) in views.unseen()? {
        let mut is_listed = false;
        let found = match &unseen {
            Unseen::Start(site) | Unseen::Visited(site) => look_again(site, home).or_else(|| {
                is_listed = true;
                as_worktree(site, &worktrees, home)
            }),
            Unseen::Named(names) => {
                let finder = finder.get_or_insert_with(|| directory_finder(known, home));
                let directory = names.iter().find_map(|name| finder.named(name));
                directory.map(|directory| git::look_at(&directory, home))
            }
        };
        let Some(found) = found else {
            continue;
        };
        for hash in sessions {
            let session = views.stored_session(hash)?;
            let mut seen = found.clone();
            let fits = match &unseen {
                Unseen::Start(site) => {
                    if site.folder.is_none() {
                        git::compare_age(&mut seen, session.updated);
                    }
                    // Other sessions may show that another repository was there at the time.
                    site.may_become(&seen) && (is_listed || views.is_in(&seen.project, hash))
                }
                Unseen::Visited(_) | Unseen::Named(_) => true,
            };
            if fits {
                let event = Event {
                    store: session.store,
                    written: session.updated,
                    change: Change::Seen(Box::new(seen)),
                };
                events.push((hash, event));
            }
        }
    }
    Ok(events)
}

fn directory_finder(known: &BTreeSet<PathBuf>, home: &Path) -> DirectoryFinder {
    let near = folders_near(home);
    let directories = known.iter().chain(&near).filter_map(|it| it.to_str());
    DirectoryFinder::new(home, directories.map(str::to_owned).collect())
}

/// The repository that `site` lies in now. Its project may be known though its worktree is gone.
fn look_again(site: &Site, home: &Path) -> Option<Site> {
    let mut seen = git::look_at(&site.directory, home);
    if seen.project != site.project && site.project.as_str() != site.directory {
        seen = git::look_at(site.project.as_str(), home);
        seen.directory = site.directory.clone();
        seen.folder = seen.folder.filter(|_| site.folder.is_some());
        if let (Some(repository), Some(root)) = (&mut seen.repository, site.root()) {
            repository.root = root.to_owned();
        }
    }
    seen.repository.is_some().then_some(seen)
}

/// The main directory of the repository that lists each worktree.
fn listed_worktrees(known: &BTreeSet<PathBuf>) -> HashMap<PathBuf, PathBuf> {
    let mut listed = HashMap::new();
    for checkout in known.iter().filter_map(|known| Checkout::at(known)) {
        if checkout.root == checkout.main || !known.contains(&checkout.main) {
            for root in checkout.worktrees() {
                listed.insert(root, checkout.main.clone());
            }
        }
    }
    listed
}

fn as_worktree(site: &Site, listed: &HashMap<PathBuf, PathBuf>, home: &Path) -> Option<Site> {
    if site.folder.is_some() {
        return None;
    }
    let mut folders = Path::new(&site.directory).ancestors();
    let (root, main) = folders.find_map(|folder| listed.get_key_value(folder))?;
    let mut seen = git::look_at(main.to_str()?, home);
    seen.directory = site.directory.clone();
    seen.folder = None;
    seen.repository.as_mut()?.root = root.to_str()?.to_owned();
    Some(seen)
}
