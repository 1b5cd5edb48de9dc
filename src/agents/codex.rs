//! Codex, and TRAE, which writes its format.
//!
//! Reverting a thread starts another file, `…-<thread>_<rollout>.jsonl`, with only what follows. Its
//! predecessors are pushed ahead of it, so the files may be read in any order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agents::wiring::{
    Automatic, CONFIG_TOML, Dialect, Hooks, Server, Shell, ToolReport, Wiring, plain,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{documents, lines, paths_in};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::codex;
use crate::normalize::formats::codex::{Codex, Trae};

const CODEX_HOMES: &[&str] = &[
    "${CODEX_HOME:-~/.codex}",
    "~/Library/Developer/Xcode/CodingAssistant/codex",
];

const ROLLOUTS: &[&str] = &[
    "sessions/**/rollout-*.jsonl",
    "sessions/**/rollout-{twin}.jsonl.zst",
    "archived_sessions/rollout-*.jsonl",
    "archived_sessions/rollout-{twin}.jsonl.zst",
];

const UUID_BYTES: usize = 36;

/// Year, month and day.
const FOLDER_DEPTH: u32 = 3;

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
            |sink| documents::read(sink, &["items"]),
            Format::of::<Codex>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "current versions of Codex do not read this format",
        )),
    ],
    resume: Resume::Command(&["codex", "resume", "{id}"]),
    handoff: Some(&["codex"]),
    wiring: Some(CODEX_WIRING),
    evidence: Evidence::Captured,
};

const CODEX_WIRING: Wiring = Wiring::new("codex", &["${CODEX_HOME:-~/.codex}"])
    .program("codex")
    .server(CONFIG_TOML)
    .shared_skills()
    .automatic(Automatic::Hooks(CODEX_HOOKS))
    .dialect(Dialect::new(ToolReport::Bare));

/// Its compaction hooks carry no text, and `SessionStart` follows a compaction.
const EVENTS: &[&str] = &["SessionStart", "UserPromptSubmit", "PostToolUse"];

const CODEX_HOOKS: Hooks = Hooks {
    trust_file: Some("config.toml"),
    ..Hooks::new(&["hooks.json"], EVENTS, Shell::Pwsh)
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
    handoff: None,
    wiring: Some(TRAE_WIRING),
    evidence: Evidence::Described,
};

const TRAE_WIRING: Wiring = Wiring::new("trae", &["${TRAE_HOME:-~/.trae}"])
    .server(Server::new(&["traecli.toml"], &["mcp_servers"], plain))
    .shared_skills();

const SIDECARS: &[Sidecar] = &[
    Sidecar::new("index", "{root}/session_index.jsonl")
        .split(|line| documents::entries(line, "id")),
    Sidecar::new("import", "{root}/external_agent_session_imports.json").split(codex::imports),
];

const fn rollouts(locations: &'static [Location], format: Format) -> Store {
    Store::new("lines", locations, read_rollout, format)
        .related(&["{dir}/rollout-{twin}.jsonl"])
        .sidecars(SIDECARS)
        .remote_at("/payload/git/repository_url")
        .commit_at("/payload/git/commit_hash")
        .reader_version(1)
}

fn read_rollout(sink: &mut RecordSink<'_>) -> Result<()> {
    // Of a file that is there both plain and compressed, the plain one counts.
    if lines::is_compressed(sink.path()) && sink.path().with_extension("").is_file() {
        return Ok(());
    }
    lines::read_with(sink, |sink, line, span| {
        if span.start == 0 {
            for earlier in predecessors(&sink.source().root, sink.path()) {
                lines::push_file(sink, &earlier, |sink, line, _| sink.push("", None, line))?;
            }
        }
        lines::push_line(sink, line, span)
    })
}

/// The thread in a file's name, and the rollout, which is empty for the first. Rollouts sort by time.
fn ids(path: &Path) -> Option<(&str, &str)> {
    let name = path.file_name()?.to_str()?;
    let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
    let (first, rollout) = stem.rsplit_once('_').unwrap_or((stem, ""));
    let thread = first.get(first.len().checked_sub(UUID_BYTES)?..)?;
    Some((thread, rollout))
}

/// The thread's earlier files, oldest first.
pub(super) fn predecessors(root: &Path, path: &Path) -> Vec<PathBuf> {
    let Some((thread, own)) = ids(path).filter(|(_, rollout)| !rollout.is_empty()) else {
        return Vec::new();
    };
    let mut all = rollouts_below(root);
    // A plain file comes later, and so replaces its compressed twin.
    all.sort_by_key(|file| !lines::is_compressed(file));
    let mut earlier = BTreeMap::new();
    for file in &all {
        if let Some((its_thread, rollout)) = ids(file)
            && its_thread == thread
            && rollout < own
            && file.is_file()
        {
            earlier.insert(rollout, file.clone());
        }
    }
    earlier.into_values().collect()
}

pub(super) fn rollouts_below(root: &Path) -> Vec<PathBuf> {
    let mut all = Vec::new();
    list_files(&root.join("sessions"), FOLDER_DEPTH, &mut all);
    list_files(&root.join("archived_sessions"), 0, &mut all);
    all
}

fn list_files(folder: &Path, depth: u32, into: &mut Vec<PathBuf>) {
    for path in paths_in(folder) {
        if depth > 0 && path.is_dir() {
            list_files(&path, depth - 1, into);
        } else {
            into.push(path);
        }
    }
}
