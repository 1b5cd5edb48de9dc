//! Amp's local threads.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, path};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks};

/// What Amp records for a command that gave no exit code.
const NO_CODE: Outcome = Outcome::Exit(-1);

#[derive(Default, Serialize, Deserialize)]
pub struct Amp;

impl Normalizer for Amp {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind != "header" {
            return Identity::default();
        }
        let cwd = record["env"]["initial"]["trees"][0]["uri"]
            .some()
            .map(path::from_uri);
        Identity {
            cwd,
            title: record["title"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let times = [
            &record["meta"]["sentAt"],
            &record["usage"]["timestamp"],
            &record["created"],
        ];
        out.at(times.into_iter().find_map(Json::time));
        let content = &record["content"];
        match record["role"].text() {
            "assistant" => blocks::assistant(content, out),
            "user" => {
                for block in blocks::of_type(content, "tool_result") {
                    result(block, out);
                }
                out.user(&blocks::joined(content));
            }
            "info" | "system" => {}
            _ if kind == "header" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn result(block: &Value, out: &mut Transcript) {
    let run = &block["run"];
    let result = &block["run"]["result"];
    let outcome = match run["status"].text() {
        "done" => result["exitCode"]
            .exit()
            .filter(|exit| *exit != NO_CODE)
            .unwrap_or(Outcome::Ran),
        "error" => Outcome::Failed,
        "cancelled" => Outcome::Unknown,
        "rejected-by-user" => Outcome::Refused,
        _ => return,
    };
    let output = result["output"]
        .some()
        .or(result.some())
        .unwrap_or(run["error"]["message"].text());
    out.result(block["toolUseID"].text(), outcome, output);
}
