//! CodeBuddy's CLI and IDE, and WorkBuddy.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::agents::wiring::{Wiring, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{
    documents, is_plain_name, lines, paths_in, read_json, read_json_if_there,
};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::codebuddy;
use crate::normalize::json::Json;

const BUDDY_FILES: &[&str] = &[
    "projects/*/{id}.jsonl",
    "projects/*/{parent}/subagents/{id}.jsonl",
];

pub const CODEBUDDY: Agent = Agent {
    id: "codebuddy",
    name: "CodeBuddy and WorkBuddy",
    stores: &[
        Store::new(
            "lines",
            &[Location::new(
                &["${CODEBUDDY_CONFIG_DIR:-~/.codebuddy}"],
                BUDDY_FILES,
            )],
            lines::read,
            Format::of::<codebuddy::Lines>(),
        )
        .described(),
        Store::new(
            "workbuddy",
            &[Location::new(
                &["${WORKBUDDY_CONFIG_DIR:-~/.workbuddy}", "~/.workbuddy-ai"],
                BUDDY_FILES,
            )],
            lines::read,
            Format::of::<codebuddy::Lines>(),
        )
        .described()
        .resume(Resume::Unavailable("open it in WorkBuddy")),
        Store::new(
            "ide4",
            &[Location::new(
                &["<data>/CodeBuddyExtension/Data"],
                &["**/history/*/{id}/index.json"],
            )],
            read_ide_conversation,
            Format::of::<codebuddy::Ide>(),
        )
        .skip(&["messages"])
        .related(&["{dir}/messages"])
        .sidecars(&[Sidecar::new("conversation", "{dir}/../index.json")
            .split(|index| documents::entries(&index["conversations"], "id"))])
        .resume(Resume::Unavailable("open it in CodeBuddy IDE")),
    ],
    resume: Resume::Command(&["codebuddy", "-c", "-r", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("codebuddy", &["${CODEBUDDY_CONFIG_DIR:-~/.codebuddy}"])
    .server(servers_in(&[".mcp.json", "mcp.json", "~/.codebuddy.json"]));

/// A conversation of the IDE 4.x: an index, and a file for each message.
fn read_ide_conversation(sink: &mut RecordSink<'_>) -> Result<()> {
    if has_newer_copy(sink.path()) || !sink.begin(None, None)? {
        return Ok(());
    }
    let index: Value = read_json(sink.path())?;
    let folder = sink.path().with_file_name("messages");
    let started = starts_of_requests(&index);
    for listed in index["messages"].list() {
        let id = listed["id"].text();
        if !is_plain_name(id) {
            continue;
        }
        match read_json_if_there(&folder.join(format!("{id}.json"))) {
            Ok(Value::Object(mut message)) => {
                let started = started.get(id).copied().cloned();
                message.entry("createdAt").or_insert(started.into());
                sink.push_value("messages", Some(id), &message.into())?;
            }
            // Compaction deletes files whose ids stay in the index.
            Ok(_) => {}
            Err(_) => sink.skip("a message that is half-written, or not JSON")?,
        }
    }
    Ok(())
}

/// For each message, when the request that it is part of started.
fn starts_of_requests(index: &Value) -> HashMap<&str, &Value> {
    let mut started = HashMap::new();
    for request in index["requests"].list() {
        for message in request["messages"].list() {
            started
                .entry(message.text())
                .or_insert(&request["startedAt"]);
        }
    }
    started
}

/// One conversation can lie under two workspaces.
fn has_newer_copy(index: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let Some(history) = index.ancestors().nth(3) else {
        return false;
    };
    let id = index.parent().and_then(Path::file_name).unwrap_or_default();
    let own = modified(index);
    paths_in(history).any(|workspace| modified(&workspace.join(id).join("index.json")) > own)
}
