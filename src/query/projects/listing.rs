//! What a person is shown of projects, and the corrections that they ask for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Serialize;

use super::anchor::Anchor;
use super::atlas::Atlas;
use super::corrections::{Action, Correction};
use super::members::{Project, exists};
use super::rules::Reason;
use super::stored::sites_of;
use crate::error::UserError;
use crate::model::{ProjectId, Session, Site, Time};
use crate::platform::Environment;
use crate::query::reader::ViewReader;

pub struct Overview {
    pub project: ProjectId,
    /// The project's own directory first.
    pub directories: Vec<Directory>,
    pub remotes: Vec<String>,
    /// Without sub-agents and notes.
    pub sessions: usize,
    pub updated: Time,
    /// Where each directory stands among them.
    positions: HashMap<String, usize>,
}

/// A checkout, or a folder that is in none.
#[derive(Serialize)]
pub struct Directory {
    pub directory: String,
    pub reason: Reason,
    pub sessions: usize,
    /// It is gone, lies on another machine, or holds another project by now.
    pub is_gone: bool,
}

impl ViewReader {
    /// The projects that have sessions or notes, the one last worked in first.
    pub fn projects(&self) -> Result<Vec<Overview>> {
        let mut sessions = self.stored_sessions()?;
        sessions.retain(|session| self.is_shown(session.id.hashed()));
        sessions.sort_unstable_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
        let mut overviews = BTreeMap::new();
        self.with_atlas(|atlas| {
            for session in &sessions {
                self.count_in(atlas, session, &mut overviews)?;
            }
            Ok(())
        })?;
        let mut overviews: Vec<Overview> = overviews.into_values().collect();
        overviews.sort_by_key(|overview| Reverse(overview.updated));
        Ok(overviews)
    }

    fn count_in(
        &self,
        atlas: &mut Atlas,
        session: &Session,
        overviews: &mut BTreeMap<ProjectId, Overview>,
    ) -> Result<()> {
        let count = usize::from(self.is_persons(session.id.hashed()));
        let mut counted = Vec::new();
        for site in sites_of(session).iter() {
            let project = atlas.project_of_logged(site)?;
            let name = &project.name;
            if !overviews.contains_key(name) {
                overviews.insert(name.clone(), Overview::of(atlas, &project)?);
            }
            let Some(overview) = overviews.get_mut(name) else {
                continue;
            };
            overview.updated = overview.updated.max(session.updated);
            if !counted.contains(name) {
                counted.push(name.clone());
                overview.sessions += count;
            }
            overview.add_remote(site);
            match overview.positions.get(site.top()) {
                Some(&known) => overview.directories[known].sessions += count,
                None => overview.add_directory(Directory {
                    sessions: count,
                    ..Directory::of(atlas, &project, site, session.updated)?
                }),
            }
        }
        Ok(())
    }

    /// What makes one project of those of two directories. None if they are one already.
    pub fn join(&self, env: &Environment, directories: [&Path; 2]) -> Result<Option<Correction>> {
        let directories = directories.map(|directory| super::absolute(env, directory));
        self.with_atlas(|atlas| {
            for directory in &directories {
                atlas.ask(directory);
            }
            let mut projects = Vec::new();
            let mut anchors = Vec::new();
            for directory in &directories {
                projects.push(known_project(atlas, directory)?);
                anchors.extend(handles(atlas, directory)?);
            }
            let action = Action::Join;
            let are_one = projects[0].anchors == projects[1].anchors;
            Ok((!are_one).then_some(Correction { action, anchors }))
        })
    }

    /// What takes a directory out of its project: out of a join if it is in one, and else away from
    /// the other checkouts.
    pub fn split(&self, env: &Environment, directory: &Path) -> Result<Correction> {
        let name = self.project(env, directory)?;
        let mut overviews = self.projects()?.into_iter();
        let overview = overviews.find(|overview| overview.project == name);
        let directory = super::absolute(env, directory);
        self.with_atlas(|atlas| {
            let project = known_project(atlas, &directory)?;
            let anchors = handles(atlas, &directory)?;
            if is_joined(atlas, &project, &anchors)? {
                let action = Action::Unjoin;
                return Ok(Correction { action, anchors });
            }
            let mut site = atlas.look(&directory);
            if site.folder.is_none()
                && let Some(logged) = atlas.newest_site_at(&directory)?
            {
                site = logged;
            }
            let mut others = overview.iter().flat_map(|overview| &overview.directories);
            if !others.any(|other| other.directory != site.top()) {
                bail!(UserError::new(
                    format!("{} is a project of its own already.", site.top()),
                    "`deja projects` lists each project's directories."
                ));
            }
            Ok(Correction {
                action: Action::Split,
                anchors: vec![split_anchor(&project, &site)],
            })
        })
    }
}

impl Overview {
    fn of(atlas: &mut Atlas, project: &Arc<Project>) -> Result<Self> {
        let mut overview = Self {
            project: project.name.clone(),
            directories: Vec::new(),
            remotes: Vec::new(),
            sessions: 0,
            updated: Time::default(),
            positions: HashMap::new(),
        };
        // No session need have run there yet.
        if exists(project.name.as_str()) {
            let (site, updated) = atlas.site_at(project.name.as_str())?;
            overview.add_remote(&site);
            let own = Directory::of(atlas, project, &site, updated)?;
            overview.add_directory(own);
        }
        Ok(overview)
    }

    fn add_directory(&mut self, directory: Directory) {
        let position = self.directories.len();
        self.positions.insert(directory.directory.clone(), position);
        self.directories.push(directory);
    }

    fn add_remote(&mut self, site: &Site) {
        if let Some(remote) = site.remote()
            && !self.remotes.iter().any(|known| known == remote)
        {
            self.remotes.push(remote.to_owned());
        }
    }
}

impl Directory {
    fn of(atlas: &mut Atlas, project: &Project, site: &Site, updated: Time) -> Result<Self> {
        let finding = atlas.place(site, updated)?;
        let (named, last_used) = atlas.site_at(project.name.as_str())?;
        let reason = if atlas.place(&named, last_used)?.anchor == finding.anchor {
            finding.reason
        } else {
            Reason::Joined
        };
        Ok(Self {
            directory: site.top().to_owned(),
            reason,
            sessions: 0,
            is_gone: !exists(site.top()) || !atlas.leads_to(site.top(), &project.anchors)?,
        })
    }
}

/// A mistyped path must not be logged as a project.
fn known_project(atlas: &mut Atlas, directory: &str) -> Result<Arc<Project>> {
    let is_known = exists(directory)
        || atlas.newest_site_at(directory)?.is_some()
        || atlas.displaced(directory)?.is_some();
    if !is_known {
        bail!(UserError::new(
            format!("{directory} is not there, and no session ran in it."),
            "`deja projects` lists each project's directories."
        ));
    }
    atlas.project_at(directory)
}

/// A directory's anchor, and the mark by which it is known once it has another.
fn handles(atlas: &mut Atlas, directory: &str) -> Result<Vec<Anchor>> {
    let (site, updated) = atlas.site_at(directory)?;
    let finding = atlas.place(&site, updated)?;
    let mark = match finding.anchor {
        Anchor::Path(_) if site.repository.is_some() => None,
        Anchor::Path(_) => site.folder,
        _ => finding.through.as_ref().and_then(Site::mark),
    };
    let handles = std::iter::once(finding.anchor).chain(mark.map(Anchor::Mark));
    Ok(handles.unique().collect())
}

/// Whether a join ties the sites with these `handles` to any others.
fn is_joined(atlas: &mut Atlas, project: &Project, handles: &[Anchor]) -> Result<bool> {
    for anchor in &project.anchors {
        let successors = atlas.successors(*anchor)?;
        if !successors.iter().any(|anchor| handles.contains(anchor)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A clone leaves with its worktrees, and stays apart wherever it is moved. Any other directory
/// leaves by its path, and so does a clone that the others only joined by its mark.
fn split_anchor(project: &Project, site: &Site) -> Anchor {
    let path = Anchor::path(site.top());
    let Some(mark) = site.mark() else {
        return path;
    };
    let is_main = site.top() == site.project.as_str();
    let is_other_clone = |other: &Site| other.mark().is_some_and(|other| other != mark);
    let mut others = project.members.iter().map(|member| &member.group.site);
    if is_main && !project.anchors.contains(&Anchor::Mark(mark)) && others.any(is_other_clone) {
        Anchor::Mark(mark)
    } else {
        path
    }
}
