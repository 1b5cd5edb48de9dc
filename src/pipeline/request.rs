//! What can be asked of the writer. It is the same whether the asker is the writer or its client.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::enclosure::Enclosure;
use super::fold::Fold;
use super::indexer::{CaughtUp, Indexer};
use super::instruction::Instruction;
use super::maintenance::forget;
use super::maintenance::transfer::{Exported, Imported};
use super::maintenance::verify::Verified;
use super::state::Progress;
use super::sync::{self, Exchanged};
use super::writer::Writer;
use crate::agents::put_back::Logged;
use crate::error::UserError;
use crate::ingest::Scope;
use crate::model::{Item, SessionHash, SessionId};
use crate::normalize::Detail;
use crate::query::ViewReader;
use crate::store::log::Damaged;

/// [`super::Client`] has a method for each, which says what it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Index,
    Replay,
    MendViews,
    Forget(Vec<SessionHash>),
    Allow(SessionHash),
    Remember(Instruction),
    Unclipped(SessionHash),
    Logged(SessionHash),
    Export,
    Import(Enclosure),
    Sync,
    Verify,
    SaveScan,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Done,
    CaughtUp(CaughtUp),
    Mended(bool),
    Allowed(usize),
    Remembered(SessionId),
    Items(Vec<Item>),
    Logged(Vec<Logged>),
    Exported(Exported),
    Imported(Imported),
    Exchanged(Exchanged),
    Verified(Verified),
}

impl Request {
    /// For the log of what deja did, which must not quote a note.
    fn name(&self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Replay => "replay",
            Self::MendViews => "mend the views",
            Self::Forget(_) => "forget",
            Self::Allow(_) => "allow",
            Self::Remember(_) => "remember",
            Self::Unclipped(_) => "read a session whole",
            Self::Logged(_) => "read a session's records",
            Self::Export => "export",
            Self::Import(_) => "import",
            Self::Sync => "sync",
            Self::Verify => "verify",
            Self::SaveScan => "save the scan",
        }
    }
}

impl Indexer {
    /// Damage that a request meets is mended when the writer is next opened, so it is tried once more.
    pub fn handle(&mut self, request: &Request, on_progress: &dyn Fn(Progress)) -> Result<Answer> {
        let _working = self.tenure().begin_work();
        tracing::debug!("asked to {}", request.name());
        let answer = self.carry_out(request, on_progress);
        if let Err(error) = &answer
            && !error.is::<UserError>()
            && (error.is::<Damaged>() || self.discard_damaged_views())
        {
            tracing::warn!("met damage when asked to {}", request.name());
            return self.carry_out(request, on_progress);
        }
        answer
    }

    fn carry_out(&mut self, request: &Request, on_progress: &dyn Fn(Progress)) -> Result<Answer> {
        let answer = match request {
            Request::Index => {
                // Opening the writer finishes whatever a crash cut short.
                self.write(|_| Ok(()))?;
                let everything = BTreeSet::from([Scope::Everything]);
                Answer::CaughtUp(self.catch_up(&everything, |_, _| {}, on_progress)?)
            }
            Request::Replay => {
                self.replay()?;
                Answer::Done
            }
            Request::MendViews => {
                let were_damaged = self.discard_damaged_views();
                self.write(|_| Ok(()))?;
                Answer::Mended(were_damaged)
            }
            Request::Forget(named) => {
                self.write(|writer| {
                    writer.forget(&forget::covered(&ViewReader::open(&writer.data)?, named))
                })?;
                self.recount_directories()?;
                Answer::Done
            }
            Request::Allow(session) => {
                let allowed = self.allow(*session)?;
                sync::note_allowed(&self.context.data, &allowed)?;
                Answer::Allowed(allowed.len())
            }
            Request::Remember(instruction) => {
                Answer::Remembered(self.write(|writer| writer.remember(instruction))?)
            }
            Request::Unclipped(session) => {
                Answer::Items(self.write(|writer| writer.unclipped(*session))?)
            }
            Request::Logged(session) => {
                Answer::Logged(self.write(|writer| writer.logged(*session))?)
            }
            Request::Export => Answer::Exported(self.write(Writer::export)?),
            Request::Import(archive) => {
                let mut filter = self.session_filter()?;
                let imported = self.write(|writer| writer.import(archive, &mut filter))?;
                self.recount_directories()?;
                self.look_at_unseen()?;
                Answer::Imported(imported)
            }
            Request::Sync => {
                self.carry_out(&Request::Index, on_progress)?;
                Answer::Exchanged(self.exchange()?)
            }
            Request::Verify => Answer::Verified(self.write(Writer::verify)?),
            Request::SaveScan => {
                self.save_scan()?;
                Answer::Done
            }
        };
        Ok(answer)
    }

    /// Lifts the tombstone of `session` and of all that went with it, and gives those sessions.
    pub(super) fn allow(&mut self, session: SessionHash) -> Result<HashSet<SessionHash>> {
        self.scan.reset(&self.context.data)?;
        self.write(|writer| writer.log.keys().allow(session))
    }
}

impl Writer {
    /// The sessions that have a tombstone.
    pub(super) fn forgotten(&mut self) -> HashSet<SessionHash> {
        let tombstones = self.log.keys().tombstones();
        tombstones.map(|(session, _)| session).collect()
    }

    fn unclipped(&mut self, session: SessionHash) -> Result<Vec<Item>> {
        let outline = self.log.outline(session)?;
        let mut fold = Fold::default();
        fold.restart(&mut self.log, &outline, Detail::Whole, |_| Ok(true))?;
        Ok(fold.items().to_vec())
    }
}
