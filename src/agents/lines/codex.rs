//! Codex, and the agent that writes its format.

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::documents;
use crate::ingest::formats::lines::codex;
use crate::normalize::Format;
use crate::normalize::formats::codex::{Codex, Trae};

const CODEX_HOMES: &[&str] = &[
    "${CODEX_HOME:-~/.codex}",
    "~/Library/Developer/Xcode/CodingAssistant/codex",
];

pub const CODEX: Agent = Agent {
    id: "codex",
    name: "Codex CLI",
    stores: &[
        rollouts(
            &[Location::new(CODEX_HOMES, ROLLOUTS)],
            Format::of::<Codex>(),
        ),
        Store::new(
            "document",
            &[Location::new(CODEX_HOMES, &["sessions/rollout-*.json"])],
            |intake| documents::read(intake, &["items"]),
            Format::of::<Codex>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "current versions of Codex do not read this format",
        )),
    ],
    resume: Resume::Command(&["codex", "resume", "{id}"]),
    evidence: Evidence::Captured,
};

pub const TRAE: Agent = Agent {
    id: "trae",
    name: "TRAE CLI",
    stores: &[rollouts(
        &[Location::new(
            &["${TRAECLI_HOME:-${TRAE_HOME:-~/.trae}/cli}"],
            ROLLOUTS,
        )],
        Format::of::<Trae>(),
    )],
    resume: Resume::Command(&["traex", "resume", "{id}"]),
    evidence: Evidence::Described,
};

const ROLLOUTS: &[&str] = &[
    "sessions/**/rollout-*.jsonl",
    "sessions/**/rollout-{twin}.jsonl.zst",
    "archived_sessions/rollout-*.jsonl",
    "archived_sessions/rollout-{twin}.jsonl.zst",
];
const TITLES: &[Sidecar] = &[Sidecar::new("index", "{root}/session_index.jsonl")
    .split(|line| documents::entries(line, "id"))];

const fn rollouts(locations: &'static [Location], format: Format) -> Store {
    Store::new("lines", locations, codex::rollout, format)
        .related(&["{dir}/rollout-{twin}.jsonl"])
        .sidecars(TITLES)
}
