//! Reaching the writer from any process: through the running indexer, or by becoming the writer.

mod exchange;
mod freshness;
mod lifecycle;
mod waiting;

use anyhow::{Result, anyhow, bail};

pub use self::freshness::{progress, up_to_date, with_settled_position};
pub use self::lifecycle::{Attachment, is_running, is_suspended, visit};
pub use self::waiting::Stuck;
use self::waiting::Waiter;
use super::daemon::protocol::{Purpose, Reply};
use super::enclosure::Enclosure;
use super::indexer::Indexer;
use super::instruction::Instruction;
use super::lock::WriterLock;
use super::request::{Answer, Request};
use super::state::Progress;
use super::sync::Exchanged;
use super::{CaughtUp, Exported, Imported, Verified};
use crate::agents::put_back::Logged;
use crate::config::context::Context;
use crate::model::{Item, ProjectId, SessionHash, SessionId};
use crate::platform::git;
use crate::platform::owner::Process;
use crate::query::mutes::QuoteId;
use crate::query::projects::Correction;
use crate::store::damage::Incident;

/// What a person may want to be told while a request is carried out.
pub enum News<'a> {
    Progress(Progress),
    /// The writer is another process, and has not answered for a while.
    Waiting(Option<Process>),
    /// The writer found damage, and has mended it.
    Damage(&'a Incident),
}

/// Has requests carried out by the writer. Each waits for its turn, fails with [`Stuck`] if that
/// will not come, and leaves no process behind.
pub struct Client<'a> {
    context: &'a Context,
    tell: Box<dyn Fn(News<'_>) + 'a>,
}

impl<'a> Client<'a> {
    /// One that tells no news.
    pub fn new(context: &'a Context) -> Self {
        Self::telling(context, |_| {})
    }

    pub fn telling(context: &'a Context, tell: impl Fn(News<'_>) + 'a) -> Self {
        Self {
            context,
            tell: Box::new(tell),
        }
    }

    /// Catches up with every store.
    pub fn index(&self) -> Result<CaughtUp> {
        match self.ask(Request::Index)? {
            Answer::CaughtUp(caught_up) => Ok(caught_up),
            _ => Err(wrong_answer()),
        }
    }

    /// Makes the views again from the log.
    pub fn replay(&self) -> Result<()> {
        self.ask(Request::Replay)?;
        Ok(())
    }

    /// Makes the views again if they are damaged, and says whether they were.
    pub fn mend_views(&self) -> Result<bool> {
        match self.ask(Request::MendViews)? {
            Answer::Mended(were_damaged) => Ok(were_damaged),
            _ => Err(wrong_answer()),
        }
    }

    /// Erases these sessions and all that go with them.
    pub fn forget(&self, sessions: Vec<SessionHash>) -> Result<()> {
        self.ask(Request::Forget(sessions))?;
        Ok(())
    }

    /// Lifts a tombstone, and gives the number of sessions that may be indexed again.
    pub fn allow(&self, session: SessionHash) -> Result<usize> {
        match self.ask(Request::Allow(session))? {
            Answer::Allowed(sessions) => Ok(sessions),
            _ => Err(wrong_answer()),
        }
    }

    /// Keeps a note for one project or for all, and gives its id.
    pub fn remember(&self, project: Option<ProjectId>, text: String) -> Result<SessionId> {
        let look = |project: ProjectId| git::look_at(project.as_str(), &self.context.env.home);
        let site = project.map(look).map(Box::new);
        self.instruct(Instruction::Note { site, text })
    }

    /// Joins or splits projects.
    pub fn correct(&self, correction: Correction) -> Result<()> {
        self.instruct(Instruction::Correction(correction))?;
        Ok(())
    }

    pub fn mute(&self, id: QuoteId, is_muted: bool) -> Result<()> {
        let id = id.to_string();
        self.instruct(Instruction::Mute { id, is_muted })?;
        Ok(())
    }

    fn instruct(&self, instruction: Instruction) -> Result<SessionId> {
        match self.ask(Request::Remember(instruction))? {
            Answer::Remembered(note) => Ok(note),
            _ => Err(wrong_answer()),
        }
    }

    /// A session's items, with tool output and edits whole.
    pub fn unclipped(&self, session: SessionHash) -> Result<Vec<Item>> {
        match self.ask(Request::Unclipped(session))? {
            Answer::Items(items) => Ok(items),
            _ => Err(wrong_answer()),
        }
    }

    /// A session's records in its agent's own schema, for each store that held it.
    pub fn logged(&self, session: SessionHash) -> Result<Vec<Logged>> {
        match self.ask(Request::Logged(session))? {
            Answer::Logged(logged) => Ok(logged),
            _ => Err(wrong_answer()),
        }
    }

    /// The whole log as an archive in an unnamed file.
    pub fn export(&self) -> Result<Exported> {
        match self.ask(Request::Export)? {
            Answer::Exported(exported) => Ok(exported),
            _ => Err(wrong_answer()),
        }
    }

    /// Adds an archive's sessions. The caller has checked the archive.
    pub fn import(&self, archive: Enclosure) -> Result<Imported> {
        match self.ask(Request::Import(archive))? {
            Answer::Imported(imported) => Ok(imported),
            _ => Err(wrong_answer()),
        }
    }

    /// Catches up with every store, and then makes one exchange with the sync folder.
    pub fn sync(&self) -> Result<Exchanged> {
        match self.ask(Request::Sync)? {
            Answer::Exchanged(exchanged) => Ok(exchanged),
            _ => Err(wrong_answer()),
        }
    }

    /// Reads the whole log, and compares the views with it.
    pub fn verify(&self) -> Result<Verified> {
        match self.ask(Request::Verify)? {
            Answer::Verified(verified) => Ok(verified),
            _ => Err(wrong_answer()),
        }
    }

    fn ask(&self, request: Request) -> Result<Answer> {
        let data = &self.context.data;
        let known = Incident::all(data).len();
        let answer = self.ask_in_turn(request);
        for incident in Incident::all(data).iter().skip(known) {
            (self.tell)(News::Damage(incident));
        }
        answer
    }

    fn ask_in_turn(&self, request: Request) -> Result<Answer> {
        let mut waiter = Waiter::new(self);
        loop {
            if let Some(lock) = WriterLock::try_take(&self.context.data)? {
                let mut indexer = Indexer::new(self.context.clone(), lock);
                let answer = indexer.handle(&request, &|done| (self.tell)(News::Progress(done)));
                let rested = indexer.rest();
                let answer = answer?;
                rested?;
                return Ok(answer);
            }
            match waiter.call(Purpose::Ask(request.clone()))? {
                Some(Reply::Done(answer)) => return Ok(answer),
                Some(Reply::Failed(reason)) => bail!(reason),
                Some(Reply::Leaving) | None => waiter.pause()?,
            }
        }
    }
}

fn wrong_answer() -> anyhow::Error {
    anyhow!("The indexer answered another question. Run `deja stop`, and try again.")
}
