//! Claw Code, which keeps its sessions inside each project.

use crate::agents::wiring::{COMMAND, SETTINGS_JSON, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, Resume, Store, near_home};
use crate::normalize::Format;
use crate::normalize::formats::clawcode::ClawCode;

pub const CLAWCODE: Agent = Agent {
    id: "clawcode",
    name: "Claw Code",
    stores: &[
        Store::new(
            "lines",
            &[claw(&["sessions/*/{id}.jsonl", "sessions/{id}.jsonl"])],
            lines::read,
            Format::of::<ClawCode>(),
        )
        .described()
        .skip(&["*.rot-*.jsonl"]),
        Store::new(
            "document",
            &[claw(&["sessions/*/{id}.json", "sessions/{id}.json"])],
            |sink| documents::read(sink, &["prompt_history", "messages"]),
            Format::of::<ClawCode>(),
        )
        .skip(&["*.meta.json", "*.deleted.json", "*.rot-*"]),
    ],
    resume: Resume::Command(&["claw", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("clawcode", &["${CLAW_CONFIG_HOME:-~/.claw}"])
    .server(SETTINGS_JSON)
    .skills("skills")
    .command(COMMAND);

const fn claw(files: &'static [&'static str]) -> Location {
    Location::new(&["<project>/.claw", "${CLAW_CONFIG_HOME:-~/.claw}"], files)
        .listed("`~/*/.claw`, `~/*/*/.claw`", |env| near_home(env, ".claw"))
}
