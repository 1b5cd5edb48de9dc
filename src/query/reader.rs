//! The handle through which all views are asked. It never opens the log and never waits for the
//! writer.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashSet;

use super::mutes::{self, QuoteId};
use super::projects::Projects;
use super::render::injection::short_id;
use super::sessions::{self, Filter, Listed, Table};
use super::view;
use crate::agents::NOTES;
use crate::error::UserError;
use crate::model::{ProjectId, Session, SessionHash, SessionId, Time, digest};
use crate::platform::Environment;
use crate::store::DataDir;
use crate::store::index::{Row, Snapshot};

/// How many candidates an error names when a prefix is not unique.
const NAMED_CANDIDATES: usize = 5;

/// The views as of one commit. It is cheap to clone.
#[derive(Clone, Default)]
pub struct ViewReader {
    views: Snapshot,
    /// Every session. [`Self::open_for`] leaves it unread until one is missed in `near`.
    sessions: Arc<OnceLock<Table>>,
    near: Arc<Table>,
    muted: Arc<FxHashSet<QuoteId>>,
    projects: Projects,
}

impl ViewReader {
    /// Empty if nothing was ever indexed. An error means that the views have to be rebuilt.
    pub fn open(data: &DataDir) -> Result<Self> {
        let mut reader = Self::default();
        reader.refresh(data)?;
        Ok(reader)
    }

    /// The same for one question about the project of a directory. It answers alike, but at a cost
    /// that follows the size of that project and not the history's.
    pub fn open_for(data: &DataDir, env: &Environment, directory: &Path) -> Result<Self> {
        let mut reader = Self::default();
        reader.advance(data, |newer| {
            let project = newer.project(env, directory)?;
            newer.near = Arc::new(sessions::table_in(&newer.views, &project)?);
            Ok(())
        })?;
        Ok(reader)
    }

    /// Moves on to the newest commit. It costs two small reads when there is none.
    pub fn refresh(&mut self, data: &DataDir) -> Result<()> {
        self.advance(data, |newer| {
            newer.sessions = Arc::new(sessions::table(&newer.views)?.into());
            Ok(())
        })
    }

    fn advance(
        &mut self,
        data: &DataDir,
        read_sessions: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let newer = crate::panics::contain(|| self.newer(data, read_sessions))
            .unwrap_or_else(|| Err(anyhow!("they are damaged")));
        if let Some(newer) =
            newer.context("The views cannot be read; `deja replay` rebuilds them")?
        {
            *self = newer;
        }
        Ok(())
    }

    fn newer(
        &self,
        data: &DataDir,
        read_sessions: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Option<Self>> {
        let Some(views) = self.views.newer(data)? else {
            return Ok(None);
        };
        if let Some(position) = views.position() {
            ensure!(
                position.version == view::version(),
                "they were made by another version of deja"
            );
        }
        let mut newer = Self {
            muted: Arc::new(mutes::muted(&views)?),
            views,
            ..Self::default()
        };
        read_sessions(&mut newer)?;
        Ok(Some(newer))
    }

    fn table(&self) -> &Table {
        self.sessions.get_or_init(|| {
            tracing::debug!("reading the list of all sessions");
            sessions::table(&self.views).unwrap_or_else(|error| {
                tracing::warn!("cannot list the sessions: {error:#}");
                Table::default()
            })
        })
    }

    pub fn views(&self) -> &Snapshot {
        &self.views
    }

    /// Whether the person has muted what this session said or did at `time`.
    pub fn is_muted(&self, session: SessionHash, time: Time) -> bool {
        !self.muted.is_empty() && self.has_muted(QuoteId::of(session, time))
    }

    pub fn is_row_muted<C>(&self, row: &Row<C>) -> bool {
        self.is_muted(row.session, row.time)
    }

    pub fn has_muted(&self, id: QuoteId) -> bool {
        self.muted.contains(&id)
    }

    pub fn listed(&self, session: SessionHash) -> Option<&Listed> {
        if let Some(table) = self.sessions.get() {
            return table.get(&session);
        }
        if let Some(listed) = self.near.get(&session) {
            return Some(listed);
        }
        // A session that has just begun asks about itself.
        let is_unknown = matches!(sessions::exists(&self.views, session), Ok(false));
        if is_unknown {
            return None;
        }
        self.table().get(&session)
    }

    /// Every session in the views, shown or not, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &Listed> {
        self.table().values()
    }

    /// The sessions that `filter` admits, sub-agents and notes among them, newest first.
    pub fn list(&self, filter: &Filter) -> Vec<&Listed> {
        let admits = filter.admits(self);
        let mut list: Vec<&Listed> = if let Some(project) = &filter.project {
            let members = self.membership(project);
            members
                .sessions()
                .filter_map(|it| self.listed(it))
                .collect()
        } else if filter.agent.as_deref() == Some(NOTES.id) && self.sessions.get().is_none() {
            self.near.values().collect()
        } else {
            self.all().collect()
        };
        list.retain(|listed| admits(listed));
        list.sort_unstable_by_key(|listed| (Reverse(listed.updated), listed.hash));
        list
    }

    /// Its project has the name that [`Self::project`] gives.
    pub fn session(&self, session: SessionHash) -> Result<Session> {
        self.with_project(self.stored_session(session)?)
    }

    /// Its project is the directory that it had at the time.
    pub fn stored_session(&self, session: SessionHash) -> Result<Session> {
        let Some(listed) = self.listed(session) else {
            let problem = "That session is not in the index.";
            return Err(UserError::new(problem, "`deja sessions` lists those that are.").into());
        };
        self.views.body(listed.address)
    }

    /// Every session in full, shown or not, in no particular order.
    pub fn load_all(&self) -> Result<Vec<Session>> {
        let sessions = self.stored_sessions()?.into_iter();
        sessions.map(|session| self.with_project(session)).collect()
    }

    /// The same as [`Self::stored_session`] gives them.
    pub fn stored_sessions(&self) -> Result<Vec<Session>> {
        let mut addresses: Vec<_> = self.all().map(|listed| listed.address).collect();
        addresses.sort_unstable_by_key(|address| (address.segment, address.doc));
        addresses
            .into_iter()
            .map(|address| self.views.body(address))
            .collect()
    }

    /// The session with this id, or the only one whose id starts so. An id that names none, or
    /// several, is a [`UserError`].
    pub fn find(&self, prefix: &str) -> Result<Session> {
        self.find_within(None, prefix)
    }

    /// Like [`Self::find`], but among one project's sessions if a project is given. The others
    /// are then neither found nor named in an error.
    pub fn find_within(&self, project: Option<&ProjectId>, prefix: &str) -> Result<Session> {
        let is_within =
            |session: &Session| project.is_none_or(|it| self.is_in(it, session.id.hashed()));
        let exact = SessionHash(digest(&[prefix.as_bytes()]));
        if self.listed(exact).is_some() {
            let session = self.session(exact)?;
            if is_within(&session) {
                return Ok(session);
            }
        }

        let mut candidates = self.stored_sessions()?;
        candidates.retain(|session| starts_id(prefix, &session.id) && is_within(session));
        prefer(&mut candidates, |session| session.id.local() == prefix);
        prefer(&mut candidates, |session| short_id(&session.id) == prefix);
        prefer(&mut candidates, |session| {
            self.is_shown(session.id.hashed())
        });
        if candidates.len() > 1 {
            return Err(ambiguous_id(prefix, &candidates).into());
        }
        match candidates.pop() {
            Some(session) => self.with_project(session),
            None => Err(unknown_id(prefix).into()),
        }
    }

    /// Whether answers may draw on this session.
    pub fn is_shown(&self, session: SessionHash) -> bool {
        self.listed(session).is_some_and(|listed| listed.is_shown)
    }

    pub(super) fn derived(&self) -> &Projects {
        &self.projects
    }
}

/// Whether `prefix` starts a session's id, with or without the agent.
fn starts_id(prefix: &str, id: &SessionId) -> bool {
    let starts_whole_id = prefix.contains(':') && id.as_str().starts_with(prefix);
    !prefix.is_empty() && (starts_whole_id || id.local().starts_with(prefix))
}

/// Keeps only the preferred candidates, if there are any.
fn prefer(candidates: &mut Vec<Session>, is_preferred: impl Fn(&Session) -> bool) {
    if candidates.iter().any(&is_preferred) {
        candidates.retain(is_preferred);
    }
}

fn unknown_id(prefix: &str) -> UserError {
    UserError::new(
        format!("No session's id starts with \"{prefix}\"."),
        "`deja sessions` lists them.",
    )
}

fn ambiguous_id(prefix: &str, sessions: &[Session]) -> UserError {
    let mut ids: Vec<_> = sessions.iter().map(|session| session.id.as_str()).collect();
    ids.sort_unstable();
    ids.truncate(NAMED_CANDIDATES);
    UserError::new(
        format!("\"{prefix}\" matches {} sessions.", sessions.len()),
        format!("Give more of the id:\n  {}", ids.join("\n  ")),
    )
}
