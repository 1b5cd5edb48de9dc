//! Command Code.

use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::commandcode::CommandCode;

pub const COMMAND_CODE: Agent = Agent {
    id: "commandcode",
    name: "Command Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.commandcode"],
            &["projects/*/{id}.jsonl"],
        )],
        lines::read,
        Format::of::<CommandCode>(),
    )
    .skip(&["*.checkpoints.jsonl", "*.prompts.jsonl"])
    .sidecars(&[Sidecar::new("meta", "{dir}/{id}.meta.json")])],
    resume: Resume::Command(&[
        if cfg!(windows) { "cmdc" } else { "cmd" },
        "--session",
        "{id}",
    ]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("commandcode", &["~/.commandcode"])
    .server(Server::new(&["mcp.json"], &["mcpServers"], server_entry))
    .skills("skills");

fn server_entry(deja: &str) -> Value {
    json!({ "transport": "stdio", "command": deja, "args": ["mcp"] })
}
