//! Whose the records that are being read are, where they ran, and whether they may be logged.

use anyhow::{Result, bail};

use super::{Open, RecordSink};
use crate::ingest::Message;
use crate::ingest::filter::Verdict;
use crate::model::{Identity, Placement, SessionId, Time};

impl RecordSink<'_> {
    pub(super) fn admits(&mut self, placement: &Placement) -> Result<bool> {
        match self.gate.judge(placement) {
            Verdict::Admit if self.awaits_directory(placement) => {
                bail!("its directory is not known yet, and some are excluded")
            }
            Verdict::Admit => return Ok(true),
            Verdict::Refuse => {}
            Verdict::CoveredBy(by) => {
                _ = (self.send)(Message::Covered {
                    session: placement.session.hashed(),
                    by,
                })
            }
        }
        Ok(false)
    }

    /// An agent may write the first prompt a moment before it says where it runs.
    fn awaits_directory(&self, placement: &Placement) -> bool {
        let age = Time::from(std::time::SystemTime::now()).0 - self.source.stat.modified.0;
        placement.identity.cwd.is_none()
            && self.gate.has_exclusions()
            && (0..Time::MINUTE).contains(&age)
    }

    /// Joins what the sidecars, the root, the records and the path say, in that order of trust.
    pub(super) fn place(&mut self, open: &mut Open) -> Placement {
        let source = self.source;
        let captured = |name| source.capture(name).map(str::to_owned);
        let from_path = Identity {
            id: captured("id"),
            parent: captured("parent"),
            ..Identity::default()
        };
        let mut own = open.cursor.identity.clone();
        own.parent
            .take_if(|parent| parent == Identity::UNKNOWN_PARENT && from_path.parent.is_some());
        let own = own.or(from_path);
        let sidecars = self.sidecars.of(source, own.id.as_deref().unwrap_or(""));
        let told = sidecars
            .iter()
            .map(|record| source.store.format.identify(record))
            .fold(Identity::default(), Identity::or);
        let mut identity = told
            .or(Identity {
                cwd: source.directory.clone(),
                ..Identity::default()
            })
            .or(own);
        if identity.cwd.is_none() {
            identity.cwd = identity
                .cwd_sha256
                .as_ref()
                .and_then(|hash| self.gate.directory_with_sha256(hash));
        }
        let cursor = &mut open.cursor;
        // A session keeps the id under which its first records were logged.
        if cursor.session == SessionId::default() {
            let stem = source
                .path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let id = SessionId::new(source.agent.id, identity.id.as_deref().unwrap_or(&stem));
            cursor.source = source.path.to_string_lossy().into_owned();
            cursor.session = match identity.cwd.as_deref().filter(|_| source.store.reuses_ids) {
                Some(directory) => {
                    self.apart_from_namesakes(id, &cursor.source, directory, identity.started)
                }
                None => id,
            };
            if let Some(earlier) = self.cursor(&cursor.session) {
                (cursor.placed, cursor.project, cursor.unfinished) =
                    (earlier.placed, earlier.project.clone(), earlier.unfinished);
            }
        }
        if let Some(cwd) = identity.cwd.as_ref().filter(|cwd| {
            cursor
                .project
                .as_ref()
                .is_none_or(|(resolved, _)| resolved != *cwd)
        }) {
            cursor.project = Some((cwd.clone(), self.gate.project(cwd)));
        }
        open.is_located = true;
        let project = cursor.project.clone().map(|(_, project)| project);
        Placement {
            session: cursor.session.clone(),
            identity,
            project,
            source: cursor.source.clone(),
            sidecars,
        }
    }

    fn apart_from_namesakes(
        &mut self,
        id: SessionId,
        transcript: &str,
        directory: &str,
        started: Option<Time>,
    ) -> SessionId {
        let apart = id.in_directory(directory);
        if self.cursor(&apart).is_some()
            || self.gate.is_forgotten(&apart)
            || self.gate.namesakes.is_indexed(&apart)
        {
            return apart;
        }
        // Nothing is left to tell a forgotten session from its namesakes, so it keeps them all out.
        let keeps_id = self.cursor(&id).is_some()
            || self.gate.is_forgotten(&id)
            || self.gate.excludes(directory);
        if keeps_id
            || self
                .gate
                .namesakes
                .claim(&id, transcript, directory, started)
        {
            id
        } else {
            apart
        }
    }
}
