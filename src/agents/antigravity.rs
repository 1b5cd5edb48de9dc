//! Google Antigravity.

use serde_json::{Value, json};

use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::antigravity::Antigravity;
use crate::normalize::json::Json;

const ANTIGRAVITY_ROOTS: &[&str] = &["~/.gemini/{antigravity,antigravity-cli,antigravity-ide}"];

pub const ANTIGRAVITY: Agent = Agent {
    id: "antigravity",
    name: "Google Antigravity",
    stores: &[
        transcripts(
            "full",
            &[Location::new(
                ANTIGRAVITY_ROOTS,
                &["brain/{id}/.system_generated/logs/transcript_full.jsonl"],
            )],
        )
        .described(),
        transcripts(
            "cut",
            &[Location::new(
                ANTIGRAVITY_ROOTS,
                &["brain/{id}/.system_generated/logs/transcript.jsonl"],
            )],
        ),
    ],
    resume: Resume::Command(&["agy", "--conversation", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new(
    "antigravity",
    &["~/.gemini/antigravity{,-cli,-ide}", "~/.gemini/config"],
)
.server(servers_in(&["~/.gemini/config/mcp_config.json"]));

const fn transcripts(name: &'static str, locations: &'static [Location]) -> Store {
    const CACHES: &[Sidecar] = &[
        Sidecar::new("metadata", "{root}/cache/conversation_metadata.json").split(split_workspaces),
        Sidecar::new("latest", "{root}/cache/last_conversations.json").split(split_latest),
    ];
    Store::new(name, locations, lines::read, Format::of::<Antigravity>()).sidecars(CACHES)
}

/// `conversation_metadata.json`, by conversation.
fn split_workspaces(cache: &Value) -> Vec<(String, Value)> {
    let conversations = cache["conversations"].as_object().into_iter().flatten();
    conversations
        .map(|(id, entry)| {
            (
                id.clone(),
                json!({"directory": entry["summary"]["WorkspaceURIs"][0]}),
            )
        })
        .collect()
}

/// `last_conversations.json`, which names the newest conversation of each directory.
fn split_latest(cache: &Value) -> Vec<(String, Value)> {
    let directories = cache.as_object().into_iter().flatten();
    directories
        .map(|(directory, id)| (id.text().to_owned(), json!({ "directory": directory })))
        .collect()
}
