//! Gathering a project from one of its sites, and choosing the directory that names it.
//!
//! Only sites that share a label with a member are looked at, so the cost follows the size of the
//! project and not that of the history.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::anchor::{self, Anchor, Label, stray, upwards};
use super::atlas::{Atlas, Group};
use super::corrections::Action;
use super::rules::Finding;
use super::stored::subject_of;
use crate::model::{Origin, ProjectId, SessionHash, Site, Time, path};
use crate::store::index::{Alias, Subject};

/// How many entries of a folder are looked at in the search for a renamed repository.
const SIBLINGS: usize = 256;
/// Stands for when a directory was last used, if it is being asked about.
const NOW: Time = Time(i64::MAX);

pub struct Project {
    pub name: ProjectId,
    /// More than one if the person has joined them.
    pub anchors: BTreeSet<Anchor>,
    /// Oldest first.
    pub members: Vec<Member>,
    pub sessions: FxHashSet<SessionHash>,
    /// Those of them that passed from one repository to another.
    pub moved: FxHashSet<SessionHash>,
    alias: Arc<Alias>,
}

pub struct Member {
    pub group: Arc<Group>,
    pub finding: Finding,
}

impl Atlas {
    /// The project that has this name, or that this normalized directory lies in.
    pub fn project_named(&mut self, name: &ProjectId) -> Result<Arc<Project>> {
        if let Some(project) = self.named.get(name) {
            return Ok(Arc::clone(project));
        }
        let project = self.project_at(name.as_str())?;
        self.publish(name, &project);
        Ok(project)
    }

    pub fn project_at(&mut self, directory: &str) -> Result<Arc<Project>> {
        let (site, updated) = self.site_at(directory)?;
        self.project_of(&site, updated)
    }

    /// The project of a site at which a session ran.
    pub fn project_of_logged(&mut self, site: &Site) -> Result<Arc<Project>> {
        match self.group_of(site)? {
            Some(group) => self.project_of(&group.site, group.updated),
            None => self.project_of(site, NOW),
        }
    }

    /// What is at a directory now. For one that is gone, what its sessions found there.
    pub fn site_at(&mut self, directory: &str) -> Result<(Site, Time)> {
        let now = self.look(directory);
        if now.folder.is_some() {
            return Ok((now, NOW));
        }
        if let Some(displaced) = self.displaced(directory)? {
            return Ok(displaced);
        }
        for gone in upwards(directory).take_while(|folder| !exists(folder)) {
            // A session in the home directory says nothing about the folders below it.
            if let Some(site) = self.newest_site_at(gone)?
                && (gone == directory || Path::new(site.project.as_str()) != self.home)
                && let Some(group) = self.group_of(&site)?
            {
                return Ok((group.site.clone(), group.updated));
            }
        }
        Ok((now, NOW))
    }

    /// A site of the project that has this name because another has taken its directory.
    pub fn displaced(&mut self, name: &str) -> Result<Option<(Site, Time)>> {
        let Some((directory, _)) = name.rsplit_once('@') else {
            return Ok(None);
        };
        for group in self.labelled(Label::Anchor(Anchor::path(directory)))? {
            let anchor = self.place(&group.site, group.updated)?.anchor;
            if displaced_name(directory, anchor) == name {
                return Ok(Some((group.site.clone(), group.updated)));
            }
        }
        Ok(None)
    }

    pub fn project_of(&mut self, site: &Site, updated: Time) -> Result<Arc<Project>> {
        let finding = self.place(site, updated)?;
        if let Some(project) = self.known.projects.get(&finding.anchor) {
            return Ok(Arc::clone(project));
        }
        let anchors = self.joined_with(finding.anchor)?;
        let members = self.gather(&anchors, site, &finding)?;
        let mut alias = Alias::default();
        let mut sessions = FxHashSet::default();
        let mut moved = FxHashSet::default();
        for Member { group, .. } in &members {
            alias.add(subject_of(&group.site.project), &group.sessions);
            sessions.extend(&group.sessions);
            moved.extend(&group.moved);
        }
        let name = match self.directory_of(&anchors, &members)? {
            Some(directory) => ProjectId::new(&directory),
            None => ProjectId::new(own_directory(site, &finding)),
        };
        let project = Arc::new(Project {
            name: name.clone(),
            anchors,
            members,
            sessions,
            moved,
            alias: Arc::new(alias),
        });
        for anchor in &project.anchors {
            self.known.projects.insert(*anchor, Arc::clone(&project));
        }
        self.publish(&name, &project);
        Ok(project)
    }

    /// From now on, a tag that starts with `name` finds the documents of all of `project`.
    fn publish(&mut self, name: &ProjectId, project: &Arc<Project>) {
        let alias = Arc::clone(&project.alias);
        self.views.aliases().set(Subject::of(name.as_str()), alias);
        self.named.insert(name.clone(), Arc::clone(project));
    }

    fn gather(
        &mut self,
        anchors: &BTreeSet<Anchor>,
        site: &Site,
        finding: &Finding,
    ) -> Result<Vec<Member>> {
        let leads = |site: &Site, finding: &Finding| {
            let mut labels = Label::around(site);
            labels.extend(finding.through.iter().flat_map(Label::around));
            labels
        };
        let mut waiting = leads(site, finding);
        waiting.extend(anchors.iter().copied().map(Label::Anchor));
        waiting.extend(self.asked.iter().flat_map(Label::around));
        for (root, _) in &self.known.listed {
            waiting.extend([Label::within(root), Label::Anchor(Anchor::path(root))]);
        }
        let mut tried = FxHashSet::default();
        let mut judged = FxHashSet::default();
        let mut members = Vec::new();
        while let Some(label) = waiting.pop() {
            if !tried.insert(label) {
                continue;
            }
            for group in self.labelled(label)? {
                if !judged.insert(group.id()) {
                    continue;
                }
                let finding = self.place(&group.site, group.updated)?;
                if anchors.contains(&finding.anchor) {
                    waiting.extend(leads(&group.site, &finding));
                    members.push(Member { group, finding });
                }
            }
        }
        members.sort_unstable_by_key(|member| (member.group.started, member.group.id()));
        Ok(members)
    }

    /// `anchor`, and those that the person has joined with it.
    fn joined_with(&mut self, anchor: Anchor) -> Result<BTreeSet<Anchor>> {
        if self.known.joins.is_none() {
            self.known.joins = Some(self.joins()?);
        }
        let mut anchors = BTreeSet::from([anchor]);
        loop {
            let before = anchors.len();
            for join in self.known.joins.iter().flatten() {
                if !join.is_disjoint(&anchors) {
                    anchors.extend(join);
                }
            }
            if anchors.len() == before {
                return Ok(anchors);
            }
        }
    }

    /// What is left of each join, by today's anchors.
    fn joins(&mut self) -> Result<Vec<BTreeSet<Anchor>>> {
        // Each logged anchor of each join, followed by those that it has become.
        let mut joins: Vec<Vec<Vec<Anchor>>> = Vec::new();
        for correction in self.corrections.clone() {
            let logged = correction.anchors.iter();
            let named: Vec<_> = logged.map(|it| self.successors(*it)).try_collect()?;
            if correction.action == Action::Join {
                joins.push(named);
                continue;
            }
            let leaving = named.concat();
            for join in &mut joins {
                join.retain(|anchors| !anchors.iter().any(|anchor| leaving.contains(anchor)));
            }
        }
        let flat = |join: Vec<Vec<Anchor>>| join.into_iter().flatten().collect();
        Ok(joins.into_iter().map(flat).collect())
    }

    /// A repository may have got a remote since it was joined, and a folder a repository.
    pub fn successors(&mut self, anchor: Anchor) -> Result<Vec<Anchor>> {
        let mut anchors = vec![anchor];
        let Anchor::Mark(mark) = anchor else {
            return Ok(anchors);
        };
        anchors.push(self.of_mark(mark)?.anchor);
        for group in self.labelled(Label::Anchor(anchor))? {
            let is_of_repository = group.site.repository.as_ref().is_some_and(|repository| {
                repository.mark == mark || repository.origin == Some(Origin::Local(mark))
            });
            if !is_of_repository {
                anchors.push(self.place(&group.site, group.updated)?.anchor);
            }
        }
        for asked in self.asked.clone() {
            let main = self.look(asked.project.as_str());
            if main.folder == Some(mark) {
                anchors.push(self.place(&main, NOW)?.anchor);
            }
        }
        Ok(anchors)
    }

    /// The checkout that was asked about, or else the oldest that is still there, or else the last.
    fn directory_of(
        &mut self,
        anchors: &BTreeSet<Anchor>,
        members: &[Member],
    ) -> Result<Option<String>> {
        for site in self.asked.clone().iter().rev() {
            let finding = self.place(site, NOW)?;
            let is_there = site.folder.is_some() || site.repository.is_some();
            if is_there && anchors.contains(&finding.anchor) {
                return Ok(Some(own_directory(site, &finding).to_owned()));
            }
        }
        for Member { group, finding } in members {
            let own = own_directory(&group.site, finding);
            let through = finding.through.as_ref().map(anchor::folder);
            for directory in through.into_iter().chain([own]) {
                if exists(directory) && self.leads_to(directory, anchors)? {
                    // A folder may have become a part of a repository.
                    let now = self.look(directory);
                    return Ok(Some(own_directory(&now, finding).to_owned()));
                }
            }
        }
        for member in members {
            if let Some(directory) = self.renamed(&member.group.site)
                && self.leads_to(&directory, anchors)?
            {
                return Ok(Some(directory));
            }
        }
        let order = |member: &&Member| {
            let Group { site, updated, .. } = &*member.group;
            (site.repository.is_some(), stray(site).is_none(), *updated)
        };
        let Some(Member { group, finding }) = members.iter().max_by_key(order) else {
            return Ok(None);
        };
        let directory = own_directory(&group.site, finding);
        if self.leads_to(directory, anchors)? {
            return Ok(Some(directory.to_owned()));
        }
        Ok(Some(displaced_name(directory, finding.anchor)))
    }

    pub fn leads_to(&mut self, directory: &str, anchors: &BTreeSet<Anchor>) -> Result<bool> {
        let (site, updated) = self.site_at(directory)?;
        Ok(anchors.contains(&self.place(&site, updated)?.anchor))
    }

    /// Where a repository is now, if it was renamed within its folder.
    fn renamed(&mut self, site: &Site) -> Option<String> {
        let mark = site.mark()?;
        let folder = Path::new(site.project.as_str()).parent()?;
        if folder.is_absolute() && self.known.searched.insert(folder.to_owned()) {
            for entry in folder.read_dir().ok()?.flatten().take(SIBLINGS) {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder && entry.path().join(".git").is_dir() {
                    self.look(&path::normalize(&entry.path().to_string_lossy()));
                }
            }
        }
        Some(self.known.present.get(&mark)?.project.to_string())
    }
}

/// A worktree that was split off is named by itself, and any other by its repository.
fn own_directory<'a>(site: &'a Site, finding: &Finding) -> &'a str {
    if finding.anchor == Anchor::path(site.top()) {
        site.top()
    } else {
        anchor::folder(site)
    }
}

fn displaced_name(directory: &str, anchor: Anchor) -> String {
    format!("{directory}@{:08x}", anchor.number() as u32)
}

/// A relative path would be taken from wherever deja happens to run.
pub fn exists(directory: &str) -> bool {
    let directory = Path::new(directory);
    directory.is_absolute() && directory.exists()
}
