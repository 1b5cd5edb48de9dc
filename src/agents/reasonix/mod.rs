//! Reasonix, whose generations may all hold the same session.

mod batches;
pub(crate) mod logs;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folder_in;
use crate::agents::wiring::{Automatic, Wiring, by_system};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{lines, paths_in, read_text};
use crate::ingest::{Location, Resume, Sidecar, Store, expand};
use crate::model::{Identity, Session};
use crate::normalize::Format;
use crate::normalize::formats::reasonix::Reasonix;
use crate::normalize::formats::reasonix::{desktop_imports, desktop_workspaces};
use crate::platform::Environment;
use crate::platform::launch::Launch;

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
            batches::read,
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
            batches::read,
            FORMAT,
        )
        .sidecars(&[MANIFEST])
        .reader_version(1)
        .resume(Resume::Fitted(BY_ID, resume_where_it_started)),
        Store::new(
            "events",
            &[at(&[
                "projects/*/sessions/{id}.events.jsonl",
                "sessions/{id}.events.jsonl",
            ])],
            logs::versioned_events,
            FORMAT,
        )
        .described()
        .skip(NO_EVENT_LOGS)
        .sidecars(META)
        .related(&[logs::CONTEXT])
        .reader_version(2),
        Store::new(
            "lines",
            &[at(&["projects/*/sessions/{id}.jsonl"])],
            logs::transcript,
            FORMAT,
        )
        .described()
        .skip(NO_TRANSCRIPTS)
        .sidecars(META)
        .related(&[logs::CONTEXT])
        .reader_version(2)
        .resume(BY_PATH),
        Store::new(
            "early-lines",
            &[at(&["sessions/{id}.jsonl", "sessions/*/{id}.jsonl"])],
            logs::early_lines,
            FORMAT,
        )
        .reusing_ids()
        .earlier_id(logs::archived_from)
        .described()
        .skip(NO_TRANSCRIPTS)
        .sidecars(META)
        .related(&[logs::CONTEXT])
        .reader_version(2)
        .resume(BY_PATH),
        Store::new(
            "early-events",
            &[at(&[
                "sessions/{id}.events.jsonl",
                "sessions/*/{id}.events.jsonl",
            ])],
            logs::early_events,
            FORMAT,
        )
        .reusing_ids()
        .earlier_id(logs::archived_from)
        .described()
        .skip(NO_EVENT_LOGS)
        .sidecars(META)
        .reader_version(1)
        .resume(Resume::Unavailable("only its event log is left")),
        Store::new(
            "subagents",
            &[at(&["projects/*/sessions/subagents/{id}.jsonl"])],
            |sink| lines::read_as_child(sink, Some(Identity::UNKNOWN_PARENT.to_owned())),
            FORMAT,
        )
        .skip(&["*.*.jsonl"])
        .sidecars(&[Sidecar::new("subagent", "{dir}/{id}.meta.json")])
        .resume(Resume::Unavailable("it is a sub-agent's")),
    ],
    resume: Resume::Command(BY_ID),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new(
    "reasonix",
    &[by_system(
        "${REASONIX_HOME:-~/.reasonix}",
        "${REASONIX_HOME:-${APPDATA}/reasonix}",
    )],
)
.program("reasonix")
.automatic(Automatic::Package);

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
    ["${REASONIX_HOME}", "~/.reasonix", "<config>/reasonix"]
        .into_iter()
        .flat_map(|home| expand(home, env))
        .filter_map(|home| state_named_in(&home, env))
        .collect()
}

fn state_named_in(home: &Path, env: &Environment) -> Option<PathBuf> {
    let config: toml_edit::DocumentMut = read_text(&home.join("config.toml")).ok()?.parse().ok()?;
    match config.get("storage")?.get("state")?.as_str()? {
        "" => None,
        written if written.starts_with('~') => Some(env.path(written)),
        written => Some(home.join(written)),
    }
}

/// Reasonix finds a session from the directory that it was started in, which may lie below the recorded one.
fn resume_where_it_started(session: &Session, launch: &mut Launch) -> Result<(), &'static str> {
    let slug = folder_in(session, "projects", 3)
        .ok_or("Reasonix does not find a session of its ACP server by its id")?;
    if let Some(started_in) = with_slug(&launch.directory, slug) {
        launch.directory = started_in;
    }
    Ok(())
}

/// The folder at or below `directory` that has this slug.
fn with_slug(directory: &Path, slug: &str) -> Option<PathBuf> {
    let own = directory.to_str()?.replace(['/', '\\', ':'], "-");
    // On Windows, Reasonix writes a slug in small letters.
    let own = if cfg!(windows) {
        own.to_lowercase()
    } else {
        own
    };
    let rest = slug.strip_prefix(&own)?;
    if rest.is_empty() {
        return Some(directory.to_owned());
    }
    paths_in(directory)
        .filter(|path| path.is_dir())
        .find_map(|path| with_slug(&path, slug))
}
