//! Omnigent's conversation items. Their types are numbers, and names in older databases.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, SessionId};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, prompt, shapes};

/// From number 1 on.
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "message", "function_call", "function_call_output", "reasoning", "error", "compaction", "native_tool",
    "resource_event", "routing_decision", "slash_command", "terminal_command",
];
/// Where a UUID has the digit of its version. Codex's ids are of version 7, and Claude Code's are not.
const UUID_VERSION: usize = 14;

#[derive(Default, Serialize, Deserialize)]
pub struct Omnigent;

impl Normalizer for Omnigent {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind != "conversation" {
            return Identity::default();
        }
        let is_subagent = record["kind"] == 2 || record["kind"] == "sub_agent";
        let parent = record["parent_id"]
            .some()
            .unwrap_or(Identity::UNKNOWN_PARENT);
        Identity {
            cwd: record["workspace"].owned(),
            parent: is_subagent.then(|| parent.to_owned()),
            title: record["title"].owned(),
            started: record["created_at"].time(),
            copy_of: record["external_session_id"].some().map(hosted_session),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["created_at"].time());
        out.branch(record["git_branch"].text());
        let numbered = record["type"]
            .as_u64()
            .and_then(|number| TYPES.get(usize::try_from(number).ok()?.checked_sub(1)?));
        let item = &record["data"];
        let text = record["data"]["content"].prose();
        match numbered.copied().unwrap_or(record["type"].text()) {
            "message" if item["is_meta"].is_true() => {}
            "message" if item["role"] == "assistant" => out.assistant(&text),
            "message" if item["role"] == "user" && !text.starts_with("[System: ") => {
                out.user(&text)
            }
            "function_call" => out.call(
                item["call_id"].text(),
                item["name"].text(),
                &item["arguments"],
            ),
            "function_call_output" => result(item["call_id"].text(), &item["output"], out),
            "slash_command" => {
                let line = format!(
                    "/{} {}",
                    item["name"].text().trim_start_matches('/'),
                    item["arguments"].text()
                );
                if !prompt::is_mere_command(&line) {
                    out.user(&line);
                }
            }
            "compaction" => out.compaction(item["summary"].text()),
            "terminal_command" if item["kind"] == "input" => out.command("", item["input"].text()),
            "terminal_command" => out.result("", Outcome::Unknown, &shapes::streams(item)),
            other if kind == "conversation" || TYPES.contains(&other) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// The session of the agent that Omnigent ran.
fn hosted_session(id: &str) -> SessionId {
    let agent = match id.as_bytes().get(UUID_VERSION) {
        Some(b'7') => "codex",
        _ => "claude-code",
    };
    SessionId::new(agent, id)
}

fn result(id: &str, output: &Value, out: &mut Transcript) {
    let result = output.decoded();
    let has_failed = !result["error"].is_null() || output.text().starts_with("<tool_use_error>");
    let Some(code) = result.get("exit_code") else {
        return out.result(id, Outcome::failed_if(has_failed), output.text());
    };
    let streams = shapes::streams(&result);
    // The code is null after a timeout.
    match code.exit() {
        Some(exit) => out.result(id, exit, &streams),
        None if has_failed => out.result(id, Outcome::Failed, &(streams + result["error"].text())),
        None => out.result(id, Outcome::Unknown, &streams),
    }
}
