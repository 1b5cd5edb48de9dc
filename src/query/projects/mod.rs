//! Which sessions are one project.
//!
//! The views hold only what was seen of each directory: a [`Site`](crate::model::Site). Projects are
//! derived when they are asked for, so a later fact joins what came before, and nothing is indexed
//! again. [`rules`] gives each site an anchor, [`members`] gathers the sites that share one, and
//! the project's name then stands for all of them in tags.

mod anchor;
mod atlas;
mod corrections;
mod homes;
mod listing;
mod members;
mod rules;
mod stored;

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use self::atlas::Atlas;
pub use self::corrections::Correction;
pub use self::homes::EarlierHome;
pub use self::listing::Overview;
use self::members::Project;
pub use self::stored::{Sites, Unseen, file};
use super::reader::ViewReader;
use crate::model::{ProjectId, Session, SessionHash, path};
use crate::panics::lock;
use crate::platform::Environment;

/// What one [`ViewReader`] has derived so far.
#[derive(Clone, Default)]
pub(super) struct Projects(Arc<Mutex<Option<Atlas>>>);

/// The sessions that have turns in one project.
#[derive(Clone)]
pub struct Membership(Option<Arc<Project>>);

impl Membership {
    /// It has no sessions if the views cannot be read.
    fn of(project: Result<Arc<Project>>) -> Self {
        if let Err(error) = &project {
            tracing::warn!("cannot tell a project's sessions: {error:#}");
        }
        Self(project.ok())
    }

    pub fn has(&self, session: SessionHash) -> bool {
        let project = self.0.as_ref();
        project.is_some_and(|project| project.sessions.contains(&session))
    }

    /// In no particular order.
    pub fn sessions(&self) -> impl Iterator<Item = SessionHash> + '_ {
        let project = self.0.iter();
        project.flat_map(|project| project.sessions.iter().copied())
    }

    /// Whether a normalized directory names the project, or was the main one of any of its clones.
    pub fn has_root(&self, directory: &str) -> bool {
        self.0.as_ref().is_some_and(|project| {
            let mut sites = project.members.iter().map(|member| &member.group.site);
            project.name.as_str() == directory
                || sites.any(|site| site.mark().is_some() && site.project.as_str() == directory)
        })
    }
}

impl ViewReader {
    /// The project of a directory. For one that is gone, it is the project that its sessions had.
    pub fn project(&self, env: &Environment, directory: &Path) -> Result<ProjectId> {
        let directory = absolute(env, directory);
        self.with_atlas(|atlas| {
            atlas.home.clone_from(&env.home);
            atlas.ask(&directory);
            Ok(atlas.project_at(&directory)?.name.clone())
        })
    }

    pub fn membership(&self, project: &ProjectId) -> Membership {
        Membership::of(self.with_atlas(|atlas| atlas.project_named(project)))
    }

    /// The same for the project of an absolute directory.
    pub fn membership_at(&self, directory: &str) -> Membership {
        let directory = path::normalize(directory);
        Membership::of(self.with_atlas(|atlas| {
            atlas.ask(&directory);
            atlas.project_at(&directory)
        }))
    }

    /// Whether any of a session's turns belong to `project`.
    pub fn is_in(&self, project: &ProjectId, session: SessionHash) -> bool {
        self.membership(project).has(session)
    }

    /// Whether this item does. A session may have moved from one repository to another.
    pub fn is_item_in(
        &self,
        project: &ProjectId,
        session: SessionHash,
        ordinal: u32,
    ) -> Result<bool> {
        self.with_atlas(|atlas| {
            let project = atlas.project_named(project)?;
            if !project.sessions.contains(&session) {
                return Ok(false);
            }
            if !project.moved.contains(&session) {
                return Ok(true);
            }
            match self.stored_session(session)?.site_of(ordinal) {
                Some(site) => Ok(atlas.project_of_logged(site)?.anchors == project.anchors),
                None => Ok(true),
            }
        })
    }

    /// The project that one item of a session belongs to.
    pub fn project_of_item(&self, session: &Session, ordinal: u32) -> Result<Option<ProjectId>> {
        let sites = stored::sites_of(session);
        let Some(site) = session.site_of(ordinal).or(sites.first()) else {
            return Ok(None);
        };
        self.with_atlas(|atlas| Ok(Some(atlas.project_of_logged(site)?.name.clone())))
    }

    /// The directories of which the indexer may yet learn more, each with its sessions.
    pub fn unseen(&self) -> Result<Vec<(Unseen, Vec<SessionHash>)>> {
        stored::unseen(self.views())
    }

    /// Gives a stored session the name that its project has now.
    pub(super) fn with_project(&self, mut session: Session) -> Result<Session> {
        let start = stored::sites_of(&session).first().cloned();
        if let Some(site) = start {
            let project = self.with_atlas(|atlas| atlas.project_of_logged(&site))?;
            session.project = Some(project.name.clone());
        }
        Ok(session)
    }

    /// Whether the person began it, and it is no note.
    fn is_persons(&self, session: SessionHash) -> bool {
        let listed = self.listed(session);
        listed.is_some_and(|listed| listed.is_shown && !listed.is_subagent && !listed.is_note)
    }

    fn with_atlas<T>(&self, work: impl FnOnce(&mut Atlas) -> Result<T>) -> Result<T> {
        let mut kept = lock(&self.derived().0);
        let atlas = match &mut *kept {
            Some(atlas) => atlas,
            none => {
                let home = std::env::home_dir().unwrap_or_default();
                none.insert(Atlas::new(self.views(), home)?)
            }
        };
        work(atlas)
    }
}

/// A directory as a person or a host names it, normalized.
fn absolute(env: &Environment, directory: &Path) -> String {
    let written = directory.to_string_lossy();
    if path::is_absolute(&written) {
        return path::normalize(&written);
    }
    path::normalize(&env.path(&written).to_string_lossy())
}
