//! What was seen of a directory in which a session ran. Projects are derived from these facts.
//!
//! A [`Site`] is logged, so the layout of these types is part of the log's format.

use serde::{Deserialize, Serialize};

use super::{ProjectId, Worktree, path};

/// Stands for one folder on one disk. A rename keeps it, and a new folder at the same path has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mark(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// Normalized.
    pub directory: String,
    /// Where the repository's main checkout lay, or else the directory without links.
    pub project: ProjectId,
    /// The directory's own mark, if it was there.
    pub folder: Option<Mark>,
    pub repository: Option<Repository>,
    /// The remote that the agent recorded, in the spelling of [`Origin::Url`].
    pub url: Option<String>,
}

/// The git repository around a directory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// The top of the checkout, which may be a linked worktree.
    pub root: String,
    /// Of git's common directory.
    pub mark: Mark,
    pub origin: Option<Origin>,
    /// Its other remotes, and those that it is known to have had. Unrelated repositories share these.
    pub other_remotes: Vec<String>,
    pub reflog: Option<Reflog>,
    /// It was made after the session had ended, so the session may have run in an earlier one.
    pub is_newer: bool,
}

/// The remote that says which repository a checkout is a clone of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// `host/path` in lower case, without credentials.
    Url(String),
    /// A checkout on the same machine that has no remote itself.
    Local(Mark),
}

/// Hashes of the first and the last line of the reflog of `HEAD`. They survive a move to another disk.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reflog {
    /// With the time of `git init`, since a script may write the same line in many repositories.
    pub first: u64,
    pub last: u64,
}

/// From one item on, a session ran at another of its sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub first_item: u32,
    /// An index into the session's sites.
    pub site: usize,
}

impl Site {
    /// A directory of which nothing was seen.
    pub fn unseen(directory: &str, project: ProjectId) -> Self {
        Self {
            directory: path::normalize(directory),
            project,
            folder: None,
            repository: None,
            url: None,
        }
    }

    pub fn mark(&self) -> Option<Mark> {
        Some(self.repository.as_ref()?.mark)
    }

    /// The URL of the repository's origin, or else the one that the agent recorded.
    pub fn remote(&self) -> Option<&str> {
        let origin = self.repository.as_ref().and_then(Repository::url);
        origin.or(self.url.as_deref())
    }

    /// Set if no repository was seen here, and the path is that of an agent's worktree.
    pub fn layout(&self) -> Option<Worktree<'_>> {
        if self.repository.is_some() {
            return None;
        }
        Worktree::around(&self.directory)
    }

    /// The top of the checkout, if that is known.
    pub fn root(&self) -> Option<&str> {
        match &self.repository {
            Some(repository) => Some(&repository.root),
            None => Some(self.layout()?.root),
        }
    }

    /// The top of the checkout, or else the directory.
    pub fn top(&self) -> &str {
        self.root().unwrap_or(self.project.as_str())
    }

    /// Whether `later`, seen at the same path, can be what this directory has become. It is not if
    /// another repository or another folder has taken the path.
    pub fn may_become(&self, later: &Self) -> bool {
        let Some(repository) = &later.repository else {
            return false;
        };
        let is_same = match (self.mark(), self.folder, later.folder) {
            (Some(mark), ..) => mark == repository.mark,
            (None, Some(folder), Some(later)) => folder == later,
            (None, ..) => true,
        };
        is_same && repository.accounts_for(self.url.as_deref())
    }
}

impl Repository {
    pub fn url(&self) -> Option<&str> {
        match &self.origin {
            Some(Origin::Url(url)) => Some(url),
            _ => None,
        }
    }

    /// Whether a session that recorded this URL can have run in this repository.
    pub fn accounts_for(&self, recorded: Option<&str>) -> bool {
        let Some(recorded) = recorded else {
            return true;
        };
        // Git's settings may give a host another name, which only the agent has expanded.
        let is_same = |own: &str| without_host(own) == without_host(recorded);
        if self.url().is_some_and(is_same) || self.other_remotes.iter().any(|it| it == recorded) {
            return true;
        }
        // Its remote may have been removed since, unless it has a later history of its own.
        self.origin.is_none() && !(self.is_newer && self.reflog.is_some())
    }

    /// Notes a remote that it has or had, unless that is its origin.
    pub fn add_remote(&mut self, url: &str) {
        if self.url() != Some(url) && !self.other_remotes.iter().any(|it| it == url) {
            self.other_remotes.push(url.to_owned());
        }
    }
}

/// The owner and the name. A name alone says too little, and keeps its host.
fn without_host(remote: &str) -> &str {
    match remote.split_once('/') {
        Some((_, repository)) if repository.contains('/') => repository,
        _ => remote,
    }
}
