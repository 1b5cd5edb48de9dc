//! Devin's database, in which a session is a forest of nodes and its conversation one chain of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use super::{Database, Listed, Records, Schema, Tables, Watch};
use crate::ingest::RecordSink;
use crate::model::Identity;
use crate::normalize::json::Json;

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            (
                "sessions",
                "id working_directory title created_at last_activity_at main_chain_id hidden",
            ),
            (
                "message_nodes",
                "session_id node_id parent_node_id chat_message created_at metadata",
            ),
            ("prompt_history", "session_id content timestamp is_shell"),
            ("subagent_heads", "session_id agent_id chain_node_id"),
        ],
        json: &["chat_message", "metadata"],
    },
    sessions: "SELECT id, main_chain_id, working_directory, title, last_activity_at FROM sessions WHERE hidden IS NOT 1",
    watched: &[Watch::new("message_nodes WHERE session_id = ?1")],
    records: &[Records::new(
        "session",
        "SELECT '', working_directory, title, created_at FROM sessions WHERE id = ?1",
    )],
};
const LINKS: &str =
    "SELECT NULL, node_id, parent_node_id, metadata FROM message_nodes WHERE session_id = ?1";
const NODE: &str = "SELECT NULL, created_at, metadata, chat_message FROM message_nodes WHERE session_id = ?1 AND node_id = ?2";
const SHELL: &str = "SELECT NULL, content, timestamp FROM prompt_history WHERE session_id = ?1 AND is_shell ORDER BY rowid";
const SUBAGENTS: &str =
    "SELECT NULL, agent_id, chain_node_id FROM subagent_heads WHERE session_id = ?1";

struct Link {
    parent: Option<i64>,
    /// The head of the chain that a compaction replaced.
    summarized: Option<i64>,
}

struct Forest<'a> {
    database: &'a Database,
    session: &'a str,
    links: HashMap<i64, Link>,
}

pub fn read(intake: &mut RecordSink<'_>) -> Result<()> {
    SCHEMA.read_with(intake, &Identity::default(), push_session)
}

fn push_session(intake: &mut RecordSink<'_>, database: &Database, session: &Listed) -> Result<()> {
    let link = |node: &Value| {
        let (parent, summarized) = (
            node["parent_node_id"].as_i64(),
            node["metadata"]["summarized_from"].as_i64(),
        );
        Some((node["node_id"].as_i64()?, Link { parent, summarized }))
    };
    let links = database
        .values(LINKS, &session.row)?
        .iter()
        .filter_map(link)
        .collect();
    let forest = Forest {
        database,
        session: &session.id,
        links,
    };
    let head = match session.row.get(1) {
        Some(Cell::Integer(head)) if forest.links.contains_key(head) => Some(*head),
        _ => forest.links.keys().max().copied(),
    };
    let mut subagents = forest.push(intake, head, database.values(SHELL, &session.row)?)?;
    for subagent in database.values(SUBAGENTS, &session.row)? {
        subagents.extend(
            subagent["agent_id"]
                .owned()
                .zip(subagent["chain_node_id"].as_i64()),
        );
    }
    let cwd = session
        .row
        .get(2)
        .and_then(crate::ingest::formats::databases::row::name);
    for (agent, head) in subagents {
        if intake.begin(
            Some(&format!("{}.{agent}", session.id)),
            Some(&head.to_string()),
        )? {
            intake.push_value(
                "session",
                Some(""),
                &json!({"working_directory": cwd, "parent_id": session.id}),
            )?;
            forest.push(intake, Some(head), Vec::new())?;
        }
    }
    Ok(())
}

impl Forest<'_> {
    /// Pushes the conversation that ends in `head`, with the person's own commands in between by
    /// their times. Gives the heads of the sub-agents that it names.
    fn push(
        &self,
        intake: &mut RecordSink<'_>,
        head: Option<i64>,
        shell: Vec<Value>,
    ) -> Result<BTreeMap<String, i64>> {
        let (mut shell, mut seen, mut subagents) = (
            shell.into_iter().peekable(),
            HashSet::new(),
            BTreeMap::new(),
        );
        for number in self.conversation(head) {
            let node = self.database.value(
                NODE,
                &[Cell::Text(self.session.to_owned()), Cell::Integer(number)],
            )?;
            let message = &node["chat_message"];
            let id = message["message_id"]
                .owned()
                .unwrap_or_else(|| number.to_string());
            if !seen.insert(id.clone()) {
                continue;
            }
            let time = message["metadata"]["created_at"]
                .time()
                .or(node["created_at"].time());
            while let Some(command) = shell.next_if(|command| command["timestamp"].time() < time) {
                intake.push_value("shell", None, &command)?;
            }
            let extensions = &message["metadata"]["extensions"];
            if let Some(head) = extensions["subagent/chain_node_id"].as_i64() {
                subagents.insert(
                    extensions["subagent/agent_id"]
                        .owned()
                        .unwrap_or_else(|| head.to_string()),
                    head,
                );
            }
            intake.push_value("node", Some(&id), &node)?;
        }
        shell.try_for_each(|command| intake.push_value("shell", None, &command))?;
        Ok(subagents)
    }

    /// The nodes up to `head` in order, after those of the chains that compactions replaced.
    fn conversation(&self, mut head: Option<i64>) -> Vec<i64> {
        let (mut backwards, mut heads) = (Vec::new(), HashSet::new());
        while let Some(last) = head.take().filter(|last| heads.insert(*last)) {
            let (mut next, mut visited) = (Some(last), HashSet::new());
            while let Some((number, link)) =
                next.and_then(|number| self.links.get_key_value(&number))
                && visited.insert(*number)
            {
                backwards.push(*number);
                (next, head) = (link.parent, head.or(link.summarized));
            }
        }
        backwards.reverse();
        backwards
    }
}
