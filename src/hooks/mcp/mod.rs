//! The MCP server: history for a model that asks for it.

mod pages;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::tools::{Question, Tool};
use super::resident::Resident;
use super::rpc::{self, Call, Fault};
use crate::pipeline::client;
use crate::query::ViewReader;
use crate::text::{self, frame};

/// Newest first. Nothing that this server uses differs between them.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// Several hosts show only this until the model looks for a tool.
const INSTRUCTIONS: &str = "Past sessions of every coding agent on this machine. Use it when the user refers to earlier \
                            work, before redoing an investigation or a decision, and on an error that may have been met before.";
/// Hosts wait at least half a minute for a tool.
const DEADLINE: Duration = Duration::from_secs(20);
/// How long a question waits for an indexer that is catching up.
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(3);
const ERROR_BYTES: usize = 600;

/// Serves until stdin closes.
pub fn run() -> Result<()> {
    rpc::serve(async |peer, mut calls| {
        let resident = Resident::new();
        while let Some(call) = calls.recv().await {
            let answer = match call.method.as_str() {
                "initialize" => {
                    let resident = Arc::clone(&resident);
                    tokio::task::spawn_blocking(move || resident.context());
                    Ok(handshake(&call.params))
                }
                "ping" => Ok(json!({})),
                "tools/list" => Ok(
                    json!({ "tools": tools::ALL.iter().map(Tool::definition).collect::<Value>() }),
                ),
                "tools/call" => call_tool(&resident, &call).await,
                // That includes `server/discover`, after which hosts fall back to `initialize`.
                _ => Err(Fault::NoSuchMethod),
            };
            peer.answer(&call, answer).await?;
        }
        Ok(())
    })
}

fn handshake(params: &Value) -> Value {
    json!({
        "protocolVersion": VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version).unwrap_or(VERSIONS[0]),
        "capabilities": { "tools": {} },
        "serverInfo": { "name": "deja", "version": env!("CARGO_PKG_VERSION") },
        "instructions": INSTRUCTIONS,
    })
}

async fn call_tool(resident: &Arc<Resident>, call: &Call) -> Result<Value, Fault> {
    let Some(tool) = tools::ALL
        .iter()
        .find(|tool| call.params["name"] == tool.name)
    else {
        let names: Vec<_> = tools::ALL.iter().map(|tool| tool.name).collect();
        return Err(Fault::InvalidParams(format!(
            "There is no such tool. There are: {}.",
            names.join(", ")
        )));
    };
    let (resident, params, wait_until) = (
        Arc::clone(resident),
        call.params.clone(),
        call.received + CATCH_UP_PATIENCE,
    );
    let answer = rpc::within(Instant::now() + DEADLINE, move || {
        let context = resident.context()?;
        resident.wait(&context, wait_until.into_std());
        // Judged before the views are opened, or an index that ends in between would pass for complete.
        let is_indexing = resident.is_catching_up() || client::progress(&context.data).is_some();
        let memory = match ViewReader::open(&context.data) {
            Err(_) if is_indexing => ViewReader::default(),
            opened => opened?,
        };
        tool.answer(&Question::new(&context, &memory, &params, is_indexing)?)
    });
    let (text, is_error) = match answer.await {
        Ok(text) => (text, false),
        Err(error) => (
            text::line(&frame::defuse(&format!("{error:#}")), ERROR_BYTES),
            true,
        ),
    };
    Ok(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
}
