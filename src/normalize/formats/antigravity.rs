//! Google Antigravity's steps. Calls have no ids, so results are paired with them in order.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, Role, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup};

const HOST_SPANS: &[&str] = &["ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE"];
const EDITORS: &[&str] = &[
    "replace_file_content",
    "multi_replace_file_content",
    "write_to_file",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Antigravity {
    /// The calls of the latest reply that have no result yet.
    waiting: Vec<Waiting>,
    /// The results that were still running, and may be written again.
    running: Vec<Running>,
    calls: u32,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    call: String,
    tool: String,
}

#[derive(Serialize, Deserialize)]
struct Running {
    step: String,
    call: String,
}

impl Normalizer for Antigravity {
    fn identify(_: &str, record: &Value) -> Identity {
        let ran_in = || {
            record["tool_calls"]
                .list()
                .iter()
                .find_map(|call| arguments(call)["Cwd"].owned())
        };
        let cwd = record["directory"]
            .some()
            .map(path::from_uri)
            .or_else(ran_in);
        Identity {
            cwd: cwd.filter(|cwd| path::is_absolute(cwd)),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["created_at"].time());
        let step = record["step_index"]
            .as_u64()
            .map(|index| index.to_string())
            .unwrap_or_default();
        let content = record["content"].text();
        match (record["source"].text(), record["type"].text()) {
            (_, "CHECKPOINT") if out.first_time(&step) => out.compaction(content),
            ("USER_EXPLICIT", "USER_INPUT" | "") => out.turn(&step, Role::User, &typed(content)),
            ("MODEL", "PLANNER_RESPONSE" | "") => {
                out.turn(&step, Role::Assistant, content);
                if !record["tool_calls"].list().is_empty() && out.first_time(&step) {
                    self.waiting.clear();
                    for call in record["tool_calls"].list() {
                        self.call(call, out);
                    }
                }
            }
            (_, "CHECKPOINT") | ("SYSTEM" | "USER_EXPLICIT" | "USER_IMPLICIT", _) => {}
            ("MODEL", kind) => self.result(step, kind, record, out),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

impl Antigravity {
    fn call(&mut self, call: &Value, out: &mut Transcript) {
        self.calls += 1;
        let id = self.calls.to_string();
        let tool = call["name"].text();
        let arguments = arguments(call);
        let file = arguments["TargetFile"].text().replace('\\', "/");
        let is_own_plan = file.contains("/.gemini/antigravity") && file.contains("/brain/");
        match arguments["ServerName"].some() {
            Some(server) => out.call(
                &id,
                &format!("mcp__{server}__{}", arguments["ToolName"].text()),
                &arguments,
            ),
            None if is_own_plan => {}
            None => out.call(&id, tool, &arguments),
        }
        self.waiting.push(Waiting {
            call: id,
            tool: tool.to_owned(),
        });
    }

    fn result(&mut self, step: String, kind: &str, record: &Value, out: &mut Transcript) {
        let call = if let Some(at) = self.running.iter().position(|running| running.step == step) {
            self.running.remove(at).call
        } else if let Some(at) = self
            .waiting
            .iter()
            .position(|call| answers(kind, &call.tool))
            && out.first_time(&step)
        {
            self.waiting.remove(at).call
        } else {
            return;
        };
        let (outcome, output) = judge(record);
        out.result(&call, outcome, &output);
        if record["status"] == "RUNNING" && !step.is_empty() {
            self.running.push(Running { step, call });
        }
    }
}

/// Whether a step of this kind can be the result of this tool.
fn answers(kind: &str, tool: &str) -> bool {
    match kind {
        "RUN_COMMAND" => tool == "run_command",
        "CODE_ACTION" => EDITORS.contains(&tool),
        "GENERIC" => true,
        _ => tool != "run_command" && !EDITORS.contains(&tool),
    }
}

/// A call's arguments, whose strings are often encoded as JSON once more.
fn arguments(call: &Value) -> Value {
    let mut arguments = call["args"].decoded().into_owned();
    // Where the path is plain, quotes round a file's text are part of it.
    let is_encoded = arguments["TargetFile"]
        .some()
        .is_none_or(|file| file.starts_with('"'));
    if is_encoded && let Some(fields) = arguments.as_object_mut() {
        for value in fields.values_mut() {
            if let Ok(inner) = serde_json::from_str::<String>(value.text()) {
                *value = inner.into();
            }
        }
    }
    arguments
}

fn typed(content: &str) -> String {
    let content = markup::without(content, HOST_SPANS);
    let request = markup::inside(&content, "USER_REQUEST").unwrap_or(&content);
    request
        .lines()
        .filter(|line| !line.starts_with("Comments on artifact URI:"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn judge(step: &Value) -> (Outcome, String) {
    let is_time = |line: &&str| markup::starts_with_any(line, &["Created At:", "Completed At:"]);
    let lines: Vec<_> = step["content"].text().lines().skip_while(is_time).collect();
    let output_at = lines
        .iter()
        .position(|line| markup::starts_with_any(line, &["Output:", "Stdout:"]));
    let header = &lines[..output_at.unwrap_or(lines.len())];
    let exit = header.iter().find_map(|line| stated_exit(line));
    let outcome = match step["status"].text() {
        "ERROR" => Outcome::Failed,
        "RUNNING" | "CANCELED" => Outcome::Unknown,
        _ => Outcome::Ran,
    };
    let start = match (output_at, exit) {
        (Some(label), Some(_)) => label + 1,
        _ => 0,
    };
    let mut output = lines[start..].join("\n");
    if output.trim().is_empty() {
        output = step["error"].text().to_owned();
    }
    (exit.unwrap_or(outcome), output)
}

fn stated_exit(line: &str) -> Option<Outcome> {
    let ending = line.trim().strip_prefix("The command ")?;
    if ending.starts_with("completed successfully") {
        return Some(Outcome::Exit(0));
    }
    markup::exit_code(markup::strip_any_prefix(
        ending,
        &["failed with exit code:", "exited with code"],
    )?)
}
