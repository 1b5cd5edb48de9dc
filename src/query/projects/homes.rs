//! Guessing where a directory's history lies when no fact joins the two. The person decides.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::anchor::{name, name_key};
use super::atlas::{Atlas, Group};
use super::corrections::Action;
use super::members::{Member, Project, exists};
use crate::model::{Item, ProjectId, Site, path};
use crate::platform::Environment;
use crate::query::reader::ViewReader;

/// How much of the start of a session is searched for the files that it edited.
const SEARCHED_ITEMS: u32 = 200;
const SEARCHED_SESSIONS: usize = 5;

/// A project whose sessions were likely held in what is now `directory`.
pub struct EarlierHome {
    pub project: ProjectId,
    pub directory: ProjectId,
    pub sessions: usize,
}

impl ViewReader {
    /// The likely earlier homes of a project, the latest first. None if it has a history.
    pub fn earlier_homes(&self, here: &ProjectId) -> Result<Vec<EarlierHome>> {
        self.with_atlas(|atlas| {
            let own = atlas.project_named(here)?;
            if self.persons_sessions(&own) > 0 {
                return Ok(Vec::new());
            }
            let projects = all_projects(atlas)?;
            self.homes_among(atlas, &projects, &[here.to_string()])
        })
    }

    /// The same for every directory here that a project from elsewhere may belong to, whether or
    /// not it has a history of its own.
    pub fn all_earlier_homes(&self, env: &Environment) -> Result<Vec<EarlierHome>> {
        let current = self.project(env, &env.cwd)?;
        self.with_atlas(|atlas| {
            let projects = all_projects(atlas)?;
            let mut directories = vec![current.to_string()];
            for project in &projects {
                directories.push(project.name.to_string());
                directories.extend(in_this_home(project.name.as_str(), &env.home));
            }
            directories.retain(|directory| exists(directory));
            self.homes_among(atlas, &projects, &directories)
        })
    }

    fn homes_among(
        &self,
        atlas: &mut Atlas,
        projects: &[Arc<Project>],
        directories: &[String],
    ) -> Result<Vec<EarlierHome>> {
        let mut homes: Vec<EarlierHome> = Vec::new();
        for directory in directories.iter().unique() {
            let here = atlas.look(directory);
            if here.folder.is_none() || Path::new(directory) == atlas.home {
                continue;
            }
            for project in projects {
                // Another user's home may be mounted, or left from an earlier system.
                let is_at_home = |directory: &str| Path::new(directory).starts_with(&atlas.home);
                let is_away = !exists(project.name.as_str())
                    || is_at_home(directory) && !is_at_home(project.name.as_str());
                let mut members = project.members.iter();
                let fits = |member: &Member| {
                    is_likely(&member.group.site, &here) || self.has_files_of(&member.group, &here)
                };
                if !is_away || !members.any(fits) {
                    continue;
                }
                let sessions = self.persons_sessions(project);
                if sessions > 0
                    && !atlas.leads_to(directory, &project.anchors)?
                    && !atlas.were_parted(directory, project)?
                {
                    homes.push(EarlierHome {
                        project: project.name.clone(),
                        directory: here.project.clone(),
                        sessions,
                    });
                }
            }
        }
        Ok(homes)
    }

    /// Whether a folder that was gone before deja saw it lay beside `here`, and most of the files
    /// that were edited in it are there now.
    fn has_files_of(&self, earlier: &Group, here: &Site) -> bool {
        let [old, new] = [&earlier.site, here].map(|site| site.project.as_str());
        let site = &earlier.site;
        let is_unseen = site.folder.is_none() && site.remote().is_none();
        if !is_unseen || Path::new(old).parent() != Path::new(new).parent() {
            return false;
        }
        let sessions = earlier.sessions.iter().k_smallest(SEARCHED_SESSIONS);
        let items = sessions.flat_map(|session| self.items(*session, 0..SEARCHED_ITEMS));
        let items = items.flatten().collect_vec();
        let edits = items.iter().filter_map(Item::edit);
        let files = edits.filter_map(|edit| path::relative(old, &edit.path));
        let (there, missing): (Vec<&str>, Vec<&str>) = files
            .unique()
            .partition(|file| Path::new(new).join(file).is_file());
        there.len() > missing.len()
    }

    fn persons_sessions(&self, project: &Project) -> usize {
        let sessions = project.sessions.iter();
        sessions.filter(|hash| self.is_persons(**hash)).count()
    }
}

impl Atlas {
    /// Whether the person has taken either out of a project, and so needs no hint.
    fn were_parted(&mut self, directory: &str, project: &Project) -> Result<bool> {
        let here = self.project_at(directory)?;
        let mut anchors = here.anchors.iter().chain(&project.anchors);
        Ok(anchors
            .any(|anchor| self.was(Action::Split, *anchor) || self.was(Action::Unjoin, *anchor)))
    }
}

fn all_projects(atlas: &mut Atlas) -> Result<Vec<Arc<Project>>> {
    let mut projects = Vec::new();
    for group in atlas.all_groups()? {
        projects.push(atlas.project_of(&group.site, group.updated)?);
    }
    let distinct = projects.into_iter().unique_by(|it| it.name.clone());
    Ok(distinct.collect())
}

/// Two remotes are two repositories, unless one was moved to another owner or host.
fn is_likely(earlier: &Site, here: &Site) -> bool {
    let last_name = |remote: &str| name_key(path::file_name(remote));
    if let (Some(earlier), Some(here)) = (earlier.remote(), here.remote()) {
        return last_name(earlier) == last_name(here);
    }
    let names = |site: &Site| [Some(name_key(name(site))), site.remote().map(last_name)];
    let first_line = |site: &Site| Some(site.repository.as_ref()?.reflog?.first);
    let mut earlier_names = names(earlier).into_iter().flatten();
    earlier.folder == here.folder
        || first_line(earlier).is_some_and(|line| first_line(here) == Some(line))
        || earlier_names.any(|name| names(here).contains(&Some(name)))
}

/// `~/code/tides` for `/Users/ann/code/tides`, if there is such a directory.
fn in_this_home(directory: &str, home: &Path) -> Option<String> {
    let ends = directory
        .match_indices('/')
        .map(|(at, _)| &directory[at + 1..]);
    let found = ends.map(|end| home.join(end)).find(|it| it.is_dir())?;
    Some(path::normalize(&found.to_string_lossy()))
}
