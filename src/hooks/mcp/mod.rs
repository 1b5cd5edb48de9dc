//! The MCP server: history for a model that asks for it.

mod advice;
mod authors;
mod finding;
mod later;
mod pages;
mod position;
mod question;
mod reading;
mod tools;
mod workspace;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::question::Question;
use super::resident::Resident;
use super::rpc::{self, Call, Fault, Peer};
use crate::pipeline::client;
use crate::platform::Environment;
use crate::query::ViewReader;
use crate::text::{self, frame};

/// Newest first. Batches, which only 2025-03-26 requires, are answered in all.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The first version in which a tool has annotations. Versions are dates, and compare as text.
const ANNOTATIONS_SINCE: &str = "2025-03-26";
/// Several hosts show only this until the model looks for a tool.
const INSTRUCTIONS: &str = "Past sessions of every coding agent on this machine. Use it when the user refers to earlier \
    work, before redoing an investigation or a decision, and on an error that may have been met before.";
/// Hosts wait at least half a minute for a tool.
const DEADLINE: Duration = Duration::from_secs(20);
/// How long a question waits for an indexer that is catching up.
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(3);
const ERROR_BYTES: usize = 600;

/// Serves until stdin closes. `project` is a directory of the project, if the host names one.
pub fn run(project: Option<&str>) -> Result<()> {
    // Without an environment each tool fails and says why, which is more use to a host than an exit.
    let env = Environment::of_this_process().ok();
    let mut server = Server {
        resident: Resident::new(),
        workspace: env.and_then(|env| workspace::at_start(&env, project)),
        version: VERSIONS[0],
        has_roots: false,
    };
    rpc::serve(async |peer, mut calls| {
        while let Some(call) = calls.recv().await {
            let answer = match call.method.as_str() {
                "initialize" => Ok(server.initialize(&call.params)),
                "ping" => Ok(json!({})),
                "tools/list" => Ok(server.list_tools()),
                "tools/call" => {
                    call_tool(&server.resident, &call, server.workspaces(&peer).await).await
                }
                // That includes `server/discover`, after which hosts fall back to `initialize`.
                _ => Err(Fault::NoSuchMethod),
            };
            peer.answer(&call, answer).await?;
        }
        Ok(())
    })
}

struct Server {
    resident: Arc<Resident>,
    /// None if the server's start does not tell where the host works.
    workspace: Option<String>,
    version: &'static str,
    /// The host can be asked for its open folders.
    has_roots: bool,
}

impl Server {
    fn initialize(&mut self, params: &Value) -> Value {
        // It starts the indexer, which the handshake does not wait for.
        let resident = Arc::clone(&self.resident);
        tokio::task::spawn_blocking(move || resident.context());

        let asked = VERSIONS
            .into_iter()
            .find(|version| params["protocolVersion"] == *version);
        self.version = asked.unwrap_or(VERSIONS[0]);
        self.has_roots = params["capabilities"]["roots"].is_object();
        json!({
            "protocolVersion": self.version,
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "deja", "version": env!("CARGO_PKG_VERSION") },
            "instructions": INSTRUCTIONS,
        })
    }

    fn list_tools(&self) -> Value {
        let mut definitions = Vec::new();
        for tool in &tools::ALL {
            let mut definition = tool.definition(self.workspace.is_some() || self.has_roots);
            if self.version >= ANNOTATIONS_SINCE {
                definition["annotations"] = json!({ "readOnlyHint": true, "openWorldHint": false });
            }
            definitions.push(definition);
        }
        json!({ "tools": definitions })
    }

    /// The directories that the host works in, the main one first. There may be none.
    async fn workspaces(&self, peer: &Peer) -> Vec<String> {
        match &self.workspace {
            Some(workspace) => vec![workspace.clone()],
            None if self.has_roots => workspace::roots(peer).await,
            None => Vec::new(),
        }
    }
}

async fn call_tool(
    resident: &Arc<Resident>,
    call: &Call,
    workspaces: Vec<String>,
) -> Result<Value, Fault> {
    let Some(tool) = tools::ALL
        .iter()
        .find(|tool| call.params["name"] == tool.name)
    else {
        let names = tools::ALL.iter().map(|tool| tool.name).join(", ");
        let why = format!("There is no such tool. There are: {names}.");
        return Err(Fault::InvalidParams(why));
    };
    let resident = Arc::clone(resident);
    let params = call.params.clone();
    let wait_until = call.received + CATCH_UP_PATIENCE;
    let answer = rpc::within(Instant::now() + DEADLINE, move || {
        let context = resident.context()?;
        resident.wait(&context, wait_until.into_std());
        // Judged before the views are opened, or an index that ends in between would pass for complete.
        let is_indexing = resident.is_catching_up() || client::progress(&context.data).is_some();
        let views = match ViewReader::open(&context.data) {
            Err(_) if is_indexing => ViewReader::default(),
            opened => opened?,
        };
        let question = Question::new(&context, &views, &params, workspaces)?;
        tool.answer(&question, is_indexing)
    });
    let (text, is_error) = match answer.await {
        Ok(text) => (text, false),
        Err(error) => {
            // An error stands outside the frame, and may name sessions.
            let why = frame::defuse(&format!("{error:#}"));
            (text::line(&why, ERROR_BYTES), true)
        }
    };
    Ok(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
}
