//! OpenClaw's database: a row for each line of a transcript, or one archive for all of an old one.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::Value;

use super::{Database, Drifted, Records, Schema, Tables, Watch, row};
use crate::ingest::RecordSink;
use crate::ingest::formats::{lines, read_json};
use crate::model::Identity;

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("session_windows", "session_id session_key created_at spawned_by display_name"),
            ("transcript_events", "session_id seq event_json event_zstd"),
            ("transcript_rewrite_watermarks", "session_id generation"),
            ("session_transcript_cold_archives", "session_id archive_blob"),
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

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    // Before sessions moved there, the database held other things.
    let read = SCHEMA.read_with(intake, &Identity::default(), |intake, database, session| {
        let Some(Cell::Blob(archive)) = database
            .cells(ARCHIVE, &session.row)?
            .into_iter()
            .flatten()
            .next()
        else {
            return Ok(());
        };
        database.verify()?;
        match row::decompressed(&archive) {
            Ok(archive) => lines::push_lines(intake, &*archive, 0),
            Err(reason) => intake.skip(&reason),
        }
    });
    Drifted::excuse(read)
}

/// The key whose current session has this id and lies at `source`.
pub fn key_of(source: &Path, id: &str) -> Option<String> {
    const NODES: Tables = Tables {
        columns: &[("session_nodes", "session_key current_session_id")],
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
