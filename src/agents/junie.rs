//! Junie.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{COMMAND, Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines, read_json_if_there};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::junie;
use crate::normalize::formats::junie::Junie;
use crate::normalize::json::Json;

/// A log's first prompt is well within this.
const HEAD_BYTES: u64 = 256 << 10;

pub const JUNIE: Agent = Agent {
    id: "junie",
    name: "Junie",
    stores: &[Store::new(
        "events",
        &[Location::new(
            &["${JUNIE_HOME:-~/.junie}"],
            &["sessions/{id}/events.jsonl"],
        )],
        read,
        Format::of::<Junie>(),
    )
    .authors(junie::author)
    .related(&["{dir}/state.json"])
    .sidecars(&[Sidecar::new("index", "{root}/sessions/index.jsonl")
        .split(|line| documents::entries(line, "sessionId"))])],
    resume: Resume::Command(&["junie", "--session-id", "{id}", "--resume"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("junie", &["${JUNIE_HOME:-~/.junie}"])
    .server(servers_in(&["mcp/mcp.json"]))
    .shared_skills()
    .command(COMMAND);

/// A headless run has its prompt only in `state.json`.
fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    if head(sink.path())?.contains("\"UserPromptEvent\"") {
        return lines::read(sink);
    }
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let state: Value =
        read_json_if_there(&sink.path().with_file_name("state.json")).unwrap_or_default();
    if let Some(description) = state["event"]["agentEvent"]["blob"]
        .decoded()
        .pointer("/lastAgentState/issue/description")
    {
        sink.push_value("issue", None, &json!({ "description": description }))?;
    }
    lines::push_file(sink, sink.path(), lines::push_line)
}

fn head(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
