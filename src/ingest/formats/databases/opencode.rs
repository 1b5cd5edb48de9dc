//! opencode's databases, those of its descendants, and the files that it kept before them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Records, Schema, Tables, Watch};
use crate::ingest::RecordSink;
use crate::ingest::formats::{read_json, read_text};

const SESSION_COLUMNS: &str =
    "id parent_id directory title time_created time_updated revert task_type";
const TABLES: Tables = Tables {
    columns: &[
        ("session", SESSION_COLUMNS),
        ("session_v2", SESSION_COLUMNS),
        (
            "message",
            "id session_id time_created time_updated data sequence agent_id",
        ),
        (
            "part",
            "id message_id session_id time_created time_updated data sequence",
        ),
        (
            "session_message",
            "id session_id type seq time_created time_updated data",
        ),
        ("external_import", "session_id message_ids"),
        ("claude_import", "session_id message_ids"),
    ],
    json: &["data"],
};

/// `?2` is whether the talk is in the 2.x table, and `?3` the message from which on it was undone.
const SESSIONS: &str = "
    SELECT id,
      is_v2 AND EXISTS (SELECT 1 FROM session_message m WHERE m.session_id = s.id AND m.type = 'user')
        OR NOT EXISTS (SELECT 1 FROM message m WHERE m.session_id = s.id),
      iif(json_valid(revert), revert ->> 'messageID', NULL), title, directory, time_updated
    FROM (SELECT 1 AS is_v2, * FROM session_v2
          UNION ALL SELECT 0, * FROM session WHERE id NOT IN (SELECT id FROM session_v2)) s";

const UPDATES: &str = "time_updated, octet_length(data)";
const WATCHED: &[Watch] = &[
    Watch::new("message WHERE session_id = ?1"),
    Watch::new("part WHERE session_id = ?1").updates(UPDATES),
    Watch::new("session_message WHERE session_id = ?1").updates(UPDATES),
];

const SESSION: Records = Records::new(
    "session",
    "SELECT '', parent_id, directory, title, time_created, task_type FROM session_v2 WHERE id = ?1
     UNION ALL SELECT '', parent_id, directory, title, time_created, task_type FROM session WHERE id = ?1 LIMIT 1",
);
const PARTS: Records = Records::new(
    "part",
    "SELECT id, data FROM part WHERE message_id = ?1 ORDER BY id",
);
const MESSAGES_V2: Records = Records::new(
    "session_message",
    "SELECT id, type, time_created, data,
       seq >= (SELECT seq FROM session_message WHERE id = ?3) AS is_undone
     FROM session_message WHERE session_id = ?1 AND ?2 ORDER BY seq",
);

/// `summary.diffs` holds whole files, whoever changed them, and is rewritten after every step.
macro_rules! messages {
    ($rest:literal) => {
        concat!(
            "SELECT id, time_created, agent_id, id >= ?3 AS is_undone,
               iif(json_valid(data), json_remove(data, '$.summary.diffs'), data) AS data
             FROM message WHERE session_id = ?1 AND NOT ?2 ",
            $rest
        )
    };
}

const OPENCODE: Schema = Schema {
    tables: TABLES,
    sessions: SESSIONS,
    watched: WATCHED,
    records: &[
        SESSION,
        Records::new("message", messages!("ORDER BY time_created, id")).before(&PARTS),
        MESSAGES_V2,
    ],
};

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    OPENCODE.read(intake)
}

/// Leaves out MiMo's sessions of upkeep, and the messages that it copied from other agents.
pub fn mimo(intake: &mut RecordSink<'_>) -> Result<()> {
    const MESSAGES: &str = messages!(
        "AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = ?1 AND coalesce(agent_id, 'main') = 'main'
           AND iif(json_valid(data), data ->> 'agent', NULL) IN ('checkpoint-writer', 'dream', 'distill'))
         AND id NOT IN (SELECT copied.value FROM (SELECT * FROM external_import UNION ALL SELECT * FROM claude_import),
           json_each(iif(json_valid(message_ids), message_ids, '[]')) copied WHERE session_id = ?1)
         ORDER BY time_created, id"
    );
    const RECORDS: &[Records] = &[
        SESSION,
        Records::new("message", MESSAGES).before(&PARTS),
        MESSAGES_V2,
    ];
    Schema {
        records: RECORDS,
        ..OPENCODE
    }
    .read(intake)
}

/// ZCode's ids do not sort by time, and its parts may not name their session.
pub fn zcode(intake: &mut RecordSink<'_>) -> Result<()> {
    const PARTS: Records = Records::new(
        "part",
        "SELECT id, data FROM part WHERE message_id = ?1 ORDER BY sequence NULLS LAST, time_created, rowid",
    );
    const SCHEMA: Schema = Schema {
        tables: TABLES,
        sessions: "SELECT id, 0, NULL, title, directory, time_updated FROM session",
        watched: &[
            Watch::new("message WHERE session_id = ?1"),
            Watch::new("part WHERE message_id IN (SELECT id FROM message WHERE session_id = ?1)")
                .updates(UPDATES),
        ],
        records: &[
            SESSION,
            Records::new(
                "message",
                messages!("ORDER BY sequence NULLS LAST, time_created, rowid"),
            )
            .before(&PARTS),
        ],
    };
    SCHEMA.read(intake)
}

/// A session's file, with a file for each message and each part, in the shape of the later rows.
pub fn files(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let source = intake.source();
    let (messages, parts) = match source.capture("folder") {
        Some(_) => ("{dir}/../message/{id}", "{dir}/../part/{id}"),
        None => ("{dir}/../../message/{id}", "{dir}/../../part"),
    };
    let session: Value = read_json(&source.path)?;
    // The rest of the file may hold the secret of a shared session.
    let row = json!({
        "parent_id": session["parentID"],
        "directory": session["directory"],
        "title": session["title"],
        "time_created": session["time"]["created"],
    });
    intake.push_value("session", Some(""), &row)?;
    let Some((messages, parts)) = source.beside(messages).zip(source.beside(parts)) else {
        return Ok(());
    };
    for (id, path) in documents_in(&messages) {
        let Ok(mut data) = read_json::<Value>(&path) else {
            intake.skip("a message's file is half-written, or not JSON")?;
            continue;
        };
        if let Some(summary) = data.get_mut("summary").and_then(Value::as_object_mut) {
            summary.remove("diffs");
        }
        let is_undone = session["revert"]["messageID"]
            .as_str()
            .is_some_and(|first| *id >= *first);
        let row =
            json!({"time_created": data["time"]["created"], "is_undone": is_undone, "data": data});
        intake.push_value("message", Some(&id), &row)?;
        for (id, path) in documents_in(&parts.join(&id)) {
            match read_text(&path) {
                Ok(part) => intake.push("part", Some(&id), part.as_bytes())?,
                Err(_) => intake.skip("a part's file cannot be read")?,
            }
        }
    }
    Ok(())
}

/// The JSON files in a folder by their ids, which sort by time.
fn documents_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let named = |path: PathBuf| {
        Some((
            path.file_name()?
                .to_str()?
                .strip_suffix(".json")?
                .to_owned(),
            path,
        ))
    };
    let mut documents: Vec<_> = paths
        .filter(|path| path.is_file())
        .filter_map(named)
        .collect();
    documents.sort_unstable();
    documents
}
