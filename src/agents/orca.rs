//! Orca. Its journal revises an item by appending it again. Only each item's latest revision is pushed,
//! under the item's id, so that a streamed reply is not logged once for every word.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{
    Database, Listed, Records, Schema, Tables, Watch, database,
};
use crate::ingest::{Location, RecordSink, Resume};
use crate::model::Identity;
use crate::normalize::Format;
use crate::normalize::formats::orca::Orca;
use crate::normalize::formats::orca::author;
use crate::normalize::json::Json;

pub const ORCA: Agent = Agent {
    id: "orca",
    name: "Orca",
    stores: &[database(
        "database",
        &[Location::new(
            &["<config>/{orca,orca-dev}"],
            &["agent-session-journal.db"],
        )],
        |sink| SCHEMA.read_with(sink, &Identity::default(), push_journal),
        Format::of::<Orca>(),
    )
    .authors(author)],
    resume: Resume::Unavailable("resume it in the agent that Orca drove"),
    handoff: None,
    wiring: None,
    evidence: Evidence::Described,
};

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            ("journal_sessions", &["session_id", "epoch"]),
            ("journal_rows", &["session_id", "epoch", "seq", "ts", "row_json"]),
            ("agent_session_records", &["session_id", "record_json"]),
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

fn push_journal(sink: &mut RecordSink<'_>, database: &Database, session: &Listed) -> Result<()> {
    let mut journal = Journal::default();
    database.records(ROWS, &session.row, |_, json| {
        let row: Value = serde_json::from_str(&json.unwrap_or_default()).unwrap_or_default();
        journal.take(&row["row_json"], &row);
        Ok(true)
    })?;
    for (id, mut entry) in journal.entries {
        if journal.echoes.contains(entry["entry"]["itemId"].text()) {
            entry["is_echo"] = true.into();
        }
        sink.push_value("entry", Some(&id), &entry)?;
    }
    Ok(())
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
                for mutation in entry["mutations"].list() {
                    self.take(mutation, row);
                }
                return;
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
        let revision = entry["revision"].as_i64();
        if revision.is_none() || revision >= known["entry"]["revision"].as_i64() {
            known["entry"] = entry.clone();
        }
        if let Some(agent) = row["row_json"].get("agentId") {
            known["agentId"] = agent.clone();
        }
    }
}
