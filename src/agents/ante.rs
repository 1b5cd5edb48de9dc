//! Ante.

use crate::agents::wiring::{Server, Wiring, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::ante::Ante;

const ANTE_ROOTS: &[&str] = &["${ANTE_HOME:-~/.ante}"];

const ANTE_META: &[Sidecar] = &[
    Sidecar::new("meta", "{dir}/meta.json"),
    Sidecar::new("lead", "{root}/sessions/{parent}/meta.json")
        .read(|path| documents::fields(path, &["/dir", "/cwd"])),
];

pub const ANTE: Agent = Agent {
    id: "ante",
    name: "Ante",
    stores: &[
        Store::new(
            "events",
            &[Location::new(
                ANTE_ROOTS,
                &[
                    "sessions/{id}/events.jsonl",
                    "sessions/{parent}/subagents/{id}/events.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Ante>(),
        )
        .sidecars(ANTE_META),
        Store::new(
            "dialog",
            &[Location::new(
                ANTE_ROOTS,
                &[
                    "sessions/{id}/dialog.json",
                    "sessions/{parent}/subagents/{id}/dialog.json",
                ],
            )],
            |sink| documents::read(sink, &["messages"]),
            Format::of::<Ante>(),
        )
        .described()
        .sidecars(ANTE_META),
    ],
    resume: Resume::Command(&["ante", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("ante", &["${ANTE_HOME:-~/.ante}"])
    .server(Server::new(&["settings.json"], &["mcp_servers"], plain))
    .shared_skills();
