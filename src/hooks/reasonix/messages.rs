//! Reading what Reasonix sends: tool results, and the messages that a compaction summarizes.

use serde_json::Value;

use super::AGENT;
use crate::hooks::injector::ToolUse;
use crate::model::{Item, Outcome, Time};
use crate::normalize::formats::reasonix::unwrap_capability;
use crate::normalize::json::Json;
use crate::normalize::{Setting, Transcript, markup, prompt};

pub fn tool_use(payload: &Value) -> ToolUse {
    let (name, arguments) = unwrap_capability(payload["name"].text(), &payload["arguments"]);
    ToolUse {
        name,
        arguments,
        output: payload["result"].text().to_owned(),
        failed: Some(payload["isError"].is_true()),
    }
}

/// The messages as the index would hold them: masked, and without the host's words or deja's.
pub fn items(messages: &[Value], cwd: &str, now: Time) -> Vec<Item> {
    let mut transcript = Transcript::new(Setting {
        cwd: Some(cwd.to_owned()),
        ..Setting::default()
    });
    transcript.written(now);
    for message in messages {
        let content = message["content"].prose();
        match message["role"].text() {
            "user" => match markup::inside(&content, "compaction-summary") {
                Some(summary) => transcript.compaction(summary),
                None => transcript.user(&prompt::request(AGENT, &content).unwrap_or_default()),
            },
            "assistant" => {
                transcript.assistant(&content);
                for call in message["tool_calls"].list() {
                    let (name, arguments) =
                        unwrap_capability(call["name"].text(), &call["arguments"]);
                    transcript.call(call["id"].text(), &name, &arguments);
                }
            }
            "tool" => {
                let (outcome, output) = outcome(&content);
                transcript.result(message["tool_call_id"].text(), outcome, output);
            }
            _ => {}
        }
    }
    transcript.items().1.to_vec()
}

/// How a call went, which the model's copy tells only by its first line, and the output after that.
fn outcome(content: &str) -> (Outcome, &str) {
    let Some(error) = content.strip_prefix("error: ") else {
        return (Outcome::Passed, content);
    };
    let (status, output) = error.split_once('\n').unwrap_or((error, ""));
    let exit = status
        .strip_prefix("exit status ")
        .and_then(markup::exit_code);
    match exit {
        Some(exit) => (exit, output),
        None => (Outcome::Failed, error),
    }
}
