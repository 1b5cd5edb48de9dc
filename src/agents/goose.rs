//! Goose.

use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring, by_system};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{Records, Schema, Tables, Watch, database};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::goose::Goose;

const GOOSE_DATA: &[&str] = &[
    "${GOOSE_PATH_ROOT}/data",
    "${XDG_DATA_HOME:-~/.local/share}/{goose,Block/goose}",
    "~/Library/Application Support/Block/goose",
    "${APPDATA:-~/AppData/Roaming}/Block/goose/data",
];

pub const GOOSE: Agent = Agent {
    id: "goose",
    name: "Goose",
    stores: &[
        database(
            "database",
            &[Location::new(GOOSE_DATA, &["sessions/sessions.db"])],
            |sink| SCHEMA.read(sink),
            Format::of::<Goose>(),
        )
        .reusing_ids(),
        Store::new(
            "lines",
            &[Location::new(GOOSE_DATA, &["sessions/{id}.jsonl"])],
            lines::read,
            Format::of::<Goose>(),
        ),
    ],
    resume: Resume::Command(&["goose", "session", "--resume", "--session-id", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Described,
};

const WIRING: Wiring = Wiring::new(
    "goose",
    &[
        "${GOOSE_PATH_ROOT}/config",
        by_system(
            "${XDG_CONFIG_HOME:-~/.config}/goose",
            "<config>/Block/goose/config",
        ),
    ],
)
.server(Server::new(&["config.yaml"], &["extensions"], server_entry))
.shared_skills();

fn server_entry(deja: &str) -> Value {
    json!({ "enabled": true, "type": "stdio", "name": "deja", "cmd": deja, "args": ["mcp"] })
}

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("sessions", &["id", "name", "description", "session_type", "working_dir", "created_at", "updated_at", "parent_session_id"]),
            ("messages", &["message_id", "session_id", "role", "content_json", "created_timestamp", "metadata_json"]),
        ],
        json: &["content", "metadata"],
    },
    sessions: "SELECT id, name, description, working_dir, updated_at FROM sessions",
    watched: &[Watch::new("messages WHERE session_id = ?1")
        .updates("octet_length(content_json), octet_length(metadata_json)")],
    records: &[
        Records::new(
            "session",
            "SELECT '', name, description, session_type, working_dir, created_at, parent_session_id
             FROM sessions WHERE id = ?1",
        ),
        // In the shape of the older files' lines. Some rows count milliseconds and the others seconds.
        Records::new(
            "",
            "SELECT message_id, role, created_timestamp AS created, content_json AS content, metadata_json AS metadata
             FROM messages WHERE session_id = ?1
             ORDER BY iif(created_timestamp > 1e11, created_timestamp / 1000, created_timestamp), rowid",
        ),
    ],
};
