//! Gemini CLI's messages, which are written again by id as they grow, and the tool results that Qwen Code shares.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Identity, Outcome, Role, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shell_escape};

const HOST_SPANS: &[&str] = &[
    "hook_context",
    "session_context",
    "system-reminder",
    "qwen:user-prompt-submit-context",
];
const HOST_TURNS: &[&str] = &[
    "System: Please continue.",
    "This is the Gemini CLI. We are setting up",
    "You have stopped calling tools without finishing",
];
const STOCK_REPLIES: &[&str] = &[
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
];
const ATTACHMENTS: &str = "--- Content from referenced files ---";
/// Where the agents keep their own plans.
const OWN_FOLDERS: &[&str] = &["/.gemini/tmp/", "/.qwen/plans/"];

#[derive(Default, Serialize, Deserialize)]
pub struct Gemini;

impl Normalizer for Gemini {
    fn identify(kind: &str, record: &Value) -> Identity {
        if matches!(kind, "root" | "projects") {
            return Identity {
                cwd: record.owned(),
                ..Identity::default()
            };
        }
        Identity {
            id: record["sessionId"].owned(),
            cwd_sha256: record["projectHash"].owned(),
            parent: (record["kind"] == "subagent").then(|| Identity::UNKNOWN_PARENT.to_owned()),
            started: record["startTime"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        if record["type"].is_string() {
            return message(record, out);
        }
        if record.get("$set").is_some() || record.get("sessionId").is_some() {
            let header = record.get("$set").unwrap_or(record);
            out.title(header["summary"].text());
            // The list is known even if one of its messages is not.
            for listed in header["messages"].list() {
                message(listed, out);
            }
        } else if let Some(id) = record["$rewindTo"].some() {
            out.rewind_to(id);
        } else if record.get("$patch").is_none() {
            return Reading::Unknown;
        }
        Reading::Known
    }
}

/// Each project folder's directory, from `projects.json`.
pub fn projects(registry: &Value) -> Vec<(String, Value)> {
    let entries = registry["projects"].fields();
    entries
        .filter_map(|(directory, folder)| Some((folder.owned()?, json!(directory))))
        .collect()
}

fn message(message: &Value, out: &mut Transcript) -> Reading {
    let id = message["id"].text();
    let text = message["content"].prose();
    out.at(message["timestamp"].time());
    let is_new = out.first_time(id);
    if is_new {
        out.mark(id);
    }
    match message["type"].text() {
        "user" if is_summary(&text) => {
            if is_new {
                out.compaction(summary(&text));
            }
        }
        "user" if shell_escape::is_report(&text) => {
            if is_new {
                shell_escape::read(&text, out);
            }
        }
        "user" => {
            // In a rewritten file, the turn that had this id stays as an abandoned one.
            if is_new {
                out.forget_turn(id);
            }
            // What was typed for a custom command is shown in the place of its expansion.
            let shown = message["displayContent"].prose();
            let text = if shown.starts_with('/') { shown } else { text };
            out.turn(id, Role::User, &typed(&text));
        }
        "gemini" | "qwen" => {
            if !STOCK_REPLIES.contains(&text.trim()) {
                out.turn(id, Role::Assistant, &text);
            }
            calls(id, message["toolCalls"].list(), out);
        }
        "info" | "warning" | "error" => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

/// The calls of one message, each of which holds its result once it has one.
fn calls(message: &str, calls: &[Value], out: &mut Transcript) {
    for (position, made) in calls.iter().enumerate() {
        let own_id = made["id"].owned().unwrap_or_else(|| position.to_string());
        let id = format!("{message} {own_id}");
        if !out.answered(&id) {
            call(&id, made, out);
            result(
                &id,
                made,
                &made["result"][0]["functionResponse"]["response"],
                out,
            );
        }
    }
}

/// The model may think aloud before it writes a summary.
fn is_summary(text: &str) -> bool {
    markup::after_leading(text, &["scratchpad"])
        .trim_start_matches("```xml")
        .trim_start()
        .starts_with("<state_snapshot>")
}

pub fn summary(text: &str) -> &str {
    markup::inside(
        markup::after_leading(text, &["scratchpad"]),
        "state_snapshot",
    )
    .unwrap_or(text)
}

/// A user message without hooks' text and attached files.
pub fn typed(text: &str) -> String {
    let text = markup::without(text, HOST_SPANS);
    let own = markup::before_any(&text, &[ATTACHMENTS]);
    if markup::starts_with_any(own, HOST_TURNS) {
        return String::new();
    }
    own.trim().to_owned()
}

/// A call with `name` and `args`.
pub fn call(id: &str, call: &Value, out: &mut Transcript) {
    let file = call["args"]["file_path"].text();
    if OWN_FOLDERS
        .iter()
        .any(|folder| path::passes_through(file, folder))
    {
        return out.work(id, Vec::new());
    }
    let resolved = call["resultDisplay"]["filePath"].some();
    out.call_on(resolved, id, call["name"].text(), &call["args"]);
}

/// `state` has the call's `status` and `resultDisplay`, and `response` what the model was told.
pub fn result(id: &str, state: &Value, response: &Value, out: &mut Transcript) {
    let status = state["status"].text();
    let display = &state["resultDisplay"];
    if response.is_null() && !matches!(status, "success" | "error" | "cancelled") {
        return;
    }
    let text = response.first_of(&["output", "error"]).text();
    let text = markup::without(text, &["hook_context"]);
    let text = text.trim();
    let text = text
        .strip_prefix("<untrusted_context>")
        .map_or(text, |rest| rest.trim_end_matches("</untrusted_context>"));
    let failed = status == "error" || response["error"].is_string();
    let (outcome, output) = match (out.is_command(id), status) {
        (true, "cancelled") => (Outcome::Unknown, text),
        (false, "cancelled") => (Outcome::Refused, text),
        (false, _) => (Outcome::from_ok(!failed), text),
        (true, _) => {
            let unreported = if failed {
                Outcome::Refused
            } else {
                Outcome::Unknown
            };
            let (outcome, output) = shell(text).unwrap_or((unreported, text));
            (
                display["exitCode"].exit().unwrap_or(outcome),
                display["output"].as_str().unwrap_or(output),
            )
        }
    };
    out.result(id, outcome, output);
}

/// Reads the fields that follow a command's output, from the last one back, since the output may hold the same labels.
fn shell(text: &str) -> Option<(Outcome, &str)> {
    let ended = text.rsplit_once("\nProcess Group PGID: ");
    let mut rest = ended.map_or(text.trim_end(), |(rest, _)| rest);
    let mut field = |label: &str| {
        let (before, last) = rest.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        rest = before;
        Some(value)
    };
    field("Background PIDs: ");
    let signal = field("Signal: ");
    let code = field("Exit Code: ");
    let outcome = match (code.and_then(markup::exit_code), signal) {
        (None | Some(Outcome::Exit(0)), Some(signal)) if !matches!(signal, "(none)" | "0") => {
            Outcome::Failed
        }
        (Some(exit), _) => exit,
        (None, _) if code.is_some() => Outcome::Unknown,
        // Newer versions state only a code that is not 0.
        (None, _) if ended.is_some() => Outcome::Exit(0),
        (None, _) => return None,
    };
    let rest = rest.trim_end_matches("\nError: (none)").trim_start();
    let output = rest
        .strip_prefix("Output: ")
        .or_else(|| Some(rest.split_once("\nOutput: ")?.1))
        .unwrap_or(rest);
    Some((outcome, if output == "(empty)" { "" } else { output }))
}
