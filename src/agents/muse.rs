//! Muse Code.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::muse::Muse;
use crate::normalize::json::Json;

/// The record that says where a session started is well within these.
const OPENING_RECORDS: usize = 64;

pub const MUSE: Agent = Agent {
    id: "muse",
    name: "Muse Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${XDG_DATA_HOME:-~/.local/share}/muse"],
            &[
                "sessions/*/*/*/{id}/session.jsonl",
                "sessions/*/*/*/**/{parent}/subagent/{id}/session.jsonl",
            ],
        )],
        lines::read,
        Format::of::<Muse>(),
    )
    .skip(&["tool-outputs", "approval-review"])
    .sidecars(&[
        Sidecar::new("lead", "{dir}/../../../{parent}/session.jsonl").read(read_workspace),
    ])],
    resume: Resume::Command(&["muse", "resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Described,
};

const WIRING: Wiring = Wiring::new("muse", &["${XDG_CONFIG_HOME:-~/.config}/muse"])
    .server(Server::new(&["settings.json"], &["mcpServers"], server_entry).older_key("mcp_servers"))
    .shared_skills();

fn server_entry(deja: &str) -> Value {
    json!({ "type": "stdio", "command": deja, "args": ["mcp"], "mode": "optional" })
}

/// Reads where the parent of a sub-agent ran, which the child's own log need not say.
fn read_workspace(parent: &Path) -> Result<Vec<Value>> {
    for line in lines::peek(parent).take(OPENING_RECORDS) {
        let record: Value = serde_json::from_str(&line).unwrap_or_default();
        if let Some(root) = record["payload"]["record"]["workspace_root"].some() {
            return Ok(vec![
                json!({"payload": {"record": {"workspace_root": root}}}),
            ]);
        }
    }
    Ok(Vec::new())
}
