//! GitHub Copilot CLI.

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{
    Automatic, Dialect, HookLayout, Hooks, Reply, Server, Shell, ToolReport, Wiring,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines, read_json};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::copilot;
use crate::normalize::formats::copilot::Copilot;
use crate::normalize::json::Json;

const COPILOT_ROOTS: &[&str] = &["${COPILOT_HOME:-~/.copilot}", "${XDG_STATE_HOME}/.copilot"];

pub const COPILOT: Agent = Agent {
    id: "copilot",
    name: "GitHub Copilot CLI",
    stores: &[
        Store::new(
            "events",
            &[Location::new(
                COPILOT_ROOTS,
                &["session-state/{id}/events.jsonl"],
            )],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .also_identified_by(copilot::IMPORT)
        .sidecars(&[Sidecar::new("yaml", "{dir}/workspace.yaml")]),
        Store::new(
            "flat",
            &[Location::new(COPILOT_ROOTS, &["session-state/{id}.jsonl"])],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .also_identified_by(copilot::IMPORT)
        .described(),
        Store::new(
            "timeline",
            &[Location::new(
                COPILOT_ROOTS,
                &["history-session-state/session_{id}_*.json"],
            )],
            read_timeline,
            Format::of::<Copilot>(),
        )
        .described(),
    ],
    resume: Resume::Command(&["copilot", "--resume={id}"]),
    handoff: Some(&["copilot", "--interactive"]),
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("copilot", &["${COPILOT_HOME:-~/.copilot}"])
    .server(Server::new(
        &["mcp-config.json"],
        &["mcpServers"],
        server_entry,
    ))
    .skills("skills")
    .automatic(Automatic::Hooks(HOOKS))
    .dialect(Dialect {
        reply: Reply::Field("additionalContext"),
        // Such text is not stored, and is gone after a resume.
        takes_text_at_start: false,
        compaction_event: Some("PreCompact"),
        ..Dialect::new(ToolReport::ModelText)
    });

/// Under these names, unlike its own, the events come in Claude Code's shape. A failed command is a `PostToolUse`.
const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PreCompact",
];

const HOOKS: Hooks = Hooks {
    layout: HookLayout::Lists,
    ..Hooks::new(&["hooks/deja.json"], EVENTS, Shell::Pwsh)
};

fn server_entry(deja: &str) -> Value {
    json!({ "type": "local", "command": deja, "args": ["mcp"], "tools": ["*"] })
}

/// The first generation holds its conversation twice, and only the timeline is read.
fn read_timeline(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let document: Value = read_json(sink.path())?;
    documents::note_drift(sink, document["timeline"].is_array())?;
    documents::push_by_id(sink, "timeline", document["timeline"].list())
}
