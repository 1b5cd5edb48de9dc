//! The sessions of Cline's CLI 3.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes, tools};

#[derive(Default, Serialize, Deserialize)]
pub struct Sessions;

impl Normalizer for Sessions {
    fn identify(kind: &str, record: &Value) -> Identity {
        let cwd = record["cwd"].owned();
        match kind {
            "manifest" => {
                let started = record["started_at"].time().or(record["created_at"].time());
                Identity {
                    cwd,
                    started,
                    title: record["title"].owned(),
                    ..Identity::default()
                }
            }
            "header" if record["agent"].some().is_some_and(|agent| agent != "lead") => {
                // A sub-agent's id starts with its lead's.
                let lead = record["sessionId"]
                    .text()
                    .split_once("__")
                    .map_or(Identity::UNKNOWN_PARENT, |(lead, _)| lead);
                Identity {
                    parent: Some(lead.to_owned()),
                    ..Identity::default()
                }
            }
            _ => Identity {
                cwd,
                ..Identity::default()
            },
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["ts"].time());
        let content = &record["content"];
        match record["role"].text() {
            _ if kind == "header" => {}
            _ if record["metadata"]["kind"] == "compaction_summary" => {
                out.compaction(record["metadata"]["summary"].text())
            }
            "assistant" => {
                for text in blocks::texts(content) {
                    out.assistant(text);
                }
                for block in blocks::of_type(content, "tool_use") {
                    call(block, out);
                }
            }
            "user" => {
                for block in blocks::of_type(content, "tool_result") {
                    result(block, out);
                }
                let own = blocks::texts(content).filter(|text| !text.starts_with("[SYSTEM] "));
                for text in own {
                    out.user(&markup::without(typed(text), &["mode_notice"]));
                }
            }
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// The wrapper is not escaped, so the prompt runs to its last closing tag.
fn typed(text: &str) -> &str {
    let text = markup::after_leading(text, &["mode_notice"]);
    let inside = text
        .strip_prefix("<user_input")
        .and_then(|rest| rest.split_once('>')?.1.rsplit_once("</user_input>"));
    inside.map_or(text, |(prompt, _)| prompt)
}

/// One call runs several commands, each with its own result.
fn numbered(id: &str, number: usize) -> String {
    if number == 0 {
        id.to_owned()
    } else {
        format!("{id} {number}")
    }
}

fn call(block: &Value, out: &mut Transcript) {
    let id = block["id"].text();
    let name = block["name"].text();
    let input = &block["input"];
    if name != "run_commands" {
        return out.call(id, name, input);
    }
    let commands = input.get("commands").unwrap_or(input).decoded();
    for (number, command) in shapes::one_or_many(&commands).iter().enumerate() {
        out.command(&numbered(id, number), &command_line(command));
    }
}

/// A command is a string, or an object with a line or with a program and its arguments.
fn command_line(command: &Value) -> String {
    let Some(program) = command.get("command") else {
        return command.text().to_owned();
    };
    let Some(arguments) = command["args"].as_array() else {
        return program.text().to_owned();
    };
    let words = [program].into_iter().chain(arguments).cloned();
    tools::command_line(&words.collect())
}

fn result(block: &Value, out: &mut Transcript) {
    let parts = block["content"].decoded();
    for (number, part) in shapes::one_or_many(&parts).iter().enumerate() {
        let error = part["error"].text();
        let output = part["result"].some();
        let outcome = match part["success"].as_bool() {
            Some(false) => {
                markup::last_exit_code(error, "exited with code").unwrap_or(Outcome::Failed)
            }
            Some(true) => Outcome::Passed,
            None if block["is_error"].is_true() || !error.is_empty() => Outcome::Refused,
            None => Outcome::Ran,
        };
        let prose = part.prose();
        let output = output.unwrap_or(if error.is_empty() { &prose } else { error });
        let output = output
            .strip_prefix(&format!("[{error}]"))
            .unwrap_or(output)
            .replace("\n[stderr]\n", "\n");
        out.result(
            &numbered(block["tool_use_id"].text(), number),
            outcome,
            &output,
        );
    }
}
