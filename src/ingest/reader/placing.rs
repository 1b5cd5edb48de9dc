//! Whose the records that are being read are, where they ran, and whether they may be logged.

use anyhow::{Result, bail};

use super::{OpenSession, RecordSink};
use crate::ingest::filter::{Claimant, Clues, Verdict};
use crate::ingest::{Cursor, Found, Message, Root, Scope};
use crate::model::{Identity, Placement, Record, SessionId, Site};

impl RecordSink<'_> {
    /// `site` is what was seen of the session's directory.
    pub(super) fn admits(&mut self, placement: &Placement, site: Option<&Site>) -> Result<bool> {
        let is_new = self.cursor(&placement.session).is_none();
        if is_new && self.filter.start_preview(placement, self.source) {
            self.preview_root();
        }
        let clues = Clues {
            source: Some(self.source),
            remote: site.and_then(|site| site.url.as_deref()),
            site,
        };
        match self.filter.judge(placement, clues) {
            Verdict::Admit if self.awaits_directory(placement) => {
                bail!("its directory is not known yet, and some are excluded")
            }
            Verdict::Admit => Ok(true),
            Verdict::Refuse => Ok(false),
            Verdict::CoveredBy(by) => {
                let session = placement.session.hashed();
                (self.send)(Message::Covered { session, by });
                Ok(false)
            }
        }
    }

    /// An agent may write the first prompt a moment before it says where it runs.
    fn awaits_directory(&self, placement: &Placement) -> bool {
        placement.identity.cwd.is_none()
            && self.filter.has_exclusions()
            && self.source.was_just_written()
    }

    /// Shows the filter where each session under this source's root ran. A sub-agent that has changed
    /// directory is excluded with its parent, which may be read after it.
    fn preview_root(&mut self) {
        let mut found: Found = Found::default();
        for root in Root::all_at(self.source.agent, &self.source.root) {
            found.scan(&root, &Scope::Everything);
        }
        for source in &found.sources {
            let mut discard = |_| true;
            let mut sink =
                RecordSink::new(source, Vec::new(), self.filter, self.sidecars, &mut discard);
            sink.is_preview = true;
            if let Err(error) = sink.read() {
                tracing::debug!("no preview of {}: {error:#}", source.path.display());
            }
        }
    }

    pub(super) fn preview(&mut self, open: &OpenSession) {
        let (identity, _) = self.identify(open);
        let session = self.native_id(&identity);
        let clues = Clues {
            source: Some(self.source),
            remote: open.remote.as_deref(),
            site: None,
        };
        self.filter.preview(&session, &identity, clues);
    }

    /// Settles the open session's id and project.
    pub(super) fn place(&mut self, open: &mut OpenSession) -> Placement {
        let (identity, sidecars) = self.identify(open);
        let cursor = &mut open.cursor;
        // A session keeps the id under which its first records were logged.
        if cursor.session == SessionId::default() {
            self.name_session(cursor, &identity);
        }
        let resolved = cursor.project.as_ref().map(|(directory, _)| directory);
        if let Some(cwd) = &identity.cwd
            && resolved != Some(cwd)
        {
            cursor.project = Some((cwd.clone(), self.filter.project(cwd)));
        }
        open.is_located = true;
        Placement {
            session: cursor.session.clone(),
            identity,
            project: cursor.project.clone().map(|(_, project)| project),
            source: cursor.source.clone(),
            sidecars,
        }
    }

    /// Joins what the sidecars, the root, the records and the path say, in that order of trust. Also
    /// gives the sidecars' records.
    pub(super) fn identify(&mut self, open: &OpenSession) -> (Identity, Vec<Record>) {
        let own = self.with_path(open.cursor.identity.clone());
        let sidecars = self
            .sidecars
            .of(self.source, own.id.as_deref().unwrap_or(""));
        let mut identity = Identity::default();
        for record in &sidecars {
            identity = identity.or(self.source.store.format.identify(record));
        }
        if identity.cwd.is_none() {
            identity.cwd = self.source.directory.clone();
        }
        let mut identity = identity.or(own);
        if identity.cwd.is_none()
            && let Some(hash) = &identity.cwd_sha256
        {
            identity.cwd = self.filter.directory_with_sha256(hash);
        }
        (identity, sidecars)
    }

    /// Adds what the source's path says to what its records do.
    fn with_path(&self, mut identity: Identity) -> Identity {
        let source = self.source;
        let has_unnamed_parent = identity.parent.as_deref() == Some(Identity::UNKNOWN_PARENT);
        match source.capture("parent") {
            Some(parent) if has_unnamed_parent || identity.parent.is_none() => {
                identity.parent = Some(parent.to_owned());
            }
            None if has_unnamed_parent && self.has_parents_id(&identity) => {
                identity.parent = identity.id.clone();
            }
            _ => {}
        }
        if identity.id.is_none() {
            identity.id = source.capture("id").map(str::to_owned);
        }
        // Under its parent's id, a sub-agent would take its parent's place.
        if let Some(id) = &identity.id
            && identity.parent.as_ref() == Some(id)
        {
            identity.id = Some(self.id_apart_from(id));
        }
        identity
    }

    /// Whether the id in a sub-agent's records is its parent's. It stays so once the parent's file is gone.
    fn has_parents_id(&self, identity: &Identity) -> bool {
        let (Some(shares_id), Some(id)) = (self.source.store.shares_id, &identity.id) else {
            return false;
        };
        let apart = self.id_apart_from(id);
        self.has_read(&apart)
            || self.is_forgotten(&apart)
            || self.indexed(&apart).is_some()
            || self
                .indexed(id)
                .is_some_and(|session| session.parent.is_none())
            || shares_id(self.source)
    }

    fn id_apart_from(&self, parent: &str) -> String {
        format!("{parent}-{}", self.source.stem())
    }

    /// The id that the agent knows the session by.
    fn native_id(&self, identity: &Identity) -> SessionId {
        self.session_id(identity.id.as_deref().unwrap_or(&self.source.stem()))
    }

    fn name_session(&mut self, cursor: &mut Cursor, identity: &Identity) {
        cursor.source = self.path().to_string_lossy().into_owned();
        cursor.session = self.native_id(identity);
        if self.source.store.reuses_ids
            && let Some(directory) = &identity.cwd
        {
            let claimant = Claimant {
                transcript: cursor.source.clone(),
                directory: directory.clone(),
            };
            cursor.session = self.apart_from_namesakes(cursor.session.clone(), claimant, identity);
        }
        if let Some(earlier) = self.cursor(&cursor.session) {
            cursor.placed = earlier.placed;
            cursor.project = earlier.project.clone();
            cursor.unfinished = earlier.unfinished;
            cursor.state.trail.sites = earlier.state.trail.sites.clone();
        }
    }

    /// `id`, or `id` with a mark of the directory if an unrelated session has it.
    fn apart_from_namesakes(
        &mut self,
        id: SessionId,
        claimant: Claimant,
        identity: &Identity,
    ) -> SessionId {
        let apart = id.in_directory(&claimant.directory);
        if self.cursor(&apart).is_some()
            || self.filter.is_forgotten(&apart)
            || self.filter.namesakes.indexed(&apart).is_some()
        {
            return apart;
        }
        // Nothing is left to tell a forgotten session from its namesakes, so it keeps them all out.
        if self.cursor(&id).is_some()
            || self.filter.is_forgotten(&id)
            || self.filter.excludes(&claimant.directory)
        {
            return id;
        }
        let namesakes = &mut self.filter.namesakes;
        if namesakes.is_taken(self.source.agent, &id, &claimant, identity.started) {
            return apart;
        }
        namesakes.claim(id.clone(), claimant);
        id
    }
}
