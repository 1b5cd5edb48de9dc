//! The events of GitHub Copilot CLI, which Copilot Chat's transcripts share, and its first timeline.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::copilot_chat;
use crate::model::{Author, Body, Identity, Outcome, SessionId, path};
use crate::normalize::json::{self, Json};
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "abort", "assistant.", "hook.", "model.", "permission.", "session.", "skill.", "subagent.", "system.", "tool.",
];
/// Tools that only look around or keep a list, under names that the shared table lacks.
#[rustfmt::skip]
const LOOKERS: &[&str] = &["report_intent", "manage_todo_list", "semantic_search", "file_search", "rg"];

/// The event that holds a whole session of the first generation.
pub const IMPORT: &str = "session.import_legacy";

#[derive(Default, Serialize, Deserialize)]
pub struct Copilot;

impl Normalizer for Copilot {
    fn identify(kind: &str, record: &Value) -> Identity {
        let data = &record["data"];
        match kind {
            "workspace" => Identity {
                cwd: copilot_chat::workspace(record),
                ..Identity::default()
            },
            "yaml" => {
                let field = |name| yaml_field(record.text(), name);
                Identity {
                    cwd: field("cwd"),
                    title: field("name").or_else(|| field("summary")),
                    ..Identity::default()
                }
            }
            _ => Identity {
                cwd: data["context"]["cwd"].owned(),
                supersedes: data["legacySession"]["sessionId"]
                    .some()
                    .map(|id| SessionId::new("copilot", id)),
                ..Identity::default()
            },
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        match kind {
            "timeline" => timeline_entry(record, out),
            _ if subagent(record).is_some() && !out.is_subagent() => Reading::Known,
            _ => event(record, out),
        }
    }
}

pub fn author(_: &str, json: &str) -> Author {
    let record = [r#""agentId""#, r#""parentToolCallId""#]
        .iter()
        .find_map(|name| json::parse_if_set(json, name));
    record
        .as_ref()
        .and_then(subagent)
        .map_or(Author::Parent, Author::Subagent)
}

/// Older versions name only the call that started it.
fn subagent(event: &Value) -> Option<String> {
    event["agentId"]
        .owned()
        .or_else(|| event["data"]["parentToolCallId"].owned())
}

/// A top-level scalar. Of one that runs over several lines, the first.
fn yaml_field(yaml: &str, name: &str) -> Option<String> {
    let mut lines = yaml.lines();
    let value = lines
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))?
        .trim();
    Some(match value.chars().next()? {
        '|' | '>' => lines.next()?.trim().to_owned(),
        '"' => serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('"').to_owned()),
        '\'' => value[1..]
            .strip_suffix('\'')
            .unwrap_or(&value[1..])
            .replace("''", "'"),
        _ => value.to_owned(),
    })
}

fn event(record: &Value, out: &mut Transcript) -> Reading {
    out.at(record["timestamp"].time());
    let data = &record["data"];
    let id = record["data"]["toolCallId"].text();
    match record["type"].text() {
        "session.start" | "session.resume" => {
            out.branch(data["context"]["branch"].text());
            out.directory(data["context"]["cwd"].text());
        }
        "session.title_changed" => out.title(data["title"].text()),
        "subagent.started" if out.is_subagent() => out.title(data["agentDescription"].text()),
        "user.message" if out.is_subagent() && data["source"].text().starts_with("agent-") => {
            out.user(data["content"].text())
        }
        "user.message"
            if markup::starts_with_any(data["source"].text(), &["agent-", "skill", "system"]) => {}
        "user.message" => out.user(data["content"].text()),
        "assistant.message" => {
            out.assistant(data["content"].text());
            for request in data["toolRequests"].list() {
                call(
                    request["toolCallId"].text(),
                    request["name"].text(),
                    &request["arguments"],
                    out,
                );
            }
        }
        "tool.execution_start" | "tool.user_requested" => {
            call(id, data["toolName"].text(), &data["arguments"], out)
        }
        "tool.execution_complete" => completed(id, data, out),
        "session.compaction_complete" if data["success"] != false => {
            out.compaction(data["summaryContent"].text())
        }
        IMPORT => {
            // The event is known even if one of its entries is not.
            for entry in data["legacySession"]["timeline"].list() {
                timeline_entry(entry, out);
            }
        }
        other if markup::starts_with_any(other, BOOKKEEPING) => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

fn completed(id: &str, data: &Value, out: &mut Transcript) {
    let stated = match data["error"]["code"].text() {
        "rejected" | "denied" => Outcome::Refused,
        _ => Outcome::failed_if(data["success"] == false),
    };
    let text = data["result"]["content"]
        .some()
        .unwrap_or(data["error"]["message"].text());
    result(
        id,
        stated,
        data["shellExecution"]["exitCode"].exit(),
        before_guidance(text),
        out,
    );
}

/// A tool's own output, without what hooks have added below a line of the host's.
fn before_guidance(text: &str) -> &str {
    text.rsplit_once(". Additional guidance from postToolUse hooks:\n")
        .and_then(|(before, _)| before.rsplit_once("\n\nTool \""))
        .map_or(text, |(output, _)| output)
}

fn timeline_entry(entry: &Value, out: &mut Transcript) -> Reading {
    out.at(entry["timestamp"].time());
    let id = entry["callId"].text();
    match entry["type"].text() {
        "user" => out.user(entry["text"].text()),
        "copilot" => out.assistant(entry["text"].text()),
        "tool_call_requested" => call(id, entry["name"].text(), &entry["arguments"], out),
        "tool_call_completed" => {
            call(id, entry["name"].text(), &entry["arguments"], out);
            let stated = match entry["result"]["type"].text() {
                "success" => Outcome::Ran,
                "rejected" | "denied" => Outcome::Refused,
                _ => Outcome::Failed,
            };
            result(id, stated, None, entry["result"]["log"].text(), out);
        }
        "info" | "error" | "warning" | "reasoning" => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

pub(super) fn call(id: &str, name: &str, arguments: &Value, out: &mut Transcript) {
    let is_own_plan = path::passes_through(arguments["path"].text(), "/.copilot/session-state/");
    match name {
        _ if is_own_plan || LOOKERS.contains(&name) => {}
        "local_shell" => out.call(id, "bash", arguments),
        _ => out.call(id, name, arguments),
    }
}

/// A call that succeeded may be a command that failed, or an edit that reports an error.
pub(super) fn result(
    id: &str,
    stated: Outcome,
    exit: Option<Outcome>,
    text: &str,
    out: &mut Transcript,
) {
    let (outcome, output) = match out.called(id) {
        _ if stated == Outcome::Refused => (stated, text),
        Some(Body::Command(_)) => {
            let (before, last) = shapes::last_line(text);
            let label = if last.starts_with('<') {
                "with exit code"
            } else {
                shapes::EXIT_LINE
            };
            match markup::last_exit_code(last, label) {
                Some(in_text) => (exit.unwrap_or(in_text), before),
                None => (exit.unwrap_or(stated), text),
            }
        }
        Some(Body::Edit(_))
            if markup::starts_with_any(text, &["ERROR", "Applying patch failed"]) =>
        {
            (Outcome::Failed, text)
        }
        _ => (stated, text),
    };
    out.result(id, outcome, output);
}
