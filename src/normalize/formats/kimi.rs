//! Kimi Code's wire log. It says everything up to three times; the `context.*` lines are the ones read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, Role};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shell_escape};

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "metadata", "agent.", "config.", "context.update_token_count", "file_history.", "full_compaction.", "llm.", "permission.",
    "plan_mode.", "plugin.", "profile.", "prompt.", "runtime.", "subagent.", "task.started", "token_counting.", "tools.",
    "turn.", "usage.",
];
/// The id of the turn that the current step's text goes into.
const STEP: &str = "step";

#[derive(Default, Serialize, Deserialize)]
pub struct Kimi {
    /// The current step's text so far.
    text: String,
    /// Calls whose result will say only that they started.
    in_background: Vec<String>,
}

impl Normalizer for Kimi {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind.is_empty() {
            return Identity::default();
        }
        Identity {
            cwd: record.first_of(&["cwd", "workDir"]).owned(),
            title: record["title"].owned_unless(&["New Session"]),
            started: record["createdAt"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let kind = record["type"].text();
        if markup::starts_with_any(kind, BOOKKEEPING) {
            return Reading::Known;
        }
        out.at(record["time"].time());
        match kind {
            "context.append_message" => self.message(&record["message"], out),
            "context.append_loop_event" => self.event(&record["event"], out),
            "context.apply_compaction" => {
                let summary = record
                    .get("summary")
                    .filter(|summary| !summary.is_null())
                    .unwrap_or(&record["contextSummary"]);
                out.compaction(&summary.get("content").unwrap_or(summary).prose());
            }
            "context.undo" => out.rewind_prompts(record["count"].as_u64().unwrap_or(1) as usize),
            "task.terminated" => {
                let call = record["info"]["parentToolCallId"].text();
                let exit = record["info"]["exitCode"].exit();
                if let Some(exit) = exit
                    && !call.is_empty()
                {
                    out.result(call, exit, record["outputTail"].text());
                }
            }
            "context.clear" => out.compaction(""),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

impl Kimi {
    fn message(&mut self, message: &Value, out: &mut Transcript) {
        let text = blocks::joined(&message["content"]);
        match (message["role"].text(), message["origin"]["kind"].text()) {
            ("user", "user" | "") => out.user(&text),
            ("user", "system_trigger")
                if out.is_subagent() && message["origin"]["name"] == "subagent" =>
            {
                out.user(&text)
            }
            ("user", "skill_activation" | "plugin_command")
                if message["origin"]["trigger"] == "user-slash" =>
            {
                let name = message["origin"]
                    .first_of(&["skillName", "commandName"])
                    .text();
                if let Some(arguments) = message["origin"]
                    .first_of(&["skillArgs", "commandArgs"])
                    .some()
                {
                    out.user(&format!("/{name} {arguments}"));
                }
            }
            ("user", "shell_command") => shell_escape::in_tags(&text, out),
            // Migrated sessions hold whole messages instead of events.
            ("assistant", "") => {
                out.assistant(&text);
                blocks::function_calls(&message["toolCalls"], out);
            }
            ("tool", _) => {
                let outcome = Outcome::failed_if(message["isError"].is_true());
                out.result(message["toolCallId"].text(), outcome, &text);
            }
            _ => {}
        }
    }

    fn event(&mut self, event: &Value, out: &mut Transcript) {
        let id = event["toolCallId"].text();
        match event["type"].text() {
            "step.begin" | "step.end" => {
                self.text.clear();
                out.forget_turn(STEP);
            }
            "content.part" if event["part"]["type"] == "text" => {
                self.text += event["part"]["text"].text();
                out.turn(STEP, Role::Assistant, &self.text);
            }
            "tool.call" => {
                let file = event["args"]["path"].text().replace('\\', "/");
                if !(file.contains("/agents/main/plans/") && file.contains("/sessions/")) {
                    let resolved = event["display"]["path"].some();
                    out.call_on(resolved, id, event["name"].text(), &event["args"]);
                }
                if event["args"]["run_in_background"].is_true() {
                    self.in_background.push(id.to_owned());
                }
            }
            "tool.result" => {
                let only_started = self.in_background.iter().any(|call| call == id);
                self.in_background.retain(|call| call != id);
                let text = event["result"]["output"].prose();
                let (outcome, output) = match judge(&text, event["result"]["isError"].is_true()) {
                    (Outcome::Passed, output) if only_started => (Outcome::Unknown, output),
                    judged => judged,
                };
                out.result(id, outcome, output);
            }
            _ => {}
        }
    }
}

fn judge(text: &str, is_error: bool) -> (Outcome, &str) {
    // A command that outlasts its time goes on in the background.
    if text.starts_with("task_id: ") && text.contains("\nstatus: running\n") {
        let so_far = text
            .split_once("\nforeground_output:\n")
            .map_or("", |(_, output)| output);
        return (Outcome::Unknown, so_far);
    }
    if !is_error {
        return (Outcome::Passed, text);
    }
    match text.rsplit_once("Command failed with exit code:") {
        Some((output, code)) => (markup::exit_code(code).unwrap_or(Outcome::Failed), output),
        None => (Outcome::Failed, text),
    }
}
