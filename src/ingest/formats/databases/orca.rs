//! Orca's journal, which revises an item by appending it again. Only each item's latest revision is
//! pushed, under the item's id, so that a streamed reply is not logged once for every word.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{Records, Schema, Tables, Watch};
use crate::ingest::RecordSink;
use crate::model::Identity;
use crate::normalize::json::Json;

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("journal_sessions", "session_id epoch"),
            ("journal_rows", "session_id epoch seq ts row_json"),
            ("agent_session_records", "session_id record_json"),
        ],
        json: &["row_json"],
    },
    sessions: "SELECT session_id, epoch FROM journal_sessions",
    watched: &[
        Watch::new("journal_rows WHERE session_id = ?1 AND epoch = ?2").tally("count(*), max(seq)"),
        Watch::new("agent_session_records WHERE session_id = ?1").tally("octet_length(record_json)"),
    ],
    // The rest of the record says how the provider was launched.
    records: &[Records::new(
        "session",
        "SELECT '', record_json ->> 'conversationName' AS title, record_json ->> 'createdAt' AS created_at
         FROM agent_session_records WHERE session_id = ?1 AND json_valid(record_json)",
    )],
};
const ROWS: &str = "SELECT NULL, seq, ts, row_json FROM journal_rows WHERE session_id = ?1 AND epoch = ?2 ORDER BY seq";

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    SCHEMA.read_with(intake, &Identity::default(), |intake, database, session| {
        let mut journal = Journal::default();
        database.records(ROWS, &session.row, |_, json| {
            let row: Value = json
                .ok()
                .and_then(|json| serde_json::from_str(&json).ok())
                .unwrap_or_default();
            journal.take(&row["row_json"], &row);
            Ok(true)
        })?;
        for (id, mut entry) in journal.entries {
            if journal.echoes.contains(entry["entry"]["itemId"].text()) {
                entry["is_echo"] = true.into();
            }
            intake.push_value("entry", Some(&id), &entry)?;
        }
        Ok(())
    })
}

#[derive(Default)]
struct Journal {
    /// In the order in which they first appeared.
    entries: Map<String, Value>,
    /// The items in which the provider repeats a submission.
    echoes: HashSet<String>,
}

impl Journal {
    fn take(&mut self, entry: &Value, row: &Value) {
        match entry["kind"].text() {
            "lifecycle-batch" => {
                return entry["mutations"]
                    .list()
                    .iter()
                    .for_each(|mutation| self.take(mutation, row));
            }
            "dispatch" if entry["state"] == "accepted" => {
                self.echoes.extend(entry["providerItemId"].owned())
            }
            _ => {}
        }
        // A new epoch numbers the rows anew.
        let id = match (entry["itemId"].some(), entry["clientMessageId"].some()) {
            (Some(item), _) => format!("item {item}"),
            (_, Some(message)) if entry["kind"] == "submission" => format!("submission {message}"),
            _ => format!("row {}", row["seq"]),
        };
        let known = self
            .entries
            .entry(id)
            .or_insert_with(|| json!({"ts": row["ts"]}));
        if entry["revision"]
            .as_i64()
            .is_none_or(|revision| Some(revision) >= known["entry"]["revision"].as_i64())
        {
            known["entry"] = entry.clone();
        }
        if let Some(agent) = row["row_json"].get("agentId") {
            known["agentId"] = agent.clone();
        }
    }
}
