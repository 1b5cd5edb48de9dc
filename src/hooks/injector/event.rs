//! What happens in a host, and to whom, in the same terms for every host.

use serde_json::Value;

use crate::analysis::run;
use crate::hooks::traces::InjectionState;
use crate::model::{Body, Item, SessionHash, SessionId, Time, digest};
use crate::normalize::tools;
use crate::query::render::injection::Injection;
use crate::store::DataDir;

pub enum HookEvent {
    /// A new session, before its first prompt.
    Start,
    /// A session that goes on from earlier.
    Resume,
    /// What the person typed.
    Prompt(String),
    AfterTool(ToolUse),
    /// A summary is about to be written, of these items if the host shows them.
    Compacting(Option<Vec<Item>>),
    /// The context was replaced by a summary. The host may or may not take text at this point.
    Compacted {
        can_speak: bool,
    },
}

pub struct ToolUse {
    pub name: String,
    pub arguments: Value,
    pub output: String,
    /// None if the host does not tell.
    pub failed: Option<bool>,
}

impl ToolUse {
    /// Most calls are reads and commands that pass, for which the views need not be opened.
    pub(super) fn may_get_a_line(&self) -> bool {
        let bodies = tools::interpret(&self.name, &self.arguments);
        bodies.iter().any(|body| match body {
            Body::Command(call) => run::has_failed(&call.command, &self.output, self.failed),
            Body::Edit(_) => true,
            _ => false,
        })
    }

    /// A hash of the command line, if the call runs one.
    pub(super) fn command(&self) -> Option<u64> {
        match tools::interpret(&self.name, &self.arguments).first()? {
            Body::Command(call) => Some(digest(&[call.command.as_bytes()])),
            _ => None,
        }
    }
}

/// The running session that deja speaks to.
#[derive(Clone)]
pub struct Listener {
    pub session: SessionId,
    /// Set inside a sub-agent, which has its parent's session but a context of its own.
    pub subagent: Option<String>,
    pub cwd: String,
    /// The file that its host writes it to, if the host tells.
    pub transcript: Option<String>,
    /// The compaction record that its summarizer got, and when. It stands in while the index is behind.
    pub last_record: Option<(Time, Injection)>,
}

impl Listener {
    pub fn new(session: SessionId, cwd: String) -> Self {
        Self {
            session,
            cwd,
            subagent: None,
            transcript: None,
            last_record: None,
        }
    }

    /// Whether the moment for its digest has passed.
    pub fn is_greeted(&self, data: &DataDir) -> bool {
        InjectionState::load(data, self.state_key()).is_greeted
    }

    /// Under which hash it is noted what this listener was told.
    pub(super) fn state_key(&self) -> SessionHash {
        match &self.subagent {
            Some(subagent) => SessionHash(digest(&[
                self.session.as_str().as_bytes(),
                subagent.as_bytes(),
            ])),
            None => self.session.hashed(),
        }
    }
}
