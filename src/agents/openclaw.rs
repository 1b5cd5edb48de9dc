//! OpenClaw. Its database has a row for each line of a transcript, or one archive for all of an old one.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::Value;

use crate::agents::wiring::{Server, Wiring, plain};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{
    Database, Listed, Records, Schema, Tables, Watch, allow_missing_tables, database, row,
};
use crate::ingest::formats::{lines, read_json};
use crate::ingest::{Location, RecordSink, Resume, Store};
use crate::model::{Identity, Session};
use crate::normalize::Format;
use crate::normalize::formats::openclaw::Openclaw;
use crate::platform::launch::Launch;

const OPENCLAW_STATE: &[&str] = &[
    "${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}",
    "${OPENCLAW_HOME:-~}/.openclaw-${OPENCLAW_PROFILE}",
    "${OPENCLAW_HOME:-~}/.clawdbot",
];

pub const OPENCLAW: Agent = Agent {
    id: "openclaw",
    name: "OpenClaw",
    stores: &[
        database(
            "database",
            &[Location::new(
                OPENCLAW_STATE,
                &["agents/*/agent/openclaw-agent.sqlite"],
            )],
            read_database,
            Format::of::<Openclaw>(),
        ),
        Store::new(
            "cold",
            &[Location::new(
                OPENCLAW_STATE,
                &["agents/*/sessions/cold/*.jsonl.zst"],
            )],
            lines::read,
            Format::of::<Openclaw>(),
        )
        .described(),
        Store::new(
            "lines",
            &[Location::new(
                OPENCLAW_STATE,
                &[
                    "agents/*/sessions/{id}.jsonl",
                    "agents/*/sessions/{id}.jsonl.reset.*",
                    "agents/*/sessions/{id}.jsonl.deleted.*",
                ],
            )],
            lines::read,
            Format::of::<Openclaw>(),
        )
        .skip(&["*.trajectory.jsonl*", "*.checkpoint.*", "*.bak"]),
    ],
    resume: Resume::Fitted(&["openclaw", "chat", "--session"], resume_by_key),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new(
    "openclaw",
    &["${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}"],
)
.server(Server::new(&["openclaw.json"], &["mcp", "servers"], plain).loose())
.shared_skills();

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("session_windows", &["session_id", "session_key", "created_at", "spawned_by", "display_name"]),
            ("transcript_events", &["session_id", "seq", "event_json", "event_zstd"]),
            ("transcript_rewrite_watermarks", &["session_id", "generation"]),
            ("session_transcript_cold_archives", &["session_id", "archive_blob"]),
        ],
        json: &["event"],
    },
    sessions: "SELECT session_id, display_name, spawned_by FROM session_windows",
    watched: &[
        Watch::new("transcript_events WHERE session_id = ?1").tally("count(*), max(seq)"),
        Watch::new("transcript_rewrite_watermarks WHERE session_id = ?1").tally("generation"),
    ],
    records: &[
        // A parent is named by a key that successive sessions share.
        Records::new(
            "window",
            "SELECT '', display_name, coalesce((SELECT parent.session_id FROM session_windows parent
               WHERE parent.session_key = child.spawned_by AND parent.created_at <= child.created_at
               ORDER BY parent.created_at DESC), spawned_by) AS parent_id
             FROM session_windows child WHERE session_id = ?1",
        ),
        Records::new(
            "",
            "SELECT NULL, coalesce(event_json, event_zstd) AS event FROM transcript_events
             WHERE session_id = ?1 ORDER BY seq",
        ),
    ],
};

const ARCHIVE: &str =
    "SELECT archive_blob FROM session_transcript_cold_archives WHERE session_id = ?1";

/// Before sessions moved there, the database held other things.
fn read_database(sink: &mut RecordSink<'_>) -> Result<()> {
    allow_missing_tables(SCHEMA.read_with(sink, &Identity::default(), push_archive))
}

fn push_archive(sink: &mut RecordSink<'_>, database: &Database, session: &Listed) -> Result<()> {
    let rows = database.cells(ARCHIVE, &session.row)?;
    let Some(Cell::Blob(archive)) = rows.iter().flatten().next() else {
        return Ok(());
    };
    database.verify()?;
    match row::decompressed(archive) {
        Ok(archive) => lines::push_lines(sink, &*archive, 0),
        Err(reason) => sink.skip(&reason),
    }
}

/// OpenClaw reopens a key, and with it only that key's current session.
fn resume_by_key(session: &Session, launch: &mut Launch) -> Result<(), &'static str> {
    let key = key_of(Path::new(&session.source), session.id.local())
        .filter(|key| !key.starts_with('-'))
        .ok_or("OpenClaw reopens the current session of a key, and no earlier one")?;
    launch.arguments.push(key);
    Ok(())
}

/// The key whose current session has this id and lies at `source`.
fn key_of(source: &Path, id: &str) -> Option<String> {
    const NODES: Tables = Tables {
        columns: &[("session_nodes", &["session_key", "current_session_id"])],
        json: &[],
    };
    if source.extension()? == "sqlite" {
        let sql = "SELECT session_key FROM session_nodes WHERE current_session_id = ?1";
        let keys = Database::open(source, &NODES)
            .ok()?
            .cells(sql, &[Cell::Text(id.to_owned())])
            .ok()?;
        return row::name(keys.first()?.first()?);
    }
    let keys: serde_json::Map<String, Value> =
        read_json(&source.with_file_name("sessions.json")).ok()?;
    keys.into_iter()
        .find(|(_, entry)| entry["sessionId"] == id)
        .map(|(key, _)| key)
}
