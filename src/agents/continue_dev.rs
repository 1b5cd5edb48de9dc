//! Continue.

use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::continue_dev::Continue;

pub const CONTINUE: Agent = Agent {
    id: "continue",
    name: "Continue",
    stores: &[Store::new(
        "sessions",
        &[Location::new(
            &["${CONTINUE_GLOBAL_DIR:-~/.continue}"],
            &["sessions/{id}.json"],
        )],
        |sink| documents::read(sink, &["history"]),
        Format::of::<Continue>(),
    )
    .skip(&["sessions.json"])
    .sidecars(&[Sidecar::new("list", "{dir}/sessions.json")
        .split(|list| documents::entries(list, "sessionId"))])],
    resume: Resume::Command(&["cn", "--fork", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("continue", &["${CONTINUE_GLOBAL_DIR:-~/.continue}"])
    .server(
        Server::new(&["config.yaml"], &["mcpServers"], server_entry)
            .list()
            .must_exist(),
    )
    .skills("skills");

fn server_entry(deja: &str) -> Value {
    json!({ "name": "deja", "command": deja, "args": ["mcp"] })
}
