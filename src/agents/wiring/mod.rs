//! How an agent's row says where it takes an MCP server, a skill, a command and hooks, and the
//! parts that many agents have in common.

mod automatic;
mod dialect;
mod row;

use serde_json::{Value, json};

pub use self::automatic::{Automatic, HookLayout, Hooks, Plugin, Registration, Shell};
pub use self::dialect::{Dialect, Reply, Summarizer, ToolReport};
pub use self::row::{Server, Wiring};
use super::AGENTS;

/// In the order of the list of agents.
pub const WIRINGS: &[Wiring] = {
    const GATHERED: &([Wiring; AGENTS.len()], usize) = &gather();
    GATHERED.0.split_at(GATHERED.1).0
};

/// The agents' wirings at the start of an array, and their number.
const fn gather() -> ([Wiring; AGENTS.len()], usize) {
    let mut wirings = [Wiring::new("", &[]); AGENTS.len()];
    let mut count = 0;
    let mut at = 0;
    while at < AGENTS.len() {
        if let Some(wiring) = AGENTS[at].wiring {
            wirings[count] = wiring;
            count += 1;
        }
        at += 1;
    }
    (wirings, count)
}

pub fn wiring(agent: &str) -> Option<&'static Wiring> {
    WIRINGS.iter().find(|wiring| wiring.agent == agent)
}

/// Far above a hook's own deadline, so it only ends one that the system has stalled.
const HOOK_SECONDS: u32 = 5;

pub(super) const HOOK_MILLISECONDS: u32 = HOOK_SECONDS * 1000;

pub(super) const COMMAND: &str = "commands/deja.md";

pub(super) const MCP_JSON: Server = servers_in(&["mcp.json"]);

pub(super) const SETTINGS_JSON: Server = servers_in(&["settings.json"]);

pub(super) const CONFIG_TOML: Server = Server::new(&["config.toml"], &["mcp_servers"], plain);

pub(super) const fn by_system(unix: &'static str, windows: &'static str) -> &'static str {
    if cfg!(windows) { windows } else { unix }
}

pub(super) const fn servers_in(files: &'static [&'static str]) -> Server {
    Server::new(files, &["mcpServers"], plain)
}

pub(super) fn plain(deja: &str) -> Value {
    json!({ "command": deja, "args": ["mcp"] })
}

pub(super) fn typed(deja: &str) -> Value {
    json!({ "type": "stdio", "command": deja, "args": ["mcp"] })
}

pub(super) fn local(deja: &str) -> Value {
    json!({ "type": "local", "command": [deja, "mcp"] })
}
