//! The MCP server: history for a model that asks for it.

mod pages;
mod question;
mod reading;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::question::Question;
use self::tools::Tool;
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
                "tools/list" => {
                    let tools: Value = tools::ALL.iter().map(Tool::definition).collect();
                    Ok(json!({ "tools": tools }))
                }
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
    let asked = VERSIONS
        .into_iter()
        .find(|version| params["protocolVersion"] == *version);
    json!({
        "protocolVersion": asked.unwrap_or(VERSIONS[0]),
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
        tool.answer(&Question::new(&context, &views, &params)?, is_indexing)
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
