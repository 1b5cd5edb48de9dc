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
            title: record["title"]
                .owned()
                .filter(|title| !PLACEHOLDERS.contains(&title.as_str())),
            started: record["dateCreated"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let (text, summary) = (
            record["message"]["content"].prose(),
            record["conversationSummary"].some(),
        );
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
                shapes::one_or_many(states)
                    .iter()
                    .filter(|state| state.is_object())
                    .for_each(|state| call(state, out));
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
    let (id, function) = (state["toolCallId"].text(), &state["toolCall"]["function"]);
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
    let parts = state["output"].list();
    let output = parts
        .iter()
        .map(|part| part["content"].text())
        .collect::<Vec<_>>()
        .join("\n");
    let (outcome, output) = match (
        state["status"].text(),
        parts.iter().find_map(|part| part["status"].some()),
    ) {
        ("canceled", _) => (Outcome::Refused, ""),
        ("errored", _) => match output.split_once("Error (exit code ") {
            Some((_, rest)) => (
                markup::exit_code(rest).unwrap_or(Outcome::Failed),
                rest.split_once("):").map_or(rest, |(_, text)| text),
            ),
            None => (Outcome::Failed, &*output),
        },
        ("done", Some(status)) if status.starts_with("Command failed") => (
            markup::last_exit_code(status, "exit code").unwrap_or(Outcome::Failed),
            &*output,
        ),
        ("done", _)
            if shapes::last_line(&output)
                .1
                .starts_with("[Command timed out") =>
        {
            (Outcome::Failed, &*output)
        }
        ("done", None | Some("Command completed")) => (Outcome::Passed, &*output),
        ("done", Some(_)) => (Outcome::Ran, &*output),
        _ => return,
    };
    // The CLI labels what a command that passed wrote to its standard error.
    out.result(id, outcome, &output.replacen("\nStderr: ", "\n", 1));
}
