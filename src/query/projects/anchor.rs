//! What a project is known by, and the labels under which its sites are looked up.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::{Mark, Origin, Site, Worktree, digest, path};

/// Sites that come to the same anchor are one project. It holds no readable name, so it may be
/// logged apart from the sessions that it was taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Anchor {
    Remote(u64),
    Mark(Mark),
    Path(u64),
}

impl Anchor {
    pub fn remote(url: &str) -> Self {
        Self::Remote(hash(url))
    }

    pub fn path(directory: &str) -> Self {
        Self::Path(hash(directory))
    }

    /// That of a site which belongs to no repository.
    pub fn of_folder(site: &Site) -> Self {
        Self::path(folder(site))
    }

    pub fn number(self) -> u64 {
        let (Self::Remote(number) | Self::Mark(Mark(number)) | Self::Path(number)) = self;
        number
    }
}

/// As it is logged.
impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Remote(_) => "remote",
            Self::Mark(_) => "mark",
            Self::Path(_) => "path",
        };
        write!(f, "{kind}-{:x}", self.number())
    }
}

impl FromStr for Anchor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, digits) = text.split_once('-').ok_or(())?;
        let number = u64::from_str_radix(digits, 16).or(Err(()))?;
        match kind {
            "remote" => Ok(Self::Remote(number)),
            "mark" => Ok(Self::Mark(Mark(number))),
            "path" => Ok(Self::Path(number)),
            _ => Err(()),
        }
    }
}

/// Something that sites may have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// They have this remote, mark or path.
    Anchor(Anchor),
    /// They have no remote, and a reflog that starts so.
    Reflog(u64),
    /// No repository was seen around them, and they lie in this directory.
    Within(u64),
    /// Their repository has this name.
    Named(u64),
    /// They are known only as worktrees of a repository with this name.
    WorktreeOf(u64),
}

impl Label {
    pub fn within(directory: &str) -> Self {
        Self::Within(hash(directory))
    }

    pub fn named(name: &str) -> Self {
        Self::Named(name_key(name))
    }

    /// Those by which `site` is found.
    pub fn on(site: &Site) -> Vec<Self> {
        let mut labels = Self::anchors(site);
        labels.push(Self::Anchor(Anchor::path(site.top())));
        labels.push(Self::Anchor(Anchor::path(&site.directory)));
        labels.extend(site.folder.map(|mark| Self::Anchor(Anchor::Mark(mark))));
        if is_of_repository(site) {
            labels.push(Self::named(name(site)));
        } else if stray(site).is_some() {
            labels.push(Self::WorktreeOf(name_key(name(site))));
        }
        match &site.repository {
            Some(repository) if repository.origin.is_none() => {
                labels.extend(repository.reflog.map(|reflog| Self::Reflog(reflog.first)));
            }
            None if stray(site).is_none() => {
                labels.extend(upwards(site.project.as_str()).map(Self::within));
            }
            _ => {}
        }
        labels
    }

    /// Those by which the other sites of `site`'s project may be found.
    pub fn around(site: &Site) -> Vec<Self> {
        let mut labels = Self::anchors(site);
        labels.push(Self::Anchor(Anchor::of_folder(site)));
        if is_of_repository(site) {
            labels.push(Self::within(site.project.as_str()));
            labels.push(Self::WorktreeOf(name_key(name(site))));
        }
        let reflog = site.repository.as_ref().and_then(|it| it.reflog);
        labels.extend(reflog.map(|reflog| Self::Reflog(reflog.first)));
        labels
    }

    fn anchors(site: &Site) -> Vec<Self> {
        let mut anchors = vec![Anchor::path(site.project.as_str())];
        anchors.extend(site.url.as_deref().map(Anchor::remote));
        if let Some(repository) = &site.repository {
            anchors.push(Anchor::Mark(repository.mark));
            anchors.extend(repository.origin.as_ref().map(|origin| match origin {
                Origin::Url(url) => Anchor::remote(url),
                Origin::Local(source) => Anchor::Mark(*source),
            }));
        }
        anchors.into_iter().map(Self::Anchor).collect()
    }
}

pub fn hash(text: &str) -> u64 {
    digest(&[text.as_bytes()])
}

/// A name may have passed through a slug, which keeps neither case nor punctuation.
pub fn name_key(name: &str) -> u64 {
    hash(&name.to_lowercase().replace(['.', '_', ' '], "-"))
}

/// Whether a repository was seen there, or recorded by the agent.
pub fn is_of_repository(site: &Site) -> bool {
    site.repository.is_some() || site.url.is_some()
}

/// Set for a worktree that deja never saw beside its repository.
pub fn stray(site: &Site) -> Option<Worktree<'_>> {
    if site.repository.is_some() {
        return None;
    }
    Worktree::around(site.project.as_str())
}

/// The directory that stands for a site's project.
pub fn folder(site: &Site) -> &str {
    stray(site).map_or(site.project.as_str(), |worktree| worktree.root)
}

/// The name of the repository's folder.
pub fn name(site: &Site) -> &str {
    match stray(site) {
        Some(worktree) => worktree.name,
        None => path::file_name(site.project.as_str()).trim_end_matches(".git"),
    }
}

/// A normalized directory and those above it, without the root.
pub fn upwards(directory: &str) -> impl Iterator<Item = &str> {
    let above = directory
        .rmatch_indices('/')
        .map(|(at, _)| &directory[..at]);
    std::iter::once(directory).chain(above.filter(|above| !above.is_empty()))
}
