//! MiniMax Code: lines, and a database that alone knows their project and title.

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use crate::agents::wiring::{Server, Wiring, typed};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Database, Tables};
use crate::ingest::formats::{documents, lines};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::model::Identity;
use crate::normalize::Format;
use crate::normalize::formats::mcode::Mcode;

pub const MCODE: Agent = Agent {
    id: "mcode",
    name: "MiniMax Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.minimax"],
            &["v2/sessions/*/*/*/*-session_{encoded}/messages.jsonl"],
        )],
        read_messages,
        Format::of::<Mcode>(),
    )
    .sidecars(&[
        Sidecar::new("manifest", "{dir}/manifest.json")
            .read(|path| documents::fields(path, &["/sessionId", "/createdAtMs"])),
        Sidecar::new("session", "{root}/v2/sqlite/runtime-state.sqlite")
            .read(read_sessions)
            .split(|row| documents::entries(row, "session_id")),
    ])],
    resume: Resume::Command(&["mcode", "--session", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("mcode", &["~/.minimax"]).server(Server::new(
    &["mcp.json"],
    &["mcpServers"],
    typed,
));

/// The session's id is in its folder's name, in base64.
fn read_messages(sink: &mut RecordSink<'_>) -> Result<()> {
    let encoded = sink.source().capture("encoded").unwrap_or_default();
    let decoded = URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('='));
    let id = match decoded.map(String::from_utf8) {
        Ok(Ok(id)) => id,
        _ => encoded.to_owned(),
    };
    lines::read_knowing(
        sink,
        Identity {
            id: Some(id),
            ..Identity::default()
        },
    )
}

fn read_sessions(path: &Path) -> Result<Vec<Value>> {
    const TABLES: Tables = Tables {
        columns: &[(
            "local_runtime_sessions",
            &["session_id", "workspace_dir", "title", "parent_session_id"],
        )],
        json: &[],
    };
    let sql = "SELECT NULL, session_id, workspace_dir, title, parent_session_id FROM local_runtime_sessions";
    Database::open(path, &TABLES)?.values(sql, &[])
}
