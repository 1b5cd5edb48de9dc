//! JetBrains AI Assistant: the messages of a plain chat, or the events of an agent's.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::junie::{block, class};
use crate::model::{Identity, Role};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

#[derive(Default, Serialize, Deserialize)]
pub struct JetBrains {
    /// The step whose text is arriving in pieces, and that text so far.
    step: String,
    text: String,
}

impl Normalizer for JetBrains {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["project"].owned(),
            title: record["title"].owned(),
            started: record["timestamp"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let event = &record["event"];
        let step = record["event"]["stepId"].text();
        match (kind, class(&record["type"])) {
            ("header", _) => out.at(record["modifiedAt"].time().or(record["timestamp"].time())),
            ("message", _) if record["author"] == "Assistant" => {
                out.assistant(record["displayContent"].text())
            }
            ("message", _) => out.user(record["displayContent"].text()),
            (_, "ChatSessionUserPromptEvent") => out.user(record["prompt"].text()),
            (_, "ChatSessionMessageBlockEvent")
                if class(&event["kind"]) == "MarkdownBlockUpdatedEvent"
                    && event["text"].is_null() =>
            {
                if self.step != step {
                    self.step = step.to_owned();
                    self.text = out.said(step).unwrap_or("").to_owned();
                }
                self.text += event["textChunk"].text();
                out.turn(step, Role::Assistant, &self.text);
            }
            (_, "ChatSessionMessageBlockEvent") => return block(step, event, out),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}
