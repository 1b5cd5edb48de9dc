//! The Reasonix extension, which speaks version 2 of its protocol.
//!
//! It only ever appends to the newest message, so the model's prefix cache stays whole. Whatever
//! goes wrong or takes too long, the answer is `continue` and the turn stays as Reasonix built it.

mod conversation;
mod messages;
mod opened;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::conversation::Conversation;
use self::wire::Screen;
use super::resident::Resident;
use super::rpc::{self, Call, Fault, Peer};
use super::{exclusion, traces};
use crate::normalize::json::Json;
use crate::pipeline::client;

const AGENT: &str = "reasonix";
/// What the extension intercepts.
pub const POINTS: [&str; 9] = [
    "input.receive",
    "agent.before_start",
    "tool.after",
    "compaction.prepare",
    "compaction.complete",
    "session.start",
    "session.load",
    "session.rotate",
    "session.end",
];
/// How often a running catch-up is looked at. One that ends sooner is never mentioned.
const STATUS_INTERVAL: Duration = Duration::from_millis(500);
/// For reading the settings and starting the indexer, which nobody waits for.
const START_PATIENCE: Duration = Duration::from_secs(30);

/// Serves until Reasonix says to stop, or closes stdin.
pub fn run() -> Result<()> {
    rpc::serve(async |peer, mut calls| {
        let resident = Resident::new();
        let mut screen = Screen::new(&peer, &Value::Null);
        let mut conversation = Conversation::new(&resident, None);
        while let Some(mut call) = calls.recv().await {
            let answer = match call.method.as_str() {
                // Reasonix's start waits for this answer, so nothing is opened before it.
                "extension/initialize" => {
                    screen = Screen::new(&peer, &call.params);
                    let workspace = call.params["session"]["workspaceRoot"].some();
                    conversation = Conversation::new(&resident, workspace);
                    Ok(handshake(&call.params))
                }
                "extension/initialized" => {
                    let workspace = conversation.workspace().to_owned();
                    tokio::spawn(start(Arc::clone(&resident), screen.clone(), workspace));
                    Ok(Value::Null)
                }
                "extension/intercept" => {
                    Ok(decide(&mut conversation, &peer, &screen, &mut call).await)
                }
                "extension/event" => {
                    conversation.event(&call.params).await;
                    Ok(Value::Null)
                }
                "extension/shutdown" => {
                    conversation.settle().await;
                    return peer.answer(&call, Ok(json!({ "accepted": true }))).await;
                }
                _ => Err(Fault::NoSuchMethod),
            };
            peer.answer(&call, answer).await?;
        }
        conversation.settle().await;
        Ok(())
    })
}

async fn decide(
    conversation: &mut Conversation,
    peer: &Peer,
    screen: &Screen,
    call: &mut Call,
) -> Value {
    match conversation.intercept(peer, screen, call).await {
        Ok(Some(replacement)) => {
            return json!({ "decision": "replace", "replacement": replacement });
        }
        Ok(None) => {}
        Err(error) => tracing::warn!("the Reasonix extension is silent: {error:#}"),
    }
    json!({ "decision": "continue" })
}

fn handshake(params: &Value) -> Value {
    // Subscribing to a point that the manifest lacks would get the extension dropped.
    let offered = params["manifest"]["intercepts"].list();
    let subscriptions: Vec<_> = offered
        .iter()
        .filter(|point| POINTS.contains(&point.text()))
        .collect();
    json!({
        "protocolVersion": "2",
        "name": "deja",
        "version": env!("CARGO_PKG_VERSION"),
        "subscriptions": subscriptions,
        "stateSchemaVersion": 0,
    })
}

/// Starts the indexer. Each status is a new line on the screen, so a first index gets just two.
async fn start(resident: Arc<Resident>, screen: Screen, workspace: String) -> Result<()> {
    let starter = Arc::clone(&resident);
    let context = rpc::within(Instant::now() + START_PATIENCE, move || {
        let context = starter.context()?;
        traces::mark_run(&context, AGENT);
        Ok(context)
    });
    let context = context.await?;
    if !context.settings.inject.notices || exclusion::excludes_workspace(&context, &workspace) {
        return Ok(());
    }
    let mut is_announced = false;
    while resident.is_catching_up() {
        tokio::time::sleep(STATUS_INTERVAL).await;
        if !is_announced
            && let Some(progress) = client::progress(&context.data)
            && progress.is_first
        {
            let share = progress.done as f64 / progress.total as f64;
            screen
                .status("building the first index", Some(share))
                .await?;
            is_announced = true;
        }
    }
    if is_announced && client::progress(&context.data).is_none() {
        screen.status("the first index is ready", None).await?;
    }
    Ok(())
}
