//! The rules that give each site its anchor. When they are unsure, a site stays apart.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::anchor::{self, Anchor, Label, is_of_repository, name_key, stray, upwards};
use super::atlas::Atlas;
use super::corrections::Action;
use crate::model::{Mark, Origin, Site, Time, path};
use crate::platform::git;

/// Clones of clones are followed this far, which also ends a circle.
const MAX_CLONES: usize = 4;

/// Why a site is in its project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Remote,
    Repository,
    Reflog,
    RecordedUrl,
    WorktreeList,
    WorktreeName,
    Inside,
    SamePath,
    Directory,
    Joined,
    Split,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::Remote => "has the remote",
            Self::Repository => "the same repository",
            Self::Reflog => "the same reflog",
            Self::RecordedUrl => "the agent recorded the remote",
            Self::WorktreeList => "git lists it as a worktree",
            Self::WorktreeName => "a worktree with the repository's name",
            Self::Inside => "lies in the repository now",
            Self::SamePath => "the repository was at this path",
            Self::Directory => "in no repository",
            Self::Joined => "you joined it",
            Self::Split => "you split it off",
        }
    }
}

#[derive(Clone)]
pub struct Finding {
    pub anchor: Anchor,
    pub reason: Reason,
    /// The other site, logged or on the disk, whose facts gave the anchor.
    pub through: Option<Site>,
}

impl Finding {
    fn own(anchor: Anchor, reason: Reason) -> Self {
        Self {
            anchor,
            reason,
            through: None,
        }
    }

    fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }
}

impl Atlas {
    /// `updated` is when a session last ran at `site`.
    pub fn place(&mut self, site: &Site, updated: Time) -> Result<Finding> {
        let top = Anchor::path(site.top());
        if self.was(Action::Split, top) {
            return Ok(Finding::own(top, Reason::Split));
        }
        if let Some(repository) = &site.repository
            && repository.is_newer
            && let Some(earlier) = self.earlier_repository(site, updated)?
        {
            return Ok(self.of_repository(&earlier)?.because(Reason::SamePath));
        }
        if is_of_repository(site) {
            return self.of_repository(site);
        }
        let folder = Anchor::of_folder(site);
        // The person has said where it belongs, whatever comes to lie at its path.
        let is_settled = site.folder.is_none() && self.was(Action::Join, folder);
        let found = if is_settled { None } else { self.infer(site)? };
        Ok(found.unwrap_or(Finding::own(folder, Reason::Directory)))
    }

    /// For a site at which no repository was seen or recorded.
    fn infer(&mut self, site: &Site) -> Result<Option<Finding>> {
        if let Some(named) = self.repository_named_by(site)? {
            return Ok(Some(named.because(Reason::WorktreeName)));
        }
        let is_unseen = site.folder.is_none();
        if is_unseen && let Some(found) = self.repository_at_path_of(site)? {
            return Ok(Some(found.because(Reason::SamePath)));
        }
        if let Some(now) = self.repository_now_around(site) {
            return Ok(Some(self.of_repository(&now)?.because(Reason::Inside)));
        }
        if !is_unseen {
            let found = self.repository_at_path_of(site)?;
            return Ok(found.map(|found| found.because(Reason::SamePath)));
        }
        let mut listed = self.known.listed.iter();
        let Some((_, repository)) = listed
            .find(|(root, _)| path::relative(root, &site.directory).is_some())
            .cloned()
        else {
            return Ok(None);
        };
        let found = self.of_repository(&repository)?;
        Ok(Some(found.because(Reason::WorktreeList)))
    }

    /// For a site at which one was.
    fn of_repository(&mut self, site: &Site) -> Result<Finding> {
        let mut found = match (site.mark(), &site.url) {
            (Some(mark), _) => self.of_mark(mark)?,
            (None, Some(url)) => match self.repository_now_around(site).and_then(|it| it.mark()) {
                Some(mark) => self.of_mark(mark)?,
                None => self.of_url(url)?,
            },
            (None, None) => Finding::own(Anchor::of_folder(site), Reason::Directory),
        };
        found.through = found.through.or_else(|| Some(site.clone()));
        Ok(found)
    }

    /// A repository has one remote: its latest. Its earlier ones may be a template's.
    pub fn of_mark(&mut self, mut mark: Mark) -> Result<Finding> {
        let mut found = Finding::own(Anchor::Mark(mark), Reason::Repository);
        for _ in 0..MAX_CLONES {
            found.anchor = Anchor::Mark(mark);
            if self.was(Action::Split, found.anchor) {
                return Ok(found.because(Reason::Split));
            }
            let Some(mut latest) = self.latest_of(mark)? else {
                break;
            };
            if let Some(moved) = self.moved_by_copying(&latest)? {
                mark = moved.mark().unwrap_or(mark);
                found.anchor = Anchor::Mark(mark);
                found.reason = Reason::Reflog;
                latest = moved;
            }
            let origin = latest.repository.as_ref().and_then(|it| it.origin.clone());
            found.through = Some(latest);
            match origin {
                Some(Origin::Local(source)) => mark = source,
                Some(Origin::Url(url)) => {
                    found.anchor = Anchor::remote(&url);
                    return Ok(found.because(Reason::Remote));
                }
                None => break,
            }
        }
        Ok(found)
    }

    /// The repository with this mark as it is on the disk, or else as it was last seen.
    fn latest_of(&mut self, mark: Mark) -> Result<Option<Site>> {
        let mut groups = self.labelled(Label::Anchor(Anchor::Mark(mark)))?;
        groups.retain(|group| group.site.mark() == Some(mark));
        for group in &groups {
            if !self.known.present.contains_key(&mark) {
                self.look(group.site.project.as_str());
            }
        }
        let logged = groups.first().map(|group| &group.site);
        Ok(self.known.present.get(&mark).or(logged).cloned())
    }

    /// A move to another disk or machine gives a repository a new mark. One that has no remote is
    /// then the only one here that went on from where its reflog ended.
    fn moved_by_copying(&mut self, site: &Site) -> Result<Option<Site>> {
        let Some(repository) = &site.repository else {
            return Ok(None);
        };
        let is_present = self.known.present.contains_key(&repository.mark);
        let (Some(reflog), None, false) = (repository.reflog, &repository.origin, is_present)
        else {
            return Ok(None);
        };
        let mut candidates = self.asked.clone();
        candidates.push(self.look(site.project.as_str()));
        for group in self.labelled(Label::Reflog(reflog.first))? {
            candidates.push(self.look(group.site.project.as_str()));
        }
        let mut continuing = Vec::new();
        for candidate in candidates.into_iter().unique_by(Site::mark) {
            let own = candidate.repository.as_ref().and_then(|it| it.reflog);
            if own.is_none_or(|own| own.first != reflog.first) {
                continue;
            }
            if let Some(lines) = git::length_at(Path::new(candidate.project.as_str()), reflog) {
                continuing.push((candidate, lines));
            }
        }
        let Ok((moved, lines)) = continuing.into_iter().exactly_one() else {
            return Ok(None);
        };
        // A template that is copied to one path again and again has only its first line.
        Ok((lines > 1 || moved.project != site.project).then_some(moved))
    }

    /// A URL that no repository has any more is that of the only one which had it.
    fn of_url(&mut self, url: &str) -> Result<Finding> {
        let anchor = Anchor::remote(url);
        if let Some(found) = self.known.urls.get(&anchor) {
            return Ok(found.clone());
        }
        let mut holders = Vec::new();
        for group in self.labelled(Label::Anchor(anchor))? {
            match group.site.mark() {
                Some(mark) => holders.push(self.of_mark(mark)?),
                None => {
                    let now = self.repository_now_around(&group.site);
                    if let Some(mark) = now.and_then(|now| now.mark()) {
                        holders.push(self.of_mark(mark)?);
                    }
                }
            }
        }
        holders.retain(|holder| holder.reason != Reason::Split);
        let is_in_use = self.asked.iter().any(|site| site.remote() == Some(url));
        let found = only(holders).filter(|_| !is_in_use);
        let found = found.unwrap_or(Finding::own(anchor, Reason::RecordedUrl));
        let found = found.because(Reason::RecordedUrl);
        self.known.urls.insert(anchor, found.clone());
        Ok(found)
    }

    /// The one repository that has the name which a stray worktree's path tells.
    pub fn repository_named_by(&mut self, site: &Site) -> Result<Option<Finding>> {
        let Some(worktree) = stray(site) else {
            return Ok(None);
        };
        let groups = self.labelled(Label::named(worktree.name))?;
        let mut sites: Vec<Site> = groups.iter().map(|group| group.site.clone()).collect();
        sites.extend(self.asked.iter().cloned());
        sites.extend(worktree.beside.map(|beside| self.look(beside)));
        sites.retain(|site| {
            is_of_repository(site) && name_key(anchor::name(site)) == name_key(worktree.name)
        });
        let is_beside = |site: &Site| Some(site.project.as_str()) == worktree.beside;
        if sites.iter().any(is_beside) {
            sites.retain(is_beside);
        }
        self.only_repository(&sites)
    }

    /// The one repository that other sessions met at the path of `site`, or above it.
    fn repository_at_path_of(&mut self, site: &Site) -> Result<Option<Finding>> {
        if stray(site).is_some() {
            return Ok(None);
        }
        for directory in upwards(site.project.as_str()) {
            let groups = self.labelled(Label::Anchor(Anchor::path(directory)))?;
            let mut sites: Vec<Site> = groups.iter().map(|group| group.site.clone()).collect();
            sites.retain(|other| is_of_repository(other) && other.project.as_str() == directory);
            // A folder that was seen to be in no repository is not the one that was there before.
            if site.folder.is_some() {
                sites.retain(|other| other.repository.is_none());
                return self.only_repository(&sites);
            }
            if !sites.is_empty() {
                let is_above_all = directory != site.project.as_str()
                    && (Path::new(directory) == self.home
                        || sites.iter().all(|other| other.repository.is_none()));
                if is_above_all {
                    return Ok(None);
                }
                return self.only_repository(&sites);
            }
        }
        Ok(None)
    }

    /// The repository that a folder has become a part of, as by `git init` in it or above it.
    fn repository_now_around(&mut self, site: &Site) -> Option<Site> {
        if stray(site).is_some() {
            return None;
        }
        let now = self.look(site.project.as_str());
        site.may_become(&now).then_some(now)
    }

    /// The repository that was at a path when a session ran there which was read only after another
    /// had taken its place.
    fn earlier_repository(&mut self, site: &Site, updated: Time) -> Result<Option<Site>> {
        let groups = self.labelled(Label::Anchor(Anchor::path(site.project.as_str())))?;
        let earlier = groups.iter().find(|group| {
            let Some(repository) = &group.site.repository else {
                return false;
            };
            group.site.project == site.project
                && Some(repository.mark) != site.mark()
                && !repository.is_newer
                && repository.accounts_for(site.url.as_deref())
                && group.started <= updated
        });
        Ok(earlier.map(|group| group.site.clone()))
    }

    fn only_repository(&mut self, sites: &[Site]) -> Result<Option<Finding>> {
        let findings: Result<_> = sites.iter().map(|site| self.of_repository(site)).collect();
        Ok(only(findings?))
    }
}

/// The first of `findings`, if they all have one anchor.
fn only(findings: Vec<Finding>) -> Option<Finding> {
    let distinct = findings.into_iter().unique_by(|found| found.anchor);
    distinct.exactly_one().ok()
}
