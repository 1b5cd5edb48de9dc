//! The one list of agents. All that is particular to one, its normalizer and fixtures aside, is in the
//! module of its name: where it keeps its sessions, and how they are read, resumed, handed off and wired.
//! Agents that write another's format share its module.

mod aider;
mod amp;
mod ante;
mod antigravity;
mod cherrystudio;
mod claude;
mod clawcode;
mod cline;
mod codearts;
mod codebuddy;
mod codewhale;
mod codex;
mod commandcode;
mod continue_dev;
mod copilot;
mod copilot_chat;
mod crush;
mod cursor;
mod deepseek;
mod devin;
mod droid;
mod gemini;
mod goose;
mod grok;
mod hermes;
mod jetbrains;
mod junie;
mod kimi;
mod kiro;
mod mcode;
mod muse;
mod omnigent;
mod openclaw;
mod opencode;
mod orca;
mod pi;
pub mod put_back;
pub(crate) mod reasonix;
mod vibe;
mod windsurf;
pub mod wiring;
mod zed;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use self::wiring::Wiring;
use crate::ingest::{self, AgentStorage, RootName};
pub use crate::ingest::{Resume, Store};
use crate::model::{Session, SessionId};
use crate::normalize::Format;
use crate::normalize::formats::notes::Notes;
use crate::platform::Environment;

/// The most used hosts, and then the others by id.
const AGENTS: &[Agent] = &[
    reasonix::REASONIX,
    claude::CLAUDE_CODE,
    codex::CODEX,
    gemini::GEMINI,
    gemini::QWEN,
    opencode::OPENCODE,
    aider::AIDER,
    amp::AMP,
    ante::ANTE,
    antigravity::ANTIGRAVITY,
    cherrystudio::CHERRY_STUDIO,
    clawcode::CLAWCODE,
    cline::CLINE,
    codearts::CODEARTS,
    codebuddy::CODEBUDDY,
    codewhale::CODEWHALE,
    commandcode::COMMAND_CODE,
    continue_dev::CONTINUE,
    copilot::COPILOT,
    copilot_chat::COPILOT_CHAT,
    crush::CRUSH,
    cursor::CURSOR,
    deepseek::DEEPSEEK,
    devin::DEVIN,
    droid::DROID,
    gemini::GIGACODE,
    pi::GJC,
    goose::GOOSE,
    grok::GROK,
    hermes::HERMES,
    jetbrains::JETBRAINS,
    junie::JUNIE,
    opencode::KILOCODE,
    pi::KIMCHI,
    kimi::KIMI,
    kiro::KIRO,
    mcode::MCODE,
    opencode::MIMO,
    muse::MUSE,
    omnigent::OMNIGENT,
    pi::OMP,
    openclaw::OPENCLAW,
    orca::ORCA,
    pi::PI,
    pi::PRIME,
    claude::QODER,
    cline::ROO,
    pi::SENPI,
    opencode::TELEAGENT,
    codex::TRAE,
    vibe::VIBE,
    windsurf::WINDSURF,
    opencode::ZCODE,
    zed::ZED,
];

/// Stands as the agent of the person's own notes, which exist only in the log.
pub const NOTES: Agent = Agent {
    id: "deja",
    name: "deja notes",
    stores: &[Store::new("notes", &[], |_| Ok(()), Format::of::<Notes>())],
    resume: Resume::Unavailable("a note is not a conversation"),
    handoff: None,
    wiring: None,
    evidence: Evidence::Captured,
};

/// Each agent whose vendor encrypts its sessions, and their folder.
pub const ENCRYPTED: &[(&str, &str)] = &[(windsurf::WINDSURF.id, windsurf::SESSIONS)];

/// An agent's row.
pub struct Agent {
    /// Part of every session id, so it never changes.
    pub id: &'static str,
    pub name: &'static str,
    /// Best first: a session that is in several is read from the first that has any of its turns.
    pub stores: &'static [Store],
    pub resume: Resume,
    /// The program that opens an interactive session on a prompt, and the words before the prompt.
    pub handoff: Option<&'static [&'static str]>,
    /// What `deja install` sets up in it.
    pub wiring: Option<Wiring>,
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for docs/agents.md"))]
    pub evidence: Evidence,
}

impl Agent {
    pub fn store(&self, name: &str) -> Option<&'static Store> {
        self.storage().store(name)
    }

    pub fn storage(&self) -> AgentStorage {
        AgentStorage {
            id: self.id,
            stores: self.stores,
        }
    }
}

/// The best thing that the reader was checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// Files that the real program wrote.
    Captured,
    /// Third parties' sample files.
    Public,
    /// A description only.
    Described,
}

/// The agents whose sessions deja reads.
pub fn agents() -> impl Iterator<Item = &'static Agent> {
    AGENTS.iter().filter(|agent| !agent.stores.is_empty())
}

pub fn agent(id: &str) -> Option<&'static Agent> {
    agents().chain([&NOTES]).find(|agent| agent.id == id)
}

/// The roots that this process has only because of its variables. They need not exist yet.
pub fn moved_roots(env: &Environment) -> BTreeSet<RootName> {
    agents()
        .flat_map(|agent| ingest::roots_moved_by_variables(agent.storage(), env))
        .collect()
}

/// The id that a session had before its agent archived it. The log may hold its start under that id.
pub fn earlier_id(id: &SessionId) -> Option<SessionId> {
    let mut stores = agent(id.agent())?.stores.iter();
    let earlier = stores.find_map(|store| (store.earlier_id?)(id.local()))?;
    Some(SessionId::new(id.agent(), earlier))
}

/// The name of the folder `depth` levels above a session's transcript, if it lies in one called `holder`.
fn folder_in<'a>(session: &'a Session, holder: &str, depth: usize) -> Option<&'a str> {
    let folder = Path::new(&session.source).ancestors().nth(depth)?;
    if !folder.parent()?.ends_with(holder) {
        return None;
    }
    folder.file_name()?.to_str()
}
