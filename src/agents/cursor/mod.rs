//! Cursor: the editor's database, which holds every chat, a database for each chat of the CLI, and transcripts of both.

mod cli;
mod editor;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{
    Automatic, COMMAND, Dialect, HookLayout, Hooks, MCP_JSON, Reply, Shell, ToolReport, Wiring,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::database;
use crate::ingest::formats::{lines, read_json};
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::cursor::{CursorBubbles, CursorMessages};

const CURSOR_HOME: &[&str] = &["${CURSOR_CONFIG_DIR:-~/.cursor}"];

pub const CURSOR: Agent = Agent {
    id: "cursor",
    name: "Cursor",
    stores: &[
        database(
            "editor",
            &[Location::new(
                &["<config>/Cursor/User"],
                &["globalStorage/state.vscdb"],
            )],
            editor::read,
            Format::of::<CursorBubbles>(),
        )
        .removing_rewound()
        .described()
        .resume(Resume::Unavailable(
            "open it from the editor's chat history",
        )),
        database(
            "cli",
            &[Location::new(CURSOR_HOME, &["chats/*/{id}/store.db"])],
            cli::read,
            Format::of::<CursorMessages>(),
        )
        .described()
        .sidecars(&[Sidecar::new("meta", "{dir}/meta.json")]),
        Store::new(
            "transcripts",
            &[Location::new(
                CURSOR_HOME,
                &[
                    "projects/{project}/agent-transcripts/*/{id}.jsonl",
                    "projects/{project}/agent-transcripts/{id}.jsonl",
                    "projects/{project}/agent-transcripts/{parent}/*/**/{id}.jsonl",
                ],
            )],
            lines::read,
            Format::of::<CursorMessages>(),
        )
        .sidecars(&[
            Sidecar::new("meta", "{root}/projects/{project}/.workspace-trusted")
                .read(trusted_directory),
        ]),
    ],
    resume: Resume::Command(&["cursor-agent", "--resume", "{id}"]),
    handoff: Some(&["cursor-agent"]),
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("cursor", &["${CURSOR_CONFIG_DIR:-~/.cursor}"])
    .server(MCP_JSON)
    .shared_skills()
    .command(COMMAND)
    .automatic(Automatic::Hooks(HOOKS))
    .dialect(Dialect {
        reply: Reply::Field("additional_context"),
        compaction_event: Some("PreCompact"),
        deaf_events: &["BeforeSubmitPrompt", "PostToolUseFailure"],
        ..Dialect::new(ToolReport::Encoded)
    });

const EVENTS: &[&str] = &[
    "sessionStart",
    "beforeSubmitPrompt",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
];

const HOOKS: Hooks = Hooks {
    layout: HookLayout::Lists,
    ..Hooks::new(&["hooks.json"], EVENTS, Shell::Pwsh)
};

/// The marker that the person trusts a directory is all that names it beside a transcript.
fn trusted_directory(marker: &Path) -> Result<Vec<Value>> {
    let marker: Value = read_json(marker)?;
    Ok(vec![json!({ "cwd": marker["workspacePath"] })])
}
