//! DeepSeek Harness.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{frames, lines};
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::deepseek::DeepSeek;

pub const DEEPSEEK: Agent = Agent {
    id: "deepseek",
    name: "DeepSeek Harness",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${DSH_HOME:-~/.dsh}"],
            &[
                "sessions/*/{id}/session*.jsonl",
                "sessions/*/{id}/session*.jsonl.zstd",
            ],
        )],
        read_highest_version,
        Format::of::<DeepSeek>(),
    )],
    resume: Resume::Unavailable("reopen it in the sidebar of dsh's web interface"),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("deepseek", &["${DSH_HOME:-~/.dsh}"])
    .server(Server::new(&["cordis.patch.yml"], &[], server_entry).list())
    .shared_skills();

fn server_entry(deja: &str) -> Value {
    let config =
        json!({ "serverName": "deja", "transport": "stdio", "command": deja, "args": ["mcp"] });
    json!({ "insert": [{ "id": "mcp-deja", "name": "@deepseek-ai/dsh-mcp-client", "config": config }] })
}

/// Of `session[.v<N>].jsonl[.zstd]` in one folder, the highest version counts.
pub(super) fn read_highest_version(sink: &mut RecordSink<'_>) -> Result<()> {
    let path = sink.path();
    let mut highest = None;
    for sibling in path.parent().unwrap_or(path).read_dir()?.flatten() {
        highest = highest.max(version(&sibling.path()));
    }
    if version(path) < highest {
        Ok(())
    } else if lines::is_compressed(path) {
        frames::zstd_lines(sink)
    } else {
        lines::read(sink)
    }
}

fn version(path: &Path) -> Option<u32> {
    let name = path.file_name()?.to_str()?.trim_end_matches(".zstd");
    match name.strip_prefix("session")?.strip_suffix(".jsonl")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}
