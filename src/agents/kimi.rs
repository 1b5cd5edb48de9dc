//! Kimi Code.

use anyhow::Result;

use crate::agents::wiring::{
    Automatic, Dialect, HookLayout, Hooks, MCP_JSON, Reply, Shell, ToolReport, Wiring,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::model::Identity;
use crate::normalize::Format;
use crate::normalize::formats::kimi::Kimi;

pub const KIMI: Agent = Agent {
    id: "kimi",
    name: "Kimi Code",
    stores: &[Store::new(
        "wire",
        &[Location::new(
            &["${KIMI_CODE_HOME:-~/.kimi-code}"],
            &[
                "sessions/{folder}/{id}/agents/main/wire.jsonl",
                "sessions/{folder}/{parent}/agents/agent-{agent}/wire.jsonl",
            ],
        )],
        read,
        Format::of::<Kimi>(),
    )
    .sidecars(&[
        Sidecar::new("state", "{root}/sessions/{folder}/{id}/state.json").read(|path| {
            documents::fields(
                path,
                &["/cwd", "/workDir", "/title", "/createdAt", "/forkedFrom"],
            )
        }),
        Sidecar::new("lead", "{root}/sessions/{folder}/{parent}/state.json")
            .read(|path| documents::fields(path, &["/cwd", "/workDir"])),
    ])],
    resume: Resume::Command(&["kimi", "--session", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("kimi", &["${KIMI_CODE_HOME:-~/.kimi-code}"])
    .server(MCP_JSON)
    .shared_skills()
    .automatic(Automatic::Hooks(HOOKS))
    .dialect(Dialect {
        reply: Reply::PlainText,
        takes_text_at_start: false,
        compaction_event: Some("PostCompact"),
        deaf_events: &["PostToolUse", "PostToolUseFailure"],
        ..Dialect::new(ToolReport::Message)
    });

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "PostCompact",
];

const HOOKS: Hooks = Hooks {
    layout: HookLayout::Tables,
    ..Hooks::new(&["config.toml"], EVENTS, Shell::Cmd)
};

/// Sub-agents are numbered within their session, so an id needs the session's too.
fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    let source = sink.source();
    let mut known = Identity::default();
    if let (Some(agent), Some(parent)) = (source.capture("agent"), source.capture("parent")) {
        known.id = Some(format!("agent-{agent}.{parent}"));
    }
    lines::read_knowing(sink, known)
}
