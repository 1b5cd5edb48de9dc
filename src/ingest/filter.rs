//! Deciding, before the append, whether a session may enter the log, and in which project it ran.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::{IdCollisions, project};
use crate::config::settings::Settings;
use crate::model::{Placement, ProjectId, SessionHash, SessionId, path};
use crate::platform::{Environment, files};

pub struct SessionFilter {
    home: PathBuf,
    excluded: Vec<String>,
    forgotten: HashSet<SessionHash>,
    directories: BTreeSet<PathBuf>,
    pub namesakes: IdCollisions,
}

pub(super) enum Verdict {
    Admit,
    Refuse,
    CoveredBy(SessionHash),
}

impl SessionFilter {
    /// `directories` are those in which sessions are known to have run.
    pub fn new(
        env: &Environment,
        settings: &Settings,
        forgotten: HashSet<SessionHash>,
        directories: BTreeSet<PathBuf>,
    ) -> Self {
        let spellings = |path: PathBuf| {
            files::canonical(&path)
                .into_iter()
                .chain([path::normalize(&path.to_string_lossy())])
        };
        let excluded = settings
            .exclude
            .iter()
            .flat_map(|directory| spellings(env.path(directory)))
            .collect();
        Self {
            home: env.home.clone(),
            excluded,
            forgotten,
            directories,
            namesakes: IdCollisions::default(),
        }
    }

    pub fn has_exclusions(&self) -> bool {
        !self.excluded.is_empty()
    }

    pub fn excludes(&self, directory: &str) -> bool {
        let directory = path::normalize(directory);
        self.excluded
            .iter()
            .any(|excluded| path::relative(excluded, &directory).is_some())
    }

    pub(super) fn is_forgotten(&self, session: &SessionId) -> bool {
        self.forgotten.contains(&session.hashed())
    }

    pub(super) fn project(&mut self, directory: &str) -> ProjectId {
        self.directories.insert(directory.into());
        project::resolve(directory, &self.home)
    }

    pub(super) fn directory_with_sha256(&self, hash: &str) -> Option<String> {
        let mut directories = self
            .directories
            .iter()
            .filter_map(|directory| directory.to_str());
        directories
            .find(|directory| hex::encode(Sha256::digest(directory)) == hash)
            .map(str::to_owned)
    }

    pub fn admits(&mut self, placement: &Placement) -> bool {
        matches!(self.judge(placement), Verdict::Admit)
    }

    pub(super) fn judge(&mut self, placement: &Placement) -> Verdict {
        let Placement {
            session,
            identity,
            project,
            ..
        } = placement;
        let mut places = identity
            .cwd
            .as_deref()
            .into_iter()
            .chain(project.as_ref().map(ProjectId::as_str));
        if self.is_forgotten(session) || places.any(|directory| self.excludes(directory)) {
            return Verdict::Refuse;
        }
        let parent = identity
            .parent
            .as_ref()
            .map(|parent| SessionId::new(session.agent(), parent));
        let mut origins = [&parent, &identity.supersedes, &identity.copy_of]
            .into_iter()
            .flatten()
            .map(SessionId::hashed);
        let Some(origin) = origins.find(|origin| self.forgotten.contains(origin)) else {
            return Verdict::Admit;
        };
        self.forgotten.insert(session.hashed());
        Verdict::CoveredBy(origin)
    }
}
