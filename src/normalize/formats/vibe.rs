//! Mistral Vibe: the chat messages of its legacy logs, and the entries of its unified store.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, SessionId, Time};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes, shell_escape};

const HOST_SPANS: &[&str] = &["vibe_warning", "vibe_stop_event", "user_cancellation"];

#[derive(Default, Serialize, Deserialize)]
pub struct Legacy;

impl Normalizer for Legacy {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            id: record["session_id"].owned(),
            cwd: record["working_directory"].owned(),
            title: record["title"].owned(),
            started: record["start_time"].time(),
            ..Identity::default()
        }
    }

    fn last_active(_: &str, record: &Value) -> Option<Time> {
        record["end_time"].time()
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let text = record["content"].prose();
        match record["role"].text() {
            _ if record["context_boundary"] == "compaction" => out.compaction(&text),
            "user" if shell_escape::read(&text, out) => {}
            "user" | "assistant" if record["injected"].is_true() => {}
            "user" => out.user(&markup::without(&text, HOST_SPANS)),
            "assistant" => {
                out.assistant(&markup::without(&text, HOST_SPANS));
                blocks::function_calls(&record["tool_calls"], out);
            }
            "tool" => {
                let id = record["tool_call_id"].text();
                let (outcome, output) = judge(&text, out.is_command(id));
                let labels = if outcome == Outcome::Exit(0) {
                    ["stdout: ", "stderr: "]
                } else {
                    ["Stdout: ", "Stderr: "]
                };
                out.result(id, outcome, &shapes::unlabelled(output, labels));
            }
            "system" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn judge(text: &str, is_command: bool) -> (Outcome, &str) {
    if text.starts_with("<user_cancellation>") {
        (Outcome::Refused, "")
    } else if let Some(error) = text.strip_prefix("<tool_error>") {
        let error = error.trim_end().trim_end_matches("</tool_error>");
        let exit = error
            .split_once("\nReturn code:")
            .and_then(|(_, rest)| Some((markup::exit_code(rest)?, shapes::after_first_line(rest))));
        exit.unwrap_or((Outcome::Failed, error))
    } else if is_command && let Some((output, code)) = text.rsplit_once("\nreturncode:") {
        let output = output
            .split_once("stdout:")
            .map_or(output, |(_, output)| output);
        (markup::exit_code(code).unwrap_or(Outcome::Ran), output)
    } else {
        (Outcome::Ran, text)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Unified;

impl Normalizer for Unified {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind != "header" {
            return Identity::default();
        }
        let session = &record["session"];
        let runtime = &record["runtime"];
        let parent = session["parentSessionId"]
            .owned()
            .or_else(|| runtime["parent_session_id"].owned());
        let imported = runtime["session_id"]
            .some()
            .filter(|original| session["id"] != *original);
        Identity {
            cwd: runtime["cwd"].owned(),
            title: session["title"].owned(),
            started: session["createdAt"].time(),
            // A fork names its parent too.
            parent: if runtime["subagent_spawn_key"].is_null() {
                None
            } else {
                parent
            },
            supersedes: imported.map(|original| SessionId::new("vibe", original)),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["createdAt"].time());
        match record["type"].text() {
            "message" if !matches!(record["generationStatus"].text(), "" | "completed") => {}
            "message" if record["role"] == "user" => out.user(&record["content"].prose()),
            "message" if record["role"] == "assistant" => out.assistant(&record["content"].prose()),
            "checkpoint" if record["kind"] == "compaction" => out.compaction(""),
            "effect" => effect(record, out),
            "message" | "checkpoint" | "reasoning" => {}
            _ if kind == "header" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn effect(entry: &Value, out: &mut Transcript) {
    let id = entry["id"].text();
    let name = entry["detail"]["toolName"].text();
    let state = &entry["state"];
    out.call(
        id,
        name.strip_prefix("file_system.").unwrap_or(name),
        &entry["detail"]["input"],
    );
    // Of a long result only an excerpt is kept, as JSON inside a notice.
    let excerpt = markup::inside(state["outputText"].text(), "truncated-output");
    let excerpt: Option<Value> = excerpt.and_then(|excerpt| serde_json::from_str(excerpt).ok());
    let ran = state["output"]
        .get("structured_content")
        .filter(|ran| !ran.is_null())
        .or(excerpt.as_ref())
        .unwrap_or(&Value::Null);
    let outcome = match state["status"].text() {
        "completed" => Outcome::Ran,
        "failed" => Outcome::Failed,
        "skipped" => Outcome::Refused,
        "cancelled" => Outcome::Unknown,
        _ => return,
    };
    let output = if ran["returncode"].is_null() {
        let text = state["outputText"].some();
        text.unwrap_or(state["error"]["message"].text()).to_owned()
    } else {
        shapes::streams(ran)
    };
    out.result(id, ran["returncode"].exit().unwrap_or(outcome), &output);
}
