//! What is known about a session as a whole.

use serde::{Deserialize, Serialize};

use super::{Move, ProjectId, SessionId, Site, Time, path};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    /// The store that it is read from.
    pub store: String,
    /// The transcript's path.
    pub source: String,
    /// The agent has deleted the transcript.
    pub source_gone: bool,
    /// The directory as the agent recorded it.
    pub cwd: Option<String>,
    /// The project in which it began.
    pub project: Option<ProjectId>,
    /// Where it began, and then the other checkouts that it came to.
    pub sites: Vec<Site>,
    /// Where it passed from one repository to another, in order.
    pub moves: Vec<Move>,
    /// The machine that it came from by sync. None for this one.
    pub machine: Option<String>,
    /// The branch on which it ended.
    pub branch: Option<String>,
    /// The latest branches that it was on, in order.
    pub branches: Vec<BranchSpan>,
    /// The first directories that its records name, each once.
    pub directories: Vec<String>,
    /// The repository's URL as the agent recorded it, with credentials masked.
    pub repository: Option<String>,
    /// The agent's title, else the start of the first prompt.
    pub title: String,
    pub started: Time,
    pub updated: Time,
    /// Set for a sub-agent.
    pub parent: Option<SessionId>,
    pub supersedes: Option<SessionId>,
    pub copy_of: Option<SessionId>,
    /// The agent worked in it. For a copy, that means that it holds more than its original.
    pub went_on: bool,
    /// A host or plugin ran it for itself: an approval reviewer, an observer, a warm-up.
    pub is_retelling: bool,
    pub counts: Counts,
    pub calls: Calls,
    /// The first few skipped records, each with its reason.
    pub skips: Vec<String>,
}

impl Session {
    pub const TITLE_BYTES: usize = 120;

    /// Where it was when it came to the item with this number.
    pub fn site_of(&self, ordinal: u32) -> Option<&Site> {
        let last = self.moves.iter().rfind(|it| it.first_item <= ordinal);
        self.sites.get(last.map_or(0, |last| last.site))
    }

    /// A normalized path from the top of the checkout that it lay in when the session ran.
    pub fn below_root<'a>(&self, file: &'a str) -> Option<&'a str> {
        let roots = self.sites.iter().filter_map(Site::root);
        let rests = roots.filter_map(|root| path::relative(root, file));
        rests.min_by_key(|rest| rest.len())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub items: u32,
    pub turns: u32,
    pub talk_bytes: u64,
    pub records: u32,
    /// Malformed, half-written, or past a limit.
    pub skipped: u32,
    /// Of a kind that the normalizer does not know. They are in the log, for a later one.
    pub unknown: u32,
}

/// How many of a session's tool calls were understood. Those that only look around count as neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    pub understood: u32,
    /// Of a tool that deja does not know, or with arguments that it could not read.
    pub unread: u32,
}

impl Calls {
    /// A sign that the agent's format has changed.
    pub fn none_understood(self) -> bool {
        self.understood == 0 && self.unread > 0
    }
}

/// A stretch of a session on one git branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchSpan {
    pub name: String,
    /// The number of the next item when the session came to the branch.
    pub first_item: u32,
}
