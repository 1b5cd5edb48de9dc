//! Windsurf, which can be wired, but whose sessions cannot be read.

use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::Resume;

/// They are encrypted.
pub const SESSIONS: &str = "~/.codeium/windsurf/cascade";

pub const WINDSURF: Agent = Agent {
    id: "windsurf",
    name: "Windsurf",
    stores: &[],
    resume: Resume::Unavailable("open it in Windsurf"),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Described,
};

const WIRING: Wiring =
    Wiring::new("windsurf", &["~/.codeium/windsurf"]).server(servers_in(&["mcp_config.json"]));
