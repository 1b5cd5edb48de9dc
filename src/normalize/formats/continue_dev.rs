//! Continue's session documents, as its CLI and its editor extensions write them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Identity, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

const PLACEHOLDERS: &[&str] = &["Untitled Session", "New Session"];

#[derive(Default, Serialize, Deserialize)]
pub struct Continue {
    /// After compacting by itself, the CLI says "continue" in the person's name.
    follows_summary: bool,
}

impl Normalizer for Continue {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["workspaceDirectory"].some().map(path::from_uri),
            title: record["title"].owned_unless(PLACEHOLDERS),
            started: record["dateCreated"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let text = record["message"]["content"].prose();
        let summary = record["conversationSummary"].some();
        let follows_summary = std::mem::replace(&mut self.follows_summary, summary.is_some());
        match record["message"]["role"].text() {
            _ if kind == "header" || summary == Some(&text) => {}
            "user" if follows_summary && text == "continue" => {}
            "user" => out.user(&text),
            "assistant" => {
                out.assistant(&text);
                let states = record
                    .get("toolCallStates")
                    .or(record.get("toolCallState"))
                    .unwrap_or(&Value::Null);
                for state in shapes::one_or_many(states) {
                    if state.is_object() {
                        call(state, out);
                        result(state, out);
                    }
                }
            }
            "system" | "tool" | "thinking" => {}
            _ => return Reading::Unknown,
        }
        if let Some(summary) = summary {
            out.compaction(summary);
        }
        Reading::Known
    }
}

fn call(state: &Value, out: &mut Transcript) {
    let id = state["toolCallId"].text();
    let function = &state["toolCall"]["function"];
    let arguments = state
        .get("parsedArgs")
        .filter(|parsed| parsed.is_object())
        .unwrap_or(&function["arguments"])
        .decoded();
    match function["name"].text() {
        "edit_existing_file" => out.call(
            id,
            "edit",
            &json!({"path": arguments["filepath"], "content": arguments["changes"]}),
        ),
        "file_glob_search" | "Checklist" => {}
        name => out.call(id, name, &arguments),
    }
}

fn result(state: &Value, out: &mut Transcript) {
    let parts = state["output"].list();
    let text = parts
        .iter()
        .map(|part| part["content"].text())
        .collect::<Vec<_>>()
        .join("\n");
    let ending = parts.iter().find_map(|part| part["status"].some());
    let (outcome, output) = match state["status"].text() {
        "canceled" => (Outcome::Refused, ""),
        "errored" => judge_error(&text),
        "done" => (judge_ending(ending, &text), &*text),
        _ => return,
    };
    // The CLI labels what a command that passed wrote to its standard error.
    let output = output.replacen("\nStderr: ", "\n", 1);
    out.result(state["toolCallId"].text(), outcome, &output);
}

fn judge_error(text: &str) -> (Outcome, &str) {
    let Some((_, rest)) = text.split_once("Error (exit code ") else {
        return (Outcome::Failed, text);
    };
    let output = rest.split_once("):").map_or(rest, |(_, output)| output);
    (markup::exit_code(rest).unwrap_or(Outcome::Failed), output)
}

fn judge_ending(ending: Option<&str>, text: &str) -> Outcome {
    let (_, last_line) = shapes::last_line(text);
    match ending {
        Some(ending) if ending.starts_with("Command failed") => {
            markup::last_exit_code(ending, "exit code").unwrap_or(Outcome::Failed)
        }
        _ if last_line.starts_with("[Command timed out") => Outcome::Failed,
        None | Some("Command completed") => Outcome::Passed,
        Some(_) => Outcome::Ran,
    }
}
