//! The one list of agents: where each keeps its sessions, how they are read, resumed and wired.
//!
//! The rows are grouped by the agent's main container: [`lines`], [`documents`] and [`databases`].

mod databases;
mod documents;
mod lines;
#[cfg(test)]
mod page;
mod resume;
mod row;
#[cfg(test)]
mod tests;
pub mod wiring;

pub use self::row::{Agent, Container, Evidence, Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::notes::Notes;

/// Stands as the agent of the person's own notes, which exist only in the log.
pub const NOTES: Agent = Agent {
    id: "deja",
    name: "deja notes",
    stores: &[Store::new("notes", &[], |_| Ok(()), Format::of::<Notes>())],
    resume: Resume::Unavailable("a note is not a conversation"),
    evidence: Evidence::Captured,
};

/// Each agent whose vendor encrypts its sessions, and their folder.
pub const ENCRYPTED: &[(&str, &str)] = &[("windsurf", "~/.codeium/windsurf/cascade")];

pub fn agents() -> impl Iterator<Item = &'static Agent> {
    [lines::AGENTS, documents::AGENTS, databases::AGENTS]
        .into_iter()
        .flatten()
}

pub fn agent(id: &str) -> Option<&'static Agent> {
    agents().chain([&NOTES]).find(|agent| agent.id == id)
}
