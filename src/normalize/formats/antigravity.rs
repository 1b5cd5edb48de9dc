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
    /// The id and tool of each call of the latest reply that has no result yet.
    waiting: Vec<(String, String)>,
    /// The step and call of each result that was still running, and may be written again.
    running: Vec<(String, String)>,
    calls: u32,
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
                    record["tool_calls"]
                        .list()
                        .iter()
                        .for_each(|call| self.call(call, out));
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
        let (id, tool, arguments) = (self.calls.to_string(), call["name"].text(), arguments(call));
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
        self.waiting.push((id, tool.to_owned()));
    }

    fn result(&mut self, step: String, kind: &str, record: &Value, out: &mut Transcript) {
        let fits = |(_, tool): &(String, String)| match kind {
            "RUN_COMMAND" => tool == "run_command",
            "CODE_ACTION" => EDITORS.contains(&tool.as_str()),
            "GENERIC" => true,
            _ => tool != "run_command" && !EDITORS.contains(&tool.as_str()),
        };
        let id = if let Some(at) = self
            .running
            .iter()
            .position(|(running, _)| *running == step)
        {
            self.running.remove(at).1
        } else if let Some(at) = self
            .waiting
            .iter()
            .position(fits)
            .filter(|_| out.first_time(&step))
        {
            self.waiting.remove(at).0
        } else {
            return;
        };
        let (outcome, output) = judge(record);
        out.result(&id, outcome, &output);
        if record["status"] == "RUNNING" && !step.is_empty() {
            self.running.push((step, id));
        }
    }
}

/// A call's arguments, whose strings are often encoded as JSON once more.
fn arguments(call: &Value) -> Value {
    let mut arguments = call["args"].decoded().into_owned();
    // Where the path is plain, quotes round a file's text are part of it.
    if arguments["TargetFile"]
        .some()
        .is_none_or(|file| file.starts_with('"'))
    {
        for value in arguments
            .as_object_mut()
            .into_iter()
            .flat_map(|fields| fields.values_mut())
        {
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
    let exit = lines[..output_at.unwrap_or(lines.len())]
        .iter()
        .find_map(|line| {
            let told = line.trim().strip_prefix("The command ")?;
            let code = told
                .strip_prefix("failed with exit code:")
                .or(told.strip_prefix("exited with code"));
            code.and_then(markup::exit_code).or(told
                .starts_with("completed successfully")
                .then_some(Outcome::Exit(0)))
        });
    let outcome = match step["status"].text() {
        "ERROR" => Outcome::Failed,
        "RUNNING" | "CANCELED" => Outcome::Unknown,
        _ => Outcome::Ran,
    };
    let output = lines[output_at.filter(|_| exit.is_some()).map_or(0, |at| at + 1)..].join("\n");
    (
        exit.unwrap_or(outcome),
        if output.trim().is_empty() {
            step["error"].text().to_owned()
        } else {
            output
        },
    )
}
