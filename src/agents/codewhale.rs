//! CodeWhale, which was DeepSeek TUI.

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::{self, HEADER, picked};
use crate::ingest::formats::read_json;
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::codewhale::CodeWhale;
use crate::normalize::json::Json;

pub const CODEWHALE: Agent = Agent {
    id: "codewhale",
    name: "CodeWhale",
    stores: &[
        documents_store(
            "sessions",
            &[Location::new(
                &["${CODEWHALE_HOME:-~/.codewhale}"],
                &["sessions/{id}.json"],
            )],
        ),
        documents_store(
            "deepseek-tui",
            &[Location::new(&["~/.deepseek"], &["sessions/{id}.json"])],
        )
        .described(),
    ],
    resume: Resume::Command(&["codewhale", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("codewhale", &["${CODEWHALE_HOME:-~/.codewhale}"])
    .server(Server::new(&["mcp.json"], &["servers"], plain))
    .shared_skills();

const fn documents_store(name: &'static str, locations: &'static [Location]) -> Store {
    Store::new(name, locations, read, Format::of::<CodeWhale>())
        .skip(&["offline_queue.json", "session_boot_owners.json"])
}

/// The journal has every message ever saved, so it is read instead of the messages.
fn read(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let document: Value = read_json(sink.path())?;
    if !document["metadata"].is_object() {
        return Ok(());
    }
    if !document["messages"].is_array() {
        return documents::note_drift(sink, false);
    }
    let metadata = picked(
        &document["metadata"],
        &[
            "/id",
            "/title",
            "/created_at",
            "/updated_at",
            "/workspace",
            "/parent_session_id",
        ],
    );
    sink.push_value(HEADER, Some(""), &json!({ "metadata": metadata }))?;
    let journal = document["journal"]["entries"].list();
    if !journal.is_empty() {
        return documents::push_by_id(sink, "journal", journal);
    }
    for message in document["messages"].list() {
        sink.push_value("messages", None, message)?;
    }
    Ok(())
}
