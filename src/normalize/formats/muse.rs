//! Muse Code's session log: envelopes round events, some of them wrapped once more in frames.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup};

/// Families of payloads that only repeat the conversation, or keep the host's state.
const BOOKKEEPING: &[&str] = &["runtime.session.", "runtime.user_intent.", "session."];

#[derive(Default, Serialize, Deserialize)]
pub struct Muse {
    /// The session's own stream, which opens the file. Sub-agents' objectives are in others.
    stream: Option<String>,
}

impl Normalizer for Muse {
    fn identify(_: &str, record: &Value) -> Identity {
        let directory = |envelope: &Value| {
            envelope["payload"]["record"]
                .first_of(&["workspace_root", "cwd"])
                .owned()
        };
        let framed = || {
            record["children"]
                .list()
                .iter()
                .find_map(|child| directory(&child["record_json"].decoded()))
        };
        Identity {
            cwd: directory(record).or_else(framed),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let mut reading = Reading::Known;
        if record["payload_type"].is_string() {
            reading = self.envelope(record, out);
        } else if record["retained_frame"].is_null() && record["retained_marker"].is_null() {
            return Reading::Unknown;
        }
        for child in record["children"].list() {
            reading = reading.and(self.envelope(&child["record_json"].decoded(), out));
        }
        reading
    }
}

impl Muse {
    fn envelope(&mut self, envelope: &Value, out: &mut Transcript) -> Reading {
        let stream = &envelope["stream"];
        let payload = &envelope["payload"];
        if stream["kind"] != "session" {
            return Reading::Known;
        }
        let own = self
            .stream
            .get_or_insert_with(|| stream["id"].text().to_owned());
        if stream["id"] != own.as_str() {
            return Reading::Known;
        }
        out.at(envelope["recorded_at"].time());
        match envelope["payload_type"].text() {
            // An automatic name is a random pair of words.
            "session.name.changed" if payload["source"] != "automatic" => {
                out.title(payload["new_name"].text())
            }
            "runtime.session" if payload["kind"] == "run" => run_event(payload, out),
            kind if kind == "runtime.session" || markup::starts_with_any(kind, BOOKKEEPING) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn run_event(payload: &Value, out: &mut Transcript) {
    let event = &payload["event"];
    match event["kind"].text() {
        "started" => out.user(event["prompt"].text()),
        "inbox_item_queued" if event["source"]["source"] == "user_steer" => {
            let places = [
                &event["payload"]["prompt"],
                &payload["prompt"],
                &event["body"],
            ];
            out.user(places.into_iter().find_map(Json::some).unwrap_or(""));
        }
        "assistant_message_committed" => out.assistant(event["text"].text()),
        "assistant_tool_calls_committed" => {
            for call in event["tool_calls"].list() {
                out.call(call["call_id"].text(), call["name"].text(), &call["args"]);
            }
        }
        "tool_result_batch_committed" => {
            for answer in event["results"].list() {
                result(answer, out);
            }
        }
        "context_compaction_installed" => out.compaction(event["summary"].text()),
        _ => {}
    }
}

fn result(answer: &Value, out: &mut Transcript) {
    let id = answer["tool_call_id"].text();
    let text = answer["text"].text();
    let ran = answer["text"].decoded();
    let (outcome, output) = match out.called(id) {
        _ if markup::starts_with_any(text, &["tool failed: "]) => (Outcome::Refused, text),
        Some(Body::Command(_)) => (
            ran["exit_code"].exit().unwrap_or(Outcome::Unknown),
            ran["output"].as_str().unwrap_or(text),
        ),
        _ => (Outcome::Ran, text),
    };
    out.result(id, outcome, output);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_type_of_payload_is_unknown_bare_or_framed() {
        for (kind, reading) in [
            ("runtime.user_intent.accepted", Reading::Known),
            ("chat.said", Reading::Unknown),
        ] {
            let bare = json!({"stream": {"kind": "session", "id": "s1"}, "payload_type": kind});
            let framed =
                json!({"retained_frame": "f", "children": [{"record_json": bare.to_string()}]});
            for record in [bare, framed] {
                assert_eq!(
                    Muse::default().read("", &record, &mut Transcript::default()),
                    reading,
                    "{record}"
                );
            }
        }
    }
}
