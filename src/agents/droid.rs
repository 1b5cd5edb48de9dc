//! Factory Droid.

use crate::agents::wiring::{Automatic, Dialect, Hooks, Server, Shell, ToolReport, Wiring, typed};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::droid::Droid;

pub const DROID: Agent = Agent {
    id: "droid",
    name: "Factory Droid",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.factory"],
            &["sessions/*/{id}.jsonl", "sessions/{id}.jsonl"],
        )],
        lines::read,
        Format::of::<Droid>(),
    )],
    resume: Resume::Command(&["droid", "--resume", "{id}"]),
    handoff: Some(&["droid"]),
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("droid", &["~/.factory"])
    .server(Server::new(&["mcp.json"], &["mcpServers"], typed))
    .skills("skills")
    .automatic(Automatic::Hooks(HOOKS))
    .dialect(Dialect::new(ToolReport::Bare));

/// An event in one file hides the same event in the later ones, so deja joins the person's own hooks where they are.
const HOOK_FILES: &[&str] = &["hooks.json", "hooks/hooks.json", "settings.json"];

/// It has no event for a tool that failed.
const EVENTS: &[&str] = &["SessionStart", "UserPromptSubmit", "PostToolUse"];

const HOOKS: Hooks = Hooks {
    bare_file: Some("hooks.json"),
    off_switch: Some((&["hooksDisabled"], true)),
    ..Hooks::new(HOOK_FILES, EVENTS, Shell::Cmd)
};
