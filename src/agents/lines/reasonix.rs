//! Reasonix, whose generations may all hold the same session.

use std::path::PathBuf;

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store, resume};
use crate::ingest::expand;
use crate::ingest::formats::{lines, read_text};
use crate::normalize::Format;
use crate::normalize::formats::reasonix::{Reasonix, desktop_imports, desktop_workspaces};
use crate::platform::Environment;

const FORMAT: Format = Format::of::<Reasonix>();
const MANIFEST: Sidecar = Sidecar::new("manifest", "{dir}/manifest.json");
const DESKTOP_STATE: &str = "{root}/desktop/workspace-state-v1.json";
const META: &[Sidecar] = &[
    Sidecar::new("meta", "{dir}/{id}.jsonl.meta"),
    Sidecar::new("meta", "{dir}/{id}.meta.json"),
];
#[rustfmt::skip]
const NO_TRANSCRIPTS: &[&str] = &[
    "*.events.jsonl", "*.wire.jsonl", "*.turns.jsonl", "*.guardian.jsonl", "*.conflicts.jsonl", "*.adjudication.jsonl",
    "*.execution.jsonl", "subagent-*", "subagents",
];
const NO_EVENT_LOGS: &[&str] = &["*.guardian.events.jsonl", "subagent-*", "subagents"];
const BY_ID: &[&str] = &["reasonix", "--resume", "{id}"];
const BY_PATH: Resume = Resume::Command(&["reasonix", "--resume", "{source}"]);

pub const REASONIX: Agent = Agent {
    id: "reasonix",
    name: "Reasonix",
    stores: &[
        Store::new(
            "desktop",
            &[at(&["desktop-sessions-v5/by-id/{id}/events.frames"])],
            lines::reasonix::frames,
            FORMAT,
        )
        .described()
        .sidecars(&[
            Sidecar::new("meta", "{dir}/header.json"),
            Sidecar::new("workspace", DESKTOP_STATE).split(desktop_workspaces),
            Sidecar::new("import", DESKTOP_STATE).split(desktop_imports),
            MANIFEST,
        ])
        .resume(Resume::Unavailable("open it in Reasonix Desktop")),
        Store::new(
            "frames",
            &[at(&[
                "projects/*/sessions-v4/{id}/events.frames",
                "sessions-v4/{id}/events.frames",
            ])],
            lines::reasonix::frames,
            FORMAT,
        )
        .sidecars(&[MANIFEST])
        .resume(Resume::Fitted(BY_ID, resume::reasonix_directory)),
        Store::new(
            "events",
            &[at(&[
                "projects/*/sessions/{id}.events.jsonl",
                "sessions/{id}.events.jsonl",
            ])],
            lines::reasonix::versioned_events,
            FORMAT,
        )
        .described()
        .skip(NO_EVENT_LOGS)
        .sidecars(META),
        Store::new(
            "lines",
            &[at(&["projects/*/sessions/{id}.jsonl"])],
            lines::read,
            FORMAT,
        )
        .described()
        .skip(NO_TRANSCRIPTS)
        .sidecars(META)
        .resume(BY_PATH),
        Store::new(
            "early-lines",
            &[at(&["sessions/{id}.jsonl", "sessions/*/{id}.jsonl"])],
            lines::reasonix::early_lines,
            FORMAT,
        )
        .reusing_ids()
        .described()
        .skip(NO_TRANSCRIPTS)
        .sidecars(META)
        .resume(BY_PATH),
        Store::new(
            "early-events",
            &[at(&[
                "sessions/{id}.events.jsonl",
                "sessions/*/{id}.events.jsonl",
            ])],
            lines::reasonix::early_events,
            FORMAT,
        )
        .reusing_ids()
        .described()
        .skip(NO_EVENT_LOGS)
        .sidecars(META)
        .resume(Resume::Unavailable("only its event log is left")),
        Store::new(
            "subagents",
            &[at(&["projects/*/sessions/subagents/{id}.jsonl"])],
            lines::layouts::children,
            FORMAT,
        )
        .skip(&["*.*.jsonl"])
        .sidecars(&[Sidecar::new("subagent", "{dir}/{id}.meta.json")])
        .resume(Resume::Unavailable("it is a sub-agent's")),
    ],
    resume: Resume::Command(BY_ID),
    evidence: Evidence::Captured,
};

const fn at(files: &'static [&'static str]) -> Location {
    Location::new(
        &[
            "${REASONIX_STATE_HOME:-${REASONIX_HOME:-~/.reasonix}}",
            "<config>/reasonix",
        ],
        files,
    )
    .listed("`[storage] state` in `config.toml`", configured_state)
}

/// `[storage] state` in each `config.toml`.
fn configured_state(env: &Environment) -> Vec<PathBuf> {
    let homes = ["${REASONIX_HOME}", "~/.reasonix", "<config>/reasonix"]
        .into_iter()
        .flat_map(|home| expand(home, env));
    let state = |home: PathBuf| {
        let config: toml_edit::DocumentMut =
            read_text(&home.join("config.toml")).ok()?.parse().ok()?;
        let written = config
            .get("storage")?
            .get("state")?
            .as_str()
            .filter(|path| !path.is_empty())?;
        Some(if written.starts_with('~') {
            env.path(written)
        } else {
            home.join(written)
        })
    };
    homes.filter_map(state).collect()
}
