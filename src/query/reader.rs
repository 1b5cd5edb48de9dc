//! The handle through which all views are asked. It never opens the log and never waits for the writer.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::sessions::{self, Filter, Listed};
use crate::ingest::project;
use crate::model::{ProjectId, Session, SessionHash, digest};
use crate::platform::Environment;
use crate::store::DataDir;
use crate::store::index::Snapshot;

/// How many candidates an error names when a prefix is not unique.
const NAMED_CANDIDATES: usize = 5;

/// The views as of one commit. It is cheap to clone.
#[derive(Clone, Default)]
pub struct ViewReader {
    views: Snapshot,
    sessions: Arc<FxHashMap<SessionHash, Listed>>,
}

impl ViewReader {
    /// Empty if nothing was ever indexed. An error means that the views have to be rebuilt.
    pub fn open(data: &DataDir) -> Result<Self> {
        let mut memory = Self::default();
        memory.refresh(data).map(|()| memory)
    }

    /// Moves on to the newest commit. It costs two small reads when there is none.
    pub fn refresh(&mut self, data: &DataDir) -> Result<()> {
        let newer = || {
            let Some(views) = self.views.newer(data)? else {
                return Ok(None);
            };
            let is_current = views
                .position()
                .is_none_or(|position| position.version == crate::query::materialize::version());
            ensure!(is_current, "they were made by another version of deja");
            Ok(Some(Self {
                sessions: Arc::new(sessions::table(&views)?),
                views,
            }))
        };
        let newer = crate::panics::contain(newer)
            .unwrap_or_else(|| Err(anyhow::anyhow!("they are damaged")));
        if let Some(newer) =
            newer.context("The views cannot be read; `deja replay` rebuilds them")?
        {
            *self = newer;
        }
        Ok(())
    }

    pub fn views(&self) -> &Snapshot {
        &self.views
    }

    pub fn listed(&self, session: SessionHash) -> Option<&Listed> {
        self.sessions.get(&session)
    }

    /// Every session in the views, shown or not, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &Listed> {
        self.sessions.values()
    }

    /// The sessions that `filter` admits, sub-agents and notes among them, newest first.
    pub fn list(&self, filter: &Filter) -> Vec<&Listed> {
        let admits = filter.admits();
        let mut list: Vec<_> = self.all().filter(|listed| admits(listed)).collect();
        list.sort_unstable_by_key(|listed| (Reverse(listed.updated), listed.hash));
        list
    }

    pub fn session(&self, session: SessionHash) -> Result<Session> {
        self.views.body(
            self.listed(session)
                .context("That session is not in the index.")?
                .address,
        )
    }

    /// Every session in full, shown or not, in no particular order.
    pub fn load_all(&self) -> Result<Vec<Session>> {
        let mut addresses: Vec<_> = self.all().map(|listed| listed.address).collect();
        addresses.sort_unstable_by_key(|address| (address.segment, address.doc));
        addresses
            .into_iter()
            .map(|address| self.views.body(address))
            .collect()
    }

    /// The session with this id, or the only one whose id starts so.
    pub fn find(&self, prefix: &str) -> Result<Session> {
        let exact = SessionHash(digest(&[prefix.as_bytes()]));
        if self.listed(exact).is_some() {
            return self.session(exact);
        }
        let mut named = self.load_all()?;
        named.retain(|session| !prefix.is_empty() && sessions::is_named_by(&session.id, prefix));
        let is_whole = |session: &Session| session.id.local() == prefix;
        let is_shown = |session: &Session| {
            self.listed(session.id.hashed())
                .is_some_and(|listed| listed.is_shown)
        };
        for is_preferred in [&is_whole as &dyn Fn(&Session) -> bool, &is_shown] {
            if named.iter().any(is_preferred) {
                named.retain(is_preferred);
            }
        }
        if named.len() > 1 {
            let mut ids: Vec<_> = named.iter().map(|session| session.id.as_str()).collect();
            ids.sort_unstable();
            ids.truncate(NAMED_CANDIDATES);
            bail!(
                "\"{prefix}\" matches {} sessions. Give more of the id:\n  {}",
                named.len(),
                ids.join("\n  ")
            );
        }
        named.pop().with_context(|| {
            format!("No session's id starts with \"{prefix}\". `deja sessions` lists them.")
        })
    }

    /// The project of a directory. For one that is gone, it is the project that its sessions had.
    pub fn project(&self, env: &Environment, directory: &Path) -> Result<ProjectId> {
        let written = directory.to_string_lossy();
        let directory = if crate::model::path::is_absolute(&written) {
            directory.to_owned()
        } else {
            env.path(&written)
        };
        for gone in directory
            .ancestors()
            .take_while(|ancestor| !ancestor.exists())
        {
            let there = self
                .views
                .tagged(sessions::directory_tag(&gone.to_string_lossy()))?
                .into_iter();
            let dated = there.map(|at| {
                (
                    self.views.segment(at).time(at.doc),
                    self.views.segment(at).session(at.doc),
                )
            });
            if let Some((_, newest)) = dated.max()
                && let Some(project) = self
                    .session(newest)?
                    .project
                    .filter(|project| gone == directory || Path::new(project.as_str()) != env.home)
            {
                return Ok(project);
            }
        }
        Ok(project::resolve(&directory.to_string_lossy(), &env.home))
    }
}
