//! Devin CLI. In its database a session is a forest of nodes, and its conversation one chain of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::agents::wiring::{Wiring, by_system, servers_in};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::databases::{
    Database, Listed, Records, Schema, Tables, Watch, database, row,
};
use crate::ingest::{Location, RecordSink, Resume};
use crate::model::Identity;
use crate::normalize::Format;
use crate::normalize::formats::devin::Devin;
use crate::normalize::json::Json;

pub const DEVIN: Agent = Agent {
    id: "devin",
    name: "Devin CLI",
    stores: &[database(
        "database",
        &[Location::new(
            &[
                "${XDG_DATA_HOME:-~/.local/share}/devin",
                "${APPDATA:-~/AppData/Roaming}/devin",
            ],
            &["cli/sessions.db"],
        )],
        |sink| SCHEMA.read_with(sink, &Identity::default(), push_session),
        Format::of::<Devin>(),
    )
    .removing_rewound()],
    resume: Resume::Command(&["devin", "--resume", "{id}"]),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Described,
};

const WIRING: Wiring = Wiring::new(
    "devin",
    &[by_system(
        "${XDG_CONFIG_HOME:-~/.config}/devin",
        "<config>/devin",
    )],
)
.server(servers_in(&["mcp_config.json"]))
.shared_skills();

const SCHEMA: Schema = Schema {
    tables: Tables {
        columns: &[
            (
                "sessions",
                &[
                    "id",
                    "working_directory",
                    "title",
                    "created_at",
                    "last_activity_at",
                    "main_chain_id",
                    "hidden",
                ],
            ),
            (
                "message_nodes",
                &[
                    "session_id",
                    "node_id",
                    "parent_node_id",
                    "chat_message",
                    "created_at",
                    "metadata",
                ],
            ),
            (
                "prompt_history",
                &["session_id", "content", "timestamp", "is_shell"],
            ),
            (
                "subagent_heads",
                &["session_id", "agent_id", "chain_node_id"],
            ),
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

fn push_session(sink: &mut RecordSink<'_>, database: &Database, session: &Listed) -> Result<()> {
    let forest = Forest::load(database, session)?;
    let head = match session.row.get(1) {
        Some(Cell::Integer(head)) if forest.links.contains_key(head) => Some(*head),
        _ => forest.links.keys().max().copied(),
    };
    let mut subagents = forest.push(sink, head, database.values(SHELL, &session.row)?)?;
    for subagent in database.values(SUBAGENTS, &session.row)? {
        if let Some(agent) = subagent["agent_id"].owned()
            && let Some(head) = subagent["chain_node_id"].as_i64()
        {
            subagents.insert(agent, head);
        }
    }
    let cwd = session.row.get(2).and_then(row::name);
    for (agent, head) in subagents {
        let id = format!("{}.{agent}", session.id);
        if sink.begin(Some(&id), Some(&head.to_string()))? {
            let described = json!({"working_directory": cwd, "parent_id": session.id});
            sink.push_value("session", Some(""), &described)?;
            forest.push(sink, Some(head), Vec::new())?;
        }
    }
    Ok(())
}

impl<'a> Forest<'a> {
    fn load(database: &'a Database, session: &'a Listed) -> Result<Self> {
        let mut links = HashMap::new();
        for node in database.values(LINKS, &session.row)? {
            if let Some(number) = node["node_id"].as_i64() {
                let parent = node["parent_node_id"].as_i64();
                let summarized = node["metadata"]["summarized_from"].as_i64();
                links.insert(number, Link { parent, summarized });
            }
        }
        Ok(Self {
            database,
            session: &session.id,
            links,
        })
    }

    /// Pushes the conversation that ends in `head`, with the person's own commands in between by
    /// their times. Gives the heads of the sub-agents that it names.
    fn push(
        &self,
        sink: &mut RecordSink<'_>,
        head: Option<i64>,
        shell: Vec<Value>,
    ) -> Result<BTreeMap<String, i64>> {
        let mut shell = shell.into_iter().peekable();
        let mut seen = HashSet::new();
        let mut subagents = BTreeMap::new();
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
                sink.push_value("shell", None, &command)?;
            }
            let extensions = &message["metadata"]["extensions"];
            if let Some(head) = extensions["subagent/chain_node_id"].as_i64() {
                let agent = extensions["subagent/agent_id"].owned();
                subagents.insert(agent.unwrap_or_else(|| head.to_string()), head);
            }
            sink.push_value("node", Some(&id), &node)?;
        }
        for command in shell {
            sink.push_value("shell", None, &command)?;
        }
        Ok(subagents)
    }

    /// The nodes up to `head` in order, after those of the chains that compactions replaced.
    fn conversation(&self, mut head: Option<i64>) -> Vec<i64> {
        let mut backwards = Vec::new();
        let mut heads = HashSet::new();
        while let Some(last) = head.take()
            && heads.insert(last)
        {
            let mut next = Some(last);
            let mut visited = HashSet::new();
            while let Some(number) = next
                && let Some(link) = self.links.get(&number)
                && visited.insert(number)
            {
                backwards.push(number);
                next = link.parent;
                head = head.or(link.summarized);
            }
        }
        backwards.reverse();
        backwards
    }
}
